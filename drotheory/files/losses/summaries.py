"""Rows such as "Total", which hold a number but are no examples."""

from collections.abc import Callable
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: By word, the indexes of the rows that it labels. The word is "" for a label that is left out.
Suspects = dict[str, list[int]]

_TOTALS = ("total", "totals", "subtotal", "sum", "summe", "gesamt", "zwischensumme", "ergebnis")
_MEANS = ("mean", "average", "avg", "overall", "all", "mittelwert")
#: These are names and codes too, so they count only as a row's first cell.
_OTHERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("max", "maximum"), np.max),
    **dict.fromkeys(("min", "minimum"), np.min),
    **dict.fromkeys(("std", "stdev", "sd"), lambda x: np.std(x, ddof=min(1, len(x) - 1))),
    **dict.fromkeys(("accuracy", "auc", "perplexity"), lambda _: np.nan),
    "median": np.median,
    "count": len,
}
_HINT = f"(?i){'|'.join([*_TOTALS, *_MEANS, *_OTHERS])}"
_FORMS = (
    rf"(?:.{{1,30}}[ _-])?(?P<w>{'|'.join(_TOTALS)})(?:[ _].{{1,30}})?",
    rf"(?:\S+ )?(?P<w>{'|'.join(_MEANS)})(?: \S+| \(.*\))?",
    rf"(?P<w>{'|'.join(_OTHERS)})(?: loss(?:es)?)?",
)


def collect(suspects: Suspects, column: Any, start: int, *, is_first: bool) -> None:
    """Add the rows that an Arrow column of text labels. Its first has the index `start`."""
    import pyarrow as pa
    from pyarrow import compute

    if is_first and len(
        blank := np.flatnonzero(compute.binary_length(column).to_numpy(False) == 0)
    ):
        suspects.setdefault("", []).extend((blank + start).tolist())
    letters = column.buffers()[2] or b""  # all the cells in a row, which is quickest to search
    if np.frombuffer(letters, np.uint8).max(initial=0) < ord("A"):
        return
    if not compute.match_substring_regex(pa.scalar(bytes(letters)), _HINT).as_py():
        return
    for form in _FORMS[: 2 + is_first]:
        pattern = rf"(?i)^[\s*_(=-]*{form}[\s*_):=.-]*$"
        at = compute.indices_nonzero(compute.match_substring_regex(column, pattern))
        words = compute.extract_regex(column.take(at), pattern).field("w").to_pylist()
        for i, word in zip(at.to_pylist(), words, strict=True):
            suspects.setdefault(word.lower(), []).append(start + i)


def last_rows(
    values: NDArray[np.float64], kept: NDArray[np.bool_], suspects: Suspects, first_row: int
) -> list[tuple[int, str]]:
    """The last rows whose number is what their label says. Any other summary is refused."""
    m, plain = int(kept.sum()), kept.copy()
    marked = {word: np.unique(at)[kept[np.unique(at)]] for word, at in suspects.items()}
    marked = {word: at for word, at in marked.items() if 0 < len(at) < m}  # all rows: a setting
    for at in marked.values():
        plain[at] = False
    x = values[plain] if m < len(kept) or marked else values
    first, last, footer, doubts = plain.argmax(), len(plain) - 1 - plain[::-1].argmax(), [], []
    for word, at in marked.items():
        is_last = len(at) == 1 and at[0] > last and word in _TOTALS + _MEANS
        is_alone = len(at) == 1 and (word in _MEANS or not first < at[0] < last)
        if is_last and _agrees(values[at[0]], word, x):
            footer.append((int(at[0]), word))
        elif word in _TOTALS or (word and is_alone) or _summarise(values, plain, kept, word, at):
            doubts.append((int(at[0]), f"is labelled {word!r}" if word else "has no label"))
    if not footer and _ends_in_its_sum(x):
        doubts.append((int(last), "holds the sum of the rows above"))
    for i, why in sorted(doubts)[:1]:
        raise ValueError(
            f"row {first_row + i} {why}, so it may be a summary: "
            "remove such rows, or pass --as-is if they are examples"
        )
    return sorted(footer)


def _summarise(values: Any, plain: Any, kept: Any, word: str, at: Any) -> bool:
    """Whether most of the rows sum up the stretch above or below them, as a class's would not."""
    places, breaks = np.flatnonzero(plain), np.cumsum(kept & ~plain)[plain]
    stretches = np.r_[0, np.flatnonzero(np.diff(breaks)) + 1, len(places)]
    votes = []
    for i in at[:100]:
        k = np.searchsorted(stretches, np.searchsorted(places, i))
        near = [values[places[a:b]] for a, b in pairwise(stretches[max(k - 1, 0) : k + 2])]
        if near := [x for x in near if len(x) > 1 and x.min() < x.max()]:
            votes.append(any(_agrees(values[i], word, x) for x in near))
    return 2 * sum(votes) > len(votes)


def _agrees(stated: float, word: str, x: NDArray[np.float64]) -> bool:
    """Whether the number is what the word says of x, up to the digits that it shows."""
    if not np.isfinite(stated):
        return False
    slack = 10.0 ** int(Decimal(repr(float(stated))).as_tuple().exponent) / 2 if stated else 0
    statistics: list[Any] = [_OTHERS[word]] if word in _OTHERS else [np.sum, np.mean]
    with np.errstate(over="ignore", invalid="ignore"):
        return any(abs(f(x) - stated) <= slack + 1e-7 * abs(stated) for f in statistics)


def _ends_in_its_sum(x: NDArray[np.float64]) -> bool:
    """A few whole numbers, such as 1, 2, 3, or one loss among zeros, do so by chance."""
    if len(x) < 4 or not x[:-1].max() < x[-1]:
        return False
    return _agrees(x[-1], "sum", x[:-1]) and bool(np.count_nonzero(x) > 5 or (x % 1).any())
