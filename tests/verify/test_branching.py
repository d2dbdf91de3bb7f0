"""The z3 prover, with no search to refute a claim first."""

import itertools
import math
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

from drotheory import verify as v
from drotheory.claims import CLAIMS
from drotheory.verify.provers.strategy import Strategy
from drotheory.verify.search.state import Search

R, N, V = v.reals, v.integers, v.vectors
LINE = R(-math.inf, math.inf)
PAIR = {"n": N(1, 3), "x": lambda n: V(n, -5, 5), "y": lambda n: V(n, -5, 5)}
ONE = {"n": N(2, 4), "x": lambda n: V(n, -5, 5)}
norm = np.linalg.norm


def attempt(claim, deadline=math.inf):
    search = Search(claim, 0, claim.budget, deadline)
    found = Strategy(search.certifier, claim.budget, deadline).prove()
    search.cut_short = found.ran_out_of_time
    if found.witness:
        search.record(found.witness)
    return (found if found.evidence else None), search


def samuelson(n, x):
    mean = sum(x) / n
    return max(x) - mean, v.sqrt((n - 1) * sum((x - mean) ** 2) / n)


def nesbitt(a, b, c):
    return 1.5, a / (b + c) + b / (a + c) + c / (a + b)


def distinct(n, x):
    return len(set(x)), n


# The smaller and the larger side. Each is tight, so it is false with any factor below 1.
TIGHT = {
    "samuelson": (ONE, samuelson),
    "nesbitt": (dict.fromkeys("abc", R(0.5, 9)), nesbitt),
    "cauchy-schwarz": (PAIR, lambda x, y: (abs(x @ y), v.sqrt(x @ x) * v.sqrt(y @ y))),
    "minkowski": (PAIR, lambda x, y: (norm(x + y), norm(x) + norm(y))),
    "rearrangement": (PAIR, lambda x, y: (x @ y, np.sort(x) @ np.array(sorted(y)))),
    "l1 and l2": (ONE, lambda n, x: (sum(abs(x)), math.sqrt(n) * norm(x))),
    "am-gm": ({"x": V(3, 0, 9)}, lambda x: (np.prod(x) ** (1 / 3), np.mean(x))),
    "floor": ({"x": R(-3, 3)}, lambda x: (math.floor(x) + x % 1 + 4, x + 4)),
    "a set": ({"n": N(2, 3), "x": lambda n: V(n, 0, 1)}, distinct),
    "negative divisor": ({"x": R(-3, -1)}, lambda x: (3 / x + 4, 3)),
    "dependent ends": ({"a": R(0, 2), "b": lambda a: R(a, 1)}, lambda a, b: (a * b, b * b)),
    "a long range": ({"n": N(1, 10**9), "x": R(0, 5)}, lambda n, x: ((n + x) / 2, max(n, x))),
    "choices": ({"p": v.choices(1, 2, 3), "x": R(0, 1)}, lambda p, x: (x**p, x if x else 0)),
}


def with_factor(name, factor):
    domains, sides = TIGHT[name]
    used = sides.__code__.co_varnames[: sides.__code__.co_argcount]

    def body(n=0, x=0, y=0, a=0, b=0, c=0, p=0):
        given = {"n": n, "x": x, "y": y, "a": a, "b": b, "c": c, "p": p}
        small, large = sides(*(given[name] for name in used))
        return v.le(small, factor * large)

    return v.claim(**domains)(body)


@pytest.mark.parametrize("name", TIGHT)
def test_a_tight_inequality_is_proved(name):
    proof, _ = attempt(with_factor(name, 1))
    assert proof.proof


@pytest.mark.parametrize("name", TIGHT)
def test_it_is_refuted_when_it_is_off_in_the_fifteenth_digit(name):
    proof, search = attempt(with_factor(name, 1 - Fraction(1, 10**15)))
    assert not (proof and proof.proof)
    assert search.found.simplest


def gibbs(p, q):
    return v.ge(sum(p * v.log(p / q)), 0)


def test_tangents_prove_gibbs_inequality():
    law = V(3, 0.01, 1, total=1)
    assert v.check(v.claim(p=law, q=law)(gibbs), effort=0.05).verdict == "proved"


def on_three_planes(x, y, z):
    v.assume(x + 2 * y + 3 * z == 1.2345 and 7 * x - y + 2 * z == 2.3456 and x * 3 == y)
    return v.le(z, 5)


FAR_OR_THIN = {
    "three equalities": v.claim(**dict.fromkeys("xyz", R(-9, 9)))(on_three_planes),
    "far out": v.claim(x=R(0, math.inf))(lambda x: v.le(x, 10**30)),
    "a huge n": v.claim(n=N(1, math.inf))(lambda n: v.le(n * n, 10**40)),
    "far below": v.claim(x=LINE)(lambda x: v.le(-(x**3), 10**30 + x * x)),
    "one point": v.claim(x=R(0, 1), y=R(0, 1))(
        lambda x, y: v.le(2 if (x, y) == (0.31415, 0.27182) else 0, 1)
    ),
}


@pytest.mark.parametrize("name", FAR_OR_THIN)
def test_a_model_is_certified_as_a_witness(name):
    result = v.check(FAR_OR_THIN[name], effort=0.05)
    assert result.verdict == "refuted"
    assert v.recertify(FAR_OR_THIN[name], result.witness).arithmetic == "exact arithmetic"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (lambda x: v.eq((x - 0.314159) / (x - 0.314159), 1), "division by zero"),
        (lambda x: v.ge(0 * v.sqrt((x - 0.314159) ** 2 - 1e-30), 0), "root of a negative"),
        (lambda x: v.eq(0 * v.log((x - 0.314159) ** 2), 0), "logarithm"),
    ],
)
def test_a_hidden_undefined_value_is_an_error(body, cause):
    with pytest.raises(v.ClaimError, match=cause):
        v.check(v.claim(x=R(0, 1))(body), effort=0.05)


@pytest.mark.parametrize(
    "body", [lambda x: v.eq((x * x - 2) / (x * x - 2), 1), lambda x: v.lt(int(x * x == 2), 1)]
)
def test_trouble_at_an_irrational_point_is_inconclusive(body):
    proof, _ = attempt(v.claim(x=R(0, 2))(body))
    assert proof.in_doubt
    assert "x = 1.41421356" in proof.evidence


def third():
    return float.fromhex("0x1.5555555555555p-2")


FALSE = {
    "a hash": lambda x: v.le(int(x in {Fraction(1, 7)}), 0),
    "a rounded float": lambda x: v.ge(abs(x - third()) + 3 * third(), 1),
    "exp, past its tangent": lambda x: v.le(v.exp(x), 1 + x + x * x / 2),
    "pi": lambda x: v.le(math.pi * x, 3.14159265358 * x),
    "a swallowed exception": lambda x: v.le(quietly(x), 0),
}


def quietly(x):
    try:
        return np.sin(x)
    except Exception:
        return 0


@pytest.mark.parametrize("name", FALSE)
def test_what_symbols_cannot_follow_is_not_proved(name):
    proof, _ = attempt(v.claim(x=R(0, 1))(FALSE[name]))
    assert proof is None


def test_a_body_may_catch_its_own_division_by_zero():
    @v.claim(x=R(0, 1))
    def guarded(x):
        try:
            return v.eq(x / x, 1)
        except ZeroDivisionError:
            return v.eq(x, 0)

    assert attempt(guarded)[0].proof


def test_a_random_body_is_not_proved():
    turn = itertools.count()
    claim = v.claim(x=R(0, 1))(lambda x: v.le(0, 1 if x < Fraction(1, 2 + next(turn)) else 2))
    assert attempt(claim)[0] is None


def test_out_of_time_is_not_proved():
    proof, search = attempt(with_factor("samuelson", 1), deadline=0)
    assert proof is None
    assert search.cut_short


def piecewise(c, bound, x, y):
    root = v.sqrt(abs(c[0] * x + c[1] * y))
    return v.le(max(c[2] * x * y, c[3] * root) + min(x, c[4] * y) / (c[5] * x - 4), bound)


@pytest.mark.parametrize("seed", range(3, 9))
def test_proofs_bracket_the_maximum_on_a_grid(seed):
    c = np.random.default_rng(seed).integers(-3, 4, 6).tolist()
    grid = np.linspace(-1, 1, 121).tolist()
    most = Fraction(max(piecewise(c, 0, x, y).left for x in grid for y in grid))
    for bound, holds in ((most - Fraction(1, 10**6), False), (most + Fraction(1, 2), True)):
        body = partial(piecewise, c, bound.limit_denominator(10**8))
        claim = v.claim(x=R(-1, 1), y=R(-1, 1))(lambda x, y, body=body: body(x, y))
        proof, _ = attempt(claim)
        assert bool(proof and proof.proof) == holds


def test_a_claim_that_sorts_is_proved_for_small_sizes():
    proof, _ = attempt(CLAIMS["appendix-c.unbiased.repaired"])
    assert proof.evidence.startswith(("proved for m ≤ 3", "proved for m ≤ 4"))  # by z3's version
