"""From a table's first lines: what parts its cells, where its examples start, and their names."""

import csv
from collections.abc import Iterable, Sequence
from statistics import median_high, mode
from typing import Any

from drotheory.files.losses import cells, choice
from drotheory.files.losses.records import NONE, Options

#: These are never part of a number, and seldom of a name, so they go before commas and spaces.
_PLAIN = "\t;|"


def split(lines: Iterable[str], separator: str, **dialect: Any) -> Any:
    """A `csv.reader`. A space stands for any run of spaces and tabs."""
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    elif separator != NONE:  # so that a row of spaces is not taken for ""
        lines = (line.lstrip(" ") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != NONE, **dialect)


class Layout:
    """The first rows, as one separator parts them: titles, perhaps a header, and then examples."""

    def __init__(self, sample: Iterable[list[str]], separator: str, options: Options) -> None:
        self.separator, self.options = separator, options
        #: The rows that are not blank, by their number in the file.
        self.rows = rows = {n: row for n, row in enumerate(sample, 1) if not cells.is_blank(row)}
        table = {n: row for n, row in rows.items() if not cells.is_comment(row)}
        table = {n: row for n, row in table.items() if any(map(cells.is_value, row))} or table
        commonest = mode([*map(len, table.values()), 0])
        full = [n for n, row in table.items() if len(row) == commonest]
        self.width = max((len(cells.trimmed(rows[n])) for n in full), default=0)
        #: The last row above the examples, or 0.
        self.top = top = self._naming_row(median_high(full or [0])) or self._above_values()
        self.first = min((n for n in rows if n > top), default=0)
        self.body = [row for n, row in rows.items() if n > top and not cells.is_comment(row)]
        self.header = self._names(rows[top]) if top and options.header is not False else []

    def column(self, place: int) -> list[str]:
        return [row[place].strip() for row in self.body if place < len(row)]

    def _naming_row(self, middle: int) -> int:
        """A header in the upper half that names the losses, or 0. Above it "seed,42" is a title."""
        if self.options.header is False or (self.options.column or "").isdecimal():
            return 0
        for n, row in self.rows.items():
            is_wide = len(cells.trimmed(row)) >= self.width
            if n > middle or (is_wide and (cells.is_number(row[0]) or cells.is_missing(row[0]))):
                break
            at = choice.matching(cells.uncommented(row), self.options.column)
            if at and is_wide and not any(map(cells.is_number, row)):
                is_joined = any(map(cells.is_fraction, self.rows.get(n - 1, [])[at[0] :][:1]))
                return 0 if is_joined or cells.is_comment(row) else n  # joined to another file
        return 0

    def _above_values(self) -> int:
        """The row above the first with a number, other than a title's "run 3" or a header's 0."""
        top, above = 0, 0
        for n, row in self.rows.items():
            is_prose = self.separator == " " and len(row) != self.width
            tells = cells.is_fraction if is_prose and not cells.is_value(row[0]) else cells.is_value
            if row == [""] or (any(map(tells, row)) and not cells.is_comment(row)):
                return n if above < len(cells.trimmed(row)) and self._is_header(n) else top
            top, above = n, len(cells.trimmed(row))
        return top

    def _is_header(self, number: int) -> bool:
        """Whether a first row is a header, though it holds numbers: epoch,1,2 or pandas' 0,1,2."""
        row, *below = (cells.trimmed(row) for n, row in self.rows.items() if n >= number)
        if self.options.header is not None or not below or any(map(cells.is_fraction, row)):
            return bool(self.options.header)
        if _counts(filter(cells.is_value, row)) and (not row[0] or self.options.column == "0"):
            return True
        named = (x for top, *x in zip(row, *below, strict=False) if top and not cells.is_value(top))
        return any(all(map(cells.is_number, column)) for column in named)

    def _names(self, row: list[str]) -> list[str]:
        """The names in the row above the examples. A title has none."""
        names, is_spaced, width = cells.uncommented(row), self.separator == " ", self.width
        names = names[is_spaced and names[0] == "#" and len(names) > width :]
        used = len(cells.trimmed(names))
        if cells.is_comment(row) and (is_spaced or row[0].strip() != "#"):
            return names[:width] if used == width and not any(map(cells.is_fraction, names)) else []
        keys = self.column(0)
        is_keyed = _counts(keys) or _counts(["0", *keys]) or not any(map(cells.is_number, keys))
        if len(names) == width - 1 and self.separator in " \t" and is_keyed:
            return ["", *names]  # R and DataFrame.to_string leave the row names unnamed
        is_title = used == 1 or (is_spaced and not choice.matching(names, None))
        return [] if is_title and not used <= width <= len(names) else names[: max(used, width)]

    def names(self) -> list[str]:
        """The columns' names, empty where there are none. A doubtful header is refused."""
        options, names = self.options, self.header
        if not self.body:
            raise ValueError("there are no losses: no row holds a number")
        if not names:
            is_open = options.header is None and len(self.body) > 1
            if is_open and _counts(filter(cells.is_value, self.body[0])):
                raise ValueError(
                    f"row {self.first} may be an example or the header that pandas gives to "
                    "unnamed columns: pass --header or --no-header"
                )
            return [""] * self.width
        # A bad first example can pass for a header: under the real one, or as "about 0.5".
        above = cells.trimmed(self.rows.get(self.top - 1, ["#"]))
        is_second = len(above) == len(names) and not cells.is_comment(above)
        if len(names) == 1:  # where a row with a space is a title
            is_second = is_second and bool(above[0]) and " " not in above[0]
            is_second |= any(map(cells.is_fraction, names[0].split()))
        is_told = options.column or options.header or choice.matching(names, None)
        fits = len(names) == self.width or (len(names) > self.width and self.separator != " ")
        if not fits or (is_second and not is_told and not cells.is_comment(self.rows[self.top])):
            raise ValueError(
                f"row {self.top} has {len(names)} names, {','.join(names)[:60]!r}, but may be no "
                "header of the rows below: give each column one name, quote any cell that holds "
                'the separator, such as "0,5", and pass --header if titles stand above it'
            )
        return names


def _counts(column: Iterable[str]) -> bool:
    """Whether the cells are 0, 1, 2 and so on, as pandas numbers its rows and its columns."""
    found = [cell.strip() for cell in column]
    return bool(found) and found == [*map(str, range(len(found)))]


def find_separator(lines: Sequence[str], options: Options) -> str:
    """The separator that gives the most rows with a number, and a header that fits them."""
    order = _PLAIN + (f" {NONE}," if options.decimal == "," else f", {NONE}")
    layouts = {s: Layout(split(lines, s), s, options) for s in order}
    rows = {s: _with_numbers(layouts[s]) for s in order}
    if not (most := max(map(len, rows.values()))):  # as in a table of True and False
        return next((s for s in _PLAIN + "," if layouts[s].width > 1), NONE)
    merit = {}
    for s in (s for s in order if 2 * len(rows[s]) >= most):
        header = layouts[s].header if _settles(layouts[s], lines) else []
        is_sure = bool(header if s in _PLAIN else choice.matching(header, options.column))
        merit[s] = is_sure, s in _PLAIN, len(rows[s]) + bool(header)
    best, *rivals = (s for s in merit if merit[s] == max(merit.values()))
    # A reading that is as good is a doubt, if the separator would cut one of its numbers.
    for cell in (cell.strip() for s in rivals for row in rows[s] for cell in row):
        if best in cell and cells.is_number(cell) and not (best == "," and options.decimal):
            one, several = ("--decimal ,", ",") if best == "," else ("--separator none", "space")
            remedy = f"pass {one} for one, or --separator {several} for several"
            raise ValueError(f"{cell[:60]!r} may be one number or several: {remedy}")
    return best


def _with_numbers(layout: Layout) -> list[list[str]]:
    s, marks = layout.separator, {*(layout.options.decimal or ".,")}
    rows = [row for row in layout.body if any(cells.marks(cell) & marks for cell in row)]
    # Prose has spaces and numbers too, but no steady width.
    return [r for r in rows if s == NONE or (len(r) > 1 and (s != " " or len(r) == layout.width))]


def _settles(layout: Layout, lines: Sequence[str]) -> bool:
    """Whether a header shows the separator, unlike "Loss, test" above 0,5 or "loss" above 1 2 3."""
    s, header, keys = layout.separator, layout.header, layout.column(0)
    is_phrase = s == "," and [x.strip() for x in lines if ", " in x] == [", ".join(header)]
    is_unsplit = s in (" ", NONE) and any(c in name for c in _PLAIN + "," for name in header)
    is_indexed = len(keys) > 2 and _counts(key.rpartition(",")[0] for key in keys)
    is_title = s == NONE and (is_indexed or (len(keys) == 1 and " " in keys[0]))
    return len(header) == layout.width and not (is_phrase or is_unsplit or is_title)
