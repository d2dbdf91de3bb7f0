"""The last screen of a check: what was found, and what to try next. It fits 24 lines."""

import os
import shlex
import subprocess
from collections import Counter
from collections.abc import Collection, Sequence

from rich.console import Console
from rich.text import Text

from drotheory.files.verdicts import Entry

#: Claims that are named, so that the screen's height does not grow with their number.
NAMED = 11
_MEANINGS = {
    "proved": "true on the whole of the declared domain",
    "supported": "a search found no counterexample, which is no proof",
    "refuted": "false, at a witness",
    "inconclusive": "not decided",
    "in error": "no verdict, because of an error",
}


def show(
    out: Console, entries: list[Entry], targets: Sequence[str], told: Collection[str] = ()
) -> None:
    """`targets` are the ids and files that the user named. The ids `told` are not named again."""
    counts = Counter(_verdict(entry) for entry in entries)
    surprises = [entry for entry in entries if not entry["as_expected"]]
    outcome = f"{len(surprises)} not as expected" if surprises else "All as expected"
    out.print(Text(f"\nChecked {len(entries)} claim{'s' * (len(entries) > 1)}. {outcome}.", "bold"))
    for verdict in sorted(counts, key=[*_MEANINGS].index):
        _line(out, f"  {counts[verdict]:>3} {verdict:<17}{_MEANINGS[verdict]}")
    refuted = [entry for entry in entries if entry["verdict"] == "refuted"]
    if surprises:
        title, remarks = "Not as expected:", {e["id"]: surprise(e) for e in surprises}
    else:
        title = "Also refuted:" if told else "Refuted:"
        remarks = {e["id"]: e["statement"] or "" for e in refuted}
    if remarks := {id: remark for id, remark in remarks.items() if id not in told}:
        _named(out, title, remarks)
    out.print(Text("Next:", "bold"))
    for command, gain in _next_steps(counts, refuted, targets)[: 3 if targets else 4]:
        out.print(f"  {command:<38}  # {gain}", soft_wrap=True)


def _verdict(entry: Entry) -> str:
    return entry["verdict"] or "in error"


def surprise(entry: Entry) -> str:
    wanted = "hold" if entry["expected"] == "holds" else f"be {entry['expected']}"
    return f"{_verdict(entry)}, and was expected to {wanted}"


def _line(out: Console, text: str) -> None:
    out.print(text, no_wrap=True, overflow="ellipsis")


def _named(out: Console, title: str, remarks: dict[str, str]) -> None:
    out.print(Text(title, "bold"))
    shown = [*remarks][: NAMED if len(remarks) <= NAMED else NAMED - 1]
    for id in shown:
        _line(out, f"  {id:<{max(map(len, shown))}}  {' '.join(remarks[id].split())}".rstrip())
    if len(shown) < len(remarks):
        _line(out, f"  and {len(remarks) - len(shown)} more")


def _next_steps(
    counts: Counter[str], refuted: list[Entry], targets: Sequence[str]
) -> list[tuple[str, str]]:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    again, steps = join(["drotheory", "check", *targets]), []
    if refuted and not targets:
        steps.append((f"{again} {refuted[0]['id']}", "its formula, witness and relatives"))
    if not targets:
        steps.append((f"{again} --all", "every claim, with its evidence"))
    if not any(target.lower().endswith(".py") for target in targets):
        steps.append(("drotheory check my_lemma.py", "your own claim: see docs/tutorial.md"))
    if not targets:
        return [*steps, ("drotheory evaluate losses.csv", "your losses: see docs/evaluate.md")]
    if counts["supported"] or counts["inconclusive"]:
        steps.append((f"{again} --effort 10", "search ten times as long"))
    if refuted or counts["proved"]:
        steps.append((f"{again} --export DIR", "witnesses and proofs as LaTeX"))
    return steps or [(f"{again} --list", "each claim's domain")]
