"""Linear models fitted by robust gradient descent, as scikit-learn estimators."""

import math
import warnings
from collections.abc import Callable
from numbers import Real
from typing import Self

import numpy as np
from scipy.special import expit, log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from drotheory.arrays import Array
from drotheory.heavytails.influence import SQUARE, influence
from drotheory.heavytails.m_estimate import robust_mean
from drotheory.heavytails.samples import read_delta
from drotheory.heavytails.scales import winsorised_scale
from drotheory.heavytails.stationary import stationary_point
from drotheory.heavytails.whitening import Whitened
from drotheory.weights.scalars import whole_number


class _RobustLinearModel(BaseEstimator):  # type: ignore[misc]
    """What the two share: an example's gradient is its residuals times its inputs."""

    rho: str
    scale: str | float | None
    delta: float
    alpha: float
    fit_intercept: bool
    max_iter: int
    tol: float

    def _whiten(self, X: Array) -> Whitened:
        for name, value in ("alpha", self.alpha), ("tol", self.tol):
            if not (isinstance(value, Real) and 0 <= value < math.inf):
                raise ValueError(f"{name} is {value!r}; pass a finite number that is at least 0.")
        if not isinstance(self.fit_intercept, bool | np.bool_):
            raise ValueError(f"fit_intercept is {self.fit_intercept!r}; pass True or False.")
        if influence(self.rho) is not SQUARE:
            _refuse_wild_features(X)
        return Whitened.of(X, self.alpha / len(X), bool(self.fit_intercept))

    def _gradient(self, data: Whitened, residuals: Array, w: Array) -> Array:
        """For residuals of outputs × n and weights of outputs × d. The penalty is known exactly."""
        G = np.multiply(residuals[:, None], data.inputs.T, order="C")
        scale = "chi" if self.scale is None else self.scale
        mean = robust_mean(G, axis=-1, delta=self.delta, rho=self.rho, scale=scale)
        # A coordinate-wise mean can leave the inputs' span, and no weights could cancel that part.
        return mean @ data.span + w @ data.penalty

    def _descend(self, gradient: Callable[[Array], Array], start: Array, unit: float = 1) -> Array:
        steps = whole_number(self.max_iter, "max_iter")
        w, self.n_iter_, converged = stationary_point(gradient, start, self.tol * unit, steps)
        if not converged:
            message = (
                f"The robust gradient is still above tol after {steps} steps; "
                "raise max_iter, tol or alpha, or use a smooth rho with scale='variance'."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return w

    def _scores(self, X: Array) -> Array:
        check_is_fitted(self, "coef_")
        return validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_


def _refuse_wild_features(X: Array) -> None:
    """Whitening would shrink the rest of such a column to nothing, and its coefficient to 0."""
    for j, x in enumerate(X.T):
        distances = abs(x - np.median(x))
        if np.count_nonzero(distances) >= 20 and distances.max() > 100 * winsorised_scale(x, 0.05):
            i = distances.argmax()
            raise ValueError(
                f"X[{i}, {j}] is {x[i]:.6g}, so far from the rest of its column that the fit would "
                "ignore that feature; mend the entry, or clip or transform the column."
            )


class RobustRegressor(RegressorMixin, _RobustLinearModel):  # type: ignore[misc]
    """Least squares, with `robust_mean(…, delta, rho, scale)` for the mean of the gradients.

    The features need no scaling, and there is no step to tune. `alpha` is `Ridge`'s, on the
    standardised features. Descent stops when no entry of the gradient, in whitened coordinates,
    exceeds `tol` times the targets' spread. Fitting sets `coef_`, `intercept_` and `n_iter_`.

    `scale=None` is "chi", on residuals that are cut off at the targets' winsorised scale. So a few
    wild targets cannot move the fit.

    `rho="square"` is plain descent, and a numeric `scale` is in the units of the residuals.
    Features must be dense, and may be linearly dependent. They are whitened by the ordinary
    covariance, so a wild one is refused: over 100 times its column's winsorised scale from the
    median, where 20 or more entries are off the median. Steps have Barzilai and Borwein's sizes,
    and each holds every example's gradient. There are no sample weights.

    >>> model = RobustRegressor().fit([[0], [1000], [2000], [3000]], [1, 3, 5, 7])
    >>> model.predict([[4000]]).round(3)
    array([9.])
    """

    def __init__(
        self,
        *,
        rho: str = "logcosh",
        scale: str | float | None = None,
        delta: float = 0.05,
        alpha: float = 0.0,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float = 1e-6,
    ) -> None:
        self.rho, self.scale, self.delta, self.alpha = rho, scale, delta, alpha
        self.fit_intercept, self.max_iter, self.tol = fit_intercept, max_iter, tol

    def fit(self, X: Array, y: Array) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        data, y = self._whiten(X), y.astype(np.float64)
        level = np.median(y) if self.fit_intercept else 0.0
        y = y - level
        cap = self._cap(y)
        w = self._descend(
            lambda w: self._gradient(data, (w @ data.inputs.T - y).clip(-cap, cap), w),
            np.zeros((1, data.inputs.shape[1])),
            unit=np.median(abs(y)) or abs(y).clip(0, cap).mean(),
        )
        slopes, intercepts = data.coefficients(w)
        self.coef_, self.intercept_ = slopes[0], float(intercepts[0] + level)
        return self

    def predict(self, X: Array) -> Array:
        return self._scores(X)

    def _cap(self, y: Array) -> float:
        """From the targets: the residuals' own scale would vanish once most of them were fitted."""
        if self.scale is not None or influence(self.rho) is SQUARE:
            return math.inf
        return float(abs(np.median(y))) + winsorised_scale(y, read_delta(self.delta))


class RobustClassifier(ClassifierMixin, _RobustLinearModel):  # type: ignore[misc]
    """Logistic regression, with `robust_mean(…, delta, rho, scale)` for the mean of the gradients.

    More than two classes share a softmax. `alpha` is `LogisticRegression`'s 1/C, on the
    standardised features. Fitting sets `classes_`, `coef_`, `intercept_` and `n_iter_`.

    No label can be wild, as residuals are within ±1. So the scale is the variance's: a winsorised
    one would take a rare class for outliers.

    >>> model = RobustClassifier().fit([[0], [1000], [2000], [3000]], ["a", "a", "b", "b"])
    >>> print(*model.predict([[500], [2500]]))
    a b
    """

    def __init__(
        self,
        *,
        rho: str = "logcosh",
        scale: str | float = "variance",
        delta: float = 0.05,
        alpha: float = 1.0,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float = 1e-5,
    ) -> None:
        self.rho, self.scale, self.delta, self.alpha = rho, scale, delta, alpha
        self.fit_intercept, self.max_iter, self.tol = fit_intercept, max_iter, tol

    def fit(self, X: Array, y: Array) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        k = len(self.classes_)
        if k == 1:
            raise ValueError("y has only one class; pass examples of at least two.")
        data, indicators = self._whiten(X), labels == np.arange(k)[:, None]

        def binary(w: Array) -> Array:
            return self._gradient(data, expit(w @ data.inputs.T) - labels, w)

        def multiclass(w: Array) -> Array:
            g = self._gradient(data, softmax(w @ data.inputs.T, axis=0) - indicators, w)
            # Unlike plain means, robust ones need not sum to 0 over the classes. What is left
            # over changes no probability, and would make the intercepts drift for ever.
            return g - g.mean(0)

        start = np.zeros((1 if k == 2 else k, data.inputs.shape[1]))
        w = self._descend(binary if k == 2 else multiclass, start)
        self.coef_, self.intercept_ = data.coefficients(w)
        return self

    def decision_function(self, X: Array) -> Array:
        """A score for each class, or with two classes the log-odds of the second."""
        scores = self._scores(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_log_proba(self, X: Array) -> Array:
        return log_softmax(self._logits(X), axis=1)

    def predict_proba(self, X: Array) -> Array:
        return softmax(self._logits(X), axis=1)

    def predict(self, X: Array) -> Array:
        likeliest = self._logits(X).argmax(1)
        return self.classes_[likeliest]

    def _logits(self, X: Array) -> Array:
        scores = self._scores(X)
        return np.pad(scores, ((0, 0), (len(self.classes_) - scores.shape[1], 0)))
