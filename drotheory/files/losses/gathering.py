"""Gathering a text table's rows. Each becomes an entry, a counted skip or an error."""

import math
from array import array
from contextlib import suppress
from typing import Any

import numpy as np

from drotheory.files.losses import cells, summaries
from drotheory.files.losses.examples import Rows
from drotheory.files.losses.layout import Layout
from drotheory.files.losses.records import EMPTY, Options

_BLANK = ""  # a reason that gets no note of its own


class Gatherer:
    """Arrow parses a block of plain examples. Any other block is judged row by row."""

    def __init__(self, plan: Layout, separator: str, options: Options) -> None:
        self.plan, self.separator, self.options = plan, separator, options
        self.rows = rows = Rows(plan.names, lambda i: [*plan.column(i).values()], options)
        self.width, rows.first_row, rows.notes = len(plan.names), plan.first_row, [*plan.notes]
        if any(plan.names) and not plan.names[rows.loss] and options.column is None:
            raise ValueError(
                f"the row above row {plan.first_row} has neither a name nor a loss in column "
                f"{rows.loss + 1}: fill it in, or pass --column {rows.loss + 1} if it is a header"
            )
        beside = [cell for row in plan.body.values() for cell in row]
        self.notations = {
            i: cells.notation(plan.column(i), beside, separator, options.decimal)
            for i in (rows.loss, rows.weight)
            if i is not None
        }
        self.numbers = {i: array("d") for i in self.notations}
        self.values = self.numbers[rows.loss]
        keys = [cells.is_number(cell) for cell in plan.column(0).values()]
        self.is_keyed = 2 * sum(keys) >= max(len(keys), 1)
        # A summary's label stands among text, or in a column of ids at the left.
        first = plan.body[plan.first_row]
        numeric = {i for i, cell in enumerate(first) if i > 2 and cells.is_number(cell)}
        self.others = {*range(self.width)} - numeric - {*self.numbers} | {*rows.texts}

    @property
    def next_row(self) -> int:
        return self.plan.first_row + len(self.values)

    def extend_plain(self, block: str) -> bool:
        """Takes whole lines, unless one may be other than a plain example."""
        header = f"\n{self.separator.join(self.plan.header)}\n"
        if cells.is_number(self.plan.names[self.rows.loss]) and header in f"\n{block}":
            return False  # pandas' header ",0" would parse
        if self.others & {*self.numbers}:
            return False  # Arrow gives a column one type
        if not (found := self._parsed(block)) or any(found[i].null_count for i in self.numbers):
            return False
        if not np.isfinite(np.from_dlpack(found[self.rows.loss])).all():
            return False
        self._add_texts({i: found[i] for i in self.others})
        for i, numbers in self.numbers.items():
            numbers.frombytes(np.from_dlpack(found[i]).data.cast("B"))
        return True

    def _parsed(self, block: str) -> dict[int, Any] | None:
        import pyarrow as pa
        from pyarrow import csv

        data, separator, quotes = block.encode(), self.separator, '"' in block and block.count('"')
        if separator == " " and any(s in b"\n" + data for s in (b"  ", b"\t", b" \n", b"\n ")):
            data = b"\n".join(map(b" ".join, map(bytes.split, data.split(b"\n"))))
        if quotes % 2 or (quotes and separator != " " and ' "' in block):
            return None  # Arrow would not notice an open quote, nor open one after a space
        if "#" in block and "\n#" in f"\n{block}":
            return None
        width = max(self.width, 0 if quotes else block.count(separator, 0, block.find("\n")) + 1)
        types = {str(i): pa.string() for i in self.others}
        types |= {str(i): pa.float64() for i in self.numbers}
        types |= {str(i): pa.null() for i in range(self.width, width)}  # these must be empty
        names = [*map(str, range(width))]
        read = csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names)
        parse = csv.ParseOptions(delimiter=separator, ignore_empty_lines=False)
        convert = csv.ConvertOptions(column_types=types, include_columns=[*types], null_values=[""])
        convert.decimal_point = self.notations[self.rows.loss].mark
        with suppress(ValueError):
            table = csv.read_csv(pa.BufferReader(data), read, parse, convert)
            if not quotes or len(table) == block.count("\n"):
                return {int(name): table[name].combine_chunks() for name in types}
        return None

    def extend(self, lines: list[list[str]]) -> None:
        full = [line + [""] * (self.width - len(line)) for line in lines]
        self._add_texts(
            {i: summaries.strings([row[i].encode() for row in full]) for i in self.others}
        )
        for number, line in enumerate(lines, self.next_row):
            if (reason := self._reason_to_skip(number, line)) is not None:
                self.rows.skipped.setdefault(reason, []).append(len(self.values))
            for i, notation in self.notations.items():
                is_absent = reason is not None or (i != self.rows.loss and not line[i].strip())
                try:
                    self.numbers[i].append(math.nan if is_absent else notation.number(line[i]))
                except ValueError as error:
                    which = "" if i == self.rows.loss else "the weight "
                    raise ValueError(f"row {number}: {which}{error}") from None

    def _add_texts(self, columns: dict[int, Any]) -> None:
        for i, column in columns.items():
            summaries.collect(self.rows.suspects, column, i, len(self.values))
            self.rows.texts.get(i, []).append(column)

    def _reason_to_skip(self, number: int, row: list[str]) -> str | None:
        if cells.is_blank(row):
            return _BLANK
        # In a column of names, a full row that starts with # is an example.
        is_marked = row[0].lstrip().startswith("#") and not cells.is_missing(row[0])
        if is_marked and (self.is_keyed or len(row) < self.width):
            return "comments"
        used = cells.trimmed([row[0].lstrip("\ufeff"), *row[1:]])
        if used == self.plan.header and not all(map(cells.is_number, used)):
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
        is_double_spaced = len(inner) > 1 and inner == [*range(1, inner[-1] + 1, 2)]
        is_double_spaced &= len(self.values) - len(blank) == len(inner) + 1
        if self.width == 1 and inner and not (self.options.skip_empty or is_double_spaced):
            raise ValueError(f"row {rows.first_row + inner[0]}: {EMPTY}")
        rows.notes += [f"skipped empty rows among the examples: {len(inner):,}"] * bool(inner)
        rows.values = np.frombuffer(self.values)
        rows.weights = None if rows.weight is None else np.frombuffer(self.numbers[rows.weight])
        return rows
