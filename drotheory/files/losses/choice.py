"""Which columns hold the losses, the weights and the labels."""

import re
from collections.abc import Callable, Sequence

from drotheory.files.losses import cells
from drotheory.files.losses.records import Options

#: Gives the first cells of the column at a place.
Sample = Callable[[int], list[str]]
_LISTED = 20
_PANDAS_INDEX = re.compile(r"|unnamed: \d+(\.\d+)?|__index_level_\d+__")
_NO_LOSS = re.compile(r"#|example|(.* )?(id|idx|index|row|step|epoch|label|target)")
#: A number among other things, unlike those in img_7.png, gpt-3.5 and 2024-05-01 12:00:00.5.
_APART = re.compile(r"(?<![\w.+])(?<!\w[-/:])(?>\d+([.,]\d+|(?=[de][-+]\d))?)(?![-:.]\w|_)", re.I)
_ERRORS = re.compile("error|wrong|incorrect|mistake|misclassif", re.I)


def words(name: str) -> str:
    """The name as words: "val/meanIoU" gives "val mean iou"."""
    parted = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|[^\w#]|_", " ", name)
    return " ".join(parted.casefold().split())


def _plain(name: str) -> str:
    return " ".join(name.split()).casefold()


def matching(names: Sequence[str], wanted: str | None) -> list[int]:
    """The places of the wanted name, or of "loss". Case and spaces count only to break a tie."""
    spellings = ("loss", "losses") if wanted is None else (_plain(wanted),)
    exact = [i for i, name in enumerate(names) if name == wanted]
    return exact or [i for i, name in enumerate(names) if _plain(name) in spellings]


def named(names: Sequence[str], wanted: str | None, flag: str) -> int:
    """By name, or else by number from 1."""
    if len(found := matching(names, wanted)) > 1:
        raise _ask(f"several columns are named {names[found[0]]!r}", flag, names)
    if not (found or (wanted and wanted.isdecimal() and 1 <= int(wanted) <= len(names))):
        raise _ask(f"there is no column {wanted!r}", flag, names)
    return found[0] if found else int(wanted or 0) - 1


def losses(names: Sequence[str], sample: Sample, taken: set[int | None], options: Options) -> int:
    """The place of the losses."""
    if options.column is not None or matching(names, None):
        return named(names, options.column, "--column")
    first = next((i for i, n in enumerate(names) if not _PANDAS_INDEX.fullmatch(_plain(n))), 0)
    found = [i for i in range(first, len(names)) if not names[i].startswith("__index_level_")]
    if len(names) > 1:
        free = {i: [cell[:100] for cell in sample(i)] for i in found if i not in taken}
        found = [i for i in free if any(cells.is_number(c) or c.lower() == "nan" for c in free[i])]
        if len(found) == 1:  # but ids are the only column that parses when the losses do not
            only = found[0]
            found = [i for i in free if i == only or _is_rival(names[i], free[i], free[only])]
            found = [] if _NO_LOSS.fullmatch(words(names[only])) else found
    if len(found) != 1:
        cause = f"no column is named 'loss', and {len(found) or 'none'} could hold losses"
        raise _ask(cause, "--column", names)
    return found[0]


def _is_rival(name: str, column: list[str], numbers: list[str]) -> bool:
    """Whether the column may hold losses that do not parse, such as 12 ms, NA or True."""
    is_whole, count = not any(map(cells.is_fraction, numbers)), len(set(numbers))
    if cells.are_truths(column):
        return is_whole or bool(_ERRORS.search(name))
    if all(not cell or cells.is_missing(cell) for cell in column):
        return is_whole and bool(column)
    is_weak = count == 1 or (is_whole and count == len(numbers))  # a setting, or ids
    found = [tuple(m[0] for m in _APART.finditer(c) if is_weak or m[1] is not None) for c in column]
    is_mostly = 2 * sum(map(bool, found)) > len(column)
    return is_mostly and (is_weak or is_whole or len({*filter(None, found)}) > 1)


def _ask(cause: str, flag: str, names: Sequence[str]) -> ValueError:
    shown = [f"{i} {name[:40]!r}" for i, name in enumerate(names[:_LISTED], 1)]
    listing = ", ".join(shown) + f", … {len(names)}" * (len(names) > _LISTED)
    listing = listing if any(names) else f"1 to {len(names)}"
    return ValueError(f"{cause}: pass {flag} with one of these: {listing}")
