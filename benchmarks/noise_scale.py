"""How often the noise scale's interval covers the truth, on laws whose scale is known.

python benchmarks/noise_scale.py [SAMPLES]
"""

import math
import sys
from functools import partial

import numpy as np

from drotheory.simulate.gradient_rows import GradientRows

FALLING = 1 / np.arange(1, 31)
FALLING /= np.linalg.norm(FALLING)


def normal(rng, m):
    return rng.normal(size=(m, 30)) * FALLING


def rare(share, rng, m):
    return normal(rng, m) * (rng.random((m, 1)) < share) / share**0.5


#: Each has mean 0 and tr Σ = 1. The mean is added along the first axis.
LAWS = {
    "normal, d = 1": lambda rng, m: rng.normal(size=(m, 1)),
    "normal, d = 100": lambda rng, m: rng.normal(size=(m, 100)) / 10,
    "normal, falling spectrum": normal,
    "skewed": lambda rng, m: (1 - rng.exponential(size=(m, 30))) * FALLING,
    "5% of examples carry all": partial(rare, 0.05),
    "1% of examples carry all": partial(rare, 0.01),
    "Student, 5 degrees": lambda rng, m: normal(rng, m) * np.sqrt(3 / rng.chisquare(5, (m, 1))),
    "Student, 3 degrees": lambda rng, m: normal(rng, m) * np.sqrt(1 / rng.chisquare(3, (m, 1))),
    "log-normal, σ = 1": lambda rng, m: normal(rng, m) * rng.lognormal(-1, 1, (m, 1)),
}
CASES = [(32, 10), (256, 1), (256, 30), (256, 300), (256, math.inf), (1024, 30)]


def coverage(law, m, scale, samples, rng):
    covered = 0
    for _ in range(samples):
        rows = law(rng, m)
        rows[:, 0] += scale**-0.5
        found = GradientRows(rows).noise_scale()
        covered += found.low <= scale <= found.high
    return covered / samples


if __name__ == "__main__":
    samples, rng = int(sys.argv[1]) if sys.argv[1:] else 400, np.random.default_rng(0)
    print("| law |", " | ".join(f"m = {m}, scale {scale}" for m, scale in CASES), "|")
    for name, law in LAWS.items():
        cells = (f"{coverage(law, m, scale, samples, rng):.1%}" for m, scale in CASES)
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
