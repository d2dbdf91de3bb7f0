"""Theorems 2 and 5 at estimated constants, with the premises that nobody checked."""

import numpy as np

from drotheory import bounds
from drotheory.bounds.arguments import Form
from drotheory.complexity import log_covering_of_ball
from drotheory.files import audits
from drotheory.train.audit import constants, entries
from drotheory.train.audit.subject import Subject
from drotheory.train.gradients.loaders import Pool
from drotheory.weights import TopK, WeightSet, robust_loss

_FORMS: tuple[Form, ...] = ("sharper", "printed")
_LIPSCHITZ = "The loss is L-Lipschitz everywhere. L is only the longest gradient seen."
_THEOREM_2 = [
    _LIPSCHITZ,
    "The run stays in the ball for ever. B is only the distance between the last two checkpoints.",
    "The ball holds a minimum of the mean loss and of every batch's. Both come from line searches.",
    "Every batch's loss is μ-strongly convex there. μ is only the least curvature on one segment.",
    "The run is plain SGD at a constant rate on this loss, and not on the unbounded one.",
]
_THEOREM_5 = [
    _LIPSCHITZ,
    "c and r are fixed before the sample. Here they are the last checkpoint's bound and norm.",
]


def theorem_2(subject: Subject, examples: Pool, k: int, L: float) -> audits.Estimated | None:
    """In the ball about the last checkpoint that reaches the one before, if there is one."""
    objective, m = subject.objective, len(examples)
    positions = []
    for checkpoint in list(subject.checkpoints)[-2:]:
        subject.load(checkpoint)
        positions.append(constants.position(objective))
    if not (B := float((positions[-1] - positions[0]).norm())):
        return None
    losses = subject.bounded.unit(objective.losses(examples.batches)).numpy()
    # The theorem's δ covers every batch, and the one with the largest losses is the likely worst.
    batches = list(map(examples.take, np.argsort(-losses)[: m // k * k].reshape(-1, k)))
    minimum, *least = (constants.least_loss(subject, B, x) for x in [examples.batches, *batches])
    mu = constants.curvature(subject, positions[0], batches)
    known = {"radius": B, "lipschitz": L, "excess": max(0.0, max(least) - minimum)}
    found = {"sharper": bounds.theorem_2(minimum, **known, form="sharper")}
    eta, note = subject.learning_rate, None
    if mu <= 0:
        note = "μ ≤ 0: strong convexity fails, so the printed form has no value."
    elif eta is None:
        note = "The printed form needs learning_rate."
    else:
        found["printed"] = bounds.theorem_2(minimum, **known, mu=mu, eta=eta, form="printed")
    return {
        "quantity": f"the training robust loss over P({k}), on {m} examples",
        "measured": float(robust_loss(losses, TopK(m, k))),
        "constants": {"B": B, "L": L, "μ": mu} | ({} if eta is None else {"η": eta}),
        "bounds": {form: entries.bound(bound) for form, bound in found.items()},
        "unchecked": _THEOREM_2,
        "note": note,
    }


def theorem_5(
    P: WeightSet, *, c: float, r: float, L: float, d: int, delta: float
) -> audits.Estimated:
    def entropy(epsilon: float) -> float:
        return log_covering_of_ball(d, r, epsilon)[1]

    found = {
        form: bounds.theorem_5(c, P, lipschitz=L, log_covering=entropy, delta=delta, form=form)
        for form in _FORMS
    }
    return {
        "quantity": "the complexity of networks whose robust loss over the L∞ ball is at most c",
        "measured": None,
        "constants": {"c": c, "r": r, "L": L},
        "bounds": {form: entries.bound(bound) for form, bound in found.items()},
        "unchecked": _THEOREM_5,
        "note": None,
    }
