"""Loaders that give an example twice, or favour some."""

from collections.abc import Sized
from typing import Any, cast

from torch.utils.data import (
    BatchSampler,
    DataLoader,
    DistributedSampler,
    RandomSampler,
    WeightedRandomSampler,
)


def require_plain(test: Any) -> None:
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


def each_once(train: Any) -> Any:
    """Every example that the training loader can give, once.

    One pass may miss some, which would hide a leak, and repeat others, which would excuse it.
    """
    if type(train) is not DataLoader or type(train.batch_sampler) is not BatchSampler:
        return train  # others may have their own way to make a batch
    sampler = _sampler(train)
    if isinstance(sampler, WeightedRandomSampler):
        rows = sampler.weights.nonzero()[:, 0].tolist()
    elif isinstance(sampler, RandomSampler):
        rows = list(range(len(sampler.data_source)))
    elif isinstance(sampler, DistributedSampler):  # the model saw every process's part
        rows = list(range(len(cast(Sized, sampler.dataset))))
    else:
        return train
    return DataLoader(
        train.dataset,
        train.batch_sampler.batch_size,
        sampler=rows,
        collate_fn=train.collate_fn,
        num_workers=train.num_workers,
        worker_init_fn=train.worker_init_fn,
        multiprocessing_context=train.multiprocessing_context,
    )


def _sampler(loader: Any) -> Any:
    batches = getattr(loader, "batch_sampler", None)
    sampler = getattr(loader, "sampler", None) if batches is None else batches
    return getattr(sampler, "sampler", sampler)  # within a sampler of batches


def _repeats(sampler: Any) -> bool:
    wraps_round = isinstance(sampler, RandomSampler) and len(sampler) > len(sampler.data_source)
    return getattr(sampler, "replacement", False) or wraps_round
