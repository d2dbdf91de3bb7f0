"""From a table's first rows: where its examples start, and what its columns are named."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from drotheory.files.losses import cells, choice
from drotheory.files.losses.records import Options

#: Rows that are not blank, by their number in the file.
Sample = dict[int, list[str]]


@dataclass(frozen=True)
class Layout:
    #: The sample's rows from the first example on.
    body: Sample
    #: A name for each column, empty where there is none.
    names: list[str]
    notes: list[str]
    #: The header as it is written, by which to know it if it comes again.
    header: list[str]

    @property
    def first_row(self) -> int:
        return next(iter(self.body))

    def column(self, place: int) -> dict[int, str]:
        rows = self.body.items()
        return {n: row[place] for n, row in rows if place < len(row) and not cells.is_comment(row)}


def find(rows: Sample, separator: str, options: Options) -> Layout:
    numbers, width = list(rows), _width(rows.values())
    named = _below_name(rows, width, options)
    start = named or _first_example(list(rows.values()), width, separator)
    if not named and start < len(rows):
        start += _is_numeric_header(rows, start, options)
    if start == len(rows):
        raise ValueError("there are no losses: no row holds a number")
    body, titles, names = {n: rows[n] for n in numbers[start:]}, numbers[:start], None
    if titles and options.header is not False:
        names = _names(rows[titles[-1]], titles[-1], body, separator)
    written = cells.trimmed(rows[number := titles.pop()]) if names else []
    if names and not (named or options.column or options.header or cells.is_comment(written)):
        _require_plain_header(rows.get(number - 1, [""]), number, names)
    notes = [f"skipped rows above the table: {len(titles)}"] * bool(titles)
    return Layout(body, names or [""] * _width(body.values()), notes, written)


def _width(rows: Collection[list[str]]) -> int:
    """The commonest width of the rows that hold numbers, up to the last column in use."""
    full = [r for r in rows if not cells.is_comment(r) and any(map(cells.is_value, r))] or rows
    width = max(counts := Counter(map(len, full)), key=counts.__getitem__, default=0)
    return max((len(cells.trimmed(row)) for row in full if len(row) == width), default=0)


def _first_example(rows: list[list[str]], width: int, separator: str) -> int:
    """The place of the first row with a number, other than a comment or a title's "run 3"."""
    for i, row in enumerate(rows):
        is_prose = separator == " " and len(row) != width and not cells.is_value(row[0])
        is_value = cells.is_fraction if is_prose else cells.is_value
        if row == [""] or (any(map(is_value, row)) and not cells.is_comment(row)):
            return i
    return len(rows)


def _below_name(rows: Sample, width: int, options: Options) -> int:
    """The place after a header that names the losses, or 0. Above it, "seed,42" is a title."""
    if options.header is False or (options.column or "").isdecimal():
        return 0
    for i, (number, row) in enumerate(rows.items()):
        if cells.is_number(row[0]) or cells.is_missing(row[0]):
            break
        places = choice.matching(cells.uncommented(row), options.column)
        if places and len(cells.trimmed(row)) >= width and not any(map(cells.is_number, row)):
            above = rows.get(number - 1, [])[places[0] :][:1]  # an example, if files are joined
            return 0 if cells.is_comment(row) or any(map(cells.is_fraction, above)) else i + 1
    return 0


def _is_numeric_header(rows: Sample, start: int, options: Options) -> bool:
    """Whether the first row with a number is a header, such as the 0, 1, … that pandas gives."""
    listed = [cells.trimmed(row) for row in rows.values()]
    if start and len(listed[start - 1]) >= len(listed[start]):
        return False  # the row above is one
    if options.header is not None:
        return options.header
    values = [cell for cell in listed[start] if cells.is_value(cell)]
    if start + 1 == len(rows) or any(map(cells.is_fraction, values)):
        return False
    columns = zip(*listed[start:], strict=False)
    if any(top and not cells.is_value(top) and all(map(cells.is_number, x)) for top, *x in columns):
        return True  # as in epoch,1,2
    if not values or values != [*map(str, range(len(values)))]:
        return False
    if not listed[start][0] or options.column == "0":
        return True
    raise ValueError(
        f"row {list(rows)[start]}, {','.join(listed[start])[:60]!r}, may be an example or the "
        "header that pandas gives to unnamed columns: pass --header or --no-header"
    )


def _names(row: list[str], number: int, body: Sample, separator: str) -> list[str] | None:
    """The names in the row above the examples, or None if that row is a title."""
    names, width = cells.uncommented(row), _width(body.values())
    if is_spaced := separator == " ":
        names = names[names[0] == "#" and len(names) > width :]
    used = len(cells.trimmed(names))
    if cells.is_comment(row) and (is_spaced or row[0].strip() != "#"):
        return names[:width] if used == width and not any(map(cells.is_fraction, names)) else None
    if used <= width <= len(names) or (used > width and not is_spaced):
        return names[: max(used, width)]
    if used == width - 1 and separator in " \t" and _are_row_names([r[0] for r in body.values()]):
        return ["", *names[:used]]  # R and DataFrame.to_string leave the row names unnamed
    if used > 1 and (not is_spaced or choice.matching(names, None)):
        raise ValueError(
            f"row {number} has {used} names, but the rows below have {width} cells: give each "
            'column one name, and quote any cell that holds the separator, such as "0,5"'
        )
    return None


def _are_row_names(column: list[str]) -> bool:
    counts = ([str(i + first) for i in range(len(column))] for first in (0, 1))
    return column in counts or not any(map(cells.is_number, column))


def _require_plain_header(above: list[str], header: int, names: list[str]) -> None:
    """A bad first example can pass for a header: under the real one, or as "about 0.5"."""
    is_title = above == [""] or cells.is_comment(above) or (len(above) == 1 and " " in above[0])
    is_second = len(cells.trimmed(above)) == len(names) and not is_title
    if is_second or (len(names) == 1 and any(map(cells.is_fraction, names[0].split()))):
        raise ValueError(
            f"row {header}, {','.join(names)[:60]!r}, may be the header or an example with a bad "
            "loss: correct it, or pass --header"
        )
