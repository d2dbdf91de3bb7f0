"""The best cases that a search has decided."""

import math
import operator

from drotheory.verify.language.domains.space import Space
from drotheory.verify.language.results import Arithmetic, Decision, Outcome
from drotheory.verify.search.simplicity import complexity
from drotheory.verify.search.trial import Trial


class Findings:
    def __init__(self, space: Space) -> None:
        self._space = space
        #: Witnesses: the easiest to read, and the one that fails by the most.
        self.simplest: Decision | None = None
        self.worst: Decision | None = None
        #: The case that holds by the least, and one that fails on floats and is undecided.
        self.tightest: Decision | None = None
        self.suspect: Decision | None = None
        #: Of the cases too dear for exact numbers, the one that holds by the least on floats.
        self.closest: Decision | None = None
        self.touches_zero = False
        #: How many cases failed under a forall that was not proved there.
        self.unpaid = 0
        #: About how many outcomes were summed for the dearest witness.
        self.witness_work = 0
        #: The cases in which floats fail by the largest share, where exact numbers did not.
        self.overruled: list[Trial] = []

    def record(self, new: Decision) -> None:
        if new.fails:
            # Among equals the first is kept, unless Hypothesis is shrinking values of its own.
            simpler = operator.le if self._space.pinned else operator.lt
            if self.simplest and _is_certified(new) != _is_certified(self.simplest):
                if _is_certified(new):
                    self.simplest = self.worst = new
                return
            if self.simplest is None or simpler(complexity(new), complexity(self.simplest)):
                self.simplest = new
            if self.worst is None or new.margin.gap < self.worst.margin.gap:
                self.worst = new
        elif new.outcome in (Outcome.HOLDS, Outcome.TIE):
            self.touches_zero |= new.margin.slack == math.inf
            if self.tightest is None or new.margin.slack < self.tightest.margin.slack:
                self.tightest = new


def _is_certified(decision: Decision) -> bool:
    return decision.case is not None and decision.case.arithmetic is not Arithmetic.NUMERICAL
