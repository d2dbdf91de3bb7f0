"""A sweep's folder. sweep.json says what it holds, and each run's own folder how far it is."""

import json
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from pydantic import BaseModel, Field

from drotheory.train.run import Run
from drotheory.train.runs import folder as runs
from drotheory.train.runs import records
from drotheory.train.runs.records import Record
from drotheory.train.settings import IMPLIED
from drotheory.train.sweep.plan import Job, Plan
from drotheory.train.sweep.request import AXES, MOST_SEEDS

SWEEP = "sweep.json"


class Definition(BaseModel):
    """sweep.json. The first two are by data set: its name by fingerprint, its settings by name."""

    names: dict[str, str]
    settings: dict[str, Record]
    arms: list[str]
    seeds: int = Field(ge=1, le=MOST_SEEDS)


def earlier(out: Path) -> Definition | None:
    """The folder's sweep, None if the folder is free, and otherwise an error."""
    if (path := out / SWEEP).exists():
        return records.read_model(path, Definition)
    if out.exists() and not out.is_dir():
        raise ValueError(f"{out} is a file: --out takes a folder")
    if others := runs.strangers(out):
        raise ValueError(
            f"{out} is not a sweep, and holds other files, such as {min(others)}: "
            "choose a new or empty folder"
        )
    return None


def definition(plan: Plan, out: Path) -> Definition:
    """What sweep.json is to hold. A sweep may grow, and may not change or lose an arm."""
    shared = {
        arm.data: {key: x for key, x in asdict(arm.settings).items() if key not in AXES}
        for arm in plan.arms
        if arm.slug == "sgd"
    }
    new = Definition(
        names={data.fingerprint: name for name, data in plan.datasets.items()},
        settings=json.loads(json.dumps(shared)),
        arms=[f"{arm.method} of {arm.settings.model} on {arm.data}" for arm in plan.arms],
        seeds=len(plan.seeds),
    )
    if (old := earlier(out)) is None:
        return new
    with records.reading(out / SWEEP):
        changes = _changes(old, new)
    if changes:
        raise ValueError(
            f"{out} holds a sweep with other settings: {'; '.join(changes)}. "
            "Repeat those to resume it, or choose another --out"
        )
    for job in plan.jobs:  # or runs that saw different inputs would be paired
        if metrics(plan, job, out):
            runs.require_same_scaling(Run(out / job.name), plan.datasets[job.arm.data])
    return new.model_copy(update={"seeds": max(old.seeds, new.seeds)})


def _changes(old: Definition, new: Definition) -> list[str]:
    if gone := [name for key, name in old.names.items() if key not in new.names]:
        was, now = ([x.get("train_size") for x in side.settings.values()] for side in (old, new))
        if was[0] != now[0]:  # it changes the fingerprint too
            return [f"its train_size is {json.dumps(was[0])}, not {json.dumps(now[0])}"]
        return [f"its data {name} is left out or has changed" for name in gone]
    changes = [
        f"its {key} is {json.dumps(was)}, not {json.dumps(now)}"
        for name, settings in old.settings.items()
        for key, now in new.settings[name].items()
        if (was := settings.get(key, IMPLIED.get(key, now))) != now
    ]
    changes += [f"it has {arm}, which is left out" for arm in old.arms if arm not in new.arms]
    return list(dict.fromkeys(changes))


def metrics(plan: Plan, job: Job, out: Path) -> list[Record]:
    """The job's epochs so far. What is damaged or another's counts as none: training says why."""
    with suppress(ValueError):
        run = Run(out / job.name)
        same_data = run.fingerprint == plan.datasets[job.arm.data].fingerprint
        if same_data and replace(run.settings, data=job.settings.data) == job.settings:
            return run.metrics
    return []
