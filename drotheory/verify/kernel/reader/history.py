"""What was typed at a plain prompt. Before Python 3.13, only readline's history keeps it."""

import ast
import sys
import warnings
from contextlib import suppress
from types import CodeType

FILE = "<stdin>"
#: How far back to look, and how long a statement may be.
MOST_LINES, LONGEST = 5000, 300


def length() -> int:
    readline = sys.modules.get("readline")
    return readline.get_current_history_length() if readline else 0


def statements(code: CodeType) -> list[str]:
    """Those that may define this code. Its lines are counted from its statement's first."""
    last = length()
    places = range(max(last - MOST_LINES, 0) + 1, last + 1)
    lines = [sys.modules["readline"].get_history_item(i) or "" for i in places]
    words = ("lambda",) if code.co_name == "<lambda>" else (f"def {code.co_name}", "@")
    found = (
        _first_statement(lines[start : start + LONGEST])
        for start, line in enumerate(lines[code.co_firstlineno - 1 :])
        if any(word in line for word in words) and not lines[start][:1].isspace()
    )
    return list(dict.fromkeys(filter(None, found)))


def _first_statement(lines: list[str]) -> str | None:
    """History has no blank lines, so a statement ends where the next begins."""
    for end, following in enumerate([*lines[1:], ""], 1):
        if not following[:1].isspace():
            with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
                ast.parse(text := "\n".join([*lines[:end], ""]))
                return text
    return None
