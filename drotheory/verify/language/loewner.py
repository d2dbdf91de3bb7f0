"""The order of symmetric matrices."""

from typing import Any

import numpy as np

from drotheory.verify.language.relations import Comparison


def loewner(A: Any, B: Any) -> Comparison:
    """A ⪯ B, which is xᵀAx ≤ xᵀBx for every x. A number c stands for c times the identity.

    A result shows the least eigenvalue of the symmetric part of B − A, against 0.

    Tightness and `tolerance` measure that eigenvalue against the size of A and B. For a premise A ⪯
    B, declare `D=v.psd(...)` and set B = A + D.
    """
    a, b = np.asarray(A), np.asarray(B)
    if a.dtype.kind not in "biufcO" or b.dtype.kind not in "biufcO" or A is None or B is None:
        raise TypeError("v.loewner compares square matrices of numbers")
    gap, size = difference(*(x if x.dtype.kind == "c" else x.astype(float) for x in (a, b)))
    # SciPy's roots of a nearly singular matrix can have a tiny imaginary part.
    if not (np.isfinite(gap).all() and abs(gap.imag).max() <= 1e-6 * size):
        raise FloatingPointError("v.loewner needs finite, real entries")
    return Comparison(np.linalg.eigvalsh(gap.real)[0], ">=", 0, size=size)


def difference(a: Any, b: Any, *, is_sized: bool = True) -> tuple[Any, Any]:
    """The symmetric part of b − a, and the size of the two."""
    shapes = {x.shape for x in (a, b) if x.ndim} or {(1, 1)}
    if len(shapes) > 1 or len(shape := min(shapes)) != 2 or not 0 < shape[0] == shape[1]:
        raise TypeError(
            f"v.loewner compares square matrices of one size, not shapes {a.shape} and {b.shape}"
        )
    a, b = (x if x.ndim else x * np.eye(shape[0], dtype=x.dtype) for x in (a, b))
    size = (abs(a).sum() + abs(b).sum()) / (2 * len(a)) if is_sized else None
    return (b - a + (b - a).T) / 2, size
