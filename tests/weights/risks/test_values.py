"""Every risk against its dual, minimised in 400 bits, and against the rules that any must keep."""

import math
import pickle
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import drotheory as dro
from drotheory import KL, ChiSquare, CVaR, Spectral, robust_loss, worst_case_weights
from drotheory import verify as v


def two_draws(u):
    return u * (2 - u)


RISKS = [
    *(CVaR(alpha) for alpha in (0, 0.02, 0.3, 1)),
    *(ChiSquare(rho) for rho in (1e-12, 0.05, 2, 1e6)),
    *(KL(rho) for rho in (1e-14, 0.05, 1.5, 50)),
    *(kind(penalty=price) for kind in (ChiSquare, KL) for price in (1e-6, 0.3, 1e9)),
    Spectral(two_draws),
]
SOME = [CVaR(0.3), ChiSquare(0.7), KL(0.4), ChiSquare(penalty=0.3), KL(penalty=0.3), RISKS[-1]]
every_risk = pytest.mark.parametrize("risk", RISKS, ids=lambda risk: repr(risk)[:30])
some_risks = pytest.mark.parametrize("risk", SOME, ids=lambda risk: repr(risk)[:24])


def root(rising, low, high):
    for _ in range(130):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < 0 else (low, middle)
    return high


@mpmath.workprec(400)
def by_duality(risk, losses, weights):
    x, whole = list(map(mpmath.mpf, losses)), mpmath.fsum(weights)
    top, width = max(x), max(x) - min(x)

    def mean(f):
        return mpmath.fdot(weights, map(f, x)) / whole

    def moment(t, k):
        return mean(lambda loss: max(loss - t, 0) ** k)

    if width == 0 or risk == CVaR(0):
        return top
    if isinstance(risk, CVaR):
        return min(t + moment(t, 1) / risk.alpha for t in x)
    if isinstance(risk, Spectral):
        return mean(lambda a: mean(lambda b: max(a, b)))
    if isinstance(risk, ChiSquare) and risk.coherent:
        c = 1 + 2 * mpmath.mpf(risk.rho)
        t = root(lambda t: moment(t, 2) - c * moment(t, 1) ** 2, top - 1e7 * width, top)
        return t + mpmath.sqrt(c * moment(t, 2))
    if isinstance(risk, ChiSquare):
        price = risk.penalty
        t = root(lambda t: price - moment(t, 1), top - width - 2 * price, top)
        return t + moment(t, 2) / (2 * price) + price / 2
    return kl_by_duality(risk, mean, top, width)


def kl_by_duality(risk, mean, top, width):
    def cumulant(beta):
        return mpmath.log(mean(lambda loss: mpmath.exp(beta * (loss - top))))

    if not risk.coherent:
        return top + risk.penalty * cumulant(1 / mpmath.mpf(risk.penalty))

    def dual(s):
        return top + (risk.rho + cumulant(mpmath.exp(s) / width)) * width / mpmath.exp(s)

    low, high = mpmath.mpf(-20), mpmath.mpf(70)
    for _ in range(55):  # it has one valley
        a, b = low + 0.45 * (high - low), low + 0.55 * (high - low)
        low, high = (low, b) if dual(a) < dual(b) else (a, high)
    return dual(low)


def divergence(risk, p, q):
    if isinstance(risk, ChiSquare):
        return ((p - q) ** 2 / q).sum() / 2
    return (p * np.log(np.where(p > 0, p / q, 1))).sum()


@every_risk
def test_value_is_the_least_of_the_dual(risk, rng):
    for x, w in [
        (rng.exponential(size=6), np.ones(6)),
        (rng.integers(0, 3, 6) + 0.0, rng.uniform(size=6)),
        (rng.lognormal(0, 6, 6), rng.lognormal(0, 6, 6)),
        (np.array([1e9, 1, 2, 3]), np.array([1e-12, 1, 1, 1])),
        (np.array([-1e9, 1, 2, 2 + 1e-9]), np.array([1e-12, 1, 1, 1])),
    ]:
        value, p = (
            robust_loss(x, risk, sample_weight=w),
            worst_case_weights(x, risk, sample_weight=w),
        )
        assert abs(value - by_duality(risk, x, w)) <= 1e-11 * (p @ abs(x))
        assert p.min() >= 0
        assert p.sum() == pytest.approx(1, abs=1e-14)
        if risk.coherent:
            assert abs(p @ x - value) <= 1e-11 * (p @ abs(x))
        elif risk.penalty < 1:
            attained = p @ x - risk.penalty * divergence(risk, p, w / w.sum())
            assert abs(attained - value) <= 1e-11 * (p @ abs(x))


@some_risks
@pytest.mark.parametrize("m", [7, 20_000])
def test_whole_weights_are_repeats(risk, m, rng):
    x, counts = rng.standard_t(3, m).round(2) + 50, rng.integers(0, 4, m)
    repeated = x.repeat(counts)
    x[counts == 0] = np.nan
    value = robust_loss(x, risk, sample_weight=counts)
    assert value == pytest.approx(robust_loss(repeated, risk), rel=1e-12)
    p = worst_case_weights(x, risk, sample_weight=counts)
    each = (p / np.maximum(counts, 1)).repeat(counts)
    assert_allclose(each, worst_case_weights(repeated, risk), rtol=1e-8, atol=1e-13)
    assert not p[counts == 0].any()


@some_risks
@pytest.mark.parametrize("order", ["rising", "falling", "periodic", "tied"])
def test_long_rows_in_any_order(risk, order):
    x = np.linspace(0, 1, 30_000) ** 3
    x = {"rising": x, "falling": x[::-1], "periodic": np.resize(x[::257], len(x))}.get(
        order, x > 0.9
    )
    counts = 1 + np.arange(len(x)) % 2
    expected = robust_loss(x.repeat(counts), risk)
    assert_allclose(robust_loss(np.stack([x, x]), risk, sample_weight=counts), expected, 1e-12)


@some_risks
@pytest.mark.parametrize(("shift", "scale"), [(2.0**30, 1), (0, 2.0**-1000), (0, 2.0**1023)])
@pytest.mark.parametrize("groups", [None, [0, 1, 1, 2, 2, 2, 3, 4, 4]])
def test_any_offset_or_scale(risk, shift, scale, groups, rng):
    x = rng.integers(-1024, 1024, (5, 9)) / 600 // 2.0**-20 * 2.0**-20
    options = {"sample_weight": rng.uniform(size=9) * scale, "groups": groups}
    moved = risk if risk.coherent else type(risk)(penalty=risk.penalty * scale)
    value = shift + scale * robust_loss(x, risk, **options)
    assert_allclose(robust_loss(shift + scale * x, moved, **options), value, 1e-12)
    p = worst_case_weights(shift + scale * x, moved, **options)
    assert_allclose(p, worst_case_weights(x, risk, **options), atol=1e-13)


@some_risks
def test_each_loss_stands_for_its_groups_mean(risk, rng):
    x, w, labels = rng.normal(size=(12, 3)), rng.uniform(size=12), np.resize(list("cabbb"), 12)
    w[labels == "a"] = 0
    means = np.zeros_like(x)
    for label in "bc":
        means[labels == label] = np.average(x[labels == label], 0, w[labels == label])
    for function in (robust_loss, worst_case_weights):
        found = function(x, risk, 0, sample_weight=w, groups=labels)
        assert_allclose(found, function(means, risk, 0, sample_weight=w), atol=1e-13)


def test_groups_under_a_set_and_of_any_labels():
    x = [1, 5, 2, 0]
    for groups in ([1, "1", 1, "1"], [(0, 1), (1, 0), (0, 1), (1, 0)], [0.5, -7, 0.5, -7]):
        assert worst_case_weights(x, dro.TopK(4, 1), groups=groups) == [0, 0.5, 0, 0.5]
        assert robust_loss(x, dro.TopK(4, 1), groups=groups) == 2.5
    errors, groups = [1, 0, 0] * 4, [0] * 3 + [1] * 9  # equal rates tie, whatever the sizes
    assert_allclose(worst_case_weights(errors, CVaR(0), groups=groups), 1 / 12)


def test_fractions_stay_exact():
    x, w = [Fraction(1, 3), 1, 0], [1, 2, 0.5]
    assert robust_loss(x, CVaR(0.7), sample_weight=w) == Fraction(43, 49)
    assert robust_loss(x, CVaR(0), sample_weight=w, groups=[0, 0, 1]) == Fraction(7, 9)
    assert robust_loss(
        [Fraction(0), Fraction(2, 3)], ChiSquare(1 / 6), sample_weight=[3, 1]
    ) == Fraction(1, 3)
    assert robust_loss([Fraction(1), 3], ChiSquare(penalty=3)) == Fraction(13, 6)
    assert robust_loss(x, KL(2)) == 1
    assert robust_loss(x, KL(0)) == Fraction(4, 9)
    assert robust_loss(x, Spectral(two_draws)) == Fraction(2, 3)
    assert robust_loss([Fraction(0), 0, 3], ChiSquare(0.25).at(3)) == Fraction(2)


@every_risk
def test_fractions_agree_with_floats(risk, rng):
    x, w = rng.integers(0, 5, (4, 7)), rng.integers(0, 4, 7) + np.eye(7, dtype=int)[0]
    for groups in (None, np.arange(7) % 4):
        for function in (robust_loss, worst_case_weights):
            exact = function(x * Fraction(1), risk, sample_weight=w, groups=groups).astype(float)
            assert_allclose(exact, function(x, risk, sample_weight=w, groups=groups), 1e-11, 1e-13)


def test_a_vanishing_weight_still_counts():
    x, w = [1, 2, 3], [1e308, 1e308, 1e-30]
    assert robust_loss(x, CVaR(0), sample_weight=w) == 3
    assert robust_loss(x, KL(penalty=1e-9), sample_weight=w) == pytest.approx(3, abs=1e-6)
    assert robust_loss(x, ChiSquare(0.125), sample_weight=w) == pytest.approx(1.75)


def test_kl_is_the_maximum_past_its_largest_radius():
    x = [1e308, -1e308, 1e308, 0]
    assert robust_loss(x, KL(math.log(2))) == 1e308
    assert worst_case_weights(x, KL(0.7)) == [0.5, 0, 0.5, 0]
    assert robust_loss([0, 1], KL(math.log(2) * (1 - 1e-9))) == pytest.approx(1, abs=1e-10)
    assert robust_loss([0, 1000], KL(penalty=1e-3)) == pytest.approx(1000 - math.log(2) / 1000)


@pytest.mark.parametrize("kind", [ChiSquare, KL])
def test_the_ends_are_the_mean_and_the_maximum(kind):
    for w in (None, [1, 2, 1]):
        for risk in (kind(0), kind(penalty=math.inf)):
            assert robust_loss([1, 2, 3], risk, sample_weight=w) == pytest.approx(2)
        for risk in (kind(math.inf), kind(penalty=0), kind(10**400)):
            assert robust_loss([1, 2, 3], risk, sample_weight=w) == 3
    assert robust_loss([7], kind(1)) == robust_loss([7], kind(penalty=1)) == 7


def test_distortions_of_one_number_or_of_arrays(rng):
    x, w = rng.normal(size=9), rng.uniform(size=9)
    for weights in (None, w):
        expected = robust_loss(x, CVaR(0.25), sample_weight=weights)
        for h in (lambda u: min(4 * u, 1), lambda u: np.minimum(4 * u, 1)):
            assert robust_loss(x, Spectral(h), sample_weight=weights) == pytest.approx(expected)
    assert robust_loss([Fraction(0), 0, 0, 1], Spectral(np.sqrt)) == 0.5
    x = rng.uniform(size=300_000)
    assert robust_loss(x, Spectral(lambda u: u)) == pytest.approx(x.mean(), rel=1e-13)


@pytest.mark.parametrize("risk", [r for r in SOME if r.coherent], ids=lambda r: type(r).__name__)
def test_the_set_of_a_risk(risk):
    losses = np.eye(3, 5)
    assert dro.rademacher(losses, risk) == dro.rademacher(losses, risk.at(5))
    assert pickle.loads(pickle.dumps(risk)) == risk


@some_risks
def test_conformance(risk):
    dro.check_weight_set(risk)


def test_conformance_finds_a_risk_that_ignores_its_base_weights():
    class Careless(CVaR):
        def maximiser(self, losses, q):
            return super().maximiser(losses, (q > 0) / (q > 0).sum())

    with pytest.raises(AssertionError, match="act as repeats"):
        dro.check_weight_set(Careless(0.3))


def test_pandas_keeps_its_labels():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"a": [1.0, 3, 2], "b": [6.0, 5, 4]}, index=[30, 10, 20])
    groups = pd.Series(["x", "y", "y"], frame.index, dtype="category")
    assert worst_case_weights(frame.a, CVaR(0), groups=groups).to_dict() == {
        30: 0,
        10: 0.5,
        20: 0.5,
    }
    assert robust_loss(frame, CVaR(0), axis=0).to_dict() == {"a": 3, "b": 6}
    assert worst_case_weights(frame, CVaR(0), axis=0).loc[30].to_dict() == {"a": 0, "b": 1}
    assert_array_equal(worst_case_weights(frame.a, dro.TopK(3, 1))[1], 1)
    with pytest.raises(ValueError, match="in another order"):
        robust_loss(frame.a, CVaR(0), sample_weight=frame.b.sort_index())
    with pytest.raises(ValueError, match=r"groups\[1\] is missing"):
        robust_loss(frame.a, CVaR(0), groups=pd.array(["x", None, "y"]))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: CVaR(95), "from 0 to 1"),
        (lambda: KL(), "Pass a radius"),
        (lambda: KL(1, penalty=1), "Pass a radius"),
        (lambda: ChiSquare(-1), "at least 0"),
        (lambda: Spectral(lambda u: u**2), "not concave"),
        (lambda: Spectral(lambda u: 3 * u - 2 * u**2), "not concave and rising"),
        (lambda: Spectral(lambda u: u / 2), r"h\(1\) = 0.5"),
        (lambda: dro.rademacher([[1, 2]], KL(penalty=1)), "is a penalty"),
        (lambda: robust_loss([], CVaR(1)), "no losses"),
        (lambda: robust_loss([1, math.nan], CVaR(1), sample_weight=[0, 1]), r"losses\[1\] is NaN"),
        (lambda: robust_loss([1, 2], CVaR(1), sample_weight=[1]), r"shape \(1,\)"),
        (lambda: robust_loss([1, 2], CVaR(1), sample_weight=[1, -1]), r"\[1\] is -1"),
        (lambda: robust_loss([1, 2], CVaR(1), sample_weight=[0, 0]), "is zero"),
        (lambda: robust_loss([1, 2], CVaR(1), sample_weight=[1, math.inf]), "finite"),
        (lambda: robust_loss([1, 2], CVaR(1), groups=[1, math.nan]), "missing"),
        (lambda: robust_loss([1, 2], CVaR(1), groups=[[1], [2]]), "unhashable"),
        (lambda: robust_loss([1, 2], dro.TopK(2, 1), sample_weight=[1, 2]), "no sample_weight"),
        (lambda: robust_loss([[1], [2], [9]], dro.TopK(3, 1)), "drop that axis"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_a_column_of_losses_is_not_weighed_in_silence():
    with pytest.raises(ValueError, match="drop that axis"):
        assert robust_loss([[1], [2], [9]], CVaR(0.5)) == [1, 2, 9]


@some_risks
@pytest.mark.parametrize("place", ["host", "device"])
@pytest.mark.parametrize("groups", [None, [5, 5, -1, 9, 2, 2]])
def test_tensors(risk, place, groups, torch, rng, request):
    x, w = rng.normal(size=(6, 2)), np.array([1, 2, 0.5, 0, 3, 1])
    value = robust_loss(x, risk, 0, sample_weight=w, groups=groups)
    p = worst_case_weights(x, risk, 0, sample_weight=w, groups=groups)
    nudged = [
        robust_loss(x + h * x**2, risk, 0, sample_weight=w, groups=groups) for h in (1e-6, -1e-6)
    ]
    assert_allclose((nudged[0] - nudged[1]) / 2e-6, (p * x**2).sum(0), 1e-6)
    if place == "device":
        request.getfixturevalue("as_on_device")
    x[3] = np.nan
    options = {"sample_weight": torch.tensor(w), "groups": groups and torch.tensor(groups)}
    for dtype, error in ((torch.float64, 1e-12), (torch.float32, 1e-5)):
        losses = torch.tensor(x, dtype=dtype, requires_grad=True)
        found = robust_loss(losses, risk, 0, **options)
        found.sum().backward()
        assert found.dtype == dtype
        assert_allclose(found.detach(), value, atol=error)
        assert_allclose(losses.grad, p, atol=error)
    gradient = torch.func.grad(lambda column: robust_loss(column, risk, **options))
    assert_allclose(torch.func.vmap(gradient, 1, 1)(torch.tensor(x)), p, atol=1e-12)


@some_risks
def test_no_entry_is_read_on_a_device(risk, torch, monkeypatch):
    monkeypatch.setattr("drotheory.weights.risks.tilting._STEPS_UNSEEN", 2)  # meta is slow
    losses = torch.empty(2, 5, device="meta", requires_grad=True)
    w, groups = torch.empty(5, device="meta"), torch.empty(5, dtype=torch.long, device="meta")
    for options in ({}, {"sample_weight": w, "groups": groups}, {"groups": list("aabbc")}):
        assert robust_loss(losses, risk, **options).shape == (2,)


def test_a_claim_about_a_risk_is_read_exactly():
    @v.claim(x=v.vectors(2, 0, 1), size=v.reals(0.1, 1), which=v.choices(0, 1, 2), budget=200)
    def is_the_mean(x, size, which):
        risk = [CVaR(size), ChiSquare(size), ChiSquare(penalty=size)][which]
        return v.le(robust_loss(x, risk, sample_weight=[1, 3]), (x[0] + 3 * x[1]) / 4)

    for which in range(3):
        result = v.check(is_the_mean.varied(which=v.choices(which)))
        assert (result.verdict, result.certified) == ("refuted", True)
