"""A narrower range or a true hint costs no proof, and a proof that stops says where and why."""

import math

import numpy as np
import pytest

from drotheory import verify as v
from drotheory.verify.kernel.witness import Certifier
from drotheory.verify.provers.strategy import Strategy

INF = math.inf
EVERY, FEW = v.integers(1, INF), v.integers(2, 8)


def attempt(claim):
    """The provers alone, so that no search hides a false proof."""
    return Strategy(Certifier(claim, claim.space()), claim.budget, INF).prove()


def log_sum_exp(size, c):
    return v.claim(n=size, x=lambda n: v.vectors(n, -20, 20))(
        lambda n, x: v.le(np.log(np.exp(x).sum()), x.max() + c * math.log(n))
    )


def bhatia_davis(size, c):
    return v.claim(n=size, x=lambda n: v.vectors(n, 0, 1))(
        lambda x: v.le(x.var(), c * (x.max() - x.mean()) * (x.mean() - x.min()))
    )


def bhatia_davis_by_the_range(size, c):
    return v.claim(n=size, x=lambda n: v.vectors(n, 0, 1))(
        lambda x: v.le(x.var(), c * x.mean() * (1 - x.mean()))
    )


BOUNDS = [log_sum_exp, bhatia_davis, bhatia_davis_by_the_range]


@pytest.mark.parametrize("size", [EVERY, FEW, v.integers(7, 8)], ids=str)
@pytest.mark.parametrize("bound", BOUNDS)
def test_what_is_proved_for_every_size_is_proved_for_a_few(bound, size):
    assert attempt(bound(size, 1)).proof


@pytest.mark.parametrize("bound", BOUNDS)
def test_its_near_miss_is_not(bound):
    assert not attempt(bound(FEW, 0.99)).proof


@v.claim(a=v.reals(-INF, INF))
def tangent(a):
    return v.ge(v.exp(a), 1 + a)


@v.claim(a=v.reals(0, 0.5))
def narrow(a):
    return v.le(a * a, a / 2)


@v.claim(a=v.reals(0, 1))
def unproved(a):
    return v.le(math.gamma(a + 1), 1.1)


@v.claim(m=EVERY, z=lambda m: v.vectors(m, -INF, INF))
def below_the_maximum(z):
    return v.le(z.mean(), z.max())


HINTS = {
    "of no use": lambda x: v.use(tangent, a=x[0]),
    "at each entry": lambda x: v.use(tangent, a=x),
    "outside its domain": lambda x: v.use(narrow, a=x[0]),
    "not proved": lambda x: v.use(unproved, a=x[0]),
    "of any size": lambda x: v.use(below_the_maximum, m=len(x), z=x),
}


@pytest.mark.parametrize("size", [EVERY, FEW, v.integers(3, 3)], ids=str)
@pytest.mark.parametrize("name", HINTS)
def test_a_true_hint_costs_no_proof(name, size):
    hint = HINTS[name]

    @v.claim(n=size, x=lambda n: v.vectors(n, 0, 1))
    def claim(n, x):
        hint(x)
        return v.le(x.sum() ** 2, n * (x @ x))

    assert attempt(claim).proof


def special(n, x):
    y = x / 2
    z = math.gamma(1 + y[0])
    return v.le(z, 1.1)


def in_place(n, x):
    w = x / 2
    for _ in range(n):
        w -= 0 * x
    return v.le(w, 1)


def undefined(n, x):
    y = 1 / (901 - x.sum())
    return v.le(0 * y, 1)


def bad_step(n, x):
    v.step(v.le(x.sum(), 900))
    return v.le(x.sum(), 901)


def bad_goal(n, x):
    total = x.sum()
    return v.le(total, 900)


@v.claim(m=EVERY, z=lambda m: v.vectors(m, 0, 1))
def at_most_900(z):
    return v.le(z.sum(), 900)


def bad_lemma(n, x):
    v.use(at_most_900, m=n, z=x)
    return v.le(x.sum(), 900)


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        (special, 2, "gamma"),
        (in_place, 3, "in place"),
        (undefined, 1, "defined: say what is needed with v.assume"),
        (bad_step, 1, "this step: split it"),
        (bad_goal, 2, "state steps to it with v.step"),
        (bad_lemma, 2, "at_most_900, which it uses, is not proved"),
    ],
)
def test_a_stopped_proof_names_its_line_and_its_cause(body, line, cause, monkeypatch):
    monkeypatch.setattr(Strategy, "_sizes", lambda _: range(1, 3))
    found = attempt(v.claim(n=EVERY, x=lambda n: v.vectors(n, 0, 1))(body))
    assert not found.proof
    assert found.unproved.startswith(f"test_hints.py, line {body.__code__.co_firstlineno + line}: ")
    assert cause in found.unproved
