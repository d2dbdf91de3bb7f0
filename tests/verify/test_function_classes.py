"""Claims on every convex or smooth function."""

import json
import math
from fractions import Fraction
from itertools import permutations
from math import inf

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.optimize import minimize

from drotheory import verify as v
from drotheory.verify import engine
from drotheory.verify.kernel.witness import Certifier
from drotheory.verify.provers.estimation.strategy import Estimation

D = {"d": v.integers(1, inf), "x": lambda d: v.vectors(d, -inf, inf)}
SMOOTH = {**D, "f": lambda d: v.convex(d, L=1)}


@pytest.fixture(autouse=True)
def _short_search(monkeypatch):
    monkeypatch.setattr(engine, "SHORT_SEARCH", 3)


def gap(f, x, N=1, step=1):
    for _ in range(N):
        x = x - step * f.grad(x)
    return f(x) - f(f.argmin)


def distance(f, x):
    return np.linalg.norm(x - f.argmin) ** 2


@v.claim(N=v.integers(1, 2), k=v.choices(2), **SMOOTH)
def descent(f, x, N, k):
    return v.le(gap(f, x, N), distance(f, x) / (4 * N + k))


def meets_the_inequalities(f, mu, L):
    """As Taylor, Hendrickx and Glineur print them."""
    rows = list(zip(f.points, f.values, f.gradients, strict=True))
    for (x, a, g), (y, b, h) in permutations(rows, 2):
        bend = mu * (x - y) @ (x - y) / 2
        if inf > L:
            bend += (g - h) @ (g - h) / (2 * L) - mu * (g - h) @ (x - y) / L
            bend /= 1 - Fraction(mu) / L
        if a < b + h @ (x - y) + bend:
            return False
    return True


def test_a_tight_rate_is_proved_and_a_better_one_refuted():
    result = v.check(descent)
    assert (result.verdict, result.tightness) == ("proved", pytest.approx(1))
    false = descent.varied(k=v.choices(3))
    proof = json.loads(json.dumps(result.to_dict()))["proof"]
    v.recertify_proof(descent, proof)
    with pytest.raises(ValueError, match="its multipliers do not fit"):
        v.recertify_proof(false, proof)
    result = v.check(false)
    assert result.certified
    assert result.witness["d"] == 1
    assert meets_the_inequalities(result.witness["f"], 0, 1)
    stored = json.loads(json.dumps(result.to_dict()))["witness"]
    assert v.recertify(false, stored).left == result.simplest.left
    with pytest.raises(ValueError, match="not shown to break"):
        v.recertify(descent, stored | {"k": 2})
    stored["f"]["gradients"][-1] = [7]
    with pytest.raises(ValueError, match="f is not in"):
        v.recertify(false, stored)
    ax = result.plot(Figure().subplots())
    assert ax.get_legend_handles_labels()[1] == ["f", "where f is asked, in order", "f.argmin"]


def test_ten_steps():
    assert v.check(descent.varied(N=v.choices(10))).verdict == "proved"


def test_a_limit_is_named():
    assert v.check(descent.varied(N=v.choices(60, 1), k=v.choices(3))).verdict == "refuted"
    result = v.check(descent.varied(N=v.choices(10**9)))
    assert result.verdict == "inconclusive"
    assert "the limit is 40 points and gradients" in result.evidence
    result = v.check(descent.varied(N=v.integers(1, inf)), effort=0.02)
    assert result.verdict != "proved"


def test_best_constant():
    @v.claim(c=v.reals(0, 1), **SMOOTH)
    def rate(c, f, x):
        return v.le(gap(f, x, 2), c * distance(f, x))

    best = v.best_constant(rate, "c")
    assert (best.value, best.verdict) == (Fraction(1, 10), "proved")
    assert v.recertify(rate, best.witness).values["c"] > 0.0999


def test_a_constant_that_programs_cannot_locate_is_not_said_to_survive(monkeypatch):
    monkeypatch.setattr(engine, "SHORT_SEARCH", 100)

    @v.claim(c=v.reals(0, 5), **D, f=lambda d: v.convex(d, lipschitz=1))
    def lipschitz(c, f, x):
        return v.le(f(x) - f(0 * x), c * np.linalg.norm(x))

    with pytest.raises(ValueError, match=r"fails at c = .* cannot be located"):
        v.best_constant(lipschitz, "c")


def test_a_tiny_constant_is_rounded_to_the_side_that_holds():
    @v.claim(c=v.reals(0, 1), **SMOOTH)
    def near(c, f, x):
        v.assume(distance(f, x) <= 1e-8)
        return v.le(gap(f, x), c)

    best = v.best_constant(near, "c")
    assert best.verdict == "proved"
    assert 1e-8 / 6 <= best.value < 1.01e-8 / 6


def test_a_proof_does_not_choose_the_order_of_ties():
    first = v.claim(**SMOOTH)(lambda f, x: v.eq(np.argsort([f(x)] * 3)[0], 0))
    assert v.check(first, effort=0.02).verdict != "proved"


def test_a_real_step_is_refuted_at_some_value_but_never_proved():
    @v.claim(step=v.reals(0, 1.9), **SMOOTH)
    def any_step(f, x, step):
        return v.le(gap(f, x, 1, step), distance(f, x) / (4 * step + 2))

    assert v.check(any_step).certified
    result = v.check(any_step.varied(step=v.reals(0, 1)))
    assert result.verdict == "supported"
    assert "not linear" in result.evidence


def test_a_class_may_depend_on_the_dimension():
    @v.claim(**D, f=lambda d: v.convex(d, L=d))
    def steep(f, x):
        return v.le(f.grad(x) @ f.grad(x), 10 * (f(x) - f(f.argmin)))

    assert v.check(steep.varied(d=v.integers(1, 5))).verdict == "proved"
    assert v.check(steep).witness["d"] == 6


def test_irrational_steps():
    @v.claim(c=v.choices(1.001), **SMOOTH)
    def root(f, x, c):
        step = 1 / v.sqrt(2)
        return v.le(gap(f, x, 2, step), c * distance(f, x) / (8 * step + 2))

    assert v.check(root).verdict == "proved"
    assert v.check(root.varied(c=v.choices(0.999))).evidence == "certified by interval arithmetic"


def test_a_tight_claim_with_no_certificate_is_still_seen_to_be_tight(monkeypatch):
    monkeypatch.setattr(engine, "SHORT_SEARCH", 10)

    @v.claim(**D, f=lambda d: v.convex(d, lipschitz=1))
    def subgradient(f, x):
        v.assume(distance(f, x) <= 1)
        return v.le(min(gap(f, x, k, 1 / v.sqrt(2)) for k in (0, 1)), 1 / v.sqrt(2))

    assert v.check(subgradient, effort=0.1).tightness == pytest.approx(1, abs=1e-3)


def test_premises_that_nothing_meets_prove_nothing():
    @v.claim(**SMOOTH)
    def empty(f, x):
        v.assume(f(x) < f(f.argmin))
        return v.le(f(x), 0)

    assert v.check(empty).verdict == "inconclusive"


def in_place(f, x):
    start = x
    x -= f.grad(x)  # which moves `start` too
    return v.le(f(start) - f(x), -1e-9 + f.grad(x) @ f.grad(x))


def by_type(f, x):
    return v.le(1 if isinstance(x, np.ndarray) else 0, 0)


def by_dimension(f, x):
    return v.le(len(x), 1)


def by_entry(f, x):
    return v.le(x @ x, np.sum(x) * np.sum(x))


def by_size(f, x):
    return v.le(np.size(x), 1)


def shifted(f, x):
    return v.le((x + 1) @ (x + 1), 2 * (x @ x) + 2)


def larger(f, x):
    return v.le(max(f(x) - f(f.argmin), x @ x), distance(f, x) / 2 + x @ x / 2)


def unequal(f, x):
    return v.eq(f(x), f(f.argmin))


def strict(f, x):
    return v.lt(f(f.argmin), f(x))


def stored(f, x):
    entries = np.zeros(2)
    entries[0] = x
    return v.eq(entries[0] @ entries[0], x @ x)


def counted(f, x):
    return v.eq((x @ x > 0) + (x @ x > 0), 2 * int(x @ x > 0))  # NumPy's True + True is True


def summed_as_numbers(f, x):
    return v.eq(math.fsum([x, x]) @ x, 2 * x @ x)


def transposed(f, x):
    view, before = x.T, x @ x
    view += f.grad(x)
    return v.eq(x @ x, before)


def unequal_vectors(f, x):
    return v.eq(f.grad(x), 0)


def probed(f, x):
    return [v.ge(f(x), f(f.argmin)), v.forall(v.reals(-inf, inf), lambda s: s != 12345 + 1 / 7)]


@pytest.mark.parametrize(
    "body",
    [
        *(in_place, by_type, by_dimension, by_entry, by_size, shifted, larger, unequal, strict),
        *(stored, counted, summed_as_numbers, transposed, unequal_vectors, probed),
    ],
)
def test_false_claims_are_not_proved(body):
    """The prover is asked alone, since in a check a witness would hide a wrong proof."""
    claim = v.claim(**SMOOTH)(body)
    assert not Estimation(Certifier(claim, claim.space()), ["d"], 1).proves()


def test_common_ways_to_write_vectors():
    @v.claim(**SMOOTH)
    def descent_lemma(f, x):
        origin, norm = np.zeros(x.shape), np.linalg.norm
        above = f(x) - f.grad(x).T @ x + norm(x) * norm(x) / 2
        return [v.le(f(origin), above), v.eq(f.grad(f.argmin), 0), v.lt(f(x), inf)]

    assert v.check(descent_lemma).verdict == "proved"


def test_a_subgradient_at_the_minimiser_need_not_vanish():
    @v.claim(d=v.integers(1, inf), L=v.choices(1), f=lambda d, L: v.convex(d, L=L))
    def flat(f):
        return v.le(np.sum(f.grad(f.argmin) ** 2), 0)

    assert v.check(flat).verdict == "proved"
    result = v.check(flat.varied(L=v.choices(inf)))
    assert (result.verdict, result.certified) == ("refuted", True)


def test_the_least_value_of_a_smooth_function():
    @v.claim(c=v.choices(2), **D, f=lambda d: v.smooth(d, 3))
    def steep(f, x, c):
        return v.le(f.grad(x).dot(f.grad(x)), c * 3 * (f(x) - f(f.argmin)))

    assert v.check(steep).verdict == "proved"
    result = v.check(steep.varied(c=v.choices(1.99)))
    assert (result.verdict, result.certified) == ("refuted", True)


@pytest.mark.parametrize(("mu", "L"), [(0, 1), (Fraction(1, 4), 2), (1, inf), (-3, 3)])
def test_members_belong_to_their_class(mu, L):
    rng = np.random.default_rng(0)
    domain = v.smooth(2, L) if mu < 0 else v.convex(2, L=L, mu=mu)
    for _ in range(6):
        rows = {"points": (5, 2), "values": 5, "gradients": (5, 2)}
        rows = {name: rng.integers(-4, 5, shape) for name, shape in rows.items()}
        rows["gradients"][0] = 0
        f = domain.rational({name: x.tolist() for name, x in rows.items()})
        points = [f.argmin, *(rng.integers(-20, 20, (5, 2)) * Fraction(1, 4))]
        seen = type(f)(mu, L, np.array(points), *zip(*map(f.at, points), strict=True))
        assert meets_the_inequalities(f, mu, L)
        assert meets_the_inequalities(seen, mu, L)
        floats = domain.fit(f)
        assert [floats(x.astype(float)) for x in points] == pytest.approx(seen.values)
        least = minimize(floats, rng.standard_normal(2), method="Nelder-Mead").fun
        assert least >= f(f.argmin) - 1e-9


def test_bad_classes_are_refused():
    with pytest.raises(ValueError, match="both strongly convex and Lipschitz"):
        v.convex(2, mu=1, lipschitz=1)
    with pytest.raises(ValueError, match="no function is 2-strongly convex and 1-smooth"):
        v.convex(2, L=1, mu=2)
    with pytest.raises(ValueError, match="L must be a number, 0 or more"):
        v.smooth(2, float("nan"))
