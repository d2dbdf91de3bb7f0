"""The papers' results in their order, each with its verdict and that of its repair."""

from itertools import groupby

from rich.console import Console
from rich.text import Text

from drotheory.claims import RESULTS
from drotheory.cli import closing
from drotheory.cli.output import console
from drotheory.cli.verdict_table import COLOURS
from drotheory.files.verdicts import Entry


def show(entries: list[Entry]) -> None:
    """`entries` are those of all the papers' claims."""
    out, by_id = console(), {entry["id"]: entry for entry in entries}
    for paper, results in groupby(RESULTS, lambda result: result.paper):
        out.print(Text(paper, "bold"))
        for result in results:
            _row(out, result.title, by_id[result.claim])
            if result.repair:
                _row(out, "  repaired", by_id[result.repair])
    if surprises := [entry for entry in entries if not entry["as_expected"]]:
        out.print(Text("Not as expected (`drotheory check ID` says more):", "bold yellow"))
        for entry in surprises:
            out.print(f"  {entry['id']}: {closing.surprise(entry)}", soft_wrap=True)
    shown = {id for result in RESULTS for id in (result.claim, result.repair) if id}
    closing.show(out, entries, (), told=shown | {entry["id"] for entry in surprises})


def _row(out: Console, title: str, entry: Entry) -> None:
    verdict = entry["verdict"] or "error"
    style = COLOURS.get(verdict, "bold yellow")
    row = Text.assemble(f"  {title:<33} ", (f"{verdict:<11}", style), " ", (entry["id"], "dim"))
    out.print(row, soft_wrap=True)
