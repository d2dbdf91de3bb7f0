"""The characteristic polynomial of a matrix of fractions or symbols, with no branch."""

from typing import Any

import numpy as np

from drotheory.verify.language.errors import Unprovable

#: Past this, one exact spectrum takes seconds.
MOST_ROWS = 32
#: The determinant of a matrix of symbols has n! terms.
MOST_SYMBOLIC_ROWS = 6


def expansion(a: Any) -> tuple[list[Any], Any]:
    """The sums of the principal minors of 1, …, n rows, and the adjugate (Faddeev and LeVerrier).

    A symmetric matrix is positive semidefinite just if none of the sums is negative.
    """
    if len(a) > MOST_SYMBOLIC_ROWS:
        raise Unprovable(f"a matrix of symbols has at most {MOST_SYMBOLIC_ROWS} rows here")
    unit = np.eye(len(a), dtype=object)
    sums, adjugate = [np.trace(a)], unit
    for k in range(2, len(a) + 1):
        adjugate = unit * sums[-1] - a @ adjugate
        sums.append(np.sum(a * adjugate.T) / k)
    return sums, adjugate
