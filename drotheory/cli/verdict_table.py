"""Verdicts as a person reads them: a table, the details of each refutation, and a summary."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from drotheory.claims import CLAIMS, relatives
from drotheory.cli import closing
from drotheory.cli.output import console
from drotheory.cli.selection import is_the_papers
from drotheory.files.verdicts import Entry
from drotheory.report import wording
from drotheory.verify.language.notation import assignments

LONGEST_WORST = 115
#: A longer table says why a claim is not proved only if it should have been.
FEW = 20
COLOURS = {"proved": "bold green", "supported": "green", "refuted": "bold red"}


def _verdict(entry: Entry) -> Text:
    verdict = Text(entry["verdict"] or "error", COLOURS.get(entry["verdict"], "bold yellow"))
    if entry["verdict"] and not entry["as_expected"]:
        verdict.append("\nsurprise", "bold yellow")
    return verdict


def _table(out: Console, entries: list[Entry]) -> None:
    """A row for each claim, with its statement below it, across the whole width."""
    ids = min(max(len(entry["id"]) for entry in entries), out.width * 2 // 5)
    verdicts = max(len(entry["verdict"] or "") for entry in entries)

    def row(*cells: Any, style: str = "") -> None:
        grid = Table.grid(padding=(0, 1, 0, 0), expand=True)
        grid.add_column(width=max(ids, 9), style="bold", overflow="fold")
        grid.add_column(width=max(verdicts, 9))
        grid.add_column(ratio=1, overflow="fold")
        grid.add_column(width=9, justify="right")
        grid.add_row(*cells, style=style)
        out.print(grid, width=min(out.width, 110))

    row("statement", "verdict", "evidence", "tightness", style="bold underline")
    for entry in entries:
        row(entry["id"], _verdict(entry), entry.get("evidence"), wording.tightness(entry))
        if entry.get("unproved") and (len(entries) <= FEW or not entry["as_expected"]):
            row("", "", Text(f"not proved: {entry['unproved']}", "dim"), "")
        if entry["statement"]:
            out.print(Padding(Text(entry["statement"], "dim"), (0, 0, 0, 4), expand=False))


def _block(out: Console, title: str, rows: list[tuple[str, str]]) -> None:
    grid = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*row)
    out.print(Text(f"\n{title}", "bold"))
    out.print(grid)


def _case(label: str, case: dict[str, Any]) -> list[tuple[str, str]]:
    values = assignments(case["values"])
    if label == "worst" and len(values) > LONGEST_WORST:
        values = f"{values[:LONGEST_WORST].rpartition(' ')[0]} … (--json has it all)"
    return [(label, values), ("  sides", wording.sides(case))]


def _details(out: Console, entry: Entry) -> None:
    if entry.get("error"):
        _block(out, f"{entry['id']} raised an error", [("", entry["error"])])
    elif entry["simplest"]:
        rows = _case("witness", entry["simplest"])
        rows += _case("worst", entry["worst"]) if entry["worst"] != entry["simplest"] else []
        rows += [("repair", entry["repair"])] if entry["repair"] else []
        _block(out, f"{entry['id']} is refuted", rows)
    elif entry["suspect"]:
        _block(out, f"{entry['id']} is inconclusive", _case("suspect", entry["suspect"]))
    elif entry["estimates"] and entry["tightest"]["sign"] == "==":
        rows = [(assignments(case["values"]), wording.sampled(case)) for case in entry["estimates"]]
        _block(out, f"{entry['id']}, with 95% intervals", rows)


def _relatives(out: Console, entries: list[Entry]) -> None:
    """The claims about the same results that were not checked."""
    checked = [entry["id"] for entry in entries if is_the_papers(entry) and entry["id"] in CLAIMS]
    others = dict.fromkeys(x for id in checked for x in relatives(id) if x not in checked)
    rows = [(id, CLAIMS[id].statement) for id in others]
    if rows:
        _block(out, "Relatives, which were not checked", rows)


def show(entries: list[Entry], targets: Sequence[str], formulas: Mapping[int, str]) -> None:
    """`formulas` are by the entries' places."""
    out = console()
    _table(out, entries)
    for i, entry in enumerate(entries):
        if i in formulas:
            out.print(Text(f"\nThe formula of {entry['id']}", "bold"))
            out.print(textwrap.indent(formulas[i], "  "), soft_wrap=True)
        _details(out, entry)
    _relatives(out, entries)
    closing.show(out, entries, targets)


def show_domains(entries: list[Entry]) -> None:
    out = console()
    for entry in entries:
        title = f"{entry['id']} (expected: {entry['expected']})\n{entry['statement']}".rstrip()
        _block(out, title, [*entry["domain"].items(), *entry.get("constants", {}).items()])
