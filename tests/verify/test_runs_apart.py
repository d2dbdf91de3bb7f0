"""No run reads what another computed, and none takes an enclosure for more than it shows."""

import contextlib
import functools
import math
import os
import subprocess
import sys
import threading
from fractions import Fraction

import flint
import numpy as np
import pytest

from drotheory import verify as v
from drotheory.verify.kernel.numbers.real import real
from drotheory.verify.kernel.numbers.run import Run
from drotheory.verify.kernel.witness import Certifier
from drotheory.verify.language.results import Outcome
from drotheory.verify.provers.strategy import Strategy

UNIT = v.reals(0, 1)


@functools.cache
def step(t):
    return min(2 / math.sqrt(t), 1)


@functools.cache
def is_large(t):
    return math.sqrt(t) > 2


def certifier(claim):
    return Certifier(claim, claim.space())


@pytest.mark.parametrize(
    "body",
    [
        lambda x: v.gt((x - step(5)) ** 2 + (x - 2 / math.sqrt(5)) ** 2, 0),
        lambda x: v.ge(step(5) * x + 0.01, x),
        lambda x: v.le(x * is_large(5), 0.5),
    ],
)
def test_a_cache_keeps_nothing_from_an_impossible_path(body):
    claim = v.claim(x=UNIT)(body)
    assert Strategy(certifier(claim), claim.budget, math.inf).prove().proof is None


def test_a_true_claim_with_a_cached_helper_is_not_refuted():
    claim = v.claim(t=v.integers(1, 30), x=UNIT)(lambda t, x: v.le(x * step(t) ** 2 * t, 4))
    assert v.check(claim, effort=0.02).verdict != "refuted"


def test_a_cached_value_does_not_depend_on_which_case_came_first():
    scale = [1]
    scaled = functools.cache(lambda: scale[0])

    @v.claim(n=v.integers(1, 2))
    def first(n):
        scale[0] = n
        return v.eq(scaled(), n)

    both = certifier(first)
    assert [both.certify({"n": n}).outcome for n in (1, 2)] == [Outcome.HOLDS] * 2


def outcome(side):
    claim = v.claim(n=v.integers(1, 9))(lambda n: v.le(side(math.log(n * n) - 2 * math.log(n)), 1))
    return certifier(claim).certify({"n": 3}).outcome


@pytest.mark.parametrize(
    "side",
    [
        lambda zero: math.sqrt(zero - math.exp(-5000)),
        lambda zero: (zero - math.exp(-5000)) ** 0.3,
        lambda zero: (abs(zero) - math.exp(-5000)) ** math.pi,
        lambda zero: math.sqrt((zero - math.exp(-5000)) ** 3),
        lambda zero: 0 * math.log(zero),
        lambda zero: math.acos(1 + zero + math.exp(-5000)),
        lambda zero: math.acosh(1 + zero - math.exp(-5000)),
        lambda zero: 0 * math.atanh(1 + zero),
        lambda zero: 0 * math.gamma(zero),
        lambda zero: 0 / zero,
    ],
)
def test_an_enclosure_on_the_edge_of_a_domain_is_not_within_it(side):
    assert outcome(side) is Outcome.UNDECIDED


@pytest.mark.parametrize(
    "side",
    [
        lambda zero: zero**2 + zero**3,
        lambda zero: math.sqrt(zero * zero + zero**4 / 3),
        lambda zero: math.sqrt(math.sqrt(abs(zero))),
        lambda zero: np.std([zero, 2 * zero]) + np.linalg.norm([zero, 0]),
        lambda zero: np.linalg.svdvals([[0.5, 0], [0, zero]])[1],
    ],
)
def test_what_cannot_be_negative_has_a_root(side):
    assert outcome(side) is Outcome.HOLDS


def test_a_root_behind_its_own_test_is_read():
    claim = v.claim(n=v.integers(1, 9))(
        lambda n: v.gt(math.sqrt(max(math.log(n * n) - 2 * math.log(n), 0)), 1)
    )
    assert certifier(claim).certify({"n": 3}).fails


@pytest.mark.parametrize("n", [2, 3, 4, 7])
def test_a_power_of_a_ball_about_zero_holds_the_powers_of_its_ends(n):
    with Run().active(64):
        power = type(real(0))(flint.arb(0, 0.5)) ** n
        for x in (Fraction(-1, 2), 0, Fraction(1, 2)):
            assert power.fraction(-1) <= x**n <= power.fraction(1) < 1


def test_each_thread_computes_at_its_own_precision():
    before, seen, done = flint.ctx.prec, {}, threading.Event()

    def work(bits):
        with Run().active(bits):
            done.wait(0.05)
            seen[bits] = flint.ctx.prec

    threads = [threading.Thread(target=work, args=(bits,)) for bits in (70, 700)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (seen, flint.ctx.prec) == ({70: 70, 700: 700}, before)


def test_a_panic_in_clarabel_costs_only_the_proof(monkeypatch):
    calls = []

    def panic(*_):
        calls.append(1)
        raise type("PanicException", (BaseException,), {})

    monkeypatch.setattr("clarabel.DefaultSolver", panic)
    cyclic = v.claim(**dict.fromkeys("abc", v.reals(-math.inf, math.inf)))(
        lambda a, b, c: v.ge((a * a + b * b + c * c) ** 2, 3 * (a**3 * b + b**3 * c + c**3 * a))
    )
    assert v.check(cyclic, effort=0.02).verdict in ("supported", "proved")
    assert calls


TYPED = """\
from drotheory import verify as v
def third(n):
    return n / 3

@v.claim(
    n=v.integers(1, 30),
)
def thirds(n):
    return v.eq(third(n) + 0.1 + 0.2, n / 3 + 0.3)

@v.claim(n=v.integers(1, 30))
def no_constant(n):
    return v.ge(n * n, n)

one = v.claim(n=v.integers(1, 30))(lambda n: v.le(n + (1e17 + 0 - 1e17), n))
found = [v.check(thirds).verdict, v.check(no_constant).verdict, v.check(one).verdict]
one = v.claim(n=v.integers(1, 30))(lambda n: v.le(n + (1e17 + 1 - 1e17), n))
print(*found, v.check(one).verdict == "proved", sep="|")
exit()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a terminal")
def test_a_claim_typed_at_a_prompt_is_read(tmp_path):
    pytest.importorskip("readline")
    ours, theirs = os.openpty()
    home = {"HOME": str(tmp_path), "TERM": "dumb", "PYTHON_BASIC_REPL": "1"}
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([sys.executable, "-q"], env=os.environ | home, **ends):
        os.close(theirs)
        os.write(ours, TYPED.encode())
        said = b""
        with contextlib.suppress(OSError):  # how Linux ends a terminal's output
            while more := os.read(ours, 4096):
                said += more
    os.close(ours)
    assert b"proved|proved|proved|False" in said
