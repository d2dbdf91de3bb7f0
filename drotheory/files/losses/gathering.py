"""Gathering a text table's rows. Each becomes an entry, a counted skip or an error."""

import numpy as np

from drotheory.files.losses import cells, summaries
from drotheory.files.losses.examples import BLANK, EMPTY, Rows
from drotheory.files.losses.layout import Layout


class Gatherer:
    """Arrow parses a block of plain examples. Any other block is judged row by row."""

    def __init__(self, names: list[str], layout: Layout) -> None:
        self.separator, self.width, self.header = layout.separator, len(names), cells.trimmed(names)
        self.rows = rows = Rows(names, layout.column, layout.options, layout.separator)
        rows.first_row = layout.first
        if any(names) and not names[rows.loss] and layout.options.column is None:
            raise ValueError(
                f"row {layout.top} has neither a name nor a loss in column {rows.loss + 1}: "
                f"fill it in, or pass --column {rows.loss + 1} if it is a header"
            )
        self.is_keyed = 2 * sum(map(cells.is_number, layout.column(0))) >= len(layout.body)
        # A summary's label stands among text, or in a column of ids at the left.
        numeric = {i for i, cell in enumerate(layout.body[0]) if i > 2 and cells.is_number(cell)}
        self.others = {*range(self.width)} - numeric - {*rows.numbers} | {*rows.texts}

    def extend_plain(self, block: str) -> bool:
        """Takes whole lines, unless one may be other than a plain example."""
        import pyarrow as pa
        from pyarrow import csv

        rows, s, data = self.rows, self.separator, block.encode()
        quotes = '"' in block and block.count('"')
        if s == " " and any(gap in b"\n" + data for gap in (b"  ", b"\t", b" \n", b"\n ")):
            data = b"\n".join(map(b" ".join, map(bytes.split, data.split(b"\n"))))
        # Arrow would take a comment, pandas' header ",0", an open quote, and one after a space.
        odd = ["\n#"] * ("#" in block) + [' "'] * bool(quotes and s != " ")
        odd += [f"\n{s.join(self.header)}\n"] * cells.is_number(rows.names[rows.loss])
        if quotes % 2 or any(x in f"\n{block}" for x in odd) or self.others & {*rows.numbers}:
            return False
        width = max(self.width, 0 if quotes else block.count(s, 0, block.find("\n")) + 1)
        types = {str(i): pa.string() for i in self.others}
        types |= {str(i): pa.float64() for i in rows.numbers}
        types |= {str(i): pa.null() for i in range(self.width, width)}  # these must be empty
        names = [*map(str, range(width))]
        read = csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names)
        parse = csv.ParseOptions(delimiter=s, ignore_empty_lines=False)
        convert = csv.ConvertOptions(column_types=types, include_columns=[*types], null_values=[""])
        convert.decimal_point = rows.notations[rows.loss].mark
        try:
            [table] = csv.read_csv(pa.BufferReader(data), read, parse, convert).to_batches()
        except ValueError:
            return False
        is_joined = quotes and len(table) != block.count("\n")
        if is_joined or any(table[str(i)].null_count for i in rows.numbers):
            return False
        found = {i: np.from_dlpack(table[str(i)]) for i in rows.numbers}
        is_doubtful = any(
            rows.notations[i].is_open and (x != x.round()).any() for i, x in found.items()
        )
        if is_doubtful or not all(np.isfinite(x).all() for x in found.values()):
            return False
        for i in self.others:
            rows.add_text(i, table[str(i)], len(rows))
        for i, x in found.items():
            rows.numbers[i].frombytes(x.data.cast("B"))
        return True

    def extend(self, lines: list[list[str]]) -> None:
        rows, start = self.rows, len(self.rows)
        for k, line in enumerate(lines):
            if (reason := self._reason_to_skip(rows.row(start + k), line)) is not None:
                rows.skipped[start + k], lines[k] = reason, [""] * self.width
        for i in self.others:
            rows.add_text(i, summaries.strings([line[i].encode() for line in lines]), start)
        for i in rows.numbers:
            rows.add_numbers(i, [line[i] for line in lines])

    def _reason_to_skip(self, number: int, row: list[str]) -> str | None:
        if cells.is_blank(row):
            return BLANK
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
        return None

    def finish(self) -> Rows:
        """In one column, an empty row is an empty loss, unless one follows each example."""
        rows, blank = self.rows, [i for i, why in self.rows.skipped.items() if why == BLANK]
        inner = [i for k, i in enumerate(blank) if len(rows) - i > len(blank) - k]
        m = len(rows) - len(blank)
        is_spacing = len(inner) == m - 1 > 1 and inner == [*range(1, 2 * m - 1, 2)]
        why = "empty rows among the examples" if self.width > 1 or is_spacing else EMPTY
        rows.skipped |= dict.fromkeys(inner, why)
        return rows
