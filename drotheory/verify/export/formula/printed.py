"""`v.formula`: what a claim says, as it is read from its body."""

import inspect
import textwrap
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from drotheory.verify.deadline import OutOfTime, run_until
from drotheory.verify.export.cards import claim_html, formula_html
from drotheory.verify.export.names import typed
from drotheory.verify.kernel.formula.statement import Statement
from drotheory.verify.kernel.reader.formula.reading import statement_of
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.errors import ClaimError, ExportError, NoFormula

MOST_SECONDS = 10


class Row(NamedTuple):
    #: Such as "for all", "if" or "then".
    label: str
    text: str
    latex: str


@dataclass(frozen=True, eq=False, repr=False)
class Formula:
    """A claim's variables, premises, steps and goal. Indices count from 0.

    Each way through the body's `if`s and `choices` is a case, and a long part that recurs is named
    under "where". Σ, max and sup take in the product to their right, and stop at + or −. A domain
    with axioms, such as `weight_sets`, stands under its name. `Cat(masses)` is the law of an index
    with those probabilities.

    `to_latex` gives an `array` for math mode, which needs no package. `to_sympy` gives an
    implication with nothing simplified, which has the axioms too, and each condition under which a
    quotient, root, logarithm or entry is defined. A number is a `Symbol` and an array an
    `IndexedBase`: put in the sizes with `subs`, and `doit` writes out the sums and maxima.
    """

    id: str
    rows: tuple[Row, ...] = ()
    #: If there are no rows: why not, and the body's source.
    why: str | None = None
    source: str = ""
    statement: Statement | None = field(default=None)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"statement": None}

    def __str__(self) -> str:
        if self.why:
            return f"{self.id} has no one formula: {self.why}\n{self.source}".rstrip()
        width = max(len(row.label) for row in self.rows)
        return "\n".join(f"{row.label:>{width}}  {row.text}".rstrip() for row in self.rows)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return formula_html(str(self))

    def to_latex(self) -> str:
        """For math mode, as in \\[ … \\]. It needs no package."""
        if self.why:
            shape, rows = "l", [_line(line) for line in str(self).splitlines()]
        else:
            shape = "rl"
            rows = [rf"\mbox{{{row.label}}} & \displaystyle {row.latex}" for row in self.rows]
        body = " \\\\[3pt]\n".join(rows)
        return f"\\begin{{array}}{{{shape}}}\n{body}\n\\end{{array}}"

    def to_sympy(self) -> Any:
        """The domains and premises imply the steps and the goal. Nothing in it is simplified.

        Raises ValueError if the body has no one formula.
        """
        if self.statement is None:
            reason = self.why or "this copy has lost its claim: call v.formula again"
            raise ExportError(f"{self.id} has no formula for sympy: {reason}")
        from drotheory.verify.export.formula.layout import as_sympy

        return as_sympy(self.statement)

    def paragraphs(self) -> Iterator[str]:
        """As LaTeX for text mode, in which long lines break."""
        if self.why:
            yield f"Its body has no one formula ({typed(self.why)})."
            items = [f"[] {_line(line)}" for line in self.source.splitlines()]
        else:
            yield "Its body states:"
            items = [rf"[{row.label}] $\displaystyle {row.latex}$" for row in self.rows]
        yield r"\begin{list}{}{\leftmargin=4em\labelwidth=3.5em\itemsep=0pt}"
        yield from (rf"\item{item}" for item in items or ["[]"])
        yield r"\end{list}"


def _line(source: str) -> str:
    code = source.lstrip()
    return rf"\hspace*{{{(len(source) - len(code)) / 2:g}em}}{typed(code)}"


def formula(claim: Claim) -> Formula:
    """What the kernel would prove of a claim: use str(), .to_latex() or .to_sympy().

    If the body has no one formula, the first two give the reason, and the body's source.

    So do they if it has over 3,000 symbols, or takes over 10 s to read. The reason is `.why`, and
    `.to_sympy()` then raises ValueError.
    """
    if not isinstance(claim, Claim):
        raise ClaimError(f"v.formula takes a claim, not {type(claim).__name__}: use @v.claim")
    try:
        found = run_until(time.monotonic() + MOST_SECONDS, lambda: statement_of(claim))
    except NoFormula as stop:
        return Formula(claim.id, why=str(stop), source=_source(claim))
    if isinstance(found, OutOfTime):
        return Formula(
            claim.id, why=f"reading it took over {MOST_SECONDS} s", source=_source(claim)
        )
    return printed(found)


Claim._repr_html_ = lambda claim: claim_html(claim, str(formula(claim)))


def printed(statement: Statement) -> Formula:
    from drotheory.verify.export.formula.layout import Layout  # which loads sympy

    claim = statement.claim
    try:
        rows = tuple(Row(label, x.text, x.latex) for label, x in Layout(statement).rows())
    except (ExportError, RecursionError):
        return Formula(claim.id, (), "it is too long to print", _source(claim), statement)
    return Formula(claim.id, rows, statement=statement)


def _source(claim: Claim) -> str:
    """With that of each change that `varied` made."""
    function, changes = claim.body.function, list[Any]()
    while change := getattr(function, "change", None):
        function, changes = function.__wrapped__, [change, *changes]  # type: ignore[attr-defined]
    texts = map(_text, (function, *changes))
    return "\n# What it returns is then changed by:\n".join(texts)


def _text(function: Any) -> str:
    try:
        return textwrap.dedent(inspect.getsource(function)).rstrip()
    except (OSError, TypeError):  # typed at a prompt
        return f"# {getattr(function, '__name__', 'a function')}, whose source is not at hand"
