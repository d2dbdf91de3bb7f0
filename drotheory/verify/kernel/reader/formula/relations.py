"""The language's relations, premises, steps and lemmas, as lines."""

from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import Any

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.statement import GIVEN, Line, Role
from drotheory.verify.kernel.formula.terms import NUMBER, Term, replaced, subterms
from drotheory.verify.kernel.numbers.run import Unread, current
from drotheory.verify.kernel.reader.formula import axes, scene
from drotheory.verify.kernel.reader.formula import entrywise as E
from drotheory.verify.kernel.reader.formula.constants import of_number
from drotheory.verify.kernel.reader.formula.images import Image
from drotheory.verify.kernel.reader.formula.scene import Scene, refuse
from drotheory.verify.kernel.reader.formula.statistics import tabulated
from drotheory.verify.kernel.reader.formula.tensor import (
    Kind,
    Symbolic,
    Tensor,
    everywhere,
    numbers,
    truths,
)
from drotheory.verify.kernel.reader.formula.values import Items, Relation
from drotheory.verify.kernel.reader.objects import original
from drotheory.verify.language import relations

_OF_A_LAW = ": give a law of numbers, or the pair (S, f) for the law of f(s)"


def relating(relation: Callable[[Term, Term], Term]) -> Callable[..., Relation]:
    def meaning(left: object, right: object, *, trivial: object = None) -> Relation:
        truth = everywhere(E.compare(relation, left, right))
        scene.active.get().note_copied((left, right))
        return Relation(truth, scene.place(), left=left, right=right)

    return meaning


def _each(returned: object) -> Iterator[Relation]:
    if type(returned) is Items and not isinstance(returned.axis, int):
        index, points, keeps = axes.arbitrary(returned.axis)
        if not axes.is_empty(returned.axis):
            one = _one(returned.item(index))
            yield Relation(axes.closed("all", points, B.implies(keeps, one.truth)), one.place)
    else:
        yield from map(_one, returned if isinstance(returned, list | tuple | Items) else [returned])


def _one(x: object) -> Relation:
    if type(x) is not Relation:
        refuse("only v.le, v.lt, v.ge, v.gt, v.eq and a flat list of them have a formula")
    return x


def state(role: Role, returned: object) -> None:
    for relation in _each(returned):
        scene.record(Line(role, relation.truth, relation.place))


def assume(premise: object) -> None:
    if type(premise) is Relation:
        scene.add(Role.PREMISE, premise.truth)
    elif type(premise) is Tensor and not premise.shape:
        scene.add(Role.PREMISE, truths(premise).at())
    elif not relations.is_met(premise):
        scene.add(Role.PREMISE, B.FALSE)


def use(claim: object, /, **values: object) -> None:
    """Notes why, and adds nothing, where the other claim has no formula or a value does not fit."""
    relations.use(claim := original(claim), **values)
    now, run = scene.active.get(), current.get()
    if (others := now.scenes_of(claim)) is None:
        now.unused[claim] = "it has no formula"
    for other in others or ():
        before = run.unread, now.skips, [*now.frames]
        try:
            if all(_is_option(values[name], x) for name, x in other.choices.items()):
                scene.add(Role.LEMMA, _with_fit_ranges(_instance(other, values)), claim)
                now.functions.update(other.functions)
        except Unread as stop:
            now.unused[claim] = str(stop)
        run.unread, now.skips, now.frames[:] = before


def _with_fit_ranges(truth: Term) -> Term:
    for n in (t.args[0] for t in subterms(truth) if t.op == "below"):
        if n.loose or n.points or not scene.is_evident(B.ge(n, 1), everywhere=True):
            refuse("a range may be empty, or change from turn to turn")
    return truth


def _is_option(value: object, option: object) -> bool:
    if type(option) is float and type(value) is Tensor:
        held = of_number(option)
        return type(held) is Tensor and not value.shape and value.at() is held.at()
    return type(value) is type(option) in (int, str, bool, float, type(None)) and value == option


def _said(other: Scene, images: Mapping[Any, Image]) -> Term:
    """What a branch of a true claim says, of any values."""
    whole = B.TRUE
    for line in reversed(other.lines):
        is_needed = other.has_infinities and line.role in (Role.DEFINED, Role.STEP)
        if line.role is Role.DOMAIN and line.source in images:
            whole = B.implies(images[line.source].domain(line.truth), whole)
        elif line.role in GIVEN or is_needed:
            whole = B.implies(line.truth, whole)
        elif line.role is Role.GOAL:
            whole = B.both(line.truth, whole)
    return whole


def _instance(other: Scene, values: Mapping[str, Any]) -> Term:
    """Arrays that are given for numbers are taken entry by entry."""
    fixed: dict[Term, Term] = {}
    spread: dict[Term, Tensor] = {}
    images: dict[str, Image] = {}
    for name, parts in other.variables.items():
        x = values[name]
        if "atoms" in parts and type(x) is tuple and len(x) == 2:
            images[name] = Image(x[0], x[1], parts)
            fixed |= images[name].renamed
            continue
        if (table := parts.get("table")) is not None:
            if any(y.shape for y in spread.values()):
                refuse("beside a function, a number must be one number")
            so_far = fixed | {k: y.at() for k, y in spread.items()}
            fixed[table] = tabulated(x, other.samples[table], so_far, [*values.values()])
            continue
        x = _given(name, x, parts)
        if type(x) is Tensor and "" in parts and parts[""].sort == NUMBER:
            spread[parts[""]] = x
        else:
            fixed |= _fitted(name, x, parts)
    said, shape = _said(other, images), axes.broadcast(*(x.shape for x in spread.values()))

    def at(*i: axes.Index) -> Term:
        found = replaced(said, fixed | {k: x.spread(i) for k, x in spread.items()})
        return reduce(lambda t, image: image.put_in(t), images.values(), found)

    return axes.over("all", shape, at)


def _given(name: str, x: Any, parts: Mapping[str, Term]) -> Symbolic:
    if isinstance(x, Symbolic) and type(x) not in (Items, Tensor):
        return x
    if (found := numbers(x)).kind is not Kind.WHOLE and "" in parts and parts[""].is_whole:
        refuse(f"{name} takes only a whole value")
    return found


def _fitted(name: str, x: Symbolic, parts: Mapping[str, Term]) -> dict[Term, Term]:
    given = x.parts()
    if any(k not in given or given[k].sort != variable.sort for k, variable in parts.items()):
        refuse(f"the value of {name} does not fit it{_OF_A_LAW * ('atoms' in parts)}")
    return {variable: given[k] for k, variable in parts.items()} | {**x.ranges(parts)}
