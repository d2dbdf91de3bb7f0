"""Enclosures of eigenvalues, eigenvectors and functions of a matrix of balls.

Jacobi's method guesses a decomposition, and is not trusted. Every bound comes from the distance
between the matrix and that guess, so none needs the eigenvalues to be distinct.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from flint import acb, acb_mat, arb, arb_mat, ctx, fmpq, fmpq_mat, fmpq_poly

from drotheory.verify.kernel.numbers.open_choice import new_choice, polynomial
from drotheory.verify.kernel.numbers.run import current
from drotheory.verify.language.errors import Undecided, Undefined

MOST_SWEEPS = 30
Ball = TypeVar("Ball", arb, acb)


class Decomposition(NamedTuple):
    """‖A − Q diag(values) Qᵀ‖ ≤ error, for an orthogonal Q within `basis`. The values rise."""

    values: list[arb]
    basis: arb_mat
    error: arb

    def mapped(self, f: Callable[[arb], arb]) -> arb_mat:
        return self.basis * _diagonal(list(map(f, self.values))) * self.basis.transpose()


def _diagonal(values: Sequence[arb | int]) -> arb_mat:
    return arb_mat([[x * (i == j) for j in range(len(values))] for i, x in enumerate(values)])


def _size(a: arb_mat) -> arb:
    """At least the Frobenius norm, and so the spectral norm."""
    total = sum((x.abs_upper() ** 2 for x in a.entries()), arb(0))
    return total.upper().sqrt().upper()


def _widened(a: arb_mat, radius: arb) -> arb_mat:
    return arb_mat([[x + arb(0, radius.abs_upper()) for x in row] for row in a.tolist()])


def _jacobi(matrix: arb_mat) -> tuple[list[arb], list[list[arb]]]:
    """Approximate eigenvalues of the symmetric part, and an eigenvector for each."""
    n, a = matrix.nrows(), ((matrix + matrix.transpose()) / 2).mid().tolist()
    vectors, small = _diagonal([1] * n).tolist(), _size(matrix) / 2**ctx.prec
    for _ in range(MOST_SWEEPS):
        is_diagonal = True
        for p, q in itertools.combinations(range(n), 2):
            if not abs(a[p][q]) > small:
                continue
            current.get().step()
            is_diagonal, theta = False, ((a[q][q] - a[p][p]) / (2 * a[p][q])).mid()
            t = ((1 if theta >= 0 else -1) / (abs(theta) + (theta * theta + 1).sqrt())).mid()
            c, shift = (t * t + 1).rsqrt().mid(), t * a[p][q]
            s, ends = t * c, ((a[p][p] - shift).mid(), (a[q][q] + shift).mid())
            for rows in (a, vectors):
                pairs = list(zip(rows[p], rows[q], strict=True))
                rows[p] = [(c * x - s * y).mid() for x, y in pairs]
                rows[q] = [(s * x + c * y).mid() for x, y in pairs]
            a[p][p], a[q][q], a[p][q], a[q][p] = *ends, arb(0), arb(0)
            for k in range(n):
                a[k][p], a[k][q] = a[p][k], a[q][k]
        if is_diagonal:
            break
    return [a[i][i] for i in range(n)], vectors


def decomposed(a: arb_mat, *, at_least_zero: bool = False) -> Decomposition:
    guessed, vectors = _jacobi(a)
    guessed = [arb(0) if at_least_zero and x < 0 else x.mid() for x in guessed]
    order = sorted(range(len(guessed)), key=guessed.__getitem__)
    v = arb_mat([vectors[i] for i in order]).transpose().mid()
    # The polar factor of V is this near to it, since |σ − 1| ≤ |σ² − 1|.
    basis = _widened(v, _size(v.transpose() * v - _diagonal([1] * len(order))))
    guess = Decomposition([guessed[i] for i in order], basis, arb(0))
    error = _size(a - guess.mapped(lambda x: x))
    if not error.is_finite():
        raise Undecided
    return guess._replace(error=error)


def eigenvalues(of: Decomposition) -> list[arb]:
    """Of a symmetric matrix, rising. By Weyl's inequality, none is further than the error."""
    return [x + arb(0, of.error) for x in of.values]


def count_above(characteristic: fmpq_poly, x: fmpq | int) -> int:
    """How many roots exceed x. Descartes's rule of signs is exact when all of them are real."""
    signs = [c > 0 for c in characteristic(fmpq_poly([x, 1])).coeffs() if c]
    return sum(a != b for a, b in itertools.pairwise(signs))


def rational_eigenvalues(a: fmpq_mat) -> dict[int, fmpq]:
    """Those of a symmetric matrix of rationals, by their places in the rising order."""
    characteristic, found = a.charpoly(), {}
    for root, times in characteristic.roots():
        end = a.nrows() - count_above(characteristic, root)
        found.update(dict.fromkeys(range(end - times, end), root))
    return found


def eigenvectors(of: Decomposition) -> list[list[arb]]:
    """Every orthogonal U with A = U diag(eigenvalues) Uᵀ, for a symmetric A.

    W = QᵀU is orthogonal, and |λₖ − dⱼ| |Wⱼₖ| ≤ error. So W is nearly block diagonal, with a block
    for each cluster of eigenvalues. The polar factor of each block is the open choice.
    """
    d, error, n = of.values, of.error, len(of.values)
    near = (error * abs(d[0]).max(abs(d[-1]))).sqrt() + 2 * error
    cuts = [i for i in range(1, n) if d[i] - d[i - 1] > near]
    outside = sum((n * error / (d[i] - d[i - 1] - error) for i in cuts), arb(0))
    blur = arb(0, (outside + outside * outside).abs_upper())
    rows: list[list[arb]] = [[] for _ in d]
    for start, end in itertools.pairwise([0, *cuts, n]):
        for column in zip(*new_choice(end - start), strict=True):
            for i, row in enumerate(rows):
                terms = (((g,), of.basis[i, start + g.row]) for g in column)
                row.append(polynomial([((), blur), *terms]))
    return rows


def principal(a: arb_mat, p: arb | None, *, is_semidefinite: bool) -> arb_mat:
    """The principal power of a matrix, for 0 < p < 1, or its logarithm for p = None."""

    def f(x: Ball) -> Ball:
        return x.log() if p is None else x if x.is_zero() else x**p

    if any(not x.contains(0) for x in (a - a.transpose()).entries()):
        return _by_eigenvectors(a, f)
    guess = decomposed(a, at_least_zero=is_semidefinite)
    least = guess.values[0] - guess.error
    bounds = []
    if least > 0:
        # f is an integral of resolvents, and ‖(A + t)⁻¹‖ ≤ 1/(least + t), symmetric or not.
        bounds.append(guess.error / least * (1 if p is None else p * least**p))
    if is_semidefinite and p is not None:
        bounds.append(f(guess.error))  # ‖Aᵖ − Bᵖ‖ ≤ ‖A − B‖ᵖ, since xᵖ is operator monotone
    if not bounds:
        if guess.values[0] + guess.error < 0:
            raise Undefined("a root or the logarithm of a matrix with a negative eigenvalue")
        raise Undecided
    return _widened(guess.mapped(f), min(bound.abs_upper() for bound in bounds))


def _by_eigenvectors(a: arb_mat, f: Callable[[acb], acb]) -> arb_mat:
    try:
        values, left, right = acb_mat(a).eig(left=True, right=True)
    except ValueError:  # they are not known to be distinct
        raise Undecided from None
    if any(x.imag.contains(0) and not x.real > 0 for x in values):
        raise Undecided
    middle = acb_mat([[f(x) * (i == j) for j in range(len(values))] for i, x in enumerate(values)])
    product: acb_mat = right * middle * left
    return product.real
