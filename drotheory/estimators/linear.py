"""The estimators: validation, conditioning of the features, and prediction."""

import math
import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from drotheory.arrays import Array
from drotheory.estimators.features import standardised
from drotheory.estimators.losses import Logistic, Loss, Squared
from drotheory.estimators.newton import Solution, minimise
from drotheory.estimators.problem import Problem
from drotheory.weights import ChiSquare, CVaR, Risk, Spectral
from drotheory.weights.examples import (
    beside,
    proportions,
    read_groups,
    read_sample_weight,
    require_order_of,
)
from drotheory.weights.risks.base import Divergence
from drotheory.weights.scalars import real_number, whole_number
from drotheory.weights.weighing import pooling

#: Below this share of alpha, the features' variance can hardly move a prediction.
_FAINT = 1e-3


class _LinearModel(BaseEstimator):  # type: ignore[misc]
    __metadata_request__fit = {"groups": True}  # noqa: RUF012

    def __init__(
        self,
        risk: Risk | None = None,
        alpha: float = 1e-4,
        *,
        fit_intercept: bool = True,
        tol: float = 1e-8,
        max_iter: int = 500,
    ) -> None:
        self.risk, self.alpha, self.fit_intercept = risk, alpha, fit_intercept
        self.tol, self.max_iter = tol, max_iter

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _default_risk(self, problem: Problem) -> Risk:
        """A penalty. Unlike a ball it has no kink where all losses tie, to hold a constant."""
        return ChiSquare(penalty=1)

    def _minimise(self, problem: Problem) -> Solution:
        return minimise(problem, _finite(self.tol, "tol"), whole_number(self.max_iter, "max_iter"))

    def _fit(self, X: Any, loss: Loss, weights: Array, groups: Any) -> tuple[Array, Array]:
        """The coefficients, of shape (d, k), and the intercepts. `loss` is of the kept rows."""
        alpha = _finite(self.alpha, "alpha")
        if not isinstance(self.risk, CVaR | Divergence | Spectral | None):
            raise ValueError(
                f"risk is {self.risk!r}; pass CVaR(alpha), ChiSquare(rho), KL(rho) or Spectral(h)."
            )
        kept = weights > 0
        q, pool = proportions(weights[kept]), None
        X = X if kept.all() else X[kept]
        features, centre, units = standardised(X, alpha, self.fit_intercept)
        if groups is not None:
            pool, q = pooling(
                q, beside(read_groups(groups, len(kept)), None, as_floats=False)[kept]
            )
        spreads = (features**2).sum(0) / features.shape[0]
        offsets = np.append(abs(centre / units), 0) * (spreads > 0)
        ridge = np.append(math.sqrt(alpha) / units, 0)[:, None] ** 2
        problem = Problem(features, offsets, ridge, loss, CVaR(1), q, pool)
        self.risk_ = self._default_risk(problem) if self.risk is None else self.risk
        problem = replace(problem, risk=self.risk_)
        solution = self._minimise(problem)
        self.objective_, self.dual_gap_, self.n_iter_ = (
            solution.objective,
            solution.gap,
            solution.steps,
        )
        self.weights_ = np.zeros(len(kept))
        self.weights_[kept] = solution.p
        if not solution.converged:
            warnings.warn(
                f"After {solution.steps} steps the objective is {solution.objective:.6g}, and may "
                f"be {solution.gap:.2g} above its least; raise max_iter, tol or alpha.",
                ConvergenceWarning,
                stacklevel=3,
            )
        elif 0 < (spread := _spread(spreads[:-1], units)) < math.sqrt(_FAINT * alpha):
            warnings.warn(
                f"The features vary by about {spread:.2g}, so alpha = {alpha:g} holds the model "
                "near a constant; scale them, as StandardScaler does, or lower alpha.",
                UserWarning,
                stacklevel=3,
            )
        elif self.risk is not None and self._is_constant(problem, solution):
            self._suggest_another_risk(problem)
        coefficients = solution.theta[:-1] / units[:, None]
        return coefficients, solution.theta[-1] - centre @ coefficients

    def _is_constant(self, problem: Problem, solution: Solution) -> bool:
        """Whether the intercept alone does as well."""
        scores = problem.features @ solution.theta
        if scores.var(0).max() > max(1e4 * self.tol, 1e-4) * solution.objective:
            return False
        last = {"offsets": problem.offsets[-1:], "ridge": problem.ridge[-1:]}
        alone = self._minimise(replace(problem, features=problem.features[:, -1:], **last))
        return alone.objective - alone.gap <= solution.objective * (1 + 1e-12)

    def _suggest_another_risk(self, problem: Problem) -> None:
        """If the default gives a constant too, the cause is the data or alpha, and not the risk."""
        other = replace(problem, risk=self._default_risk(replace(problem, risk=CVaR(1))))
        if not self._is_constant(other, self._minimise(other)):
            warnings.warn(
                f"Under {problem.risk!r} the best model is a constant, which ignores X: the risk "
                "can put its weight on examples that contradict each other. Under the default, "
                f"{other.risk!r}, it is not.",
                UserWarning,
                stacklevel=4,
            )

    def _scores(self, X: Any) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        return X @ self.coef_.T + self.intercept_


class DRORegressor(RegressorMixin, _LinearModel):  # type: ignore[misc]
    """Minimises risk(½ (y − Xw − b)²) + ½ alpha ‖w‖².

    The default risk is a χ² penalty, priced in the units of the plain fit's losses. `risk_` has it.
    The price is √5 times their root mean square, so the units of y do not matter, and the plain
    fit's worst weights lie within ChiSquare(0.1).

    A fit ends when `dual_gap_`, a bound on how far `objective_` is above its least, is within `tol`
    of it, relatively. `weights_` are the examples' weights that prove the bound.

    A fit also ends at the losses' own rounding. If the gap stays larger after `max_iter` Newton
    steps, a ConvergenceWarning gives it.

    Up to 400 coefficients each step forms the Hessian and whitens it, so the features' offsets,
    dependence and wild entries need no care. Beyond that it takes conjugate gradients, and sparse X
    stays sparse. If they stall, the Hessian is formed after all, up to 5,000 coefficients and 2²⁸
    examples × coefficients. `alpha=0` always needs it, so makes X dense and is refused beyond those
    sizes. If there is then no minimiser, the fit ends within the gap of the infimum.

    The ridge is in the units of X, so scale tiny features first: the fit warns if their total
    variance is under a thousandth of `alpha`. |y| must be below 1e60.

    >>> model = DRORegressor(CVaR(0), alpha=0).fit([[0], [1], [2]], [0, 2, 0])  # the minimax line
    >>> model.predict([[0], [2]]).round(6), round(model.objective_, 6), model.weights_.round(6)
    (array([1., 1.]), 0.5, array([0.25, 0.5 , 0.25]))
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """`sample_weight` and `groups` are as for `robust_loss`."""
        require_order_of(X, "X", sample_weight=sample_weight, groups=groups)
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, y_numeric=True)
        weights = _weights(sample_weight, len(y))
        y = y[weights > 0].astype(np.float64)
        if not abs(y).max() < 1e60:
            raise ValueError(
                "y has entries beyond 1e60, whose losses' variance would overflow; rescale it."
            )
        median = np.quantile(y, 0.5, method="inverted_cdf", weights=weights[weights > 0])
        level = median if self.fit_intercept else 0
        coefficients, intercepts = self._fit(X, Squared(y - level), weights, groups)
        self.coef_, self.intercept_ = coefficients[:, 0], float(intercepts[0] + level)
        return self

    def predict(self, X: Any) -> Array:
        return self._scores(X)

    def _default_risk(self, problem: Problem) -> Risk:
        """At this price, the plain fit's worst weights are within ChiSquare(0.1)."""
        scores = problem.scores(self._minimise(problem).theta)
        losses = problem.means(problem.loss.at(scores))
        price = math.sqrt(5 * problem.q @ losses**2)
        return ChiSquare(penalty=price) if price else CVaR(1)


class DROClassifier(ClassifierMixin, _LinearModel):  # type: ignore[misc]
    """Minimises risk(logistic loss) + ½ alpha ‖w‖², with a softmax for more than two classes.

    The default risk is ChiSquare(penalty=1). The rest is as for `DRORegressor`.

    >>> X, y = [[0], [0], [0], [0]], ["no", "no", "no", "yes"]
    >>> DROClassifier(CVaR(0)).fit(X, y, groups=y).predict_proba([[0]]).round(6)
    array([[0.5, 0.5]])
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """`sample_weight` and `groups` are as for `robust_loss`."""
        require_order_of(X, "X", sample_weight=sample_weight, groups=groups)
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        weights = _weights(sample_weight, len(y))
        classes, codes = np.unique(y[weights > 0], return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"Only one class, {classes[0]}, has any weight; pass two or more.")
        loss = Logistic(codes, len(classes))
        coefficients, intercepts = self._fit(X, loss, weights, groups)
        contrasts = loss.contrasts[1:] if len(classes) == 2 else loss.contrasts
        self.classes_ = classes
        self.coef_, self.intercept_ = contrasts @ coefficients.T, contrasts @ intercepts
        return self

    def decision_function(self, X: Any) -> Array:
        scores = self._scores(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> Array:
        best = self._logits(X).argmax(1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Array:
        return softmax(self._logits(X), axis=1)

    def predict_log_proba(self, X: Any) -> Array:
        return log_softmax(self._logits(X), axis=1)

    def _logits(self, X: Any) -> Array:
        scores = self._scores(X)
        return np.hstack([np.zeros_like(scores), scores]) if len(self.classes_) == 2 else scores


def _spread(squares: Array, units: Array) -> float:
    """The root mean square of the examples' distances from their centre."""
    return math.hypot(*(np.sqrt(squares) * units).tolist())


def _weights(sample_weight: Any, n: int) -> Array:
    weights = read_sample_weight(sample_weight, n)
    return np.ones(n) if weights is None else beside(weights, None)


def _finite(x: Any, name: str) -> float:
    if not 0 <= real_number(x, name) < math.inf:
        raise ValueError(f"{name} is {x}; pass a finite number that is at least 0.")
    return float(x)
