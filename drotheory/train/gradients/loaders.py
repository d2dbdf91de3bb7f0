"""A user's examples: tensors or a loader, whose inputs and targets may be dicts or tuples."""

import copy
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import Dataset, IterableDataset

Indices: TypeAlias = NDArray[np.int64]

_PAIRS = "A loader must yield (inputs, targets) or dicts"


def _mapped(function: Callable[[Tensor], Any], tree: Any, place: str) -> Any:
    """The same nest of dicts, tuples and lists, with the function applied to each tensor."""
    if isinstance(tree, Tensor) and tree.ndim > 0:
        return function(tree)
    if tree is None:
        return None
    if isinstance(tree, Mapping):
        # A copy keeps a subclass's ways, such as a tokeniser's access by attribute.
        result: Any = copy.copy(tree) if hasattr(tree, "__setitem__") else {}
        for key, part in tree.items():
            result[key] = _mapped(function, part, f"{place}[{key!r}]")
        return result
    if isinstance(tree, tuple | list):
        parts = [_mapped(function, part, f"{place}[{i}]") for i, part in enumerate(tree)]
        kind: Any = type(tree)
        return kind(*parts) if hasattr(tree, "_fields") else kind(parts)
    found = "no axis" if isinstance(tree, Tensor) else f"type {type(tree).__name__}"
    raise ValueError(
        f"{place} has {found}; pass a torch tensor with the examples along its first axis, "
        "or a dict or tuple of them."
    )


@dataclass(frozen=True)
class Batch:
    """Some examples, as a flat list of tensors and the nests that those came from."""

    tensors: list[Tensor]
    nests: tuple[Any, Any] = field(repr=False)

    @classmethod
    def of(cls, inputs: Any, targets: Any) -> "Batch":
        x: list[Tensor] = []
        y: list[Tensor] = []
        _mapped(x.append, inputs, "inputs")
        _mapped(y.append, targets, "targets")
        if len({len(t) for t in x + y}) != 1 or not x:
            counts = (" or ".join(map(str, sorted({len(t) for t in z}))) or "no" for z in (x, y))
            raise ValueError(
                "There are {} inputs and {} targets; ".format(*counts)
                + "every tensor must have one row for each example."
            )
        blank = torch.empty(0)  # so that a slice does not keep the whole alive
        nests = _mapped(lambda _: blank, (inputs, targets), "")
        return cls([t.detach() for t in x + y], nests)

    def __len__(self) -> int:
        return len(self.tensors[0])

    def __getitem__(self, rows: slice | Sequence[int] | Indices) -> "Batch":
        return self.map(lambda t: t[rows if isinstance(rows, slice) else torch.as_tensor(rows)])

    def map(self, function: Callable[[Tensor], Tensor]) -> "Batch":
        return Batch(list(map(function, self.tensors)), self.nests)

    def pair(self) -> tuple[Any, Any]:
        """The inputs and the targets."""
        tensors = iter(self.tensors)
        inputs, targets = _mapped(lambda _: next(tensors), self.nests, "")
        return inputs, targets

    def split(self, n: int) -> Iterator["Batch"]:
        return (self[start : start + n] for start in range(0, len(self), n))

    @property
    def kind(self) -> Hashable:
        """Batches of one kind can be joined. Those padded to other lengths cannot."""
        return repr(self.nests), *((t.shape[1:], t.dtype, t.device) for t in self.tensors)


def joined(batches: Sequence[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    columns = zip(*(batch.tensors for batch in batches), strict=True)
    return Batch(list(map(torch.cat, columns)), batches[0].nests)


class Loader:
    """The batches of `inputs` and `targets`, or with no targets those of the loader `inputs`."""

    def __init__(self, inputs: Any, targets: Any = None) -> None:
        if targets is None and isinstance(inputs, Mapping):
            inputs, targets = _labelled(inputs)
        if targets is None:
            _require_loader(inputs)
        self._pairs = inputs if targets is None else [(inputs, targets)]
        self.is_one_batch = targets is not None
        self.is_repeatable = not isinstance(self._pairs, Iterator)

    def __iter__(self) -> Iterator[Batch]:
        is_empty = True
        for item in self._pairs:
            pair = _labelled(item) if isinstance(item, Mapping) else item
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                parts = f" of {len(pair)}" if isinstance(pair, tuple | list) else ""
                raise ValueError(
                    f"{_PAIRS}, and this one yields a {type(pair).__name__}{parts}; join several "
                    "inputs in a dict or a tuple, and yield None as the targets if there are none."
                )
            if len(batch := Batch.of(*pair)):
                is_empty = False
                # A loader may write its next batch into the same memory.
                yield batch if self.is_one_batch else batch.map(torch.clone)
        if is_empty:
            raise ValueError("There are no examples; pass at least one.")

    def again(self, m: int) -> Iterator[Batch]:
        """The batches, which held m examples before."""
        count = 0
        for batch in self:
            count += len(batch)
            yield batch
        if count != m:
            raise ValueError(
                f"The loader gave {m} examples, and now {count}; "
                "pass list(loader) to gradient_statistics."
            )


def _labelled(batch: Mapping[str, Any]) -> tuple[Any, Any]:
    """A dict's "labels" are the targets. Without any, the loss is given the whole dict."""
    key = next((key for key in ("labels", "label") if key in batch), None)
    inputs = {name: x for name, x in batch.items() if name != key}
    return inputs, inputs if key is None else batch[key]


def _require_loader(loader: Any) -> None:
    name = type(loader).__name__
    if isinstance(loader, Dataset) and not isinstance(loader, IterableDataset):
        raise ValueError(f"A {name} gives single examples, not batches; wrap it in a DataLoader.")
    if isinstance(loader, Tensor | np.ndarray | str) or not isinstance(loader, Iterable):
        raise ValueError(
            f"{_PAIRS}, and a {name} is no loader; pass a DataLoader, or tensors and their targets."
        )


class Pool:
    """Examples in memory, as one batch of each kind. `places` has where each was in its loader."""

    def __init__(self, parts: Iterable[tuple[Batch, Indices]]) -> None:
        by_kind: dict[Hashable, list[tuple[Batch, Indices]]] = {}
        for batch, places in parts:
            by_kind.setdefault(batch.kind, []).append((batch, places))
        self.batches = [joined([batch for batch, _ in kind]) for kind in by_kind.values()]
        self.places = np.concatenate([places for kind in by_kind.values() for _, places in kind])
        self._starts = np.cumsum([0, *map(len, self.batches)])

    def __len__(self) -> int:
        return len(self.places)

    def take(self, indices: Indices) -> list[Batch]:
        """These examples, as one batch of each kind. They are in order if the indices are."""
        owners = np.searchsorted(self._starts, indices, side="right") - 1
        return [self.batches[j][indices[owners == j] - self._starts[j]] for j in np.unique(owners)]


def subsample(batches: Iterable[Batch], n: int, rng: np.random.Generator) -> Pool:
    """A uniform choice of at most n examples, in one pass and O(n) memory."""
    held: list[tuple[Batch, Indices, NDArray[np.float64]]] = []

    def least_keys() -> None:
        cut = np.sort(np.concatenate([keys for *_, keys in held]))[:n][-1]
        kept = [np.flatnonzero(keys <= cut) for *_, keys in held]
        held[:] = [
            (b[i], at[i], keys[i]) for (b, at, keys), i in zip(held, kept, strict=True) if len(i)
        ]

    seen = count = 0
    for batch in batches:
        held.append((batch, seen + np.arange(len(batch)), rng.random(len(batch))))
        seen, count = seen + len(batch), count + len(batch)
        if count > 2 * n:
            least_keys()
            count = n
    least_keys()
    return Pool((batch, places) for batch, places, _ in held)
