"""The paper's bounds from a matrix of losses, against complexities found by other means."""

import itertools
import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import drotheory as dro
from drotheory import bounds
from drotheory.bounds import covers
from drotheory.complexity import (
    covering_number,
    expected_rademacher,
    linear_rademacher,
    loss_vectors,
)
from drotheory.complexity.traversal import net_radii

UNIT = {"loss_range": (0, 1)}
RANGES = [(0, 1), (0, 7), (5, 6), (-3, 1), (-9, -8)]


class Simplex(dro.WeightSet):
    def maximiser(self, losses):
        return np.eye(self.m)[losses.argmax(-1)]


def sets(m):
    signed = dro.Permutahedron([2, -1] + [0] * (m - 2))
    balls = [dro.LpBall(m, 1, 0.3), dro.LpBall(m, 2, 0.3 / m), dro.LpBall(m, math.inf, 0.5 / m)]
    tops = [dro.TopK(m, k) for k in (1, m / 2 + 0.25, m - 1, m)]
    return [None, *tops, signed, *balls, dro.ChiSquare(0.2), Simplex(m)]


def unit_class(rng, hypotheses, m):
    """Spread, clustered, sparse or constant."""
    u = rng.random((hypotheses, m))
    return [u, 0.9 * u[0] + 0.1 * u, 1.0 * (u < 0.2), 1.0 * (u < 0.5), 0 * u + 1][rng.integers(5)]


@pytest.mark.parametrize("m", [2, 5, 8, 200])
def test_theorem_4_is_never_below_the_complexity(m):
    rng = np.random.default_rng(m)
    for P, (low, high) in itertools.product(sets(m), RANGES):
        losses = low + (high - low) * unit_class(rng, rng.integers(1, 12), m)
        truth = dro.rademacher(losses, P, None if m < 9 else 50, confidence=0.5).low
        repaired, sharper = (
            bounds.theorem_4(losses, P, loss_range=(low, high), form=form)
            for form in ("repaired", "sharper")
        )
        assert truth - 1e-12 <= min(sharper.value, sharper.trivial)
        assert sharper.value <= repaired.value
        other = {"p": rng.choice([1.5, 2, math.inf]), "epsilon": rng.random()}
        assert truth <= bounds.theorem_4(losses, P, loss_range=(low, high), **other).value


@pytest.mark.parametrize("p", [1, 2, 40, math.inf])
def test_each_net_covers_every_listed_point(p):
    losses = np.random.default_rng(0).normal(size=(6, 5))
    for P in (None, dro.TopK(5, 2), dro.Permutahedron([0.9, 0.3, 0.1, 0, -0.3])):
        gaps = cdist(loss_vectors(losses, P), losses, "minkowski", p=p)
        for radius, entropy in covers.of_losses(losses, P, p):
            subsets = itertools.combinations(range(6), round(math.exp(entropy)))
            assert min(gaps[:, list(s)].min(1).max() for s in subsets) <= radius * (1 + 1e-12)


def test_copies_of_a_hypothesis_cost_nothing():
    losses = np.random.default_rng(0).random((4, 500))
    assert net_radii(losses.repeat(9, axis=0), 1)[4] == 0
    bound = bounds.theorem_4(losses.repeat(9, axis=0), **UNIT)
    assert bound.value == pytest.approx(math.sqrt(2 * math.log(4) / 500))


def test_vertices_are_counted_in_logarithms():
    losses, P = np.random.default_rng(0).random((50, 5000)), dro.TopK(5000, 1000)
    entropy = math.log(50 * math.comb(5000, 1000))
    bound = bounds.theorem_4(losses, P, epsilon=0, **UNIT)
    assert bound.value == pytest.approx(math.sqrt(2 * entropy / 1000))
    assert bounds.theorem_4(losses, P, **UNIT).value < bound.value


@pytest.mark.parametrize("form", ["repaired", "printed"])
def test_a_count_of_hypotheses_is_not_taken_for_a_cover(form):
    for m, P in [(5000, dro.CVaR(0.2)), (1000, dro.CVaR(0.85)), (1000, dro.ChiSquare(0.01))]:
        # Under the range that is assumed, the truth passes what the count would give.
        naive = math.sqrt((1 + m * P.at(m).outer_radius(2) ** 2) * 2 * math.log(50) / m)
        assert dro.rademacher(np.ones(m), P, 50).low > naive
        with pytest.raises(ValueError, match="pass the losses themselves"):
            bounds.theorem_4(m, P, covering=50, epsilon=0, form=form)


def test_a_covering_with_a_set_must_be_of_the_weighted_losses():
    losses, P = np.random.default_rng(0).random((3, 400)), dro.CVaR(0.5)
    with pytest.raises(ValueError, match="pass the losses themselves"):
        bounds.theorem_4(400, P, covering=covering_number(losses, 0.1))
    bound = bounds.theorem_4(6, P, covering=covering_number(loss_vectors(losses[:, :6], P), 0.1))
    assert bound.value >= dro.rademacher(losses[:, :6], P).value
    assert "only if the net covers Θ(S, P)" in repr(bound)


@pytest.mark.parametrize("by_radius", [False, True])
def test_a_covering_is_held_to_the_range_and_the_sample(by_radius):
    losses = 20 * np.random.default_rng(0).random((8, 10))

    def bound(points, **options):
        net = partial(covering_number, points) if by_radius else covering_number(points, 0)
        return bounds.theorem_4(10, covering=net, epsilon=0, **options)

    assert bound(losses, loss_range=(0, 20)).value >= dro.rademacher(losses).value > 1
    for options in ({}, UNIT, {"P": dro.CVaR(0.5)}):
        with pytest.raises(ValueError, match=r"outside .* pass the loss_range"):
            bound(losses, **options)
    with pytest.raises(ValueError, match="points have 8 entries"):
        bound(losses.T, loss_range=(0, 20))


@pytest.mark.parametrize(
    "estimate",
    [
        lambda: linear_rademacher(np.eye(8)),
        lambda: linear_rademacher(np.eye(8), draws=20),
        lambda: expected_rademacher(lambda rng: rng.random((2, 8)), bound=1, samples=5),
    ],
)
def test_every_estimate_is_held_to_its_sample_and_set(estimate):
    with pytest.raises(ValueError, match="needs the robust one"):
        bounds.theorem_3(0.5, dro.TopK(8, 4), complexity=estimate())
    with pytest.raises(ValueError, match="on 8 examples"):
        bounds.any_class(0.5, dro.TopK(4, 2), complexity=estimate(), **UNIT)
    assert bounds.any_class(0.5, dro.TopK(8, 4), complexity=estimate(), **UNIT).value > 0.5


def test_a_covering_is_taken_by_its_upper_end_radius_and_norm():
    losses = np.random.default_rng(0).random((12, 6))
    for internal in (True, False):
        net = replace(covering_number(losses, 1.5, p=1, internal=internal), low=1)
        by_hand = bounds.theorem_4(6, covering=net.high, epsilon=1.5 if internal else 3, p=1)
        assert bounds.theorem_4(6, covering=net) == by_hand
    with pytest.raises(ValueError, match="internal net only at 3"):
        bounds.theorem_4(6, covering=net, epsilon=1.5)
    with pytest.raises(ValueError, match="in the L_2"):
        bounds.theorem_4(6, covering=lambda e: covering_number(losses, e), epsilon=1, p=1)


@pytest.mark.parametrize("theorem", [bounds.theorem_3, bounds.any_class])
def test_an_estimate_is_taken_by_its_upper_end_and_paid_for(theorem):
    losses, P = np.random.default_rng(0).random((5, 60)), dro.TopK(60, 30)
    found = dro.rademacher(losses, dro.CVaR(0.5), 50)
    by_hand = theorem(0.5, P, complexity=found.high, delta=0.025, **UNIT)
    assert theorem(0.5, P, complexity=found, **UNIT).terms == pytest.approx(by_hand.terms)
    with pytest.raises(ValueError, match=r"confidence=0\.995"):
        theorem(0.5, P, complexity=found, delta=0.025, **UNIT)
    with pytest.raises(ValueError, match="on 60 examples"):
        theorem(0.5, dro.TopK(600, 300), complexity=found, **UNIT)


@pytest.mark.parametrize("smaller", [None, dro.TopK(8, 5)])
def test_theorem_3_refuses_the_complexity_of_a_smaller_set(smaller):
    with pytest.raises(ValueError, match="needs the robust one"):
        bounds.theorem_3(0.5, dro.TopK(8, 4), complexity=dro.rademacher(np.eye(8), smaller))


@pytest.mark.parametrize("theorem", [bounds.theorem_3, bounds.finite_class, bounds.any_class])
@pytest.mark.parametrize("P", [dro.CVaR(0.5), dro.LpBall(8, 2, 0.1), Simplex(8)])
def test_each_hypothesis_gets_a_bound_that_moves_with_the_range(theorem, P):
    losses = np.random.default_rng(0).random((3, 8))
    unit, moved = theorem(losses, P, **UNIT), theorem(4 * losses - 9, P, loss_range=(-9, -5))
    assert [b.terms["robust_loss"] for b in unit] == pytest.approx(dro.robust_loss(losses, P))
    for a, b in zip(unit, moved, strict=True):
        assert (b.value, b.trivial) == pytest.approx((4 * a.value - 9, 4 * a.trivial - 9))


def test_a_data_frame_gives_the_bounds_made_by_hand():
    losses, P = np.random.default_rng(0).random((3, 8)), dro.TopK(8, 4)
    frame, loss = pytest.importorskip("pandas").DataFrame(losses.T), dro.robust_loss(losses[1], P)
    for theorem, by_hand in [
        (bounds.theorem_3, {"complexity": dro.rademacher(losses, P).value}),
        (bounds.any_class, {"complexity": dro.rademacher(losses).value}),
        (bounds.finite_class, {"hypotheses": 3}),
    ]:
        expected = theorem(loss, P, **by_hand, **UNIT).terms
        assert theorem(frame, P, **UNIT)[1].terms == pytest.approx(expected)
    assert bounds.theorem_4(frame, P, **UNIT) == bounds.theorem_4(losses, P, **UNIT)


THETA = np.linspace(0, 1, 9)
LOSSES = abs(np.random.default_rng(0).random(400) - THETA[:, None])
CLASS = {"losses": LOSSES, "parameters": THETA, "lipschitz": 1, **UNIT}


def test_theorem_5_on_a_finite_class():
    P = dro.TopK(400, 200)
    bound = bounds.theorem_5(0.5, dro.CVaR(0.5), **CLASS)
    assert bound.value == bounds.theorem_5(0.5, P, lipschitz=1, covering=9, epsilon=0).value
    moved = {"losses": 4 * LOSSES - 9, "lipschitz": 4, "loss_range": (-9, -5)}
    assert bounds.theorem_5(-7, P, **CLASS | moved).value == pytest.approx(4 * bound.value)


def test_the_nets_of_the_parameters_serve_every_subset():
    points = np.array([[-1.0], [0], [1], [1.1], [5]])
    for (radius, entropy), keep in itertools.product(
        covers.of_parameters(points), itertools.product([True, False], repeat=4)
    ):
        subset = points[[True, *keep]]
        assert covering_number(subset, radius).low <= round(math.exp(entropy))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda P: bounds.theorem_3(LOSSES, P), "pass loss_range"),
        (lambda P: bounds.theorem_3(0.5, P), "pass complexity"),
        (lambda P: bounds.theorem_4(2 * LOSSES, P, **UNIT), "outside"),
        (lambda P: bounds.theorem_4(LOSSES.T, P, **UNIT), "transpose"),
        (lambda P: bounds.theorem_4(LOSSES, P, covering=9, **UNIT), "leave the covering"),
        (lambda P: bounds.theorem_4(LOSSES, dro.KL(0.1), epsilon=0, **UNIT), "No finite net"),
        (lambda P: bounds.finite_class(LOSSES, P, hypotheses=2, **UNIT), "at least 9"),
        (lambda P: bounds.theorem_5(LOSSES, P, **UNIT), "parameters=, lipschitz="),
        (lambda P: bounds.theorem_5(1, P, **CLASS | {"parameters": None}), "not enough"),
        (lambda P: bounds.theorem_5(1, P, **CLASS | {"lipschitz": 0.9}), "changes by 1 times"),
        (lambda P: bounds.theorem_5(1, P, **CLASS | {"parameters": 0 * THETA}), "by inf times"),
        (lambda P: bounds.theorem_5(1, P, **CLASS | {"parameters": THETA[1:]}), "parameters of 8"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(dro.TopK(400, 200))
