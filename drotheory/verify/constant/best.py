"""What is known of a best constant, and how it is told."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction

from drotheory.verify.constant.digits import (
    is_simple,
)
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.notation import assignments
from drotheory.verify.language.results import Case, Decision, Verdict
from drotheory.verify.result import Result


@dataclass(frozen=True)
class Located:
    """Where the witnesses end, before anything is known of other values."""

    value: Fraction
    #: The end of the range that holds.
    safe: Fraction
    #: The witness that is nearest to `value`, and one in short numbers.
    worst: Decision
    beyond: Case
    attained: Case
    result: Result
    #: Whether `value` is a rational that fits, as against a rounding.
    is_rational: bool


@dataclass(frozen=True, eq=False)
class BestConstant:
    """What `best_constant` found."""

    name: str
    #: A Fraction if a simple one fits. Else a float of 12 digits, rounded to the side that holds.
    #: Where it is proved over a class of functions, it has at most 7.
    value: Fraction | float
    #: Which value was sought: "smallest" if the upper end holds, and "largest" if the lower does.
    direction: str
    #: A certified failure of the claim, with the constant just beyond `value`.
    beyond: Case
    #: The case at `value` that attains it, or that comes near if no rational case does.
    attained: Case
    #: The check of the claim at `value`.
    result: Result
    #: The best value lies between these. A witness gives one and a proof the other. Where there is
    #: none, it is the end of the range.
    low: Fraction | float = -math.inf
    high: Fraction | float = math.inf
    #: Whether it is proved that every value on one side of `value` fails, and no other does.
    is_exact: bool = False
    #: A value that survives although a weaker one fails.
    also_survives: Fraction | None = None

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    @property
    def witness(self) -> Values:
        """The values of `beyond`, the constant among them. `recertify` accepts them."""
        return self.beyond.values

    def _finding(self) -> str:
        if self.is_exact:
            return f"the {self.direction} {self.name} is {self.value}"
        low, high = _outward(self.low, ROUND_FLOOR), _outward(self.high, ROUND_CEILING)
        return f"the best {self.name} lies between {low} and {high}"

    def __str__(self) -> str:
        others = {k: x for k, x in self.attained.values.items() if k != self.name}
        is_equal = self.attained.left == self.attained.right
        lines = [
            f"{self.result.id}: {self._finding()}",
            f"  at {self.name} = {self.value} it is {self.verdict} ({self.result.evidence})",
            f"  {'equality' if is_equal else 'approached'} at {assignments(others)}" * bool(others),
            f"  just beyond, {self.beyond} gives {self.beyond.failure()}",
        ]
        if self.also_survives is not None:
            lines.append(f"  it is not monotone: {self.name} = {self.also_survives} survives too")
        return "\n".join(filter(None, lines))

    __repr__ = __str__


def _outward(end: Fraction | float, rounding: str) -> str:
    if isinstance(end, float) or is_simple(end):
        return str(end)
    return f"{Context(15, rounding).divide(end.numerator, end.denominator):g}"
