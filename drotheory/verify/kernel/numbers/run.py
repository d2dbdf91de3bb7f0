"""The state of one exact run of a body: the branches that it took, and what it may still spend."""

import math
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from drotheory.verify.kernel.forks import Forks
from drotheory.verify.kernel.numbers.precision import precision
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.errors import TooLong, Undecided
from drotheory.verify.language.laws import Kind
from drotheory.verify.language.relations import Comparison

#: Operations and turns of a loop. A loop that only rounding ends would otherwise go on for ever.
MOST_STEPS = 3_000_000
#: What a forall says at one point.
At = Callable[[object], list[Comparison]]


class Unread(BaseException):
    """The body did something that has no exact meaning here. The message says what to write."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        # Compiled code can clear an exception, so the run remembers it.
        if run := current.get(None):
            run.unread = run.unread or self


@dataclass
class Run:
    #: Gives the answers to the comparisons that enclosures cannot decide.
    forks: Forks = field(default_factory=Forks)
    deadline: float = math.inf
    most_steps: int = MOST_STEPS
    #: In a proof, what makes a symbolic number of any other.
    lift: Callable[[object], Any] | None = None
    #: One object for each inexact expression, so that sqrt(2) is known to equal sqrt(2).
    expressions: dict[Hashable, Any] = field(default_factory=dict)
    #: The sides of the latest comparison, if it was a test of equality.
    equality: tuple[Any, Any] | None = None
    #: In a proof: what takes a claim for known at some values.
    use: Callable[[Claim, dict[str, Any]], None] | None = None
    #: In a proof: whether a symbol stands for a whole number. Symbols do not tell which arrays hold
    #: integers, so nothing may depend on it.
    has_wholes: bool = False
    #: What `functools.cache` holds, for each function.
    cached: dict[Hashable, dict[Hashable, object]] = field(default_factory=dict)
    has_arrays: bool = False
    #: Whether the body made an array of objects, whose bools NumPy adds by another rule.
    has_objects: bool = False
    #: Whether it added or multiplied two truths. Python makes an int of that, and NumPy a bool.
    has_unsure_truths: bool = False
    #: Gives the kinds of law whose order of draws plays no part in the claim.
    free_of_order: Callable[[], frozenset[Kind]] = frozenset
    #: How many foralls over infinitely many points it has met, and those that it took for true.
    foralls: int = 0
    owed: set[int] = field(default_factory=set)
    #: In the proof of one of those: gives what it says at any point, or None to probe it.
    on_forall: Callable[[Domain, At], list[Comparison] | None] | None = None
    #: Whether it only probed a forall, or could only enclose the sum of a law's masses.
    is_partial: bool = False
    unread: Unread | None = None
    steps: int = 0
    #: Those comparisons so far. A run that has any is only one of several paths.
    answers: dict[Hashable, bool] = field(default_factory=dict)

    def step(self) -> None:
        self.steps += 1
        if self.steps > self.most_steps or (
            not self.steps % 256 and time.monotonic() > self.deadline
        ):
            raise TooLong

    def branch(self, question: Hashable) -> bool:
        """Answer an undecidable comparison. A later run takes the other answer."""
        if self.lift:
            raise Undecided
        if question not in self.answers:
            # A question names the objects of one run, so the forks cannot compare it.
            self.answers[question] = self.forks.choose(None, lambda: (False, True))
        return self.answers[question]

    @contextmanager
    def active(self, bits: int) -> Iterator[None]:
        token = current.set(self)
        try:
            with precision(bits):
                yield
        finally:
            current.reset(token)
            if self.unread:
                raise self.unread


current: ContextVar[Run] = ContextVar("run")
