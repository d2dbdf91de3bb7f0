"""Each example's loss as a function of its scores z, of shape (n, k)."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg import helmert
from scipy.special import kl_div

from drotheory.arrays import Array


class Local(NamedTuple):
    """The losses at some scores."""

    values: Array  # (n,)
    slopes: Array  # (n, k)
    errors: Array  # (1, n) residuals, or (classes, n) chances with 0 for the right class
    chances: Array = None  # (classes, n)


class Loss(Protocol):
    k: int
    origin: Array  # the scores of a model that is all 0
    contrasts: Array  # from an example's scores to its logits, of which a residual is the only one

    def at(self, z: Array) -> Local: ...

    def curvature(self, local: Local, a: int, b: int) -> Array:
        """The second derivatives in scores a and b."""

    def trace(self, local: Local) -> Array:
        """The sum of the curvatures in each score."""

    def total_curvature(self, local: Local, p: Array) -> Array:
        """The Hessian of p · losses, in a move that all the examples share."""

    def slopes(self, errors: Array) -> Array:
        """The slopes that go with these errors. It is linear."""

    def signed(self, errors: Array) -> Array:
        """Those slopes in the logits, with a column for each example."""

    def change(self, local: Local, logits: Array) -> Array:
        """The errors' derivative along a move of the logits."""

    def rates(self, local: Local) -> Array:
        """About the most that each error changes, for a move of 1."""

    def slack(self, local: Local, errors: Array) -> Array:
        """The Fenchel–Young gap of these errors' slopes: ∞ if the loss has no such slope."""

    def resolution(self, local: Local) -> Array:
        """For each example, a change of its loss that is mere rounding."""


class Squared:
    """Its scores are the residuals, which keep their digits beside a huge target."""

    k, contrasts = 1, np.ones((1, 1))

    def __init__(self, y: Array) -> None:
        self.origin = -y[:, None]

    def at(self, z: Array) -> Local:
        return Local(z[:, 0] ** 2 / 2, z, z.T)

    def curvature(self, local: Local, a: int, b: int) -> Array:
        return 1.0

    def trace(self, local: Local) -> Array:
        return 1.0

    def total_curvature(self, local: Local, p: Array) -> Array:
        return np.full((1, 1), p.sum())

    def slopes(self, errors: Array) -> Array:
        return errors.T

    def signed(self, errors: Array) -> Array:
        return errors

    def change(self, local: Local, logits: Array) -> Array:
        return logits

    def rates(self, local: Local) -> Array:
        return 1.0

    def slack(self, local: Local, errors: Array) -> Array:
        return (errors - local.errors)[0] ** 2 / 2

    def resolution(self, local: Local) -> Array:
        blur = 1e-15 * abs(self.origin[:, 0])
        return blur * (blur + abs(local.errors[0]))


class Logistic:
    """Cross-entropy of the logits `contrasts` @ z, which leave out the shift that changes nothing.

    They are (0, z) for two classes, and otherwise orthonormal, so the ridge is scikit-learn's.
    """

    def __init__(self, y: Array, classes: int) -> None:
        self.k, self.origin = classes - 1, 0.0
        self.contrasts = np.array([[0.0], [1.0]]) if classes == 2 else helmert(classes).T
        self._labelled = y, np.arange(len(y))

    def at(self, z: Array) -> Local:
        logits = np.dot(self.contrasts, z.T)
        logits -= logits.max(0)
        odds, own = np.exp(logits), logits[self._labelled]
        right = odds[self._labelled]
        # The other classes are summed by themselves, so that a small loss keeps its digits.
        odds[self._labelled] = 0
        wrong = odds.sum(0)
        values, whole = np.log1p(wrong + (right - 1)) - own, right + wrong
        odds /= whole
        chances = odds.copy()
        chances[self._labelled] = right / whole
        return Local(values, self.slopes(odds), odds, chances)

    def curvature(self, local: Local, a: int, b: int) -> Array:
        first, second = (c[:, None] - c @ local.chances for c in self.contrasts.T[[a, b]])
        return (local.chances * first * second).sum(0)

    def trace(self, local: Local) -> Array:
        spread = local.errors * (1 + local.chances[self._labelled] - local.errors)
        return spread.sum(0) / (2 if self.k == 1 else 1)

    def total_curvature(self, local: Local, p: Array) -> Array:
        pairs = (local.chances * p) @ local.chances.T
        np.fill_diagonal(pairs, 0)  # so that no chance is taken from 1
        return self.contrasts.T @ (np.diag(pairs.sum(1)) - pairs) @ self.contrasts

    def slopes(self, errors: Array) -> Array:
        return self.signed(errors).T @ self.contrasts

    def signed(self, errors: Array) -> Array:
        signed = errors.copy()
        signed[self._labelled] = -errors.sum(0)
        return signed

    def change(self, local: Local, logits: Array) -> Array:
        return local.errors * (logits - np.einsum("ci,ci->i", local.chances, logits))

    def rates(self, local: Local) -> Array:
        return local.errors

    def slack(self, local: Local, errors: Array) -> Array:
        chances = errors.copy()
        right = local.chances[self._labelled] + (local.errors - errors).sum(0)
        chances[self._labelled] = right
        return kl_div(chances, local.chances).sum(0)

    def resolution(self, local: Local) -> Array:
        return np.full_like(local.values, 1e-15)
