"""From a table's first rows: where its examples start, and what its columns are named."""

from statistics import mode

from drotheory.files.losses import cells, choice
from drotheory.files.losses.records import Options

Table = list[list[str]]


def find(sample: Table, separator: str, options: Options) -> tuple[int, list[str], int]:
    """The row of the first example, the names (empty where there are none), and how many titles."""
    numbers = [n for n, row in enumerate(sample, 1) if not cells.is_blank(row)]
    rows = [sample[n - 1] for n in numbers]
    named = _below_name(rows, numbers, options)
    if (start := named or _first_example(rows, numbers, separator, options)) == len(rows):
        raise ValueError("there are no losses: no row holds a number")
    width, is_headed = _width(body := rows[start:]), start and options.header is not False
    if not (names := _names(rows[start - 1], body, width, separator) if is_headed else []):
        return numbers[start], [""] * width, start
    # A bad first example can pass for a header: under the real one, or as "about 0.5".
    number = numbers[start - 1]
    above = cells.trimmed(sample[number - 2]) if number - 1 in numbers else []
    is_second = len(above) == len(names) and not cells.is_comment(above)
    if len(names) == 1:  # where a row with a space is a title
        is_second = is_second and bool(above[0]) and " " not in above[0]
        is_second |= any(map(cells.is_fraction, names[0].split()))
    is_settled = named or options.column or options.header or cells.is_comment(rows[start - 1])
    fits = len(names) == width or (len(names) > width and separator != " ")
    if not fits or (is_second and not is_settled):
        raise ValueError(
            f"row {number} has {len(names)} names, {','.join(names)[:60]!r}, but may be no header "
            "of the rows below: give each column one name, quote any cell that holds the "
            'separator, such as "0,5", and pass --header if titles stand above it'
        )
    return numbers[start], names, start - 1


def _width(rows: Table) -> int:
    """The commonest width of the rows that hold numbers, up to the last column in use."""
    full = [r for r in rows if not cells.is_comment(r) and any(map(cells.is_value, r))] or rows
    width = mode([*map(len, full), 0])
    return max((len(cells.trimmed(row)) for row in full if len(row) == width), default=0)


def _below_name(rows: Table, numbers: list[int], options: Options) -> int:
    """The place after a header that names the losses, or 0. Above it, "seed,42" is a title."""
    if options.header is False or (options.column or "").isdecimal():
        return 0
    width = _width(rows)
    for i, row in enumerate(rows):
        if cells.is_number(row[0]) or cells.is_missing(row[0]):
            break
        places = choice.matching(cells.uncommented(row), options.column)
        if places and len(cells.trimmed(row)) >= width and not any(map(cells.is_number, row)):
            above = rows[i - 1][places[0] :][:1] if numbers[i] - 1 in numbers else []
            is_joined = any(map(cells.is_fraction, above))  # to another file, below an example
            return 0 if cells.is_comment(row) or is_joined else i + 1
    return 0


def _first_example(rows: Table, numbers: list[int], separator: str, options: Options) -> int:
    """The place of the first row with a number, other than a title's "run 3" or a header's 0."""
    width = _width(rows)
    for i, row in enumerate(rows):
        is_prose = separator == " " and len(row) != width and not cells.is_value(row[0])
        is_value = cells.is_fraction if is_prose else cells.is_value
        if row == [""] or (any(map(is_value, row)) and not cells.is_comment(row)):
            is_below_header = i and len(cells.trimmed(rows[i - 1])) >= len(cells.trimmed(row))
            return i + (not is_below_header and _is_header(rows[i:], numbers[i], options))
    return len(rows)


def _is_header(rows: Table, number: int, options: Options) -> bool:
    """Whether the first row is a header, though it holds numbers: epoch,1,2 or pandas' 0,1,2."""
    values = [cell.strip() for cell in rows[0] if cells.is_value(cell)]
    if options.header is not None or len(rows) == 1 or any(map(cells.is_fraction, values)):
        return bool(options.header)
    columns = zip(*map(cells.trimmed, rows), strict=False)
    if any(top and not cells.is_value(top) and all(map(cells.is_number, x)) for top, *x in columns):
        return True
    is_count = bool(values) and values == [*map(str, range(len(values)))]
    if is_count and rows[0][0] and options.column != "0":
        raise ValueError(
            f"row {number}, {','.join(rows[0])[:60]!r}, may be an example or the header that "
            "pandas gives to unnamed columns: pass --header or --no-header"
        )
    return is_count


def _names(row: list[str], body: Table, width: int, separator: str) -> list[str]:
    """The names in the row above the examples. A title has none."""
    names, is_spaced = cells.uncommented(row), separator == " "
    names = names[is_spaced and names[0] == "#" and len(names) > width :]
    used = len(cells.trimmed(names))
    if cells.is_comment(row) and (is_spaced or row[0].strip() != "#"):
        return names[:width] if used == width and not any(map(cells.is_fraction, names)) else []
    if len(names) == width - 1 and separator in " \t":
        keys = [example[0] for example in body]
        counts = ([str(i + first) for i in range(len(keys))] for first in (0, 1))
        if keys in counts or not any(map(cells.is_number, keys)):
            return ["", *names]  # R and DataFrame.to_string leave the row names unnamed
    is_title = used == 1 or (is_spaced and not choice.matching(names, None))
    return [] if is_title and not used <= width <= len(names) else names[: max(used, width)]
