"""The noise scale, on laws whose scale is known."""

import math
from itertools import combinations

import numpy as np
import pytest

from drotheory.simulate.gradient_rows import GradientRows

LAWS = {  # of mean 0, and tr Σ = 1
    "one axis": lambda rng: rng.normal(size=(60, 1)),
    "many": lambda rng: rng.normal(size=(60, 25)) / 5,
    "heavy": lambda rng: rng.standard_t(5, (60, 4)) * math.sqrt(0.15),
}


@pytest.mark.parametrize("scale", [2, 40, math.inf])
@pytest.mark.parametrize("law", LAWS)
def test_the_interval_covers(law, scale):
    rng = np.random.default_rng(0)
    samples = (LAWS[law](rng) for _ in range(100))
    found = [GradientRows(x + (x.shape[1] * scale) ** -0.5).noise_scale() for x in samples]
    assert sum(x.low <= scale <= x.high for x in found) >= 91
    assert all(x.low <= x.value <= x.high for x in found)
    if scale == 2:
        assert np.median([x.high / x.low for x in found]) < 10


def test_it_covers_once_the_sample_holds_one_of_the_few_that_carry_the_noise():
    rng = np.random.default_rng(0)
    rare = [x for x in rng.random((100, 128, 1)) < 0.01 if x.any()]
    found = [GradientRows(rng.normal(0.5, 0.1, (128, 4)) + 20 * x).noise_scale() for x in rare]
    scale = (0.01 + 400 * 0.01 * 0.99) / 0.7**2
    assert np.mean([x.low <= scale <= x.high for x in found]) >= 0.95


def test_both_parts_are_those_of_distinct_pairs():
    rows = np.random.default_rng(0).normal(1, 1, (9, 3))
    signal = np.mean([a @ b for a, b in combinations(rows, 2)])
    noise, found = rows.var(0, ddof=1).sum(), GradientRows(rows)
    assert found.noise_scale().value == pytest.approx(noise / signal)
    for k in (2, 9, 1000):
        assert found.expected_squared_update(k) == pytest.approx(signal + noise / k)


def test_a_mean_of_zero_leaves_it_open_and_the_steps_positive():
    found = GradientRows(np.array([[1.0], [-1.0]] * 50) + 0.01)
    scale = found.noise_scale()
    assert 1 < scale.low < scale.value == scale.high == math.inf
    assert 0 < found.expected_squared_update(9999) < found.expected_squared_update(100)
    assert found.noise_scale(0.99).low < scale.low


def test_sorted_data_and_other_units_give_a_like_interval():
    rows = np.random.default_rng(0).normal(0.3, 1, (2000, 1))
    plain, other = (GradientRows(x).noise_scale() for x in (rows, np.sort(rows, 0) * 1e-100))
    assert (other.low, other.high) == pytest.approx((plain.low, plain.high), 0.15)


def test_degenerate_gradients():
    assert GradientRows(np.ones((20, 2))).noise_scale().high == 0
    assert GradientRows(np.zeros((20, 2))).noise_scale().high == math.inf
    assert GradientRows(np.eye(20)).noise_scale().high == math.inf
    assert GradientRows(np.eye(20)[:, :1]).noise_scale().high == math.inf
    with pytest.raises(ValueError, match="at least 2"):
        GradientRows(np.ones((1, 2))).noise_scale()
    with pytest.raises(ValueError, match=r"such as 0\.95"):
        GradientRows(np.eye(9)).noise_scale(95)
