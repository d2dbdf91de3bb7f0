"""A claim as one statement: a branch for each way through its body."""

import dis
import traceback
from functools import partial
from typing import Any, NoReturn

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.statement import SHOWN, Branch, Line, Role, Statement
from drotheory.verify.kernel.numbers.run import Run, Unread
from drotheory.verify.kernel.reader.formula import relations, scene
from drotheory.verify.kernel.reader.formula.scene import Frame, Scene, refuse
from drotheory.verify.kernel.reader.formula.variables import Variable
from drotheory.verify.kernel.reader.formula.world import FormulaWorld
from drotheory.verify.kernel.reader.objects import is_read, stopped_at
from drotheory.verify.kernel.reader.state import State
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.space import Dependent
from drotheory.verify.language.errors import NoFormula, Rejected, TooLong, Undecided, Unprovable

MOST_STEPS, BITS = 200_000, 128


def statement_of(claim: Claim) -> Statement:
    """Raises NoFormula, with the line and the cause, where the body has no one formula."""
    scenes = _scenes(claim, {})
    branches = tuple(Branch(s.lines, s.choices, s.variables, s.shapes) for s in scenes)
    functions = {name: f for s in scenes for name, f in s.functions.items()}
    unused = {lemma: why for s in scenes for lemma, why in s.unused.items()}
    return Statement(claim, branches, functions, unused)


def _scenes(claim: Claim, lemmas: dict[Claim, list[Scene] | None]) -> list[Scene]:
    if claim.tolerance is not None:
        raise NoFormula("a claim with a tolerance runs on floats only", claim.place)
    lemmas[claim] = None  # so that a claim that uses itself ends
    state = State(claim.parts)
    found: list[Scene] = []
    rejected: list[Scene] = []
    try:
        with Run(most_steps=MOST_STEPS).active(BITS):
            for forks in scene.every_path():
                now = Scene(claim, [Frame(forks)], partial(_of_lemma, lemmas))
                (found if _along(now, state) else rejected).append(now)
    except (Unread, Unprovable, Undecided, TooLong, Exception) as stop:
        raise NoFormula(_reason(stop), stopped_at(stop) or claim.place) from stop
    if not any(line.role in (Role.GOAL, Role.STEP) for now in found for line in now.lines):
        raise NoFormula("no case meets the premises and gives a relation", claim.place)
    for now in rejected:
        if _has_its_own_conditions(now, found):
            now.frames[0].events.append(Line(Role.PREMISE, B.FALSE, now.lines[-1].place))
            found.append(now)
    return found


def _has_its_own_conditions(now: Scene, others: list[Scene]) -> bool:
    """Whether a path that fails a premise must be shown to get that far without an error."""
    k = max((k + 1 for k, line in enumerate(now.lines) if line.role in SHOWN), default=0)
    return k > 0 and all(other.lines[:k] != now.lines[:k] for other in others)


def _of_lemma(lemmas: dict[Claim, list[Scene] | None], claim: Claim) -> list[Scene] | None:
    if claim not in lemmas:
        try:
            lemmas[claim] = _scenes(claim, lemmas)
        except NoFormula:
            return None
    return lemmas[claim]


def _no_enclosure(_: object) -> NoReturn:
    refuse("this constant has no formula: write it with sqrt, exp and log")


def _along(now: Scene, state: State) -> bool:
    """Read one path. False if no case takes it."""
    token = scene.active.set(now)
    try:
        with Run(most_steps=MOST_STEPS, lift=_no_enclosure, has_arrays=True).active(BITS):
            _read(now.claim, FormulaWorld(state))
    except Rejected:
        return False
    except Exception as error:
        if len(now.frames) > 1 or not _is_raised_by_the_body(error):
            raise
        scene.record(Line(Role.DEFINED, B.FALSE, stopped_at(error)))
    finally:
        scene.active.reset(token)
    if len(now.frames) > 1:
        refuse("an error within a loop was passed over: test for the case with `if`")
    return True


def _read(claim: Claim, world: FormulaWorld) -> None:
    values: dict[str, Any] = {}
    scene.active.get().admit = world.admit
    for name, declared in claim.variables.items():
        domain = declared
        if isinstance(declared, Dependent):
            domain = Dependent.__call__(declared, values, world.admit)
        if not isinstance(domain, Domain):
            refuse(f"the domain of {name} has no formula: use v.reals, v.integers or v.vectors")
        values[name] = domain.symbolic(Variable(name, world.admit))
    for name, compute in claim.computed.items():
        values[name] = compute(values, world.admit)
    relations.state(Role.GOAL, claim.body(values, world.admit))
    scene.active.get().require_unchanged()


def _is_raised_by_the_body(error: Exception) -> bool:
    *_, (frame, _) = traceback.walk_tb(last := error.__traceback__)
    while last and last.tb_next:
        last = last.tb_next
    step = dis.opname[frame.f_code.co_code[last.tb_lasti]] if last else ""
    return is_read(frame) and step == "RAISE_VARARGS"


def _reason(stop: BaseException) -> str:
    if isinstance(stop, TooLong | RecursionError):
        return "the formula is too long: loop over range(T) for a variable T"
    if isinstance(stop, Undecided):
        return "this constant has no formula: write it with sqrt, exp and log"
    if isinstance(stop, TypeError) and "argument" in (said := str(stop).partition("() ")[2]):
        return f"this call has no formula with all its options: it {said}"
    if isinstance(stop, Exception):
        return f"this line has no formula as it is written ({type(stop).__name__}: {stop})"
    return str(stop)
