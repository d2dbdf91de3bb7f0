"""The processes that share one run, and how they agree on results and errors.

Messages go over gloo, which needs no device, so that even a missing GPU is reported to all.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist

from drotheory.train import device as devices
from drotheory.train.runs.failures import RunFailedError, explained
from drotheory.train.shards import Shard

#: For rank 0's download. A process that dies closes its sockets, which ends the wait at once.
PATIENCE = timedelta(days=1)

T = TypeVar("T")


class Ranks:
    """Rank 0 leads: it alone reads the data, touches the folder and prints. Alone by default."""

    def __init__(self, rank: int = 0, size: int = 1) -> None:
        self.rank, self.size, self.leads = rank, size, rank == 0
        self.group: dist.ProcessGroup | None = None  # for tensors on the device
        self.failed_together = False

    def gather(self, value: T) -> list[T]:
        if self.size == 1:
            return [value]
        values: list[Any] = [None] * self.size
        dist.all_gather_object(values, value)
        return values

    def each(self, work: Callable[[], T]) -> T:
        """Everyone does `work`, which must not communicate. If one fails, all raise its error."""
        if self.size == 1:
            return work()
        try:
            with explained():
                result = work()
        except (RunFailedError, ValueError, OSError) as error:
            kind = RunFailedError if isinstance(error, RunFailedError) else ValueError
            self._raise_first(kind(str(error) if self.leads else f"on rank {self.rank}, {error}"))
        self._raise_first(None)
        return result

    def _raise_first(self, own: Exception | None) -> None:
        for error in self.gather(own):
            if error is not None:
                self.failed_together = True
                raise error

    def lead(self, work: Callable[[], T]) -> T:
        """Rank 0 does `work`, and all get its result or its error."""
        box: list[Any] = [self.each(lambda: work() if self.leads else None)]
        if self.size > 1:
            dist.broadcast_object_list(box, src=0)
        result: T = box[0]
        return result

    def require_same(self, what: str, value: object) -> None:
        """Each machine has its own command line, and they may differ."""
        first = self.gather(value)[0]

        def compare() -> None:
            if value != first:
                raise ValueError(f"the {what} differ from rank 0's: {value}, not {first}")

        self.each(compare)

    def connect(self, name: str) -> torch.device:
        """Choose this process's device, and open the group that its tensors travel in."""
        if self.size == 1:
            return devices.choose(name)
        device = self.each(lambda: devices.choose_local(name, int(os.environ["LOCAL_RANK"])))
        self.require_same("devices", device.type)
        if device.type == "cuda":
            self.each(lambda: torch.cuda.set_device(device))
        self.group = dist.new_group(backend="nccl" if device.type == "cuda" else "gloo")
        return device

    def share(self, total: int) -> slice:
        """This process's part of `total` things. Parts differ by one at most, and may be empty."""
        return slice(total * self.rank // self.size, total * (self.rank + 1) // self.size)

    def shard(self, batch_size: int) -> Shard | None:
        if self.group is None:
            return None
        part = self.share(batch_size)
        return Shard(self.group, part.start, part.stop, batch_size)


@contextmanager
def launched() -> Iterator[Ranks]:
    """The ranks that torchrun started, or else this process alone. Report errors inside it."""
    if "LOCAL_RANK" not in os.environ or int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Ranks()
        return
    dist.init_process_group("gloo", timeout=PATIENCE)
    ranks = Ranks(dist.get_rank(), dist.get_world_size())
    try:
        yield ranks
    except Exception:
        if ranks.failed_together:  # otherwise the rest are inside a step, and would never come
            _leave()
        raise
    _leave()


def _leave() -> None:
    # torchrun kills all when one fails, so none may go before rank 0 has said why.
    dist.barrier()
    dist.destroy_process_group()
