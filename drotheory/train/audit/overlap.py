"""Whether the test examples repeat the training data, or each other, more than new draws would.

An honest split of discrete data has many such matches, so they are judged against how often the
training data repeats itself. `twins` does the same for copies that were altered.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from drotheory.arrays import Array
from drotheory.files.audits import Leak
from drotheory.train.audit import twins
from drotheory.train.audit.fingerprints import Fingerprints, Keys
from drotheory.train.audit.sketches import Sketches, levelled
from drotheory.train.gradients.loaders import Batch

#: An honest split beats them all on one of three counts with a chance of at most 3/1000.
_SPLITS = 999
_SHUFFLES = 199
#: A match is no coincidence if fewer than this many are expected. With the above, that makes 1%.
_COINCIDENCES = 0.007
#: An example that is seen more often than this says nothing of how often rare ones come again.
_RARE = 5


class Overlap(NamedTuple):
    train_size: int
    #: Test examples that equal a training example.
    shared: int
    #: Test examples that equal an earlier one, and training examples that do.
    repeated: int
    repeated_in_training: int
    leak: Leak | None
    #: Test examples that are taken for altered copies of training examples.
    altered: int = 0


def measure(train: Iterable[Batch], test: list[Batch], seed: int) -> Overlap:
    """`train` is read twice."""
    rng, batches = np.random.default_rng(seed), iter(train)
    first = next(batches)
    keys = Fingerprints(first, test)
    if not keys.types:
        raise ValueError(
            "The training and test loaders have no tensor in common, so a leak could not be seen; "
            "give their inputs the same keys."
        )
    sketches = Sketches(chain([first], batches), test, keys, rng)

    def read(batches: Iterable[Batch], side: int) -> list[Array]:
        # In one pass, since the next may have another order or augmentation.
        parts = [(keys(batch), *sketches(batch, side)) for batch in batches]
        return list(map(np.concatenate, zip(*parts, strict=True)))

    (trained, *ours), (tested, *theirs) = read(train, 0), read(test, 1)
    found, oversampled = judge(trained, tested, rng)
    if found.leak:
        return found
    ours[-1], theirs[-1] = levelled(ours[-1], theirs[-1])
    views = zip(
        _samples(ours, trained, tested, are_copies=oversampled and not found.repeated),
        _samples(theirs, tested, trained, are_copies=False),
        strict=True,
    )
    altered = max(twins.unexplained(*view, rng) for view in views)
    return found._replace(leak="altered", altered=altered) if altered else found


def _samples(
    views: list[Array], keys: Keys, others: Keys, *, are_copies: bool
) -> Iterator[twins.Sample]:
    """One side's distinct examples, in each view. Repeats that are copies explain no twin."""
    kinds, first, times = np.unique(keys[:, 0], return_index=True, return_counts=True)
    is_repeated, is_shared = (times > 1) & (not are_copies), np.isin(kinds, others[:, 0])
    return (twins.Sample(view[first], is_repeated, is_shared) for view in views)


def judge(train: Keys, test: Keys, rng: np.random.Generator) -> tuple[Overlap, bool]:
    """From the examples' fingerprints. Also whether the training data's repeats are copies."""
    n, m = len(train), len(test)
    _, first, kinds = np.unique(np.append(train[:, 0], test[:, 0]), True, True)
    trained, tested = (np.bincount(x, minlength=len(first)) for x in (kinds[:n], kinds[n:]))
    shared = int(tested[trained > 0].sum())
    too_shared, too_repeated, oversampled = _beyond_every_split(trained, tested, rng)
    # Copies within the training data explain no match, so there the test data is the yardstick.
    oversampled = oversampled and not _repeats_by_chance(train, shared, rng)
    is_unexplained = oversampled and shared / n > (tested @ (tested - 1)) / (m - 1)
    leak: Leak | None = None
    if too_shared or is_unexplained or _no_coincidence(trained, tested, train[first[first < n]]):
        leak = "shared"
    elif too_repeated and not _repeats_by_chance(test, shared, rng):
        leak = "repeated"
    repeated = m - int((tested > 0).sum()), n - int((trained > 0).sum())
    return Overlap(n, shared, *repeated, leak), oversampled


def _beyond_every_split(trained: Keys, tested: Keys, rng: np.random.Generator) -> list[bool]:
    """Permutation tests of the examples in both parts, the test's repeats and the training data's.

    If all examples are independent draws of one law, this split of them is one more random split.
    `trained` and `tested` count each distinct example. It counts once as shared, however common, so
    that a few common ones hide no leak among the rest.
    """
    total, m = trained + tested, tested.sum()
    recurring = np.repeat(np.arange(len(total)), total * (total > 1))  # no other affects a count

    def counts(in_test: Keys) -> Keys:
        kinds, times = np.unique(in_test, return_counts=True)
        both = (times < total[kinds]).sum()
        repeats = len(in_test) - len(kinds)
        return np.array([both, repeats, -both - repeats])  # the last, up to a constant

    observed = counts(np.repeat(np.arange(len(total)), tested * (total > 1)))
    beyond = np.ones(3, bool)
    for _ in range(_SPLITS):
        k = rng.hypergeometric(len(recurring), total.sum() - len(recurring), m)
        beyond &= observed > counts(rng.choice(recurring, k, replace=False, shuffle=False))
        if not beyond.any():
            break
    return list(map(bool, beyond))


def _repeats_by_chance(keys: Keys, shared: int, rng: np.random.Generator) -> bool:
    """Whether one side is discrete enough to explain its own repeats, whatever the other's law.

    It is if its inputs repeat as often when their two halves are paired anew, which parts copies.
    With nothing `shared` the sides are encoded differently, and it is enough that the halves recur.
    """
    n, halves = len(keys), [np.unique(half, return_inverse=True)[1] for half in keys.T[1:]]
    even, odd = halves
    distinct = np.unique(even * n + odd, return_index=True)[1]
    if not shared and all(np.median(np.bincount(x[distinct])[x[distinct]]) > 1 for x in halves):
        return True
    if max(np.bincount(half).max() for half in halves) > n / 2:  # it would part few
        return False
    shuffles = (even * n + rng.permutation(odd) for _ in range(_SHUFFLES))
    return any(len(np.unique(pairs)) <= len(distinct) for pairs in shuffles)


def _no_coincidence(trained: Keys, tested: Keys, distinct: Keys) -> bool:
    """Whether a test example matches in data too detailed for that, which never repeats itself.

    A permutation test needs about ten matches. Here one will do: the chance of a match is taken as
    the product of the chances that the two halves of the inputs match.
    """
    if ((trained > 1) & (trained <= _RARE)).any():
        return False
    n, chance = len(distinct), 1.0
    is_match = (tested > 0)[trained > 0] & (trained == 1)[trained > 0]
    for keys in distinct.T[1:]:
        _, which, times = np.unique(keys, return_inverse=True, return_counts=True)
        chance *= float(times @ (times - 1) + 2) / max(n * (n - 1), 1)
        is_match &= times[which] == 1  # a short text is less detailed than the rest
    return bool(is_match.any() and n * tested.sum() * chance < _COINCIDENCES)
