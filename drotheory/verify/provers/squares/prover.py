"""Choosing facts and degrees for sums of squares, cheapest first."""

import heapq
import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from drotheory.verify.kernel.cases import Cases, assuming, possible
from drotheory.verify.kernel.numbers.facts import (
    ANY,
    NEGATIVE,
    POSITIVE,
    ZERO,
    Fact,
    Polynomial,
    Quotient,
)
from drotheory.verify.kernel.obligation import Certificate, Obligation, Prover
from drotheory.verify.provers import lemmas
from drotheory.verify.provers.squares.problem import Problem
from drotheory.verify.provers.squares.program import Block, Program, iteration_work
from drotheory.verify.provers.squares.rounding import Square, rounded
from drotheory.verify.provers.squares.shapes import UNIT, Shapes, TooLarge
from drotheory.verify.provers.squares.terms import MOST_DEGREE
from drotheory.verify.provers.work import Work

MOST_TERMS, MOST_FACES, MOST_DEPTH, MOST_CLAUSES = 1500, 5, 4, 3
#: Past this many symbols, few monomials of a degree can be of use.
FEW_SYMBOLS = 8
#: What a program takes, if it has a solution.
ITERATIONS = 35


class BySquares:
    """`most_extra` is how far a certificate's degree may exceed the goal's.

    `for_corners` is tried first on the degenerate cases that a certificate leaves out.
    """

    def __init__(self, work: Work, most_extra: int = 4, for_corners: Prover | None = None) -> None:
        self._work, self._most_extra = work, most_extra
        self._for_corners = for_corners or (lambda _: None)

    def __call__(self, obligation: Obligation) -> Certificate | None:
        facts = [fact for clause in obligation.clauses for fact in clause]
        if obligation.is_fork or not 0 < len(obligation.goal.polynomial) <= MOST_TERMS:
            return None
        if any(fact.polynomial.total_degree() > MOST_DEGREE for fact in facts):
            return None
        self._work.spend(len(facts))
        steps, obligation = lemmas.plain(obligation)
        certificate = self._by_clauses(obligation)
        return certificate and lemmas.after(steps, certificate)

    def _by_clauses(self, obligation: Obligation) -> Certificate | None:
        """Failing a proof at once, one for each sign of an absolute value."""
        given, symbols = set(obligation.clauses), obligation.goal.symbols
        open_ = [c for c in obligation.known if given.isdisjoint((fact,) for fact in c)]
        open_ = [c for c in open_ if any(max(f.symbols, default=-1) in symbols for f in c)]
        if not 0 < len(open_) <= MOST_CLAUSES:
            return self._prove(obligation, 0)
        with self._work.limited(0.1):
            if certificate := self._prove(obligation, 0):
                return certificate
        return Cases.of(open_[0], lambda fact: self._by_clauses(assuming(obligation, fact)))

    def _prove(self, obligation: Obligation, depth: int) -> Certificate | None:
        goal = obligation.goal

        def aiming(fact: Fact) -> Certificate | None:
            return self._prove(replace(obligation, goal=fact), depth)

        if goal.signs == ANY - ZERO:
            sides = [Fact(goal.polynomial, goal.name, signs) for signs in (POSITIVE, NEGATIVE)]
            return Cases.of(sides, aiming)
        if goal.signs == ZERO:
            sides = [Fact(goal.polynomial, goal.name, ANY - s) for s in (POSITIVE, NEGATIVE)]
            return Cases.of(sides[:1], aiming) or Cases.of(sides[1:], aiming)
        for problem, program in self._programs(obligation):
            if squares := self._solved(problem, program):
                return self._without_doubts(obligation, *problem.identity(squares), depth)
        return None

    def _without_doubts(
        self, obligation: Obligation, certificate: Certificate, doubts: Sequence[Fact], depth: int
    ) -> Certificate | None:
        """Where the goal's multiplier may vanish, that case needs a proof of its own."""
        for fact in doubts:
            cases = [(fact, certificate)]
            if 0 in possible(obligation, fact):
                zero = Fact(fact.polynomial, fact.name, ZERO)
                if depth == MOST_DEPTH or possible(obligation, fact) == ZERO:
                    return None
                corner = assuming(obligation, zero)
                if not (other := self._for_corners(corner) or self._prove(corner, depth + 1)):
                    return None
                cases.append((zero, other))
            certificate = Cases(tuple(cases))
        return certificate

    def _programs(self, obligation: Obligation) -> Iterator[tuple[Problem, Program]]:
        """Each ladder climbs in size. The cheapest next rung of any is tried first."""
        degrees = _degrees(obligation)
        ladders = [
            self._pruned(shapes.problem, ladder)
            for facts in lemmas.selections(obligation, degrees, UNIT)
            for shapes in [Shapes(Problem(facts), degrees, self._work.spend)]
            for ladder in self._ladders(shapes)
        ]
        for cost, problem, program in heapq.merge(*ladders, key=lambda rung: rung[0]):
            if cost < self._work.left:
                yield problem, program

    def _ladders(self, shapes: Shapes) -> Iterator[Iterator[list[Block]]]:
        problem = shapes.problem
        yield (shapes.dense(*rung) for rung in shapes.rungs(self._most_extra))
        if len(problem.symbols) > 4 and not (
            shapes.is_graded and len(problem.symbols) <= FEW_SYMBOLS
        ):
            yield itertools.islice(shapes.grown(0, [(0,)]), 4)
            if self._most_extra:
                seeds = [(0,), *((0, k) for k in problem.signs.values())]
                yield itertools.islice(shapes.grown(1, seeds), 3)
            if self._most_extra > 1:
                yield itertools.islice(shapes.grown(2, [(0,)]), 3)

    def _pruned(
        self, problem: Problem, ladder: Iterator[list[Block]]
    ) -> Iterator[tuple[float, Problem, Program]]:
        with suppress(TooLarge):
            for blocks in ladder:
                if not any(block.is_anchor for block in blocks):
                    continue
                program = self._program(problem, blocks)
                if program.is_anchored:
                    cost = ITERATIONS * iteration_work(program.blocks, len(program.rows))
                    yield cost, problem, program
                    if 2 * cost > self._work.left:
                        return

    def _program(self, problem: Problem, blocks: list[Block]) -> Program:
        program = Program(blocks, problem.group.least, self._work.spend)
        fewer = program.pruned()
        return program if fewer == blocks else Program(fewer, problem.group.least, self._work.spend)

    def _solved(self, problem: Problem, program: Program) -> list[Square] | None:
        """Where the claim is tight every square vanishes, and rounding must keep it so."""
        for _ in range(MOST_FACES):
            if not (program.is_anchored and (solution := program.solve())):
                return None
            if squares := rounded(program, solution[0], self._work.spend):
                return squares
            blocks = program.face(*solution)
            if blocks == program.blocks or not blocks:
                return None
            program = self._program(problem, blocks)
        return None


def _degrees(obligation: Obligation) -> Mapping[int, int]:
    """The degree of each root or absolute value, as a function of the other symbols."""
    degrees: dict[int, int] = {}

    def of(f: Polynomial) -> int:
        return max(
            (sum(int(n) * degrees.get(i, UNIT) for i, n in enumerate(p) if n) for p in f.monoms()),
            default=0,
        )

    for i, (name, x) in sorted(obligation.definitions.items()):
        if isinstance(x, Quotient) and name.startswith(("abs", "root")):
            degrees[i] = (of(x.above) - of(x.below)) // int(name.partition(" ")[2] or 1)
    return degrees
