"""`drotheory check`: many claims on many cores. The engine is imported late, so --help is quick."""

import math
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from drotheory.cli.output import progress, wrong_calls
from drotheory.files import reads, verdicts
from drotheory.files.outputs import Outputs, prepare_folder

if TYPE_CHECKING:
    from drotheory.cli.exporting import Export
    from drotheory.cli.selection import Source
    from drotheory.processes import Lost

FALSE_ALARM = 1e-6
#: The rate is split at least this many ways, so a claim's result does not depend on its company.
SHARES = 1000
#: Printing a formula loads sympy, so it has this long however short the limit on the check is.
FORMULA_SECONDS = 10


def command(
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID or FILE.py]...",
            help="An id also selects the ids under it. A file is run, and its claims are checked. "
            "Default: all of the papers' claims.",
            show_default=False,
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="One seed gives one result.")] = 0,
    effort: Annotated[float, typer.Option(help="Multiplies the cases tried on each claim.")] = 1,
    seconds: Annotated[
        float | None, typer.Option(help="The time limit on each claim. Default: 60 × effort.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Processes. Default: all cores.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead.")] = False,
    out: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Also write the JSON to this file.")
    ] = None,
    brief: Annotated[
        bool,
        typer.Option("--brief", help="Keep in that file only what report and recertify read."),
    ] = False,
    export: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            file_okay=False,
            help="Write each witness to DIR, as ID.tex and as a script ID.py that re-checks it, "
            "and each proof as ID.tex and ID.smt2.",
        ),
    ] = None,
    as_list: Annotated[
        bool, typer.Option("--list", help="Print each claim and its domain, and check nothing.")
    ] = False,
    every: Annotated[
        bool, typer.Option("--all", help="Print every claim, and not only the papers' results.")
    ] = False,
    along: Annotated[
        str | None,
        typer.Option(
            metavar="NAME=LO:HI",
            help="Find the tightest case and a verdict at values of one variable: a range, as in "
            "n=2:100, or a list, as in n=2,4,8.",
        ),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", file_okay=False, help="With --along: write ID.png and ID.csv to DIR."
        ),
    ] = None,
) -> None:
    """Prove or refute the papers' statements, or your own.

    Exits with 0 if every verdict is the expected one, 1 if not, and 2 for a wrong call.
    """
    from drotheory.cli import workers

    if not as_list:
        workers.warm_up()
    from drotheory.cli import exporting, selection, verdict_table

    with wrong_calls():
        seconds = 60 * max(effort, 1) if seconds is None else seconds
        if not (0 < effort < math.inf and seconds > 0):
            raise ValueError("--effort and --seconds must be positive numbers")
        _check_out(out, brief, export, as_list)
        _check_along(along, plot, others=bool(as_json or out or export or as_list))
        if along is not None:
            from drotheory.cli import envelopes

            raise typer.Exit(envelopes.run(targets or [], along, plot, jobs, seed, effort, seconds))
        chosen, inputs = selection.select_with_inputs(targets or [], [out, export])
        outputs = Outputs(inputs, named=[out] if out else [])
        outputs.reserve(outputs.named)
        if export:
            prepare_folder(export)
    if as_list:
        entries = [selection.describe(source.load()) for source in chosen]
    else:
        shown = frozenset() if as_json else _with_formulas(chosen, targets or [], every)
        watch = selection.is_at_risk(targets or [], [out, export])
        settings = Settings(seed, effort, seconds, export is not None, shown, watch)
        outcomes = check_all(chosen, settings, jobs)
        inputs += [path for outcome in outcomes for path in outcome.opened]
        outputs = Outputs(inputs, outputs.named)
        entries = [outcome.entry for outcome in outcomes]
    if as_json:
        print(verdicts.dumps(entries, seed=seed, effort=effort))
    elif as_list:
        verdict_table.show_domains(entries)
    else:
        _show(outcomes, targets or [], every)
    with wrong_calls():
        if out:
            dumps = verdicts.dumps_brief if brief else verdicts.dumps
            outputs.replace({out: dumps(entries, seed=seed, effort=effort) + "\n"})
        if export:
            exports = (outcome.export for outcome in outcomes if outcome.export)
            exporting.write(exports, export, Outputs([*inputs, *outputs.named]))
    raise typer.Exit(0 if as_list or all(entry["as_expected"] for entry in entries) else 1)


def _show(outcomes: "list[Outcome]", targets: list[str], every: bool) -> None:
    from drotheory.cli import paper_table, verdict_table

    entries = [outcome.entry for outcome in outcomes]
    if targets or every:
        formulas = {i: outcome.formula for i, outcome in enumerate(outcomes) if outcome.formula}
        verdict_table.show(entries, targets, formulas)
    else:
        paper_table.show(entries)


def _with_formulas(chosen: "list[Source]", targets: list[str], every: bool) -> "frozenset[Source]":
    """The claims whose formulas are printed: those named by id, or else all of a few."""
    from drotheory.cli.verdict_table import FEW

    ids = {target.lower().rstrip(".") for target in targets}
    named = frozenset(source for source in chosen if source.file is None and source.id in ids)
    return frozenset(chosen) if every or (not named and len(chosen) <= FEW) else named


def _check_along(along: str | None, plot: Path | None, others: bool) -> None:
    if along is None and plot:
        raise ValueError("--plot draws a claim along a variable: add one, as in --along n=2:100")
    if along is not None and others:
        raise ValueError("--along takes none of --json, --out, --export and --list")


def _check_out(out: Path | None, brief: bool, export: Path | None, as_list: bool) -> None:
    if export and as_list:
        raise ValueError("--list checks nothing, so it has no witness for --export")
    if out and not out.parent.is_dir():
        raise ValueError(f"cannot write {out}: there is no folder {out.parent}")
    if out and ".py" in (out.suffix.lower(), out.resolve().suffix.lower()):
        raise ValueError(
            f"--out {out} would put JSON in a Python file: name a .json file, and the files to "
            "check before it"
        )
    if out and export and export.resolve().is_relative_to(out.resolve()):
        raise ValueError(f"--out {out} is a file, and --export needs it as a folder: rename one")
    if brief and not out:
        raise ValueError("--brief shortens the file of --out: name one")


@dataclass(frozen=True)
class Settings:
    seed: int
    effort: float = 1
    seconds: float = 60
    export: bool = False
    with_formulas: "frozenset[Source]" = frozenset()
    #: Whether to note the files that each claim's body opens.
    watch: bool = False


class Outcome(NamedTuple):
    entry: verdicts.Entry
    export: "Export | None" = None
    formula: str | None = None
    opened: tuple[Path, ...] = ()


def check_all(sources: "list[Source]", settings: Settings, jobs: int | None) -> list[Outcome]:
    """Each claim's result, in the order given. A claim that raises or hangs stops no other."""
    import joblib

    from drotheory.cli import selection, workers

    digests = {file: selection.digests(file) for file in {s.file for s in sources} if file}
    false_alarm = FALSE_ALARM / max(len(sources), SHARES)
    outcomes: dict[int, Outcome] = {}

    def done(i: int, found: "Outcome | Lost") -> None:
        outcomes[i] = found if isinstance(found, Outcome) else _lost(sources[i], settings, found)
        if file := sources[i].file:
            outcomes[i].entry["sources"] = digests[file]
        line = f"{sources[i].id}: {outcomes[i].entry['verdict'] or 'error'}"
        bar.update(task, advance=1, description=line)
        if bar.disable:
            print(f"[{len(outcomes)}/{len(sources)}] {line}", file=sys.stderr)

    with progress() as bar:
        task = bar.add_task("", total=len(sources))
        check = _watched if settings.watch else _check
        tasks = [partial(check, source, settings, false_alarm) for source in sources]
        workers.run(tasks, jobs or joblib.cpu_count(), done)
    return [outcomes[i] for i in sorted(outcomes)]


def _watched(source: "Source", settings: Settings, false_alarm: float) -> Outcome:
    with reads.recorded() as opened:
        outcome = _check(source, settings, false_alarm)
    return outcome._replace(opened=tuple(dict.fromkeys(opened)))


def _check(source: "Source", settings: Settings, false_alarm: float) -> Outcome:
    from threadpoolctl import threadpool_limits

    from drotheory import verify
    from drotheory.cli import exporting, workers

    claim, seed, seconds = source.load(), settings.seed, settings.seconds
    try:
        # One thread, so that sums round the same way however many processes there are.
        with threadpool_limits(1), workers.limited(seconds):
            result = verify.check(
                claim, seed, seconds, effort=settings.effort, false_alarm=false_alarm
            )
            obstacle = None if result.cut_short else result.obstacle
        with workers.limited(max(seconds, FORMULA_SECONDS)):  # reading it runs the body again
            formula = result.formula
    except verify.ClaimError as error:
        return _failed(source, str(error))
    entry = result.to_dict()  # outside the limit: a witness of many entries takes a while
    if obstacle:
        entry["evidence"] += f"; {obstacle}"
    text = str(formula) if formula and source in settings.with_formulas else None
    has_export = settings.export and (result.simplest or result.proof)
    return Outcome(entry, exporting.prepare(result) if has_export else None, text)


def _failed(source: "Source", error: str) -> Outcome:
    from drotheory.cli.selection import describe

    failed = {"verdict": None, "witness": None, "error": error, "as_expected": False}
    return Outcome(describe(source.load()) | failed)


def _lost(source: "Source", settings: Settings, lost: "Lost") -> Outcome:
    from drotheory.verify import Result, Verdict

    claim = source.load()
    if not lost.is_late:
        return _failed(source, f"{claim.id} ({claim.place}): {lost.cause}")
    result = Result(
        id=claim.id,
        statement=claim.statement,
        verdict=Verdict.INCONCLUSIVE,
        evidence=lost.cause,
        expected=claim.expect,
        domain=claim.domain,
        seed=settings.seed,
        cases=0,
        cut_short=True,
    )
    return Outcome(result.to_dict())
