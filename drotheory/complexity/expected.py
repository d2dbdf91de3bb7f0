"""The Rademacher complexity in expectation over samples."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from drotheory.complexity.estimate import Estimate
from drotheory.complexity.inputs import as_floats, read_losses, require_bounded, size
from drotheory.complexity.monte_carlo import Progress, check_options, summarise
from drotheory.complexity.suprema import supremum
from drotheory.complexity.tails import sample_tails
from drotheory.weights import Risk, WeightSet
from drotheory.weights.scalars import whole_number


def expected_rademacher(
    sample: Callable[[np.random.Generator], Any],
    P: WeightSet | Risk | None = None,
    *,
    bound: float,
    samples: int = 200,
    draws: int = 16,
    seed: int = 0,
    confidence: float = 0.95,
    progress: Progress | None = None,
) -> Estimate:
    """The mean of `rademacher` over fresh samples, each with its own `draws` of the signs.

    `sample(rng)` gives the losses of a fixed class on m independent examples, all within ±bound.
    The interval allows for both kinds of randomness, and the result's `draws` counts samples.

    >>> coins = lambda rng: rng.integers(0, 2, (8, 50))
    >>> result = expected_rademacher(coins, bound=1)
    >>> 0.07 < result.low < result.high < 0.13
    True
    """
    if not callable(sample):
        raise ValueError("sample is not a function; pass one from a NumPy Generator to losses.")
    check_options(whole_number(draws, "draws"), seed, confidence, progress)
    bound, values = float(size(bound, "bound")), np.empty(whole_number(samples, "samples"))
    for_examples, for_signs = np.random.default_rng(seed).spawn(2)
    shape = None
    for i in range(samples):
        losses, sized = read_losses(sample(for_examples), P)
        losses = as_floats(losses, "losses", sized)
        shape = shape or losses.shape
        if losses.shape != shape:
            raise ValueError(
                f"sample gave shape {shape} and then {losses.shape}; keep the class and m fixed."
            )
        require_bounded(losses, bound)
        values[i] = supremum(losses, sized, draws).sample(for_signs, draws).mean()
        if progress:
            progress(i + 1, samples)
    m = losses.shape[1]
    return replace(summarise(values, sample_tails(bound, sized, m), confidence), m=m, P=sized)
