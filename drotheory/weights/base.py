"""What every weight set provides."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from drotheory.arrays import Array
from drotheory.weights.scalars import Number, whole_number


def in_formula(x: Any, regions: Any) -> Any:
    """The claim engine asks this of whatever has it as `_in_formula`."""
    from drotheory.weights.symbolic import stand_in

    return stand_in(x, regions)


class Immutable:
    """Attributes can be set only once."""

    _in_formula = staticmethod(in_formula)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.__dict__:
            raise AttributeError(
                f"{type(self).__name__} is immutable; build a new one to change {name}."
            )
        object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable, so {name} cannot be deleted.")


class Weighing(ABC):
    """What `robust_loss` asks of whatever weighs rows of m losses."""

    m: int

    #: True promises that both maximisers give equal losses equal weights, which saves a sort.
    shares_ties: ClassVar[bool] = False
    #: True promises that `value` accepts NaN and ±inf and is then not finite, which saves a pass.
    propagates_nonfinite: ClassVar[bool] = False

    #: Whether blocks of rows may go to several threads at once. A user's set is not assumed to.
    _in_threads: ClassVar[bool] = False

    @abstractmethod
    def maximiser(self, losses: Array) -> Array:
        """Weights of the set that maximise weights · losses, for each row of shape (..., m).

        On the CPU `losses` is a finite, non-empty NumPy float64 array, even if the caller has a
        tensor. On another device it is a float32 or float64 tensor, and is not checked. It may
        be the caller's own memory, so must not be changed.
        """

    def value(self, losses: Array) -> Array:
        """The maximum itself, of shape (...). Override it if it is cheaper than the weights."""
        return (self.maximiser(losses) * losses).sum(-1)

    def exact_maximiser(self, losses: list[Number]) -> list[Number] | None:
        """`maximiser` for one row of Fractions or like numbers. None falls back on floats."""
        return None

    def exact_value(self, losses: list[Number]) -> Number | None:
        """`value` for one row of Fractions or like numbers. None falls back on floats."""
        weights = self.exact_maximiser(losses)
        if weights is None:
            return None
        return sum(weight * loss for weight, loss in zip(weights, losses, strict=True))

    @property
    def _curved(self) -> bool:
        """Whether the worst weights move smoothly with the losses, and not only by jumps."""
        return False

    @property
    def _opaque(self) -> bool:
        """Whether a parameter must not be made a float, so that all losses go the exact way."""
        return False


class WeightSet(Immutable, Weighing):
    """A compact convex set of m weights that sum to 1, unchanged by permuting them.

    A new set needs only `maximiser`. `robust_loss` and `worst_case_weights` see to validation,
    axes, types, ties and gradients, and `check_weight_set` tests the result. Attributes can be
    set only once.

    The other hooks are optional. `value` may be cheaper than the weights, `exact_maximiser` and
    `exact_value` keep Fractions, `shares_ties` saves a sort, and `propagates_nonfinite` a pass.
    Radii, `norm`, `contains` and `constraints` raise NotImplementedError until they are defined. On
    the CPU the hooks get NumPy arrays, even if the caller has tensors.

    >>> import drotheory as dro
    >>> class Simplex(dro.WeightSet):
    ...     def maximiser(self, losses):
    ...         return np.eye(self.m)[losses.argmax(-1)]
    >>> dro.worst_case_weights([1, 4, 4], Simplex(3))
    [0.0, 0.5, 0.5]
    """

    #: Whether the class is this package's, and so known to be symmetric.
    _is_built_in = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._is_built_in = cls.__module__.startswith("drotheory.")

    def __init__(self, m: int) -> None:
        self.m = whole_number(m, "m")

    @property
    def nonnegative(self) -> bool:
        """Whether the set lies inside the simplex."""
        # The support function at -e₁ is minus the least weight in the set.
        return bool(self.value(-np.eye(1, self.m)[0]) <= 1e-12 / self.m)

    def outer_radius(self, p: Number) -> Number:
        """RAD_p: the greatest L_p distance from the uniform weights to a point of the set."""
        raise self._missing("outer_radius")

    def inner_radius(self, p: Number) -> Number:
        """rad_p: the radius of the largest L_p ball about the uniform weights, within the
        hyperplane, that the set contains."""
        raise self._missing("inner_radius")

    def norm(self, p: Number) -> Number:
        """‖P‖_p: the greatest L_p norm in the set. For p = 0, the most non-zero weights."""
        raise self._missing("norm")

    def contains(self, weights: Any) -> bool:
        """Whether one vector of weights is in the set: up to rounding, or exactly for Fractions."""
        raise self._missing("contains")

    def constraints(self, weights: Any) -> list[Any]:
        """cvxpy constraints that confine a variable of shape (m,) to the set."""
        raise self._missing("constraints")

    @property
    def _region(self) -> Any:
        """The value of this set's term in a claim's formula."""
        from drotheory.weights.symbolic import Region

        return Region(self)

    def _missing(self, method: str) -> NotImplementedError:
        name = type(self).__name__
        return NotImplementedError(f"{name} has no {method}; define {name}.{method} to use it.")

    def __repr__(self) -> str:
        fields = (f"{name}={value!r}" for name, value in vars(self).items() if name[0] != "_")
        return f"{type(self).__name__}({', '.join(fields)})"
