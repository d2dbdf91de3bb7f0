"""A number, a truth or an array of either, in terms. Nothing changes one once it is made."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from fractions import Fraction
from functools import partial
from typing import Any, NoReturn

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, bind, term
from drotheory.verify.kernel.numbers.run import current
from drotheory.verify.kernel.reader.formula import axes, scene
from drotheory.verify.kernel.reader.formula.axes import Axis, Index, Part, Shape
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.objects import Foreign, Sealed

MOST_SIZE, MOST_LISTED = 20_000, 2_000
#: Filled by the table.
METHODS: dict[str, Callable[..., Any]] = {}
PROPERTIES: dict[str, Callable[..., Any]] = {}


class Kind(IntEnum):
    TRUTH = 0
    WHOLE = 1
    #: Python may hold it as an int in some cases, so nothing may rest on its being a float.
    REAL = 2


class Symbolic(Sealed):
    """An immutable value in terms. A domain's own kind of value derives from this."""

    def refuse(self, *_: object, **__: object) -> NoReturn:
        refuse(f"{self.what} has no formula when it is used in this way")

    __array__ = refuse

    def __copy__(self) -> "Symbolic":
        return self

    def __deepcopy__(self, _: object) -> "Symbolic":
        return self

    def parts(self) -> Mapping[str, Term]:
        """What `v.use` puts for another claim's variable, as in `Branch.variables`."""
        return {}

    def ranges(self, variables: Mapping[str, Term]) -> Mapping[Term, Term]:
        """What it puts for ranges that are made of that variable's terms, and equal these."""
        return {}

    def as_tensor(self) -> "Tensor":
        refuse(f"{self.what} is not a number or an array")


class Tensor(Symbolic):
    def __init__(self, shape: Shape, kind: Kind, entry: Callable[..., Term]) -> None:
        """`entry` takes an index for each axis. It runs late, so may not fork or add lines."""
        self.shape, self.kind, self._entry = shape, kind, entry
        self._found: dict[tuple[Index, ...], Term] = {}
        self.what = "an array of symbols" if shape else "a symbol"
        if not shape:
            self.at()

    def at(self, *index: Index) -> Term:
        if index not in self._found:
            current.get().step()
            self._found[index] = found = self._entry(*index)
            if found.size > MOST_SIZE:
                refuse("the formula is too long: loop over range(T) for a variable T")
        return self._found[index]

    def spread(self, index: Sequence[Index]) -> Term:
        """The entry at an index of a shape that this is broadcast to."""
        own = zip(self.shape, index[len(index) - len(self.shape) :], strict=True)
        return self.at(*(B.ZERO if axis == 1 else i for axis, i in own))

    def row(self, i: Index) -> "Tensor":
        return Tensor(self.shape[1:], self.kind, partial(self.at, i))

    def as_tensor(self) -> "Tensor":
        return self

    def as_term(self) -> Term:
        """A number, or an `array` binder for each axis."""
        if any(isinstance(axis, Part) for axis in self.shape):
            refuse("a selection of entries has no formula here: use np.where on the whole array")
        if 0 in self.shape:
            refuse("an array of no entries has no formula here")
        points = [axes.arbitrary(axis)[0] for axis in self.shape]
        found = numbers(self).at(*points)
        for x in reversed(points):
            found = bind("array", x, found)
        return found

    def parts(self) -> Mapping[str, Term]:
        return {"": self.as_term()}

    @property
    def constant(self) -> Fraction | None:
        t = None if self.shape else numbers(self).at()
        return t.value if t is not None and t.op == "number" else None

    def attribute(self, name: str) -> Any:
        if name in PROPERTIES:
            return PROPERTIES[name](self)
        if name not in METHODS:
            refuse(f".{name} has no formula: write it with sums, maxima and np.where")
        return partial(METHODS[name], self)

    def __bool__(self) -> bool:
        if self.shape:
            refuse("an array is neither true nor false: write np.all or np.any")
        return scene.decide(truths(self).at())

    def __index__(self) -> int:
        if self.kind is not Kind.WHOLE or self.constant is None:
            refuse("Python needs one fixed whole number here: index a NumPy array, or use range")
        return int(self.constant)

    def __hash__(self) -> int:
        if self.constant is None:
            refuse("a symbol cannot be a key of a dict, a set or a cache: leave that out")
        return hash(self.constant)

    def __len__(self) -> int:
        if not (self.shape and isinstance(self.shape[0], int)):
            refuse(ONE_BY_ONE if self.shape else "a number has no entries")
        return self.shape[0]

    def __iter__(self) -> Iterator["Tensor"]:
        return (self.row(B.number(i)) for i in range(len(self)))


ONE_BY_ONE = (
    "taking any number of entries one by one has no formula: use NumPy, a comprehension, "
    "or a `for` that only assigns names, with no break or return"
)


def scalar(t: B.Like, kind: Kind = Kind.REAL) -> Tensor:
    return Tensor((), kind, lambda: B.number(t))


def whole(t: B.Like) -> int | Tensor:
    """As Python's own int, if it is a fixed one."""
    t = B.number(t)
    return int(t.value) if t.op == "number" else scalar(t, Kind.WHOLE)


def of_term(t: Term, shape: Shape, kind: Kind) -> Tensor:
    return Tensor(shape, kind, partial(B.entry, t))


def is_infinite(x: object) -> bool:
    return type(x) is float and math.isinf(x)


def is_number(x: Any) -> bool:
    """Or an array."""
    return type(x) in (int, bool, Tensor)


def tensor(x: Any) -> Tensor:
    """What `np.asarray` makes of a value."""
    if isinstance(x, Symbolic):
        return x.as_tensor()
    if type(x) is bool:
        return scalar(B.TRUE if x else B.FALSE, Kind.TRUTH)
    if type(x) in (int, Fraction):
        return scalar(x, Kind.WHOLE if type(x) is int else Kind.REAL)
    if isinstance(x, Foreign):
        x.__refuse__()
    if is_infinite(x):
        refuse("infinity has a formula only in a comparison, max, min or clip: use a finite bound")
    if not isinstance(x, list | tuple | range):
        refuse(f"a {type(x).__name__} has no formula as a number or an array")
    if len(x) > MOST_LISTED:
        refuse(f"a list of more than {MOST_LISTED} entries has no formula")
    return stacked([tensor(part) for part in x])


def stacked(rows: Sequence[Tensor]) -> Tensor:
    if not rows:
        return Tensor((0,), Kind.REAL, lambda _: B.ZERO)
    if not all(axes.are_same(row.shape, rows[0].shape) for row in rows):
        refuse("rows of different shapes make no array")
    counted = [numbers(row) for row in rows]

    def entry(i: Term, *rest: Index) -> Term:
        if i.op == "number" and i.value in range(len(rows)):
            return counted[int(i.value)].at(*rest)
        return B.entry(term("list", *(row.at(*rest) for row in counted)), i)

    kind = max(row.kind for row in rows)
    found = Tensor((len(rows), *rows[0].shape), max(kind, Kind.WHOLE), entry)
    return truths(found) if kind is Kind.TRUTH else found


def numbers(x: Any) -> Tensor:
    """With 1 and 0 for truths."""
    t = tensor(x)
    if t.kind is not Kind.TRUTH:
        return t
    return Tensor(t.shape, Kind.WHOLE, lambda *i: B.indicator(t.at(*i)))


def truths(x: object) -> Tensor:
    """Where it is not 0."""
    t = tensor(x)
    if t.kind is Kind.TRUTH:
        return t
    return Tensor(t.shape, Kind.TRUTH, lambda *i: _is_not_zero(t.at(*i)))


def _is_not_zero(t: Term) -> Term:
    is_indicator = t.op == "if" and t.args[1:] == (B.ONE, B.ZERO)
    return t.args[0] if is_indicator else B.negated(B.eq(t, 0))


def quantities(x: object) -> Tensor:
    """For what Python and NumPy do differently to truths, or NumPy does in a narrow type."""
    if (t := tensor(x)).kind is Kind.TRUTH:
        refuse("this has no formula on a truth, where Python and NumPy differ: write 1 * it")
    return t


def whole_term(x: object) -> Term:
    if not is_number(x) or (t := tensor(x)).shape or t.kind is not Kind.WHOLE:
        refuse("a length, an index or the end of a range must be one whole number")
    return t.at()


def entrywise(function: Callable[..., Term], kind: Kind, *xs: Tensor) -> Tensor:
    shape = axes.broadcast(*(x.shape for x in xs))
    return Tensor(shape, kind, lambda *i: function(*(x.spread(i) for x in xs)))


def require(truth: Callable[..., Term], *xs: Tensor) -> None:
    """A condition on each entry, without which what follows has no meaning."""
    found = entrywise(truth, Kind.TRUTH, *xs)
    axes.require(found.shape, found.at)


def everywhere(x: Tensor) -> Term:
    return axes.over("all", x.shape, x.at)


def plain(axis: Axis) -> axes.Length:
    if isinstance(axis, Part):
        refuse("this has no formula on a selection of entries: use np.where on the whole array")
    return axis
