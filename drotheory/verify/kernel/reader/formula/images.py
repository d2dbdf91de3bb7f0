"""The law of f(x), put for another claim's variable of `v.laws`.

That claim holds of any list of atoms and masses, so of the list of all outcomes x with f(x) for
atoms. Where it reads an atom's index only to find the atom, x itself can stand for that index.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import BINDERS, Term, bind, subterms, term
from drotheory.verify.kernel.reader.formula import scene
from drotheory.verify.kernel.reader.formula.draws import law_of
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.formula.statistics import table_of

_LISTED = "it reads the list of that law's atoms, so give it a v.law"


class Image:
    def __init__(self, X: object, f: Any, parts: Mapping[str, Term]) -> None:
        """`parts` are the variable's terms."""
        self._table = table_of(f, law_of(X))
        self._over, self._parts = self._table.args[0], parts
        #: The claim that uses it may have variables of the same names.
        self.renamed = {x: B.variable(f" {x.name}", x.sort) for x in parts.values()}
        self._size, self._atoms, masses = (
            self.renamed[parts[name]] for name in ("size", "atoms", "masses")
        )
        self._law = term("weighted", self._size, masses)

    def domain(self, line: Term) -> Term:
        """For a line of the variable's domain. Those without its atoms say that it is a law."""
        return line if self._parts["atoms"] in subterms(line) else B.TRUE

    def put_in(self, said: Term) -> Term:
        """`said` has the renamed terms."""
        needed = (x for x in _is_a_law(self._over) if not scene.is_evident(x, everywhere=True))
        return B.implies(B.both(*needed), self._carried({}, said))

    def _carried(self, points: Mapping[Term, Term], t: Term) -> Term:
        if t in points or t in self.renamed.values():
            refuse(_LISTED)
        if t.op == "entry" and t.args[0] is self._atoms:
            return self._table.at(self._index(points, t.args[1]))
        if t.op in BINDERS:
            return self._binder(points, t)
        if t.op == "point":
            return t
        return term(t.op, *map(partial(self._carried, points), t.args), data=t.data)

    def _binder(self, points: Mapping[Term, Term], t: Term) -> Term:
        over = t.args[0]
        is_every_atom = t.op == "all" and over is B.below(self._size)
        new = self._over if is_every_atom else self._range(over)
        if new is None:
            x = B.point(self._carried(points, over))
            return bind(t.op, x, self._carried(points, t.at(x)))
        if t.op not in ("all", "mean"):
            refuse(_LISTED)
        x, y = B.point(over), B.point(new)
        return bind(t.op, y, self._carried({**points, x: y}, t.at(x)))

    def _range(self, over: Term) -> Term | None:
        if over.op == "iid" and (one := self._range(over.args[0])):
            return term("iid", one, self._carried({}, over.args[1]))
        return self._over if over is self._law else None

    def _index(self, points: Mapping[Term, Term], i: Term) -> Term:
        if i.op == "entry":
            return B.entry(self._index(points, i.args[0]), self._carried(points, i.args[1]))
        return points[i] if i in points else refuse(_LISTED)


def _is_a_law(over: Term) -> Iterator[Term]:
    """A lemma's line is stated outside the tests under which this was shown."""
    if over.op == "iid":
        yield from (*_is_a_law(over.args[0]), B.ge(over.args[1], 1))
    elif over.op == "subsets":
        yield from (B.le(1, over.args[1]), B.le(over.args[1], over.args[0]))
    elif over.op != "sign":
        yield B.ge(over.args[0], 1)
    if over.op == "weighted":
        n, masses = over.args
        mass = masses.at if masses.op == "array" else partial(B.entry, masses)
        yield B.binder("all", B.below(n), lambda i: B.ge(mass(i), 0))
        yield B.eq(B.binder("sum", B.below(n), mass), 1)
