"""The normal form of Σ and E: each is linear, and those with independent ranges commute.

So a sum is a combination of atoms, each of which is one product under a nest of binders, with
nothing in it that could stand outside. The nest is put in one order.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.terms import Term, bind, replaced, subterms
from drotheory.verify.kernel.logic import binders, draws, ranges
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.polynomials import Monomial, Poly

if TYPE_CHECKING:
    from drotheory.verify.kernel.logic.normal import Normaliser

MOST_NESTED, MOST_ORDERS = 6, 24


class Nest(NamedTuple):
    points: tuple[Term, ...]
    inside: Monomial


def closed(points: Sequence[Term], body: Term) -> Term:
    """Σ over each range of indices and E over each other law, with the first point outermost."""
    for x in reversed(points):
        body = bind("sum" if x.args[0].op == "below" else "mean", x, body)
    return body


def is_nest(nf: "Normaliser", a: Term) -> bool:
    return (
        a.op in ("sum", "mean") and (a.op == "sum") == (a.args[0].op == "below") and nf.is_proper(a)
    )


def normal(nf: "Normaliser", t: Term) -> Poly:
    over = nf.value(t.args[0])
    if t.op == "mean" and (outcomes := ranges.listed(nf, over)):
        return nf.poly(build.add(*(build.mul(mass, t.at(x)) for x, mass in outcomes)))
    if t.op == "mean" and over.op in ("below", "weighted") and nf.is_inhabited(over):
        i = nf.local(ranges.support(over), t, over)
        mass = build.entry(over.args[1], i) if over.op == "weighted" else build.div(1, over.args[0])
        return nf.poly(bind("sum", i, build.mul(mass, t.at(i))))
    if t.op == "sum" and (parts := binders.written_out(nf, t, over)) is not None:
        return nf.poly(build.add(*parts))
    if not is_nest(nf, t):
        return P.atom(t)
    x = nf.local(over, t)
    halves = ((P.parted(m, x), c) for m, c in nf.poly(t.at(x)).items())
    return P.total(nf.times({outside: c}, nf.summed(x, inside)) for (inside, outside), c in halves)


def of_monomial(nf: "Normaliser", x: Term, inside: Monomial) -> Poly:
    """The sum over x of a product, every factor of which holds x."""
    over = x.args[0]
    if not inside:
        return nf.poly(over.args[0]) if over.op == "below" else P.constant(1)
    nest = flattened(nf, Nest((x,), inside))
    for y in nest.points:
        its, others = P.parted(nest.inside, y)
        if (found := _eliminated(nf, y, its)) is not None:
            rest = build.mul(P.to_term(found), P.product_term(others))
            return nf.poly(closed([z for z in nest.points if z is not y], rest))
    c, a = min(_orders(nf, nest), key=lambda found: P.order(found[1]))
    return P.scaled(nf.atom(a), c)


def flattened(nf: "Normaliser", nest: Nest) -> Nest:
    """With the sums among its factors opened too, unless that would nest too many."""
    points, waiting = list(nest.points), P.factors(nest.inside)
    inside: list[Poly] = []
    while waiting:
        a, e = waiting.pop()
        if not (type(e) is int and e > 0 and is_nest(nf, a)) or a.args[0].points & set(points):
            inside.append(P.atom(a, e))
            continue
        for _ in range(e):
            points.append(y := nf.local(a.args[0], P.product_term(nest.inside), *points))
            body = _body(nf, a.at(y))
            if body is None or len(points) > MOST_NESTED:
                return nest
            waiting += P.factors(body)
    ((m, c), *more) = nf.times(*inside).items() or [(P.UNIT, 0)]
    return nest if more or c != 1 else Nest(tuple(points), m)


def _body(nf: "Normaliser", t: Term) -> Monomial | None:
    p = nf.poly(t)
    return next(iter(p)) if list(p.values()) == [1] else None


def views(nf: "Normaliser", a: Term) -> Iterator[Term]:
    """The same sum with each of its binders outermost."""
    if is_nest(nf, a):
        x = nf.local(a.args[0], a)
        if (body := _body(nf, a.at(x))) is None:
            yield a
            return
        nest = flattened(nf, Nest((x,), body))
        for y in nest.points:
            others = [z for z in nest.points if z is not y]
            yield closed([y, *others], P.product_term(nest.inside))


def _eliminated(nf: "Normaliser", x: Term, inside: Monomial) -> Poly | None:
    """The sum over x alone, where it can be had with no such binder."""
    body = P.product_term(inside)
    if x.args[0].op != "below":
        found = draws.expectation(nf, x, inside)
        return None if found is None else nf.poly(found)
    if (c := nf.value_of(bind("sum", x, body))) is not None:
        return P.constant(c)
    for test in subterms(body):
        if test.op == "eq" and x in test.points and (at := _solved(nf, test, x)) is not None:
            there, elsewhere = (replaced(body, {test: y}) for y in (build.TRUE, build.FALSE))
            change = replaced(build.sub(there, elsewhere), {x: at})
            return nf.poly(build.add(bind("sum", x, elsewhere), change))
    return None


def _solved(nf: "Normaliser", test: Term, x: Term) -> Term | None:
    """The one point of the range of x at which an equality holds."""
    parts = None if test.loose else P.linear_in(nf.poly(build.sub(*test.args)), x)
    if not (parts and (c := P.value(parts[0]))):
        return None
    at = P.to_term(P.scaled(parts[1], -1 / c))
    return at if x not in at.points and nf.contains(x.args[0], at) else None


def _orders(nf: "Normaliser", nest: Nest) -> list[tuple[P.Exponent, Term]]:
    """A multiple of an atom for some orders of the binders, and for fair signs flipped."""

    def kind(x: Term) -> tuple[object, ...]:
        held = sorted((P.order(a)[0], e) for a, e in nest.inside if x in a.points)
        return x.args[0].op == "below", P.order(x.args[0])[0], held

    body, found = P.product_term(nest.inside), list[tuple[P.Exponent, Term]]()
    groups = [list(g) for _, g in itertools.groupby(sorted(nest.points, key=kind), kind)]
    for parts in itertools.islice(
        itertools.product(*map(itertools.permutations, groups)), MOST_ORDERS
    ):
        names, whole = dict[Term, Term](), closed(nest.points, body)
        for x in itertools.chain(*parts):
            names[x] = nf.local(x.args[0], whole, *names.values())
        for values in itertools.product(*map(draws.alike, names.values())):
            if len(p := nf.poly(replaced(body, dict(zip(names, values, strict=True))))) == 1:
                ((m, c),) = p.items()
                found.append((c, closed(list(names.values()), P.product_term(m))))
    return found or [(1, closed(nest.points, body))]
