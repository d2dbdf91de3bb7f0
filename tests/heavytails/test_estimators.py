import math
from functools import partial

import numpy as np
import pytest
from scipy.optimize import brentq, minimize

import drotheory as dro
from drotheory.heavytails import lee_valiant_mean, median_of_means

PSI = {
    "logcosh": np.tanh,
    "catoni": lambda u: np.sign(u) * np.log(1 + abs(u) + u * u / 2),
    "gudermannian": lambda u: np.arctan(np.sinh(u)),
    "pseudo-huber": lambda u: u / np.hypot(1, u),
}
ESTIMATORS = {
    "winsorised": dro.robust_mean,
    "variance": partial(dro.robust_mean, scale="variance"),
    "chi": partial(dro.robust_mean, scale="chi", rho="gudermannian"),
    "median": partial(dro.robust_mean, rho="absolute"),
    "blocks": partial(median_of_means, blocks=1),
    "lee-valiant": lee_valiant_mean,
}


def root(f, low, high):
    return brentq(f, low, high, xtol=1e-14, rtol=1e-14)


def scale_of(x, scale, delta):
    if scale == "winsorised":
        d = np.sort(abs(x - np.median(x)))
        j = min(math.ceil(4 * math.log(1 / delta)), math.ceil(np.count_nonzero(d) / 4))
        return math.sqrt(2 * (d.clip(0, d[-1 - j]) ** 2).sum() / math.log(2 / delta))
    if scale == "variance":
        return math.sqrt(x.var() * len(x) / math.log(2 / delta))
    if scale == "chi":
        d = (x - x.mean()) ** 2
        sigma = root(lambda s: (d / (s * s + d)).mean() - 0.3443205, 1e-9, 1e9)
        return sigma * math.sqrt(len(x) / math.log(1 / delta))
    return scale


@pytest.mark.parametrize("method", ["newton", "fixed-point"])
@pytest.mark.parametrize("scale", ["winsorised", "variance", "chi", 3.0])
@pytest.mark.parametrize("rho", PSI)
def test_it_is_the_root_that_brentq_finds(rng, rho, scale, method):
    columns = rng.lognormal(0, 1.5, (30, 3))
    found = dro.robust_mean(columns, delta=0.01, rho=rho, scale=scale, method=method)
    for x, theta in zip(columns.T, found, strict=True):
        s = scale_of(x, scale, 0.01)
        expected = root(lambda t, x=x, s=s: PSI[rho]((x - t) / s).sum(), x.min(), x.max())
        assert theta == pytest.approx(expected, rel=1e-10)


def test_the_square_gives_the_mean_and_the_absolute_value_the_median(rng):
    x = rng.standard_t(2, (4, 10, 3))
    assert dro.robust_mean(x, 1, rho="square") == pytest.approx(x.mean(1))
    assert dro.robust_mean(x, -1, rho="absolute") == pytest.approx(np.median(x, -1))


def test_the_default_beats_the_mean_in_the_tail():
    x = np.random.default_rng(0).lognormal(0, 1.75, (500, 10_000))
    errors = abs(np.array([dro.robust_mean(x, delta=0.01), x.mean(0)]) - math.exp(1.75**2 / 2))
    robust, plain = np.quantile(errors, 0.99, axis=1)
    assert robust < 0.7 * plain


@pytest.mark.parametrize(("n", "wild"), [(3, 1), (5, 1), (20, 4), (1000, 1), (1000, 12)])
@pytest.mark.parametrize("size", [1e9, -1e300])
def test_a_few_wild_points_do_not_move_the_default(rng, n, wild, size):
    x = np.r_[rng.normal(size=n - wild), np.full(wild, size)]
    theta = dro.robust_mean(x)
    assert abs(theta - x[:-wild].mean()) < 2 * (wild + 1) / math.sqrt(n)
    for order in (np.sort(x), rng.permutation(x)):
        assert dro.robust_mean(order) == pytest.approx(theta)


@pytest.mark.parametrize("ones", [1, 2, 5, 30, 400])
def test_a_column_that_is_mostly_0_keeps_its_mean(ones):
    x = 1.0 * (np.arange(1000) < ones)
    assert 0.6 * x.mean() < dro.robust_mean(x) <= x.mean()
    assert x.mean() / 2 < dro.robust_mean(np.r_[x, 1e9]) < 2 * x.mean()


def test_a_lone_point_among_zeros_is_wild_only_in_known_units():
    x = 1.0 * (np.arange(1000) == 0)
    assert dro.robust_mean(1e9 * x) == pytest.approx(1e9 * dro.robust_mean(x))
    assert dro.robust_mean(1e9 * x, scale=1) == pytest.approx(math.atanh(1 / 999))


def test_sorted_data_does_not_turn_the_median_of_means_into_the_median(rng):
    x = np.sort(rng.exponential(size=4000))
    assert median_of_means(x) == pytest.approx(1, abs=0.06)  # the median is 0.69


def test_the_median_of_means_by_coordinate_and_geometric(rng):
    x = rng.standard_t(2, (23, 3))
    means = np.array([block.mean(0) for block in np.array_split(x, 5)])
    assert median_of_means(x, blocks=5, shuffle=False) == pytest.approx(np.median(means, 0))
    best = minimize(lambda z: np.linalg.norm(means - z, axis=1).sum(), means.mean(0), tol=1e-12)
    assert median_of_means(x, blocks=5, geometric=True, shuffle=False) == pytest.approx(
        best.x, abs=1e-5
    )


@pytest.mark.parametrize("delta", [0.1, 1e-2, 1e-6])
def test_lee_and_valiant_by_their_recipe(rng, delta):
    x, log = rng.lognormal(0, 2, 200), math.log(1 / delta)
    kappa = np.median([block.mean() for block in np.array_split(x, math.ceil(log))])
    d = x - kappa
    alpha = math.exp(root(lambda a: np.minimum(math.exp(a) * d * d, 1).sum() - log / 3, -60, 60))
    expected = kappa + (d * (1 - np.minimum(alpha * d * d, 1))).mean()
    assert lee_valiant_mean(x, delta=delta) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_constant_columns_tiny_samples_and_extreme_sizes(name):
    estimator, x = ESTIMATORS[name], np.array([1.0, 2, 4, 4, 9, 40])
    assert estimator(np.full((7, 2), 0.1)).tolist() == [0.1, 0.1]
    assert (estimator([5.0]), estimator([1.0, 3.0])) == pytest.approx((5, 2))
    assert estimator(x + 2**27) - 2**27 == pytest.approx(estimator(x), abs=1e-7)
    for factor in (1e-300, -1e300):
        assert estimator(factor * x) / factor == pytest.approx(estimator(x))
    assert estimator([0.0] * 9 + [1, -1]) == pytest.approx(0, abs=1e-12)


def test_a_given_scale_bounds_the_pull_of_a_huge_outlier():
    expected = root(lambda t: np.tanh(np.array([1, 2, 3]) - t).sum() + 1, 0, 9)
    assert dro.robust_mean([1, 2, 3, 1e300], scale=1) == pytest.approx(expected)


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize("device", [False, True])
def test_tensors_give_the_same_and_the_right_gradient(torch, rng, request, name, device):
    if device:
        request.getfixturevalue("as_on_device")
    x = rng.lognormal(0, 1, (30, 2))
    tensor = torch.tensor(x, requires_grad=True)
    assert ESTIMATORS[name](tensor).detach().numpy() == pytest.approx(ESTIMATORS[name](x))
    assert ESTIMATORS[name](tensor.half()).dtype == torch.float16
    assert torch.autograd.gradcheck(ESTIMATORS[name], tensor)


def test_a_failure_to_converge_is_reported():
    with pytest.raises(RuntimeError, match="did not converge"):
        dro.robust_mean([0, 1, 900, 1000], rho="catoni", scale=0.01, method="fixed-point")


@pytest.mark.parametrize(
    ("x", "options", "cause"),
    [
        ([[1, 2], [3, math.nan]], {}, r"x\[1, 1\]"),
        ([], {}, "empty"),
        (3.0, {}, "single number"),
        ([1, 2], {"axis": 1}, "axis"),
        ([1, 2], {"delta": 1}, "delta"),
        ([1, 2], {"rho": "huber"}, "pseudo-huber"),
        ([1, 2], {"scale": 0}, "above 0"),
        ([1, 2], {"scale": [1, 2]}, "shape"),
        ([1, 2], {"scale": "mad"}, "chi"),
    ],
)
def test_bad_input_names_its_cause(x, options, cause):
    with pytest.raises(ValueError, match=cause):
        dro.robust_mean(x, **options)
