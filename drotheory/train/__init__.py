"""Training with torch: WSGD, gradient statistics, and runs that can be audited.

`losses` and `gradients` serve a loop of your own. `loop.train` makes a run from `settings` and the
parts in `runs`, and `run.Run` reads it. `audit` and `sweep` build on those.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from drotheory.train.gradients.robust import robust_backward
from drotheory.train.gradients.statistics import gradient_statistics
from drotheory.train.losses.accumulation import accumulate
from drotheory.train.losses.robust_loss import GroupDROLoss, RobustLoss
from drotheory.train.losses.wsgd import WSGDLoss

if TYPE_CHECKING:
    from drotheory.train.audit.own_model import audit_model
    from drotheory.train.loop import train
    from drotheory.train.run import Run
    from drotheory.train.settings import Settings
    from drotheory.train.sweep.plan import step_factor
    from drotheory.train.together import train_together

__all__ = [
    "GroupDROLoss",
    "RobustLoss",
    "Run",
    "Settings",
    "WSGDLoss",
    "accumulate",
    "audit_model",
    "gradient_statistics",
    "robust_backward",
    "step_factor",
    "train",
    "train_together",
]

# These load when first used, so that a loop of one's own needs torch and no more of the extra.
_HOMES = {
    "Run": "run",
    "Settings": "settings",
    "audit_model": "audit.own_model",
    "step_factor": "sweep.plan",
    "train": "loop",
    "train_together": "together",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'drotheory.train' has no attribute {name!r}")
    return getattr(import_module(f"drotheory.train.{_HOMES[name]}"), name)
