"""What a reader is told, what it returns, and how much it takes."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

MAX_BYTES = 2 * 2**30
MAX_LOSSES = 10**8
#: The separator of a file with one column: a character that text does not hold.
NONE = "\x1f"
SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " ", "none": NONE}


@dataclass(frozen=True, kw_only=True)
class Options:
    """The user's answers to what a file may leave open. None is no answer."""

    column: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    weights: str | None = None
    #: The column of groups, or several, whose intersections are then the groups.
    groups: str | Sequence[str] | None = None
    #: Only the rows that have these labels, by column, are examples.
    where: Mapping[str, str] = field(default_factory=dict)
    #: Whether a row with an empty loss is left out, as a training logger's table needs.
    skip_empty: bool = False
    #: Whether the column holds scores, which are read as their negatives.
    higher_is_better: bool | None = None
    #: Whether rows that look like summaries are examples, and labels that look alike differ.
    as_is: bool = False
    #: Whether to refuse an example that comes twice, as a bound must.
    distinct: bool = False

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal is {self.decimal!r}: pass . or ,")
        if (s := self.separator) and s not in SEPARATORS and (len(s) != 1 or s in '"\r\n'):
            raise ValueError(f"--separator is {s!r}: pass one character, or tab, space or none")


@dataclass(frozen=True)
class Losses:
    """Finite losses, and where in the file each one stands."""

    values: NDArray[np.float64]
    column: str | None = None
    #: What was skipped or assumed, for the user to see.
    notes: Sequence[str] = ()
    first_row: int = 1
    #: For each row skipped after the first example, how many examples come before it.
    gaps: Sequence[int] = ()
    in_one_row: bool = False
    weights: NDArray[np.float64] | None = None
    #: Each example's group, as a place in `labels`. A negative one is a missing label.
    groups: NDArray[np.intp] | None = None
    labels: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not len(self.values):
            raise ValueError("there are no losses: the column is empty")
        self._require(np.isfinite(self.values), "the loss is nan or infinite")
        if (w := self.weights) is not None:
            self._require(np.isfinite(w) & (w >= 0), "the weight is not a number of at least 0")
        if self.groups is not None:
            self._require(self.groups >= 0, "the group is empty")

    def _require(self, holds: NDArray[np.bool_], fault: str) -> None:
        if not holds[i := int(holds.argmin())]:
            raise ValueError(f"row {self.row(i)} (index {i}): {fault}: correct or remove it")

    def row(self, index: int) -> int:
        """The row of an example, counted from 1 as a spreadsheet does."""
        return self.first_row + (0 if self.in_one_row else index + bisect_right(self.gaps, index))


def check_count(m: int) -> None:
    if m > MAX_LOSSES:
        raise ValueError(f"there are more than {MAX_LOSSES:,} numbers, the limit: pass a sample")


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        limit = f"{MAX_BYTES / 2**30:g} GiB"
        raise ValueError(f"it unpacks to more than {limit}, the limit: save the losses alone")
