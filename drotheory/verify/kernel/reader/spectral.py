"""What rests on a spectrum: singular values, norms, functions of a matrix, and Loewner's order."""

import math
from collections import namedtuple
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import arb, fmpq

from drotheory.verify.kernel.numbers import spectrum
from drotheory.verify.kernel.numbers.real import Real, nonnegative, real
from drotheory.verify.kernel.numbers.run import Unread
from drotheory.verify.kernel.reader import arrays
from drotheory.verify.kernel.reader.arithmetic import array, checked, lifted
from drotheory.verify.kernel.reader.functions import analytic
from drotheory.verify.kernel.reader.matrices import (
    balls,
    each,
    held,
    identity,
    is_symbolic,
    keyed,
    matrices,
    on_square,
    power,
    product,
    rationals,
)
from drotheory.verify.kernel.reader.objects import Foreign, original
from drotheory.verify.language.errors import Undefined, Unprovable
from drotheory.verify.language.invariants import expansion
from drotheory.verify.language.loewner import difference
from drotheory.verify.language.relations import Comparison

Eigenpairs = namedtuple("Eigenpairs", "eigenvalues eigenvectors")
Singular = namedtuple("Singular", "U S Vh")

#: A basis for m equal eigenvalues has m² unknowns, and U diag(w) Uᵀ multiplies them in pairs.
MOST_VECTORS = 8


def _mirrored(a: np.ndarray, triangle: str) -> np.ndarray:
    """LAPACK reads one triangle, whatever the other holds."""
    if triangle.upper() not in ("L", "U"):
        raise Unread(f"UPLO is 'L' or 'U', not {triangle!r}")
    a = a if triangle.upper() == "L" else a.T
    return np.where(np.tri(len(a), dtype=bool), a, a.T)


def _eigenvalues(a: np.ndarray) -> Any:
    if len(a) == 1:
        return a[0].copy()
    if len(a) == 2 and is_symbolic(a):
        mean, half = (a[0, 0] + a[1, 1]) / 2, (a[0, 0] - a[1, 1]) / 2
        radius = (half * half + a[1, 0] * a[1, 0]).sqrt()
        return array([mean - radius, mean + radius])
    exact = rationals(a)
    known = dict[int, arb | fmpq]({} if exact is None else spectrum.rational_eigenvalues(exact))
    if len(known) < len(a):
        known = dict(enumerate(spectrum.eigenvalues(spectrum.decomposed(balls(a))))) | known
    return held([known[i] for i in range(len(a))], keyed("eigenvalues", a))


def eigenvalues(a: object, UPLO: str = "L") -> Any:
    return each(lambda a: _eigenvalues(_mirrored(a, UPLO)), matrices(a))


def eigenpairs(a: object, UPLO: str = "L") -> Any:
    def of_one(a: np.ndarray) -> Eigenpairs:
        a = _mirrored(a, UPLO)
        if is_symbolic(a):
            return Eigenpairs(_eigenvalues(a), Foreign(None, "symbols have no eigenvectors"))
        if len(a) > MOST_VECTORS:
            reason = f"eigenvectors are enclosed for up to {MOST_VECTORS} rows, not {len(a)}"
            return Eigenpairs(_eigenvalues(a), Foreign(None, reason))
        vectors = spectrum.eigenvectors(spectrum.decomposed(balls(a)))
        return Eigenpairs(_eigenvalues(a), held(vectors))

    return each(of_one, matrices(a))


def scipy_eigenpairs(a: object, *, lower: bool = True, eigvals_only: bool = False) -> Any:
    triangle = "L" if lower else "U"
    return eigenvalues(a, triangle) if eigvals_only else tuple(eigenpairs(a, triangle))


def singular_values(a: object) -> Any:
    def of_one(a: np.ndarray) -> Any:
        gram = product(a, a.T) if len(a) <= len(a.T) else product(a.T, a)
        squares = _eigenvalues(_mirrored(gram, "L"))[::-1]
        return array([(nonnegative(x) if type(x) is Real else x).sqrt() for x in squares])

    return each(of_one, matrices(a, is_square=False))


def decomposition(a: object, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    """`full_matrices` shapes only the vectors, which are not read."""
    vectors = Foreign(None, "singular vectors are not read: use eigh, or the values alone")
    return Singular(vectors, singular_values(a), vectors) if compute_uv else singular_values(a)


def norm(x: object, ord: object = None, axis: object = None, keepdims: bool = False) -> Any:
    x = array(x)
    axes = (0, 1) if axis is None and x.ndim == 2 else axis
    if not (isinstance(axes, tuple) and len(axes) == 2) or ord is None or ord == "fro":
        return arrays.norm(x, ord, axis, keepdims)
    a = np.moveaxis(lifted(x), axes, (-2, -1))
    if ord in ("nuc", 2, -2):
        values = singular_values(a)
        found = values.sum(-1) if ord == "nuc" else values[..., 0 if ord == 2 else -1][()]
    elif ord in (1, -1, math.inf, -math.inf):
        found = (np.max if ord > 0 else np.min)(abs(a).sum(-2 if abs(ord) == 1 else -1), -1)
    else:
        raise Unread(f"a matrix has no norm of order {ord}")
    return checked(np.expand_dims(array(found), axes) if keepdims else found)


def condition(a: object) -> Any:
    def of_one(a: np.ndarray) -> Any:
        values = singular_values(a)
        return values[0] / values[-1] if values[-1] > 0 else math.inf

    return each(of_one, matrices(a, is_square=False))


def _of_diagonal(a: np.ndarray, f: Callable[[Real], object]) -> np.ndarray | None:
    """f(a), which is then often rational, if a is plainly diagonal. Else None."""
    if not all(type(x) is Real and x.equals(0) for x in a[~np.eye(len(a), dtype=bool)]):
        return None
    found = identity(len(a))
    np.fill_diagonal(found, array(list(map(f, a.diagonal()))))
    return found


@on_square
def exponential(a: np.ndarray) -> Any:
    found = _of_diagonal(a, analytic("exp"))
    return held(balls(a).exp(), keyed("expm", a)) if found is None else found


def _principal(a: np.ndarray, p: Real | None) -> Any:
    """The power for 0 < p < 1, or the logarithm for None."""
    found = _of_diagonal(a, analytic("log") if p is None else lambda x: x**p)
    if found is not None:
        return found
    exact, is_semidefinite = rationals(a), False
    if exact is not None and exact == exact.transpose():
        if spectrum.count_above((-exact).charpoly(), 0):
            raise Undefined("a root or the logarithm of a matrix with a negative eigenvalue")
        if p is None and not exact.det():
            raise Undefined("the logarithm of a singular matrix")
        is_semidefinite = True
    exponent = None if p is None else arb(p.value)
    enclosed = spectrum.principal(balls(a), exponent, is_semidefinite=is_semidefinite)
    return held(enclosed, keyed(("principal", None if p is None else p.key), a))


@on_square
def logarithm(a: np.ndarray) -> Any:
    return _principal(a, None)


def fractional_power(a: Any, t: object) -> Any:
    if is_symbolic(array(t)):
        raise Unprovable("a matrix to a symbolic power is not read: fix the exponent")
    whole = math.floor(t := real(t))
    if t == whole:
        return power(a if np.ndim(a) == 2 else matrices(a), whole)  # as SciPy does, with no copy
    return each(lambda a: product(power(a, whole), _principal(a, t - whole)), matrices(a))


class _Semidefinite(Comparison):
    """λ ≥ 0 for the least eigenvalue of a matrix of symbols. The left side only stands for λ."""

    def entries(self) -> list[Comparison]:
        if self.sign != ">=" or type(self.right) is not int or self.right:
            raise Unprovable("a changed v.loewner is not read on symbols: change its matrices")
        return Comparison(original(self.left), ">=", 0).entries()


def loewner(A: object, B: object) -> Comparison:
    a, b = lifted(array(A)), lifted(array(B))
    gap, size = difference(a, b, is_sized=not is_symbolic(a, b))
    if is_symbolic(gap := matrices(gap)):
        sums = Foreign(array(expansion(gap)[0]), "the sides of v.loewner are not read in a proof")
        return _Semidefinite(sums, ">=", 0, size=sums)
    return Comparison(eigenvalues(gap)[0], ">=", 0, size=size)
