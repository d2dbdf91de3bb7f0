"""Carrying out a plan: its runs go to the workers, and the summary follows as each one ends."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from drotheory.files import sweeps
from drotheory.files.outputs import Outputs
from drotheory.train.run import METRICS
from drotheory.train.runs import records
from drotheory.train.runs.folder import locked
from drotheory.train.sweep import folder, plan, work
from drotheory.train.sweep.local import Local
from drotheory.train.sweep.plan import Job, Plan
from drotheory.train.sweep.request import Request
from drotheory.train.sweep.summary import summarise

if TYPE_CHECKING:
    from drotheory.train.sweep.cluster import Cluster

Workers: TypeAlias = "Local | Cluster"
Say: TypeAlias = Callable[[str], None]


@contextmanager
def open_workers(
    options: work.Options, jobs: int | None, scheduler: str | None, say: Say
) -> Iterator[Workers]:
    if scheduler is None:
        yield Local(options, jobs)
        return
    from drotheory.train.sweep.cluster import connected

    with connected(scheduler, options) as cluster:
        if not cluster.count:
            command = f"dask worker {scheduler} --nthreads 1 --memory-limit 0"
            say(f"Waiting for a worker: `{command}` starts one.")
        cluster.await_worker()
        yield cluster


def planned(request: Request, out: Path, say: Say) -> Plan:
    """Refuses, before any work, a folder whose sweep has other settings."""
    earlier, told = folder.earlier(out), set()

    def loading(task: str, done: int, total: int | None) -> None:
        if task not in told:
            told.add(task)
            say(task)

    made = plan.make(request, earlier.names if earlier else {}, loading)
    for name, data in made.datasets.items():
        for note in data.notes:
            say(f"Note on {name}: {note}")
    folder.definition(made, out)
    return made


def epochs_left(plan: Plan, out: Path) -> dict[Job, int]:
    """Of the jobs that have any."""
    left = {job: job.settings.epochs - len(folder.metrics(plan, job, out)) for job in plan.jobs}
    return {job: epochs for job, epochs in left.items() if epochs}


def carry_out(
    plan: Plan,
    out: Path,
    workers: Workers,
    *,
    say: Say,
    count: Callable[[int, int], None] | None,
    publish: Callable[[sweeps.Summary, Path], None],
) -> sweeps.Summary:
    """`count` is told the epochs done and their total. `publish` is called even on Ctrl-C."""
    with locked(out):
        definition = folder.definition(plan, out)  # again, now that nobody else can change it
        Outputs().reserve(sweeps.files(out / sweeps.NAME))
        workers.share(out)
        records.write_json(out / folder.SWEEP, definition.model_dump())
        errors, jobs = _earlier_errors(out), list(epochs_left(plan, out))
        try:
            with closing(_ends(jobs, out, workers, say, count)) as ends:
                for place, (job, error) in enumerate(ends, 1):
                    errors[job.name] = error or ""
                    summary = summarise(plan, out, definition.seeds, errors)
                    sweeps.write(out / sweeps.NAME, summary)
                    cause = next(run.error for run in summary.runs if run.folder == job.name)
                    state = f"failed: {cause}" if cause else "is finished"
                    say(f"[{place}/{len(jobs)}] {job.name} {state}")
        finally:
            publish(summary := summarise(plan, out, definition.seeds, errors), out)
    return summary


def _earlier_errors(out: Path) -> dict[str, str]:
    """A run stays failed until it is tried again."""
    with suppress(ValueError):
        return {run.folder: run.error for run in sweeps.read(out / sweeps.NAME).runs if run.error}
    return {}


def _epochs_done(run: Path) -> int:
    with suppress(records.UnreadableError):
        return len(records.read_lines(run / METRICS))
    return 0


def _ends(
    jobs: list[Job], out: Path, workers: Workers, say: Say, count: Callable[[int, int], None] | None
) -> Generator[tuple[Job, str | None]]:
    size, total = workers.options.together, sum(job.settings.epochs for job in jobs)
    groups = [jobs[i : i + size] for i in range(0, len(jobs), size)]
    going = set(jobs)

    def pulse() -> None:
        if count:
            left = sum(job.settings.epochs - _epochs_done(out / job.name) for job in going)
            count(total - left, total)

    runs = [[(job.settings, out / job.name) for job in group] for group in groups]
    with closing(workers.train(runs, pulse, say)) as results:
        for place, errors in results:
            going.difference_update(groups[place])
            yield from zip(groups[place], errors, strict=True)
