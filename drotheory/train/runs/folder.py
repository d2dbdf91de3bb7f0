"""Writing a run folder, in an order that a kill between any two writes cannot spoil.

An epoch counts once resume.pt has it. Its weights, losses and timing come before that, and are
written again if the epoch is. metrics.jsonl comes after, and is a copy of what resume.pt holds.
"""

import json
import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import filelock
from torch import nn

from drotheory.train.data import Dataset
from drotheory.train.run import METRICS, RESUME, RUN, TIMINGS, Run, losses_file, weights_file
from drotheory.train.runs import records
from drotheory.train.runs.evaluation import Outcomes
from drotheory.train.runs.records import Record, UnreadableError
from drotheory.train.runs.step import Step
from drotheory.train.settings import IMPLIED, KEYS, Settings

LOCK = ".lock"
DRAFTS = "." + "[0-9a-f]" * 32 + ".partial"  # what a kill inside an atomic write leaves


def _require_same(run: Run, settings: Settings, data: Dataset) -> None:
    old, new = asdict(run.settings), asdict(settings)
    # Data is told by its content, so that it may move.
    same_data = run.fingerprint == data.fingerprint
    changed = [key for key in KEYS if old[key] != new[key] and not (key == "data" and same_data)]
    if changed:
        sides = (f"{key} is {json.dumps(old[key])}, not {json.dumps(new[key])}" for key in changed)
        raise ValueError(
            f"{run.folder} holds a run with other settings: its {'; its '.join(sides)}. "
            "Repeat those to resume it, or choose another --out"
        )
    if not same_data:
        raise ValueError(
            f"the data in {settings.data} has changed since the run in {run.folder} began. "
            "Put it back to resume, or choose another --out"
        )
    require_same_scaling(run, data)


def require_same_scaling(run: Run, data: Dataset) -> None:
    if run.fingerprint == data.fingerprint and len(run.mean) != len(data.mean):
        raise ValueError(
            f"the run in {run.folder} put all features on one scale, and each now has its own. "
            "It can be audited but not continued: choose another --out"
        )


def strangers(folder: Path) -> list[str]:
    """The names in a folder that locking it and a first write cannot have left."""
    return [
        p.name
        for p in folder.glob("*")
        if not (p.match(DRAFTS) or (p.name == LOCK and p.stat().st_size == 0))
    ]


def existing(folder: Path, settings: Settings, data: Dataset) -> Run | None:
    """This run if the folder holds it, None if the folder is free, and otherwise an error."""
    if (folder / RUN).exists():
        try:
            run = Run(folder)
        except UnreadableError as error:  # it may well be another program's file
            raise ValueError(f"{error}. If that is not this run, choose another --out") from error
        _require_same(run, settings, data)
        return run
    if folder.exists():
        if not folder.is_dir():
            raise ValueError(f"{folder} is a file: --out takes a folder")
        if others := strangers(folder):
            raise ValueError(
                f"{folder} is not a run, and holds other files, such as {min(others)}: "
                "choose a new or empty folder"
            )
    return None


def is_finished(run: Run | None) -> bool:
    """Finished or not, a damaged checkpoint is named now, and not when an audit needs it."""
    if run is None:
        return False
    try:
        finished = run.finished
    except UnreadableError:  # resuming writes the metrics again
        finished = False
    for epoch in run.settings.kept_epochs:  # those to come too: a user's file may have the name
        # One that is missing may have been deleted to make room.
        if (path := weights_file(run.folder, epoch)).exists():
            records.read_tensors(path)
        if (path := losses_file(run.folder, epoch)).exists():
            records.read_arrays(path)
    return finished


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system drops the lock when its process dies, so a kill leaves none to clear."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(
            f"another process is training in {folder}: wait for it, or choose another --out"
        ) from None
    try:
        for draft in folder.glob(DRAFTS):
            draft.unlink()
        yield
    finally:
        lock.release()


def begin(folder: Path, settings: Settings, data: Dataset) -> None:
    facts = {
        "fingerprint": data.fingerprint,
        "shape": data.shape,
        "classes": data.classes,
        "train_size": len(data.train_labels),
        "test_size": len(data.test_labels),
        "mean": data.mean.tolist(),
        "std": data.std.tolist(),
    }
    versions = {name: _version(name) for name in ("drotheory", "torch", "numpy")}
    versions["python"] = platform.python_version()
    record = {"settings": asdict(settings), "data": facts, "versions": versions}
    records.write_json(folder / RUN, record)


def _identity(run: Run) -> str:
    """It leaves out implied values, and so is the text that an older resume.pt holds."""
    stated = {key: x for key, x in asdict(run.settings).items() if (key, x) not in IMPLIED.items()}
    return json.dumps(stated | {"data": run.fingerprint})


def resume(run: Run, step: Step) -> list[Record]:
    """Put the last saved state into `step`, and return the metrics up to there."""
    path = run.folder / RESUME
    if not path.exists() and not (run.folder / METRICS).exists():
        return []
    saved = records.read_tensors(path)
    with records.reading(path):
        if saved["run"] != _identity(run):
            raise UnreadableError(f"{path} belongs to another run")
        step.restore(saved["state"])
        metrics: list[Record] = json.loads(saved["metrics"])
    records.write_lines(run.folder / METRICS, metrics)
    return metrics


def keep(run: Run, epoch: int, model: nn.Module, outcomes: Mapping[str, Outcomes]) -> None:
    weights = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
    records.write_tensors(weights_file(run.folder, epoch), {"epoch": epoch, "model": weights})
    arrays = {
        f"{split}_{name}": array
        for split, outcome in outcomes.items()
        for name, array in outcome._asdict().items()
    }
    records.write_arrays(losses_file(run.folder, epoch), {"epoch": epoch, **arrays})


def commit(run: Run, step: Step, metrics: list[Record], timing: Record) -> None:
    earlier: list[Record] = []
    with suppress(UnreadableError):  # lost timings are no reason to stop a run
        earlier = records.read_lines(run.folder / TIMINGS)
    earlier = [line for line in earlier if line.get("epoch") != timing["epoch"]]
    records.write_lines(run.folder / TIMINGS, [*earlier, timing])
    saved = {"run": _identity(run), "state": step.state(), "metrics": json.dumps(metrics)}
    records.write_tensors(run.folder / RESUME, saved)
    records.write_lines(run.folder / METRICS, metrics)


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:  # a clone, on a machine with no network to install it by
        return "not installed"
