"""Losses in text: a column of a delimited table, or a single row."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

import numpy as np

from drotheory.files.losses import arrays, cells, choice, layout, records, separators
from drotheory.files.losses.examples import Rows
from drotheory.files.losses.gathering import Gatherer
from drotheory.files.losses.records import Options

#: Characters parsed at a time. A block with an odd row is halved, down to the least.
_BLOCK, _LEAST_BLOCK = 2**20, 2**14
_LIST = re.compile(r'\s*(\{|\[\s*[-\d\[{"]\S*[,\s\]]|\[\s*$)')


def read(text: TextIO, options: Options) -> Rows:
    head = [*islice(text, 30)]
    head += islice(text, 970 if len("".join(head)) < 2**16 else 0)  # of long lines, few will do
    if not (start := "".join(head)).strip():
        raise ValueError("there are no losses: it is empty, or starts with 1,000 empty lines")
    if "\0" in start[:1024]:
        raise ValueError("this is not text, .npy, .npz or Parquet: save it as 'CSV UTF-8'")
    if re.match(r'(\s*(#|//|```).*\n)*\s*\{\s*"', start):
        return arrays.read_json_lines(start + text.read(), options)
    is_list = _LIST.match(head[0]) and head[-1].rstrip().endswith(("]", "}", ","))
    if is_list and not cells.is_number(head[0]):
        raise ValueError("this looks like a printed list, or JSON: write one loss a line")
    if declared := separators.DECLARED.fullmatch(head[0]):
        head[0] = "\n"
    separator = options.separator or (declared[1] if declared else separators.find(head, options))
    sample = _rows(head, text, separator := records.SEPARATORS.get(separator, separator), 1)
    first, names, titles = layout.find(sample, separator, options)
    body = {first: sample[first - 1]} | {
        n: row
        for n, row in enumerate(sample[first:], first + 1)
        if not (cells.is_blank(row) or cells.is_comment(row))
    }
    is_bare = not (options.column or options.weights or options.groups or any(names))
    if is_bare and len(names) > 1 and len(body) == 1:
        if text.read().strip():
            raise ValueError(f"more rows follow the losses in row {first}: write one loss a line")
        rows = _one_row(first, cells.trimmed(body[first]), options)
    else:
        gatherer = Gatherer(names, body, separator, options)
        gatherer.extend(sample[first - 1 :])
        while block := text.read(_BLOCK) + text.readline():
            _take(block, text, gatherer)
            records.check_count(len(gatherer.values))
        rows = gatherer.finish()
    records.check_count(len(rows.values))
    rows.notes[:0] = [f"skipped rows above the table: {titles}"] * bool(titles)
    return rows


def _take(block: str, text: TextIO, gatherer: Gatherer) -> None:
    if gatherer.extend_plain(block):
        return
    if (middle := block.rfind("\n", 0, len(block) // 2) + 1) >= _LEAST_BLOCK and '"' not in block:
        _take(block[:middle], text, gatherer)
        _take(block[middle:], text, gatherer)
    else:
        lines = re.findall(r".*\n|.+", block)
        gatherer.extend(_rows(lines, text, gatherer.separator, gatherer.next_row))


def _rows(lines: list[str], text: TextIO, separator: str, first_row: int) -> list[list[str]]:
    """Splits the lines into rows, and reads on in the text if the last one ends inside quotes."""

    def extended() -> Iterator[str]:
        yield from lines
        while line := text.readline():
            lines.append(line)
            yield line

    found: list[list[str]] = []
    reader = separators.split(extended(), separator, strict=True)
    try:
        while (start := reader.line_num) < len(lines):
            row = next(reader)
            parts = (x.split(separator) for x in lines[start : reader.line_num] if x.strip())
            are_rows = (len(x) == len(row) and any(map(cells.is_number, x)) for x in parts)
            if reader.line_num > start + 1 and all(are_rows):
                raise csv.Error("quotes join it to other whole rows")
            found.append(row)
    except csv.Error as error:
        if separator == "\t":  # many writers of TSV never quote
            return [*separators.split(lines, "\t", quotechar=None)]
        remedy = "look for a stray quote, or a file that is cut off"
        raise ValueError(f"row {first_row + len(found)}: {error}: {remedy}") from error
    return found


def _one_row(number: int, row: list[str], options: Options) -> Rows:
    name = row.pop(0) if choice.matching(row[:1], None) else ""
    telling = next((c for c in row if len(cells.marks(c)) == 1), max(row, key=len))
    _, parse = cells.notation({number: telling}, (), ",", options)
    found, placed = Rows([name], lambda _: [], options), enumerate(row, 1 + bool(name))
    found.values = np.array([parse(c, f"row {number}, cell {i}: ") for i, c in placed])
    found.first_row, found.in_one_row = number, True
    found.notes = [f"took the {len(row):,} cells of row {number} as the losses"]
    return found
