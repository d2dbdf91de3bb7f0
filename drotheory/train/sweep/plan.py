"""From a request to its runs, and to the comparisons among them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from drotheory.train.data import Dataset, load
from drotheory.train.data.progress import Progress, silent
from drotheory.train.data.splitting import subset
from drotheory.train.losses.wsgd import WSGDLoss, require_weighted
from drotheory.train.settings import Settings
from drotheory.train.sweep import paper
from drotheory.train.sweep.request import Request


@dataclass(frozen=True)
class Arm:
    """One method on one model and data set: a run for each seed."""

    data: str  # a short name, which is also a folder's
    method: str
    slug: str
    settings: Settings  # at the first seed
    factor: float | None = None  # of the matched control's learning rate

    def run(self, seed: int) -> "Job":
        return Job(self, replace(self.settings, seed=seed))


@dataclass(frozen=True)
class Job:
    arm: Arm
    settings: Settings

    @property
    def name(self) -> str:
        """Its folder, within the sweep's."""
        return (
            f"runs/{self.arm.data}/{self.settings.model}/{self.arm.slug}/seed-{self.settings.seed}"
        )


@dataclass(frozen=True)
class Plan:
    datasets: Mapping[str, Dataset]
    #: Each is a method and its baseline.
    contrasts: tuple[tuple[Arm, Arm], ...]
    seeds: range

    @property
    def arms(self) -> list[Arm]:
        return list(dict.fromkeys(arm for pair in self.contrasts for arm in reversed(pair)))

    @property
    def jobs(self) -> list[Job]:
        """Seed by seed, so that a sweep that is stopped has whole pairs."""
        arms = self.arms
        return [arm.run(seed) for seed in self.seeds for arm in arms]


def step_factor(batch_size: int, q: float, r: float) -> float:
    """B/W: what G₁ multiplies a large loss's gradient by, against SGD. docs/sweeps.md says why.

    >>> step_factor(128, 0.5, 0)
    2.0
    """
    weights = WSGDLoss(q, r).weights(torch.arange(batch_size, dtype=torch.float64))
    return round(batch_size * weights[-1].item(), 12)  # the same on every processor


def make(request: Request, names: Mapping[str, str], progress: Progress = silent) -> Plan:
    """Reads the data, and so decodes it once. `names` has earlier names, by fingerprint."""
    datasets: dict[str, Dataset] = {}
    contrasts: list[tuple[Arm, Arm]] = []
    names = dict(names)
    for base in request.bases:
        if request.table_1 and not _wanted(request, base.data):
            continue
        data = subset(load(base.data, progress=progress), base.train_size)
        name = names.setdefault(data.fingerprint, _short_name(base.data, data, names))
        if datasets.setdefault(name, data) is not data:
            continue  # the same data under a second path
        for model, wsgd in _cells(request, base.data, data):
            sgd = Arm(name, "SGD", "sgd", _fitted(replace(base, model=model), data))
            contrasts += _contrasts(sgd, wsgd, request)
    used = {arm.settings.model for arm, _ in contrasts}
    if absent := [model for model in request.models if model not in used]:
        raise ValueError(
            f"Table 1 has no row for {absent[0]} on that data: "
            "use --preset paper with --wsgd Q,R for a grid of your own"
        )
    first = request.bases[0].seed
    return Plan(datasets, tuple(contrasts), range(first, first + request.seeds))


def _wanted(request: Request, source: str) -> bool:
    """So that a release with none of the models asked for is not downloaded."""
    rows = paper.TABLE_1.get(source)
    return not (rows and request.models) or any(model in rows for model in request.models)


def _short_name(source: str, data: Dataset, taken: Mapping[str, str]) -> str:
    name = re.sub(r"[^a-z0-9_-]+", "-", Path(source).name.lower())[:40].strip("-") or "data"
    return f"{name}-{data.fingerprint[:8]}" if name in taken.values() else name


def _cells(request: Request, source: str, data: Dataset) -> list[tuple[str, tuple[float, float]]]:
    if not request.table_1:
        return [(model, wsgd) for model in request.models for wsgd in request.wsgd]
    if not (rows := paper.rows_for(data)):
        raise ValueError(
            f"Table 1 has no rows for {source}, which is not 3 x 32 x 32 images in 10 or 100 "
            "classes: use --preset paper with --wsgd Q,R for other data"
        )
    return [
        (model, wsgd)
        for model, row in rows.items()
        if model in (request.models or rows)
        for wsgd in request.wsgd or [row.wsgd]
    ]


def _fitted(settings: Settings, data: Dataset) -> Settings:
    """As the run will record them."""
    if settings.pad >= (side := min(data.shape[1:])):
        raise ValueError(f"pad must be less than the inputs' side of {side}, not {settings.pad}")
    return replace(settings, batch_size=min(settings.batch_size, len(data.train_labels)))


def _contrasts(sgd: Arm, wsgd: tuple[float, float], request: Request) -> Iterator[tuple[Arm, Arm]]:
    require_weighted(sgd.settings.batch_size, *wsgd)
    q_r = ", ".join(repr(x + 0.0).removesuffix(".0") for x in wsgd)  # every digit: it names folders
    tag = q_r.replace(", ", "_")
    generators = sorted({*request.generators, *(["G2"] if "g2" in request.controls else [])})
    arms = {
        generator: Arm(
            sgd.data,
            f"WSGD({q_r})" + " with G2" * (generator == "G2"),
            f"{generator.lower()}_{tag}",
            replace(sgd.settings, wsgd=wsgd, generator=generator),
        )
        for generator in generators
    }
    yield from ((arm, sgd) for arm in arms.values())
    if len(arms) == 2:
        yield arms["G1"], arms["G2"]
    if "matched" in request.controls:
        c = step_factor(sgd.settings.batch_size, *wsgd)
        # The decay of a step is rate times weight_decay, and WSGD does not enlarge it.
        rate, decay = sgd.settings.learning_rate * c, sgd.settings.weight_decay / c
        settings = replace(sgd.settings, learning_rate=rate, weight_decay=decay)
        matched = Arm(sgd.data, f"SGD matched to ({q_r})", f"matched_{tag}", settings, c)
        yield from ((arms["G1"], matched), (matched, sgd))
