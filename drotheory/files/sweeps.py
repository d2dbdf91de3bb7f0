"""The summary of a sweep: its JSON record, and its comparisons as CSV."""

import itertools
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from drotheory.files import records, tables
from drotheory.files.outputs import Outputs

FORMAT = 1
NAME = "summary.json"
#: The suffixes of the files that show the record.
VIEWS = (".csv", ".tex", ".png")

Measure = Literal[
    "test_accuracy",
    "test_loss",
    "train_l2_ball",
    "train_linf_ball",
    "test_l2_ball",
    "test_linf_ball",
]
#: Keys of metrics.jsonl, each with its name for people.
MEASURES: dict[Measure, str] = {
    "test_accuracy": "test accuracy, %",
    "test_loss": "test loss",
    "train_l2_ball": "train L2 ball",
    "train_linf_ball": "train Linf ball",
    "test_l2_ball": "test L2 ball",
    "test_linf_ball": "test Linf ball",
}


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Run(_Record):
    folder: str
    data: str
    model: str
    method: str
    seed: int
    status: Literal["finished", "failed", "unfinished"]
    error: str | None
    epochs: int
    epochs_done: int
    settings: dict[str, Any]
    rate_factor: float | None
    devices: list[str]
    metrics: dict[Measure, float]


class Difference(_Record):
    """Method minus baseline. With one seed, or differences that are all equal, it has no ends."""

    method_mean: float
    baseline_mean: float
    differences: list[float]
    mean: float
    low: float | None = None
    high: float | None = None
    verdict: Literal["higher", "lower", "too few seeds", "runs failed"] = "too few seeds"
    seeds_needed: int | None = None


class Paper(_Record):
    """Table 1's figures, in the units of metrics.jsonl."""

    method: dict[Measure, float]
    baseline: dict[Measure, float]
    departures: list[str]


class Comparison(_Record):
    data: str
    model: str
    method: str
    baseline: str
    #: The method's and the baseline's. SGD has none.
    generators: tuple[str | None, str | None]
    seeds: list[int]
    left_out: list[int]
    measures: dict[Measure, Difference]
    paper: Paper | None

    def printed(self, key: Measure) -> tuple[float, float] | None:
        """The paper's figures for the method and the baseline."""
        if self.paper and key in self.paper.method and key in self.paper.baseline:
            return self.paper.method[key], self.paper.baseline[key]
        return None


class Summary(_Record):
    format: int
    runs: list[Run]
    comparisons: list[Comparison]

    @model_validator(mode="after")
    def _withhold(self) -> Self:
        """The seeds on which a method survived flatter it. This mends older records too."""
        failed = {(r.data, r.model, r.method, r.seed) for r in self.runs if r.status == "failed"}
        for c in self.comparisons:
            sides = itertools.product([c.data], [c.model], (c.method, c.baseline), c.left_out)
            for d in c.measures.values() if failed.intersection(sides) else ():
                d.verdict, d.low, d.high, d.seeds_needed = "runs failed", None, None, None
        return self


def scale(key: Measure) -> int:
    """From the record's unit to the one in `MEASURES`."""
    return 100 if key == "test_accuracy" else 1


def files(path: Path) -> list[Path]:
    return [path, *map(path.with_suffix, VIEWS)]


def write(path: Path, summary: Summary, views: Mapping[str, bytes | str] | None = None) -> None:
    """The record, and its views by suffix. No view of an earlier record stays."""
    shown = {path.with_suffix(suffix): content for suffix, content in (views or {}).items()}
    Outputs().replace({path: summary.model_dump_json(indent=1) + "\n"} | shown, files(path))


def read(path: Path) -> Summary:
    """Raises ValueError, naming the file, if it is not a summary."""
    record = records.load(path)
    if isinstance(record, dict) and record.get("format", FORMAT) != FORMAT:
        raise ValueError(
            f"{path} has format {record['format']!r}, and this drotheory reads {FORMAT}: upgrade it"
        )
    try:
        return Summary.model_validate(record)
    except ValidationError as error:
        raise ValueError(
            f"{path} is not a sweep's summary, as {records.place(error)} is missing or wrong: "
            "`drotheory sweep` writes one"
        ) from error


def _row(c: Comparison, key: Measure) -> dict[str, Any]:
    found = c.measures[key].model_dump() if key in c.measures else {"verdict": "no pairs"}
    numbers = ("method_mean", "baseline_mean", "mean", "low", "high", "verdict", "seeds_needed")
    return {
        **c.model_dump(include={"data", "model", "method", "baseline"}),
        "measure": key,
        "pairs": len(c.seeds),
        "pairs_left_out": len(c.left_out),
        **{name: found.get(name) for name in numbers},
        **dict(zip(("paper_method", "paper_baseline"), c.printed(key) or (None,) * 2, strict=True)),
        "paper_departures": "; ".join(c.paper.departures) if c.paper else None,
    }


def dumps_csv(summary: Summary) -> str:
    rows = [_row(c, key) for c in summary.comparisons for key in MEASURES]
    return tables.dumps({k: [math.nan if r[k] is None else r[k] for r in rows] for k in rows[0]})
