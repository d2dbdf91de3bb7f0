"""A function's code, compiled again from its source with a change made to the syntax tree."""

import ast
import dis
import inspect
import linecache
import sys
import sysconfig
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType
from typing import Any

from drotheory.verify.kernel.reader import history

#: Makes the change from the lines of a file.
Change = Callable[[list[str]], ast.NodeTransformer]

PACKAGE = __name__.split(".")[0]
_INSTALLED = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
#: Calls are set up differently where a notebook compiles one statement at a time.
_SETUP = ("PUSH_NULL", "EXTENDED_ARG")


@cache
def is_installed(file: str) -> bool:
    """Whether a file is Python's or a library's, whose algorithms only approximate its meaning."""
    path = Path(file)
    is_packaged = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return is_packaged or file.startswith("<frozen") or any(map(path.is_relative_to, _INSTALLED))


def nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


@lru_cache(maxsize=1024)
def global_names(code: CodeType) -> frozenset[str]:
    steps = (step for inner in nested(code) for step in dis.get_instructions(inner))
    return frozenset(step.argval for step in steps if step.opname == "LOAD_GLOBAL")


def _heading(code: CodeType) -> tuple[Any, ...]:
    return code.co_name, code.co_firstlineno, code.co_freevars


def _by_place(code: CodeType) -> Iterator[tuple[Any, CodeType]]:
    """The code within, each with the line and columns of its text, which a change leaves alone."""
    if any(map(inspect.iscode, code.co_consts)):
        for step in dis.get_instructions(code):
            if inspect.iscode(step.argval):
                yield (step.positions, _heading(step.argval)), step.argval
                yield from _by_place(step.argval)


def _identity(code: CodeType) -> list[Any]:
    """Equal for the same text. A constant's place tells 0.1 + 0.2 from what it was folded to.

    A return's place tells a function with a decorator above it from one without.
    """
    return [
        (
            step.opname.replace("METHOD", "ATTR"),
            step.positions if step.opname in ("LOAD_CONST", "RETURN_VALUE") else None,
            None
            if step.opcode in dis.hasjrel or inspect.iscode(step.argval)
            else repr(step.argval),
        )
        for inner in nested(code)
        for step in dis.get_instructions(inner)
        if step.opname not in _SETUP
    ]


@lru_cache(maxsize=256)
def _compiled(file: str, text: str, change: Change) -> dict[Any, list[tuple[CodeType, CodeType]]]:
    """Each function in a file, before the change and after."""
    pairs = defaultdict(list)
    try:
        with warnings.catch_warnings(action="ignore"):
            before = compile(text, file, "exec", dont_inherit=True)
            tree = change(text.split("\n")).visit(ast.parse(text))
            after = compile(ast.fix_missing_locations(tree), file, "exec", dont_inherit=True)
        changed = dict(_by_place(after))
        for place, old in _by_place(before):
            if place in changed:
                pairs[_heading(old)].append((old, changed[place]))
    except (SyntaxError, ValueError, RecursionError):
        return {}
    return pairs


def _texts(code: CodeType, file: str) -> list[str]:
    """What the code may have been compiled from."""
    if file == "<string>" and "-c" in sys.orig_argv[:-1]:
        return [sys.orig_argv[sys.orig_argv.index("-c") + 1]]
    # From Python 3.13.3, what is typed at a prompt is filed under its code.
    at_a_prompt: Any = getattr(linecache, "_getlines_from_code", lambda _: [])
    if text := "".join(linecache.getlines(file) or at_a_prompt(code)):
        return [text]
    return history.statements(code) if file == history.FILE else []


def recompiled(code: CodeType, file: str, change: Change) -> CodeType | None:
    """None if the source is not to be had, or is no longer what Python is running."""
    return _recompiled(code, file, change, history.length() if file == history.FILE else 0)


@lru_cache(maxsize=4096)
def _recompiled(code: CodeType, file: str, change: Change, _typed: int) -> CodeType | None:
    for _ in range(2):
        found = (_from_text(code, file, text, change) for text in _texts(code, file))
        if fitting := set(filter(None, found)):
            # Two texts can give one code, as 1e17 + 1 and 1e17 + 2 do.
            return fitting.pop() if len(fitting) == 1 else None
        linecache.checkcache(file)  # it may have been edited and imported again
    return None


def _from_text(code: CodeType, file: str, text: str, change: Change) -> CodeType | None:
    pairs = _compiled(file, text, change).get(_heading(code), ())
    return next(
        (new for old, new in pairs if old == code or _identity(old) == _identity(code)), None
    )
