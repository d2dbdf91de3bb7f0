"""Telling a file that drotheory wrote, in this release or an earlier one, by its format's mark."""

import csv
import json
import re
from pathlib import Path

#: In an image's metadata.
IMAGE = "drotheory figure, format 1"
IMAGE_FORMATS = ("png", "svg", "pdf")

_LARGEST = 2**28  # bytes; nothing that is told by its mark comes near it
_RECORD_KEYS = ({"claims"}, {"run", "sets", "gradients"}, {"runs", "comparisons"})
_FIRST_LINE = re.compile(rb".{0,40}(exported by drotheory|% drotheory sweep), format \d")
_IMPORT = re.compile(rb"^\s*(from|import) drotheory", re.MULTILINE)
#: Before 0.2.0 an image had only matplotlib's mark, with 150 dots an inch or no date.
_UNMARKED = {
    ".png": lambda image: b"pHYs\x00\x00\x17\x12" in image,
    ".svg": lambda image: b"<dc:date>" not in image,
    ".pdf": lambda image: b"/CreationDate" not in image,
}


def is_ours(path: Path) -> bool:
    """What is missing, unreadable or of another kind than its suffix says is not."""
    try:
        return path.is_file() and path.stat().st_size <= _LARGEST and _is_marked(path)
    except (OSError, ValueError, RecursionError, csv.Error):
        return False


def _is_marked(path: Path) -> bool:
    content, suffix = path.read_bytes(), path.suffix.lower()
    if suffix == ".json":
        record = json.loads(content)
        keys = set(record) if isinstance(record, dict) else set()
        return "format" in keys and any(kind <= keys for kind in _RECORD_KEYS)
    if suffix == ".csv":
        rows = csv.reader(content.decode().splitlines(keepends=True))
        return next(rows, [])[-1:] == ["format"] and {tuple(r[-1:]) for r in rows} == {("1",)}
    if suffix == ".html":
        return b'<meta name="drotheory-report-format"' in content[:1000]
    if suffix in _UNMARKED:
        return IMAGE.encode() in content or _is_unmarked_image(path, content)
    # A user may have grown an exported script into a file of claims.
    return bool(_FIRST_LINE.match(content)) and not _IMPORT.search(content)


def _is_unmarked_image(path: Path, image: bytes) -> bool:
    """A user's plot may look the same, so its data must be ours too, and from the same minute."""
    data = path.with_suffix(".csv")
    return (
        b"Matplotlib" in image
        and _UNMARKED[path.suffix.lower()](image)
        and is_ours(data)
        and abs(path.stat().st_mtime - data.stat().st_mtime) < 60
    )
