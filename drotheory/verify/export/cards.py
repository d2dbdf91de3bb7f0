"""Claims and results as HTML, for a notebook."""

from html import escape

from drotheory.verify.language.claim import Claim
from drotheory.verify.language.notation import assignments
from drotheory.verify.language.results import Case, Record

#: Each can be read on a light theme and on a dark one.
COLOURS = {"proved": "#2a8a4a", "supported": "#2a8a4a", "refuted": "#d9463e"}
NEUTRAL = "#8a8a8a"
LONGEST = 2000

Row = tuple[str, str | None]


def formula_html(formula: str) -> str:
    style = "white-space:pre-wrap;font-family:monospace;margin:4px 0"
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{escape(_cut(formula))}</div>'
    )


def _card(id: str, label: str, statement: str, formula: str, rows: list[Row]) -> str:
    colour = COLOURS.get(label, NEUTRAL)
    cell = "text-align:left;vertical-align:top;padding:1px 1em 1px 0;overflow-wrap:anywhere"
    table = "".join(
        f'<tr><th style="{cell};white-space:nowrap">{escape(name)}</th>'
        f'<td style="{cell}">{escape(_cut(value))}</td></tr>'
        for name, value in [("author's words", statement), *rows]
        if value
    )
    # The classes keep MathJax from reading dollar signs in the user's text.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" '
        f'style="border-left:4px solid {colour};padding:2px 0 2px 10px">'
        f'<code>{escape(id)}</code> <b style="color:{colour}">{escape(label)}</b>'
        f"{formula_html(formula) if formula else ''}<table>{table}</table></div>"
    )


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST else f"{text[:LONGEST]} …"


def _failing(name: str, case: Case) -> list[Row]:
    samples = f", on {case.samples:,} samples" if case.samples else ""
    return [(name, str(case)), ("sides", case.failure() + samples)]


def claim_html(claim: Claim, formula: str) -> str:
    rows: list[Row] = [*claim.domain.items(), ("expected", claim.expect)]
    return _card(claim.id, "claim", claim.statement, formula, rows)


def result_html(result: Record, formula: str) -> str:
    rows: list[Row] = [("evidence", result.evidence)]
    if result.simplest:
        rows += _failing("witness", result.simplest)
        if result.worst and str(result.worst) != str(result.simplest):
            rows += _failing("worst", result.worst)
        rows.append(("repair", result.repair))
    elif result.suspect:
        rows.append(("suspect", str(result.suspect)))
    elif result.tightest and result.tightness is not None:
        rows.append(("tightness", f"{result.tightness:.4g}, at {result.tightest}"))
    rows.append(("obstacle", result.obstacle))
    rows.append(("domain", assignments(result.domain)))
    rows.append(("expected", None if result.as_expected else result.expected))
    return _card(result.id, result.verdict, result.statement, formula, rows)
