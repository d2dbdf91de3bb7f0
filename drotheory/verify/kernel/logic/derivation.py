"""A proof of a statement as plain data, and the replay that alone makes it count.

The data names steps and their arguments. Every theorem is made again from them, in new contexts.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypedDict

from drotheory.verify.kernel.formula.statement import SHOWN, Branch, Role, Statement
from drotheory.verify.kernel.formula.terms import Term, term
from drotheory.verify.kernel.logic.rules import require
from drotheory.verify.kernel.logic.theory import Context, Theorem
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.notation import Json

#: For each branch, a theorem for each line that is to be shown.
Derivation = Sequence[Sequence[Theorem]]

Part = Term | Theorem | Context


class Written(TypedDict):
    #: Each is an op or a step's name, and then its arguments, which name only earlier ones.
    terms: list[list[Json]]
    steps: list[list[Json]]
    shown: list[list[Json]]


_STEPS = ("suppose", "discharge", "generalise", "by", "conclude")
_NAME = re.compile(r"([tc#])(\d+)", re.ASCII)


class _Writer:
    """Term 3 is "t3", theorem 3 is "#3", and context 3 is "c3". A word starts with a quote."""

    def __init__(self, write_certificate: Callable[[object], Json]) -> None:
        self._certificate, self._names = write_certificate, dict[object, str]()
        self.terms: list[list[Json]] = []
        self.steps: list[list[Json]] = []

    def write(self, x: object) -> Json:
        if isinstance(x, Term | Theorem | Context):
            for y in _in_order(x, self._names):
                self._names[y] = self._new(y)
            return self._names[x]
        if isinstance(x, tuple):
            return list(map(self.write, x))
        if isinstance(x, Fraction):
            return {"ratio": str(x)}
        if x is None or isinstance(x, int | str):
            return f"'{x}" if isinstance(x, str) else x
        return {"evidence": self._certificate(x)}

    def _new(self, x: Part) -> str:
        if isinstance(x, Term):
            self.terms.append([x.op, *map(self.write, (x.data, *x.args))])
            return f"t{len(self.terms) - 1}"
        if isinstance(x, Theorem):
            self.steps.append([x.how, *map(self.write, (x.context, *x.arguments))])
        else:
            self.steps.append(["knowing", *map(self.write, parts(x))] if x.parent else ["empty"])
        return f"{'#' if isinstance(x, Theorem) else 'c'}{len(self.steps) - 1}"


def parts(x: Part) -> Sequence[Part]:
    """What a term, a theorem or a context is made from."""
    if isinstance(x, Theorem):
        flat = (z for y in x.arguments for z in (y if isinstance(y, tuple) else [y]))
        return [x.context, *(y for y in flat if isinstance(y, Term | Theorem))]
    if isinstance(x, Context):
        return [x.parent, x.last] if x.parent and x.last else []
    return x.args


def theorems(derivation: Derivation) -> list[Theorem]:
    """All that it rests on, each after those that it is made from."""
    found: dict[object, str] = {}
    for last in (x for shown in derivation for x in shown):
        found |= dict.fromkeys(_in_order(last, found), "")
    return [x for x in found if isinstance(x, Theorem)]


def _in_order(x: Part, done: Mapping[object, str]) -> list[Part]:
    """Each part before its whole. A proof may be deeper than Python's stack."""
    found, waiting = dict[Part, None](), [x]
    while waiting:
        if new := [y for y in parts(waiting[-1]) if y not in done and y not in found]:
            waiting += reversed(new)
        elif (y := waiting.pop()) not in done:
            found[y] = None
    return list(found)


def written(derivation: Derivation, write_certificate: Callable[[object], Json]) -> Written:
    writer = _Writer(write_certificate)
    shown = [list(map(writer.write, last)) for last in derivation]
    return {"terms": writer.terms, "steps": writer.steps, "shown": shown}


def replayed(
    statement: Statement,
    data: Written,
    read_certificate: Callable[[Json], object],
    is_proved: Callable[[Claim], bool],
    spend: Callable[[float], None],
) -> Derivation:
    """Raises Unprovable, or any Exception, unless the data proves the statement."""
    terms: list[Term] = []
    steps: list[Theorem | Context] = []

    def read(x: Any) -> Any:
        if isinstance(x, list):
            return tuple(map(read, x))
        if isinstance(x, dict):
            return _ratio(x["ratio"]) if "ratio" in x else read_certificate(x["evidence"])
        if isinstance(x, str) and (name := _NAME.fullmatch(x)):
            return (terms if name[1] == "t" else steps)[int(name[2])]
        require(x is None or isinstance(x, int) or x[0] == "'")
        return x[1:] if isinstance(x, str) else x

    for op, label, *arguments in data["terms"]:
        terms.append(term(str(op), *map(read, arguments), data=read(label)))
    for how, *given in data["steps"]:
        if how == "empty":
            steps.append(Context.empty(spend))
        else:
            context, *arguments = map(read, given)
            require(type(context) is Context and how in (*_STEPS, "knowing"))
            steps.append(getattr(context, str(how))(*arguments))
    derivation: Derivation = read(list(data["shown"]))
    for branch, shown in zip(statement.branches, derivation, strict=True):
        _check(branch, shown, is_proved)
    return derivation


def _ratio(text: str) -> Fraction:
    above, _, below = text.partition("/")
    return Fraction(int(above), int(below or 1))


def _check(branch: Branch, shown: Sequence[Theorem], is_proved: Callable[[Claim], bool]) -> None:
    """Each line follows from those before it."""
    known, left = set[Term](), list(shown)
    needed = set[Term]().union(*(theorem.suppositions for theorem in shown))
    for line in branch.lines:
        if line.role in SHOWN:
            theorem = left.pop(0)
            require(type(theorem) is Theorem and theorem.truth is line.truth)
            require(theorem.suppositions <= known)
        if line.role is not Role.LEMMA or (
            line.truth in needed and isinstance(line.source, Claim) and is_proved(line.source)
        ):
            known.add(line.truth)
