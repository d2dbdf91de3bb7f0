"""How often the audit's check for leaks withholds a certificate, with and without altered copies.

`leaks.py TRIALS PATTERN COPIES...` picks rows and columns. No copies is an honest split.
"""

import re
import sys
from collections import Counter

import numpy as np
import torch
from scipy import ndimage
from sklearn.datasets import load_digits

from drotheory.train.audit import overlap
from drotheory.train.gradients.loaders import Loader

N, M = 1000, 600
DIGITS = load_digits().images[:, None] / 16


def normal(*shape):
    return lambda rng, k: rng.normal(size=(k, *shape))


def survey(questions):
    return lambda rng, k: rng.choice(4, (k, questions), p=[0.4, 0.3, 0.2, 0.1]) / 3


def correlated(rng, k):
    return (rng.normal(size=(k, 1)) + rng.normal(size=(k, 8))).round().clip(-1, 2) / 3


def clusters(count):
    def draw(rng, k):
        labels = np.unique(rng.integers(count, size=k), return_inverse=True)[1]
        return rng.normal(size=(k, 20))[labels] + 0.01 * rng.normal(size=(k, 20))

    return draw


def table(rng, k):
    return np.hstack([rng.lognormal([10, 3, 0, -4], 0.5, (k, 4)), rng.integers(2, size=(k, 4))])


def digits(rng, k):
    return rng.permutation(DIGITS)[:k]


def pictures(rng, k):
    return 0.5 + ndimage.gaussian_filter(rng.normal(size=(k, 3, 16, 16)), (0, 0.7, 1.5, 1.5))


def texts(rng, k):
    return (rng.zipf(1.2, (k, 32)) % 5000 + 2) * (np.arange(32) < rng.integers(3, 33, (k, 1)))


def same(rng, x):
    return x


def noise(size):
    return lambda rng, x: x + size * rng.normal(size=x.shape)


def cropped(pad):
    """Padded with black, cut back at random, and flipped half the time."""

    def alter(rng, x):
        wide, n = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)]), x.shape[-1]
        corners, flips = rng.integers(2 * pad + 1, size=(2, len(x))), rng.choice([1, -1], len(x))
        each = zip(wide, *corners, flips, strict=True)
        return np.array([y[:, i : i + n, j : j + n][..., ::flip] for y, i, j, flip in each])

    return alter


def jittered(rng, x):
    gain, offset = rng.uniform(-0.3, 0.3, (2, len(x), 1, 1, 1))
    return cropped(2)(rng, x) * (1 + gain) + offset


def turned(rng, x):
    angles = rng.uniform(-15, 15, len(x))
    each = zip(x, angles, strict=True)
    return np.array([ndimage.rotate(y, a, (1, 2), False, order=1) for y, a in each])


def masked(rng, x):
    return np.where((rng.random(x.shape) < 0.15) & (x > 0), 1, x)


def standardised(rng, x):
    return (x - x.mean(0)) / (x.std(0) + 1e-9)


#: Each has a law, what the training loader does to its draws, and what the test loader does.
CASES = {
    "2 normal features, rounded to 0.001": (normal(2), same, lambda _, x: x.round(3)),
    "2 normal features, standardised": (normal(2), same, standardised),
    "20 normal features, with noise of 0.3": (normal(20), noise(0.3), same),
    "20 normal features, in a narrower test": (normal(20), same, lambda _, x: 0.8 * x + 0.1),
    "20 normal features, oversampled": (normal(20), lambda _, x: x.repeat(3, 0), noise(0.01)),
    "a table, through float16": (table, same, lambda _, x: (x / 8).astype("f2").astype(float) * 8),
    "a table, standardised": (table, same, standardised),
    "digits": (digits, same, same),
    "digits, with noise of 0.1": (digits, noise(0.1), same),
    "digits, renormalised": (digits, same, lambda _, x: (x - 0.3) / 0.4),
    "digits, cropped and flipped": (digits, cropped(1), same),
    "pictures, through uint8": (pictures, same, lambda _, x: (255 * x.clip(0, 1)).astype("u1")),
    "pictures, cropped, flipped and jittered": (pictures, jittered, same),
    "pictures, turned by up to 15°": (pictures, turned, same),
    "white noise, cropped and flipped": (normal(3, 16, 16), cropped(2), same),
    "texts, masked": (texts, masked, same),
    "texts, without their first token": (texts, same, lambda _, x: x[:, 1:]),
    "300 clusters, with noise in training": (clusters(300), noise(0.1), same),
    "5,000 clusters, with noise in training": (clusters(5000), noise(0.1), same),
    "100,000 clusters": (clusters(100_000), same, same),
    "4 answers, standardised": (survey(4), same, standardised),
    "8 answers, with noise in training": (survey(8), noise(0.02), same),
    "8 answers, with noise in the test": (survey(8), same, noise(0.02)),
    "8 answers, in a narrower test": (survey(8), same, lambda _, x: x.clip(0, 2 / 3)),
    "8 answers, in a broader test": (survey(8), lambda _, x: x.clip(0, 1 / 3), same),
    "8 correlated answers": (correlated, same, same),
    "8 correlated answers, with noise in training": (correlated, noise(0.02), same),
    "8 correlated answers, with noise in the test": (correlated, same, noise(0.02)),
    "8 correlated answers, standardised": (correlated, same, standardised),
    "11 answers, with noise in training": (survey(11), noise(0.02), same),
    "11 answers, standardised": (survey(11), same, standardised),
}


def trial(case, copies, seed, n=N, m=M):
    (law, in_training, in_test), rng = CASES[case], np.random.default_rng(seed)
    x = law(rng, n + m - copies)
    train, test = (
        [(torch.as_tensor(np.ascontiguousarray(part)), None)]
        for part in (in_training(rng, x[:n]), in_test(rng, x[n - copies :]))
    )
    return overlap.measure(Loader(train), list(Loader(test)), seed)


def main(trials=20, pattern="", *copies):
    copies = list(map(int, copies or (0, 10, 30, 100, 300)))
    print("| data |", " | ".join(f"{k} copies" for k in copies), "|")
    for case in filter(re.compile(pattern).search, CASES):
        leaks = [Counter(trial(case, k, seed).leak for seed in range(int(trials))) for k in copies]
        cells = (", ".join(f"{n} {leak}" for leak, n in x.items() if leak) or "0" for x in leaks)
        print(f"| {case} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
