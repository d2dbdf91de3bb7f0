"""Expectations over a sample that come down to expectations over single draws."""

import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.terms import Term, bind, replaced, subterms
from drotheory.verify.kernel.logic import polynomials as P

if TYPE_CHECKING:
    from drotheory.verify.kernel.logic.normal import Normaliser

MOST_PLACES = 5


def alike(s: Term) -> list[Term]:
    """Terms with the law of this point: fair signs may be flipped."""
    law = s.args[0]
    if law.op != "iid" or law.args[0] is not build.SIGN:
        return [s]
    return [
        s,
        build.binder("array", build.below(law.args[1]), lambda i: build.neg(build.entry(s, i))),
    ]


def expectation(nf: "Normaliser", s: Term, inside: P.Monomial) -> Term | None:
    if s.args[0].op not in ("iid", "subsets"):
        return None
    body = P.product_term(inside)
    if (draws := _draws(nf, s, body)) is not None and len(draws) <= MOST_PLACES:
        return build.add(*(_by_blocks(nf, s, body, blocks) for blocks in _partitions(draws)))
    return _of_a_product(nf, s, inside) if s.args[0].op == "iid" else None


def _draws(nf: "Normaliser", s: Term, body: Term) -> list[Term] | None:
    """The entries of s that the body reads, if it reads s in no other way."""
    found = [t for t in subterms(body) if t.op == "entry" and t.args[0] is s]
    places = build.below(s.args[0].args[1])
    if any(t.loose or s in t.args[1].points or not nf.contains(places, t.args[1]) for t in found):
        return None
    blank = build.variable("", found[0].sort) if found else build.ZERO
    return None if s in replaced(body, dict.fromkeys(found, blank)).points else found


def _partitions(xs: Sequence[Term]) -> Iterator[list[list[Term]]]:
    if not xs:
        yield []
        return
    for blocks in _partitions(xs[1:]):
        yield [[xs[0]], *blocks]
        for i, block in enumerate(blocks):
            yield [*blocks[:i], [*block, xs[0]], *blocks[i + 1 :]]


def _differ(xs: Sequence[Term]) -> Term:
    return build.both(*(build.negated(build.eq(*pair)) for pair in itertools.combinations(xs, 2)))


def _by_blocks(nf: "Normaliser", s: Term, body: Term, blocks: list[list[Term]]) -> Term:
    """The expectation where the places in each block are one, and those of two blocks differ."""
    law = s.args[0]
    one = law.args[0] if law.op == "iid" else build.below(law.args[0])
    xs = [build.point(one) for _ in blocks]
    found = replaced(body, {t: x for x, block in zip(xs, blocks, strict=True) for t in block})
    if law.op == "subsets":  # all tuples of different indices are equally likely
        ways = (build.div(1, build.sub(law.args[0], k)) for k in range(len(xs)))
        found = build.mul(found, build.indicator(_differ(xs)), *ways)
    for x in xs:
        found = bind("mean" if law.op == "iid" else "sum", x, found)
    if not nf.poly(found):
        return build.ZERO
    same = (build.eq(t.args[1], block[0].args[1]) for block in blocks for t in block[1:])
    pattern = build.both(*same, _differ([block[0].args[1] for block in blocks]))
    return build.mul(build.indicator(pattern), found)


def _of_a_product(nf: "Normaliser", s: Term, inside: P.Monomial) -> Term | None:
    """Functions of different draws factor."""
    law, n = s.args[0].args
    i, x = build.point(build.below(n)), build.point(law)
    parts = []
    for a, e in inside:
        options = (replaced(f, {build.entry(s, i): x}) for f in _factors_at(nf, a, e, i))
        parts.append(next((f for f in options if s not in f.points), None))
    if None in parts:
        return None
    return bind("product", i, bind("mean", x, build.mul(*filter(None, parts))))


def _factors_at(nf: "Normaliser", a: Term, e: P.Exponent, i: Term) -> Iterator[Term]:
    """Terms whose product over i is this power of the atom."""
    if a.op == "product" and a.args[0] is i.args[0] and type(e) is int and e > 0:
        yield build.power(a.at(i), e)
    if a.op == "if" and (test := a.args[0]).op == "all" and test.args[0] is i.args[0]:
        yield build.indicator(test.at(i))
    exponent = nf.poly(a.args[0]) if a.op == "exp" else {}
    for total in P.atoms(exponent):
        parts = P.linear_in(exponent, total)
        for view in nf.views(total) if parts and not parts[1] else ():
            if parts and view.args[0] is i.args[0]:
                yield build.exp(build.mul(e, P.to_term(parts[0]), view.at(i)))
