import numpy as np
import pytest
from scipy.optimize import brentq

from drotheory.heavytails import robust_gradient_descent


def mean(G):
    return G.mean(axis=0)


def test_with_the_plain_mean_the_path_is_the_closed_form():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 3)), rng.normal(size=40)
    run = robust_gradient_descent(
        lambda w: (X @ w - y)[:, None] * X, [0, 0, 0], estimator=mean, step=0.3, steps=12
    )
    best, contraction = np.linalg.lstsq(X, y)[0], np.eye(3) - 0.3 * X.T @ X / 40
    expected = [best - np.linalg.matrix_power(contraction, t) @ best for t in range(13)]
    np.testing.assert_allclose(run.path, expected, atol=1e-12)
    np.testing.assert_allclose(run.weights, expected[-1])
    assert not run.diverged


def test_by_default_it_rests_at_the_log_cosh_estimate():
    x = np.random.default_rng(0).lognormal(0, 2, (200, 1))
    d = np.sort(abs(x - np.median(x)), 0)
    s = np.sqrt(2 * (d.clip(0, d[-13]) ** 2).sum() / np.log(40))
    expected = brentq(lambda u: np.tanh((x - u) / s).sum(), 0, x.max())
    run = robust_gradient_descent(lambda w: w - x, [0], step=0.5, steps=40)
    assert run.weights[0] == pytest.approx(expected)


def test_steps_of_one_over_t_average_the_batches():
    batches = iter([[[1.0]], [[5.0]], [[9.0]]])
    run = robust_gradient_descent(
        lambda w: w - next(batches), [7], estimator=mean, step=lambda t: 1 / (t + 1), steps=3
    )
    np.testing.assert_allclose(run.path[:, 0], [7, 1, 3, 5])


def test_trials_at_once_equal_trials_one_by_one():
    x = np.random.default_rng(0).standard_t(2, (30, 2, 3, 4))

    def path(x):
        return robust_gradient_descent(lambda w: w**3 - x, x[0] / 9, step=0.1, steps=5).path

    together = path(x)
    for i, j in np.ndindex(2, 3):
        np.testing.assert_allclose(together[:, i, j], path(x[:, i, j]), atol=1e-9)


def test_divergence_is_reported_for_each_trial_and_spares_the_others():
    curvatures = np.array([[0.5], [2.2], [1e40], [1.9]])
    with pytest.warns(RuntimeWarning, match="2 of 4 descents diverged"):
        run = robust_gradient_descent(
            lambda w: np.stack([curvatures * w] * 3), np.ones((4, 1)), step=1, steps=30
        )
    assert run.diverged.tolist() == [False, True, True, False]
    assert np.isfinite(run.path).all()
    np.testing.assert_allclose(run.weights[[0, 3], 0], [0.5**30, 0.9**30])


def test_leaving_a_maximum_is_not_divergence():
    run = robust_gradient_descent(lambda w: (w**3 - w)[None], [1e-9], step=0.4, steps=100)
    assert not run.diverged
    assert run.weights == pytest.approx(1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"step": 0}, "positive"),
        ({"step": lambda t: np.nan}, "positive"),
        ({"steps": 2.5}, "int"),
        ({"start": 1.0}, "d weights"),
        ({"start": [np.nan, 1]}, "finite"),
        ({"gradients": lambda w: w}, r"shape \(n, 2\)"),
        ({"gradients": lambda w: np.full((3, 2), np.inf)}, "finite"),
        ({"estimator": np.mean}, "first axis"),
    ],
)
def test_bad_input(change, message):
    good = {"gradients": lambda w: w - np.eye(2), "start": [0, 0], "step": 0.1, "steps": 2}
    with pytest.raises(ValueError, match=message):
        robust_gradient_descent(**good | change)
