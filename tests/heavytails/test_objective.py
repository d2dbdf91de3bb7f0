import numpy as np
import pytest
from scipy.optimize import minimize

from drotheory.heavytails import bjl_objective, minimise_bjl, robust_mean

RNG = np.random.default_rng(0)
X = RNG.normal(size=(61, 2))
Y = X.sum(1) + RNG.standard_t(2.1, 61)


def losses(w):
    return (X @ w - Y) ** 2 / 2


def gradients(w):
    return (X @ w - Y)[:, None] * X


@pytest.mark.parametrize("scale", ["variance", "chi", 1.5])
@pytest.mark.parametrize(
    "rho", ["square", "absolute", "logcosh", "catoni", "gudermannian", "pseudo-huber"]
)
def test_the_gradient_matches_finite_differences(rho, scale):
    def estimate(w):
        return robust_mean(losses(w), delta=0.01, rho=rho, scale=scale)

    w, h = np.array([0.3, 2.0]), 1e-5
    value, gradient = bjl_objective(losses(w), gradients(w), delta=0.01, rho=rho, scale=scale)
    differences = [(estimate(w + e) - estimate(w - e)) / (2 * h) for e in h * np.eye(2)]
    assert value == pytest.approx(estimate(w))
    np.testing.assert_allclose(gradient, differences, rtol=1e-5)


def test_the_median_of_an_even_number_shares_the_middle_two():
    value, gradient = bjl_objective([9, 1, 2, 4], np.eye(4), rho="absolute")
    assert (value, *gradient) == pytest.approx((3, 0, 0, 0.5, 0.5))


@pytest.mark.parametrize("scale", ["variance", "chi", 1.0])
def test_equal_losses_give_the_mean_gradient(scale):
    value, gradient = bjl_objective([2, 2], [[1], [5]], scale=scale)
    assert (value, *gradient) == pytest.approx((2, 3))


@pytest.mark.parametrize("scale", ["variance", "chi", 1.5])
def test_the_minimiser_agrees_with_a_search_that_uses_no_gradient(scale):
    found = minimise_bjl(losses, gradients, [0, 0], scale=scale)
    searched = minimize(lambda w: robust_mean(losses(w), scale=scale), [0.5, 0.5], method="Powell")
    np.testing.assert_allclose(found, searched.x, atol=5e-3)
    assert robust_mean(losses(found), scale=scale) <= searched.fun + 1e-9


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_the_square_gives_least_squares_in_any_units(unit):
    found = minimise_bjl(
        lambda w: unit * losses(w), lambda w: unit * gradients(w), [0, 0], rho="square"
    )
    np.testing.assert_allclose(found, np.linalg.lstsq(X, Y)[0], atol=1e-5)


def test_stopping_short_is_reported():
    with pytest.warns(RuntimeWarning, match="No minimum"):
        minimise_bjl(losses, gradients, [9, -4], steps=1)


def test_gradients_must_pair_with_losses():
    with pytest.raises(ValueError, match="n losses and n × d"):
        bjl_objective([1, 2, 3], np.ones((2, 3)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("noise", [0, 1])
def test_a_wild_target_does_not_move_the_default_minimiser(rng, noise):
    X = rng.normal(size=(200, 3))
    y = np.r_[1e9, X[1:].sum(1) + noise * rng.normal(size=199)]
    w = minimise_bjl(lambda w: (X @ w - y) ** 2 / 2, lambda w: (X @ w - y)[:, None] * X, [0] * 3)
    np.testing.assert_allclose(w, np.linalg.lstsq(X[1:], y[1:])[0], atol=0.05)
