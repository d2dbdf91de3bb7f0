"""Rows such as "Total", which hold a number but are no examples."""

from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: By a label and its column, the indexes of the rows that have it. "" is a label left out.
Suspects = dict[tuple[str, int], list[int]]

_TOTALS = ("total", "totals", "subtotal", "sum", "summe", "zwischensumme", "gesamt", "ergebnis")
_MEANS = ("mean", "average", "avg", "overall", "all", "mittelwert")
#: These are names and codes too, so they count only in the first column, and at a table's ends.
_OTHERS = "max(?:imum)?|min(?:imum)?|median|count|sd|accuracy|auc|perplexity"
_OTHERS += r"|std?\.? ?dev|std|standard deviation|variance"
_FORMS = (
    # A few words at most, or else "What is the sum of 2 and 3?" would be one.
    rf"(?:\S+[ _-]){{0,3}}(?P<w>{'|'.join(_TOTALS)})(?: \(.*\))?",
    rf"(?P<w>{'|'.join(_TOTALS)})[ _][^(\s]\S*(?: \S+){{0,2}}",
    rf"(?:\S+ )?(?P<w>{'|'.join(_MEANS)})(?: \S+| \(.*\))?",
    rf"(?P<w>{_OTHERS})(?: loss(?:es)?)?",
)
_STRETCH = 100_000  # rows at each end in which subtotals are sought by their numbers
_HINT = f"(?i){'|'.join([*_TOTALS, *_MEANS, _OTHERS])}"


def strings(cells: list[bytes]) -> Any:
    """An Arrow column of text. `pyarrow.array` would spend longer on importing pandas."""
    import pyarrow as pa

    ends = pa.py_buffer(np.cumsum([0, *map(len, cells)], dtype=np.int32))
    return pa.StringArray.from_buffers(len(cells), ends, pa.py_buffer(b"".join(cells)))


def collect(suspects: Suspects, column: Any, place: int, start: int) -> None:
    """Add the rows that an Arrow column of text labels. Its first has the index `start`."""
    from pyarrow import compute

    if place == 0:
        blank = np.flatnonzero(np.from_dlpack(compute.binary_length(column)) == 0)
        suspects.setdefault(("", 0), []).extend((blank + start).tolist())
    letters = bytes(column.buffers()[2] or b"")  # all the cells in a row: the quickest to search
    has_letters = np.frombuffer(letters, np.uint8).max(initial=0) >= ord("A")
    if not (has_letters and compute.match_substring_regex(strings([letters]), _HINT).true_count):
        return
    for form in _FORMS[:-1] if place else _FORMS:
        pattern = rf"(?i)^[\s*_(=-]*{form}[\s*_):=.-]*$"
        at = compute.indices_nonzero(compute.match_substring_regex(column, pattern))
        words = compute.extract_regex(column.take(at), pattern).field("w").to_pylist()
        for i, word in zip(at.to_pylist(), words, strict=True):
            suspects.setdefault((word.lower(), place), []).append(start + i)


def last_rows(
    values: NDArray[np.float64], kept: NDArray[np.bool_], suspects: Suspects, first_row: int
) -> list[int]:
    """The last rows that are labelled as the sum or the mean, and are so. Others are refused."""
    m, plain = kept.sum(), kept.copy()
    marked = {key: [i for i in at if kept[i]] for key, at in suspects.items()}
    marked = {key: at for key, at in marked.items() if 0 < len(at) < m}  # in all rows: a setting
    plain[[i for at in marked.values() for i in at]] = False
    x = values if plain.all() else values[plain]
    first, last = int(plain.argmax()), len(plain) - 1 - int(plain[::-1].argmax())
    footer, doubts = set(), {}
    for (word, place), at in marked.items():
        is_plain = word in _TOTALS or (word in _MEANS and place == 0)
        if is_plain and len(at) == 1 and at[0] > last and _agrees(values[at[0]], x):
            footer.add(at[0])
        elif word in _TOTALS + _MEANS or (word and (at[0] < first or at[-1] > last)):
            doubts[at[0]] = f"is labelled {word!r}"
        elif not word and _sums_up_a_neighbour(values, kept, at):
            doubts[at[0]] = "has no label"
    for i, ordered in () if footer else ((first, x), (last, x[::-1])):
        if _starts_with_its_sum(ordered):
            doubts.setdefault(i, "holds the sum of the others")
        elif _starts_with_its_mean(ordered):
            doubts.setdefault(i, "holds the mean of the others")
        elif _starts_with_subtotals(ordered[:_STRETCH]):
            doubts.setdefault(i, "holds the sum of the rows beside it, as others do")
    if doubts := {i: why for i, why in doubts.items() if i not in footer}:
        raise ValueError(
            f"row {first_row + min(doubts)} {doubts[min(doubts)]}, so it may be a summary: "
            "remove such rows, or pass --as-is if they are examples"
        )
    return sorted(footer)


def _sums_up_a_neighbour(values: NDArray[np.float64], kept: Any, at: list[int]) -> bool:
    """Whether the first row sums up the rows down to the next of these, or the last those above."""
    ends = [-1, *at, len(values)]
    stretches = [(at[0], slice(at[0] + 1, ends[2]))] * (not kept[: at[0]].any())
    stretches += [(at[-1], slice(ends[-3] + 1, at[-1]))] * (not kept[at[-1] + 1 :].any())
    return any(kept[s].sum() > 1 and _agrees(values[i], values[s][kept[s]]) for i, s in stretches)


def _agrees(stated: float, x: NDArray[np.float64]) -> bool:
    """Whether the number is the sum or the mean of x, up to the digits that it shows."""
    if not (len(x) and np.isfinite(stated)):
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(np.isclose([x.sum(), x.mean()], stated, 1e-7, _rounding(stated)).any())


def _rounding(stated: float) -> float:
    return 10.0 ** int(Decimal(repr(float(stated))).as_tuple().exponent) / 2


def _starts_with_its_sum(x: NDArray[np.float64]) -> bool:
    """A few whole numbers, such as 3, 2, 1, or one loss among zeros, do so by chance."""
    with np.errstate(over="ignore", invalid="ignore"):
        is_sum = len(x) > 3 and np.isclose(x[1:].sum(), x[0], 1e-4, 0) and x[1:].max() < x[0]
        return bool(is_sum and (np.count_nonzero(x) > 5 or (x % 1).any()))


def _starts_with_its_mean(x: NDArray[np.float64]) -> bool:
    """Only to so many digits that an example does so in under one file in a thousand."""
    if len(x) < 4 or not np.isfinite(x[0]):
        return False
    slack = max(_rounding(x[0]), 1e-6 * abs(x[0]))
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(abs(x[1:].mean() - x[0]) <= slack < 1e-3 * x[1:].std())


def _starts_with_subtotals(x: NDArray[np.float64]) -> bool:
    """Whether a sum and its terms follow each other to the end, or eight times, however labelled.

    Whole numbers and halves do so by chance, and so do numbers that merely repeat.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        sums, i = x.cumsum(), 0
        proper: list[bool] = []
        while i < len(x) and len(proper) < 8:
            ends = np.flatnonzero(np.isclose(sums[i + 1 :] - sums[i], x[i], 1e-6, 0))
            if not len(ends):
                return False
            terms = x[i + 1 : i + 2 + ends[-1]]
            proper.append(bool(terms.max() < 0.999 * x[i] and (terms % 0.5).any()))
            i += 1 + len(terms)
    return len(proper) > 1 and 2 * sum(proper) >= len(proper)
