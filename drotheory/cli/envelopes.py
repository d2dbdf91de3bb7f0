"""`drotheory check --along`: the envelopes of many claims, round by round on many cores."""

import re
import sys
from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import joblib
from threadpoolctl import threadpool_limits

from drotheory.cli import exporting, selection, workers
from drotheory.cli.output import progress
from drotheory.cli.selection import Source
from drotheory.files import reads
from drotheory.files.outputs import Outputs, prepare_folder
from drotheory.processes import Lost
from drotheory.verify import ClaimError, Envelope, Verdict
from drotheory.verify.along.pinning import NotAlong, Number, check_variable, checked_values
from drotheory.verify.along.plan import Plan, Step
from drotheory.verify.along.point import Point
from drotheory.verify.along.spacing import spanning

#: What a step found or the error that it met, and the files that the claim opened meanwhile.
Found = tuple[Point | str, list[Path]]


def run(
    targets: list[str],
    along: str,
    folder: Path | None,
    jobs: int | None,
    seed: int,
    effort: float,
    seconds: float,
) -> int:
    """The exit status: 1 if a claim raised, had no case, or was refuted against expectation."""
    name, numbers, is_range = parse(along)
    chosen, inputs = selection.select_with_inputs(targets, [folder])
    plans: dict[Source, Plan] = {}
    for source in chosen:
        try:
            check_variable(claim := source.load(), name)
        except NotAlong as error:
            print(f"skipped: {error}", file=sys.stderr)
            continue
        values = spanning(claim, name, *numbers) if is_range else numbers
        plans[source] = Plan(claim, name, values, seed, effort, seconds)
    if not plans:
        raise ValueError(f"none of these claims can be drawn along {name}")
    if folder:
        prepare_folder(folder)
    watch = selection.is_at_risk(targets, [folder])
    errors = _follow(plans, jobs or joblib.cpu_count(), seconds, inputs if watch else None)
    found = {source: plan.envelope() for source, plan in plans.items() if source not in errors}
    for text in (*found.values(), *(f"error: {error}" for error in errors.values())):
        print(text, end="\n\n")
    taken: set[str] = set()
    for envelope in found.values() if folder else ():
        _write(envelope, folder or Path(), Outputs(inputs), taken)
    refuted = (source for source in found if Verdict.REFUTED in found[source].verdicts)
    is_empty = any(not any(envelope.cases) for envelope in found.values())
    return int(
        bool(errors) or is_empty or any(source.load().expect != "refuted" for source in refuted)
    )


def parse(along: str) -> tuple[str, list[Number], bool]:
    """The variable, the numbers, and whether they are the ends of a range."""
    name, _, rest = (part.strip() for part in along.partition("="))
    is_range, parts = ":" in rest, re.split("[:,]", rest)
    try:
        numbers = checked_values(map(_number, parts))
    except (ValueError, ZeroDivisionError) as error:
        raise ValueError(f"write --along n=2:100 or n=2,4,8, not {along}: {error}") from error
    if not name or (is_range and not (len(numbers) == 2 and numbers[0] <= numbers[1])):
        raise ValueError(
            f"--along takes a name and two ends, the lower first: n=2:100, not {along}"
        )
    return name, [int(x) if x == int(x) and -1e15 < x < 1e15 else x for x in numbers], is_range


def _number(text: str) -> Number:
    return int(text) if text.strip().isdigit() else Fraction(text) if "/" in text else float(text)


def _follow(
    plans: dict[Source, Plan], jobs: int, seconds: float, opened: list[Path] | None
) -> dict[Source, str]:
    """Run every plan to its end. Returns the errors, and adds the files read to `opened`."""
    errors: dict[Source, str] = {}
    rounds = {source: plan.rounds() for source, plan in plans.items()}

    def done(i: int, found: Found | Lost) -> None:
        source, stage, step = steps[i]
        point, paths = (_lost(source, step, found), []) if isinstance(found, Lost) else found
        if opened is not None:
            opened.extend(path for path in paths if path not in opened)
        if isinstance(point, str):
            errors.setdefault(source, point)
        else:
            plans[source].take(step, point)
        left[source] -= 1
        bar.update(task, advance=1, description=f"{source.id}: {stage}")
        if bar.disable and not left[source]:
            print(f"{source.id}: {stage}, {counts[source]} done", file=sys.stderr)

    with progress() as bar:
        task = bar.add_task("")
        while now := {s: r for s in plans if s not in errors and (r := next(rounds[s], None))}:
            steps = [(s, stage, step) for s, (stage, some) in now.items() for step in some]
            counts = {source: len(some) for source, (_, some) in now.items()}
            left = dict(counts)
            bar.reset(task, total=len(steps))
            tasks = [partial(_step, s, step, seconds, opened is not None) for s, _, step in steps]
            workers.run(tasks, jobs, done)
    return errors


def _step(source: Source, step: Step, seconds: float, watch: bool) -> Found:
    claim = source.load()
    # One thread, so that sums round the same way however many processes there are.
    with threadpool_limits(1), ExitStack() as stack:
        opened = stack.enter_context(reads.recorded()) if watch else []
        try:
            with workers.limited(2 * seconds):  # a witness is checked again, and then the claim
                return step(claim).portable(), opened
        except ClaimError as error:
            return str(error), opened


def _lost(source: Source, step: Step, lost: Lost) -> Point | str:
    if not lost.is_late:
        return f"{source.id} ({source.load().place}): {lost.cause}"
    known = getattr(step, "known", Point())
    return replace(known, verdict=Verdict.INCONCLUSIVE, evidence=lost.cause)


def _write(envelope: Envelope, folder: Path, outputs: Outputs, taken: set[str]) -> None:
    from drotheory.plots import render
    from drotheory.plots.registry import Entry

    def draw(ax: Any, seed: int) -> dict[str, Any]:
        envelope.plot(ax)
        return envelope.table()

    image, table = render.render(Entry(envelope.id, draw, ""), format="png", seed=0)
    stem = exporting.free_stem(envelope.id, folder, (".png", ".csv"), outputs, taken)
    outputs.replace(files := render.files(folder / f"{stem}.png", image, table))
    for path in files:
        print(f"wrote {path}", file=sys.stderr)
