"""Losses in text: a column of a delimited table, or a single row."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

from drotheory.files.losses import arrays, cells, choice, records
from drotheory.files.losses.examples import Rows
from drotheory.files.losses.gathering import Gatherer
from drotheory.files.losses.layout import Layout, find_separator, split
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
    if declared := re.fullmatch(r'(?i)"?sep=(.)"?[,;\t ]*\n?', head[0]):  # as Excel has it
        head[0] = "\n"
    separator = options.separator or (declared[1] if declared else find_separator(head, options))
    sample = _rows(head, text, separator := records.SEPARATORS.get(separator, separator), 1)
    names = (layout := Layout(sample, separator, options)).names()
    is_bare = not (options.column or options.weights or options.groups or any(names))
    if is_bare and len(names) > 1 and len(layout.body) == 1:
        rows = _one_row(layout, text)
    else:
        gatherer = Gatherer(names, layout)
        gatherer.extend(sample[layout.first - 1 :])
        while block := text.read(_BLOCK) + text.readline():
            _take(block, text, gatherer)
            records.check_count(len(gatherer.rows))
        rows = gatherer.finish()
    titles = sum(n <= layout.top for n in layout.rows) - bool(layout.header)
    rows.notes += [f"skipped rows above the table: {titles}"] * bool(titles)
    return rows


def _take(block: str, text: TextIO, gatherer: Gatherer) -> None:
    if gatherer.extend_plain(block):
        return
    if (middle := block.rfind("\n", 0, len(block) // 2) + 1) >= _LEAST_BLOCK and '"' not in block:
        _take(block[:middle], text, gatherer)
        _take(block[middle:], text, gatherer)
    else:
        lines, first = re.findall(r".*\n|.+", block), gatherer.rows.row(len(gatherer.rows))
        gatherer.extend(_rows(lines, text, gatherer.separator, first))


def _rows(lines: list[str], text: TextIO, separator: str, first_row: int) -> list[list[str]]:
    """Splits the lines into rows, and reads on in the text if the last one ends inside quotes."""

    def extended() -> Iterator[str]:
        yield from lines
        while line := text.readline():
            lines.append(line)
            yield line

    found: list[list[str]] = []
    reader = split(extended(), separator, strict=True)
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
            return [*split(lines, "\t", quotechar=None)]
        remedy = "look for a stray quote, or a file that is cut off"
        raise ValueError(f"row {first_row + len(found)}: {error}: {remedy}") from error
    return found


def _one_row(layout: Layout, text: TextIO) -> Rows:
    if text.read().strip():
        raise ValueError(f"more rows follow the losses in row {layout.first}: write one a line")
    row = cells.trimmed(layout.body[0])
    name = row.pop(0) if choice.matching(row[:1], None) else ""
    rows = Rows([name], lambda _: row[:1000], layout.options)
    rows.first_row, rows.in_one_row = layout.first, True
    rows.add_numbers(0, row)
    rows.notes.append(f"took the {len(row):,} cells of row {layout.first} as the losses")
    return rows
