"""A table as plain CSV: one header line, and the format's version in the last column."""

import csv
import io
import re
from collections.abc import Collection, Mapping
from typing import Any

FORMAT = 1
_FORMULA = re.compile(r"\s*([=@]|[-+](?![\d.]*(e[-+]?\d+)?$))")


def dumps(table: Mapping[str, Collection[Any]]) -> str:
    """Floats keep every digit. NaN is an empty cell, which spreadsheets and pandas both read."""
    if "format" in table:
        raise ValueError("the column name 'format' is kept for the version: rename the column")
    lengths = {name: len(column) for name, column in table.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"the columns of a table must have one length, not {lengths}")
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*map(_cell, table), "format"])
    for row in zip(*table.values(), strict=True):
        writer.writerow([*map(_cell, row), FORMAT])
    return text.getvalue()


def _cell(value: Any) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"
    return str(value) if value == value else ""
