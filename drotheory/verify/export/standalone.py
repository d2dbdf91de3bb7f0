"""What an exported script has in place of drotheory. A script gets only the parts that it uses.

This file is read as text, and must not import drotheory. Its docstrings go into the script; its
comments and annotations do not.
"""

import itertools
import math
import operator
from collections import namedtuple
from decimal import Context
from fractions import Fraction
from functools import cache, wraps
from numbers import Integral, Rational
from typing import Any

import numpy as np
from mpmath import iv  # type: ignore[import-untyped, unused-ignore]

Relation = namedtuple("Relation", "left sign right")
SIGNS = {
    "<=": operator.le,
    "<": operator.lt,
    ">=": operator.ge,
    ">": operator.gt,
    "==": operator.eq,
}


def exact(x: Any) -> Any:
    """Whole numbers as Fractions, so that they divide without rounding."""
    return Fraction(1) * x


def related(left: Any, sign: str, right: Any) -> Any:
    """Arrays are copied, since the body may go on to change them."""
    left, right = (x.copy() if hasattr(x, "__setitem__") else x for x in (left, right))
    return Relation(left, sign, right)


def le(left: Any, right: Any, trivial: Any = None) -> Any:
    return related(left, "<=", right)


def lt(left: Any, right: Any) -> Any:
    return related(left, "<", right)


def ge(left: Any, right: Any) -> Any:
    return related(left, ">=", right)


def gt(left: Any, right: Any) -> Any:
    return related(left, ">", right)


def eq(left: Any, right: Any) -> Any:
    return related(left, "==", right)


def assume(premise: Any, what: str = "a premise") -> None:
    if not premise:
        raise SystemExit(f"Not a witness: it breaks {what}.")


def integers(lo: Any, hi: Any) -> Any:
    return lambda n: isinstance(n, Integral) and lo <= n <= hi


def reals(lo: Any, hi: Any) -> Any:
    return lambda x: isinstance(x, Rational) and lo <= x <= hi


def vectors(n: int, lo: Any, hi: Any, total: Any = None) -> Any:
    return lambda x: len(x) == n and all(map(reals(lo, hi), x)) and total in (None, sum(x))


def matrices(rows: int, columns: int, lo: Any, hi: Any) -> Any:
    return lambda x: len(x) == rows and all(map(vectors(columns, lo, hi), x))


def choices(*options: Any) -> Any:
    return lambda x: any(repr(x) == repr(option) for option in options)


def entries(left: Any, right: Any) -> Any:
    if not hasattr(left, "__len__") and not hasattr(right, "__len__"):
        return [(left, right)]
    import numpy

    return numpy.broadcast(left, right)


def shown(x: Any) -> str:
    if isinstance(x, Rational) and max(abs(int(x.numerator)), int(x.denominator)) > 10**60:
        return f"{Context(prec=30).divide(int(x.numerator), int(x.denominator))}..."
    return str(x)


def report(claimed: Any) -> None:
    """Print both sides of each comparison, and exit with 1 unless one of them is broken."""
    outcomes = []
    for relation in [claimed] if isinstance(claimed, Relation) else claimed:
        for left, right in entries(relation.left, relation.right):
            if any(isinstance(x, float) and abs(x) != math.inf for x in (left, right)):
                raise SystemExit("Not checked: a side is a float, so it may have been rounded.")
            try:
                holds = SIGNS[relation.sign](left, right)
                outcomes.append("holds" if holds else "BROKEN")
            except ArithmeticError:
                outcomes.append("too close to tell")
            print(f"{shown(left)} {relation.sign} {shown(right)}: {outcomes[-1]}")
    if "BROKEN" not in outcomes:
        raise SystemExit("Not a witness: the claim is not shown to fail here.")
    print("The witness meets the premises and breaks the claim.")


Law = namedtuple("Law", "atoms masses")


def laws(lo: Any, hi: Any) -> Any:
    return lambda X: all(map(reals(lo, hi), X.atoms))


def law(atoms: Any, masses: Any = None) -> Any:
    masses = [Fraction(1, len(atoms))] * len(atoms) if masses is None else list(masses)
    assume(len(masses) == len(atoms) and min(masses) >= 0 and sum(masses) == 1, "a law's masses")
    return Law(np.array(atoms), np.array(masses, dtype=object))


def listed(outcomes: Any) -> Any:
    outcomes = list(itertools.islice(outcomes, 200_001))
    if len(outcomes) > 200_000:
        raise NotImplementedError("a script sums over at most 200,000 outcomes")
    return list(map(list, outcomes))


def iid(X: Any, n: int) -> Any:
    draws = listed(itertools.product(np.flatnonzero(X.masses), repeat=n))
    return Law(X.atoms[draws], X.masses[draws].prod(axis=1))


def iid_by_counts(X: Any, n: int) -> Any:
    """A long sample is taken in one order, for all. The claim must not depend on that order."""
    kept = np.flatnonzero(X.masses).tolist()
    if len(kept) ** n <= 1000:
        return iid(X, n)
    draws = listed(itertools.combinations_with_replacement(kept, n))
    masses = [
        math.factorial(n)
        * math.prod(exact(X.masses[j]) ** s.count(j) / math.factorial(s.count(j)) for j in kept)
        for s in draws
    ]
    return Law(X.atoms[draws], np.array(masses, dtype=object))


def signs(n: int) -> Any:
    return iid(law([Fraction(-1), Fraction(1)]), n)


def signs_by_counts(n: int) -> Any:
    return iid_by_counts(law([Fraction(-1), Fraction(1)]), n)


def subsets(m: int, k: int) -> Any:
    return law(listed(itertools.permutations(range(m), k)))


def subsets_by_counts(m: int, k: int) -> Any:
    """Each batch is taken in one order. The claim must not depend on that order."""
    return law(listed(itertools.combinations(range(m), k)))


def E(X: Any, f: Any = operator.pos) -> Any:
    atoms = X.atoms.tolist() if X.atoms.ndim == 1 else X.atoms.copy()
    return sum(exact(mass) * f(x) for x, mass in zip(atoms, X.masses, strict=True) if mass)


def happens(event: Any) -> bool:
    if isinstance(event, Relation):
        return all(SIGNS[event.sign](a, b) for a, b in entries(event.left, event.right))
    return all(map(happens, event)) if isinstance(event, list | tuple) else bool(event)


def Pr(X: Any, event: Any) -> Any:
    return E(X, lambda x: int(happens(event(x))))


def interval(x: Any) -> Any:
    iv.prec = 2048
    if isinstance(x, Rational):
        return iv.mpf(int(x.numerator)) / int(x.denominator)
    return x.bounds if isinstance(x, Real) else iv.mpf(x)


@cache
def enclosed(function: Any, *numbers: Any) -> Any:
    """Cached, so that an expression is known to equal itself."""
    return Real(function(*map(interval, numbers)))


def arithmetic(op: Any) -> Any:
    def apply(a: Any, b: Any) -> Any:
        return NotImplemented if hasattr(b, "__len__") else enclosed(op, a, b)

    return apply, lambda a, b: apply(b, a)


def comparison(op: Any) -> Any:
    def decide(a: Any, b: Any) -> Any:
        if hasattr(b, "__len__") or b is None:
            return NotImplemented
        gap = interval(0) if a is b else interval(a) - interval(b)
        if 0 in gap and gap.delta != 0:
            raise ArithmeticError(f"intervals cannot tell {a} from {b}")
        return op(gap.a, 0)

    return decide


class Real:
    """A number that is known to lie in an interval. A comparison is certain, or it raises."""

    def __init__(self, bounds: Any) -> None:
        if not abs(bounds).b < math.inf:
            raise ArithmeticError("a division or a logarithm is not defined here")
        self.bounds = bounds

    __add__, __radd__ = arithmetic(operator.add)
    __sub__, __rsub__ = arithmetic(operator.sub)
    __mul__, __rmul__ = arithmetic(operator.mul)
    __truediv__, __rtruediv__ = arithmetic(operator.truediv)
    __pow__, __rpow__ = arithmetic(operator.pow)
    __lt__, __le__ = comparison(operator.lt), comparison(operator.le)
    __gt__, __ge__ = comparison(operator.gt), comparison(operator.ge)
    __eq__, __hash__ = comparison(operator.eq), object.__hash__

    def __neg__(self) -> Any:
        return 0 - self

    def __abs__(self) -> Any:
        return enclosed(abs, self)

    def __bool__(self) -> Any:
        return self != 0

    def __floor__(self) -> int:
        n = int(self.bounds.a)
        return next(k for k in (n + 1, n, n - 1) if self >= k)

    def __ceil__(self) -> Any:
        return -(-self).__floor__()

    def __str__(self) -> str:
        return f"{iv.nstr(self.bounds.mid, 30).strip('[]').split(',')[0]}..."


def extreme(pick: Any) -> Any:
    """max or min, which need not tell tied intervals apart."""

    def apply(*given: Any, **options: Any) -> Any:
        numbers = list(given[0] if len(given) == 1 else given)
        if options or not any(isinstance(x, Real) for x in numbers):
            return pick(numbers, **options)
        bounds = list(map(interval, numbers))
        return Real(iv.mpf([pick(x.a for x in bounds), pick(x.b for x in bounds)]))

    return apply


greatest = extreme(max)
least = extreme(min)


def entrywise(function: Any) -> Any:
    @wraps(function)
    def apply(*numbers: Any) -> Any:
        if not any(hasattr(x, "__len__") for x in numbers):
            return function(*numbers)
        import numpy

        return numpy.frompyfunc(function, len(numbers), 1)(*numbers)

    return apply


@entrywise
def sqrt(x: Any) -> Any:
    if isinstance(x, Rational):
        root = Fraction(math.isqrt(x.numerator), math.isqrt(x.denominator))
        if root * root == x:
            return root
    return enclosed(iv.sqrt, x)


@entrywise
def power(x: Any, p: Any) -> Any:
    if isinstance(p, Rational) and p.denominator in (1, 2) and abs(Fraction(p)) <= 1000:
        return exact(x if p.denominator == 1 else sqrt(x)) ** int(p.numerator)
    is_fixed = isinstance(x, Rational) and (x == 1 or (x == 0 and p > 0))
    return x if is_fixed else enclosed(operator.pow, x, p)


@entrywise
def log(x: Any, base: Any = None) -> Any:
    return enclosed(iv.log, x) if base is None else log(x) / log(base)


@entrywise
def exp(x: Any) -> Any:
    return enclosed(iv.exp, x)


@entrywise
def sin(x: Any) -> Any:
    return enclosed(iv.sin, x)


@entrywise
def cos(x: Any) -> Any:
    return enclosed(iv.cos, x)


@entrywise
def gamma(x: Any) -> Any:
    return enclosed(iv.gamma, x)


pi = Real(interval(1) * iv.pi)
e = exp(1)


def tan(x: Any) -> Any:
    return sin(x) / cos(x)


def sinh(x: Any) -> Any:
    return (exp(x) - exp(-x)) / 2


def cosh(x: Any) -> Any:
    return (exp(x) + exp(-x)) / 2


def tanh(x: Any) -> Any:
    return sinh(x) / cosh(x)


def log2(x: Any) -> Any:
    return log(x, 2)


def log10(x: Any) -> Any:
    return log(x, 10)


def log1p(x: Any) -> Any:
    return log(1 + x)


def expm1(x: Any) -> Any:
    return exp(x) - 1


def hypot(*sides: Any) -> Any:
    return sqrt(sum(x * x for x in sides))


def mean(x: Any, axis: Any = None, keepdims: bool = False) -> Any:
    count = np.size(x, axis)
    return np.sum(exact(np.asarray(x)), axis, keepdims=keepdims) / count


def var(x: Any, axis: Any = None, ddof: int = 0) -> Any:
    deviations = x - mean(x, axis, keepdims=True)
    return np.sum(deviations**2, axis) / (np.size(x, axis) - ddof)


def std(x: Any, axis: Any = None, ddof: int = 0) -> Any:
    return sqrt(var(x, axis, ddof))


def norm(x: Any, ord: Any = None, axis: Any = None) -> Any:
    if ord is not None and axis is None and np.ndim(x) > 1:
        raise NotImplementedError("of a matrix's norms, only Frobenius's is taken exactly")
    if ord in (math.inf, -math.inf):
        return (np.max if ord > 0 else np.min)(np.abs(x), axis)
    if ord == 0:
        return np.sum(np.not_equal(x, 0), axis)
    return power(np.sum(power(np.abs(x), ord or 2), axis), 1 / exact(ord or 2))


def zeros(shape: Any, dtype: Any = object) -> Any:
    return np.zeros(shape, dtype)


def ones(shape: Any, dtype: Any = object) -> Any:
    return np.ones(shape, dtype)


def eye(n: int) -> Any:
    return np.eye(n, dtype=object)


def linspace(start: Any, stop: Any, num: int = 50) -> Any:
    return start + (stop - start) * np.arange(num) / exact(max(num - 1, 1))


def expansion(a: Any) -> Any:
    """The coefficients of det(x + a), and the adjugate, by Faddeev and LeVerrier's recursion."""
    if np.ndim(a) != 2 or not all(isinstance(x, Rational) for x in np.ravel(a)):
        raise NotImplementedError("linear algebra is taken exactly only on a matrix of rationals")
    if len(a) > 8:
        raise NotImplementedError("linear algebra is taken exactly for up to 8 rows")
    a = exact(np.array(a, dtype=object))
    sums, adjugate = [1], 0 * a
    for k in range(1, len(a) + 1):
        adjugate = sums[-1] * eye(len(a)) - a @ adjugate
        sums.append(np.trace(a @ adjugate) / k)
    return sums, adjugate


def det(a: Any) -> Any:
    return expansion(a)[0][-1]


def inv(a: Any) -> Any:
    return expansion(a)[1] / det(a)


def count_below(a: Any, x: Any) -> int:
    """How many eigenvalues of a symmetric matrix are below x, by Descartes's rule of signs."""
    signs = [c > 0 for c in expansion(a - x * eye(len(a)))[0] if c]
    return sum(map(operator.ne, signs, signs[1:]))


def eigenvalue(a: Any, i: int) -> Any:
    """By bisection."""
    hi = exact(np.abs(a).sum() + 1)
    lo = -hi
    for _ in range(100):
        middle = (lo + hi) / 2
        lo, hi = (lo, middle) if count_below(a, middle) > i else (middle, hi)
    x = lo.limit_denominator(10**9)
    if count_below(a, x) <= i < len(a) - count_below(-a, -x):
        return x
    return Real(iv.mpf([interval(lo).a, interval(hi).b]))


def eigvalsh(a: Any) -> Any:
    return np.array([eigenvalue(np.tril(a) + np.tril(a, -1).T, i) for i in range(len(a))])


def loewner(A: Any, B: Any) -> Any:
    """The least eigenvalue of the symmetric part of B - A is at least 0."""
    unit = eye(max(np.shape(A) + np.shape(B), default=1))
    a, b = (np.array(x) if np.ndim(x) else x * unit for x in (A, B))
    return Relation(eigenvalue(exact(b - a + (b - a).T) / 2, 0), ">=", 0)


def symmetric(n: int, lo: Any, hi: Any) -> Any:
    return lambda x: (
        np.shape(x) == (n, n)
        and (x == x.T).all()
        and (lo == -math.inf or not count_below(x, lo))
        and (hi == math.inf or not count_below(-x, -hi))
    )


def psd(n: int, lo: Any, hi: Any) -> Any:
    return symmetric(n, lo, hi)
