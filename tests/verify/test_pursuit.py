"""Failures that descents from random starts do not find. Each needs a tactic of its own."""

import math
from fractions import Fraction

import numpy as np
import pytest

from drotheory import verify as v
from drotheory.verify import engine
from drotheory.verify.search.tactics.cma_es import Population, evolve

R, N = v.reals, v.integers


@pytest.fixture(autouse=True)
def no_prover(monkeypatch):
    """z3 would find some of these witnesses for the search."""
    monkeypatch.setattr(engine.Proving, "attempt", lambda *_: None)


def shapiro(x):
    below = np.roll(x, -1) + np.roll(x, -2)
    v.assume(min(below) > 0)
    return v.ge(sum(x / below), 7)


def hardy(x):
    return sum((np.cumsum(x) / np.arange(1, len(x) + 1)) ** 2)


def in_a_lens(x):
    v.assume(x @ x <= 4 and sum(x) <= 0)
    return v.le(x @ np.arange(1, 5), 0.99999 * v.sqrt(20))


def pseudoprime(n):
    v.assume(pow(2, n - 1, n * n) == 1)
    return v.le(n, 1093)


FALSE = {
    "regular starts": v.claim(x=v.vectors(14, 0, 1))(shapiro),
    "kinks": v.claim(x=v.vectors(5, -5, 5))(
        lambda x: v.ge(1 + max(abs(np.cumsum(x) - np.arange(5) ** 2 / 37)), 1.00000000001)
    ),
    "two premises": v.claim(x=v.vectors(4, -1.5, 1.5))(in_a_lens),
    "a gap that shrinks to 0": v.claim(x=v.vectors(20, -1, 1))(
        lambda x: v.ge(2.227 * (x @ x) - hardy(x), 0)
    ),
    "hidden by a tie": v.claim(x=v.vectors(10, 0, 1))(
        lambda x: [v.le(sum(x), sum(abs(x))), v.le(hardy(x), 1.988 * (x @ x))]
    ),
    "a bump on a slope": v.claim(x=R(0, 10))(
        lambda x: v.le(np.sin(x) + v.exp(-(((x - 6.4321) * 4000) ** 2)), 1)
    ),
    "the 24th digit": v.claim(x=R(0, 3), y=R(0, 3))(
        lambda x, y: v.ge(1 + (x * x - 2) ** 2 + (x * y - 1) ** 2, 1 + Fraction(1, 10**24))
    ),
    "beside a tie": v.claim(x=R(0, 3), y=R(0, 3))(
        lambda x, y: v.ge(5 + (x - 1) ** 4 + (y - 2) ** 2, 5 + (x - 1) ** 2 / 10**30)
    ),
    "far out": v.claim(x=R(1, math.inf), budget=10_000)(lambda x: v.le(v.log(x), 30 + 1 / x)),
    "one integer": v.claim(n=N(1, 10**5))(lambda n: v.ge(abs(pow(3, n, 100_003) - 1234), 1)),
    "a premise that one integer meets": v.claim(n=N(1094, math.inf))(pseudoprime),
    "a special number": v.claim(n=N(1, 10**12))(lambda n: v.le(n.bit_count(), 38)),
    "pell": v.claim(x=N(2, 10**4), y=N(1, 10**4))(
        lambda x, y: v.gt(abs(x * x - 13 * y * y - 1), 0)
    ),
}


@pytest.mark.parametrize("name", FALSE)
def test_the_failure_is_found_and_certified(name):
    result = v.check(FALSE[name], seconds=math.inf)
    assert result.verdict == "refuted"
    assert v.recertify(FALSE[name], result.to_dict()["witness"]).left == result.simplest.left


def test_overflow_far_out_is_no_fault_of_a_true_claim():
    claim = v.claim(x=R(1, math.inf))(
        lambda x: v.gt(math.log(1 + 1 / x) + x**9, 1 / (x + 1) + x**9)
    )
    assert v.check(claim, seconds=math.inf, effort=0.25).verdict == "supported"


def test_the_long_search_gives_one_result_for_one_seed():
    claim = v.claim(n=N(2, 60), x=v.vectors(3, 0, 1))(lambda n, x: v.le(hardy(x), 4 * (x @ x) + n))
    first, second = (v.check(claim, 5, math.inf, effort=0.25).to_dict() for _ in range(2))
    assert first == second


def test_a_large_finite_domain_gives_its_smallest_and_its_worst_witness():
    result = v.check(v.claim(n=N(1, 5000))(lambda n: v.le(n % 3001, 2500)))
    assert (result.witness["n"], result.worst.values["n"]) == (2501, 3000)


def test_the_scout_finds_a_small_region_where_a_probability_fails():
    centre = np.arange(6) / 7

    @v.claim(x=v.vectors(6, 0, 1))
    def rarely(x):
        rate = 0.25 * math.exp(-3 * sum((x - centre) ** 2))
        return v.with_probability(lambda rng: rng.random() > rate, at_least=0.78)

    result = v.check(rarely, seconds=math.inf)
    assert result.verdict == "refuted"
    assert 0.25 * math.exp(-3 * sum((result.witness["x"] - centre) ** 2)) > 0.22


def test_evolution_finds_the_bottom_of_a_narrow_slanted_bowl():
    rng, lowest = np.random.default_rng(0), []
    axes = np.linalg.qr(rng.standard_normal((6, 6)))[0] * 10.0 ** np.linspace(0, 4, 6)

    def height(u):
        lowest.append(float(np.linalg.norm((u - 0.3) @ axes)))
        return lowest[-1]

    evolve(height, Population(np.zeros(6), 0.5, 9), np.tile([-1.0, 1.0], (6, 1)), rng)
    assert min(lowest[:6000]) < 1e-10
