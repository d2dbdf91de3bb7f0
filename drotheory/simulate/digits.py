"""Real per-example gradients: a softmax model fitted to scikit-learn's handwritten digits."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax

Floats = NDArray[np.float64]


def softmax_gradients(weights: Floats, inputs: Floats, labels: NDArray[np.int64]) -> Floats:
    """G, d × m: column i is the gradient of example i's cross-entropy in the flattened weights."""
    residuals = softmax(inputs @ weights.T, axis=1) - np.eye(len(weights))[labels]
    return np.asarray(np.einsum("ic,if->icf", residuals, inputs).reshape(len(inputs), -1).T)


def _fitted(inputs: Floats, labels: NDArray[np.int64], ridge: float) -> Floats:
    """Weights near those that minimise the mean cross-entropy + ½ ridge ‖weights‖²."""
    from scipy.optimize import minimize

    targets = np.eye(labels.max() + 1)[labels]

    def objective(flat: Floats) -> tuple[float, Floats]:
        logs = log_softmax(inputs @ flat.reshape(-1, inputs.shape[1]).T, axis=1)
        gradient = ((np.exp(logs) - targets).T @ inputs).ravel() / len(inputs) + ridge * flat
        return ridge * flat @ flat / 2 - (targets * logs).sum() / len(inputs), gradient

    start, options = np.zeros(targets.shape[1] * inputs.shape[1]), {"gtol": 1e-4, "ftol": 0}
    found = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    return np.asarray(found.x).reshape(-1, inputs.shape[1])


@cache
def digits_gradients() -> Floats:
    """G, 650 × 1797, at the fitted model. Weight decay keeps the mean gradient from being 0."""
    from sklearn.datasets import load_digits

    pixels, labels = load_digits(return_X_y=True)
    inputs = np.column_stack([pixels / 16, np.ones(len(pixels))])
    G = softmax_gradients(_fitted(inputs, labels, ridge=10 / len(labels)), inputs, labels)
    G.flags.writeable = False
    return G
