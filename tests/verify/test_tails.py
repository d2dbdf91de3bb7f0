"""The search on claims about expectations and probabilities."""

import math
from fractions import Fraction
from math import inf

import numpy as np
import pytest

from drotheory import verify as v
from drotheory.verify import engine
from drotheory.verify.search.state import Search


@pytest.fixture(autouse=True)
def no_provers(monkeypatch):
    monkeypatch.setattr(engine.Proving, "attempt", lambda *_: None)


def certified(claim, **options):
    result = v.check(claim, **options)
    assert result.verdict == "refuted"
    assert result.evidence.startswith("certified by")
    return result.witness


def coin(p, n):
    return v.iid(v.law([0, 1], [1 - p, p]), n)


def binomial(n, p, event):
    return sum(math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1) if event(k))


def test_the_wald_interval_fails_at_some_n_and_p():
    @v.claim(n=v.integers(30, 100), p=v.reals(0.2, 0.8))
    def wald(n, p):
        def covers(s):
            return (s.mean() - p) ** 2 <= 4 * s.mean() * (1 - s.mean()) / n

        return v.ge(v.Pr(coin(p, n), covers), 0.9)

    n, p = certified(wald, effort=0.3).values()
    assert binomial(n, p, lambda k: (k - n * p) ** 2 <= Fraction(4 * k * (n - k), n)) < 0.9


def test_a_wrong_exponent_that_shows_only_among_many_draws():
    """Up to 10 draws, the constant could be 2.4."""

    @v.claim(p=v.reals(0, 1), n=v.integers(1, inf), t=v.reals(0, 1))
    def hoeffding(p, n, t):
        return v.le(v.Pr(coin(p, n), lambda s: s.mean() - p >= t), v.exp(-2.3 * n * t**2))

    p, n, t = certified(hoeffding).values()
    assert n > 10
    assert binomial(n, p, lambda k: k >= n * (p + t)) > math.exp(-2.3 * n * t**2)


def test_an_atom_on_the_threshold():
    @v.claim(X=v.laws(0.1, 0.7), t=v.reals(0.8, 3))
    def no_mass_at_a_point(X, t):
        return v.le(v.Pr(X, lambda x: 4 * x >= t), v.Pr(X, lambda x: 4 * x > t))

    X, t = certified(no_mass_at_a_point, effort=0.2).values()
    assert t / 4 in X.atoms


def test_a_rare_atom():
    @v.claim(X=v.laws(0, inf), t=v.reals(0, inf))
    def far_markov(X, t):
        v.assume(t > 1000 * v.E(X))
        return v.le(v.Pr(X, lambda x: x >= t), 0.99 * v.E(X) / t)

    X, t = certified(far_markov, effort=0.3).values()
    assert 0 < X.masses[X.atoms >= t].sum() < Fraction(1, 1000)


def test_rounding_at_a_jump_refutes_nothing():
    """On floats, the mean of three draws of 0.1 is above 0.1."""

    @v.claim(x=v.reals(0, 1), n=v.integers(3, 7))
    def no_spread(x, n):
        return v.le(v.Pr(v.iid(v.law([x]), n), lambda s: s.mean() > x), 0)

    assert no_spread(0.1, 3).left == 1
    assert v.check(no_spread, effort=0.05).verdict == "supported"


def test_supported_says_what_was_tried_and_what_was_left_out():
    @v.claim(X=v.laws(0, 1), n=v.integers(1, inf))
    def first_draw(X, n):
        return v.le(v.E(v.iid(X, n), lambda s: s[0]), v.E(X) + 0.1)

    result = v.check(first_draw, effort=0.1)
    assert result.verdict == "supported"
    for words in ("n = 1 to", "X on 1 to 5 atoms", "draws from 2 atoms", "too many outcomes"):
        assert words in result.evidence


def test_a_finite_domain_with_a_case_left_out_is_not_called_complete():
    @v.claim(n=v.choices(1, 2, 3, 40))
    def first_sign(n):
        return v.le(v.E(v.signs(n), lambda s: s[0]), 0)

    result = v.check(first_sign)
    assert result.verdict == "inconclusive"
    assert "1 left out for too many outcomes" in result.evidence


@pytest.mark.parametrize(
    ("relation", "is_vacuous"),
    [
        (lambda chance, t: v.le(chance, 1 + t), True),
        (lambda chance, t: v.ge(chance, -t), True),
        (lambda chance, t: v.le(chance, 1 / (0.5 + t)), False),
    ],
)
def test_a_bound_that_is_always_trivial_is_vacuous_and_not_tight(relation, is_vacuous):
    @v.claim(X=v.laws(0, 0.5), t=v.reals(0, 1))
    def bound(X, t):
        return relation(v.Pr(X, lambda x: x >= t), t)

    result = v.check(bound, effort=0.03)
    assert result.verdict == "supported"
    assert ("vacuous in all" in result.evidence) == is_vacuous == (result.tightness is None)


def test_an_event_that_never_happens_is_not_called_vacuous():
    @v.claim(X=v.laws(0, 1))
    def never(X):
        return v.le(v.Pr(X, lambda x: x > 2), 0)

    assert "vacuous" not in v.check(never, effort=0.03).evidence


def test_a_wrong_guess_at_the_order_of_draws_makes_no_suspect():
    @v.claim(a=v.reals(0.5, 1))
    def khintchine(a):
        x = np.zeros(100) * a
        x[3], x[6] = a, 1
        return v.le(v.E(v.signs(100), lambda sigma: abs(sigma @ x)), v.sqrt(x @ x))

    assert v.check(khintchine, effort=0.01).suspect is None


def test_a_step_does_not_make_a_loose_bound_on_a_probability_tight():
    @v.claim(X=v.laws(0, 1), delta=v.reals(0, 1))
    def loose(X, delta):
        v.step(v.le(v.E(X), 2))
        return v.ge(v.Pr(X, lambda x: x <= 100), 1 - delta)

    assert v.check(loose, effort=0.03).tightness is None


def test_a_sampled_bound_below_0_is_vacuous():
    @v.claim(delta=v.reals(1, 2))
    def bound(delta):
        return v.with_probability(lambda rng: rng.random() < 0.5, 1 - delta)

    result = v.check(bound, effort=0.02)
    assert "vacuous in all" in result.evidence
    assert result.tightness is None


def test_gaps_come_from_the_comparisons_of_an_event_and_of_its_helpers():
    @v.claim(t=v.reals(0, 9))
    def near(t):
        return v.le(v.Pr(v.law([1.0, 4.0, 8.0]), lambda x: is_near(x, t)), 1)

    assert np.allclose(Search(near, 0, 10, inf).graded({"t": 3.5}).gaps, [-1.5, 0.5, -3.5])


def is_near(x, t):
    return -1 <= x - t <= 1


def test_a_sampled_suspect_made_of_rounding_hides_no_witness():
    @v.claim(x=v.reals(0, 1))
    def mixed(x):
        def trial(rng):
            if x < 0.5:  # always true, and on floats never
                return (1 + x / 1e17) - 1 >= x / 1e17 + 0 * rng.random()
            return rng.random() < 0.7

        return v.with_probability(trial, 0.9)

    assert certified(mixed, effort=0.2)["x"] >= 0.5


def test_a_table_with_too_many_rows_is_left_out():
    @v.claim(n=v.integers(1, inf), f=lambda n: v.functions(v.signs(n), 0, 1))
    def mean_in_range(n, f):
        return v.le(v.E(v.signs(n), f), 1.1)

    result = v.check(mean_in_range, effort=0.03)
    assert result.verdict == "supported"
    assert "too many outcomes" in result.evidence


def test_a_bound_that_overflows_is_no_error():
    @v.claim(t=v.reals(-inf, inf))
    def sign(t):
        return v.le(v.E(v.law([-1, 1]), lambda x: np.exp(t * x)), np.exp(t * t / 2))

    assert v.check(sign, effort=0.1).verdict == "supported"


def test_a_tight_step_does_not_make_its_claim_tight():
    @v.claim(x=v.reals(1, 2))
    def loose(x):
        v.step(v.le(x, 2))
        return v.le(x, 8)

    assert v.check(loose, effort=0.02).tightness == pytest.approx(1 / 4)


def test_a_sure_event_is_not_tight_against_1_minus_delta():
    @v.claim(p=v.reals(0, 1), delta=v.reals(0, 1))
    def sure(p, delta):
        return v.ge(v.Pr(coin(p, 2), lambda s: s.sum() <= 2), 1 - delta)

    assert v.check(sure, effort=0.02).tightness is None
