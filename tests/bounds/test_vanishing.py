"""Our bounds: their published values, and how often they fail where the truth is known."""

import math
from itertools import product

import numpy as np
import pytest
from scipy.stats import binom

import drotheory as dro
from drotheory import bounds

UNIT = {"loss_range": (0, 1)}


def wsgd(m):
    return dro.Permutahedron(dro.wsgd_weights(m, min(m, 128), 0.5, 0))


def uniform_truth(P):
    """R_g of a uniform loss: the i-th weight meets the i-th slice from the top, at its middle."""
    return np.asarray(P.v, dtype=float) @ (1 - (np.arange(P.m) + 0.5) / P.m)


def test_the_published_slacks():
    P = wsgd(50_000)
    assert round(bounds.finite_class(0, P, delta=0.05, loss_range=(0, 1)).value, 6) == 0.010947
    assert (
        round(bounds.any_class(0, P, complexity=0, delta=0.05, loss_range=(0, 1)).value, 6)
        == 0.045386
    )


def test_the_complexity_counts_twice_kappa():
    assert (
        bounds.any_class(0, dro.TopK(9, 3), complexity=0.125, loss_range=(0, 1)).terms["complexity"]
        == 0.75
    )


def test_the_band_moves_the_lowest_losses_to_the_top_of_the_range():
    # At this δ the band is 9 examples wide.
    losses, P = np.sort(np.random.default_rng(0).uniform(-2, 3, 40)), wsgd(40)
    delta = math.exp(-2 * 9**2 / 40)
    bound = bounds.held_out(losses, P, loss_range=(-2, 5), delta=delta, method="dkw")
    assert bound.value == pytest.approx(dro.robust_loss([*losses[9:], *[5] * 9], P))
    assert bound.terms["robust_loss"] == pytest.approx(dro.robust_loss(losses, P))


def test_the_band_is_sharper_than_its_linear_form_and_shrinks_like_a_root():
    slacks = []
    for m in (1000, 100_000):
        losses, P = np.linspace(0, 1, m), wsgd(m)
        bound = bounds.held_out(losses, P, **UNIT, method="dkw")
        assert (
            bound.value
            < bounds.finite_class(dro.robust_loss(losses, P), P, loss_range=(0, 1)).value
        )
        slacks.append(bound.value - uniform_truth(P))
    assert slacks[0] / slacks[1] == pytest.approx(10, rel=0.1)


@pytest.mark.parametrize("delta", [0.5, 0.05, 1e-4])
@pytest.mark.parametrize(("k", "share"), [(400, 0.5), (300, 0.45), (100, 0.1)])
def test_exact_failure_rate_on_coins(delta, k, share):
    P, ones = dro.TopK(400, k), np.arange(401)
    truth, seen = min(1, share * 400 / k), np.minimum(ones / k, 1)
    values = [bounds.held_out(np.arange(400) < n, P, **UNIT, delta=delta).value for n in ones]
    for value in (
        np.array(values),
        seen + bounds.finite_class(0, P, delta=delta, loss_range=(0, 1)).value,
    ):
        assert binom.pmf(ones, 400, share)[value < truth].sum() <= delta


def test_a_constant_that_is_a_tenth_too_small_fails_on_fair_coins():
    P, delta, ones = dro.TopK(10_000, 10_000), 1e-6, np.arange(10_001)
    slack = bounds.finite_class(0, P, delta=delta, loss_range=(0, 1)).value
    rate, too_small = (
        binom.pmf(ones, 10_000, 0.5)[ones / 10_000 + factor * slack < 0.5].sum()
        for factor in (1, 0.9)
    )
    assert rate < delta < too_small


@pytest.mark.parametrize("P", [dro.TopK(200, 200), dro.TopK(200, 100), wsgd(200)])
def test_sampled_failure_rate_on_uniform_losses(P):
    samples, truth = np.random.default_rng(0).random((500, 200)), uniform_truth(P)
    each = [bounds.held_out(losses, P, **UNIT, delta=0.2) for losses in samples]
    seen, slack = (np.array([b.terms[name] for b in each]) for name in each[0].terms)
    assert np.mean(seen + slack < truth) <= 0.2 < np.mean(seen + slack / 8 < truth)


def test_picking_the_best_of_a_class_needs_the_union_bound():
    P, rng, failures = dro.TopK(100, 80), np.random.default_rng(0), []
    for _ in range(100):
        losses = rng.random((60, 100)) < 0.5
        best = losses[losses.sum(axis=1).argmin()]
        together = min(b.value for b in bounds.held_out(losses, P, **UNIT, delta=0.1))
        assert together == bounds.held_out(best, P, **UNIT, delta=0.1, hypotheses=60).value
        alone = bounds.held_out(best, P, **UNIT, delta=0.1).value
        failures.append([together < 0.625, alone < 0.625])
    honest, naive = np.mean(failures, axis=0)
    assert honest <= 0.1 < naive


def test_a_ball_is_bounded_through_its_enclosure():
    ball, losses = dro.LpBall(5000, 2), np.random.default_rng(0).random(5000)
    bound = bounds.held_out(losses, ball, **UNIT)
    outer = bounds.held_out(losses, bounds.enclosing_permutahedron(ball), **UNIT)
    assert bound.terms["robust_loss"] == pytest.approx(
        losses.mean() + losses.std(ddof=1) / 5000**0.5
    )
    assert 0 < bound.terms["enclosure"] < bound.terms["confidence"] / 10
    assert bound.value == pytest.approx(outer.value)


def test_a_band_that_covers_the_whole_tail_is_vacuous():
    rows = np.random.default_rng(0).uniform(0.1, 0.7, (50, 1000))
    for P, row in product([dro.TopK(1000, 10), dro.LpBall(1000, 2, 0.5)], rows):
        bound = bounds.held_out(row, P, loss_range=(0.1, 0.7), method="dkw")
        assert bound.vacuous
        assert bound.value == pytest.approx(0.7)


def test_delta_above_a_half_earns_nothing_more():
    P = dro.TopK(100, 50)
    assert bounds.finite_class(0, P, delta=0.9, loss_range=(0, 1)) == bounds.finite_class(
        0, P, delta=0.5, loss_range=(0, 1)
    )


def test_the_bounds_follow_a_change_of_units():
    P, wide = dro.TopK(100, 50), {"loss_range": (-1, 3)}
    assert bounds.finite_class(1, P, **wide).value == pytest.approx(
        4 * bounds.finite_class(0.5, P, loss_range=(0, 1)).value - 1
    )
    assert bounds.any_class(1, P, complexity=0.4, **wide).value == pytest.approx(
        4 * bounds.any_class(0.5, P, complexity=0.1, loss_range=(0, 1)).value - 1
    )


def test_tensors_are_read_even_with_a_gradient():
    torch = pytest.importorskip("torch")
    losses, P = torch.linspace(0, 1, 64, dtype=torch.bfloat16, requires_grad=True), wsgd(64)
    assert bounds.held_out(losses, P, **UNIT) == bounds.held_out(losses.tolist(), P, **UNIT)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"losses": [0, 0.5, 1.01]}, "outside"),
        ({"losses": [0, math.nan, 1]}, "NaN"),
        ({"losses": [0, 1]}, "the set has m = 3"),
        ({"losses": np.zeros((2, 2, 3))}, "hypotheses × m"),
        ({"losses": np.zeros((4, 3)), "hypotheses": 2}, "4 rows"),
        ({"P": dro.Permutahedron([2, 2, -3])}, "no such bound"),
        ({"P": dro.LpBall(3, 2, 1, nonnegative=False)}, "no such bound"),
        ({"P": 3}, "a set such as"),
        ({"loss_range": (0, math.inf)}, "clip it"),
        ({"loss_range": (1, 0)}, "low < high"),
        ({"loss_range": 1}, "low < high"),
        ({"delta": 0}, "delta is 0"),
    ],
)
def test_bad_held_out_input(change, message):
    with pytest.raises(ValueError, match=message):
        bounds.held_out(**{"losses": [0, 0.5, 1], "P": dro.TopK(3, 2)} | UNIT | change)


@pytest.mark.parametrize(
    ("loss", "P", "message"),
    [
        (2, dro.TopK(3, 2), "outside"),
        (0, dro.LpBall(3, 2), "enclosing_permutahedron"),
        (0, dro.Permutahedron([2, 2, -3]), "no such bound"),
    ],
)
def test_bad_input_to_the_linear_forms(loss, P, message):
    with pytest.raises(ValueError, match=message):
        bounds.finite_class(loss, P, loss_range=(0, 1))
    with pytest.raises(ValueError, match=message):
        bounds.any_class(loss, P, complexity=0, loss_range=(0, 1))


def test_no_range_is_assumed():
    P = dro.TopK(100, 100)
    with pytest.raises(TypeError, match="loss_range"):
        bounds.finite_class(0.4, P)
    with pytest.raises(TypeError, match="loss_range"):
        bounds.any_class(0.4, P, complexity=0)
    slack = 20 * (np.log(20) / 200) ** 0.5
    assert bounds.finite_class(0.4, P, loss_range=(0, 20)).value == pytest.approx(0.4 + slack)
