"""Whether the test examples repeat the training data, or each other, more than new draws would.

An honest split of discrete data has many such matches, so they are judged against how often the
training data repeats itself.
"""

import math
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

from drotheory.files.audits import Leak
from drotheory.train.audit.fingerprints import Fingerprints, Keys
from drotheory.train.gradients.loaders import Batch

#: An honest split beats them all on one of three counts with a chance of at most 3/1000.
_SPLITS = 999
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


def measure(train: Iterable[Batch], test: list[Batch], seed: int) -> Overlap:
    batches = iter(train)
    first = next(batches)
    keys = Fingerprints(first, test)
    trained, tested = (np.concatenate(list(map(keys, x))) for x in (chain([first], batches), test))
    return judge(trained, tested, np.random.default_rng(seed))


def judge(train: Keys, test: Keys, rng: np.random.Generator) -> Overlap:
    """From the examples' fingerprints."""
    n, m = len(train), len(test)
    _, first, kinds = np.unique(np.append(train[:, 0], test[:, 0]), True, True)
    trained, tested = (np.bincount(x, minlength=len(first)) for x in (kinds[:n], kinds[n:]))
    shared = int(tested[trained > 0].sum())
    too_shared, too_repeated, oversampled = _beyond_every_split(trained, tested, rng)
    # Copies within the training data explain no match, so there the test data is the yardstick.
    is_unexplained = oversampled and shared / n > (tested @ (tested - 1)) / (m - 1)
    leak: Leak | None = None
    if too_shared or is_unexplained or _no_coincidence(trained, tested, train[first[first < n]]):
        leak = "shared"
    elif too_repeated:
        leak = "repeated"
    return Overlap(n, shared, m - int((tested > 0).sum()), n - int((trained > 0).sum()), leak)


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


def _no_coincidence(trained: Keys, tested: Keys, distinct: Keys) -> bool:
    """Whether a test example matches in data too detailed for that, which never repeats itself.

    A permutation test needs about ten matches. Here one will do: the chance of a match is taken as
    the product of the chances that the two halves of the inputs match.
    """
    if not tested[trained == 1].any() or ((trained > 1) & (trained <= _RARE)).any():
        return False
    n = len(distinct)
    halves = (np.unique(keys, return_counts=True)[1] for keys in distinct.T[1:])
    chance = math.prod((times @ (times - 1) + 2) / max(n * (n - 1), 1) for times in halves)
    return bool(n * tested.sum() * chance < _COINCIDENCES)
