"""What one cell of a table says: a number, a missing number, or text."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from drotheory.files.losses.records import EMPTY, Options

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


def _pattern(mark: str, spacers: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?P<by>[{spacers}])(?:\d{{2,3}}(?P=by))*\d{{3}})"
    fraction = r"\.\d*" if mark == "." else r",\d+"  # "3," has a trailing separator
    return re.compile(rf"[-+−]?(?:{whole}(?:{fraction})?|[{mark}]\d+)(?:[eE][-+−]?\d+)?")


#: By decimal mark, and by whether the other mark may group thousands.
_NUMBER = {
    (mark, grouped): _pattern(mark, _SPACERS + other * grouped)
    for mark, other in _OTHER.items()
    for grouped in (False, True)
}


def unwrapped(cell: str) -> str:
    match = _WRAPPED.fullmatch(cell.strip())
    return (match[1] or match[2]) if match else cell.strip()


def marks(cell: str) -> set[str]:
    """The decimal marks under which the cell is a number: both for 12, and for 1,234."""
    text = unwrapped(cell)
    return {mark for mark in _OTHER if _NUMBER[mark, True].fullmatch(text)}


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


def notation(
    column: dict[int, str], beside: Iterable[str], separator: str, options: Options
) -> tuple[str, Callable[[str, str], float]]:
    """The decimal mark that a column's first cells show, or else those beside, and its parser."""
    telling = [cell for cell in column.values() if len(marks(cell)) == 1]
    # Between commas, "3,5" is as likely a list as a number, and 1.200 is no thousand.
    witnesses = telling[:1] or (beside if separator != "," else ())
    shown = {mark for cell in witnesses if len(marks(cell)) == 1 for mark in marks(cell)}
    mark = options.decimal or ("," if shown == {","} else ".")
    has_hundreds = any(re.fullmatch(r"\d{2,3}", cell.strip()) for cell in column.values())
    is_unclear = "," in shown or (not shown and separator != "," and has_hundreds)
    doubtful = ",." if is_unclear or (not shown and separator == ";") else ","
    for row, cell in () if telling or options.decimal else column.items():
        if is_number(cell) and {*cell} & {*doubtful}:  # as in 1.200 beside 0,9, or above 950
            raise ValueError(
                f"row {row}: {cell.strip()!r} may have a decimal mark or a thousands separator: "
                "say which is the decimal mark, with --decimal . or --decimal ,"
            )
    # That the other mark groups thousands is never assumed, as 1,234 may be a slip.
    grouped = bool(options.decimal) or any(
        marks(c) == {mark} and _OTHER[mark] in c for c in telling
    )
    return mark, partial(_number, mark, grouped, _TRUTHS * are_truths(column.values()))


def _number(mark: str, grouped: bool, truths: Sequence[str], cell: str, where: str) -> float:
    if not (text := unwrapped(cell)):
        raise ValueError(where + EMPTY)
    if truths and text.lower() in truths:
        return truths.index(text.lower())
    if match := _NUMBER[mark, grouped].fullmatch(text):
        digits = text.replace(match["by"], "") if match["by"] else text
        if math.isfinite(x := float(digits.replace(",", ".").replace("−", "-"))):
            return x
    elif is_number(text):
        raise ValueError(
            f"{where}{text!r} does not fit the decimal mark {mark!r} of the other cells: "
            f"correct it, or pass --decimal {mark} if it has a thousands separator"
        )
    raise ValueError(f"{where}{text[:60]!r} is not a finite number: correct or remove it")
