"""What every risk provides, and what the two divergences share."""

import math
from abc import ABC, abstractmethod
from typing import Any

from drotheory import arrays
from drotheory.arrays import Array
from drotheory.weights.base import Immutable, WeightSet
from drotheory.weights.scalars import Number, real_number, whole_number

_SIZES_KEPT = 4  # a loop has its full batch and its short one, in training and in evaluation


class Risk(Immutable, ABC):
    """The maximum over weights p of p · losses, less any penalty, for base weights q of any length.

    Only the distribution that q gives the losses matters. The hooks take rows of shape (..., m) as
    `WeightSet.maximiser` does, and a vector q of the same type that sums to 1. Where q is 0 the
    loss repeats the least of the others. Equal losses must get weights in proportion to q.
    """

    def __init__(self) -> None:
        self._sets: dict[int, WeightSet] = {}

    @property
    def coherent(self) -> bool:
        """Whether the risk is the robust loss of a set. A penalty is not: it has units."""
        return True

    def at(self, m: int) -> WeightSet:
        """The weight set for m examples of equal weight.

        >>> from drotheory import CVaR
        >>> CVaR(0.25).at(10)
        TopK(m=10, k=2.5)
        """
        m = whole_number(m, "m")
        if not self.coherent:
            raise ValueError(
                f"{self!r} is a penalty, so it has no set of weights; give a radius rho instead."
            )
        if self._opaque:
            return self._set(m)
        if (P := self._sets.get(m)) is None:
            if len(self._sets) >= _SIZES_KEPT:
                self._sets.clear()
            P = self._sets[m] = self._set(m)
        return P

    @abstractmethod
    def _set(self, m: int) -> WeightSet: ...

    @abstractmethod
    def maximiser(self, losses: Array, q: Array) -> Array:
        """The weights that attain the risk of each row."""

    def value(self, losses: Array, q: Array) -> Array:
        """The risk of each row, of shape (...)."""
        return inner(self.maximiser(losses, q), losses)[..., 0]

    def exact_maximiser(self, losses: list[Number], q: list[Number]) -> list[Number] | None:
        """`maximiser` for one row of Fractions or like numbers, with q > 0. None means floats."""
        return None

    def exact_value(self, losses: list[Number], q: list[Number]) -> Number | None:
        weights = self.exact_maximiser(losses, q)
        return None if weights is None else exact_dot(weights, losses)

    @property
    def _curved(self) -> bool:
        """Whether the worst weights move smoothly with the losses, and not only by jumps."""
        return False

    @property
    def _opaque(self) -> bool:
        """Whether a parameter must not be made a float, so that all losses go the exact way."""
        return False

    @property
    def _parameters(self) -> dict[str, Any]:
        return {k: x for k, x in vars(self).items() if k[0] != "_" and x is not None}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_sets": {}}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._parameters == other._parameters

    def __hash__(self) -> int:
        return hash((type(self), *self._parameters.items()))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={x!r}" for name, x in self._parameters.items())
        return f"{type(self).__name__}({fields})"


class Divergence(Risk):
    """A divergence from q, kept within `rho` or charged at `penalty`. The other one is None."""

    def __init__(self, rho: Number | None = None, *, penalty: Number | None = None) -> None:
        super().__init__()
        if (rho is None) == (penalty is None):
            name = type(self).__name__
            raise ValueError(f"Pass a radius, {name}(rho), or else a price, {name}(penalty=lam).")
        self.rho: Number = _size(rho, "rho")
        self.penalty: Number = _size(penalty, "penalty")

    @property
    def _curved(self) -> bool:
        return True

    @property
    def coherent(self) -> bool:
        return self.penalty is None

    @property
    def _extreme(self) -> int | None:
        """If the parameter is 0 or ∞, the level of the CVaR that this is: the mean or maximum."""
        size = self.rho if self.coherent else self.penalty
        if isinstance(size, float) and size == math.inf:
            return int(not self.coherent)
        return int(self.coherent) if size == 0 else None


def _size(x: Any, name: str) -> Number | None:
    if x is not None and (x := real_number(x, name)) < 0:
        raise ValueError(f"{name} is {x}; pass a number that is at least 0.")
    return x


def sized(P: Any, m: int) -> Any:
    """A risk's weight set for m examples. Anything else is left alone."""
    return P.at(m) if isinstance(P, Risk) else P


def inner(x: Array, y: Array) -> Array:
    """The inner product of each row of x with y or its row, of shape (..., 1)."""
    return arrays.dot(x, y)[..., None] if y.ndim == 1 else (x * y).sum(-1, keepdims=True)


def exact_dot(p: list[Number], x: list[Number]) -> Number:
    return sum(a * b for a, b in zip(p, x, strict=True))
