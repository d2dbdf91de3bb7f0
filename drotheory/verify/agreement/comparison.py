"""One case, as the untouched body and the formula each take it."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx

from drotheory.verify.agreement.costs import foreseen, has_samples, toll
from drotheory.verify.agreement.rounding import BITS, Enclosed
from drotheory.verify.kernel.formula.build import within
from drotheory.verify.kernel.formula.evaluate import Floats, Model
from drotheory.verify.kernel.formula.statement import Branch, Line, Role, Statement
from drotheory.verify.kernel.formula.terms import LAWS, Term, element, term
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.errors import Rejected, TooLong, Undecided
from drotheory.verify.language.forall import Every
from drotheory.verify.language.notation import plain
from drotheory.verify.language.relations import comparisons

#: Sides agree within this share of their size, or of 1, beyond what rounding could do to them.
CLOSE = 1e-7
MOST_STEPS = 12_000
#: Whatever stops either run leaves no opinion.
STOPS = (Undecided, TooLong, Exception)
_OPS = {"<=": "le", ">=": "le", "<": "lt", ">": "lt", "==": "eq"}
_SIGNS = {"le": "≤", "lt": "<", "eq": "="}


class Entry(NamedTuple):
    op: str
    small: Any
    large: Any

    def __str__(self) -> str:
        return f"{float(self.small):.9g} {_SIGNS[self.op]} {float(self.large):.9g}"


class Differs(BaseException):
    """The message says how."""


class Beside:
    def __init__(
        self,
        statement: Statement,
        lemmas: Collection[Claim],
        is_exact_on_floats: Callable[[Values], bool | None],
        *,
        is_proved: bool,
    ) -> None:
        """`is_proved` if the proof was of this formula, so that its lines must all be true."""
        self._statement, self._lemmas, self._is_proved = statement, lemmas, is_proved
        self._is_exact_on_floats = is_exact_on_floats
        self._returned: list[Any] = []
        #: The points at which the body took each `v.forall` that it returned. None if it has none.
        self._probed: list[Any] | None = None
        self._sampled = [*filter(has_samples, statement.branches)]
        self.toll = max(map(toll, statement.branches), default=0)
        self.most_steps = MOST_STEPS
        self._constants: dict[int, list[Entry]] = {}
        self._claim = statement.claim.varied(self._keep)
        #: What the comparisons have cost, in a formula's steps, and what last stopped one.
        self.steps, self.stop = 0.0, ""
        #: How many clear differences were put down to the rounding in the body.
        self.excused = 0
        #: Whether a case was left out for its length.
        self.has_skipped = False

    def _keep(self, returned: Any) -> Any:
        self._returned = comparisons(returned)
        parts = returned if isinstance(returned, list | tuple) else [returned]
        if any(isinstance(part, Every) for part in parts):
            self._probed = [x for c in self._returned for x in c.at]
        return returned

    def is_too_long(self, values: Values, runs: int = 1) -> bool:
        """Samples are so many that most cases are, and starting on each would waste the time."""
        with suppress(*STOPS):
            return any(
                foreseen([x.truth for x in branch.lines], self._model(branch, values))
                > self.most_steps / runs
                for branch in self._sampled
            )
        return False

    def _model(self, branch: Branch, values: Values, *, on_intervals: bool = False) -> Model:
        terms = {t: _listed(x) for t, x in branch.terms(values)}
        if on_intervals:
            return Enclosed(terms, self._statement.functions, CLOSE, self.most_steps)
        return Model(terms, self._statement.functions, Floats(), self.most_steps)

    def by_the_body(self, values: Values) -> list[Entry] | None:
        """What it returns, without a loop's invariants. None if the case breaks a premise."""
        self._probed = None
        self.steps += self.toll
        try:
            self._claim.evaluate(values)
        except Rejected:
            return None
        entries = [Entry(_OPS[c.sign], *map(float, c.ordered())) for c in self._returned]
        if any(not x.large - x.small > -math.inf for x in entries):  # an overflow, or a NaN
            raise Undecided
        return entries

    def agree(self, values: Values, body: list[Entry] | None) -> bool:
        """False if there is no telling. Raises Differs unless rounding explains a difference."""
        try:
            with suppress(Differs):
                self._compare(values, body, [], on_intervals=False)
                return True
            models: list[Any] = []
            try:
                with ctx.workprec(BITS):
                    self._compare(values, body, models, on_intervals=True)
            except Differs:
                has_tie = any(model.numbers.has_tie for model in models)
                # A formula has its constants folded, so it does not show all that floats round.
                is_exact = self._is_exact_on_floats(values)
                if is_exact or (is_exact is None and not has_tie):
                    raise
                self.excused += not has_tie
        except STOPS as stop:
            self.has_skipped |= isinstance(stop, TooLong)
            self.stop = repr(stop) if isinstance(stop, Exception) else self.stop
        return False

    def _compare(
        self, values: Values, body: list[Entry] | None, models: list[Model], *, on_intervals: bool
    ) -> None:
        is_taken = False
        try:
            for branch in self._statement.branches:
                if not all(_is_option(values[k], x) for k, x in branch.choices.items()):
                    continue
                models.append(self._model(branch, values, on_intervals=on_intervals))
                if (goals := self._goals(branch, models[-1])) is not None:
                    is_taken |= self._compare_goals(branch, goals, models[-1], body)
        finally:
            self.steps += sum(self.most_steps - model.steps_left for model in models)
        if body and not is_taken:
            raise Differs("the body takes the case, and the formula's premises leave it out")

    def _goals(self, branch: Branch, model: Model) -> list[Term] | None:
        """None if a premise fails."""
        goals = []
        for line in branch.lines:
            if line.role is Role.GOAL:
                goals.append(line.truth)
            elif line.role is Role.PREMISE:
                if not model(line.truth):
                    return None
            elif (line.role is not Role.LEMMA or line.source in self._lemmas) and not model(
                line.truth
            ):
                self._fails(line, model)
        return goals

    def _fails(self, line: Line, model: Model) -> None:
        is_given = line.role in (Role.DOMAIN, Role.AXIOM)
        # A premise that was tried at a few points only may have let the case in wrongly.
        if not (is_given or (self._is_proved and model.is_exhaustive)):
            raise Undecided
        of = f" of {getattr(line.source, 'id', line.source)}" if line.source else ""
        at = f" ({line.place})" if line.place else ""
        raise Differs(f"the formula's {line.role} line{of}{at} is false")

    def _compare_goals(
        self, branch: Branch, goals: list[Term], model: Model, body: list[Entry] | None
    ) -> bool:
        """Whether the branch says anything of the case."""
        is_sure = model.is_exhaustive
        entries = [entry for goal in goals for entry in _entries(goal, model, self._probed or [])]
        if body is None and entries:
            if not is_sure:
                raise Undecided
            raise Differs("the formula's premises take the case, and the body leaves it out")
        if not model.is_exhaustive and (body is None or is_sure):
            raise Undecided  # the body's `forall` was tried at other points
        if self._probed is None:
            _require_matched(entries, body or [])
        for entry in _unmatched(body or [], entries, _are_alike):
            if not self._is_constant(entry, body or [], branch):
                nearest = min(entries, key=partial(_distance, entry), default="nothing")
                raise Differs(f"the body says {entry}, and the formula {nearest}")
        if self._is_proved and is_sure and body and not all(map(model, goals)):
            raise Differs("the formula that was proved is false")
        return bool(goals)

    def _is_constant(self, entry: Entry, body: list[Entry], branch: Branch) -> bool:
        """A true relation of constants leaves no sides in a formula. It is the same every time."""
        gap = entry.large - entry.small
        if gap == math.inf or (abs(gap) if entry.op == "eq" else -gap) > CLOSE:
            return bool(gap == math.inf)
        return any(_are_alike(entry, x) for x in self._constants.setdefault(id(branch), body))


def _listed(x: Any) -> Any:
    return x.tolist() if isinstance(x, np.ndarray | np.generic) else x


def _is_option(value: Any, option: Any) -> bool:
    return value is option or (type(value) is type(option) and plain(value) == plain(option))


def _entries(goal: Term, model: Model, probed: list[Any]) -> Iterator[Entry]:
    """The comparisons of numbers that a goal stands for, in this case."""
    if goal.op in _SIGNS:
        yield Entry(goal.op, *map(model, goal.args))
    elif goal.op == "all":
        for x in _points(goal.args[0], model, probed):
            with model.within(x):
                entries = list(_entries(goal.args[1], model, probed))
            yield from entries
    elif goal.op == "and" or (goal.op == "or" and not any(map(model, goal.args[:-1]))):
        for part in goal.args[0 if goal.op == "and" else -1 :]:
            yield from _entries(part, model, probed)


def _points(over: Term, model: Model, probed: list[Any]) -> Iterable[Any]:
    """Of a range that the body could not walk, those that it took."""
    if over.op in LAWS or not probed:
        return model.points(over)

    def is_inside(x: Any) -> bool:
        with model.within(x):
            return bool(model(within(term("bound", data=(0, element(over))), over)))

    fitting = (x for x in probed if np.asarray(x).dtype.kind in "if")
    return [_listed(x) for x in fitting if np.ndim(x) == len(element(over)) and is_inside(x)]


def _require_matched(formula: list[Entry], body: list[Entry]) -> None:
    """Not for a `v.forall`, of whose instances the body keeps only the worst."""
    for theirs in _unmatched(formula, body, lambda a, b: _are_alike(b, a)):
        nearest = min(body, key=partial(_distance, theirs), default="nothing")
        raise Differs(f"the body says {nearest}, and the formula {theirs}")


def _unmatched(
    ours: list[Entry], theirs: list[Entry], are_alike: Callable[[Entry, Entry], bool]
) -> list[Entry]:
    """Those of ours with no like among theirs. A formula states a repeated relation once."""
    if len(ours) == len(theirs) and all(map(are_alike, ours, theirs)):
        return []
    return [x for x in ours if not any(are_alike(x, y) for y in theirs)]


def _distance(a: Entry, b: Entry) -> float:
    return sum(abs(float(x) - float(y)) for x, y in zip(a[1:], b[1:], strict=True))


def _are_alike(body: Entry, formula: Entry) -> bool:
    if not (math.isfinite(body.small) and math.isfinite(body.large)):
        return False

    def is_close(x: float, y: Any) -> bool:
        radius = float(y.rad()) if isinstance(y, arb) else 0
        if not math.isfinite(float(y) + radius):
            raise Undecided
        return abs(x - float(y)) <= radius + CLOSE * max(1, abs(x))

    return body.op == formula.op and all(map(is_close, body[1:], formula[1:]))
