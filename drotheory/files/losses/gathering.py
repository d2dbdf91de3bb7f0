"""Gathering a text table's rows. Each becomes an entry, a counted skip or an error."""

import math
from array import array

import numpy as np

from drotheory.files.losses import cells, summaries
from drotheory.files.losses.examples import Rows
from drotheory.files.losses.records import EMPTY, Options

_BLANK = ""  # a reason that gets no note of its own


class Gatherer:
    """Arrow parses a block of plain examples. Any other block is judged row by row."""

    def __init__(
        self, names: list[str], body: dict[int, list[str]], separator: str, options: Options
    ) -> None:
        """`body` has the first examples, by their row in the file."""

        def column(place: int) -> dict[int, str]:
            return {n: row[place] for n, row in body.items() if place < len(row)}

        self.separator, self.options, self.width = separator, options, len(names)
        self.rows = rows = Rows(names, lambda i: [*column(i).values()], options)
        self.header, rows.first_row = cells.trimmed(names), min(body)
        if any(names) and not names[rows.loss] and options.column is None:
            raise ValueError(
                f"the row above row {rows.first_row} has neither a name nor a loss in column "
                f"{rows.loss + 1}: fill it in, or pass --column {rows.loss + 1} if it is a header"
            )
        beside = [cell for row in body.values() for cell in row]
        places = [i for i in (rows.loss, rows.weight) if i is not None]
        self.notations = {i: cells.notation(column(i), beside, separator, options) for i in places}
        self.numbers = {i: array("d") for i in places}
        self.values = self.numbers[rows.loss]
        self.is_keyed = 2 * sum(map(cells.is_number, column(0).values())) >= len(body)
        # A summary's label stands among text, or in a column of ids at the left.
        numeric = {i for i, c in enumerate(body[min(body)]) if i > 2 and cells.is_number(c)}
        self.others = {*range(self.width)} - numeric - {*places} | {*rows.texts}

    @property
    def next_row(self) -> int:
        return self.rows.first_row + len(self.values)

    def extend_plain(self, block: str) -> bool:
        """Takes whole lines, unless one may be other than a plain example."""
        import pyarrow as pa
        from pyarrow import csv

        data, s, quotes = block.encode(), self.separator, '"' in block and block.count('"')
        if s == " " and any(gap in b"\n" + data for gap in (b"  ", b"\t", b" \n", b"\n ")):
            data = b"\n".join(map(b" ".join, map(bytes.split, data.split(b"\n"))))
        # Arrow would take a comment, pandas' header ",0", an open quote, and one after a space.
        odd = ["\n#"] * ("#" in block) + [' "'] * bool(quotes and s != " ")
        odd += [f"\n{s.join(self.header)}\n"] * cells.is_number(self.rows.names[self.rows.loss])
        if quotes % 2 or any(x in f"\n{block}" for x in odd) or self.others & {*self.numbers}:
            return False
        width = max(self.width, 0 if quotes else block.count(s, 0, block.find("\n")) + 1)
        types = {str(i): pa.string() for i in self.others}
        types |= {str(i): pa.float64() for i in self.numbers}
        types |= {str(i): pa.null() for i in range(self.width, width)}  # these must be empty
        names = [*map(str, range(width))]
        read = csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names)
        parse = csv.ParseOptions(delimiter=s, ignore_empty_lines=False)
        convert = csv.ConvertOptions(column_types=types, include_columns=[*types], null_values=[""])
        convert.decimal_point = self.notations[self.rows.loss][0]
        try:
            table = csv.read_csv(pa.BufferReader(data), read, parse, convert)
        except ValueError:
            return False
        columns = {i: table[str(i)].combine_chunks() for i in {*self.others, *self.numbers}}
        found = {i: np.from_dlpack(columns[i]) for i in self.numbers if not columns[i].null_count}
        is_joined = quotes and len(table) != block.count("\n")
        if is_joined or not all(i in found and np.isfinite(found[i]).all() for i in self.numbers):
            return False
        for i in self.others:
            self.rows.add_text(i, columns[i], len(self.values))
        for i, numbers in found.items():
            self.numbers[i].frombytes(numbers.data.cast("B"))
        return True

    def extend(self, lines: list[list[str]]) -> None:
        full = [[cell.encode() for cell in line] + [b""] * self.width for line in lines]
        for i in self.others:
            self.rows.add_text(i, summaries.strings([row[i] for row in full]), len(self.values))
        for number, line in enumerate(lines, self.next_row):
            if (reason := self._reason_to_skip(number, line)) is not None:
                self.rows.skipped.setdefault(reason, []).append(len(self.values))
            for i, (_, parse) in self.notations.items():
                is_absent = reason is not None or (i != self.rows.loss and not line[i].strip())
                where = f"row {number}: " + "the weight " * (i != self.rows.loss)
                self.numbers[i].append(math.nan if is_absent else parse(line[i], where))

    def _reason_to_skip(self, number: int, row: list[str]) -> str | None:
        if cells.is_blank(row):
            return _BLANK
        # In a column of names, a full row that starts with # is an example.
        is_marked = row[0].lstrip().startswith("#") and not cells.is_missing(row[0])
        if is_marked and (self.is_keyed or len(row) < self.width):
            return "comments"
        used = cells.trimmed([row[0].lstrip("\ufeff"), *row[1:]])
        is_header = any(used) and self.header in (used, ["", *used], cells.uncommented(used))
        if is_header and not all(map(cells.is_number, used)):
            return "repeats of the header"
        if len(row) != self.width and not len(used) <= self.width < len(row):
            raise ValueError(
                f"row {number}, starting {row[0][:40]!r}, has {len(row)} of {self.width} cells: "
                "correct or remove it, and quote any cell that holds the separator"
            )
        is_empty = self.options.skip_empty and not row[self.rows.loss].strip()
        return "rows with an empty loss" if is_empty else None

    def finish(self) -> Rows:
        rows, blank = self.rows, self.rows.skipped.get(_BLANK, [])
        inner = [i for k, i in enumerate(blank) if len(self.values) - i > len(blank) - k]
        m = len(self.values) - len(blank)
        is_double_spaced = len(inner) == m - 1 > 1 and inner == [*range(1, 2 * m - 1, 2)]
        if self.width == 1 and inner and not (self.options.skip_empty or is_double_spaced):
            raise ValueError(f"row {rows.first_row + inner[0]}: {EMPTY}")
        rows.notes += [f"skipped empty rows among the examples: {len(inner):,}"] * bool(inner)
        rows.values = np.frombuffer(self.values)
        rows.weights = None if rows.weight is None else np.frombuffer(self.numbers[rows.weight])
        return rows
