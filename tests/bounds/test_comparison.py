import numpy as np
import pytest
from scipy.stats import beta, ttest_rel

import drotheory as dro
from drotheory import bounds


@pytest.fixture
def pair():
    rng = np.random.default_rng(0)
    a = rng.uniform(0.1, 0.9, 2000)
    return a, a - rng.uniform(0, 0.06, 2000)


@pytest.mark.parametrize("m", [2000, 100_000])
def test_where_the_models_often_differ_the_bootstrap_is_the_paired_t_interval(m):
    a, b = np.random.default_rng(0).random((2, m)) < [[0.3], [0.2]]
    found, t = bounds.compare(a, b, dro.CVaR(1)), ttest_rel(1.0 * a, 1.0 * b).confidence_interval()
    assert found.value == pytest.approx(np.mean(t))
    assert found.high - found.low == pytest.approx(t.high - t.low, rel=0.15)
    assert "by the bootstrap, no certificate" in repr(found)


@pytest.mark.parametrize("errors", [0, 1, 5])
def test_against_no_errors_the_high_end_is_clopper_and_pearsons(errors):
    a, b = np.arange(50) < errors, np.zeros(50, bool)
    highs = [bounds.compare(a, b, dro.CVaR(1), seed=seed).high for seed in range(10)]
    assert np.mean(highs) == pytest.approx(beta.isf(0.025, errors + 1, 50 - errors), rel=0.1)


def misses(truth, samples, P, **options):
    found = [bounds.compare(*x, P, seed=i, **options) for i, x in enumerate(samples)]
    return sum(not d.low <= truth <= d.high for d in found), np.array(
        [d.high - d.low for d in found]
    )


def test_rare_errors_are_covered():
    u = np.random.default_rng(0).random((50, 1, 50))
    missed, widths = misses(0.01, u < [[0.02], [0.01]], dro.CVaR(1))
    assert missed <= 2
    assert 0.1 < widths.min() < widths.max() < 0.3


@pytest.mark.parametrize(
    ("P", "groups", "size", "truth"),
    [
        (dro.CVaR(0), 50, 100, -0.02),
        (dro.CVaR(0.1), 20, 20, 0.2 - (0.22 + 0.05) / 2),
        (dro.TopK(400, 200), 400, 1, 0.2 - (0.22 + 199 * 0.05) / 200),
    ],
    ids=repr,
)
def test_noise_in_many_tied_groups_picks_no_winner(P, groups, size, truth):
    labels = np.arange(groups * size) % groups
    rates = np.array([np.full(len(labels), 0.2), np.where(labels == 0, 0.22, 0.05)])
    samples = np.random.default_rng(0).random((10, *rates.shape)) < rates
    missed, widths = misses(truth, samples, P, groups=labels)
    assert missed <= 1
    assert widths.max() < 1


def test_a_clear_winner_on_the_worst_group_is_found():
    labels = np.arange(4000) % 4
    a, b = np.random.default_rng(0).random(4000) < np.where(labels == 0, [[0.3], [0.25]], 0.05)
    found = bounds.compare(a, b, dro.CVaR(0), groups=labels)
    assert 0.02 < found.low < 0.05 < found.high < 0.08
    assert "on the worst of the 4 groups seen" in repr(found)


def test_a_small_group_whose_large_losses_are_often_unseen_picks_no_winner():
    rng, labels = np.random.default_rng(0), np.arange(200) < 4
    samples = rng.random((30, 2, 200))
    samples[:, 0, :4] += 10 * (rng.random((30, 4)) < 0.3)
    assert misses(3, samples, dro.CVaR(0), groups=labels)[0] <= 2


def test_skewed_losses_are_covered():
    samples = np.exp(np.random.default_rng(0).normal(size=(60, 2, 100)) * [[1.5], [0.5]])
    missed, widths = misses(np.exp(1.5**2 / 2) - np.exp(0.5**2 / 2), samples, dro.CVaR(1))
    assert missed <= 4
    assert np.isfinite(widths).mean() > 0.5


@pytest.mark.parametrize(
    ("losses", "P", "options", "reason"),
    [
        (np.linspace(0, 1, 1000), dro.CVaR(0.002), {}, "too few examples carry"),
        (np.linspace(0, 1, 5), dro.CVaR(1), {}, "too few examples"),
        (np.linspace(0, 1, 100), dro.KL(penalty=1), {}, "too rare to see"),
        (np.linspace(0, 1, 99), dro.CVaR(0), {"groups": np.arange(99) < 9}, "a group has too few"),
        (np.zeros(50), dro.CVaR(1), {}, "do not vary"),
        (np.arange(1.0, 101) ** -2, dro.CVaR(1), {}, "too heavy"),
        (np.linspace(0, 1, 100), dro.CVaR(1), {"delta": 1e-6}, "delta is too small"),
    ],
)
def test_a_sample_that_cannot_tell_gives_no_interval(losses, P, options, reason):
    found = bounds.compare(losses, losses / 2, P, **options)
    assert (found.low, found.high) == (-np.inf, np.inf)
    assert reason in repr(found)


@pytest.mark.parametrize("groups", [None, np.arange(2000) % 3])
@pytest.mark.parametrize(
    "P", [dro.LpBall(2000, 2), dro.ChiSquare(penalty=1), dro.Spectral(np.sqrt)]
)
def test_a_shift_is_found_under_any_set_or_risk(pair, P, groups):
    found = bounds.compare(pair[0] + 1, pair[0], P, groups=groups, delta=0.2)
    assert 0.8 < found.low < 1 < found.high < 1.2


def test_the_exact_interval_gains_from_the_pairing(pair):
    found = bounds.compare(*pair, dro.CVaR(1), loss_range=(0, 1))
    shuffled = bounds.compare(pair[0], pair[1][::-1], dro.CVaR(1), loss_range=(0, 1))
    assert found.exact
    assert shuffled.low < 0.02 < found.low < 0.03 < found.high < shuffled.high


def test_a_penalty_is_not_subadditive_so_its_interval_does_not_use_the_pairing():
    b = 0.5 * (np.arange(40_000) % 2)
    found = bounds.compare(2 * b, b, dro.ChiSquare(penalty=1), loss_range=(0, 1))
    truth = (0.5 + 0.25 / 2) - (0.25 + 0.0625 / 2)
    assert found.low < truth < found.high


def test_examples_of_weight_0_play_no_part(pair):
    kept = np.arange(2000) < 500
    weighted = bounds.compare(*pair, dro.CVaR(0.2), sample_weight=kept)
    alone = bounds.compare(pair[0][kept], pair[1][kept], dro.CVaR(0.2))
    assert (weighted.low, weighted.high) == pytest.approx((alone.low, alone.high))


def test_lengths_must_agree():
    with pytest.raises(ValueError, match="two vectors of one length"):
        bounds.compare([1, 2], [1, 2, 3], dro.CVaR(1))


@pytest.mark.parametrize("name", ["second", "groups", "sample_weight"])
def test_a_series_in_another_order_is_refused(name):
    x = pytest.importorskip("pandas").Series([1, 2, 3, 4])
    with pytest.raises(ValueError, match=f"{name} has the index of first in another order"):
        bounds.compare(first=x, P=dro.CVaR(0.5), **{"second": x, name: x[::-1]})


def test_losses_clipped_in_float32_lie_within_their_range():
    x = np.linspace(0, 1, 50, dtype=np.float32).clip(0, 0.3)
    assert float(x.max()) > 0.3
    assert bounds.held_out(x, dro.CVaR(0.1), loss_range=(0, 0.3)).value == float(x.max())
    assert bounds.compare(x, 0 * x, dro.CVaR(0.1), loss_range=(0, 0.3)).exact
    with pytest.raises(ValueError, match="outside"):
        bounds.held_out(x + 1e-6, dro.CVaR(0.1), loss_range=(0, 0.3))
