"""`held_out`: its failure rate summed over every sample, and its slack beside other bounds."""

import math
from itertools import combinations, product

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import betaincinv
from scipy.stats import beta, binom, multinomial, norm

import drotheory as dro
from drotheory import bounds
from drotheory.bounds import bands, betting

UNIT = {"loss_range": (0, 1)}
WAYS = list(product(["band", "dkw", "betting"], ["upper", "lower"]))


def miss(band):
    """Pr[for some i, at most i of m uniform draws are below band[i]], by binomial steps."""
    m = len(band)
    n = np.arange(m + 1)
    below = 1.0 * (n == 0)
    for i, (last, u) in enumerate(zip([0, *band], band, strict=False)):
        if last < u:
            below = below @ binom.pmf(n - n[:, None], m - n[:, None], (u - last) / (1 - last))
        below[i] = 0
    return 1 - below.sum()


@pytest.mark.parametrize("m", [1, 2, 7, 60])
@pytest.mark.parametrize("delta", [0.9, 0.05, 1e-4])
def test_the_band_spends_exactly_delta(m, delta):
    upper, lower = (bands.mixture(m, -math.log(delta), side) for side in ("upper", "lower"))
    for level in (miss(upper[:-1]), miss(1 - lower[:0:-1])):
        assert 0.999 * delta < level <= delta * (1 + 1e-9)


def test_the_band_is_as_tight_as_berk_and_jones():
    m, i = 60, np.arange(1, 61)
    local = brentq(lambda x: miss(betaincinv(i, m + 1 - i, 1 - x)) - 0.05, 1e-3, 0.05, rtol=1e-2)
    peer = np.append(betaincinv(i, m + 1 - i, 1 - local), 1)
    for power, k in product([1, 4, 16], [30, 15, 6]):
        x, P = ((i - 0.5) / m) ** power, dro.TopK(m, k)
        theirs = np.diff(x, prepend=0, append=1)[::-1] @ np.minimum(peer * m / k, 1)
        bound = bounds.held_out(x, P, **UNIT)
        assert bound.terms["confidence"] <= 1.05 * (theirs - bound.terms["robust_loss"])


@pytest.mark.parametrize(("method", "side"), WAYS)
@pytest.mark.parametrize(("m", "k"), [(1, 1), (2, 1), (9, 9), (9, 4.5), (9, 1)])
def test_exact_failure_rate_on_three_atoms(method, side, m, k):
    atoms, P, delta = np.array([-1, 0.2, 3]), dro.TopK(m, k), 0.3
    counts = np.array([(i, j, m - i - j) for i in range(m + 1) for j in range(m + 1 - i)])
    options = {"loss_range": (-1, 3), "delta": delta, "method": method, "side": side}
    values = np.array([bounds.held_out(atoms.repeat(n), P, **options).value for n in counts])
    for law in np.random.default_rng(0).dirichlet([0.5] * 3, 60):
        truth = bounds.population_robust_loss(atoms, P, probabilities=law)
        wrong = (truth - values) * (1 if side == "upper" else -1) > 1e-12
        assert multinomial.pmf(counts, m, law)[wrong].sum() <= delta


@pytest.mark.parametrize(("method", "side"), WAYS)
@pytest.mark.parametrize("k", [100, 50, 10])
def test_exact_failure_rate_on_coins_is_near_delta(method, side, k):
    P, ones, shares = dro.TopK(100, k), np.arange(101), np.linspace(0, 1, 2001)[:, None]
    options = UNIT | {"delta": 0.1, "method": method, "side": side}
    values = np.array([bounds.held_out(np.arange(100) < n, P, **options).value for n in ones])
    wrong = (np.minimum(shares * 100 / k, 1) - values) * (1 if side == "upper" else -1) > 1e-12
    worst = (binom.pmf(ones, 100, shares) * wrong).sum(axis=1).max()
    assert worst <= 0.1
    assert worst > 0.004 or method == "dkw"


def test_the_wealth_is_at_most_its_mean_over_every_split():
    """At the bound, the bettors of all the splits, written out one by one, have reached 1/δ."""
    x, alpha, surprise = np.sort(np.random.default_rng(0).beta(1, 9, 16))[::-1], 0.5, 1.0
    mu = betting.upper(x, alpha, surprise)
    r, k, *_ = betting._thresholds(16, alpha)
    octaves, weights = betting._bets(alpha * 16 / surprise)
    wealth = []
    for aside in combinations(range(16), k):
        t, rest = x[aside[r - 1]], np.delete(x, aside)
        a = 1 + 2 ** (round(math.log2(1 - t)) + octaves[:, None])
        wealth.append(weights @ ((a - np.maximum(rest, t)) / (a - t - alpha * (mu - t))).prod(1))
    assert mu < 1
    assert 1 <= np.mean(wealth) / math.exp(surprise) < 1.05


@pytest.mark.parametrize(("method", "side"), WAYS)
def test_order_and_units_play_no_part(method, side):
    x, P = np.random.default_rng(0).beta(1, 5, 500), dro.TopK(500, 50)
    options = {"method": method, "side": side}
    value = bounds.held_out(x, P, **UNIT, **options).value
    for y in (np.sort(x), np.sort(x)[::-1]):
        assert bounds.held_out(y, P, **UNIT, **options).value == pytest.approx(value)
    moved = bounds.held_out(1e3 + 7 * x, P, loss_range=(1e3, 1007), **options).value
    assert (moved - 1e3) / 7 == pytest.approx(value)


def test_in_the_tail_betting_beats_the_band_which_beats_dkw():
    x = np.minimum(np.exp(norm.ppf((np.arange(2000) + 0.5) / 2000) - 1.5), 10)
    P, ways = dro.TopK(2000, 200), product(["dkw", "band", "betting"], ["upper", "lower"])
    s = [bounds.held_out(x, P, loss_range=(0, 10), method=m, side=side) for m, side in ways]
    dkw, band, bets = (bound.terms["confidence"] for bound in s[::2])
    assert 0 < bets < 0.8 * band < 0.2 * dkw
    assert all(bound.terms["confidence"] < 0 and not bound.vacuous for bound in s[1::2])


@pytest.mark.parametrize("method", ["band", "betting"])
def test_a_large_sample_is_close_to_clopper_and_pearson(method):
    m, errors = 200_000, 6000
    bound = bounds.held_out(np.arange(m) < errors, dro.TopK(m, m), **UNIT, method=method)
    assert 1 < bound.terms["confidence"] / (beta.ppf(0.95, errors + 1, m - errors) - 0.03) < 2.1


@pytest.mark.parametrize(("method", "side"), WAYS)
@pytest.mark.parametrize("extreme", [{"delta": 1e-300}, {"hypotheses": 10**400}, {"delta": 0.999}])
def test_extreme_levels_and_constant_losses(method, side, extreme):
    for loss, k in product([0.1, 0.4, 0.7], [1, 20, 40]):
        options = {"loss_range": (0.1, 0.7), "method": method, "side": side} | extreme
        bound = bounds.held_out([loss] * 40, dro.TopK(40, k), **options)
        ends = (loss, 0.7) if side == "upper" else (0.1, loss)
        assert ends[0] - 1e-15 <= bound.value <= ends[1] + 1e-15


def test_a_lower_bound_that_says_nothing_is_vacuous():
    bound = bounds.held_out([0, 0, 0], dro.TopK(3, 2), **UNIT, side="lower")
    assert (bound.value, bound.trivial, bound.vacuous) == (0, 0, True)
    assert "a lower bound" in repr(bound)


class WorstGroup(dro.WeightSet):
    def __init__(self, groups):
        super().__init__(len(groups))
        self.rows = np.array([(groups == g) / np.sum(groups == g) for g in set(groups)])

    def maximiser(self, losses):
        return self.rows[(losses @ self.rows.T).argmax(-1)]


@pytest.mark.parametrize("minority", [slice(0, 20), slice(180, 200), slice(0, 200, 2), 100])
def test_a_set_that_is_not_symmetric_is_refused(minority):
    groups = np.zeros(200)
    groups[minority] = 1
    P = WorstGroup(groups)
    for call in (
        lambda: bounds.held_out(0.9 * groups, P, **UNIT),
        lambda: bounds.enclosing_permutahedron(P),
        lambda: bounds.theorem_3(0.5, P, complexity=0),
    ):
        with pytest.raises(ValueError, match="not symmetric"):
            call()


def test_a_symmetric_set_of_ones_own_is_bounded():
    x = np.linspace(0, 0.5, 30)
    own = bounds.held_out(x, WorstGroup(np.arange(30)), **UNIT, delta=0.5)
    assert own.value == pytest.approx(bounds.held_out(x, dro.TopK(30, 1), **UNIT, delta=0.5).value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"method": "hoeffding"}, "'band', 'dkw', 'betting' or 'binomial'"),
        ({"side": "both"}, "'upper' or 'lower'"),
        ({"method": "betting", "P": dro.LpBall(3, 2)}, "one level of CVaR"),
        ({"side": "lower", "P": dro.LpBall(3, 2)}, "no lower bound"),
        ({"sample_weight": [1, 2, 3], "P": dro.CVaR(0.5)}, "With sample_weight"),
        ({"method": "betting", "P": dro.KL(1)}, "one level of CVaR"),
        ({"method": "betting", "groups": [0, 0, 1]}, "no groups"),
        ({"groups": [0, 1]}, "groups has shape"),
        ({"loss_range": (-1e308, 1e308)}, "too wide"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(ValueError, match=message):
        bounds.held_out(**{"losses": [0, 0.5, 1], "P": dro.TopK(3, 2)} | UNIT | change)


@pytest.mark.parametrize(("method", "side"), WAYS)
def test_cvar_as_a_risk_is_bounded_as_its_set_is(method, side):
    x, options = np.random.default_rng(0).beta(1, 5, 300), {"method": method, "side": side} | UNIT
    for alpha in (1, 0.31, 0.01):
        risk, P = (
            bounds.held_out(x, P, **options) for P in (dro.CVaR(alpha), dro.TopK(300, 300 * alpha))
        )
        assert (risk.value, risk.vacuous) == (pytest.approx(P.value, rel=1e-10), P.vacuous)


def test_risks_of_a_coin_have_their_closed_forms():
    errors = np.arange(1000) < 100
    for side, sign in (("upper", 1), ("lower", -1)):
        p = 0.1 + sign * math.sqrt(math.log(20) / 2000)
        for risk, value in (
            (dro.ChiSquare(0.2), p + math.sqrt(0.4 * p * (1 - p))),
            (dro.KL(penalty=0.5), 0.5 * math.log(1 - p + p * math.exp(2))),
            (dro.Spectral(np.sqrt), math.sqrt(p)),
        ):
            bound = bounds.held_out(errors, risk, **UNIT, method="dkw", side=side)
            assert bound.value == pytest.approx(value)
            law = [1 - p, p]
            assert bounds.population_robust_loss([0, 1], risk, probabilities=law) == pytest.approx(
                value
            )


@pytest.mark.parametrize("risk", [dro.CVaR(0), dro.CVaR(1e-9), dro.KL(20), dro.ChiSquare(1e6)])
def test_no_sample_certifies_the_maximum(risk):
    assert bounds.held_out(np.linspace(0, 0.3, 500), risk, **UNIT).vacuous


def test_the_worst_group_is_bounded_by_its_own_examples():
    groups = np.array(["rare"] * 50 + ["common"] * 950)
    errors = np.arange(1000) < 10
    bound = bounds.held_out(errors, dro.CVaR(0), **UNIT, groups=groups)
    assert bound.terms["robust_loss"] == pytest.approx(0.2)
    assert beta.ppf(1 - 0.05 / 4, 11, 40) < bound.value < 0.45  # Clopper and Pearson's is least
    lower = bounds.held_out(errors, dro.CVaR(0), **UNIT, groups=groups, side="lower")
    assert 0.05 < lower.value < beta.ppf(0.05 / 4, 10, 41)


def test_a_group_that_the_sample_missed_is_allowed_for():
    # A group of 0.2% that always errs is missed 13 times in 100, and has a CVaR(0.01) of 0.2.
    bound = bounds.held_out(np.zeros(1000), dro.CVaR(0.01), **UNIT, groups=np.arange(1000) % 2)
    assert 0.2 < bound.value < 0.7


def test_the_papers_bounds_need_a_size_and_symmetry():
    with pytest.raises(ValueError, match=r"\.at\(m\).*sample_weight or groups"):
        bounds.theorem_3(0, dro.CVaR(0.5), complexity=0)
    by_risk, by_set = (
        bounds.theorem_4(20, P, covering=2**20, epsilon=0)
        for P in (dro.CVaR(0.5), dro.TopK(20, 10))
    )
    assert by_risk == by_set
