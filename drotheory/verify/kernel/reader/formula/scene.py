"""One way through a body: its lines so far, its forks, and the arbitrary turns that it is in."""

import operator
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, NamedTuple, NoReturn

from drotheory.verify.kernel.forks import STRAYED, Forks
from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.statement import GIVEN, Line, Role
from drotheory.verify.kernel.formula.terms import Term
from drotheory.verify.kernel.numbers.run import Unread
from drotheory.verify.kernel.reader.formula import linear
from drotheory.verify.kernel.reader.objects import OURS, is_read
from drotheory.verify.language.blame import Place
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.errors import Rejected

MOST_PATHS = 64
MAY_STOP = "a premise in a generator that may stop early has no formula: state it before"
_TOO_MANY = (
    f"there are more than {MOST_PATHS} ways through these tests: "
    "write max, min, abs or np.where in place of `if`, and `for` in place of `while`"
)


def refuse(reason: str) -> NoReturn:
    raise Unread(reason)


def every_path() -> Iterator[Forks]:
    """Through the body, or through one turn. The same code must be run for each."""
    forks = Forks(MOST_PATHS, _TOO_MANY, Unread)
    for done, _ in enumerate(forks):
        if done == MOST_PATHS:
            refuse(_TOO_MANY)
        yield forks
        if not forks.is_at_its_end:
            refuse(STRAYED)


class Test(NamedTuple):
    truth: Term
    answer: bool


@dataclass
class Frame:
    """A path through the body itself, or through one arbitrary turn."""

    forks: Forks
    events: list[Line | Test] = field(default_factory=list)
    known: set[Term] = field(default_factory=set)
    bounds: list[linear.Bound] = field(default_factory=list)
    #: The iterators that were made here, by id. No other frame may take from them.
    iterators: dict[int, Any] = field(default_factory=dict)

    def learn(self, truth: Term) -> None:
        self.known.update(truth.args if truth.op == "and" else (), [truth])
        self.bounds += linear.bounds(truth)


@dataclass
class Scene:
    claim: Claim
    frames: list[Frame]
    #: The scenes of another claim, one for each of its branches. None if it has no formula.
    scenes_of: Callable[[Claim], "list[Scene] | None"]
    choices: dict[str, Any] = field(default_factory=dict)
    variables: dict[str, dict[str, Term]] = field(default_factory=dict)
    shapes: dict[Term, tuple[Term, ...]] = field(default_factory=dict)
    #: For each variable of `v.functions`, the law of the samples that it takes.
    samples: dict[Term, Any] = field(default_factory=dict)
    #: As `Statement.functions`.
    functions: dict[str, Callable[..., Any]] = field(default_factory=dict)
    #: As `Statement.unused`.
    unused: dict[Claim, str] = field(default_factory=dict)
    #: What stands for an object of the user's.
    admit: Callable[[Any], Any] = field(init=False)
    #: Why a turn may state no premise, where the body may not take every turn, as with `any`.
    skips: str = ""
    #: Whether the body may go on with an infinity where one of its DEFINED lines fails.
    has_infinities: bool = False
    #: An array with no axes is read as a number. Only `+=` and isinstance tell them apart.
    has_cells: bool = False
    tells_cells: bool = False
    #: By id, each list that was read as a copy where Python keeps the list itself, with that copy.
    copied: dict[int, tuple[list[Any], list[Any]]] = field(default_factory=dict)

    def note_copied(self, x: object) -> None:
        if isinstance(x, list | tuple) and id(x) not in self.copied:
            if isinstance(x, list):
                self.copied[id(x)] = x, list(x)
            for part in x:
                self.note_copied(part)

    def require_unchanged(self) -> None:
        for x, copy in self.copied.values():
            if len(x) != len(copy) or any(map(operator.is_not, x, copy)):
                refuse("a list changes after a relation or a comprehension took it: give a copy")

    def note_cells(self, *, made: bool = False, told: bool = False) -> None:
        """In either order, since a loop's next turn comes after both."""
        self.has_cells |= made
        self.tells_cells |= told
        if self.has_cells and self.tells_cells:
            refuse("`+=` may change an array of no axes in place: write x = x + y")

    @property
    def lines(self) -> tuple[Line, ...]:
        return tuple(x for x in self.frames[0].events if isinstance(x, Line))


active: ContextVar[Scene] = ContextVar("scene")


def in_a_turn() -> bool:
    return len(active.get().frames) > 1


@contextmanager
def skipping(reason: str) -> Iterator[None]:
    now = active.get()
    before, now.skips = now.skips, reason
    yield
    now.skips = before


def place() -> Place:
    """The innermost line of the user's that is being run."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if is_read(frame) and not frame.f_builtins[OURS]:
            return Place(frame.f_code.co_filename, frame.f_lineno)
        frame = frame.f_back
    return active.get().claim.place


def is_evident(truth: Term, *, everywhere: bool = False) -> bool:
    """By what is known here. With `everywhere`, by what is known outside all turns."""
    frames = active.get().frames[: 1 if everywhere else None]
    if any(truth in frame.known for frame in frames):
        return True
    return linear.is_evident(truth, [x for frame in frames for x in frame.bounds])


def decide(truth: Term, *, everywhere: bool = False) -> bool:
    """Fork. With `everywhere` it is the whole body that forks, and not the turn that it is in."""
    for answer, fact in ((True, truth), (False, B.negated(truth))):
        if is_evident(fact, everywhere=everywhere):
            return answer
    frames = active.get().frames
    frame = frames[0 if everywhere else -1]
    answer = frame.forks.choose(truth, lambda: (True, False))
    fact = truth if answer else B.negated(truth)
    frame.learn(fact)
    is_whole_body = frame is frames[0]
    frame.events.append(Line(Role.PREMISE, fact, place()) if is_whole_body else Test(truth, answer))
    return answer


def record(line: Line) -> None:
    scene = active.get()
    frame = scene.frames[-1]
    if line.role is not Role.GOAL and line.truth is B.TRUE:
        return
    if line.role is Role.PREMISE and scene.skips and (in_a_turn() or scene.skips != MAY_STOP):
        refuse(scene.skips)
    if line.role in GIVEN and not in_a_turn() and is_evident(B.negated(line.truth)):
        raise Rejected
    said = (x for f in scene.frames for x in f.events if isinstance(x, Line))
    if line.role in (Role.DEFINED, Role.LEMMA) and any(
        (x.role, x.truth) == (line.role, line.truth) for x in said
    ):
        return
    frame.events.append(line)
    if line.role in GIVEN:
        frame.learn(line.truth)


def add(role: Role, truth: Term, source: Claim | str | None = None) -> None:
    record(Line(role, truth, place(), source))
