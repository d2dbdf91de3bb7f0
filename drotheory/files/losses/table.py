"""Losses in text: a column of a delimited table, or a single row."""

import csv
import re
from collections.abc import Iterator
from typing import TextIO

import numpy as np

from drotheory.files.losses import arrays, cells, choice, layout, records, separators
from drotheory.files.losses.examples import Rows
from drotheory.files.losses.gathering import Gatherer
from drotheory.files.losses.layout import Layout
from drotheory.files.losses.records import Options

_SAMPLE_LINES, _SAMPLE_CHARACTERS = 1000, 2**20
#: Characters parsed at a time. A block with an odd row is halved, down to the least.
_BLOCK, _LEAST_BLOCK = 2**20, 2**14
_LIST = re.compile(r'\s*(\{|\[\s*[-\d\[{"]\S*[,\s\]]|\[\s*$)')


def read(text: TextIO, options: Options) -> Rows:
    head = _first_lines(text)
    if not (start := "".join(head)).strip():
        raise ValueError("there are no losses: it is empty")
    if "\0" in start[:1024]:
        raise ValueError("this is not text, .npy, .npz or Parquet: save it as 'CSV UTF-8'")
    if re.match(r'(\s*(#|//|```).*\n)*\s*\{\s*"', start):
        return arrays.read_json_lines(start + text.read(), options)
    is_list = _LIST.match(head[0]) and head[-1].rstrip().endswith(("]", "}", ","))
    if is_list and not cells.is_number(head[0]):
        raise ValueError("this looks like a printed list, or JSON: write one loss a line")
    if declared := separators.declared(head[0]):
        head[0] = "\n"
    separator = separators.stated(options.separator) or declared or separators.find(head, options)
    reader = _Reader(text, separator)
    sample = reader.rows(head, 1)
    filled = {n: row for n, row in enumerate(sample, 1) if not cells.is_blank(row)}
    plan = layout.find(filled, separator, options)
    body = sample[plan.first_row - 1 :]
    is_bare = not (options.column or options.weights or options.groups or any(plan.names))
    if is_bare and len(plan.names) > 1 and len(plan.column(0)) == 1:
        return _one_row(plan, body + reader.rows(text.readlines(), len(sample) + 1), options)
    column = Gatherer(plan, separator, options)
    column.extend(body)
    while block := text.read(_BLOCK) + text.readline():
        _take(block, column, reader)
        records.check_count(len(column.values))
    records.check_count(len(column.values))
    return column.finish()


class _Reader:
    """Splits lines into rows, and reads on if the last one ends inside quotes."""

    def __init__(self, text: TextIO, separator: str) -> None:
        self.text, self.separator = text, separator

    def rows(self, lines: list[str], first_row: int) -> list[list[str]]:
        found: list[list[str]] = []
        count = len(lines)
        reader = separators.split(self._extended(lines), self.separator, strict=True)
        try:
            while (start := reader.line_num) < count:
                row = next(reader)
                joined = lines[start : reader.line_num]
                if len(joined) > 1 and self._are_rows(joined, len(row)):
                    raise csv.Error("quotes join it to other whole rows")
                found.append(row)
        except csv.Error as error:
            if self.separator == "\t":  # many writers of TSV never quote
                return [*separators.split(lines, "\t", quotechar=None)]
            raise ValueError(
                f"row {first_row + len(found)}: {error}: look for a stray quote, "
                "or a file that is cut off"
            ) from error
        return found

    def _extended(self, lines: list[str]) -> Iterator[str]:
        yield from lines
        while line := self.text.readline():
            lines.append(line)
            yield line

    def _are_rows(self, lines: list[str], width: int) -> bool:
        rows = [line.split(self.separator) for line in lines if line.strip()]
        return all(len(row) == width and any(map(cells.is_number, row)) for row in rows)


def _take(block: str, column: Gatherer, reader: _Reader) -> None:
    if column.extend_plain(block):
        return
    middle = block.rfind("\n", 0, len(block) // 2) + 1
    if middle >= _LEAST_BLOCK and '"' not in block:
        _take(block[:middle], column, reader)
        _take(block[middle:], column, reader)
    else:
        column.extend(reader.rows(re.findall(r".*\n|.+", block), column.next_row))


def _first_lines(text: TextIO) -> list[str]:
    lines, filled, size = [], 0, 0
    while filled < _SAMPLE_LINES and (size <= _SAMPLE_CHARACTERS or filled <= 30):
        if not (line := text.readline()):
            break
        lines.append(line)
        filled, size = filled + bool(line.strip()), size + len(line)
    return lines


def _one_row(plan: Layout, rows: list[list[str]], options: Options) -> Rows:
    number, row = plan.first_row, cells.trimmed(rows[0])
    if not all(cells.is_blank(other) or cells.is_comment(other) for other in rows[1:]):
        raise ValueError(f"more rows follow the losses in row {number}: write one loss a line")
    name = row.pop(0) if choice.matching(row[:1], None) else ""
    records.check_count(len(row))
    first = {number: next((c for c in row if len(cells.marks(c)) == 1), max(row, key=len))}
    notation = cells.notation(first, (), ",", options.decimal)
    found = Rows([name], lambda _: [], options)
    found.values, found.first_row, found.in_one_row = np.empty(len(row)), number, True
    for i, cell in enumerate(row):
        try:
            found.values[i] = notation.number(cell)
        except ValueError as error:
            raise ValueError(f"row {number}, cell {i + 1 + bool(name)}: {error}") from None
    found.notes = [*plan.notes, f"took the {len(row):,} cells of row {number} as the losses"]
    return found
