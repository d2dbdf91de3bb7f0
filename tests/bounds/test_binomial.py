"""The binomial certificate, against exact sums of the binomial law."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from drotheory import KL, ChiSquare, CVaR, LpBall, TopK, robust_loss
from drotheory.bounds import held_out
from drotheory.claims.domains.tallies import tallies

ERRORS = np.arange(300) < 3


def tensor(x):
    return pytest.importorskip("torch").tensor(x)


def bound(losses, P=None, **options):
    return held_out(losses, P or CVaR(1), **{"loss_range": (0, 1)} | options).value


@pytest.mark.parametrize("side", ["upper", "lower"])
@pytest.mark.parametrize(("m", "delta"), [(1, 0.05), (12, 0.3), (40, 0.05), (25, 1e-30)])
def test_just_past_each_bound_it_fails_at_the_rate_delta(m, delta, side):
    for count in range(m + 1):
        end = Fraction(bound(np.arange(m) < count, delta=delta, side=side))
        counts = range(count + 1) if side == "upper" else range(count, m + 1)
        rate = sum(math.comb(m, i) * end**i * (1 - end) ** (m - i) for i in counts)
        if count == (m if side == "upper" else 0):
            assert end == (side == "upper")
        else:
            assert rate <= delta
            assert rate >= delta * (1 - 1e-6) or min(end, 1 - end) < 1e-8


def test_one_event_serves_every_set():
    u = bound(ERRORS)
    assert binom.cdf(3, 300, u) == pytest.approx(0.05)
    assert bound(ERRORS, TopK(300, 30)) == pytest.approx(10 * u) == bound(ERRORS, CVaR(0.1))
    assert bound(ERRORS, ChiSquare(0.5)) == pytest.approx(u + math.sqrt(u * (1 - u)))
    assert bound(ERRORS, LpBall(300, math.inf)) == pytest.approx(2 * u)
    assert bound(ERRORS, KL(penalty=1)) == pytest.approx(math.log1p(u * (math.e - 1)))
    assert bound(ERRORS, CVaR(0)) == bound(ERRORS, hypotheses=10**400) == 1
    assert bound(-1.0 * ERRORS, loss_range=(-1, 0), method="binomial", side="lower") == (
        pytest.approx(-u)
    )


def test_several_models_share_delta():
    for frame in (pd.DataFrame({"a": ERRORS, "b": ~ERRORS}), np.stack([ERRORS, ~ERRORS])):
        first, _ = held_out(frame, CVaR(1), loss_range=(0, 1))
        assert binom.cdf(3, 300, first.value) == pytest.approx(0.025)


@pytest.mark.parametrize(
    "make",
    [np.array, np.ndarray.tolist, tensor, pd.Series, lambda x: pd.Series(x).convert_dtypes()],
)
def test_the_type_chooses_the_default_and_the_values_never_do(make):
    assert (
        round(bound(make(ERRORS)), 3) == round(bound(make(ERRORS), loss_range=(-1, 9)), 3) == 0.026
    )
    for numbers in (1 * ERRORS, 1.0 * ERRORS):
        assert round(bound(make(numbers)), 3) == 0.039
        assert round(bound(make(numbers), method="binomial"), 3) == 0.026


@pytest.mark.parametrize(("losses", "top"), [([0, 0.5, 1], 1), ([0, 1e-12], 1), ([0, 1], 2)])
def test_other_values_are_refused(losses, top):
    with pytest.raises(ValueError, match=f"can only be 0 or {top}"):
        bound(losses, loss_range=(0, top), method="binomial")


def test_each_group_has_its_share_of_delta():
    found = bound(np.tile(ERRORS, 2), CVaR(0), groups=np.arange(600) < 300)
    assert binom.cdf(3, 300, found) == pytest.approx(0.05 / 4)


@pytest.mark.parametrize("side", ["upper", "lower"])
def test_groups_are_covered_on_every_sample(side):
    m, delta, risk = 6, 0.8, CVaR(0.7)
    counts, errors, labels = tallies(4, m), np.array([0, 1, 0, 1], bool), np.array([0, 0, 1, 1])
    found = np.array(
        [
            bound(errors.repeat(n), risk, groups=labels.repeat(n), delta=delta, side=side)
            for n in counts
        ]
    )
    ways = [math.factorial(m) / math.prod(map(math.factorial, n)) for n in counts]
    rates = []
    for law in (tallies(4, 10) + 0.01) / 10.04:
        shares = law[::2] + law[1::2]
        truth = robust_loss(law[1::2] / shares, risk, sample_weight=shares)
        wrong = truth > found if side == "upper" else truth < found
        rates.append((ways * (law**counts).prod(1)) @ wrong)
    assert 0 < max(rates) <= delta
