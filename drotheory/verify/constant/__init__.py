"""The best value of a free constant, between a witness and a proof."""

from drotheory.verify.conclusion import unfinished
from drotheory.verify.constant.best import BestConstant
from drotheory.verify.constant.bracket import bracketed
from drotheory.verify.constant.classes import over_classes
from drotheory.verify.constant.probe import NoBest, Probe
from drotheory.verify.constant.value import locate
from drotheory.verify.constant.witnesses import (
    first_witness,
)
from drotheory.verify.deadline import OutOfTime, run_until
from drotheory.verify.guards import blaming, check_arguments
from drotheory.verify.language.claim import Claim

__all__ = ["BestConstant", "best_constant"]


def best_constant(
    claim: Claim, name: str, seed: int = 0, seconds: float = 60, *, effort: float = 1
) -> BestConstant:
    """The best value of the variable `name` at which the claim survives, and a bracket around it.

    Declare the constant with `reals`, on a range in which one end fails and the other holds.
    `seconds` limits the whole call. Raises ValueError if every value survives, if none does, or if
    the value never settles as a variable tends to 0 or to infinity.

    The constant may stand in a premise, or in another variable's domain. If it depends on a size,
    fix that: `claim.varied(m=v.integers(4, 4))`. A claim that is decided by sampling is refused.

    The claim should get weaker as the constant moves one way, and both sides of the value are
    checked for that. If a weaker value fails, the search starts again there. If a stronger one
    survives, it is `also_survives`, and the bracket widens to that end of the range. Short of
    `is_exact` such a value can be missed. A strict claim is refuted at the value if equality is
    attained there.

    A witness with a number above 1,000 or below 1/1,000 is followed further out, by a factor of up
    to 2⁵¹¹. That finds a limit, such as e for (1 + 1/n)ⁿ ≤ c.

    >>> from drotheory import verify as v
    >>> @v.claim(c=v.reals(0, 5), p=v.reals(0, 1))
    ... def variance(c, p):
    ...     return v.le(p * (1 - p), c)
    >>> best = v.best_constant(variance, "c", effort=0.1)
    >>> print(best.value, best.low < 0.25 == best.high, best.is_exact, best.attained.values["p"])
    1/4 True True 1/2
    """
    check_arguments(claim, seed, seconds, effort)
    probe = Probe(claim, name, seed, seconds, effort)
    with blaming(claim, but=NoBest):
        best = run_until(probe.start + seconds, lambda: _best(probe))
    if isinstance(best, OutOfTime):
        raise NoBest(f"{claim.id} reached the time limit: {unfinished(claim, best)}")
    return best


def _best(probe: Probe) -> BestConstant:
    return bracketed(probe, over_classes(probe) or locate(probe, *first_witness(probe)))
