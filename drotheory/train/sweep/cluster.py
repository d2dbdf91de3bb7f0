"""Workers of a Dask cluster. Only settings and errors travel: results go by the shared folder."""

import tempfile
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import distributed
import filelock

from drotheory.train.runs.folder import LOCK
from drotheory.train.settings import Settings
from drotheory.train.sweep import work
from drotheory.train.sweep.folder import SWEEP
from drotheory.train.sweep.work import Errors, Group, Options, Unfit

# Torch's seed and thread count belong to the process, so a worker's threads take turns.
_TURN = threading.Lock()
_UNSHARED = "--out must be on a file system that every worker mounts at the same path"


class _AbandonedError(Exception):
    """Nobody waits for this task any more. Its runs stop after their present epoch."""


def _require_wanted() -> None:
    """Dask cannot stop a thread, so a task whose client has gone must stop itself."""
    worker = distributed.get_worker()
    task = worker.state.tasks.get(worker.get_current_task())
    if task is None or task.state == "cancelled":
        raise _AbandonedError


def _await_lock(folder: Path) -> None:
    """A worker that was given up for lost, or an earlier sweep's, may be ending its epoch."""
    while (folder / LOCK).exists():
        with suppress(filelock.Timeout), filelock.FileLock(folder / LOCK, timeout=1):
            return
        _require_wanted()


def _train(group: Group, options: Options, out: Path) -> tuple[str, Errors | Unfit]:
    worker = distributed.get_worker().address
    if not (out / SWEEP).exists():  # a worker may have joined since they were all asked
        return worker, Unfit(f"{out} is not seen: {_UNSHARED}")
    with _TURN:
        for _, folder in group:
            _await_lock(folder)
        return worker, work.attempt(group, options, _require_wanted)


def _ended(running: dict[Any, int], groups: Sequence[Group]) -> list[tuple[int, str, Any]]:
    """Wait a little, and take out what has ended: each group's place, worker and result."""
    with suppress(TimeoutError, CancelledError):  # a lost scheduler cancels them
        distributed.wait(list(running), timeout=2, return_when="FIRST_COMPLETED")
    found = []
    for future in [future for future in running if future.done()]:
        place = running.pop(future)
        try:
            worker, result = future.result()
        except Exception as error:  # such as a run that killed one worker after another
            worker, result = "", [work.describe(error)] * len(groups[place])
        future.release()  # Dask keeps a worker that holds the only copy of a result
        found.append((place, worker, result))
    return found


def _epoch_seconds(settings: Settings, options: Options) -> tuple[float, str]:
    with _TURN:
        return work.epoch_seconds(settings, options)


class Cluster:
    def __init__(self, client: Any, options: Options) -> None:
        self.client, self.options = client, options
        self.out = Path()

    @property
    def count(self) -> int:
        return len(self.client.nthreads())

    def await_worker(self) -> None:
        self.client.wait_for_workers(1)
        # By text, since what lacks drotheory could not unpickle a function of ours.
        answers = self.client.run(exec, "import drotheory.train.sweep.cluster", on_error="return")
        for worker, error in answers.items():
            if error is not None:
                raise ValueError(
                    f"the worker {worker} cannot run sweeps ({error}): "
                    "install this version of drotheory there, with the extra cluster"
                )

    def epoch_seconds(self, settings: Settings) -> tuple[float, str]:
        timing = self.client.submit(_epoch_seconds, settings, self.options, pure=False)
        try:
            seconds, device = timing.result()
        except ValueError as error:
            raise ValueError(f"on a worker, {error}") from error
        return seconds, device

    def share(self, out: Path) -> None:
        """A new file tells the folder from another of the same name."""
        self.out = out
        with tempfile.NamedTemporaryFile(dir=out, prefix=".shared-") as token:
            for _ in range(3):  # a network file system may lag
                seen = self.client.run(Path.exists, out / Path(token.name).name)
                if all(seen.values()):
                    return
                time.sleep(1)
        blind = ", ".join(worker for worker in seen if not seen[worker])
        raise ValueError(f"these workers do not see {out}: {blind}. {_UNSHARED}")

    def train(
        self, groups: Sequence[Group], pulse: Callable[[], None], say: Callable[[str], None]
    ) -> Generator[tuple[int, Errors]]:
        """Each group's place and its errors, as it ends. Dask gives a dead worker's to another."""
        running: dict[Any, int] = {}
        suspects: set[int] = set()  # a group under which a second device fails is itself the cause

        def submit(i: int) -> None:
            task = (_train, groups[i], self.options, self.out)
            running[self.client.submit(*task, pure=False, priority=-i)] = i

        for place in range(len(groups)):
            submit(place)
        retired: dict[str, Unfit] = {}
        while running:
            known = len(retired)
            for place, worker, result in _ended(running, groups):
                if not isinstance(result, Unfit):
                    yield place, result
                    continue
                if retired.setdefault(worker, result) is result:
                    say(f"Retiring the worker {worker}: {result.cause}")
                if result.errors and place in suspects:
                    yield place, result.errors
                else:
                    suspects.update([place] if result.errors else [])
                    submit(place)
            if len(retired) > known:
                yield from self._retire(retired, running, groups)
            pulse()

    def _retire(
        self, retired: dict[str, Unfit], running: dict[Any, int], groups: Sequence[Group]
    ) -> list[tuple[int, Errors]]:
        """If that leaves no worker, all that was running fails, and does not wait for ever."""
        stranded = []
        if not self.client.nthreads().keys() - retired.keys():
            *_, last = retired.values()
            stranded = [(i, last.stranded(len(groups[i]))) for i in sorted(running.values())]
            self.client.cancel(list(running))
            running.clear()
        self.client.retire_workers(list(retired))
        return stranded


@contextmanager
def connected(address: str, options: Options) -> Iterator[Cluster]:
    """Leaving it cancels what is still running."""
    try:
        client = distributed.Client(address)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"cannot reach a Dask scheduler at {address} ({error}): "
            "`dask scheduler` starts one, and prints its address"
        ) from error
    with client:
        yield Cluster(client, options)
