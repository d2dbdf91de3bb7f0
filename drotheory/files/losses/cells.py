"""What one cell of a table says: a number, a missing number, or text."""

import math
import re
from collections.abc import Iterable, Sequence

_SPACERS = " '’\u00a0\u2009\u202f"
_OTHER = {".": ",", ",": "."}
_MISSING = re.compile(
    r"[-+]?(nan|inf|infinity|∞)|n\.?/?a\.?|<na>|null|none|missing|[-–—?.]+"
    r"|#(n/a|nv|[a-z/0]+[!?]|#{3,})|err:\d+",
    re.IGNORECASE,
)
_MISTYPED = re.compile(r"[-+−]?[.,]?\d[\d.,]*\s?[^\s\d]{0,2}\d*|(tensor|np\.\w+)\(.*")
#: One number as torch, NumPy, JAX or TensorFlow prints it, or [0.5]. R's [1] is no number.
_WRAPPED = re.compile(
    r"(?:tensor|array|np\.\w+|tf\.tensor)\(\[*\s*([^\s,\]]+)\s*\]*(?:, ?\w+=.*)?\)"
    r"|\[+\s*(-?\d+[.e][^\s,\]]*)\s*\]+",
    re.IGNORECASE,
)
_TRUTHS = ("false", "true")


def _pattern(mark: str) -> re.Pattern[str]:
    by = _SPACERS + _OTHER[mark]
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?P<by>[{by}])(?:\d{{2,3}}(?P=by))*\d{{3}})"
    fraction = r"\.\d*" if mark == "." else r",\d+"  # "3," has a trailing separator
    return re.compile(rf"[-+−]?(?:{whole}(?:{fraction})?|[{mark}]\d+)(?:[eE][-+−]?\d+)?")


_NUMBER = {mark: _pattern(mark) for mark in _OTHER}


def unwrapped(cell: str) -> str:
    match = _WRAPPED.fullmatch(cell.strip())
    return (match[1] or match[2]) if match else cell.strip()


def marks(cell: str) -> set[str]:
    """The decimal marks under which the cell is a number: both for 12, and for 1,234."""
    text = unwrapped(cell)
    return {mark for mark in _OTHER if _NUMBER[mark].fullmatch(text)}


def is_number(cell: str) -> bool:
    return bool(marks(cell))


def is_fraction(cell: str) -> bool:
    """Whether the cell is a number other than an integer. Headers and titles seldom hold one."""
    return is_number(cell) and not cell.strip().lstrip("-+").isdecimal()


def are_truths(column: Iterable[str]) -> bool:
    """Whether the cells are True and False, as pandas writes 0-1 errors."""
    found = {cell.strip().lower() for cell in column} - {""}
    return bool(found) and found <= {*_TRUTHS}


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell.strip()))


def is_value(cell: str) -> bool:
    """Whether the cell stands for a number, even a missing or mistyped one, and so is no name."""
    return is_number(cell) or is_missing(cell) or bool(_MISTYPED.fullmatch(cell.strip()))


def is_comment(row: Sequence[str]) -> bool:
    """Whether the row starts with a #, and is neither #DIV/0! nor an example named #12."""
    if not (first := row[0].strip()).startswith("#") or is_missing(first):
        return False
    return first[1:2] in ("", " ", "#") or not any(map(is_number, row))


def uncommented(row: Sequence[str]) -> list[str]:
    """A header without the "# " that np.savetxt puts first. In "#,loss" the # is a name."""
    first, *others = (cell.strip() for cell in row)
    return [first if first == "#" else first.lstrip("# "), *others]


def is_blank(row: Sequence[str]) -> bool:
    """A lone "" is not blank: it is how pandas writes a NaN in a file of one column."""
    return list(row) != [""] and not any(cell.strip().strip(",; \t") for cell in row)


def trimmed(row: Sequence[str]) -> list[str]:
    """The row without the empty cells that trailing separators make."""
    cells = [cell.strip() for cell in row]
    while len(cells) > 1 and not cells[-1]:
        cells.pop()
    return cells


class Notation:
    """How a column writes numbers, as its first cells show, or else the cells beside them."""

    def __init__(
        self, column: list[str], beside: Iterable[list[str]], separator: str, decimal: str | None
    ) -> None:
        telling = [cell for cell in column if len(marks(cell)) == 1]
        witnesses = telling[:1] or (cell for other in beside for cell in other)
        shown = {mark for cell in witnesses if len(marks(cell)) == 1 for mark in marks(cell)}
        self.mark, self.truths = decimal or ("," if shown == {","} else "."), are_truths(column)
        has_hundreds = separator != "," and any(re.fullmatch(r"\d{2,3}", c) for c in column)
        may_group = "," in shown if shown else has_hundreds or separator == ";"
        #: Whether the column leaves its mark open, as 1.200 does beside 0,9, or above 950.
        self.is_open = may_group and not (decimal or telling)
        #: Whether the other mark groups thousands. That is never assumed, as 1,234 may be a slip.
        self.groups = decimal or any({*c} > {*_OTHER} and self.mark in marks(c) for c in telling)

    def number(self, cell: str) -> float:
        if self.truths and cell.lower() in _TRUTHS:
            return _TRUTHS.index(cell.lower())
        if match := _NUMBER[self.mark].fullmatch(text := unwrapped(cell)):
            is_doubtful = match["by"] == _OTHER[self.mark] or (self.is_open and self.mark in text)
            if is_doubtful and not self.groups and len(marks(text)) > 1:
                raise ValueError(
                    f"{text!r} may have a decimal mark or a thousands separator: "
                    "say which is the decimal mark, with --decimal . or --decimal ,"
                )
            digits = text.replace(match["by"], "") if match["by"] else text
            if math.isfinite(x := float(digits.replace(",", ".").replace("−", "-"))):
                return x
        elif is_number(text):
            raise ValueError(f"{text!r} does not fit the decimal mark {self.mark!r}: correct it")
        raise ValueError(f"{text[:60]!r} is not a finite number: correct or remove it")
