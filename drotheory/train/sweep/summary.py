"""The summary, from the runs' folders alone: a run that was trained twice still counts once."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy.special import entr

from drotheory.files import sweeps
from drotheory.train.data.dataset import Array
from drotheory.train.run import TIMINGS
from drotheory.train.runs import records
from drotheory.train.sweep import folder, paired, paper
from drotheory.train.sweep.plan import Arm, Job, Plan


def summarise(plan: Plan, out: Path, seeds: int, errors: Mapping[str, str]) -> sweeps.Summary:
    """The plan's runs, and those that an earlier call began, up to `seeds`."""
    arms, first = plan.arms, plan.seeds[0]
    every = [
        seed
        for seed in range(first, first + seeds)
        if seed in plan.seeds or any((out / arm.run(seed).name).exists() for arm in arms)
    ]
    runs = {(arm, seed): _run(plan, arm.run(seed), out, errors) for seed in every for arm in arms}
    comparisons = [
        _comparison(plan, a, b, [(runs[a, seed], runs[b, seed]) for seed in every])
        for a, b in plan.contrasts
    ]
    return sweeps.Summary(format=sweeps.FORMAT, runs=list(runs.values()), comparisons=comparisons)


def at_chance(metrics: records.Record, labels: Array) -> str | None:
    """Why a run that has ended has failed, if it does no better than ignoring its inputs.

    It is told from the training set alone, so that no test result chooses the runs that count.
    """
    shares = np.bincount(labels) / len(labels)
    commonest, entropy = shares.max(), entr(shares).sum()
    luck = 2 * np.sqrt(commonest * (1 - commonest) / len(labels))
    accuracy, loss = metrics["train_accuracy"], metrics["train_loss"]
    # Both, since a model of a rare class may learn much and still always name the common one.
    if accuracy > commonest + luck or loss < 0.99 * entropy:
        return None
    return (
        f"it ended at chance, with a training accuracy of {accuracy:.1%} and a loss of {loss:.4g}. "
        f"Ignoring the inputs gives {commonest:.1%} and {entropy:.4g}. "
        "Try a smaller --learning-rate or more --epochs, with another --out"
    )


def _run(plan: Plan, job: Job, out: Path, errors: Mapping[str, str]) -> sweeps.Run:
    lines = folder.metrics(plan, job, out)
    ended, error = len(lines) == job.settings.epochs, errors.get(job.name) or None
    if ended:
        error = at_chance(lines[-1], plan.datasets[job.arm.data].train_labels)
    finished = ended and not error
    devices: list[str] = []
    with suppress(records.UnreadableError, KeyError):  # lost timings change no result
        devices = sorted({line["device"] for line in records.read_lines(out / job.name / TIMINGS)})
    return sweeps.Run(
        folder=job.name,
        data=job.arm.data,
        model=job.settings.model,
        method=job.arm.method,
        seed=job.settings.seed,
        status="finished" if finished else "failed" if error else "unfinished",
        error=error,
        epochs=job.settings.epochs,
        epochs_done=len(lines),
        settings=asdict(job.settings),
        rate_factor=job.arm.factor,
        devices=devices,
        metrics={key: lines[-1][key] for key in sweeps.MEASURES} if finished else {},
    )


def _comparison(
    plan: Plan, method: Arm, baseline: Arm, pairs: list[tuple[sweeps.Run, sweeps.Run]]
) -> sweeps.Comparison:
    whole = [(a, b) for a, b in pairs if a.status == b.status == "finished"]
    seeds = [a.seed for a, _ in whole]
    return sweeps.Comparison(
        data=method.data,
        model=method.settings.model,
        method=method.method,
        baseline=baseline.method,
        generators=(_generator(method), _generator(baseline)),
        seeds=seeds,
        left_out=[a.seed for a, _ in pairs if a.seed not in seeds],
        measures={
            key: paired.difference(*([pair[i].metrics[key] for pair in whole] for i in (0, 1)))
            for key in (sweeps.MEASURES if whole else ())
        },
        paper=_printed(plan, method) if baseline.slug == "sgd" else None,
    )


def _generator(arm: Arm) -> str | None:
    return arm.settings.generator if arm.settings.wsgd else None


def _printed(plan: Plan, arm: Arm) -> sweeps.Paper | None:
    data = plan.datasets[arm.data]
    row = paper.rows_for(data).get(arm.settings.model)
    if row is None or (arm.settings.wsgd, arm.settings.generator) != (row.wsgd, "G1"):
        return None
    method, baseline = (
        {key: round(x * unit, 9) for (key, unit), x in zip(paper.COLUMNS.items(), xs, strict=True)}
        for xs in (row.by_wsgd, row.by_sgd)
    )
    departures = paper.departures(arm.settings, data)
    return sweeps.Paper(method=method, baseline=baseline, departures=departures)
