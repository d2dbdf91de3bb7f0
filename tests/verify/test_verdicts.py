"""The engine on statements whose truth is known from elsewhere."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import strategies as st

from drotheory import verify as v

R, N = v.reals, v.integers


def vectors(lo, hi, total=None):
    return lambda m: v.vectors(m, lo, hi, total)


def samuelson(constant):
    def body(m, x):
        mean = sum(x) / m
        return v.le(max(x) - mean, constant * v.sqrt((m - 1) * sum((x - mean) ** 2) / m))

    return v.claim(m=N(2, 8), x=vectors(-5, 5))(body)


def entropy(m, p):
    return v.le(-sum(x * v.log(x) for x in p if x > 0), v.log(m))


def telescope(n):
    return v.eq(sum(1 / (k * (k + 1)) for k in range(1, n + 1)) - (1 - 1 / (n + 1)), 0)


def premise_at_a_decimal(x):
    v.assume(x <= 0.1)
    return v.le(x * 3, 0.3)


# Each of these is true, and fails somewhere in floats or under a careless exact reading.
TRUE = {
    "samuelson": samuelson(1),
    "cauchy-schwarz": v.claim(m=N(1, 6), x=vectors(-9, 9), y=vectors(-9, 9))(
        lambda m, x, y: v.le(x @ y, v.sqrt(x @ x) * v.sqrt(y @ y))
    ),
    "cancellation": v.claim(x=R(0, 1))(lambda x: v.eq((x + 10**15) - 10**15, x)),
    "root squared": v.claim(x=R(0, 9))(lambda x: v.eq(v.sqrt(x) ** 2, x)),
    "log of exp": v.claim(x=R(-900, 900))(lambda x: v.eq(v.log(v.exp(x)), x)),
    "variance": v.claim(m=N(1, 5), x=vectors(10**8, 10**8 + 1))(
        lambda m, x: v.le(v.sqrt(x @ x / m - (sum(x) / m) ** 2), 0.5)
    ),
    "float weights": v.claim(m=N(2, 9), x=vectors(0, 1))(
        lambda m, x: v.le(sum(x * (1 / m)), max(x))
    ),
    "math.sqrt": v.claim(x=R(0, 9))(lambda x: v.le(math.sqrt(x) * math.sqrt(x), x)),
    "math.exp": v.claim(x=R(-1, 1))(lambda x: v.ge(math.exp(x) - 1, x)),
    "math.cos": v.claim(x=R(0, 1))(lambda x: v.ge(1 - math.cos(x), x * x / 4)),
    "conjugates": v.claim(x=R(0, 10**9))(
        lambda x: v.eq((math.sqrt(x + 1) - math.sqrt(x)) * (math.sqrt(x + 1) + math.sqrt(x)), 1)
    ),
    "decimal end": v.claim(x=R(0, 0.1))(lambda x: v.le(abs(10 * x), 1)),
    "third as an end": v.claim(x=R(1 / 3, 1))(lambda x: v.ge(v.sqrt(3 * x), 1)),
    "irrational end": v.claim(x=R(0, math.sqrt(2)))(lambda x: v.le(x * x, 2)),
    "irrational sum": v.claim(x=v.vectors(3, 0, 4, total=math.pi))(
        lambda x: v.le(sum(np.sin(x)), 3 * v.sqrt(3) / 2)
    ),
    "exact sum": v.claim(m=N(1, 7), p=vectors(0, 1, total=1))(
        lambda m, p: v.ge(max(p), Fraction(1, m))
    ),
    "entropy": v.claim(m=N(1, 6), p=vectors(0, 1, total=1))(entropy),
    "float sums": v.claim(n=N(1, 300))(telescope),
    "decimal premise": v.claim(x=R(0, 1))(premise_at_a_decimal),
    "dependent end": v.claim(x=R(0, 3), y=lambda x: R(0, v.sqrt(x)))(lambda x, y: v.le(y * y, x)),
    "tied roots": v.claim(x=R(0, 2))(
        lambda x: v.le(max(v.sqrt(2) * v.sqrt(x), v.sqrt(2 * x)), v.sqrt(2 * x))
    ),
    "numpy": v.claim(m=N(2, 5), x=vectors(-3, 3))(
        lambda m, x: v.le(np.std(x), np.linalg.norm(x) / v.sqrt(m))
    ),
    "strategy": v.claim(x=st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=4))(
        lambda x: v.le(sum(x) / len(x), max(x))
    ),
}

# Each of these is false, on a sliver of its domain or by a sliver.
FALSE = {
    "samuelson, twelfth digit": samuelson(1 - 1e-12),
    "narrow dip": v.claim(x=R(0, 1))(lambda x: v.ge((x - 0.371234) ** 2, 1e-15)),
    "narrow bump": v.claim(x=R(0, 1))(lambda x: v.le(v.exp(-(((x - 0.618) * 3000) ** 2)), 0.999)),
    "small ball in 8 dimensions": v.claim(x=v.vectors(8, -5, 5))(
        lambda x: v.ge(sum((x - np.arange(8) / 3) ** 2), 1e-8)
    ),
    "curved valley": v.claim(x=R(-3, 3), y=R(-3, 3))(
        lambda x, y: v.ge(100 * (y - x * x) ** 2 + (1.3 - x) ** 2, 1e-9)
    ),
    "one corner of 4096": v.claim(x=v.vectors(12, 0, 1))(
        lambda x: v.le(sum(x[::2]) - sum(x[1::2]), 5.999999)
    ),
    "below rounding": v.claim(x=R(1, 2))(lambda x: v.le(x + Fraction(1, 10**30), x)),
    "strict at one point": v.claim(x=R(0, 1))(lambda x: v.gt((3 * x - 1) ** 2, 0)),
    "strict at a float literal": v.claim(x=R(0, 1))(lambda x: v.lt(x * x, 1.0)),
    "large n": v.claim(n=N(2, 10**9))(lambda n: v.le(v.log(n), 20)),
    "euler's primes": v.claim(n=N(0, 10**6))(
        lambda n: v.eq(sum((n * n + n + 41) % d == 0 for d in range(2, 42) if d < n + 2), 0)
    ),
    # The best constant is the squared norm of the 10 × 10 averaging matrix, 1.98833.
    "hardy": v.claim(x=v.vectors(10, 0, 1))(
        lambda x: v.le(sum((np.cumsum(x) / np.arange(1, 11)) ** 2), 1.988 * (x @ x))
    ),
    "strategy": v.claim(x=st.lists(st.integers(-9, 9), min_size=1))(
        lambda x: v.le(sum(x), 3 * max(x) + 27)
    ),
}


@pytest.mark.parametrize("name", TRUE)
def test_rounding_refutes_no_true_claim(name):
    assert v.check(TRUE[name], effort=0.1).verdict in ("supported", "proved")


@pytest.mark.parametrize("name", FALSE)
def test_a_sliver_is_found_and_certified(name):
    result = v.check(FALSE[name], effort=0.25)
    assert result.verdict == "refuted"
    assert "certified by" in result.evidence
    assert v.recertify(FALSE[name], result.to_dict()["witness"]).left == result.simplest.left


def test_rounding_to_one_is_no_witness_against_a_strict_claim():
    claim = v.claim(n=N(1, 80))(lambda n: v.lt(1 - 0.5**n, 1.0))
    assert v.check(claim).verdict in ("supported", "proved")


def test_a_tie_cannot_settle_a_strict_claim():
    claim = v.claim(x=R(2, 3))(lambda x: v.lt(v.log(v.exp(x)), x))
    result = v.check(claim, effort=0.02)
    assert result.verdict == "inconclusive"
    assert result.suspect is not None


def test_the_simplest_and_the_worst_witness():
    claim = v.claim(m=N(2, 8), x=vectors(-5, 5))(lambda m, x: v.le(sum(x), 3 * max(abs(x))))
    result = v.check(claim, effort=0.2)
    assert result.witness["m"] == 4
    assert list(result.witness["x"]) == [1, 1, 1, 1]
    assert (result.simplest.left, result.simplest.right) == (4, 3)
    assert result.worst.left - result.worst.right == 25


@pytest.mark.parametrize("constant", [1, 2, 100])
def test_tightness_is_the_best_ratio(constant):
    assert v.check(samuelson(constant), effort=0.05).tightness == pytest.approx(1 / constant)


def test_rare_premises_are_inconclusive():
    @v.claim(x=R(0, 1))
    def rare(x):
        v.assume(x == 0)
        return v.le(x, 1)

    assert v.check(rare, effort=0.02).verdict == "inconclusive"


def test_a_vacuous_bound_is_flagged():
    claim = v.claim(x=R(0, 1))(lambda x: v.le(v.sqrt(x), 2 + x, trivial=1))
    result = v.check(claim, effort=0.02)
    assert result.vacuous == 1
    assert "vacuous" in result.evidence


def spectral(factor, **options):
    return v.claim(a=v.matrices(3, 3, -1, 1), **options)(
        lambda a: v.le(np.linalg.svd(a)[1][0] ** 2, factor * (a * a).sum())
    )


def test_a_numerical_claim_is_judged_by_its_tolerance():
    assert v.check(spectral(1, tolerance=1e-9), effort=0.03).verdict == "supported"
    refuted = v.check(spectral(0.99, tolerance=1e-9), effort=0.03)
    assert (refuted.verdict, refuted.evidence) == ("refuted", "numerical, not certified")


def test_a_body_that_needs_floats_is_told_to_declare_it():
    claim = v.claim(x=v.vectors(4, -1, 1))(lambda x: v.le(abs(np.fft.fft(x)).max(), 2))
    result = v.check(claim, effort=0.02)
    assert (result.verdict, result.certified) == ("refuted", False)
    assert "test_verdicts.py, line" in result.evidence
    assert "tolerance" in result.evidence


def test_only_a_complete_enumeration_calls_a_bound_loose():
    @v.claim(x=v.reals(0, 1), share=v.choices(1), budget=2000)
    def wide(x, share):
        v.assume(hash(float(x) + 1) // 2**20 % share == 0)
        return v.le(x, 3)

    assert "loose" not in v.check(wide).evidence
    assert "loose by 3.0" in v.check(wide.varied(x=v.integers(0, 1))).evidence
    thin = v.check(wide.varied(share=v.choices(41), x=v.reals(0.013, 0.977)), effort=4).evidence
    assert "loose" not in thin
    assert "cases drawn met the premises" in thin
