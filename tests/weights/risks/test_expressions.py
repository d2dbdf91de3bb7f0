"""Robust losses inside cvxpy problems: the solver's optimum against our own numbers."""

import math

import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import drotheory as dro
from drotheory import KL, ChiSquare, CVaR, LpBall, Permutahedron, Spectral, TopK, robust_loss

M = 9
SPREAD = np.arange(M) ** 2 / 204


class Mixed(dro.WeightSet):
    def maximiser(self, losses):
        return 0.5 / self.m + 0.5 * np.eye(self.m)[losses.argmax(-1)]

    def constraints(self, weights):
        return [weights >= 0.5 / self.m, cp.sum(weights) == 1]


RISKS = [
    *(CVaR(alpha) for alpha in (0, 0.3, 1 / 3, 1)),
    *(kind(rho) for kind in (ChiSquare, KL) for rho in (0, 0.1, 1.2, 30)),
    *(kind(penalty=0.3) for kind in (ChiSquare, KL)),
    Spectral(np.sqrt),
]
SETS = [
    TopK(M, 2.5),
    Permutahedron(SPREAD),
    Permutahedron([0.25] * 4 + [0] * 5),
    *(LpBall(M, p, 0.3) for p in (1, math.e, 2, math.inf)),
    LpBall(M, 2, math.inf),
    LpBall(M, 2, 0.05, nonnegative=False),
    KL(0.2).at(M),
    Mixed(M),
]
SIGNED = [
    Permutahedron(3 * SPREAD - 2 / M),
    Permutahedron([2, -1] + [0] * 7),
    LpBall(M, 3, 1, nonnegative=False),
]


def assert_minimises(P, **options):
    y, x = np.random.default_rng(1).lognormal(size=M), cp.Variable()
    problem = cp.Problem(cp.Minimize(robust_loss(cp.abs(x - y) + x * y / 9, P, **options)))
    problem.solve(cp.CLARABEL)
    best = minimize_scalar(lambda x: robust_loss(abs(x - y) + x * y / 9, P, **options), tol=1e-10)
    assert problem.solution.opt_val == pytest.approx(best.fun, abs=2e-6)
    assert problem.value == pytest.approx(best.fun, abs=2e-6)


@pytest.mark.parametrize("P", RISKS + SETS, ids=lambda P: repr(P)[:32])
def test_convex_losses(P):
    assert_minimises(P)


@pytest.mark.parametrize(
    "P", [RISKS[i] for i in (1, 5, 9, 12, 13, 14)] + SETS[:2], ids=lambda P: type(P).__name__
)
def test_sample_weights_and_groups(P):
    weights = [1, 0, 3, 2, 1, 1, 5, 1, 2] if isinstance(P, dro.Risk) else None
    assert_minimises(P, sample_weight=weights, groups=list("abcabbdee"))


@pytest.mark.parametrize("P", SIGNED, ids=lambda P: repr(P)[:32])
def test_signed_sets_take_affine_losses(P, rng):
    x, y = cp.Variable(M), rng.normal(size=M)
    problem = cp.Problem(cp.Minimize(robust_loss(x, P)), [x == y])
    problem.solve()
    assert problem.solution.opt_val == pytest.approx(robust_loss(y, P), abs=1e-5)
    with pytest.raises(ValueError, match="negative weights"):
        robust_loss(cp.square(x), P)


@pytest.mark.parametrize("P", [LpBall(M, 3), Permutahedron(SPREAD)], ids=["ball", "P(v)"])
def test_cvxpy_chooses_a_solver_that_has_the_cones(P):
    x = cp.Variable()
    for losses, least in ((x * np.ones(M), -0.25), (cp.exp(x**2) * np.ones(M), 1)):
        problem = cp.Problem(cp.Minimize(robust_loss(losses, P) + x**2))
        assert problem.solve() == pytest.approx(least, abs=1e-3)


def test_as_a_slack_constraint_along_an_axis_with_a_parameter(rng):
    x, y = cp.Variable(), cp.Parameter((M, 2))
    risks = robust_loss(x + y, KL(0.3), axis=0)
    assert risks.is_convex()
    assert not risks.is_concave()
    assert risks.value is None
    problem = cp.Problem(cp.Maximize(x), [risks <= 1])
    assert problem.is_dpp()
    for _ in range(2):
        y.value = rng.normal(size=(M, 2))
        base = robust_loss(y.value, KL(0.3), axis=0)
        assert problem.solve(cp.CLARABEL) == pytest.approx(1 - base.max(), abs=1e-6)
        np.testing.assert_allclose(risks.value, base + x.value, atol=1e-12)


def test_bad_expressions():
    x = cp.Variable(3)
    with pytest.raises(ValueError, match="concave"):
        robust_loss(cp.sqrt(x), CVaR(0.5))
    with pytest.raises(ValueError, match="m = 4"):
        robust_loss(x, TopK(4, 2))
    with pytest.raises(ValueError, match="whole sample weights"):
        robust_loss(x, Spectral(np.sqrt), sample_weight=[1, 0.3, 1])
    with pytest.raises(ValueError, match=r"losses\.value"):
        dro.worst_case_weights(x, CVaR(0.5))


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize(
    "risk",
    [KL(1), KL(penalty=1), ChiSquare(1), ChiSquare(penalty=1), CVaR(0.1)],
    ids=repr,
)
@pytest.mark.parametrize(("seed", "spread"), [(1, 4.8), (4, 4.8), (3, 8)])
def test_very_uneven_weights(risk, seed, spread):
    rng, x = np.random.default_rng(seed), cp.Variable()
    y, options = rng.normal(size=500), {"sample_weight": np.exp(spread * rng.normal(size=500))}
    problem = cp.Problem(cp.Minimize(robust_loss(cp.square(x - y) / 2, risk, **options)))
    problem.solve(cp.CLARABEL)
    best = minimize_scalar(lambda x: robust_loss((x - y) ** 2 / 2, risk, **options), tol=1e-10)
    assert problem.value == pytest.approx(best.fun, rel=1e-6)
    assert problem.solution.opt_val == pytest.approx(best.fun, rel=1e-5)
