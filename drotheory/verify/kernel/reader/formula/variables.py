"""The values that a formula gives to a claim's variables, and the lines of their domains."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.statement import Role
from drotheory.verify.kernel.formula.terms import NUMBER, Sort, Term, bind, element, term
from drotheory.verify.kernel.reader.formula import (
    draws,
    products,
    reductions,
    regions,
    scene,
    shaping,
)
from drotheory.verify.kernel.reader.formula import entrywise as E
from drotheory.verify.kernel.reader.formula.axes import Shape, require_entries, size
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.formula.statistics import Statistic
from drotheory.verify.kernel.reader.formula.tensor import (
    Kind,
    Tensor,
    everywhere,
    is_infinite,
    of_term,
    require,
    tensor,
)
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.ends import given


class Variable:
    """What `Domain.symbolic` is given, for one variable."""

    regions = regions

    def __init__(self, name: str, admit: Callable[[object], object]) -> None:
        self.name, self._admit = name, admit

    def term(self, sort: Sort, attribute: str = "", *, is_whole: bool = False) -> Term:
        """A new unknown: the variable's value, or one attribute of it."""
        x = B.variable(f"{self.name}.{attribute}".rstrip("."), sort, is_whole=is_whole)
        scene.active.get().variables.setdefault(self.name, {})[attribute] = x
        return x

    def state(self, truth: Term, role: Role = Role.DOMAIN) -> None:
        scene.add(role, truth, self.name)

    def inside(self, over: Term) -> Term:
        self.state(B.within(x := self.term(element(over)), over))
        return x

    def boxed(self, shape: Shape, lo: object, hi: object, attribute: str, is_whole: bool) -> Term:
        x = self.term((NUMBER,) * len(shape), attribute, is_whole=is_whole)
        scene.active.get().shapes[x] = tuple(map(size, shape))
        for truth in self.between(x, shape, lo, hi):
            self.state(truth)
        return x

    @staticmethod
    def between(x: Term, shape: Shape, lo: object, hi: object) -> tuple[Term, Term]:
        entries = of_term(x, shape, Kind.REAL)
        return everywhere(E.compare(B.ge, entries, lo)), everywhere(E.compare(B.le, entries, hi))

    def numbers(
        self,
        shape: Sequence[object],
        lo: object,
        hi: object,
        total: Any = None,
        *,
        is_whole: bool = False,
        attribute: str = "",
    ) -> Tensor:
        axes = shaping.shape_of(tuple(shape))
        unknown = self.boxed(axes, _end(lo), _end(hi), attribute, is_whole)
        x = of_term(unknown, axes, Kind.WHOLE if is_whole else Kind.REAL)
        if total is not None:
            self.state(E.compare(B.eq, reductions.total(x), _end(total)).at())
        return x

    def symmetric(self, n: object, lo: object, hi: object) -> Tensor:
        """Its eigenvalues lie from `lo` to `hi`, which is to say that its quadratic form does."""
        a = self.numbers((n, n), -math.inf, math.inf)
        require_entries(a.shape[:1])
        self.state(everywhere(E.compare(B.eq, a, shaping.transpose(a))))
        line = term("reals", B.infinity(-1), B.infinity(1))
        z = of_term(x := B.point(term("arrays", line, size(a.shape[0]))), a.shape[:1], Kind.REAL)
        form, square = products.einsum("ij,i,j", a, z, z), products.matmul(z, z)
        for relation, end in ((B.ge, lo), (B.le, hi)):
            if not is_infinite(end):
                holds = E.compare(relation, form, E.multiply(_end(end), square))
                self.state(bind("all", x, holds.at()))
        return a

    def law(self, lo: object, hi: object) -> draws.Listed:
        count = self.numbers((), 1, math.inf, is_whole=True, attribute="size")
        atoms = self.numbers((count,), lo, hi, attribute="atoms")
        return draws.Listed(atoms, self.numbers((count,), 0, math.inf, 1, attribute="masses"))

    def statistic(self, law: object, lo: object, hi: object) -> Statistic:
        law = draws.law_of(law)
        table, s = self.term((element(law.over),), "table"), B.point(law.over)
        scene.active.get().samples[table] = law
        x, lo, hi = B.entry(table, s), _end(lo), _end(hi)
        for truth in self.between(x, (), lo, hi):
            self.state(truth if truth is B.TRUE else bind("all", s, truth))
        return Statistic(table, law)

    def one_of(self, options: Sequence[object]) -> Any:
        now = scene.active.get()
        k = now.frames[0].forks.choose((self.name, len(options)), lambda: range(len(options)))
        now.choices[self.name] = options[k]
        return self._admit(options[k])


def _end(x: object) -> Any:
    x = int(x) if isinstance(x, np.integer) else x
    if not is_infinite(x := given(x)) and (x := tensor(x)).shape:
        refuse("the end of a range must be a number")
    return x


class Declared(Domain):
    """A domain that a function of earlier variables gave, in their symbols."""

    def __init__(self, value: Callable[[Variable], object]) -> None:
        self._value = value

    def symbolic(self, variable: Any) -> Any:
        return self._value(variable)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        refuse("a domain in symbols has no members to draw")

    strategy = sample = fit = _refuse


def box(
    shape: tuple[object, ...], lo: object, hi: object, total: object = None, **kind: Any
) -> Declared:
    return Declared(lambda variable: variable.numbers(shape, lo, hi, total, **kind))


def symmetric(n: object, lo: object, hi: object) -> Declared:
    return Declared(lambda variable: variable.symmetric(n, lo, hi))


def psd(n: object, lo: object, hi: object) -> Declared:
    require(lambda end: B.ge(end, 0), tensor(lo))
    return symmetric(n, lo, hi)


def laws(lo: object, hi: object) -> Declared:
    return Declared(lambda variable: variable.law(lo, hi))


def functions(S: object, lo: object = -math.inf, hi: object = math.inf) -> Declared:
    return Declared(lambda variable: variable.statistic(S, lo, hi))


def choices(*options: object) -> Declared:
    if not options or not all(type(x) in (int, str, bool, type(None)) for x in options):
        refuse("choices that depend on other variables have a formula if they are fixed ints")
    return Declared(lambda variable: variable.one_of(options))
