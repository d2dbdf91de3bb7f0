"""z3's "unsat", which is the one outside word that the kernel takes, and what it may be told."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import z3

from drotheory.verify.kernel.numbers.facts import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    RING,
    ZERO,
    Clause,
    Fact,
    Polynomial,
)
from drotheory.verify.kernel.obligation import Obligation, certificate

#: For each symbol that is a square root or an absolute value, its square.
Squares = Mapping[int, Polynomial]

TERM_WORK = 3
#: Not "qfnra-nlsat": in z3 5, its step "factor" writes to freed memory if a limit stops it.
NONLINEAR = "simplify", "propagate-values", "solve-eqs", "elim-uncnstr", "tseitin-cnf", "nlsat"
_RELATIONS: dict[frozenset[int], Callable[[Any], Any]] = {
    POSITIVE: lambda f: f > 0,
    NEGATIVE: lambda f: f < 0,
    NONNEGATIVE: lambda f: f >= 0,
    NONPOSITIVE: lambda f: f <= 0,
    ZERO: lambda f: f == 0,
    ANY - ZERO: lambda f: f != 0,
}


@dataclass(frozen=True, eq=False)
class Consequence:
    """A rule and its arguments. The kernel works out what follows from them."""

    rule: str
    needs: tuple[Fact, ...] = ()
    #: The roots whose squares it writes out.
    squares: Squares | None = None
    #: What is squared, if the rule needs no fact.
    base: Polynomial | None = None

    @cached_property
    def fact(self) -> Fact:
        return _RULES[self.rule](self)


def product(f: Fact, g: Fact) -> Consequence:
    return Consequence("product", (f, g))


def square(base: Polynomial, squares: Squares) -> Consequence:
    return Consequence("square", (), squares, base)


def squared(fact: Fact, squares: Squares) -> Consequence | None:
    """None if it would leave no fewer roots."""
    step = Consequence("squared", (fact,), squares)
    return None if step.fact is fact else step


def _product(step: Consequence) -> Fact:
    f, g = step.needs
    return Fact.of(f.polynomial * g.polynomial, frozenset(a * b for a in f.signs for b in g.signs))


def _square(step: Consequence) -> Fact:
    if step.base is None:
        raise ValueError("there is nothing to square")
    return Fact.of(_reduced(step.base * step.base, step.squares or {}), NONNEGATIVE)


def _squared(step: Consequence) -> Fact:
    """From 0 ≤ P < N follows P² < N², which has fewer roots. P is a sum of roots."""
    (fact,), squares = step.needs, step.squares or {}
    f = -fact.polynomial if 1 in fact.signs else fact.polynomial
    signs = NONPOSITIVE if 0 in fact.signs else NEGATIVE
    roots = {p: c for p, c in f.to_dict().items() if c > 0 and _is_of_roots(p, squares)}
    if not roots or len(fact.signs - ZERO) != 1:
        return fact
    P = RING.from_dict(roots)
    return Fact.of(_reduced(P * P - (P - f) ** 2, squares), signs)


_RULES = {"product": _product, "square": _square, "squared": _squared}


def _is_of_roots(powers: tuple[int, ...], squares: Squares) -> bool:
    used = [i for i, power in enumerate(powers) if power]
    return bool(used) and all(i in squares for i in used)


def _reduced(f: Polynomial, squares: Squares) -> Polynomial:
    """f, with the square of each root written out."""
    total = RING.constant(0)
    for powers, c in f.terms():
        kept = tuple(n % 2 if i in squares else n for i, n in enumerate(powers))
        written = (square ** (powers[i] // 2) for i, square in squares.items())
        total += math.prod(written, start=RING.term(c, kept))
    return total


@dataclass(frozen=True)
class Question:
    clauses: tuple[Clause, ...]
    #: Each monomial is taken for an unknown of its own, so only "unsat" carries over.
    is_linear: bool


@certificate
@dataclass(frozen=True)
class Unsat:
    """z3 refuted some of the obligation's clauses, together with consequences of them."""

    question: Question
    z3: "Z3" = field(repr=False)
    consequences: tuple[Consequence, ...] = ()

    @cached_property
    def symbols(self) -> frozenset[int]:
        return frozenset[int]().union(*(f.symbols for c in self.question.clauses for f in c))

    def shows(self, obligation: Obligation, spend: Callable[[float], None]) -> bool:
        given = set(obligation.clauses)
        for step in self.consequences:
            has_squares = (step.squares or {}).items() <= obligation.squares.items()
            if has_squares and all((fact,) in given for fact in step.needs):
                given.add((step.fact,))
        is_refuted = type(self.z3) is Z3 and self.z3.has_refuted(self.question)
        return is_refuted and given.issuperset(self.question.clauses)


class Z3:
    def __init__(self, spend: Callable[[float], None]) -> None:
        self._spend = spend
        self._clause, self._monomial = cache(self._new_clause), cache(self._new_monomial)
        self._refuted: set[Question] = set()

    @cached_property
    def _context(self) -> Any:
        return z3.Context()

    @cached_property
    def _linear(self) -> Any:
        return z3.SimpleSolver(ctx=self._context)

    @cached_property
    def _nonlinear(self) -> Any:
        return z3.Then(*NONLINEAR, ctx=self._context)

    def close(self) -> None:
        """A context takes 17 MB, which a proof would otherwise keep. Its answers stay."""
        self._clause.cache_clear()
        self._monomial.cache_clear()
        for name in ("_linear", "_nonlinear", "_context"):
            vars(self).pop(name, None)

    def has_refuted(self, question: Question) -> bool:
        return question in self._refuted

    def ask(self, question: Question, steps: int, seconds: float, note: Callable[..., None]) -> Any:
        """z3's answer. `note` sees it first, and the solver, for its model and its statistics."""
        formulas = [self._clause(clause, question.is_linear) for clause in question.clauses]
        solver = self._linear if question.is_linear else self._nonlinear.solver()
        # Otherwise z3 takes Ctrl-C for itself, and answers "unknown".
        solver.set(rlimit=steps, timeout=max(math.ceil(1000 * seconds), 1), ctrl_c=False)
        solver.push()
        try:
            for formula in formulas:
                z3.Z3_solver_assert(self._context.ref(), solver.solver, formula.ast)
            note(answer := solver.check(), solver)
        finally:
            solver.pop()
        if answer == z3.unsat:
            self._refuted.add(question)
        return answer

    def symbol(self, i: int) -> Any:
        return z3.Real(f"x{i}", self._context)

    def _new_monomial(self, powers: tuple[int, ...], as_unknown: bool) -> Any:
        used = [i for i, power in enumerate(powers) for _ in range(power)]
        if len(used) > 1 and as_unknown:
            return z3.Real(str(used), self._context)
        return z3.Product([self.symbol(i) for i in used]) if used else z3.RealVal(1, self._context)

    def _new_clause(self, clause: Clause, linearly: bool) -> Any:
        either = [_RELATIONS[f.signs](self._polynomial(f.polynomial, linearly)) for f in clause]
        return z3.Or(either) if len(either) > 1 else either[0]

    def _polynomial(self, f: Polynomial, linearly: bool) -> Any:
        self._spend(TERM_WORK * len(f))
        terms = [
            z3.RealVal(str(c), self._context) * self._monomial(tuple(powers), linearly)
            for powers, c in f.terms()
        ]
        return z3.Sum(terms) if terms else z3.RealVal(0, self._context)
