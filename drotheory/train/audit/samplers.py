"""Loaders that give an example twice, or favour or drop some."""

from collections.abc import Sized
from typing import Any, cast

from torch.utils.data import (
    BatchSampler,
    DataLoader,
    DistributedSampler,
    IterableDataset,
    RandomSampler,
    WeightedRandomSampler,
)


def whole_test(test: Any) -> Any:
    """With its last batch, which in data sorted by class may be all there is of one."""
    sampler = _sampler(test)
    if _repeats(sampler):
        raise ValueError(
            "The test loader samples with replacement, and a repeated example would count as new "
            "evidence; pass one that gives each example once."
        )
    if isinstance(sampler, WeightedRandomSampler):
        raise ValueError(
            "The test loader samples by weight, so its examples are not draws from the population; "
            "pass one that gives each example once."
        )
    return _in_order(test, sampler) if _is_plain(test) and test.batch_sampler.drop_last else test


def each_once(train: Any) -> Any:
    """Every example that the training loader can give, once.

    One pass may miss some, which would hide a leak, and repeat others, which would excuse it.
    """
    if not _is_plain(train):
        return train
    sampler = _sampler(train)
    if isinstance(sampler, WeightedRandomSampler):
        rows = sampler.weights.nonzero()[:, 0].tolist()
    elif isinstance(sampler, RandomSampler):
        rows = list(range(len(sampler.data_source)))
    elif isinstance(sampler, DistributedSampler):  # the model saw every process's part
        rows = list(range(len(cast(Sized, sampler.dataset))))
    else:
        return train
    return _in_order(train, rows)


def _is_plain(loader: Any) -> bool:
    """Others may have their own way to make a batch."""
    return type(loader) is DataLoader and type(loader.batch_sampler) is BatchSampler


def _in_order(loader: Any, rows: Any) -> Any:
    return DataLoader(
        loader.dataset,
        loader.batch_sampler.batch_size,
        sampler=None if isinstance(loader.dataset, IterableDataset) else rows,
        collate_fn=loader.collate_fn,
        num_workers=loader.num_workers,
        worker_init_fn=loader.worker_init_fn,
        multiprocessing_context=loader.multiprocessing_context,
    )


def _sampler(loader: Any) -> Any:
    batches = getattr(loader, "batch_sampler", None)
    sampler = getattr(loader, "sampler", None) if batches is None else batches
    return getattr(sampler, "sampler", sampler)  # within a sampler of batches


def _repeats(sampler: Any) -> bool:
    wraps_round = isinstance(sampler, RandomSampler) and len(sampler) > len(sampler.data_source)
    return getattr(sampler, "replacement", False) or wraps_round
