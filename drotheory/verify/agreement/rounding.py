"""A formula's value on intervals that hold whatever floats could make of it."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb

from drotheory.verify.kernel.formula.evaluate import Floats, Model
from drotheory.verify.kernel.formula.terms import Term
from drotheory.verify.language.errors import Undecided

#: Thirteen bits short of a float, which leaves room for another order of summation.
BITS = 40
#: Floats add and multiply binary fractions of this many bits without rounding.
SHORT = 24


class Intervals(Floats):
    """Raises Undecided at a comparison that rounding could turn."""

    #: Whether a comparison was between equal numbers, which floats decide only if they are exact.
    has_tie = False

    def number(self, x: Fraction) -> Any:
        return int(x) if x.denominator == 1 else arb(x.numerator) / x.denominator

    def sign(self, a: Any, b: Any) -> int:
        if type(a) is type(b) is int:
            return (a < b) - (b < a)
        a, b = arb(a), arb(b)
        if a == b and a.bits() <= SHORT:
            self.has_tie = True
            return 0
        gap = b - a + arb(0, self.tolerance * max(abs(float(a)), abs(float(b)), 1))
        if not (gap > 0 or gap < 0):
            raise Undecided
        return 1 if gap > 0 else -1

    def power(self, base: Any, exponent: Any) -> Any:
        is_whole = bool(exponent == int(float(exponent)))
        if is_whole and exponent >= 0:
            return base ** int(float(exponent))
        sign = self.sign(0, base)
        return arb(base) ** exponent if sign > 0 or (sign and is_whole) else 0

    def function(self, name: str, x: Any) -> Any:
        if name == "pi":
            return arb.pi()
        if name in ("floor", "ceil"):
            nearest = round(float(x))
            side = self.sign(nearest, x)
            return nearest + (min(side, 0) if name == "floor" else max(side, 0))
        return 0 if name == "log" and self.sign(0, x) <= 0 else getattr(arb(x), name)()


class Enclosed(Model):
    """Takes the floats of a case, and a domain's functions of floats. Use it at `BITS`."""

    numbers: Intervals

    def __init__(
        self,
        values: Mapping[Term, Any],
        functions: Mapping[str, Callable[..., Any]],
        tolerance: float,
        most_steps: float,
    ) -> None:
        def on_floats(function: Callable[..., Any]) -> Callable[..., Any]:
            return lambda *xs: _each(_ball, function(*_each(_float, xs)))

        super().__init__(
            {x: _each(_ball, value) for x, value in values.items()},
            {name: on_floats(function) for name, function in functions.items()},
            Intervals(tolerance),
            most_steps,
        )

    def _holds(self, over: Term, x: Any) -> bool:
        if over.op in ("points", "hull"):
            return super()._holds(over, _each(_float, x))
        if over.op != "reals":
            return super()._holds(over, x if np.iterable(x) else self._whole_if_so(x))
        ends = zip(over.args, (1, -1), strict=True)
        return all(
            t.op == "infinity" or side * self.numbers.sign(self(t), x) >= 0 for t, side in ends
        )

    def _whole_if_so(self, x: Any) -> Any:
        nearest = round(float(x))
        return float(x) if self.numbers.sign(nearest, x) else nearest


def _each(change: Callable[[Any], Any], x: Any) -> Any:
    x = x.tolist() if isinstance(x, np.ndarray | np.generic) else x
    return tuple(_each(change, y) for y in x) if isinstance(x, list | tuple) else change(x)


def _ball(x: Any) -> Any:
    return arb(float(x)) if isinstance(x, float | Fraction) else x


def _float(x: Any) -> Any:
    return float(x) if isinstance(x, arb) else x
