"""Theorem 1 at one checkpoint: the formula, and the gradients of real batches."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from drotheory.arrays import Array
from drotheory.files import audits
from drotheory.simulate.noise_scale import noise_scale
from drotheory.train.audit.options import Options
from drotheory.train.audit.subject import Subject
from drotheory.train.gradients.loaders import Pool
from drotheory.train.gradients.model_state import seed_draws
from drotheory.train.gradients.modes import Modes, modes_of
from drotheory.train.gradients.objective import Mode, Objective
from drotheory.train.gradients.real_batches import squared_updates
from drotheory.train.gradients.sketches import Sketches
from drotheory.train.gradients.statistics import GradientStatistics, statistics_of

_BATCH_SIZES = (1, 4, 16, 64, 256)


def measure(
    subject: Subject, sample: Pool, few: Pool, options: Options, rng: np.random.Generator
) -> audits.Gradients:
    """The ratio and the noise scale on the sample, and updates on a few of its examples."""
    objective, m, sketches = subject.objective, len(few), Sketches()
    seed_draws(objective.device, rng.spawn(1)[0])
    modes = modes_of(objective, few.batches[0], subject.training, subject.augment)
    with objective.using(modes.separate):
        whole = statistics_of(objective, sample.batches, sketches)
        if not math.isfinite(whole.mean_squared_norm):
            raise ValueError(
                "An example's gradient is NaN or infinite, though its loss is finite; "
                "look for a root, logarithm or division at 0, or an overflow in half precision."
            )
        passes = [whole] if m == whole.m else []
        while len(passes) < (options.passes if modes.is_noisy else 1):
            passes.append(statistics_of(objective, few.batches))
    comparison = _Comparison(objective, modes, few, passes, options.passes, rng)
    second, first = whole.mean_squared_norm, whole.squared_norm_of_mean
    return {
        "examples": whole.m,
        "mean_squared_norm": second,
        "squared_norm_of_mean": first,
        "ratio": second / first if first > 0 else None,
        "noise_scale": noise_scale(second, first, sketches.groups(), 0.95).to_dict(),
        "step": {
            "training": bool(modes.real.training),
            "noisy": modes.is_noisy,
            "coupled": modes.real.is_coupled,
            "shared": modes.separate.is_shared,
        },
        "update_examples": m,
        "updates": [comparison.at(k) for k in _BATCH_SIZES if k < m],
        "full_batch": comparison.at(m),
    }


@dataclass(frozen=True)
class _Comparison:
    objective: Objective
    modes: Modes
    few: Pool
    #: The statistics of the few, for each draw of the noise.
    passes: list[GradientStatistics]
    shuffles: int
    rng: np.random.Generator

    def at(self, k: int) -> audits.Update:
        predicted = _student(np.array([x.expected_squared_update(k) for x in self.passes]))
        sampled, batches = self._sampled(self.modes.separate, k)
        update: audits.Update = {
            "k": k,
            "predicted": predicted["value"],
            "sampled": sampled,
            "batches": batches,
        }
        if self.modes.is_noisy:
            update["predicted_within"] = predicted["high"] - predicted["value"]
        # Batch statistics need several examples, and of one shape.
        if self.modes.real.is_coupled and k > 1 and len(self.few.batches) == 1:
            update["coupled"], _ = self._sampled(self.modes.real, k)
        return update

    def _sampled(self, mode: Mode, k: int) -> tuple[audits.Interval, int]:
        m, is_noisy = len(self.few), self.modes.is_noisy
        # Without noise, one shuffle of single examples, or of all at once, is every batch there is.
        shuffles = 1 if k == 1 or (k == m and not is_noisy) else self.shuffles
        found = squared_updates(self.objective, mode, self.few, k, shuffles * (m // k), self.rng)
        means = found if k == 1 and is_noisy else found.reshape(shuffles, -1).mean(1)
        return _student(means), len(found)


def _student(means: Array) -> audits.Interval:
    n, value = len(means), float(np.mean(means))
    half = float(stdtrit(n - 1, 0.975) * np.std(means, ddof=1) / np.sqrt(n)) if n > 1 else 0.0
    return {"value": value, "low": max(value - half, 0.0), "high": value + half}
