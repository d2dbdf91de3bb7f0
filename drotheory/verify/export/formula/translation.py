"""A term as sympy, exactly as it was written: x/x is not 1, and √x² is not x."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import count
from typing import Any, NamedTuple

import sympy as sp
from sympy.core.symbol import Str

from drotheory.verify.export.formula import laws, nodes
from drotheory.verify.export.formula.loops import EQUAL
from drotheory.verify.export.names import stem
from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.terms import BINDERS, NUMBER, TRUTH, Term, element, subterms

_BINDERS = {
    "sum": nodes.Total,
    "product": nodes.Times,
    "mean": nodes.Mean,
    "max": nodes.Most,
    "min": nodes.Least,
    "argmax": nodes.ArgMax,
    "array": nodes.Family,
    "all": nodes.ForAll,
}
_UNEVALUATED = {
    **{"add": sp.Add, "mul": sp.Mul, "power": sp.Pow, "exp": sp.exp, "log": sp.log},
    **{"abs": sp.Abs, "larger": sp.Max, "eq": sp.Eq, "not": sp.Not, "in": nodes.In},
}
_PLAIN = {"and": sp.And, "or": sp.Or, "list": nodes.Vector, "iterate": nodes.Iterate}
_CONSTANTS = {"pi": sp.pi, "true": sp.true, "false": sp.false}
_COMPARISONS = {"le": (sp.Le, sp.Ge), "lt": (sp.Lt, sp.Gt)}
#: Those of `math` that sympy spells otherwise.
_RESPELT = {"ceil": "ceiling", "lgamma": "loggamma", "fabs": "Abs"}
_LETTERS = {
    **dict.fromkeys(("below", "weighted", "integers"), "i j k l r h"),
    **dict.fromkeys(("points", "hull"), "p q w"),
    "arrays": "s z w",
    "iid": "S T U",
    "sign": "σ τ ε",
    "subsets": "B C D",
}

Scope = tuple[Any, ...]


class Drawn(NamedTuple):
    """In a scope: a symbol for the atoms that were drawn from a law, and not for their indices."""

    symbol: Any
    law: str


class IndexIsRead(Exception):
    """Its argument is the `Drawn` that cannot stand as a value."""


def name_of(t: Term) -> str:
    return str(t.data if t.op == "point" else laws.with_table(t) or t.name)


class Translation:
    """`sizes` are variables that are whole and not negative. `taken` are further names in use."""

    def __init__(
        self, terms: Collection[Term], sizes: Collection[Term] = (), taken: Collection[str] = ()
    ) -> None:
        named = [t for t in subterms(*terms) if t.op in ("variable", "apply", "point")]
        self.names = {*taken, *(name_of(t) for t in named if t.op != "point")}
        self._sizes, self._done = sizes, dict[tuple[Term, Scope], Any]()
        #: The terms that stand as a name.
        self.symbols: dict[Term, Any] = {}
        seen = set[str]()
        for t in (t for t in named if t.op == "variable"):
            name = name_of(t)
            self.symbols[t] = _symbol(self.fresh(name) if name in seen else name, t)
            seen.add(name)
        for t in (t for t in named if t.op == "point"):
            name = t.name if t.name.isidentifier() and t.name[0] != "_" else _letters(t.args[0])
            self.symbols[t] = _symbol(self.fresh(name), t)

    def _unused(self, letters: str) -> Iterator[str]:
        stems = {stem(name) for name in self.names} | self.names
        for primes in count():
            yield from (
                y
                for x in letters.split()
                if stem(y := x + "'" * primes) not in stems and y not in stems
            )

    def fresh(self, letters: str) -> str:
        """The first of these that nothing is named yet, with primes if need be."""
        self.names.add(name := next(self._unused(letters)))
        return name

    def abbreviate(self, terms: Collection[Term], letter: str) -> Mapping[Term, Any]:
        """Name each: a maximiser by a letter, and another by `letter` and a number.

        Returns what the names stand for.
        """
        letter = next(self._unused(f"{letter} A F H K L M Q V W"))
        numbered = (f"{letter[0]}{i}{letter[1:]}" for i in count(1))
        for t in terms:
            name = next(numbered) if t.op != "argmax" else "a b c" if t.sort == NUMBER else "q w z"
            self.symbols[t] = _symbol(self.fresh(name), t)
        return {t: self._made(t, ()) for t in terms}

    def __call__(self, t: Term, scope: Scope = ()) -> Any:
        if t in self.symbols:
            return self.symbols[t]
        if (t, scope) not in self._done:
            self._done[t, scope] = self._made(t, scope)
        return self._done[t, scope]

    def _made(self, t: Term, scope: Scope) -> Any:
        if t.op in BINDERS:
            return self._binder(t, scope)
        if t.op == "variable":  # one that `fresh` has named
            return _symbol(name_of(t), t)
        if t.op == "bound":
            if isinstance(x := scope[-1 - t.depth], Drawn):
                raise IndexIsRead(x)
            return x
        if t.op == "entry" and (law := laws.with_atoms(t.args[0])):
            return self._drawn(t.args[1], law, scope)
        is_table = t.op == "entry" and (f := laws.with_table(t.args[0]))
        if is_table and (law := _sampled(t.args[1], scope)):
            return sp.Function(f)(self._drawn(t.args[1], law, scope))
        if t.op == "mul":
            return self._product(t, scope)
        if t.op == "or" and t.args[0].op == "not":
            premise, rest = t.args[0].args[0], build.either(*t.args[1:])
            return sp.Implies(self(premise, scope), self(rest, scope), evaluate=False)
        return _joined(t, [self(x, scope) for x in t.args])

    def _product(self, t: Term, scope: Scope) -> Any:
        """a·a is a², and −max(−a, −b) is min(a, b)."""
        factors, sign = [], 1
        for x, times in Counter(t.args).items():
            is_turned = x.op == "larger" and all(map(_is_negated, x.args)) and _is_negated(t)
            if is_turned and times == sign == 1 and x not in self.symbols:
                sign = -1
                factors.append(sp.Min(*(self(build.neg(y), scope) for y in x.args), evaluate=False))
            elif x.op == "power":
                factors += [self(x, scope)] * times
            else:
                factors.append(self(build.power(x, times), scope))
        factors[0] = -factors[0] if sign < 0 else factors[0]
        return sp.Mul(*(y for y in factors if y != 1), evaluate=False)

    def _drawn(self, index: Term, law: str, scope: Scope) -> Any:
        """The atom of a law at an index, or its atoms at an array of them."""
        op, args = index.op, index.args
        if op == "bound" and isinstance(x := scope[-1 - index.depth], Drawn) and x.law == law:
            return x.symbol
        if op == "if":
            sides = (self._drawn(x, law, scope) for x in args[1:])
            return sp.Expr.__new__(nodes.If, self(args[0], scope), *sides)
        if op == "array":
            i = self._bound(_letters(args[0]), scope)
            return nodes.Family(i, self(args[0], scope), self._drawn(args[1], law, (*scope, i)))
        if op == "entry" and args[0].op != "array" and _sampled(index, scope):
            return _entry(index, self._drawn(args[0], law, scope), self(args[1], scope))
        atoms = self(laws.parts(law)["atoms"])
        if index.sort == NUMBER:
            return atoms[self(index, scope)]
        return sp.Expr.__new__(nodes.Entry, atoms, self(index, scope))

    def _bound(self, letters: str, scope: Scope) -> Any:
        taken = [x.symbol if isinstance(x, Drawn) else x for x in scope]
        return next(x for x in map(sp.Symbol, self._unused(letters)) if x not in taken)

    def _by_value(self, over: Term, law: str, scope: Scope) -> Any:
        if over.op == "iid":
            one = self._by_value(over.args[0], law, scope)
            return nodes.named_range("iid", one, self(over.args[1], scope))
        return nodes.named_range("law", Str(law), *map(self, laws.parts(law).values()))

    def _binder(self, t: Term, scope: Scope) -> Any:
        over, body = t.args
        if t.op in ("mean", "all") and (law := laws.drawn_from(over)):
            drawn = Drawn(self._bound("S T U" if over.op == "iid" else "x y z", scope), law)
            try:
                inner = self(body, (*scope, drawn))
                return _BINDERS[t.op](drawn.symbol, self._by_value(over, law, scope), inner)
            except IndexIsRead as read:
                if read.args[0] is not drawn:
                    raise
        x = self._bound(_letters(over), scope)
        inner = self(body, (*scope, x))
        n = over.args[0] if over.op == "below" else None
        if t.op in ("sum", "product") and n and (n in self._sizes or _is_count(n)):
            # Their constructors would simplify the body.
            kind = sp.Sum if t.op == "sum" else sp.Product
            made = sp.Expr.__new__(kind, inner, sp.Tuple(x, 0, self(n) - 1))
            made.is_commutative = True
            return made
        return _BINDERS[t.op](x, self(over, scope), inner)


def _sampled(t: Term, scope: Scope) -> str | None:
    """The law of which a term holds draws that stand as values."""
    if t.op == "bound":
        return x.law if isinstance(x := scope[-1 - t.depth], Drawn) else None
    if t.op == "array":
        return _sampled(t.args[1], (*scope, None))
    if t.op == "if":
        return _sampled(t.args[1], scope) or _sampled(t.args[2], scope)
    return _sampled(t.args[0], scope) if t.op == "entry" else None


def _is_count(t: Term) -> bool:
    return t.op == "number" and t.value.denominator == 1 and t.value >= 0


def _letters(over: Term) -> str:
    if over.op == "iid" and over.args[0].op == "sign":
        return _LETTERS["sign"]
    return _LETTERS.get(over.op, "t u w" if element(over) == NUMBER else "u w z")


def _symbol(name: str, t: Term) -> Any:
    return sp.IndexedBase(name) if isinstance(t.sort, tuple) and t.sort else sp.Symbol(name)


def _is_negated(t: Term) -> bool:
    first = t.args[0] if t.op == "mul" else t
    return first.op == "number" and first.value <= 0


def _joined(t: Term, parts: list[Any]) -> Any:
    match t.op:
        case "number":
            return sp.Rational(t.value.numerator, t.value.denominator)
        case "infinity":
            return t.side * sp.oo
        case "le" | "lt":
            forwards, backwards = _COMPARISONS[t.op]
            kind, sides = (backwards, parts[::-1]) if t.data else (forwards, parts)
            return kind(*sides, evaluate=False)
        case "function":
            name = _RESPELT.get(t.name, t.name)
            is_known = isinstance(known := getattr(sp, name, None), sp.FunctionClass)
            return (
                known(*parts, evaluate=False) if known and is_known else sp.Function(name)(*parts)
            )
        case "apply":
            return _applied(t, parts)
        case "entry":
            return _entry(t, *parts)
        case "if":
            return sp.Expr.__new__(nodes.If, *parts)
        case op if op in _UNEVALUATED:
            return _UNEVALUATED[op](*parts, evaluate=False)
        case op if op in _PLAIN:
            return _PLAIN[op](*parts)
    return _CONSTANTS[t.op] if t.op in _CONSTANTS else nodes.named_range(t.op, *parts)


def _applied(t: Term, parts: list[Any]) -> Any:
    if t.name == EQUAL:
        return sp.Eq(*parts, evaluate=False)
    applied = sp.Function(t.name)(*parts)
    return nodes.Holds(applied) if t.sort == TRUTH else applied


def _entry(t: Term, array: Any, i: Any) -> Any:
    base, indices = array, [i]
    while isinstance(base, nodes.Entry):
        base, indices = base.args[0], [base.args[1], *indices]
    if t.sort == NUMBER and isinstance(base, sp.IndexedBase):
        return base[tuple(indices)]
    return sp.Expr.__new__(nodes.Entry, array, i)
