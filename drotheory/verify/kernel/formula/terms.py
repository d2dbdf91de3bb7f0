"""Terms: immutable, well sorted, and one object if they differ only in their bound variables.

Every term has a value, whatever its variables hold. 1/0, the root of a negative number, the
logarithm of one that is not positive, an entry outside its array and a maximum of nothing are all
0. That a body never meets these is stated apart, and proved. `evaluate` is the full definition.

numbers   number, pi, add, mul, power, exp, log, abs, larger, function (such as sin, by name)
truths    true, false, le, lt, eq, not, and, or, in
any sort  variable, point, bound, if, entry, list, iterate, apply (a domain's function, by name)
binders   sum, product, max, min, argmax, mean, all, array: each of a range and a body
ranges    below(n), reals(lo, hi), integers(lo, hi), arrays(range, n), anything,
          points(set, m), hull(set, m), and the laws
laws      below(n), weighted(n, masses), sign, iid(law, n), subsets(m, k)
"""

import zlib
from collections.abc import Callable, Hashable, Iterator, Mapping
from fractions import Fraction
from typing import NoReturn, TypeAlias, TypeGuard, TypeVar
from weakref import WeakValueDictionary

#: An array's sort is the sorts of its indices, so a number's is empty.
Sort: TypeAlias = tuple["Sort", ...] | str
#: What a term holds besides its parts. The properties of `Term` say which op holds what.
Data: TypeAlias = Fraction | int | Sort | tuple[str | int, Sort] | tuple[str, Sort, bool] | None
T = TypeVar("T")
NUMBER: Sort = ()
VECTOR: Sort = (NUMBER,)
TRUTH, RANGE, SET, END = "truth", "range", "set", "end"

BINDERS = frozenset({"sum", "product", "max", "min", "argmax", "mean", "all", "array"})
LAWS = frozenset({"below", "weighted", "sign", "iid", "subsets"})

_N = NUMBER
#: The sorts of the arguments, or of each of any number of them, and then of the term.
_FIXED: dict[str, tuple[list[Sort] | Sort, Sort]] = {
    **dict.fromkeys(("number", "pi"), ([], _N)),
    **dict.fromkeys(("add", "mul"), (_N, _N)),
    **dict.fromkeys(("power", "larger"), ([_N, _N], _N)),
    **dict.fromkeys(("exp", "log", "abs", "function"), ([_N], _N)),
    **dict.fromkeys(("sum", "product", "max", "min", "mean"), ([RANGE, _N], _N)),
    **dict.fromkeys(("true", "false"), ([], TRUTH)),
    **dict.fromkeys(("le", "lt", "eq"), ([_N, _N], TRUTH)),
    **dict.fromkeys(("and", "or"), (TRUTH, TRUTH)),
    **dict.fromkeys(("sign", "anything"), ([], RANGE)),
    **dict.fromkeys(("iid", "arrays"), ([RANGE, _N], RANGE)),
    **dict.fromkeys(("points", "hull"), ([SET, _N], RANGE)),
    "not": ([TRUTH], TRUTH),
    "all": ([RANGE, TRUTH], TRUTH),
    "infinity": ([], END),
    "below": ([_N], RANGE),
    "weighted": ([_N, VECTOR], RANGE),
    "subsets": ([_N, _N], RANGE),
}
_made: "WeakValueDictionary[Hashable, Term]" = WeakValueDictionary()


class Term:
    """Make one with `term`, or with the functions of `build`."""

    __slots__ = ("__weakref__", "args", "data", "digest", "loose", "op", "points", "size", "sort")
    op: str
    args: tuple["Term", ...]
    data: Data
    sort: Sort
    #: The same in every process, for an order that no run depends on.
    digest: int
    #: Bit d is set if it holds the variable of the binder that is d levels outside it.
    loose: int
    #: The named points that it holds, those in their ranges too.
    points: frozenset["Term"]
    size: int

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a term is immutable")

    def __hash__(self) -> int:
        return self.digest

    def __repr__(self) -> str:
        if self.op in ("number", "variable", "point", "bound"):
            return f"{'#' * (self.op == 'bound')}{_field(self.data, 0, object)}"
        name = self.name if self.op == "apply" else self.op
        return f"{name}({', '.join(map(repr, self.args))})"

    @property
    def value(self) -> Fraction:
        """Of a number."""
        return _field(self.data, 0, Fraction)

    @property
    def side(self) -> int:
        """Of an infinity: 1 or −1."""
        return _field(self.data, 0, int)

    @property
    def name(self) -> str:
        """Of a variable, a named point, a function or an `apply`."""
        return _field(self.data, 0, str)

    @property
    def depth(self) -> int:
        """Of a bound variable: how many binders lie between it and its own."""
        return _field(self.data, 0, int)

    @property
    def is_whole(self) -> bool:
        """Of a variable: whether it is promised to be, or its entries are."""
        return bool(_field(self.data, 2, object))

    def at(self, x: "Term") -> "Term":
        """A binder's body, with `x` for its variable."""
        if self.op not in BINDERS or x.sort != element(self.args[0]) or x.loose or self.loose:
            raise TypeError(f"{x} cannot stand for the variable of {self.op}")
        return _mapped(self.args[1], lambda t, d: t.loose >> d & 1, lambda t, _: _if_bound(t, x))


def _field(data: Data, i: int, kind: type[T]) -> T:
    found = data[i] if isinstance(data, tuple) else data
    if not isinstance(found, kind):
        raise TypeError(f"{data!r} is not what this kind of term holds")
    return found


def _is_sort(x: object) -> TypeGuard[Sort]:
    return isinstance(x, str) or (isinstance(x, tuple) and all(map(_is_sort, x)))


def _as_sort(x: object) -> Sort:
    if not _is_sort(x):
        raise TypeError(f"{x!r} is not a sort")
    return x


def _if_bound(t: Term, x: Term) -> Term | None:
    if t.op == "bound" and t.sort != x.sort:
        raise TypeError("a bound variable has the wrong sort")
    return x if t.op == "bound" else None


def term(op: str, *args: Term, data: Data = None) -> Term:
    """Raises TypeError if the sorts do not fit."""
    key: tuple[object, ...] = (op, data, type(data), args)
    if (found := _made.get(key)) is not None:
        return found
    made, put = object.__new__(Term), object.__setattr__
    loose = 1 << _field(data, 0, int) if op == "bound" else 0
    for i, x in enumerate(args):
        loose |= x.loose >> (i == 1 and op in BINDERS)
    label = zlib.crc32(f"{op} {data}".encode())
    put(made, "digest", hash((label, *(x.digest for x in args))))
    points = frozenset[Term]().union(*(x.points for x in args))
    fields = {"op": op, "args": args, "data": data, "sort": _sort(op, args, data), "loose": loose}
    for name, value in fields.items():
        put(made, name, value)
    put(made, "points", points | {made} if op == "point" else points)
    put(made, "size", 1 + sum(x.size for x in args))
    return _made.setdefault(key, made)


def element(over: Term) -> Sort:
    """The sort of the points of a range."""
    if over.op in ("iid", "arrays"):
        return (NUMBER, *element(over.args[0]))
    if over.op == "anything":
        return tuple(_as_sort(over.data))
    return VECTOR if over.op in ("subsets", "points", "hull") else NUMBER


def _sort(op: str, args: tuple[Term, ...], data: Data) -> Sort:
    sorts = [x.sort for x in args]
    if op in _FIXED:
        wanted, sort = _FIXED[op]
        fits = sorts == (wanted if isinstance(wanted, list) else [wanted] * len(sorts))
        fits &= (op != "number" or type(data) is Fraction) and (op != "infinity" or data in (1, -1))
        found = sort if fits and (op not in ("mean", "iid") or args[0].op in LAWS) else None
    else:
        found = _varying_sort(op, args, sorts, data)
    if found is None:
        raise TypeError(f"{op} does not take {sorts}")
    return found


def _varying_sort(op: str, args: tuple[Term, ...], sorts: list[Sort], data: Data) -> Sort | None:
    match op, sorts:
        case ("variable" | "bound", []) | ("apply", _):
            return sort if (sort := _as_sort(_field(data, 1, object))) != RANGE else None
        case ("point", ["range"]) | ("argmax", ["range", ()]):
            return None if op == "point" and args[0].loose else element(args[0])
        case "array", ["range", tuple(inner)]:
            return (element(args[0]), *inner)
        case "entry", [(first, *rest), index] if first == index:
            return tuple(rest)
        case "list", [tuple(first), *others] if all(x == first for x in others):
            return (NUMBER, *first)
        case "if", ["truth", tuple(a), b] if a == b:
            return a
        case "iterate", [tuple(state), steps, ()] if steps == (NUMBER, state, *state):
            return state
        case "in", [sort, "range"] if sort == element(args[1]):
            return TRUTH
        case "reals" | "integers", [() | "end", () | "end"]:
            return RANGE
    return None


def bind(op: str, x: Term, body: Term) -> Term:
    """The binder over the range of the point `x`."""
    if x.op != "point" or body.loose or any(x in y.args[0].points for y in body.points):
        raise TypeError(f"{x} cannot be bound here")

    def bound(t: Term, depth: int) -> Term | None:
        return term("bound", data=(depth, x.sort)) if t is x else None

    return term(op, x.args[0], _mapped(body, lambda t, _: x in t.points, bound))


def replaced(t: Term, values: Mapping[Term, Term]) -> Term:
    """With all of these terms put for others at once. None may hold a bound variable.

    A point keeps its range: with another, even an equal one, it would be another point.
    """
    if any(a.sort != b.sort or a.loose or b.loose for a, b in values.items()):
        raise TypeError("a term can be replaced only by a whole one of its sort")
    least = min((a.size for a in values), default=t.size + 1)
    return _mapped(t, lambda x, _: x.size >= least, lambda x, _: values.get(x))


def _mapped(
    whole: Term, matters: Callable[[Term, int], object], change: Callable[[Term, int], Term | None]
) -> Term:
    done: dict[tuple[Term, int], Term] = {}

    def visit(t: Term, depth: int) -> Term:
        if not matters(t, depth):
            return t
        if (found := done.get((t, depth)) or change(t, depth)) is None:
            if t.op == "point":
                return t
            inside = t.op in BINDERS
            args = (visit(x, depth + (inside and i == 1)) for i, x in enumerate(t.args))
            found = done[t, depth] = term(t.op, *args, data=t.data)
        return found

    return visit(whole, 0)


def subterms(*terms: Term) -> Iterator[Term]:
    """Each once, and a term before its parts. Those within a binder may hold its variable."""
    seen, waiting = set(), list(reversed(terms))
    while waiting:
        if (t := waiting.pop()) not in seen:
            seen.add(t)
            yield t
            waiting += reversed(t.args)
