"""Where an attempt at a proof stopped, and how to say so."""

from dataclasses import dataclass

from drotheory.verify.kernel.numbers.path import Path
from drotheory.verify.kernel.numbers.run import Unread
from drotheory.verify.kernel.obligation import Obligation
from drotheory.verify.kernel.reader.reading import Reader
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.errors import TooLong, Undecided, Unprovable


@dataclass(frozen=True)
class Gap:
    """With no obligation, symbols could not follow the body."""

    path: Path
    values: Values
    obligation: Obligation | None = None
    stop: BaseException | None = None

    def reason(self, reader: Reader, lack: str) -> str:
        """`lack` says what was missing for an obligation."""
        if self.stop:
            return f"{reader.place(self.stop)}: {self._stopped_by(lack)}"
        if not self.obligation:
            return "a case with a tolerance is only tested"
        goal = self.obligation.goal
        n, degree = len(goal.symbols), goal.polynomial.total_degree()
        return f"{lack} a comparison of degree {degree} in {n} unknown{'s' * (n != 1)}"

    def _stopped_by(self, lack: str) -> str:
        if self.obligation:
            return f"{lack} whether this is {self.stop}"
        if isinstance(self.stop, Unread | Unprovable):
            return str(self.stop)
        if isinstance(self.stop, Undecided):
            return "enclosures cannot decide this"
        if isinstance(self.stop, TooLong):
            return "the run is too long"
        return f"on symbols this raises {type(self.stop).__name__}: {self.stop}"
