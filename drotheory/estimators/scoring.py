"""Scoring any model by a risk of its held-out losses."""

from typing import Any, Literal

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.metadata_routing import MetadataRequest
from sklearn.utils.validation import check_consistent_length, column_or_1d

from drotheory.arrays import Array
from drotheory.weights import Risk, robust_loss
from drotheory.weights.examples import require_order_of


class RiskScorer:
    """Minus the risk of a model's losses, as `scoring` for GridSearchCV or cross_val_score.

    The loss is the logistic one for a classifier, and otherwise half the squared error. With
    `loss="error"` it is 1 for a wrong prediction and 0 for a right one. With scikit-learn's
    metadata routing on, it takes `groups` and `sample_weight`.

    >>> from sklearn.dummy import DummyRegressor
    >>> from drotheory import CVaR
    >>> X, y = [[0], [0], [0]], [0, 0, 3]
    >>> RiskScorer(CVaR(0))(DummyRegressor().fit(X, y), X, y)
    -2.0
    """

    def __init__(self, risk: Risk, loss: Literal["training", "error"] = "training") -> None:
        if not isinstance(risk, Risk):
            raise ValueError(f"risk is {risk!r}; pass one of any size, such as CVaR(alpha).")
        if loss not in ("training", "error"):
            raise ValueError(f"loss is {loss!r}; pass 'training' or 'error'.")
        self.risk, self.loss = risk, loss

    def __call__(
        self, estimator: Any, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> float:
        require_order_of(X, "X", sample_weight=sample_weight, groups=groups)
        losses = (self.errors if self.loss == "error" else self.losses)(estimator, X, y)
        return -float(robust_loss(losses, self.risk, sample_weight=sample_weight, groups=groups))

    @staticmethod
    def errors(estimator: Any, X: Any, y: Any) -> Array:
        """Whether each prediction is wrong. As bools, they get `held_out`'s exact bound."""
        if not is_classifier(estimator):
            raise ValueError(f"{type(estimator).__name__} is no classifier, so it has no errors.")
        check_consistent_length(X, y)
        return column_or_1d(estimator.predict(X)) != column_or_1d(y)

    @staticmethod
    def losses(estimator: Any, X: Any, y: Any) -> Array:
        """Each example's loss. A chance of 0, as for a class never seen, costs 708, not ∞."""
        y = column_or_1d(y)
        check_consistent_length(X, y)
        if not is_classifier(estimator):
            return (column_or_1d(estimator.predict(X)).astype(float) - y.astype(float)) ** 2 / 2
        if not hasattr(estimator, "predict_proba"):
            raise ValueError(
                f"{type(estimator).__name__} gives no probabilities, which the logistic loss "
                "needs; pass loss='error', or wrap it in CalibratedClassifierCV."
            )
        chances = (estimator.predict_proba(X) * (y[:, None] == estimator.classes_)).sum(1)
        return -np.log(chances.astype(float).clip(np.finfo(float).smallest_normal, 1))

    def get_metadata_routing(self) -> Any:
        request = MetadataRequest(owner=type(self).__name__)
        for name in ("sample_weight", "groups"):
            request.score.add_request(param=name, alias=True)
        return request

    def _accept_sample_weight(self) -> bool:
        """scikit-learn asks this of each scorer in a dict, when metadata routing is off."""
        return True

    def __repr__(self) -> str:
        loss = "" if self.loss == "training" else f", loss={self.loss!r}"
        return f"RiskScorer({self.risk!r}{loss})"
