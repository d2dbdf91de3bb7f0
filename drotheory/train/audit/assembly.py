"""The order of work in an audit."""

import math
from collections.abc import Callable
from dataclasses import asdict, replace
from itertools import count
from typing import Any

import numpy as np
import torch

from drotheory.arrays import Array
from drotheory.complexity import rademacher
from drotheory.files import audits
from drotheory.train.audit import (
    constants,
    entries,
    estimated,
    losses,
    overlap,
    robust,
    signs,
    updates,
)
from drotheory.train.audit.options import Options
from drotheory.train.audit.subject import Subject
from drotheory.train.device import full_float32
from drotheory.train.gradients.loaders import Batch, Pool, subsample
from drotheory.weights import LpBall

_SETS = 6

#: Told what has just been done, how many steps are done, and how many there are.
Progress = Callable[[str, int, int], object]


@full_float32()
def audit(subject: Subject, options: Options, progress: Progress | None) -> audits.Audit:
    if subject.errors is not None:  # they have no gradient to fit signs by
        options = replace(options, sign_steps=0)
    with subject.lent():
        torch.default_generator.manual_seed(options.seed)  # which a loader shuffles by
        subject.load(list(subject.checkpoints)[-1])
        with subject.objective.reading(subject.train):
            return _measured(subject, options, progress or (lambda *_: None))


def _measured(subject: Subject, options: Options, progress: Progress) -> audits.Audit:
    objective, epochs = subject.objective, list(subject.checkpoints)
    rng, axis = np.random.default_rng(options.seed), subject.about.get("axis", "epoch")
    test = list(subject.test)  # held, so that every checkpoint meets it in one order
    m = sum(map(len, test))
    sample = subsample(subject.train, options.examples, rng)
    if min(m, len(sample)) < 2:
        raise ValueError("An audit needs at least 2 training examples and 2 test examples.")
    few = subsample(sample.batches, options.update_examples, rng)
    batch_size = subject.batch_size or objective.pass_size
    sizes = signs.sizes(min(options.sign_examples, m)) if options.sign_steps else []
    steps, total = count(1), 2 * len(epochs) + _SETS + len(sizes) + 2

    def done(what: str, result: Any) -> Any:
        progress(what, next(steps), total)
        return result

    rows = [done(f"losses at {axis} {e}", losses.measure(subject, e, test)) for e in epochs]
    bounded, own = (
        losses.Losses(*map(np.array, zip(*x, strict=True))) for x in zip(*rows, strict=True)
    )
    sets = {
        name: done(f"bounds over {entry['label']}", entry)
        for name, entry in robust.measure(subject, bounded, own, batch_size, options)
    }
    gradients = []
    for epoch in epochs:
        subject.load(epoch)
        found = updates.measure(subject, sample, few, options, rng)
        gradients.append(done(f"gradients at {axis} {epoch}", found))
    unit = subject.bounded.unit(torch.as_tensor(own.test)).numpy()
    fits = [
        done(f"random signs on {n} examples", _sign_fit(subject, test, unit, n, options, rng))
        for n in sizes
    ]
    estimates = _estimates(subject, few, batch_size, sets["linf"], m, options.delta)
    done("the constants of Theorems 2 and 5", None)
    matches = done("test examples that repeat", overlap.measure(subject.train, test, options.seed))
    run: Any = {
        **subject.about,
        "batch_size": batch_size,
        "parameters": sum(p.numel() for p in objective.theta.values()),
        "train_size": matches.train_size,
        "test_size": m,
        "shared_examples": matches.shared,
        "altered_examples": matches.altered,
        "repeated_examples": matches.repeated,
        "repeated_in_training": matches.repeated_in_training,
        "leak": matches.leak,
        "checkpoints_planned": subject.hypotheses,
    }
    record: audits.Audit = {
        "format": audits.FORMAT,
        "run": run,
        "options": {key: float(x) for key, x in asdict(options).items() if key != "wsgd"},
        "loss": subject.bounded.name,
        "loss_range": [subject.bounded.low, subject.bounded.high],
        "epochs": epochs,
        "gradients": gradients,
        "sets": sets,
        "signs": fits,
        "estimates": estimates,
    }
    return audits.without_void_bounds(record)


def _sign_fit(
    subject: Subject,
    test: list[Batch],
    unit: Array,
    n: int,
    options: Options,
    rng: np.random.Generator,
) -> audits.SignFit:
    few, delta = subsample(test, n, rng), options.delta
    checkpoints = rademacher(unit[:, few.places], None, options.draws, options.seed, 1 - delta)
    network = signs.lower_estimate(
        subject.objective, subject.bounded, few, steps=options.sign_steps, delta=delta, rng=rng
    )
    return {"examples": n, "network": network, "checkpoints": entries.interval(checkpoints)}


def _estimates(
    subject: Subject, few: Pool, batch_size: int, ball: audits.Set, m: int, delta: float
) -> dict[str, audits.Estimated]:
    if subject.errors is not None or not (L := constants.lipschitz(subject, few)) > 0:
        return {}  # as for a 0-1 loss, which is flat wherever it is seen and yet not Lipschitz
    found = {}
    if theorem_2 := estimated.theorem_2(subject, few, min(batch_size, len(few)), L):
        found["theorem_2"] = theorem_2
    theta, bounded = constants.position(subject.objective), subject.bounded
    c = min((ball["bounds"]["held_out"][-1]["value"] - bounded.low) / bounded.width, 1.0)
    found["theorem_5"] = estimated.theorem_5(
        LpBall(m, math.inf), c=c, r=float(theta.norm()), L=L, d=len(theta), delta=delta
    )
    return found
