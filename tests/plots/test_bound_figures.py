"""The figures of complexities and bounds, against closed forms and brute force."""

import math
from itertools import product

import numpy as np
import pytest
from scipy.stats import binom

import drotheory as dro
from drotheory import plots
from drotheory.plots.sampling import mean_interval, quantile_interval


def test_complexities_of_a_law_with_one_atom_match_all_signs(ax, rows):
    m, levels = 10, (0.2, 1.0)
    table = plots.complexity_by_sample_size(ax, losses=[[0.2], [1.0]], sizes=[m], draws=4000)
    signs = np.array(list(product([-1, 1], repeat=m)))
    descending = -np.sort(-signs)
    v = 0.3 + 0.7 * np.linspace(1, 0, m)  # in a batch of 2, the chance of being the larger loss
    best = {
        "plain": signs.mean(1),
        "topk:0.5m": descending[:, :5].mean(1),
        "topk:0.9m": descending[:, :9].mean(1),
        "wsgd:2:0.5:0.3": descending @ v / v.sum(),
        "l2": signs.mean(1) + signs.std(1, ddof=1) / math.sqrt(m),
    }
    for name, values in best.items():
        truth, drawn = np.outer(values, levels).max(1).mean(), rows(table, set=name)
        width = drawn["high"] - drawn["low"]
        assert abs(drawn["value"] - truth) < width < 0.04


def test_theorem_3_and_our_bounds_for_a_coin(ax, rows):
    m, k, kappa, delta = 40, 30, 4 / 3, 0.1
    table = plots.gap_by_sample_size(
        ax, losses=[[0, 1]], sizes=[m], alpha=0.75, delta=delta, trials=1500
    )
    value = dict(zip(table["series"], table["value"], strict=True))
    ones = binom(m, 0.5)
    mean = ones.expect(lambda x: np.minimum(x / k, 1))
    assert value["true gap"] == pytest.approx(mean - ones.ppf(delta) / k)
    confidence = 3 * kappa * math.sqrt(math.log(2 / delta) / (2 * m))
    assert value["theorem-3 confidence"] == pytest.approx(confidence)
    assert value["theorem-3"] == pytest.approx(confidence + value["theorem-3 complexity"])
    assert value["finite class"] == pytest.approx(kappa * math.sqrt(math.log(1 / delta) / (2 * m)))
    assert value["any class"] == pytest.approx(confidence + kappa / math.sqrt(m), abs=0.05)
    assert value["true gap"] < value["DKW band"] <= value["finite class"] + 1e-12


def test_theorem_3_has_twice_the_robust_complexity(ax, rows):
    table = plots.gap_by_sample_size(ax, losses=[[1.0]], sizes=[12], alpha=0.75, draws=3000)
    truth = binom(12, 0.5).expect(lambda plus: 2 * np.minimum(plus / 9, 1) - 1)
    term = rows(table, series="theorem-3 complexity")
    assert abs(term["value"] - 2 * truth) < term["high"] - term["low"] < 0.1


def test_theorem_4_has_its_closed_forms_and_marks_the_crossing(ax):
    table = plots.covering_bound_by_sample_size(ax, largest=30)
    m = np.arange(2, 31)
    assert table["truth"] == pytest.approx(1 - 2.0 ** (1 - m))
    assert table["printed"] == pytest.approx((1 + np.sqrt(1 - 1 / m)) * np.sqrt(2 * np.log(m) / m))
    assert table["repaired"] == pytest.approx(np.sqrt(2 * np.log(m)))
    assert [text.xy[0] for text in ax.texts] == [26]


def test_the_crossing_moves_with_the_set(ax):
    plots.covering_bound_by_sample_size(ax, k=2, largest=30)
    assert not ax.texts
    plots.covering_bound_by_sample_size(ax, k=2, largest=60)
    m = next(
        m
        for m in range(8, 61)
        if (1 + math.sqrt(1 / 2 - 1 / m)) * math.sqrt(2 * math.log(m * (m - 1) / 2) / m) < 1
    )
    assert [text.xy[0] for text in ax.texts] == [m]


def test_theorem_5_for_two_examples(ax):
    m, c, delta = 2, 0.6, 0.1
    table = plots.localised_bound_by_radius(ax, m=m, c=c, delta=delta, draws=4000)
    rho, z = table["radius"], np.linspace(0, 1, 21)
    reach = np.minimum(1, c / (z.mean() + rho * abs(z - z[:, None]).mean()))
    assert table["largest_theta"] == pytest.approx(reach)

    N = np.arange(1, 2000)[:, None]  # the best ε for a net of N points is reach / N
    peak = 1 / m + rho
    inner = c + reach / N * m * peak + peak * np.sqrt(m / 2 * np.log(N / delta))
    printed = (1 + 4 / (math.sqrt(m) * rho)) / math.sqrt(m) * inner.min(0)
    assert table["printed"] == pytest.approx(printed, rel=1e-3)
    plain = (np.sqrt(2 * np.log(N) / m) + reach / N).min(0)
    assert table["equation_3"] == pytest.approx(plain, rel=1e-3)

    sample = np.random.default_rng(0).choice(z, m)
    signs, theta = np.array(list(product([-1, 1], repeat=m))), np.linspace(-1, 1, 9)
    truth = [(signs @ abs(np.outer(sample, r * theta)) / m).max(1).mean() for r in reach]
    assert table["truth"] == pytest.approx(truth, rel=0.1)
    assert (table["low"] < table["truth"]).all()
    assert (table["truth"] < table["high"]).all()


def test_the_intervals_hold_95_times_in_100():
    x = np.random.default_rng(0).normal(size=(4000, 5))
    _, low, high = mean_interval(x)
    assert np.mean((low < 0) & (high > 0)) == pytest.approx(0.95, abs=0.012)
    # The classical interval for the median of 100 runs from the 40th to the 61st.
    assert quantile_interval(np.arange(1, 101), 0.5) == (50, 40, 61)


THETA = np.linspace(0, 1, 6)
OWN = 2 + 3 * abs(np.random.default_rng(0).random(12) - THETA[:, None])


def test_theorem_3_scales_a_users_losses(ax):
    options = {"sizes": [8], "trials": 80, "draws": 20}
    scaled = plots.gap_by_sample_size(ax, losses=OWN, loss_range=(2, 5), **options)
    np.testing.assert_equal(scaled, plots.gap_by_sample_size(ax, losses=(OWN - 2) / 3, **options))


def test_theorem_4_on_a_users_class(ax):
    table = plots.covering_bound_by_sample_size(ax, losses=OWN, loss_range=(2, 5))
    assert table["m"][-1] == 12
    assert table["low"][-1] < dro.rademacher(OWN, dro.CVaR(0.25)).value < table["high"][-1]
    assert (table["low"] < table["sharper"]).all()
    with pytest.raises(ValueError, match="m varies here"):
        plots.covering_bound_by_sample_size(ax, losses=OWN, loss_range=(2, 5), P=dro.TopK(12, 3))


def test_theorem_5_on_a_users_class_keeps_the_true_theta_c(ax):
    own = {"losses": OWN, "loss_range": (2, 5), "parameters": THETA, "m": 7, "c": 3.6, "draws": 20}
    table = plots.localised_bound_by_radius(ax, lipschitz=3, **own)
    for radius, count in zip(table["radius"], table["hypotheses"], strict=True):
        ball = dro.Permutahedron(1 / 7 + radius * np.array([1, 1, 1, 0, -1, -1, -1]))
        assert count == (dro.bounds.expected_robust_loss(OWN, ball) <= 3.6).sum()
    assert len(set(table["hypotheses"])) > 2
    with pytest.raises(ValueError, match="changes by 3 times"):
        plots.localised_bound_by_radius(ax, lipschitz=1, **own)
