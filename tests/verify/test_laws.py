"""Laws, their sums and `v.forall`: on floats, in exact runs, and in witnesses."""

import itertools
import json
import math
import subprocess
import sys
from fractions import Fraction
from math import inf

import numpy as np
import pytest
from flint import arb, fmpq, fmpq_poly
from scipy import stats

from drotheory import verify as v
from drotheory.verify.kernel.exhaustion import exhaust
from drotheory.verify.kernel.exponentials import Exponentials
from drotheory.verify.kernel.ledger import Ledger
from drotheory.verify.kernel.numbers.expression import ONE
from drotheory.verify.kernel.numbers.facts import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    RING,
    Fact,
    Quotient,
)
from drotheory.verify.kernel.obligation import Obligation
from drotheory.verify.kernel.reader.orders import free_of_order
from drotheory.verify.kernel.reader.reading import Reader
from drotheory.verify.kernel.witness import Certifier
from drotheory.verify.language.results import Outcome

REAL, SIZE = v.reals(-inf, inf), v.integers(1, inf)
ATOMS, MASSES = [-1, 0, 3], [Fraction(1, 2), Fraction(1, 3), Fraction(1, 6)]
THREE = v.law(ATOMS, MASSES)
COIN = v.law([0, 1], [0.7, 0.3])


def written(atoms, masses):
    return {"call": "law", "arguments": [[*map(str_of, atoms)], [*map(str_of, masses)]]}


def str_of(x):
    x = Fraction(x)
    return int(x) if x == int(x) else str(x)


def exactly(claim, **values):
    return Certifier(claim, claim.space()).certify(values)


def of_samples(f, draw=lambda n: v.iid(THREE, n)):
    return v.claim(n=SIZE)(lambda n: v.le(v.E(draw(n), f), 0))


FREE_OF_ORDER = [
    lambda s: s.sum() ** 2,
    lambda s: s.max() - s.min(),
    lambda s: (s > 0).sum() >= 2,
    lambda s: (np.subtract.outer(s, s) ** 2).sum(),
    lambda s: sum(x * x for x in s),
    lambda s: v.E(v.law(s), lambda x: x**3),
]
IN_ORDER = [
    lambda s: s[0] * s[1] ** 2,
    lambda s: np.cumsum(s).max(),
    lambda s: s @ np.arange(len(s)),
    lambda s: np.diff(s).max(),
    lambda s: np.argmax(s),
    lambda s: s[1:].sum(),
    lambda s: sum(s[i] * s[j] ** 2 for i in range(len(s)) for j in range(len(s)) if i < j),
]


@pytest.mark.parametrize("f", FREE_OF_ORDER + IN_ORDER)
def test_a_sum_over_samples_is_that_over_every_order(f):
    def term(draws):
        sample = np.array([ATOMS[j] for j in draws])
        return math.prod(MASSES[j] for j in draws) * Fraction(float(f(sample))).limit_denominator(9)

    truth, claim = sum(map(term, itertools.product(range(3), repeat=4))), of_samples(f)
    assert exactly(claim, n=4).case.left == truth
    assert claim.evaluate({"n": 4})[0].left == pytest.approx(truth)
    assert v.E(v.iid(THREE, 4), f) == pytest.approx(truth)
    assert not (f in IN_ORDER and free_of_order(claim))


@pytest.mark.parametrize("f", [lambda b: b.sum() ** 2, lambda b: b[0] * b[1] ** 2])
def test_a_sum_over_batches_is_that_over_every_order(f):
    batches = [*map(np.array, itertools.permutations(range(5), 3))]
    truth = Fraction(int(sum(map(f, batches))), len(batches))
    assert exactly(of_samples(f, lambda n: v.subsets(5, n)), n=3).case.left == truth
    assert v.E(v.subsets(5, 3), f) == pytest.approx(truth)


def test_sums_nest_and_give_arrays():
    @v.claim(n=SIZE)
    def nested(n):
        def best(s):
            return v.E(v.signs(n), lambda sigma: np.maximum(sigma * s, 0))

        return v.eq(v.E(v.iid(THREE, n), best).sum(), n * v.E(THREE, abs) / 2)

    assert exactly(nested, n=3).case.left == Fraction(3, 2)
    assert nested(3).left == pytest.approx(1.5)


@v.claim(n=SIZE, k=SIZE)
def binomial_tail(n, k):
    return v.le(v.Pr(v.iid(COIN, n), lambda s: s.sum() >= k), 0)


@pytest.mark.parametrize(
    "event",
    [
        lambda x: v.le(x, 0),
        lambda x: v.le(x > 0, False),
        lambda x: v.le(0.0, [-x, 1]),
        lambda x: v.forall(v.integers(1, 2), lambda k: x < k),
    ],
)
def test_the_sides_of_an_event_need_not_be_floats(event):
    assert v.Pr(COIN, event) == pytest.approx(0.7)


def test_two_atoms_reach_a_thousand_draws():
    tail = stats.binom.sf(329, 1000, 0.3)
    assert binomial_tail(1000, 330).left == pytest.approx(tail, rel=1e-9)
    case = v.recertify(binomial_tail, {"n": 1000, "k": 330})
    assert float(case.left) == pytest.approx(tail, rel=1e-12)


def test_three_atoms_reach_a_hundred_draws():
    found = v.Pr(v.iid(THREE, 100), lambda s: (s == 3).sum() <= 12)
    assert found == pytest.approx(stats.binom.cdf(12, 100, 1 / 6), rel=1e-9)


def test_a_certificate_never_guesses_that_order_plays_no_part():
    """No shuffle of a sorted sample is likely to meet this pattern."""
    pattern = np.arange(40) % 2

    @v.claim(n=v.integers(40, 40))
    def never(n):
        return v.gt(v.Pr(v.iid(COIN, n), lambda s: (s == pattern).all()), 0)

    with pytest.raises(
        ValueError, match="no formula shows that the order of the draws plays no part"
    ):
        v.recertify(never, {"n": 40})


@pytest.mark.parametrize(
    "too_long",
    [
        lambda: v.Pr(v.iid(COIN, 60), lambda s: all(s[i] != s[i + 1] for i in range(20))),
        lambda: v.E(v.iid(THREE, 5000), np.mean),
        lambda: v.E(v.iid(COIN, 10**12), np.mean),
        lambda: v.E(v.subsets(100, 50), np.sum),
        lambda: v.E(v.signs(15), lambda a: v.E(v.signs(15), lambda b: a[0] * b[1])),
        lambda: v.signs(100).atoms,
        lambda: v.law(range(10**10)),
    ],
)
def test_a_sum_past_the_limit_is_refused(too_long):
    with pytest.raises(ValueError, match="past the limit"):
        too_long()


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: v.law([]), "at least one atom"),
        (lambda: v.law([0, 1], [0.5, 0.6]), "sum to 1"),
        (lambda: v.law([0, 1], [-0.5, 1.5]), "0 or more"),
        (lambda: v.law([0, 1], [1]), "one mass for each"),
        (lambda: v.law([0, math.nan]), "finite"),
        (lambda: v.law([[0], [1, 2]]), "rows of one length"),
        (lambda: v.iid([0, 1], 3), "takes a law first"),
        (lambda: v.iid(COIN, 2.5), "whole number"),
        (lambda: v.subsets(2, 3), "cannot draw 3"),
        (lambda: v.E(COIN, 3), "takes a function"),
        (lambda: v.E(COIN, lambda x: v.le(x, 0)), "use v.Pr"),
        (lambda: v.Pr(COIN, lambda x: x), "bool or a relation"),
        (lambda: v.Pr(v.signs(2), lambda s: s > 0), r"\.all\(\) or \.any\(\)"),
        (lambda: v.forall([1, 2], abs), "a domain or a law"),
    ],
)
def test_a_wrong_call_says_how_to_mend_it(call, said):
    with pytest.raises((TypeError, ValueError), match=said):
        call()


def test_an_atom_of_no_mass_is_not_visited():
    @v.claim(p=v.reals(0, 1))
    def inverse(p):
        return v.le(v.E(v.law([0, 2], [p, 1 - p]), lambda x: 1 / x), 0)

    assert inverse(0.0).left == exactly(inverse, p=0).case.left == 0.5


@v.claim(X=v.laws(0, 1), n=SIZE, t=v.reals(0, 1), budget=600)
def too_sharp(X, n, t):
    return v.le(v.Pr(v.iid(X, n), lambda s: s.mean() - v.E(X) >= t), v.exp(-8 * n * t**2))


def test_a_witness_is_a_law_that_is_stored_and_exported(tmp_path):
    result = v.check(too_sharp)
    X, n, t = result.witness.values()
    samples = itertools.product(zip(X.atoms, X.masses, strict=True), repeat=n)
    tail = sum(
        math.prod(p for _, p in s)
        for s in samples
        if sum(x for x, _ in s) / n - X.atoms @ X.masses >= t
    )
    assert result.certified
    assert result.simplest.left == tail > math.exp(-8 * n * t**2)
    assert v.recertify(too_sharp, json.loads(json.dumps(result.to_dict()))["witness"]).left == tail
    assert "X = law((" in str(result)
    assert "law" in result.to_latex()
    (tmp_path / "witness.py").write_text(result.to_script())
    subprocess.run([sys.executable, tmp_path / "witness.py"], check=True, capture_output=True)


def test_a_script_sums_a_long_sample_over_counts():
    result = v.check(binomial_tail.varied(n=v.integers(50, 50), k=v.integers(20, 20)))
    assert float(result.simplest.left) == pytest.approx(stats.binom.sf(19, 50, 0.3))
    assert "iid_by_counts" in result.to_script()


@pytest.mark.parametrize("X", [written([0, 2], ["1/2"] * 2), written([0, 1], ["1/2", "2/3"])])
def test_a_stored_law_must_be_in_its_domain(X):
    with pytest.raises(ValueError, match=r"not in laws|not shown"):
        v.recertify(too_sharp, {"X": X, "n": 1, "t": "1/3"})


def given(domain, premise):
    """Its goal is false, so a case is a witness just where the premise holds."""

    @v.claim(X=v.laws(-inf, inf), c=v.reals(0, inf))
    def absurd(X, c):
        v.assume(v.forall(domain, lambda s: premise(X, c, s)))
        return v.le(1, 0)

    return absurd


def sub_gaussian(X, c, s):
    return v.le(v.E(X, lambda x: v.exp(s * x)), v.exp(c * s**2 / 2))


@pytest.mark.parametrize("p", [Fraction(1, 10), Fraction(2, 5), Fraction(1, 10**6)])
def test_a_premise_counts_only_from_the_best_variance_proxy_on(p):
    """Kearns and Saul's constant. Just below it, the points that fail are too few to be probed."""
    best = Fraction((1 - 2 * p) / (2 * math.log((1 - p) / p)))
    claim, X = given(REAL, sub_gaussian), written([-p, 1 - p], [1 - p, p])
    assert exactly(claim, X=X, c=best * Fraction(1001, 1000)).fails
    assert exactly(claim, X=X, c=best * Fraction(9, 10)).outcome is Outcome.REJECTED
    assert not exactly(claim, X=X, c=best * (1 - Fraction(1, 10**12))).fails


@pytest.mark.parametrize(
    ("domain", "premise", "holds", "fails"),
    [
        (REAL, sub_gaussian, 1, 1 - Fraction(1, 10**20)),
        (v.reals(3, inf), sub_gaussian, "3/5", "1/2"),
        (
            v.reals(-1, 1),
            lambda X, c, s: v.le(v.E(X, lambda x: v.exp(s * x)), 1 + c * s**2),
            1,
            "1/2",
        ),
        (v.reals(0, inf), lambda X, c, s: v.le(s * v.Pr(X, lambda x: x >= s), c), "1/2", "49/100"),
        (REAL, lambda X, c, s: v.ge((s - 12345) ** 2 + c, 1e-9), 1, 0),
        (v.vectors(2, -inf, inf), lambda X, c, s: v.le(s[0] * s[1], c * (s @ s)), "1/2", "2/5"),
        (v.integers(1, 4), lambda X, c, k: v.le(v.E(X, lambda x: (2 * x) ** k), c), 16, 15),
    ],
)
def test_a_premise_is_proved_at_the_witness(domain, premise, holds, fails):
    claim, X = given(domain, premise), written([-1, 1], ["1/2", "1/2"])
    assert v.recertify(claim, {"X": X, "c": holds}).left == 1
    with pytest.raises(ValueError, match=r"premises|not proved there"):
        v.recertify(claim, {"X": X, "c": fails})


def exponentials(rng):
    """Terms p(s) exp(q(s)) that often cancel at 0, and a range."""
    terms = [
        (fmpq_poly(rng.integers(-3, 4, 1 + (rng.random() < 0.2)).tolist()),
         fmpq_poly([0, *rng.integers(-2, 3, rng.integers(1, 3)).tolist()]))
        for _ in range(rng.integers(1, 5))
    ]  # fmt: skip
    terms.append((fmpq_poly([int(rng.integers(2)) - sum(p(0) for p, _ in terms)]), fmpq_poly()))
    lo, hi = sorted(rng.choice([-inf, -2, -1, 0, 1, 3, inf], 2, replace=False).tolist())
    return terms, lo, hi


def test_a_sum_of_exponentials_that_is_shown_positive_is():
    rng, s, shown = np.random.default_rng(0), RING.gen(0), 0
    for _ in range(200):
        terms, lo, hi = exponentials(rng)
        p, q = ([sum((c * s**k for k, c in enumerate(f.coeffs())), 0 * s) for f in fs]
                for fs in zip(*terms, strict=True))  # fmt: skip
        failure = rng.choice([NEGATIVE, NONPOSITIVE])
        goal = Fact.of(sum(f * RING.gen(j + 1) for j, f in enumerate(p)), failure)
        ends = [side * (s - int(x)) for x, side in ((lo, 1), (hi, -1)) if math.isfinite(x)]
        known = tuple((Fact.of(end, NONNEGATIVE),) for end in ends)
        named = {j + 1: ("exp", Quotient(f, ONE)) for j, f in enumerate(q)}
        if Exponentials().shows(Obligation(known, goal, {}, named), lambda _: None):
            shown += 1
            for x in [fmpq(k, 16) for k in range(-80, 81)] + [fmpq(k) for k in (-500, 500)]:
                value = sum(f(x) * arb(g(x)).exp() for f, g in terms)
                assert not (lo <= float(x) <= hi and (value < 0 or (0 in failure and value == 0)))
    assert shown > 10


def test_a_returned_forall_is_refuted_by_a_point():
    @v.claim(X=v.laws(-1, 1), budget=60)
    def lemma(X):
        return v.forall(REAL, lambda s: sub_gaussian(X, 1, s))

    result = v.check(lemma)
    (s,), X = result.simplest.at, result.witness["X"]
    assert result.certified
    assert sum(p * math.exp(s * x) for x, p in zip(X.atoms, X.masses, strict=True)) > math.exp(
        s * s / 2
    )
    assert f"v.forall at {s}" in str(result)


@pytest.mark.parametrize(
    "say", [lambda every: every, lambda every: v.le(0, 1) if every else v.le(1, 0)]
)
def test_probes_that_find_nothing_prove_nothing(say):
    @v.claim(k=v.integers(1, 2))
    def needle(k):
        return say(v.forall(REAL, lambda s: s != 12345 * k + Fraction(1, 7)))

    assert exhaust(Certifier(needle, needle.space()), lambda _: True) is None
    assert v.check(needle).verdict != "proved"


@pytest.mark.parametrize("outer", [v.choices(1, 2), COIN])
def test_a_premise_within_another_is_proved_at_the_witness_too(outer):
    def needle(X, c, _):
        return v.forall(REAL, lambda s: v.ge((s - 12345) ** 2 + c, 1e-9))

    claim, X = given(outer, needle), written([0], [1])
    assert v.recertify(claim, {"X": X, "c": 1}).left == 1
    assert not exactly(claim, X=X, c=0).fails


def test_samples_do_not_refute_where_a_premise_was_only_probed():
    @v.claim(a=v.reals(0, 1))
    def true(a):
        v.assume(v.forall(REAL, lambda s: s != 12345 + 1 / 7 or a >= 0.5))
        return v.with_probability(lambda rng: rng.random() < a, 0.45)

    result = v.check(true, effort=0.02)
    assert result.verdict == "inconclusive"
    assert "not proved there" in result.evidence


def covers(claim):
    ledger = Ledger(Reader(claim, claim.space()), lambda _: None)
    ledger.prove_lemma = lambda lemma: exhaust(Certifier(lemma, lemma.space()), lambda _: True)
    return ledger.cover({}, 64) is None


def test_a_lemma_that_ignores_order_does_not_make_its_user_ignore_it():
    @v.claim(k=v.integers(1, 2))
    def lemma(k):
        return v.eq(v.E(v.signs(k), lambda s: s.sum()), 0)

    def falls_with_chance(p):
        @v.claim(k=v.integers(1, 2))
        def body(k):
            v.use(lemma, k=k)
            return v.eq(v.Pr(v.signs(6), lambda s: s[0] > s[5]), p)

        return body

    assert covers(falls_with_chance(0.25))
    assert not covers(falls_with_chance(0))


def test_masses_that_only_seem_to_sum_to_one_give_no_proof():
    @v.claim(a=v.reals(0, 1))
    def no_law(a):
        p = np.sin(1)
        return v.le(v.E(v.law([0, 1], [p, 1 - p + 1e-60]), lambda x: 0), 1)

    assert not covers(no_law)


def test_a_finite_forall_is_decided_case_by_case():
    @v.claim(n=v.integers(1, 3))
    def bounded(n):
        return v.forall(v.iid(THREE, n), lambda s: v.le(s.sum(), 3 * n))

    assert v.check(bounded).verdict == "proved"
    assert v.check(bounded.varied(lambda every: v.le(int(bool(every)), 0))).verdict == "refuted"


def test_a_function_of_a_sample_can_be_a_witness():
    @v.claim(X=v.laws(0, 1), f=lambda X: v.functions(v.iid(X, 2), 0, 1), budget=150)
    def variance(X, f):
        return v.le(v.E(v.iid(X, 2), lambda s: f(s) ** 2) - v.E(v.iid(X, 2), f) ** 2, 0.1)

    result = v.check(variance)
    assert result.certified
    assert v.recertify(variance, result.to_dict()["witness"]).left == result.simplest.left


def test_a_sparse_weight_is_not_taken_to_ignore_the_order():
    @v.claim(n=v.integers(1, inf), a=lambda n: v.vectors(n, -inf, inf))
    def khintchine(n, a):
        return v.eq(v.E(v.signs(n), lambda e: np.dot(a, e) ** 2), np.linalg.norm(a) ** 2)

    case = {"n": 8, "a": np.array([0, -4.0, 0, 0, 0, 0, 3.0, 0])}
    assert khintchine.evaluate(case)[0].left == pytest.approx(25)
