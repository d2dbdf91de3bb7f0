"""Which character parts the cells of a table."""

import csv
import re
from collections.abc import Iterable, Sequence
from statistics import mode
from typing import Any

from drotheory.files.losses import cells, choice
from drotheory.files.losses.records import NONE, Options

#: These are never part of a number, and seldom of a name, so they go before commas and spaces.
_PLAIN = "\t;|"
#: Excel's first line, such as `sep=;`.
DECLARED = re.compile(r'"?sep=(.)"?[,;\t ]*\n?', re.IGNORECASE)


def split(lines: Iterable[str], separator: str, **dialect: Any) -> Any:
    """A `csv.reader`. A space stands for any run of spaces and tabs."""
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    elif separator != NONE:  # so that a row of spaces is not taken for ""
        lines = (line.lstrip(" ") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != NONE, **dialect)


def find(lines: Sequence[str], options: Options) -> str:
    """The separator that gives the most rows with a number, and a header that fits them."""
    rows, headers = {}, {}
    for s in (*_PLAIN, ",", NONE, " "):
        rows[s], headers[s] = _fit(lines, s, options.decimal)
    if not (most := max(map(len, rows.values()))):  # the message is better with the right columns
        last = "".join(lines).rstrip("\n ").rpartition("\n")[2]
        return next((s for s in (*_PLAIN, ",") if s in last), NONE)
    likely = [s for s in rows if 2 * len(rows[s]) >= most]
    named = [s for s in likely if choice.matching(headers[s], options.column)]
    if (first := (named or likely)[0]) in _PLAIN:
        return first
    order = (NONE, " ", ",") if options.decimal == "," else (",", NONE, " ")
    best = max(order, key=lambda s: len(rows[s]) + bool(headers[s]) + (s in named))
    # Another reading of as many rows is a doubt, unless a header settles it.
    for s in (NONE, " ") if best == "," else (best,):
        found = [c.strip() for row in rows[s] for c in row if "," in c and "," in cells.marks(c)]
        is_indexed = len(found) > 2 and all(c.startswith(f"{i},") for i, c in enumerate(found))
        is_open = not headers[best] or (best == NONE and is_indexed)
        if found and is_open and len(rows[s]) == len(rows[","]) and not options.decimal:
            raise _doubt(found[0], "two columns", "--decimal ,", "--separator ,")
    is_spaced = best == NONE and rows[NONE] and all(" " in row[0].strip() for row in rows[NONE])
    if is_spaced and (most == 1 or not headers[NONE]):
        raise _doubt(rows[NONE][0][0].strip(), "several", "--separator none", "--separator space")
    return best


def _doubt(cell: str, other: str, for_one: str, for_other: str) -> ValueError:
    remedy = f"pass {for_one} for one number, or {for_other} for {other}"
    return ValueError(f"{cell[:60]!r} may be one number or {other}: {remedy}")


def _fit(lines: Sequence[str], s: str, decimal: str | None) -> tuple[list[list[str]], list[str]]:
    """The rows that s splits and that then hold a number, and the row above if it is as wide."""
    rows, above = [], []
    for row in (row for row in split(lines, s) if not cells.is_blank(row)):
        has_number = any(cells.marks(cell) & {*(decimal or ".,")} for cell in row)
        if has_number and (len(row) > 1 or s == NONE) and not cells.is_comment(row):
            rows.append(row)
        elif not rows:
            above = cells.trimmed(cells.uncommented(row))
    if s == " " and rows:  # prose has spaces and numbers too, but no steady width
        width = mode(map(len, rows))
        rows = [row for row in rows if len(row) == width]
    is_unsplit = s == NONE and any(c in name for c in _PLAIN + "," for name in above)
    is_phrase = s == "," and [x.strip() for x in lines if ", " in x] == [", ".join(above)]
    is_header = rows and len(above) == len(cells.trimmed(rows[0]))
    return rows, above if is_header and not (is_unsplit or is_phrase) else []
