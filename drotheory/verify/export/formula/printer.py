"""One sympy printer for text and for LaTeX, so that both group a formula in the same way.

sympy's own printers reorder terms and fold signs and powers. The LaTeX needs no package.
"""

import re
from collections.abc import Collection, Iterable
from decimal import Context
from enum import IntEnum
from typing import Any, NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.printing.printer import Printer

from drotheory.verify.export.formula import nodes
from drotheory.verify.export.names import spelt, typed


class Level(IntEnum):
    """How tightly a piece holds together."""

    QUANTIFIED = 0
    JOINED = 1
    RELATION = 2
    SUM = 3
    #: Such as Σ, which takes in every factor to its right.
    OPEN = 4
    PRODUCT = 5
    POWER = 6
    ENTRY = 7
    ATOM = 8


class Piece(NamedTuple):
    text: str
    latex: str
    level: Level = Level.ATOM


def form(text: str, latex: str, *parts: Piece, level: Level = Level.ATOM) -> Piece:
    """Each @ is the next part."""

    def filled(template: str, words: Iterable[str]) -> str:
        return "".join(a + b for a, b in zip(template.split("@"), [*words, ""], strict=True))

    return Piece(
        filled(text, (x.text for x in parts)), filled(latex, (x.latex for x in parts)), level
    )


def joined(text: str, latex: str, parts: Iterable[Piece], level: Level = Level.ATOM) -> Piece:
    xs = list(parts)
    if len(xs) == 1:
        return xs[0]
    return Piece(text.join(x.text for x in xs), latex.join(x.latex for x in xs), level)


def listed(parts: Iterable[Piece]) -> Piece:
    return joined(", ", ", ", parts)


def words(text: str) -> Piece:
    """Our own, which are ASCII letters and stops."""
    return Piece(text, rf"\mbox{{{text}}}")


def verbatim(text: str) -> Piece:
    return Piece(text, typed(text))


def fenced(x: Piece, left: str = "(", right: str = ")") -> Piece:
    """Unlike \\left and \\right, fences of a fixed size let a long line break between them."""
    is_tall = any(word in x.latex for word in (r"\frac", r"\sum", r"\prod", r"\Big"))
    a, b = (r"\Bigl", r"\Bigr") if is_tall else ("", "")
    if left == "|" and not is_tall and x.level < Level.PRODUCT:
        a, b = r"\bigl", r"\bigr"  # or TeX would space a sign or a max after it as infix
    return form(f"{left}@{right}", f"{a}{left}@{b}{right}", x)


def _at_least(level: Level, x: Piece) -> Piece:
    return x if x.level >= level else fenced(x)


_RELATIONS = {
    **{"<=": ("≤", r"\le"), ">=": ("≥", r"\ge"), "<": ("<", "<"), ">": (">", ">")},
    **{"==": ("=", "="), "!=": ("≠", r"\ne")},
}
_OPERATORS = {
    nodes.Total: ("Σ", r"\sum"),
    nodes.Times: ("Π", r"\prod"),
    nodes.Most: ("max", r"\max"),
    nodes.Least: ("min", r"\min"),
    nodes.ArgMax: ("argmax", r"\arg\max"),
}
_UNATTAINED = {nodes.Most: ("sup", r"\sup"), nodes.Least: ("inf", r"\inf")}
_FINITE = ("below", "weighted", "sign", "iid", "subsets", "law")
_RAISED = {"2": "²", "3": "³", "4": "⁴"}
_DRAWS = _RAISED | {"n": "ⁿ", "m": "ᵐ", "k": "ᵏ"}
_LOWERED = {"0": "₀", "1": "₁", "2": "₂", "3": "₃", "4": "₄"}
_ENDS = (sp.oo, -sp.oo)
_ONE = Piece("1", "1")


def _is_negative(x: Any) -> bool:
    first = x.args[0] if x.is_Mul else x
    return bool(first.is_Rational and first < 0)


def _is_product(x: Any) -> bool:
    """With no sign or quotient in it."""
    return x.is_Mul and all(y.is_Symbol or y.is_Add or (y.is_Integer and y > 0) for y in x.args)


def _is_all_of(i: Any, over: Any, row: Any, index: Any) -> bool:
    """Whether row[index], for each i, is just the row."""
    is_plain = isinstance(row, nodes.Vector) and over.kind == "below" and not row.has(i)
    return is_plain and index == i and over.args[1] == len(row.args)


def _negated(x: Any) -> Any:
    if not x.is_Mul:
        return -x
    c, *rest = x.args
    return sp.Mul(*([] if c == -1 else [-c]), *rest, evaluate=False)


def _decimal(x: Any) -> str | None:
    """For a number that is shorter so, and exactly so."""
    if x.q <= 100 or 10**30 % x.q:
        return None
    return f"{Context(prec=len(str(x.p)) + 30).divide(x.p, x.q):f}"


class FormulaPrinter(Printer):  # type: ignore[misc]
    """`names` are those of all the free symbols, of which no two may look alike."""

    def __init__(self, names: Collection[str]) -> None:
        super().__init__()
        self._names = names
        self.has_indices = False

    def __call__(self, x: Any, level: Level = Level.QUANTIFIED) -> Piece:
        return _at_least(level, self._print(x))

    def _print_Basic(self, x: Any) -> Piece:
        raise TypeError(f"a formula holds no {type(x).__name__}")

    def name(self, name: str) -> Piece:
        latex = spelt(name, self._names)
        return Piece(
            name, latex, Level.ENTRY if latex.endswith("'") or "_" in latex else Level.ATOM
        )

    def _print_Symbol(self, x: Any) -> Piece:
        return self.name(x.name)

    _print_IndexedBase = _print_Symbol

    def _print_Rational(self, x: Any) -> Piece:
        if x < 0:
            return form("−@", "-@", self(-x), level=Level.SUM)
        if digits := (str(x.p) if x.q == 1 else _decimal(x)):
            return Piece(digits, digits)
        return Piece(f"{x.p}/{x.q}", rf"\frac{{{x.p}}}{{{x.q}}}", Level.PRODUCT)

    def _print_Pi(self, x: Any) -> Piece:
        return Piece("acos(−1)" if "π" in self._names else "π", r"\pi")

    def _print_Infinity(self, x: Any) -> Piece:
        return Piece("∞", r"\infty")

    def _print_NegativeInfinity(self, x: Any) -> Piece:
        return Piece("−∞", r"-\infty", Level.SUM)

    def _print_Add(self, x: Any) -> Piece:
        terms = list(x.args)
        if _is_negative(terms[0]) and not _is_negative(terms[-1]):  # 1 − x
            terms.insert(0, terms.pop())
        whole = self(terms[0], Level.SUM)
        for y in terms[1:]:
            signs, y = (("−", "-"), _negated(y)) if _is_negative(y) else (("+", "+"), y)
            whole = form(f"@ {signs[0]} @", f"@ {signs[1]} @", whole, self(y, Level.OPEN))
        return whole._replace(level=Level.SUM)

    def _print_Mul(self, x: Any) -> Piece:
        if _is_negative(x):
            return form("−@", "-@", self(_negated(x), Level.OPEN), level=Level.SUM)
        return self._ratio(x.args)

    def _ratio(self, factors: Iterable[Any]) -> Piece:
        above, below = [], []
        for y in factors:
            if y.is_Rational and y > 0 and not _decimal(y):
                above += [self(sp.Integer(y.p))] * (y.p != 1)
                below += [self(sp.Integer(y.q))] * (y.q != 1)
            elif y.is_Pow and y.exp.is_Rational and y.exp < 0:
                plain = map(self, y.base.args if _is_product(y.base) else [y.base])
                below += plain if y.exp == -1 else [self._power(y.base, -y.exp)]
            else:
                above.append(self(y))
        if not below:
            return _product(above)
        last = [above.pop()] if above and above[-1].level == Level.OPEN else []
        a, b = _product(above), _product(below)
        text = f"{_at_least(Level.PRODUCT, a).text}/{_at_least(Level.POWER, b).text}"
        ratio = Piece(text, rf"\frac{{{a.latex}}}{{{b.latex}}}", Level.PRODUCT)
        return form("(@) @", "@ @", ratio, *last, level=Level.OPEN) if last else ratio

    def _print_Pow(self, x: Any) -> Piece:
        return self._ratio([x]) if x.exp.is_Rational and x.exp < 0 else self._power(*x.args)

    def _power(self, base: Any, exponent: Any) -> Piece:
        if exponent == sp.S.Half:
            inside = self(base)
            text = _at_least(Level.ENTRY, inside).text
            return Piece(f"√{text}", rf"\sqrt{{{inside.latex}}}", Level.POWER)
        a, b = self(base, Level.ENTRY), self(exponent)
        raised = _RAISED.get(b.text) or f"^{_at_least(Level.ENTRY, b).text}"
        is_ratio = exponent.is_Rational and exponent.q != 1
        under = f"{{{a.latex}}}" if "'" in a.latex and a.level == Level.ENTRY else a.latex
        latex = f"{under}^{{{f'{exponent.p}/{exponent.q}' if is_ratio else b.latex}}}"
        return Piece(a.text + raised, latex, Level.POWER)

    def _print_Abs(self, x: Any) -> Piece:
        return fenced(self(x.args[0]), "|", "|")

    def _print_floor(self, x: Any) -> Piece:
        return form("⌊@⌋", r"\lfloor @ \rfloor", self(x.args[0]))

    def _print_ceiling(self, x: Any) -> Piece:
        return form("⌈@⌉", r"\lceil @ \rceil", self(x.args[0]))

    def _print_Application(self, x: Any) -> Piece:
        name = type(x).__name__
        if isinstance(x, AppliedUndef):
            if found := re.fullmatch(r"norm_([0-9/]+|inf)", name):
                text, latex = ("∞", r"\infty") if found[1] == "inf" else (found[1], found[1])
                order = _LOWERED.get(text) or (f"_({text})" if "/" in text else f"_{text}")
                norm = f"‖@‖{order}", rf"\Vert @\Vert_{{{latex}}}"
                return form(*norm, self(x.args[0]), level=Level.ENTRY)
            head = self.name(name)
            if found := re.fullmatch(r"([a-z]{2,})_([0-9]+|inf)", name):
                order = found[2].replace("inf", r"\infty")
                head = Piece(name, rf"\mathrm{{{found[1]}}}_{{{order}}}")
        else:
            head = Piece(name.lower(), rf"\mathrm{{{name.lower()}}}")
        return form("@@", "@@", head, fenced(listed(map(self, x.args)))) if x.args else head

    _print_Function = _print_Max = _print_Min = _print_Application

    def _print_Holds(self, x: Any) -> Piece:
        return self(x.args[0])

    def _print_Vector(self, x: Any) -> Piece:
        entries = listed(map(self, x.args))
        return fenced(entries if len(x.args) != 1 else form("@,", "@,", entries))

    def _print_Entry(self, x: Any) -> Piece:
        indices: list[Any] = []
        while isinstance(x, nodes.Entry | sp.Indexed):
            x, indices = x.args[0], [*x.args[1:], *indices]
        self.has_indices = True
        base = self(x)
        if "_" in base.latex or base.level < Level.ENTRY:
            text = _at_least(Level.ENTRY, base).text
            base = Piece(text, (base if isinstance(x, nodes.Vector) else fenced(base)).latex)
        return form("@[@]", "@_{@}", base, listed(map(self, indices)), level=Level.ENTRY)

    _print_Indexed = _print_Entry

    def _print_If(self, x: Any) -> Piece:
        test, a, b = x.args
        if a == 1 and b == 0:
            return form("𝟙@", r"\mathbf{1}@", fenced(self(test), "[", "]"))
        latex = r"@\;\mbox{if}\;@,\;\mbox{else}\;@"
        return fenced(form("@ if @, else @", latex, self(a), self(test), self(b)))

    def _print_Iterate(self, x: Any) -> Piece:
        start, steps, count = x.args
        turns = nodes.named_range("below", count)
        if isinstance(steps, nodes.Family) and steps.args[1] == turns:
            t, _, step = steps.args
            if isinstance(step, nodes.Family) and step.args[1].kind == "anything":
                u, body = self(step.args[0]), self(step.args[2])
                text = "@ after @ ← @ for each @ in turn, from @"
                latex = (
                    r"@\;\mbox{after}\;@ \leftarrow @\;\mbox{for each}\;@\;\mbox{in turn, from}\;@"
                )
                return fenced(form(text, latex, u, u, body, self.bound(t, turns), self(start)))
        return form("iterate@", r"\mathrm{iterate}@", fenced(listed(map(self, x.args))))

    def bound(self, x: Any, over: Any) -> Piece:
        if over.kind in ("below", "weighted"):
            self.has_indices = True
            return form("@<@", "@ < @", self(x), self(over.args[1]))
        return self(x) if over.kind == "anything" else form("@∈@", r"@ \in @", self(x), self(over))

    def _print_Sum(self, x: Any) -> Piece:
        body, (i, _, last) = x.args
        kind = nodes.Total if isinstance(x, sp.Sum) else nodes.Times
        return self(kind(i, nodes.named_range("below", last + 1), body))

    _print_Product = _print_Sum

    def _print_Binder(self, x: Any) -> Piece:
        i, over, body = x.args
        text, latex = (_OPERATORS if over.kind in _FINITE else _OPERATORS | _UNATTAINED)[type(x)]
        if isinstance(x, nodes.ArgMax) and _is_negative(body):
            text, latex, body = "argmin", r"\arg\min", _negated(body)
        parts = self.bound(i, over), self(body, Level.OPEN)
        return form(f"{text}_{{@}} @", f"{latex}_{{@}} @", *parts, level=Level.OPEN)

    def _print_Mean(self, x: Any) -> Piece:
        i, law, body = x.args
        if body == i and law.kind == "law":
            return form("𝔼[@]", r"\mathbf{E}[@]", self._law(law), level=Level.POWER)
        is_event = isinstance(body, nodes.If) and body.args[1:] == (1, 0)
        text, latex = ("Pr", r"\Pr") if is_event else ("𝔼", r"\mathbf{E}")
        inside = fenced(self(body.args[0] if is_event else body), "[", "]")
        parts = self(i), self._law(law), inside
        return form(f"{text}_{{@∼@}}@", rf"{latex}_{{@ \sim @}}@", *parts, level=Level.POWER)

    def _law(self, law: Any) -> Piece:
        if law.kind == "iid":
            one, n = self._law(law.args[1]), self(law.args[2], Level.ENTRY)
            one = fenced(one) if law.args[1].kind == "iid" else one
            raised = _DRAWS.get(n.text, f"^{n.text}")
            return Piece(one.text + raised, f"{{{one.latex}}}^{{{self(law.args[2]).latex}}}")
        if law.kind == "law":
            return self.name(law.args[1].name)
        if law.kind == "weighted":
            masses = self(law.args[2])
            is_listed = isinstance(law.args[2], nodes.Vector)
            return form("Cat@", r"\mathrm{Cat}@", masses if is_listed else fenced(masses))
        return form("U@", r"\mathrm{U}@", self(law)) if law.kind == "below" else self(law)

    def _print_Family(self, x: Any) -> Piece:
        i, over, body = x.args
        if isinstance(body, nodes.Entry) and _is_all_of(i, over, *body.args):
            return self(body.args[0])
        if over.kind != "below":
            return fenced(form("@ ↦ @", r"@ \mapsto @", self.bound(i, over), self(body)))
        is_fenced = isinstance(body, nodes.If) and body.args[1:] != (1, 0)
        parts = self(body) if is_fenced else fenced(self(body)), self.bound(i, over)
        return form("@_{@}", "@_{@}", *parts, level=Level.POWER)

    def _print_ForAll(self, x: Any) -> Piece:
        bounds = []
        while isinstance(x, nodes.ForAll):
            bounds.append(self.bound(*x.args[:2]))
            x = x.args[2]
        return form("∀ @: @", r"\forall\, @:\; @", listed(bounds), self(x), level=Level.QUANTIFIED)

    def _print_Range(self, over: Any) -> Piece:
        match over.kind, *over.args[1:]:
            case "reals" | "integers", sp.S.NegativeInfinity, sp.S.Infinity:
                return Piece(
                    *(("ℝ", r"\mathbf{R}") if over.kind == "reals" else ("ℤ", r"\mathbf{Z}"))
                )
            case "reals", lo, hi:
                ends = "[("[lo is sp.S.NegativeInfinity], "])"[hi is sp.S.Infinity]
                return fenced(listed([self(lo), self(hi)]), *ends)
            case "integers", lo, hi:
                first = [lo, lo + 1] if lo.is_Integer and hi is sp.oo else [lo]
                before, after = ([self(x) for x in xs if x not in _ENDS] for xs in (first, [hi]))
                return form("{@}", r"\{@\}", listed([*before, Piece("…", r"\ldots"), *after]))
            case ("below", n) | ("weighted", n, _):
                return form("{0, …, @ − 1}", r"\{0, \ldots, @ - 1\}", self(n, Level.SUM))
            case "arrays" | "iid", *_:
                sizes: list[Piece] = []
                while over.kind in ("arrays", "iid"):
                    over, sizes = over.args[1], [*sizes, self(over.args[2], Level.ENTRY)]
                shape = joined("×", r" \times ", sizes)
                return form("@^(@)" if sizes[1:] else "@^@", "@^{@}", self(over), shape)
        return self._named_range(over)

    def _named_range(self, over: Any) -> Piece:
        match over.kind, *over.args[1:]:
            case "law", name, *_:
                return form("atoms(@)", r"\mathrm{atoms}(@)", self.name(name.name))
            case "points", points, _:
                return self(points, Level.ENTRY)
            case "hull", points, _:
                return form("conv(@)", r"\mathrm{conv}(@)", self(points))
            case "subsets", m, k:
                return form("subsets(@, @)", r"\mathrm{subsets}(@, @)", self(m), self(k))
        return Piece("{±1}", r"\{\pm 1\}") if over.kind == "sign" else words("anything")

    def _print_In(self, x: Any) -> Piece:
        return form("@ ∈ @", r"@ \in @", *map(self, x.args), level=Level.RELATION)

    def _print_Relational(self, x: Any) -> Piece:
        text, latex = _RELATIONS[x.rel_op]
        return form(f"@ {text} @", f"@ {latex} @", *map(self, x.args), level=Level.RELATION)

    def _print_BooleanAtom(self, x: Any) -> Piece:
        return words("true" if x else "false")

    def _print_Not(self, x: Any) -> Piece:
        if x.args[0].is_Relational:
            return self(x.args[0].negated)
        if isinstance(x.args[0], nodes.ForAll):
            i, over, body = x.args[0].args
            opposite = body.args[0] if isinstance(body, sp.Not) else sp.Not(body, evaluate=False)
            parts = self.bound(i, over), self(opposite)
            return form("∃ @: @", r"\exists\, @:\; @", *parts, level=Level.QUANTIFIED)
        return form("not @", r"\mbox{not}\;@", self(x.args[0], Level.ATOM), level=Level.RELATION)

    def _print_And(self, x: Any) -> Piece:
        word = "and" if isinstance(x, sp.And) else "or"
        parts = (self(y, Level.RELATION) for y in x.args)
        return joined(f" {word} ", rf"\quad\mbox{{{word}}}\quad ", parts, Level.JOINED)

    _print_Or = _print_And

    def _print_Implies(self, x: Any) -> Piece:
        parts = (self(y, Level.JOINED) for y in x.args)
        return joined(" ⇒ ", r" \;\Rightarrow\; ", parts, Level.QUANTIFIED)


def _product(factors: list[Piece]) -> Piece:
    if len(factors) < 2:
        return factors[0] if factors else _ONE
    *first, last = factors
    whole, *rest = [*(_at_least(Level.POWER, x) for x in first), _at_least(Level.OPEN, last)]
    if last.level == Level.PRODUCT:
        rest[-1] = fenced(last)
    for x in rest:
        # Side by side, 2 3 would be 23, and n (n − 1) a function's value.
        is_unclear = x.latex[0].isdigit() or (x.text[0] == "(" and whole.text[-1].isalpha())
        whole = form("@·@", r"@ \cdot @" if is_unclear else r"@\,@", whole, x)
    return whole._replace(level=Level.OPEN if last.level == Level.OPEN else Level.PRODUCT)
