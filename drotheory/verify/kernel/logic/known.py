"""What a normal form may take for granted: signs, values and truths, of terms or of patterns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Generic, TypeVar

from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.terms import Term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.matching import matches
from drotheory.verify.kernel.numbers.facts import ANY, NONNEGATIVE, POSITIVE, ZERO, Signs, flipped

if TYPE_CHECKING:
    from drotheory.verify.kernel.logic.normal import Normaliser

T = TypeVar("T")
Free = frozenset[Term]

SIGNS = {"le": NONNEGATIVE, "lt": POSITIVE, "eq": ZERO}


@dataclass(frozen=True)
class Table(Generic[T]):
    """Each row holds at every value of its free points."""

    rows: tuple[tuple[Term, Free, T], ...] = ()

    def with_row(self, pattern: Term, free: Free, said: T) -> "Table[T]":
        return Table((*self.rows, (pattern, free, said)))

    def of(self, t: Term, nf: "Normaliser") -> Iterator[T]:
        for pattern, free, said in self.rows:
            if pattern is t and free.isdisjoint(t.points):
                yield said
            elif free and (pattern.op == t.op or pattern.op == "point"):
                # A point that stands for itself is in its range, and asking so could go round.
                for match in matches(pattern, t, free, {}) if pattern not in free else ():
                    if all(nf.contains(x.args[0], y) for x, y in match.items()):
                        yield said
                        break


@dataclass(frozen=True)
class Known:
    #: The signs that the term has once the number is added.
    signs: Table[tuple[Fraction, Signs]] = Table()
    values: Table[Fraction] = Table()
    truths: Table[bool] = Table()
    #: Names the points of patterns, so that no two facts share one.
    count: int = 0


def offset_form(p: P.Poly) -> tuple[Term, Fraction]:
    """A positive multiple of p, as a term with no constant, and a number."""
    rest = {m: c for m, c in p.items() if m}
    unit = 1 / P.content(rest)
    return P.to_term(P.scaled(rest, unit)), p.get(P.UNIT, 0) * unit


def comparison(truth: Term) -> tuple[Term, Signs] | None:
    """What a truth in normal form says of the sign of a number, if that is all that it says."""
    if truth.op == "not" and truth.args[0].op == "eq":
        return truth.args[0].args[1], ANY - ZERO
    return (truth.args[1], SIGNS[truth.op]) if truth.op in SIGNS else None


def learn(nf: "Normaliser", known: Known, truth: Term, free: Free = frozenset()) -> Known:
    """With one more truth, which is in normal form. What has no place here is left out."""
    if truth.op == "and":
        for part in truth.args:
            known = learn(nf, known, part, free)
        return known
    if said := comparison(truth):
        p = nf.poly(said[0])
        return _with_sign(nf, known, p, said[1] & nf.signs(p), free)
    if truth.op == "all" and nf.is_inhabited(over := truth.args[0]) and not over.points & free:
        x = build.point(over, f"?{known.count}")
        inner = nf.truth(truth.at(x))
        known = learn(nf, replace(known, count=known.count + 1), inner, free | {x})
    is_negated = truth.op == "not"
    said_of = truth.args[0] if is_negated else truth
    return replace(known, truths=known.truths.with_row(said_of, free, not is_negated))


def _with_sign(nf: "Normaliser", known: Known, p: P.Poly, signs: Signs, free: Free) -> Known:
    if P.value(p) is not None or not signs:
        return known
    said = [(p, signs)]
    if len(signs) == 1 and 0 not in signs and nf.is_whole(p):
        said.append((P.minus(p, P.constant(min(signs))), signs | ZERO))
    if 0 not in signs:
        said += [(f, ANY - ZERO) for f, _ in P.factored(p)[1] if f != p]
    table = known.signs
    for f, its in said:
        for side, turned in ((1, its), (-1, flipped(its))):
            part, offset = offset_form(P.scaled(f, side))
            table = table.with_row(part, free, (offset, turned))
    known = replace(known, signs=table)
    for side in (1, -1) if signs == ZERO else ():
        part, offset = offset_form(P.scaled(p, side))
        if part.op in ("variable", "sum", "mean"):
            known = replace(known, values=known.values.with_row(part, free, -offset))
    return known
