"""The limit on the outcomes of an exact sum, which nested sums share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from drotheory.verify.language.errors import TooManyOutcomes
from drotheory.verify.language.relations import stated

#: A sum inside another counts once for each outcome of the outer one.
MOST_OUTCOMES = 200_000
#: An outcome counts once more for each so many numbers that it holds.
WIDE = 200

#: The most outcomes that the next sum may have.
room: ContextVar[float] = ContextVar("room", default=MOST_OUTCOMES)
#: In a check: gives the kinds of law whose order of draws the claim's formula ignores.
free_of_order: ContextVar[Callable[[], frozenset[tuple[str, ...]]]] = ContextVar(
    "free_of_order", default=frozenset
)


class PastLimit(TooManyOutcomes, ValueError):
    """Outside a check there is no case to leave out, so it is an ordinary error."""


def is_checking() -> bool:
    """Whether the engine is running a claim's body."""
    return stated.get(None) is not None


def check_room(count: int, width: int, advice: str = "") -> None:
    if count * (1 + width // WIDE) > room.get():
        many = f"{count:,}" if count < 10**12 else "over 10^12"
        wide = f" of {width:,} numbers" if width >= WIDE else ""
        reason = f"{many} outcomes{wide} are past the limit of {int(room.get()):,} here{advice}"
        raise (TooManyOutcomes if is_checking() else PastLimit)(reason)


@contextmanager
def at_most(outcomes: float) -> Iterator[None]:
    """Lowers the limit: for the sums inside another, or for a search that wants cheap cases."""
    token = room.set(min(outcomes, room.get()))
    try:
        yield
    finally:
        room.reset(token)
