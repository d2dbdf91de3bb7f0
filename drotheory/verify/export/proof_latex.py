"""A proof as LaTeX: each way in which the claim could fail, and why it cannot."""

from collections.abc import Iterator
from functools import singledispatch
from typing import Any

import numpy as np
from flint import fmpq

from drotheory.verify.export.formula.printed import Formula
from drotheory.verify.export.latex import stated
from drotheory.verify.export.names import typed
from drotheory.verify.export.symbols import Symbols, TooLongToRead, added
from drotheory.verify.kernel.algebra import Coefficients, Identity, Summand, oriented
from drotheory.verify.kernel.boxes import LEAF, Boxes
from drotheory.verify.kernel.cases import Cases, assuming
from drotheory.verify.kernel.gram.cover import GramProof
from drotheory.verify.kernel.numbers.facts import Clause, Fact
from drotheory.verify.kernel.obligation import Obligation, Proof, is_shown
from drotheory.verify.kernel.slopes import Slope
from drotheory.verify.kernel.smt import Unsat
from drotheory.verify.kernel.stored import fingerprint
from drotheory.verify.language.results import Record

MARK = "A proof exported by drotheory, format 1."
MOST_STEPS, MOST_FACTS, MOST_SUMMANDS = 30, 24, 60
#: LaTeX nests lists no deeper than 6, and numbered ones no deeper than 4.
MOST_LEVELS = 3
IN_THE_RECORD = "too long to print, and is in the JSON record"


def proof_latex(result: Record, formula: Formula | None, proof: Proof) -> str:
    lines = [
        f"% {MARK}",
        r"{\sloppy\raggedright",
        f"The claim {typed(result.id)} is proved ({typed(result.evidence)}).",
        *stated(result, formula),
        *(f"It uses the claim {typed(c.id)}, which is proved by itself." for c, _ in proof.lemmas),
    ]
    return "\n".join([*lines, *_steps(proof), r"\par}"]) + "\n"


def _steps(proof: Proof) -> Iterator[str]:
    if proof.statement and proof.derivation is not None:
        from drotheory.verify.export.formula.steps import steps_latex  # which loads sympy

        yield from steps_latex(proof.statement, proof.derivation)
        return
    steps = list({fingerprint(o): (o, evidence) for o, evidence in proof.steps}.values())
    goals = [step for step in steps if not step[0].is_fork]
    if isinstance(proof, GramProof):
        yield (
            "A way to fail is a set of linear conditions on values of functions and on inner "
            "products. Rational multipliers, which are in the JSON record, combine each such set "
            f"to a negative sum of squares. The number of sets is {len(proof.certificates):,}."
        )
    elif not proof.covers:
        yield f"Each of its {proof.parts:,} cases was computed in exact or interval arithmetic."
    elif not goals:
        yield "With its variables taken as symbols, each comparison simplifies to a true one."
    else:
        yield "Cleared of denominators, it could fail only in the following ways."
        if any(isinstance(x, np.ndarray) for o, _ in goals for x in o.values.values()):
            yield "Indices count from 0."
        yield r"\begin{enumerate}"
        yield from (rf"\item {_absurd(Symbols(o), e, 0)}" for o, e in goals[:MOST_STEPS])
        yield r"\end{enumerate}"
    if len(goals) > MOST_STEPS:
        yield f"The other {len(goals) - MOST_STEPS:,} ways are in the JSON record."
    if forks := len(steps) - len(goals):
        yield (
            "The JSON record also shows that each quotient, root and logarithm is defined, and "
            f"that no other branch is reached ({forks:,} certificate{'s' * (forks > 1)})."
        )


def _absurd(symbols: Symbols, evidence: Any, level: int, *, is_brief: bool = False) -> str:
    obligation = symbols.obligation
    known = (
        []
        if is_brief
        else [c for c in dict.fromkeys(obligation.known) if _is_telling(c, obligation)]
    )
    strict = {c[0].name for c in known if len(c) == 1 and 0 not in c[0].signs}
    known = [c for c in known if len(c) > 1 or 0 not in c[0].signs or c[0].name not in strict]
    try:
        supposed = f"Suppose that {symbols.fact(obligation.goal)}"
        given = ", ".join(map(symbols.clause, known[:MOST_FACTS]))
        more = f", and {len(known) - MOST_FACTS} more facts" if len(known) > MOST_FACTS else ""
        supposed += f", where {given}{more}." if given else "."
    except TooLongToRead:
        supposed = f"Suppose that a polynomial of {len(obligation.goal.polynomial):,} terms fails."
    return f"{supposed}\n{_why(evidence, symbols, level)}"


#: How many facts come with the definition of a function, where that is not two.
_DEFINING = {"exp": 3, "log": 3, "abs": 3, "step": 7, "product": 0}


def _is_telling(clause: Clause, obligation: Obligation) -> bool:
    """What the path learnt on defining a root, exp or log goes without saying."""
    last = max((i for fact in clause for i in fact.symbols), default=None)
    _, x = obligation.definitions.get(last, ("", None))  # type: ignore[arg-type]
    if last is None or x is None:
        return last is not None
    first = [c for c in obligation.known if any(last in fact.symbols for fact in c)]
    return clause not in first[: _DEFINING.get(obligation.definitions[last][0], 2)]


def _why(evidence: Any, symbols: Symbols, level: int) -> str:
    try:
        return explained(evidence, symbols, level)
    except TooLongToRead:
        return f"The certificate against this is {IN_THE_RECORD}."


def _listed(items: list[str], level: int) -> str:
    if level >= MOST_LEVELS:
        return "\n".join(rf"\par [{item}]" for item in items)
    return "\n".join([r"\begin{itemize}", *(rf"\item {item}" for item in items), r"\end{itemize}"])


@singledispatch
def explained(evidence: Any, symbols: Symbols, level: int) -> str:
    """Why the obligation of `symbols` is absurd. Register each new class of certificate."""
    kind = typed(type(evidence).__name__)
    return f"A certificate of the kind {kind}, which is in the JSON record, refutes this."


@explained.register
def _(evidence: Unsat, symbols: Symbols, level: int) -> str:
    return "z3 finds that this cannot be."


@explained.register
def _(evidence: Coefficients, symbols: Symbols, level: int) -> str:
    square = "" if evidence.square.is_one() else f" over ${symbols.factor(evidence.square)}^2$"
    return (
        f"Expand this polynomial{square} in each variable's distances from the ends of its range. "
        "No coefficient has the sign that was supposed."
    )


@explained.register
def _(evidence: Identity, symbols: Symbols, level: int) -> str:
    goal = symbols.obligation.goal
    is_named = len(goal.polynomial) > 3 and sum(goal in s.facts for s in evidence.summands) > 1
    naming = f"Let $F = {symbols.polynomial(oriented(goal))}$. " if is_named else ""

    def product(s: Summand) -> str:
        facts = (fact for fact in s.facts if fact.symbols)
        factors = ["F" if is_named and f == goal else symbols.factor(oriented(f)) for f in facts]
        if s.base.is_constant():
            return symbols.times(s.weight * s.base.leading_coefficient() ** 2, r"\,".join(factors))
        square = f"{symbols.factor(s.base)}^2" if len(s.base) > 1 else symbols.factor(s.base**2)
        return symbols.times(fmpq(s.weight), r"\,".join([*factors, square]))

    if len(evidence.summands) > MOST_SUMMANDS:
        raise TooLongToRead
    terms = [*map(product, evidence.summands)]
    zeros = [symbols.factor(g) + symbols.factor(f.polynomial) for g, f in evidence.multiples]
    vanishing = f"and ${added(zeros)} = 0$, but together they expand" if zeros else "but expands"
    return (
        f"{naming}No term of the following sum is negative, and one is positive:\n"
        rf"\par ${added(terms)}$.\par"
        f"\nSo the sum is positive, {vanishing} to $0$."
    )


@explained.register
def _(evidence: Cases, symbols: Symbols, level: int) -> str:
    def case(fact: Fact, part: Any, level: int) -> str:
        return _why(part, symbols.within(assuming(symbols.obligation, fact)), level)

    (_, why), (last, rest) = evidence.cases[0], evidence.cases[-1]
    if len(evidence.cases) == 1:
        return f"So {symbols.fact(last)}.\n{case(last, rest, level)}"
    if len(evidence.cases) == 2 and _is_bound(why):
        return f"By the bounds, {symbols.fact(last)}.\n{case(last, rest, level)}"
    items = [f"If {symbols.fact(f)}: {case(f, part, level + 1)}" for f, part in evidence.cases]
    return f"There are {len(items)} cases.\n{_listed(items, level)}"


def _is_bound(evidence: Any) -> bool:
    """Such as x > 0 from x ≥ 1."""
    return (
        isinstance(evidence, Identity)
        and not evidence.multiples
        and all(s.base.is_one() and len(s.facts) < 2 for s in evidence.summands)
        and len({i for s in evidence.summands for f in s.facts for i in f.symbols}) == 1
    )


@explained.register
def _(evidence: Boxes, symbols: Symbols, level: int) -> str:
    if (n := evidence.cuts.count(LEAF)) == 1:
        return "Interval arithmetic over the whole range contradicts this."
    return f"Bisect the ranges into {n:,} boxes. On each, interval arithmetic contradicts this."


@explained.register
def _(evidence: Slope, symbols: Symbols, level: int) -> str:
    answers, items = iter(evidence.answers), dict[Any, Any]()

    def is_absurd(question: Obligation) -> bool:
        answer = next(answers, None)
        if not question.is_fork:
            text = _absurd(symbols.within(question), answer, level + 1, is_brief=True)
            between = _between(symbols, question)
            items[f"With {between}: {text}" if between else text] = None
        return is_shown(question, answer, lambda _: None)

    evidence.follows(symbols.obligation, is_absurd, lambda _: None)
    t = symbols.symbol(evidence.symbol)
    g = symbols.ratio(-oriented(symbols.obligation.goal), evidence.divisor)
    pivots = " and ".join(f"${t} = {symbols.ratio(*pivot)}$" for pivot in evidence.pivots)
    return (
        f"Let $g({t}) = {g}$, and start from {pivots}. By the mean value theorem, $g$ is too "
        f"small there, or falls on the way to ${t}$. What does not simplify away is:\n"
        f"{_listed([*items], level)}"
        if items
        else f"Let $g({t}) = {g}$. It is large enough at {pivots}, and rises from there."
    )


def _between(symbols: Symbols, question: Obligation) -> str:
    """The ranges of the points that the mean value theorem gives."""
    old = {i for clause in symbols.obligation.clauses for fact in clause for i in fact.symbols}
    facts = [c[0] for c in question.known if len(c) == 1 and c[0].symbols]
    new = {max(f.symbols) for f in facts} - old - question.definitions.keys()
    inner = symbols.within(question)
    return ", ".join(inner.fact(f) for f in dict.fromkeys(facts) if max(f.symbols) in new)
