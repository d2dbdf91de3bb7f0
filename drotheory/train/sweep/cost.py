"""What is left of a sweep, and how long it will take."""

from collections.abc import Iterator

from drotheory.train.sweep import work
from drotheory.train.sweep.dispatch import Workers
from drotheory.train.sweep.plan import Job, Plan


def _duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds:.3g} s"


def estimate(plan: Plan, left: dict[Job, int], workers: Workers) -> Iterator[str]:
    """Lines to print. Timing a model also shows, before any writing, that it can take its data."""
    total = len(plan.jobs)
    yield f"{total} runs: {total - len(left)} finished, {len(left)} to train."
    costs: list[float] = []
    for data, model in dict.fromkeys((job.arm.data, job.settings.model) for job in left):
        jobs = [job for job in left if (job.arm.data, job.settings.model) == (data, model)]
        try:
            seconds, device = workers.epoch_seconds(jobs[-1].settings)
        except (ValueError, OSError):
            raise
        except Exception as error:  # such as a full GPU: its runs will fail, and no others
            yield f"  {model} on {data}: not timed or counted ({work.describe(error)})"
            continue
        costs += [seconds * left[job] for job in jobs]
        epochs = sum(left[job] for job in jobs)
        yield f"  {model} on {data}: {epochs:,} epochs of {seconds:.2g} s on {device}"
    if costs:
        busy = max(min(workers.count, -(-len(costs) // workers.options.together)), 1)
        wall = max(sum(costs) / busy, *costs)
        shared = f", or {_duration(wall)} on {busy} workers" if busy > 1 else ""
        yield f"Estimated cost: {_duration(sum(costs))}{shared}, without start-up."
