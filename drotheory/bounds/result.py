"""What every bound returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import final

from drotheory.bounds.printing import Side as Side
from drotheory.bounds.printing import outwards
from drotheory.weights.scalars import Number

#: What the paper assumes throughout, and its theorems cannot check.
UNIT_LOSSES = "for losses in [0, 1]"


class NoBound(ValueError):
    """Sound arguments, for which the mathematics gives no bound. `reason` fits a table's cell."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason


@final
@dataclass(frozen=True, repr=False)
class Bound:
    """A bound, as a sum of named terms. It prints rounded outwards.

    The value is never clipped to `trivial`. `side` is "upper" or "lower". `scope` says what the
    bound assumes where the arguments do not show it, `erratum` why a printed form may be no bound
    at all, and `epsilon` is the radius of its net. Inside a claim, the functions that take numbers
    compute in the engine's exact numbers.

    >>> Bound({"robust_loss": 0.25, "confidence": 1.0}, trivial=1.0)
    Bound(1.25 = robust_loss 0.25 + confidence 1; vacuous, as 1 is trivial)
    """

    terms: Mapping[str, Number]
    #: A bound on the same quantity that needs no theorem.
    trivial: Number
    #: The radius of the net, in a bound that has a covering number.
    epsilon: Number | None = None
    #: Why the value may be no bound at all. Only `form="printed"` sets it.
    erratum: str | None = None
    #: Only `held_out` gives lower bounds. Their `confidence` is at most 0.
    side: Side = "upper"
    #: What it is a bound on, or assumes, where the arguments do not say.
    scope: str | None = None

    @property
    def value(self) -> Number:
        return sum(self.terms.values())

    @property
    def vacuous(self) -> bool:
        """Whether the value is no better than `trivial`."""
        return bool(
            self.value >= self.trivial if self.side == "upper" else self.value <= self.trivial
        )

    def __repr__(self) -> str:
        terms = " + ".join(
            # The robust loss is a measurement, and prints as it does elsewhere.
            f"{name} {_short(term, None if name == 'robust_loss' else self.side)}"
            for name, term in self.terms.items()
        )
        parts = [f"{_short(self.value, self.side)} = {terms}"]
        if self.side == "lower":
            parts.append("a lower bound")
        if self.scope:
            parts.append(self.scope)
        if self.epsilon is not None:
            parts.append(f"epsilon {_short(self.epsilon)}")
        if self.vacuous:
            parts.append(f"vacuous, as {_short(self.trivial, self.side)} is trivial")
        if self.erratum:
            parts.append(f"false as printed: {self.erratum}")
        return f"Bound({'; '.join(parts)})"


def _short(x: Number, side: Side | None = None) -> str:
    if not isinstance(x, float):
        return str(x)
    return outwards(x, side) if side else f"{x:.6g}"
