"""Values as JSON and as text. A rational is written "7/4", so that nothing is rounded."""

import math
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from decimal import Context
from fractions import Fraction
from typing import Any

import numpy as np

#: A public function such as `vectors`, and its arguments.
Declaration = tuple[Callable[..., Any], tuple[Any, ...]]
Json = Mapping[str, "Json"] | Sequence["Json"] | str | int | float | None
NEGATION = {"<=": ">", "<": "≥", ">=": "<", ">": "≤", "==": "≠"}


def written_as(make: Any, *arguments: Any) -> Any:
    """What `make` gives, marked so that a witness prints and stores it as this call."""
    value = make(*arguments)
    value._written = {"call": make.__name__, "arguments": list(arguments)}
    return value


def plain(value: Any) -> Any:
    """`value` in JSON's types."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if hasattr(value, "_written"):
        return plain(value._written)
    if hasattr(value, "_as_rows"):  # a function of a class
        return plain(value._as_rows)
    if isinstance(value, Mapping):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, Fraction) and value.denominator == 1:
        return value.numerator
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, int | float | str):
        return value
    return str(getattr(value, "__name__", value))


def parsed(value: Any) -> Any:
    """Undo `plain` for numbers and lists of them."""
    if isinstance(value, list):
        return [parsed(entry) for entry in value]
    is_ratio = isinstance(value, str) and re.fullmatch(r"-?\d+/[1-9]\d*", value)
    return Fraction(value) if is_ratio else value


def text(value: Any) -> str:
    value = plain(value)
    if isinstance(value, dict) and list(value) == ["points", "values", "gradients"]:
        rows = (map(text, row) for row in zip(*value.values(), strict=True))
        return f"[{'; '.join('at {}: {} with gradient {}'.format(*row) for row in rows)}]"
    if isinstance(value, dict) and value.keys() == {"call", "arguments"}:
        return f"{value['call']}{text(value['arguments'])}"
    return f"({', '.join(map(text, value))})" if isinstance(value, list) else str(value)


def assignments(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {text(x)}" for name, x in values.items() if x is not None)


def briefly(values: Mapping[str, Any]) -> str:
    """A case, cut to fit in a line of evidence."""
    return textwrap.shorten(assignments(values)[:200], 100, placeholder=" …")


def sides(left: Any, right: Any) -> list[str]:
    """Two numbers as text. Long ones are cut to as many digits as tell them apart."""
    both = [parsed(plain(side)) for side in (left, right)]
    for digits in (6, 12, 17, 40, 200):
        shown = [text(x) if len(text(x)) <= 12 else _decimal(x, digits) for x in both]
        # 1 and 1.00000 differ as text, but not as numbers.
        if _read(shown[0]) != _read(shown[1]) or both[0] == both[1]:
            break
    return shown


def failure(left: Any, sign: str, right: Any, *, is_step: bool) -> str:
    """Two sides, with the sign that holds between them where `sign` fails."""
    return f" {NEGATION[sign]} ".join(sides(left, right)) + " in a step" * is_step


def _read(shown: str) -> Fraction | str:
    return Fraction(shown) if shown[-1].isdigit() else shown


def _decimal(x: Fraction | float, digits: int) -> str:
    return f"{Context(prec=digits).divide(*x.as_integer_ratio()):g}"
