"""Rows such as "Total", which hold a number but are no examples."""

from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: By a kind of label and its column, the indexes of the rows that have it.
Suspects = dict[tuple[str, int], list[int]]

_TOTALS = "total|totals|subtotal|sum|summe|zwischensumme|gesamt|ergebnis|gesamtergebnis"
_MEANS = "mean|average|avg|overall|all|mittelwert|durchschnitt|moyenne|promedio"
#: These are names and codes too, so they count only in the first column, and at a table's ends.
_OTHERS = "max|maximum|min|minimum|median|count|std|sd|accuracy|auc|perplexity"
_OTHERS += "|std[. ]*dev|st[. ]*dev|standard deviation|variance"
#: A few words at most, or else "What is the sum of 2 and 3?" would be one.
_FORMS = {
    _TOTALS: r"(\S+[ _-]){0,3}(@)( \(.*\))?|(@)[ _][^(\s]\S*( \S+){0,2}",
    _MEANS: r"(\S+ )?(@)( \S+|_loss| \(.*\))?|(\S+[ _]){1,3}(mean|average|avg)",
    _OTHERS: r"(@)( loss(es)?)?",
}
_HOLDS = "holds the sum or the mean of others"
_SIGN = "^[^0-9A-Za-z]*$"  # no label, or one such as Σ: it counts if the arithmetic agrees


def strings(cells: list[bytes]) -> Any:
    """An Arrow column of text. `pyarrow.array` would spend longer on importing pandas."""
    import pyarrow as pa

    ends = pa.py_buffer(np.cumsum([0, *map(len, cells)], dtype=np.int32))
    return pa.StringArray.from_buffers(len(cells), ends, pa.py_buffer(b"".join(cells)))


def collect(suspects: Suspects, column: Any, place: int, start: int) -> None:
    """Add the rows that an Arrow column of text labels. Its first has the index `start`."""
    from pyarrow import compute

    text = bytes(column.buffers()[2] or b"")  # all the cells in a row: the quickest to search
    absent = {chr(c) for c in range(97, 123) if c not in text and c - 32 not in text}
    hint = "|".join(word for word in "|".join(_FORMS).split("|") if absent.isdisjoint(word))
    found = {}
    if hint and compute.match_substring_regex(strings([text]), f"(?i){hint}").true_count:
        for words, form in [*_FORMS.items()][: 2 if place else 3]:
            pattern = rf"(?i)^[\s*_(=-]*({form.replace('@', words)})[\s*_):=.-]*$"
            found[words] = compute.match_substring_regex(column, pattern)
    if not (place or (text.isascii() and np.from_dlpack(compute.binary_length(column)).all())):
        found[_SIGN] = compute.match_substring_regex(column, _SIGN)
    for kind, holds in found.items():
        at = np.from_dlpack(compute.indices_nonzero(holds)) + start
        suspects.setdefault((kind, place), []).extend(at.tolist())


@np.errstate(over="ignore", invalid="ignore")
def last_rows(
    values: NDArray[np.float64], kept: NDArray[np.bool_], suspects: Suspects, first_row: int
) -> list[int]:
    """The last rows that are labelled as the sum or the mean, and are so. Others are refused."""
    m, plain = np.count_nonzero(kept), kept.copy()
    marked = {key: [i for i in at if kept[i]] for key, at in suspects.items()}
    marked = {key: at for key, at in marked.items() if 0 < len(at) < m}  # in all rows: a setting
    plain[[i for (kind, _), at in marked.items() if kind != _SIGN for i in at]] = False
    x = values if plain.all() else values[plain]
    first, last = int(plain.argmax()), len(plain) - 1 - int(plain[::-1].argmax())
    footer, doubts = set(), {}
    for (kind, place), at in marked.items():
        is_plain = (kind == _TOTALS or (kind, place) == (_MEANS, 0)) and at[0] > last
        if kind == _SIGN:
            stretch = slice(at[0]) if at[0] > first else slice(at[0] + 1, [*at, None][1])
            part = values[stretch][kept[stretch]]
            if len(part) and np.ptp(part) and _agrees(values[at[0]], part):  # a repeat is no mean
                doubts[at[0]] = f"has no label in words, and {_HOLDS}"
        elif is_plain and all(_agrees(values[i], x) for i in at):
            footer |= {*at}
        elif kind != _OTHERS or at[0] < first or at[-1] > last:
            doubts[at[0]] = "is labelled with a word such as 'Total', 'All' or 'Max'"
    for step in (1, -1):
        for i in _by_arithmetic(x[::step]):
            doubts.setdefault(int(np.flatnonzero(plain)[::step][i]), _HOLDS)
    if doubts := {i: why for i, why in doubts.items() if i not in footer}:
        raise ValueError(
            f"row {first_row + min(doubts)} {doubts[min(doubts)]}, so it may be a summary: "
            "remove such rows, or pass --as-is if they are examples"
        )
    return sorted(footer)


def _agrees(stated: float, x: NDArray[np.float64], *, beyond_chance: bool = False) -> bool:
    """Whether the number is the sum or the mean of x, up to the digits that it shows."""
    if not (len(x) and np.isfinite(stated)):
        return False
    rounding = 10.0 ** int(Decimal(repr(float(stated))).as_tuple().exponent) / 2
    slack, total = max(rounding, 1e-6 * abs(stated)), x.sum()
    is_close = min(abs(total - stated), abs(total / len(x) - stated)) <= slack
    return bool(is_close and (not beyond_chance or slack < 1e-3 * x.std()))


def _by_arithmetic(x: NDArray[np.float64]) -> list[int]:
    """The sums, if x is all stretches that end with their sum, or else a last mean."""
    ends: list[int] = []
    start = 0
    while len(ends) < 8:  # so many do not follow each other by chance
        rest = x[start:-1] if start < len(x) - 1 else x[ends]  # the last may be a grand total
        is_last = len(rest) and np.isclose(rest.sum(), x[-1], 1e-4, 0)
        if is_last and (abs(rest).max() < abs(x[-1]) or (ends and len(rest) == 1)):
            ends.append(len(x) - 1)
            break
        size = abs(part := x[start : start + 2**15])
        is_sum = np.isclose(part.cumsum()[:-1], part[1:], 1e-4, 0)
        is_sum &= np.maximum.accumulate(size)[:-1] < 0.999 * size[1:]  # a repeat is no sum
        if not is_sum.any():
            return [len(x) - 1] * (len(x) > 3 and _agrees(x[-1], x[:-1], beyond_chance=True))
        start += int(is_sum.argmax()) + 2
        ends.append(start - 1)
    # A few whole numbers, such as 1, 1, 2, 4, do so by chance.
    return ends if len(x) > 3 and (np.count_nonzero(x) > 5 or (x % 1).any()) else []
