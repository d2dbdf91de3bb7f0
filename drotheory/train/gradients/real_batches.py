"""The other side of Theorem 1: gradients of real batches, by ordinary backward passes."""

import numpy as np
import torch
from numpy.typing import NDArray

from drotheory.simulate.batches import shuffled
from drotheory.train.device import full_float32
from drotheory.train.gradients.loaders import Loader, Pool, subsample
from drotheory.train.gradients.model_state import preserved, seed_draws
from drotheory.train.gradients.objective import Mode, Objective


def squared_updates(
    objective: Objective, mode: Mode, pool: Pool, k: int, draws: int, rng: np.random.Generator
) -> NDArray[np.float64]:
    """‖mean gradient‖² of `draws` uniform batches of k."""
    if mode.is_coupled and len(pool.batches) > 1:
        raise ValueError(
            "Batch statistics and shared noise need a batch's examples in one pass, and these "
            "differ in shape; pad them all to one length, or pass training=False."
        )
    batches = shuffled(len(pool), k, draws, rng)
    with objective.using(mode):
        steps = (objective.mean_gradient(pool.take(i)) for i in batches)
        return np.array([float(step.square().sum()) for step in steps])


class Sampler:
    """A model and its m examples, for as long as both stay what they were."""

    def __init__(self, objective: Objective, mode: Mode, loader: Loader, m: int) -> None:
        self._objective, self._mode, self._loader, self._m = objective, mode, loader, m
        self._state = self._fingerprint()

    @full_float32()
    def __call__(self, k: int, draws: int, seed: int) -> NDArray[np.float64]:
        if self._fingerprint() != self._state:
            raise ValueError(
                "The model has changed since these statistics were taken; "
                "sample before training goes on, or call gradient_statistics again."
            )
        rng = np.random.default_rng(seed)
        with preserved(self._objective.model, self._objective.device):
            seed_draws(self._objective.device, rng.spawn(1)[0])
            pool = subsample(self._loader.again(self._m), draws * k, rng)
            return squared_updates(self._objective, self._mode, pool, k, draws, rng)

    def _fingerprint(self) -> str:
        """As text, in which NaN equals itself."""
        model = self._objective.model
        tensors = (t.detach().to_dense().float() for t in (*model.parameters(), *model.buffers()))
        return repr([torch.stack([t.sum(), t.norm()]).tolist() for t in tensors])
