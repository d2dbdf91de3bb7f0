"""All that the audit says of one weight set, from the per-example losses alone."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from drotheory.bounds.rules import Method
from drotheory.files import audits
from drotheory.train.audit import entries, gaps, guarantees, sets
from drotheory.train.audit.losses import Losses
from drotheory.train.audit.options import Options
from drotheory.train.audit.subject import Subject
from drotheory.weights import WeightSet, robust_loss

_SIGNED = (
    "has negative weights, so its robust loss can fall as a loss rises, "
    "and there is no vanishing bound"
)


def measure(
    subject: Subject, bounded: Losses, own: Losses, batch_size: int, options: Options
) -> Iterator[tuple[str, audits.Set]]:
    """Each set's entry in turn, from the bounded losses and the model's own."""
    low, width = subject.bounded.low, subject.bounded.width
    test = np.clip((bounded.test - low) / width, 0, 1)
    delta, draws, seed = options.delta, options.draws, options.seed
    named = sets.weight_sets(test.shape[1], batch_size, options.level, options.wsgd)
    nets = guarantees.nets(test)
    complexity = partial(guarantees.complexity, test, delta=delta, draws=draws, seed=seed)
    plain = complexity(named["mean"][1])
    rng, rest = np.random.default_rng(seed), (1 - guarantees.SAMPLING_SHARE) * delta
    method: Method = "band" if subject.errors is None else "binomial"
    for name, (label, P) in named.items():
        sampled = plain if name == "mean" else complexity(P)
        covered = guarantees.theorem_4(nets, P)
        found = guarantees.vanishing(
            test, P, plain=plain, hypotheses=subject.hypotheses, delta=delta, method=method
        ) | {
            "theorem_3": guarantees.theorem_3(test, P, complexity=sampled.high, delta=rest),
            "theorem_3_by_4": guarantees.theorem_3(test, P, complexity=covered.value, delta=delta),
        }
        loss = _robust(bounded, P)
        entry: audits.Set = {
            "label": label,
            "loss": loss,
            "resampling_gap": gaps.resampling_gap(
                bounded.test, P, delta=delta, draws=draws, rng=rng
            ),
            "train_test_gap": np.subtract(loss["test"], loss["train"]).tolist(),
            "complexity": entries.interval(sampled, width),
            "theorem_4": entries.bound(covered, width),
            "bounds": {
                key: [entries.bound(bound, width, low) for bound in along]
                for key, along in found.items()
            },
            "note": None if P.nonnegative else f"{label} {_SIGNED}.",
        }
        entry["cross_entropy" if subject.stored else "unclipped"] = _robust(own, P)
        yield name, entry


def _robust(losses: Losses, P: WeightSet) -> audits.Losses:
    train, test = (robust_loss(x, P).tolist() for x in losses)
    return {"train": train, "test": test}
