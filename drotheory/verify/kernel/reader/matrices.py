"""Determinants, inverses and powers: in rationals, in balls or in symbols, as the entries are."""

import operator
from collections import namedtuple
from collections.abc import Callable
from functools import partial, reduce, wraps
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from drotheory.verify.kernel.numbers.expression import Expression
from drotheory.verify.kernel.numbers.real import Real, real
from drotheory.verify.kernel.numbers.run import Unread, current
from drotheory.verify.kernel.reader.arithmetic import (
    REALS,
    apply,
    array,
    check_not_all_truths,
    checked,
    lifted,
    reals,
)
from drotheory.verify.language.errors import Undecided, Undefined, Unprovable
from drotheory.verify.language.invariants import MOST_ROWS, expansion

Function = Callable[..., Any]

MOST_POWER = 100_000
#: Rationals of more bits than this in all are taken as balls.
MOST_BITS = 200_000

SignedLog = namedtuple("SignedLog", "sign logabsdet")
product = partial(apply, operator.matmul)


def matrices(x: object, *, is_square: bool = True) -> np.ndarray:
    """A matrix of reals, or a stack of them, of a size that is read."""
    a = array(x)
    if a.ndim < 2 or not a.size or (is_square and a.shape[-1] != a.shape[-2]):
        raise Unread(f"an array of shape {a.shape} is not a {'square ' * is_square}matrix")
    if (rows := min(a.shape[-2:])) > MOST_ROWS:
        raise Unread(f"linear algebra is exact for up to {MOST_ROWS} rows, and this has {rows}")
    return finite(a)


def finite(a: np.ndarray) -> np.ndarray:
    a = reals(a)
    if not set(map(type, a.flat)) <= REALS:
        raise Unread("linear algebra is read only where every entry is a finite number")
    return a


def each(function: Function, a: np.ndarray) -> Any:
    """A function of one matrix, over a stack. It may give a tuple."""
    if a.ndim == 2:
        current.get().steps += a.size * min(a.shape)
        current.get().step()
        return function(a)
    found = [each(function, part) for part in a]
    if isinstance(found[0], tuple):
        return type(found[0])(*map(array, zip(*found, strict=True)))
    return array(found)


def on_square(function: Function) -> Function:
    return wraps(function)(lambda a: each(function, matrices(a)))


def not_of_truths(function: Function) -> Function:
    """SciPy takes a matrix of bools for one of float32."""

    def meaning(a: object, *rest: object, **named: object) -> Any:
        check_not_all_truths(array(a))
        return function(a, *rest, **named)

    return meaning


def is_symbolic(*given: np.ndarray) -> bool:
    return any(type(x) is Expression for a in given for x in a.flat)


def rationals(a: np.ndarray) -> fmpq_mat | None:
    """The matrix in flint's rationals, or None."""
    if is_symbolic(a) or not all(x.is_exact for x in a.flat):
        return None
    rows, columns = a.shape
    is_short = sum(x.value.height_bits() for x in a.flat) <= MOST_BITS
    return fmpq_mat(rows, columns, [x.value for x in a.flat]) if is_short else None


def balls(a: np.ndarray) -> arb_mat:
    if is_symbolic(a):
        raise Unprovable("this function of a matrix is not read on symbols: write its entries")
    rows, columns = a.shape
    return arb_mat(rows, columns, [arb(x.value) for x in a.flat])


def held(values: object, key: object = None) -> Any:
    """flint's numbers as an array of Reals. Under an equal key, they are the very same Reals."""
    made = np.array(values.tolist() if hasattr(values, "tolist") else values, dtype=object)
    if not all(type(x) is fmpq or x.is_finite() for x in made.flat):
        raise Undecided
    made = np.frompyfunc(Real, 1, 1)(made)
    if not all(x.is_exact for x in made.flat):  # a ball is known by its identity, so it must last
        made = current.get().expressions.setdefault(key or object(), made).copy()
    return checked(made)


def keyed(name: object, *given: np.ndarray) -> Any:
    return name, *((a.shape, *(x.key for x in a.flat)) for a in given)


def _determinant(a: np.ndarray) -> Any:
    if is_symbolic(a):
        return expansion(a)[0][-1]
    exact = rationals(a)
    return held([(balls(a) if exact is None else exact).det()], keyed("det", a))[0]


determinant = on_square(_determinant)


@on_square
def signed_log_determinant(a: np.ndarray) -> SignedLog:
    d = _determinant(a)
    sign = 1 if d > 0 else -1 if d < 0 else 0
    return SignedLog(real(sign), (sign * d).log() if sign else -np.inf)


def _solved(a: np.ndarray, b: np.ndarray) -> Any:
    if is_symbolic(a):
        sums, adjugate = expansion(a)
        return apply(operator.truediv, product(adjugate, b), sums[-1])
    if is_symbolic(b):
        return product(inverse(a), b)
    exact = rationals(a), rationals(b)
    if exact[0] is not None and not exact[0].det():
        raise Undefined("the inverse of a singular matrix")
    if exact[0] is not None and exact[1] is not None:
        return held(exact[0].solve(exact[1]))
    return held(balls(a).solve(balls(b), nonstop=True), keyed("solve", a, b))


def identity(n: int) -> np.ndarray:
    return reals(np.eye(n, dtype=object))


@on_square
def inverse(a: np.ndarray) -> Any:
    return _solved(a, identity(len(a)))


def solve(a: object, b: object) -> Any:
    a, b = matrices(a), finite(array(b))
    if a.ndim > 2 or b.ndim not in (1, 2) or len(b) != len(a) or not b.size:
        raise Unread("solve is read for one matrix, and a vector or a matrix with as many rows")
    return each(lambda a: _solved(a, b.reshape(len(a), -1)), a).reshape(b.shape)


def power(a: object, n: int) -> Any:
    a, n = array(a), operator.index(n)
    matrices(a)
    if abs(n) > MOST_POWER:
        raise Unread(f"a matrix's power is exact up to {MOST_POWER:,}, and this is {n:,}")
    if n == 0:
        unit = np.broadcast_to(np.eye(a.shape[-1], dtype=a.dtype), a.shape).copy()
        return lifted(unit) if type(a.flat[0]) in REALS else unit
    result = a = inverse(a) if n < 0 else a
    for bit in bin(abs(n))[3:]:
        result = product(result, result)
        result = product(result, a) if bit == "1" else result
    return result


def chain(arrays: Any) -> Any:
    parts = list(map(array, arrays))
    if len(parts) < 2 or any(x.ndim != 2 for x in parts[1:-1]) or any(x.ndim > 2 for x in parts):
        raise Unread("multi_dot is read for two or more matrices, with a vector at either end")
    return reduce(product, parts)


def _echelon(a: np.ndarray) -> tuple[fmpq_mat, int]:
    if is_symbolic(a):
        raise Unprovable("rank and pinv are not read on symbols: use inv or solve")
    if (exact := rationals(a)) is None:
        raise Unread("a rank is exact only for a matrix of rationals")
    return exact.rref()


def rank(a: object) -> Any:
    """The true rank: NumPy's threshold stands for its rounding."""
    return each(lambda a: int(_echelon(a)[1]), matrices(a, is_square=False))


def pseudoinverse(a: object) -> Any:
    def of_one(a: np.ndarray) -> Any:
        reduced, rank = _echelon(a)
        if not rank:
            return a.T.copy()
        rows = held(reduced)[:rank]  # they span the rows of a
        image = product(a, rows.T)
        return product(rows.T, _solved(product(image.T, image), image.T))

    return each(of_one, matrices(a, is_square=False))


def cholesky(a: object, *, upper: bool = False) -> Any:
    def lower(a: np.ndarray) -> Any:
        a, factor = a.T if upper else a, identity(len(a))
        for i, j in zip(*np.tril_indices(len(a)), strict=True):
            rest = a[i, j] - sum(factor[i, :j] * factor[j, :j])
            if i == j and rest <= 0:
                raise Undefined("Cholesky's factor of a matrix that is not positive definite")
            factor[i, j] = rest.sqrt() if i == j else rest / factor[j, j]
        return factor.T if upper else factor

    return each(lower, matrices(a))
