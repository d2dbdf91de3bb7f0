"""A witness as LaTeX. It is ASCII and needs no package, so it compiles in any document."""

import re
from typing import TYPE_CHECKING, Any

from drotheory.verify.export.names import spelt, typed
from drotheory.verify.language.notation import parsed, plain, sides

if TYPE_CHECKING:
    from drotheory.verify.export.formula.printed import Formula
    from drotheory.verify.language.results import Case, Record

MARK = "A witness exported by drotheory, format 1."
WIDEST_MATRIX = 8

SIGNS = {"<=": r"\le", "<": "<", ">=": r"\ge", ">": ">", "==": "="}
NEGATIONS = {"<=": ">", "<": r"\ge", ">=": "<", ">": r"\le", "==": r"\ne"}


def _number(text: str) -> str:
    text = re.sub(r"(\d+)/(\d+)", r"\\frac{\1}{\2}", text)
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", text).replace("inf", r"\infty")


def _value(x: Any) -> str:
    """`x` is in JSON's types."""
    if _is_small_matrix(x):
        rows = (r" \\[2pt]" + "\n").join(" & ".join(map(_value, row)) for row in x)
        return f"\\left(\\begin{{array}}{{{'r' * len(x[0])}}}\n{rows}\n\\end{{array}}\\right)"
    if isinstance(x, dict):
        parts = (f"{typed(key)}\\colon {_value(entry)}" for key, entry in x.items())
        return "\\{" + ",\\allowbreak\n".join(parts) + "\\}"
    if isinstance(x, list):
        return "(" + (", " if len(x) <= 4 else ",\\allowbreak\n").join(map(_value, x)) + ")"
    is_number = type(x) in (int, float) or parsed(x) is not x or x in ("inf", "-inf")
    return _number(str(x)) if is_number else typed(str(x))


def _is_small_matrix(x: Any) -> bool:
    if not (isinstance(x, list) and x and all(isinstance(row, list) for row in x)):
        return False
    widths = {len(row) for row in x}
    return len(widths) == 1 and 0 < min(widths) <= WIDEST_MATRIX >= len(x)


def stated(result: "Record", formula: "Formula | None") -> list[str]:
    """The author's words, which nothing checks, and what the body says."""
    words = [f"In its author's words: {typed(result.statement)}"] * bool(result.statement)
    if formula and not formula.why:
        return [*words, *formula.paragraphs()]
    domain = ", ".join(typed(f"{name}: {text}") for name, text in result.domain.items())
    variables = [f"Its variables are {domain}."] * bool(domain)
    return [*words, *variables, *(formula.paragraphs() if formula else ())]


def witness_latex(result: "Record", formula: "Formula | None", case: "Case") -> str:
    given = {name: plain(x) for name, x in case.values.items() if x is not None}
    values = ",\n".join(
        f"${spelt(name, result.domain)} = {_value(x)}$" for name, x in given.items()
    )
    points = ", then ".join(f"${_value(plain(x))}$" for x in case.at or ())
    shown = sides(case.left, case.right)
    left, right = map(_number, shown)
    is_rounded = any(
        isinstance(side, float) or text != str(side)
        for side, text in zip((case.left, case.right), shown, strict=True)
    )
    lines = [
        f"% {MARK}",
        r"{\sloppy\raggedright",
        f"The claim {typed(result.id)} is refuted ({_evidence(result.evidence)}).",
        *stated(result, formula),
        f"It fails at\n{values}," if values else "It fails,",
        *[rf"with $\forall$ taken at {points},"] * bool(points),
        f"where the sides{' of a step' * bool(case.is_step)}{', rounded,' * is_rounded} are",
        rf"\[ {left} {NEGATIONS[case.sign]} {right}. \]",
    ]
    if case.samples:
        lines.append(f"The left side is an estimate from {case.samples:,} samples.")
    return "\n".join([*lines, r"\par}"]) + "\n"


def _evidence(text: str) -> str:
    """It may quote a line of the user's."""
    return text if re.fullmatch("[A-Za-z0-9 ,;.-]*", text) else typed(text)
