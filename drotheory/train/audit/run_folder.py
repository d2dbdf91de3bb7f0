"""The audit of a folder that `drotheory train` wrote."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from drotheory.train.audit.assembly import Progress, audit
from drotheory.train.audit.errors import certifying_errors, misclassified
from drotheory.train.audit.options import Options
from drotheory.train.audit.result import Audit
from drotheory.train.audit.subject import Bounded, Subject
from drotheory.train.gradients.loaders import Loader
from drotheory.train.gradients.objective import Objective
from drotheory.train.run import Run
from drotheory.train.runs.batches import Examples, Normaliser, augmented
from drotheory.train.runs.evaluation import cross_entropy

#: It is smooth, and ranks examples as the cross-entropy does.
MISSED = Bounded("1 − p(label)", 0.0, 1.0, lambda entropy: -torch.expm1(-entropy.clamp(min=0)))


def audit_run(
    run: Run,
    options: Options,
    *,
    device: torch.device,
    source: str | None = None,
    errors: bool = False,
    progress: Progress | None = None,
) -> Audit:
    """Measure every kept checkpoint of a run. Nothing in its folder is changed."""
    settings, objective = run.settings, Objective(run.model().to(device), cross_entropy)
    epochs, (train, test) = run.checkpoints, run.data(source)
    subject = Subject(
        objective=objective,
        bounded=MISSED,
        train=Loader(*train),
        test=Loader(*test),
        checkpoints={epoch: partial(_state, run, epoch) for epoch in epochs},
        hypotheses=len(settings.kept_epochs),
        stored=run.losses,
        augment=partial(_augmented, run) if settings.pad or settings.flip else None,
        batch_size=settings.batch_size,
        learning_rate=settings.rate(epochs[-1]),
        about={
            "name": run.folder.resolve().name,
            "data": Path(settings.data).name,  # a record is for sharing, and a path is private
            "model": settings.model,
            "method": settings.method,
            "epochs_done": len(run.metrics),
            "epochs_planned": settings.epochs,
        },
    )
    if errors:
        subject = certifying_errors(subject, misclassified)
    return Audit(audit(subject, replace(options, wsgd=options.wsgd or settings.wsgd), progress))


def _augmented(run: Run, inputs: Tensor) -> Tensor:
    """New crops and flips of normalised images. Training pads with black before it normalises."""
    black = Normaliser(run.mean, run.std, inputs.device)(inputs.new_zeros(inputs.shape[1:]))
    images = Examples(inputs - black, torch.arange(len(inputs), device=inputs.device))
    shuffled, order = augmented(images, run.settings, epoch=int(torch.randint(2**31, ())))
    return shuffled[order.argsort()].contiguous() + black


def _state(run: Run, epoch: int) -> dict[str, Any]:
    return run.model(epoch).state_dict()
