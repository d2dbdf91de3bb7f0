"""What the exact sums in a claim's runs on floats cost, what they covered, and what they bound."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from numpy.typing import NDArray

from drotheory.verify.language import outcomes
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.expectations import Function, watcher
from drotheory.verify.language.laws import Atoms, Draws, Law
from drotheory.verify.language.relations import Comparison

T = TypeVar("T")

#: Most of a search keeps to so many outcomes. With the second, three atoms reach 100 draws.
FEW_OUTCOMES, MANY_OUTCOMES = 1500, 25_000
#: After so many cases in a row are left out, the claim is taken to have no cheap ones.
PATIENCE = 40
#: In outcomes: the cost of setting up a run and a sum, of a forall's point, and of an evaluation.
PER_RUN, PER_SUM, PER_POINT, PER_EVALUATION = 40, 4, 3, 20


def evaluations(work: int) -> int:
    """What a run with so many outcomes counts for, beyond the one of any run."""
    return (PER_RUN + work) // PER_EVALUATION


class Run:
    """The sums of one run."""

    def __init__(self) -> None:
        self.work = 0
        self.probabilities: list[float] = []
        #: The most draws that were taken from a law of so many atoms.
        self.draws: dict[int, int] = {}
        self.widest = 0

    def summed(self, X: Law, count: int) -> None:
        self.work += PER_SUM + count * (1 + X.width // outcomes.WIDE)
        if X.width > self.widest:
            self.widest = X.width
        if type(X) is Draws:
            k = X.of.count()
            self.draws[k] = max(X.n, self.draws.get(k, 0))

    def visited(self, points: int) -> None:
        self.work += PER_POINT * points

    def event(self, X: Law, weights: NDArray[Any], truths: NDArray[Any], gaps: Any) -> None:
        self.probabilities.append(float((weights * truths).sum() / weights.sum()))

    def sides(self, event: Function) -> Function:
        return event

    def watch(self, evaluate: Callable[[], T], room: float) -> T:
        tokens = watcher.set(self), outcomes.room.set(room)
        try:
            return evaluate()
        finally:
            watcher.reset(tokens[0])
            outcomes.room.reset(tokens[1])


class Sums:
    """The sums of a whole search."""

    def __init__(self) -> None:
        self.are_seen = self.has_events = False
        self.left_out = self._in_a_row = 0
        self._room, self._for_now = FEW_OUTCOMES, 0
        #: Of the cases that met the premises: `Run.draws`, and the atoms of each variable's law.
        self.draws: dict[int, int] = {}
        self.atoms: dict[str, set[int]] = {}
        #: The sides, 0 for the smaller and 1 for the larger, that have always been a probability.
        self._bounded = {0, 1}
        #: Those of them for which some case had a bound that says something.
        self._informed: set[int] = set()

    @property
    def room(self) -> int:
        return max(self._room, self._for_now)

    def allow(self, count: int) -> None:
        self._room = min(max(self._room, count), outcomes.MOST_OUTCOMES)

    @contextmanager
    def allowing(self, count: int = outcomes.MOST_OUTCOMES) -> Iterator[None]:
        before, self._for_now = self._for_now, count
        try:
            yield
        finally:
            self._for_now = before

    def leave_out(self) -> None:
        self.are_seen, self.left_out = True, self.left_out + 1
        self._in_a_row += not self._for_now
        if self._in_a_row >= PATIENCE:
            self._in_a_row = 0
            self.allow(5 * self._room)

    def note(self, run: Run, values: Values, entries: list[Comparison]) -> None:
        """A case that met the premises."""
        if not (run.work or self.are_seen):
            self._bounded.clear()
            return
        self.are_seen, self._in_a_row = True, 0
        self.has_events |= bool(run.probabilities)
        for k, n in run.draws.items():
            self.draws[k] = max(n, self.draws.get(k, 0))
        for name, X in values.items():
            if isinstance(X, Atoms):
                self.atoms.setdefault(name, set()).add(X.count())
        own = [relation for relation in entries if not relation.is_step]
        for relation in own if self._bounded else ():
            self._note_bound(relation, run.probabilities)

    def _note_bound(self, relation: Comparison, probabilities: list[float]) -> None:
        small, large = sides = relation.ordered()
        known = [] if relation.sign == "==" else [*probabilities, *(1 - p for p in probabilities)]
        self._bounded = {i for i in self._bounded if sides[i] in known}
        for i in self._bounded:
            spare = -small if i else large - 1
            if spare < 0 or (spare == 0 and relation.is_strict):
                self._informed.add(i)

    @property
    def is_from_below(self) -> bool:
        """Whether the claim says that a probability is large."""
        return self._bounded == {1}

    @property
    def is_vacuous(self) -> bool:
        """Whether it only ever put a probability under 1 or more, or over 0 or less."""
        # Where both sides were always the probability, as in Pr ≤ 0, there is no telling the bound.
        return self.has_events and len(self._bounded) == 1 and not self._bounded & self._informed
