"""Best constants, against their closed forms."""

import math
from fractions import Fraction

import pytest
from hypothesis import strategies as st

from drotheory import verify as v

R = v.reals


def best(claim, name="c", effort=0.05, **options):
    return v.best_constant(claim, name, seconds=math.inf, effort=effort, **options)


def samuelson(m):
    @v.claim(c=R(0, 10), x=v.vectors(m, -5, 5))
    def claim(c, x):
        mean = sum(x) / m
        return v.le(max(x) - mean, c * v.sqrt(sum((x - mean) ** 2) / m))

    return claim


@v.claim(c=R(0, 10), x=R(0.01, 9), y=R(0.01, 9), z=R(0.01, 9))
def nesbitt(c, x, y, z):
    return v.ge(x / (y + z) + y / (x + z) + z / (x + y), c)


@v.claim(c=R(0, math.inf), m=v.integers(2, 3), x=lambda m: v.vectors(m, -2, 3))
def popoviciu(c, m, x):
    return v.le(sum((x - sum(x) / m) ** 2) / m, c * (max(x) - min(x)) ** 2)


@v.claim(c=R(0, 1), p=R(0, 1), t=R(-9, 9))
def hoeffding(c, p, t):
    return v.le(v.log(1 - p + p * v.exp(t)) - p * t, c * t * t)


@v.claim(c=R(0, 5), x=R(0, 9))
def in_a_premise(c, x):
    v.assume(x <= c)
    return v.le(x * x, 2 * x)


LISTS = st.lists(st.integers(0, 9), min_size=1, max_size=3)
RATIONAL = {
    "samuelson": (samuelson(5), "smallest", 2),
    "nesbitt": (nesbitt, "largest", Fraction(3, 2)),
    "popoviciu": (popoviciu, "smallest", Fraction(1, 4)),
    "hoeffding": (hoeffding, "smallest", Fraction(1, 8)),
    "in a premise": (in_a_premise, "largest", 2),
    "in a domain": (
        v.claim(c=R(0, 5), x=lambda c: R(0, c))(lambda x: v.le(x * x, 3 * x)),
        "largest",
        3,
    ),
    "zero": (v.claim(c=R(-5, 5), x=R(-1, 1))(lambda c, x: v.ge(x * x, c)), "largest", 0),
    "negative": (
        v.claim(c=R(-math.inf, math.inf), x=R(0, 1))(lambda c, x: v.ge(3 * x * x - 2 * x, c)),
        "largest",
        Fraction(-1, 3),
    ),
    "whole numbers": (
        v.claim(c=R(0, 5), n=v.integers(1, 30))(lambda c, n: v.le(n * n, c * 2**n)),
        "smallest",
        Fraction(9, 8),
    ),
    "a strategy": (
        v.claim(c=R(0, 50), x=LISTS)(lambda c, x: v.le(sum(x), c * max(x))),
        "smallest",
        3,
    ),
}


@pytest.mark.parametrize("name", RATIONAL)
def test_a_rational_constant_is_exact_and_has_a_witness_just_beyond(name):
    claim, direction, value = RATIONAL[name]
    found = best(claim)
    assert (found.direction, found.value, type(found.value)) == (direction, value, Fraction)
    assert found.verdict in ("supported", "proved")
    beyond = found.witness["c"] - value
    assert 0 < (beyond if direction == "largest" else -beyond) < 1e-5
    assert v.recertify(claim, found.witness).left == found.beyond.left
    assert found.low <= value <= found.high
    assert found.is_exact == (f"the {direction} c is {value}\n" in str(found))
    assert found.is_exact or name not in ("zero", "negative", "whole numbers")
    assert found.attained.values["c"] == value
    assert found.attained.left == pytest.approx(found.attained.right, rel=1e-5)


def test_an_irrational_constant_is_rounded_to_the_side_that_holds():
    found = best(samuelson(4))
    assert 0 < found.value - math.sqrt(3) < 1e-10
    highest, *rest = sorted(found.attained.values["x"], reverse=True)
    assert highest > rest[0] == rest[-1]
    lower = best(v.claim(c=R(0, 5), x=R(0, 1))(lambda c, x: v.ge(v.log(1 + x), c * x)))
    assert 0 < math.log(2) - lower.value < 1e-10


def test_the_verdict_is_that_of_the_claim_at_the_value():
    assert best(v.claim(c=R(0, 5), p=R(0, 1))(lambda c, p: v.le(p - p * p, c))).verdict == "proved"
    strict = best(v.claim(c=R(0, 5), p=R(0, 1))(lambda c, p: v.lt(p - p * p, c)))
    assert (strict.value, strict.verdict) == (Fraction(1, 4), "refuted")
    assert strict.low <= 0.25 < strict.high < 0.2500001
    assert "smallest" not in str(strict)


def test_one_seed_gives_one_answer():
    assert str(best(nesbitt, seed=3)) == str(best(nesbitt, seed=3))


def coin(c):
    return v.with_probability(lambda rng: rng.random() < 0.5, at_least=c)


@pytest.mark.parametrize(
    ("claim", "name", "message"),
    [
        (nesbitt.varied(c=R(0, 1)), "c", r"every value of c in reals\(0, 1\) survives"),
        (nesbitt.varied(c=R(2, 3)), "c", r"no value of c in reals\(2, 3\) survives"),
        (v.claim(c=R(-2, 2))(lambda c: v.ge(c * c, 1)), "c", "survives at both ends"),
        (nesbitt, "k", "no variable 'k': it has c, x, y, z"),
        (popoviciu, "m", r"m=v.reals"),
        (popoviciu, "x", r"x=v.reals"),
        (v.claim(c=R(0, 1))(coin), "c", "decided by sampling"),
        (coin, "c", "is not a claim"),
    ],
)
def test_a_question_with_no_answer_says_why(claim, name, message):
    with pytest.raises(ValueError, match=message):
        best(claim, name)


@pytest.mark.parametrize(
    ("domain", "left"),
    [
        (v.integers(1, math.inf), v.log),
        (v.integers(3, math.inf), lambda n: v.log(v.log(n))),
        (R(1, math.inf), v.log),
    ],
)
def test_a_side_with_no_bound_has_no_best_constant(domain, left):
    with pytest.raises(ValueError, match="no best c"):
        best(v.claim(c=R(0, 1000), n=domain)(lambda c, n: v.le(left(n), c)), effort=0.005)


def test_a_limit_at_infinity_is_followed_beyond_the_searchs_reach():
    claim = v.claim(c=R(0, 9), x=R(1, math.inf))(lambda c, x: v.le(v.sqrt(2) - 1 / x, c))
    assert 0 < best(claim).value - math.sqrt(2) < 1e-10


def test_a_large_end_is_no_infinity():
    claim = v.claim(c=R(0, 99), n=v.integers(1, 10**7))(lambda c, n: v.le(v.log(n), c))
    assert best(claim, effort=0.005).value == pytest.approx(math.log(10**7), rel=1e-10)


def test_a_neat_value_is_not_taken_for_the_best():
    ratio = v.claim(c=R(0, 2), n=v.integers(1, 2 * 10**6))(lambda c, n: v.le(n / (n + 1), c))
    found = best(ratio)
    assert found.low < found.value == found.high == Fraction(2000000, 2000001)
    assert "the smallest c is 2000000/2000001" in str(found)


@pytest.mark.parametrize("excess", [Fraction(sign, 10**k) for k in (13, 50) for sign in (1, -1)])
def test_a_value_next_to_a_half_is_not_a_half(excess):
    found = best(v.claim(c=R(0, 2), x=R(0, 1))(lambda c, x: v.le(x / 2 + excess, c)))
    assert found.verdict == "proved"
    assert found.low < Fraction(1, 2) + excess <= found.high < found.low + 1e-11
    assert "is 1/2" not in str(found)


def test_with_no_proof_the_bracket_reaches_the_end_of_the_range():
    claim = v.claim(c=R(0, 9), x=R(0, 1), tolerance=1e-12)(lambda c, x: v.le(math.gamma(x + 2), c))
    found = best(claim)
    assert (found.low, found.high) == (pytest.approx(2), 9)
    assert "smallest" not in str(found)


def test_a_narrow_failure_among_the_safe_values_is_in_the_bracket():
    @v.claim(c=R(0, 9), x=R(0, 1))
    def gap(c, x):
        return v.le(x, 0 if 7 < c < 7.000001 else c)

    found = best(gap)
    assert found.low <= 1 <= found.also_survives <= 7
    assert Fraction("7.000001") <= found.high < 7.01
    assert "smallest" not in str(found)


@pytest.mark.parametrize("is_premise", [True, False])
def test_a_value_that_holds_among_the_failing_ones_denies_the_word_smallest(is_premise):
    @v.claim(c=R(0, 9), x=R(0, 1))
    def island(c, x):
        is_inside = 0.123 < c < 0.123001
        v.assume(not (is_premise and is_inside and x > 0.1))
        return v.le(x, 1 if is_inside else c)

    found = best(island)
    assert is_premise or found.low <= 0.123 < found.also_survives < 0.123001
    assert "smallest" not in str(found)
