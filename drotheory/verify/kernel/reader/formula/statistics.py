"""A function of a sample, as an array that the sample's point indexes."""

from collections.abc import Callable, Mapping, Sequence

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, bind, replaced, subterms
from drotheory.verify.kernel.reader.formula import axes, linear, scene, turns
from drotheory.verify.kernel.reader.formula.draws import Law, Listed, Sample
from drotheory.verify.kernel.reader.formula.purity import seen
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.formula.tensor import Symbolic, Tensor, numbers, scalar

_NO_SAMPLE = (
    "a variable of v.functions has a formula at an outcome of its own law, "
    "in which np.where may change some draws"
)


class Statistic(Symbolic):
    what = "a function of a sample"

    def __init__(self, table: Term, law: Law) -> None:
        self._table, self._law = table, law

    def __call__(self, sample: object) -> Tensor:
        return scalar(B.entry(self._table, self._point(numbers(sample))))

    def _point(self, sample: Tensor) -> Term:
        """One of the range, whose value is this sample."""
        law = self._law
        if not axes.are_same(sample.shape, law.value(B.point(law.over)).shape):
            refuse(_NO_SAMPLE)
        if any(isinstance(axis, axes.Part) for axis in sample.shape):
            refuse(_NO_SAMPLE)
        places = [B.point(B.below(axes.size(axis))) for axis in sample.shape]
        if not isinstance(law, Sample):
            return _index(law, sample.at(*places), places)
        i, *rest = places
        index = _index(law.one, sample.at(i, *rest), rest)
        is_whole = index.op == "entry" and index.args[1] is i and index.args[0].op == "point"
        if is_whole and index.args[0].args[0] is law.over:
            return index.args[0]
        return bind("array", i, index)


def _index(law: Law, value: Term, rest: Sequence[Term]) -> Term:
    """The point of one draw's law at which the atom is this."""
    if value.op == "if" and value.args[0].points.isdisjoint(rest):
        return B.choose(value.args[0], *(_index(law, x, rest) for x in value.args[1:]))
    for x in subterms(value):
        is_free = x.loose or not x.points.isdisjoint(rest)
        if not is_free and _is_in(law, x) and numbers(law.value(x)).at(*rest) is value:
            return x
    return refuse(_NO_SAMPLE)


def _is_in(law: Law, x: Term) -> bool:
    if isinstance(law, Listed):
        return linear.count(x) is law.count
    return linear.range_of(x) is law.over


def tabulated(
    f: Callable[..., object], law: Law, values: Mapping[Term, Term], given: Sequence[object]
) -> Term:
    """A Python function, to be put for a variable of another claim whose samples have this law."""
    return table_of(f, _moved(law, values, [x for x in given if isinstance(x, Listed)]))


def table_of(f: Callable[..., object], law: Law) -> Term:
    s = B.point(law.over)
    with scene.skipping("a function that is given to v.use may state no premise"):
        found = turns.at_arbitrary([s], lambda: numbers(seen(seen(f)(law.value(s)))))
    if type(found) is not Tensor or found.shape:
        refuse("a function of a sample must give one number")
    return bind("array", s, found.at())


def _moved(law: Law, values: Mapping[Term, Term], given: Sequence[Listed]) -> Law:
    """A law that was given is taken as it is, so that its atoms may still serve as indices."""
    if isinstance(law, Sample):
        return Sample(_moved(law.one, values, given), replaced(B.number(law.length), values))
    if not isinstance(law, Listed):
        return law if law.over is B.SIGN else refuse(_NO_SAMPLE)
    over, atoms = (replaced(t, values) for t in (law.over, law.parts()["atoms"]))
    if same := [x for x in given if x.over is over and x.parts()["atoms"] is atoms]:
        return same[0]
    shape = tuple(axes.length(replaced(axes.size(n), values)) for n in law.atoms.shape)
    rows = Tensor(shape, law.atoms.kind, lambda *i: _entry(atoms, *i))
    return Law(over, rows.row)


def _entry(array: Term, *indices: Term) -> Term:
    for i in indices:
        array = array.at(i) if array.op == "array" else B.entry(array, i)
    return array
