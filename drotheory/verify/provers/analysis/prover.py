"""Algebra, then the mean value theorem, then enclosures, and then each half of a range."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np
from flint import fmpq

from drotheory.verify.kernel.cases import Cases, assuming
from drotheory.verify.kernel.numbers.calculus import is_function
from drotheory.verify.kernel.numbers.facts import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    POSITIVE,
    RING,
    ZERO,
    Fact,
)
from drotheory.verify.kernel.obligation import Certificate, Obligation, Prover, is_shown
from drotheory.verify.kernel.slopes import Slope
from drotheory.verify.provers.analysis.bisection import by_boxes
from drotheory.verify.provers.analysis.pivots import Line
from drotheory.verify.provers.analysis.sketch import Sketch, needs
from drotheory.verify.provers.by_algebra import by_coefficients, by_completing_squares
from drotheory.verify.provers.squares.prover import BySquares
from drotheory.verify.provers.work import Work

MOST_FREE, MOST_TERMS, MOST_FUNCTIONS = 4, 150, 8
#: How many derivatives may be taken, how many plans tried for each, and how often a range cut.
MOST_DEPTH, MOST_PLANS, MOST_CUTS = 5, 3, 7
FEW_BOXES_WORK, FEW_SQUARES_WORK = 1000, 1500
#: What the solver and the checks of one question take, about.
QUESTION_WORK = 600


class ByAnalysis:
    """`solver` helps to settle what is left when exp and log are taken for mere numbers."""

    def __init__(self, work: Work, solver: Prover) -> None:
        self._work = work
        self._algebra = (by_completing_squares, by_coefficients, solver, self._by_squares)

    def __call__(self, obligation: Obligation) -> Certificate | None:
        used = needs(obligation, obligation.goal.symbols)
        names = [obligation.definitions.get(i, ("",))[0] for i in used]
        functions = names.count("exp") + names.count("log")
        is_small = len(obligation.goal.polynomial) <= MOST_TERMS and names.count("") <= MOST_FREE
        if obligation.is_fork or not is_small or not 0 < functions <= MOST_FUNCTIONS:
            return None
        with np.errstate(all="ignore"), suppress(OverflowError):
            return self._prove(obligation, MOST_DEPTH, MOST_CUTS)
        return None

    def _prove(self, whole: Obligation, depth: int, cuts: int) -> Certificate | None:
        goal, obligation = whole.goal, _bearing(whole)
        if goal.signs == ANY - ZERO:
            sides = [Fact(goal.polynomial, goal.name, signs) for signs in (POSITIVE, NEGATIVE)]
            return Cases.of(sides, lambda s: self._prove(replace(whole, goal=s), depth, cuts))
        self._work.spend(QUESTION_WORK)
        sketch = Sketch(obligation, self._work.spend)
        if sketch.meets(goal):
            return None
        for prover in self._algebra:
            if is_shown(obligation, certificate := prover(obligation), self._work.spend):
                return certificate
        used = needs(obligation, goal.symbols)
        free = frozenset(i for i in used.intersection(sketch.free) if sketch.name(i) != "enclosure")
        if certificate := self._by_boxes(
            obligation, free, FEW_BOXES_WORK / (1 + 3 * whole.is_fork)
        ):
            return certificate
        if not (sketch.count and depth) or goal.signs == ZERO:
            return None
        return self._by_calculus(whole, sketch, free, depth, cuts)

    def _by_calculus(
        self, whole: Obligation, sketch: Sketch, free: frozenset[int], depth: int, cuts: int
    ) -> Certificate | None:
        logs = [i for i in needs(whole, whole.goal.symbols) if sketch.name(i) == "log"]
        lines = [line for t in sorted([*free, *logs]) if (line := Line(sketch, t)).functions]
        plans = sorted((plan for line in lines for plan in line.slopes()), key=lambda p: p[0])
        for _, slope in plans[:MOST_PLANS]:
            with self._work.limited(0.5):
                if answered := self._by_slope(slope, whole, depth - 1, cuts // 2):
                    return answered
        if not lines or whole.is_fork:
            return None
        if certificate := self._by_boxes(
            sketch.obligation, free, self._work.left / (8 if cuts else 2)
        ):
            return certificate
        halves = _halves(sketch, free) if cuts else ()
        return Cases.of(halves, lambda half: self._prove(assuming(whole, half), depth, cuts - 1))

    def _by_squares(self, obligation: Obligation) -> Certificate | None:
        with self._work.at_most(FEW_SQUARES_WORK):
            return BySquares(self._work, most_extra=2)(obligation)
        return None

    def _by_boxes(
        self, obligation: Obligation, free: frozenset[int], units: float
    ) -> Certificate | None:
        with self._work.at_most(units):
            return by_boxes(obligation, free, self._work.spend)
        return None

    def _by_slope(
        self, slope: Slope, obligation: Obligation, depth: int, cuts: int
    ) -> Slope | None:
        answers: list[Certificate | None] = []

        def is_absurd(question: Obligation) -> bool:
            answers.append(
                self._prove(question, min(depth, 1) if question.is_fork else depth, cuts)
            )
            return answers[-1] is not None

        is_proof = slope.follows(obligation, is_absurd, self._work.spend)
        return replace(slope, answers=tuple(answers)) if is_proof else None


def _bearing(obligation: Obligation) -> Obligation:
    """Without what is known of functions that neither the goal nor a free symbol's range has."""
    functions = {i for i, (name, _) in obligation.definitions.items() if is_function(name)}
    facts = [fact for clause in obligation.known for fact in clause if fact.symbols]
    ranges = (fact.symbols for fact in facts if max(fact.symbols) not in functions)
    idle = functions - needs(obligation, obligation.goal.symbols.union(*ranges))
    known = [c for c in obligation.known if all(idle.isdisjoint(fact.symbols) for fact in c)]
    return replace(obligation, known=tuple(known))


def _halves(sketch: Sketch, free: frozenset[int]) -> tuple[Fact, ...]:
    """The two sides of a short number in the middle of the widest range."""
    ranges = {i: (np.min(lo), np.max(hi)) for i in sorted(free) for lo, hi in [sketch.range(i)]}
    i = max(ranges, key=lambda i: ranges[i][1] - ranges[i][0])
    lo, hi = np.clip(np.arcsinh(ranges[i]), -1e3, 1e3)
    lo, hi = max(lo, min(hi, 0) - 2 + min(hi, 0)), min(hi, max(lo, 0) + 2 + max(lo, 0))
    middle, width = np.sinh((lo + hi) / 2), np.sinh(hi) - np.sinh(lo)
    if not 0 < width < 1e100:
        return ()
    cut = Fraction(middle).limit_denominator(int(4 / width) + 1)
    fact = Fact.of(RING.gen(i) - fmpq(cut.numerator, cut.denominator), NONNEGATIVE)
    return ~fact, fact
