"""A formula that is not what its body says is found out, and rounding is not taken for that."""

from fractions import Fraction
from math import inf
from types import SimpleNamespace

import numpy as np
import pytest

from drotheory import verify as v
from drotheory.verify.agreement.proofs import objection
from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.statement import Branch, Line, Role, Statement
from drotheory.verify.kernel.formula.terms import VECTOR, term
from drotheory.verify.kernel.reader.formula import axes
from drotheory.verify.second_opinion.dispute import is_exact_on_floats

N, X, C = B.variable("n", is_whole=True), B.variable("x", VECTOR), B.variable("c")
VARIABLES = {"n": v.integers(1, inf), "x": lambda n: v.vectors(n, 0, 1), "c": v.reals(0, 2)}


def over(op, body=lambda x: x, n=N):
    return B.binder(op, B.below(n), lambda i: body(B.entry(X, i)))


def proof_of(claim, lemmas=(), **lines):
    branch = Branch(
        tuple(Line(Role(role), truth) for role, truth in lines.items()),
        variables={"n": {"": N}, "x": {"": X}, "c": {"": C}},
    )
    return SimpleNamespace(statement=Statement(claim, (branch,)), lemmas=lemmas)


def against(claim, **lines):
    return objection(claim, proof_of(claim, **lines), lambda _: (), is_exact_on_floats)


@v.claim(**VARIABLES)
def entries_of_a_small_sum(x, c):
    v.assume(x.sum() <= c)
    return v.le(x, c)


READ = {
    "domain": over("all", lambda x: B.both(B.le(0, x), B.le(x, 1))),
    "premise": B.le(over("sum"), C),
    "defined": B.TRUE,
    "goal": over("all", lambda x: B.le(x, C)),
}
FIRST_FIVE = B.neg(term("larger", B.neg(N), B.number(-5)))
MISREAD = {
    "a sum as a mean": {"premise": B.le(over("mean"), C)},
    "a strict premise": {"premise": B.lt(over("sum"), C)},
    "a premise a little too strong": {"premise": B.le(B.add(over("sum"), Fraction(1, 1000)), C)},
    "a sum of five entries": {"premise": B.le(over("sum", n=FIRST_FIVE), C)},
    "no size 1": {"domain": B.le(2, N)},
    "an open end": {"domain": over("all", lambda x: B.lt(0, x))},
    "a quotient with no meaning": {"defined": B.lt(0, C)},
    "the last entry left out": {"goal": over("all", lambda x: B.le(x, C), B.sub(N, 1))},
    "another side": {"goal": over("all", lambda x: B.le(B.mul(x, x), C))},
    "no goal": {"goal": B.TRUE},
}


def test_a_right_reading_stands():
    assert against(entries_of_a_small_sum, **READ) is None


@pytest.mark.parametrize("fault", MISREAD)
def test_a_misreading_is_shown_by_a_case(fault):
    reason = against(entries_of_a_small_sum, **READ | MISREAD[fault])
    assert reason.startswith("at n = ")


def test_a_lemma_is_compared_too():
    lemma = entries_of_a_small_sum.varied()
    cited = [(lemma, proof_of(lemma, **READ | MISREAD["another side"]))]
    assert "which it uses, at n" in against(entries_of_a_small_sum, lemmas=cited, **READ)


def test_rounding_at_a_tie_is_no_disagreement():
    @v.claim(**VARIABLES)
    def tied(x, c):
        v.assume(x[0] + 0.1 + 0.2 - 0.3 <= c)
        return v.le(x[0], c)

    first = B.entry(X, 0)
    assert against(tied, premise=B.le(first, C), goal=B.le(first, C)) is None


def test_cancellation_is_no_disagreement():
    @v.claim(**VARIABLES)
    def cancels(x, c):
        return v.le((np.exp(10 * c + 5) + x[0]) - np.exp(10 * c + 5), 2)

    large = B.exp(B.add(B.mul(10, C), 5))
    assert against(cancels, goal=B.le(B.add(large, B.neg(large), B.entry(X, 0)), 2)) is None


def test_a_formula_that_cannot_be_compared_proves_nothing():
    unknown = {"goal": B.le(B.variable("y"), C)}
    assert "on only 0 cases" in against(entries_of_a_small_sum, **READ | unknown)


def test_a_sum_that_is_read_as_a_mean_gets_no_proof(monkeypatch):
    @v.claim(n=v.integers(1, inf), x=lambda n: v.vectors(n, 0, 1), budget=300)
    def total(x):
        return v.le(x.sum(), 10**9)

    right = axes.over
    with monkeypatch.context() as patch:
        patch.setattr(axes, "over", lambda op, *rest: right(op.replace("sum", "mean"), *rest))
        result = v.check(total)
        assert result.verdict == "inconclusive"
        assert "the body says" in result.evidence
        with monkeypatch.context() as unchecked:
            unchecked.setattr("drotheory.verify.proving.objection", lambda *_: None)
            stored = v.check(total).to_dict()["proof"]
        with pytest.raises(ValueError, match="the body says"):
            v.recertify_proof(total, stored)
