"""`drotheory recertify`."""

from collections import Counter
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from drotheory.cli.output import wrong_calls
from drotheory.files import verdicts
from drotheory.files.verdicts import Entry

if TYPE_CHECKING:
    from drotheory.cli.selection import Source

#: What a record may hold for a claim: its plural, and the verdict that it shows.
KINDS = {"witness": ("witnesses", "refuted"), "proof": ("proofs", "proved")}


class Standing(Enum):
    STANDS = auto()
    MADE_AGAIN = auto()
    FALLS = auto()


def command(
    record: Annotated[Path, typer.Argument(help="What `drotheory check --out` wrote.")],
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="The Python files of any claims of your own.", show_default=False),
    ] = None,
    seconds: Annotated[float, typer.Option(help="The time limit on each claim.")] = 60,
) -> None:
    """Check each recorded witness and proof again. One that no longer fits is made again.

    Exits with 0 if their verdicts all stand, 1 if not, and 2 for a wrong call.
    """
    from drotheory.cli import workers
    from drotheory.processes import Lost

    workers.warm_up()
    with wrong_calls():
        if not seconds > 0:
            raise ValueError("--seconds must be a positive number")
        sources = _sources(files or [])
        entries = verdicts.read(record)
        retired = {e["id"]: new for e in entries if (new := _successor(e, sources))}
        entries = [entry for entry in entries if not _successor(entry, sources)]
        chosen = [(kind, e) for kind in KINDS for e in entries if e.get(kind) is not None]
        if unknown := [entry["id"] for _, entry in chosen if entry["id"] not in sources]:
            raise ValueError(f"no claim has the id {unknown[0]!r}: name its file after the record")
    for id, successor in retired.items():
        print(f"{id}: retired, and {successor} takes its place")
    counts: dict[str, Counter[Standing]] = {kind: Counter() for kind in KINDS}

    def done(i: int, found: tuple[Standing, str] | Lost) -> None:
        standing, text = (Standing.FALLS, found.cause) if isinstance(found, Lost) else found
        kind, entry = chosen[i]
        print(f"{entry['id']}: {'NOT certified: ' * (standing is Standing.FALLS)}{text}")
        counts[kind][standing] += 1

    workers.run([partial(_recertify, sources[e["id"]], e, k, seconds) for k, e in chosen], 1, done)
    _summarise(counts, entries)
    raise typer.Exit(1 if any(count[Standing.FALLS] for count in counts.values()) else 0)


def _sources(files: list[Path]) -> "dict[str, Source]":
    from drotheory.claims import CLAIMS
    from drotheory.cli.selection import Source, claims_in

    own = {id: Source(file, id) for file in map(Path.resolve, files) for id in claims_in(file)}
    return {id: Source(None, id) for id in CLAIMS} | own


def _successor(entry: Entry, sources: "dict[str, Source]") -> str | None:
    from drotheory.claims import RETIRED
    from drotheory.cli.selection import is_the_papers

    is_own = entry["id"] in sources and sources[entry["id"]].file is not None
    return RETIRED.get(entry["id"]) if is_the_papers(entry) and not is_own else None


def _summarise(counts: dict[str, Counter[Standing]], entries: list[Entry]) -> None:
    for kind, count in counts.items():
        if count or kind == "witness":
            stand = count.total() - count[Standing.FALLS]
            print(f"{stand} of {count.total()} {KINDS[kind][0]} stand.")
    if again := sum(count[Standing.MADE_AGAIN] for count in counts.values()):
        print(f"Made again: {again} of them. `drotheory check --out` writes a current record.")
    if bare := sum(e.get("verdict") == "proved" and e.get("proof") is None for e in entries):
        print(f"Proofs that this record does not hold, and that were not checked: {bare}.")


def _recertify(source: "Source", entry: Entry, kind: str, seconds: float) -> tuple[Standing, str]:
    from drotheory.cli import workers
    from drotheory.verify import renewal

    claim, verdict = source.load(), KINDS[kind][1]
    if entry.get("verdict", verdict) != verdict:
        return Standing.FALLS, f"the record has a {kind}, but the verdict {entry['verdict']}"
    seed = entry.get("seed") or 0
    again = f"{verdict} again, since the stored {kind} no longer fits"
    try:
        with workers.limited(seconds):
            if kind == "proof":
                is_new = renewal.proof_again(claim, entry[kind], seconds, seed=seed)
                return (Standing.MADE_AGAIN, again) if is_new else (Standing.STANDS, verdict)
            is_stale = _has_changed(source, entry)
            case, is_new = renewal.witness_again(
                claim, entry[kind], seconds, is_stale=is_stale, seed=seed
            )
    except ValueError as error:
        return Standing.FALLS, str(error)
    sides = f"{case.failure()} ({case.arithmetic})"
    return (
        (Standing.MADE_AGAIN, f"{again}: {case} gives {sides}")
        if is_new
        else (Standing.STANDS, sides)
    )


def _has_changed(source: "Source", entry: Entry) -> bool:
    """Whether the record describes the claim otherwise than a new one would."""
    from drotheory import verify
    from drotheory.cli.selection import describe, digests

    claim = source.load()
    if "domain" not in entry:
        return bool(entry["witness"].keys() != claim.variables.keys())
    now = describe(claim) | ({"sources": digests(source.file)} if source.file else {})
    if entry.get("formula"):
        now["formula"] = verify.formula(claim).to_latex()
    return any(entry.get(key, x) != x for key, x in now.items() if key != "expected")
