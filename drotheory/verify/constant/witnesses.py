"""Each witness pushes the constant on, until no witness is left."""

import time
from fractions import Fraction
from typing import Any

import numpy as np

from drotheory.verify.constant.digits import (
    PRECISION,
    beyond,
    resolution,
    sign,
    simplest_between,
    toward,
)
from drotheory.verify.constant.probe import NoBest, Probe, values_of
from drotheory.verify.engine import check
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.results import Case, Decision, Outcome, Verdict
from drotheory.verify.search.simplicity import rounded
from drotheory.verify.search.tactics.shrink import shrink

#: Steps that go only as far as the last witness demands, before the steps start to grow.
SHORT_STEPS = 6
#: A number beyond this size, or its reciprocal, may be on its way out of the search's reach.
EXTREME = 1000
#: It is followed by factors of 2, 4, 16, ..., 2^256, unless a step takes more than these seconds.
DOUBLINGS, SLOW_STEP = 9, 2


def first_witness(probe: Probe) -> tuple[Decision, Fraction]:
    """A witness, and the end of the range at which the claim holds."""
    ends = probe.ends()
    found = probe.hunt(probe.claim, probe.budget)
    span = f"{probe.name} in {probe.claim.domain[probe.name]}"
    if found is None:
        raise NoBest(_no_witness(probe, span))
    # An end that a premise leaves out, as `assume(c > 0)` does, is approached instead.
    safe = [
        end
        for end in ends
        if not probe.certify(values_of(found), toward(end, (ends[0] + ends[1]) / 2)).fails
    ]
    safe = [
        end for end in safe if not probe.hunt(probe.at(end), probe.budget // 4, values_of(found))
    ]
    if not safe:
        raise NoBest(
            f"no value of {span} survives at either end: {probe.claim.id} fails at "
            f"{found.case}. Widen the range, or move one end to a value that holds"
        )
    if len(safe) == 2:
        raise NoBest(
            f"{probe.claim.id} survives at both ends of {span} but fails at {found.case}: "
            "move one end to that value"
        )
    return found, safe[0]


def _no_witness(probe: Probe, span: str) -> str:
    result = check(probe.claim, probe.seed, probe.left(), effort=probe.effort / 10)
    if result.verdict is Verdict.INCONCLUSIVE:
        return f"{probe.claim.id} is inconclusive ({result.evidence})"
    if result.simplest:
        return (
            f"{probe.claim.id} fails at {probe.name} = {result.simplest.values[probe.name]}, but "
            "its best value cannot be located: over a class of functions, write the relation "
            "with no root or quotient, and otherwise raise the effort"
        )
    late = ", as far as the time limit let it be searched" * probe.cut_short
    return f"every value of {span} survives{late}: widen the range until one end fails"


def advance(probe: Probe, worst: Decision, safe: Fraction) -> Decision:
    """Dinkelbach's iteration, which turns into bisection where witnesses gain only a little."""
    worst, holds, stride = pushed(probe, worst, safe), safe, Fraction(0)
    for step in range(200):
        fails = probe.of(worst)
        if abs(holds - fails) <= 2 * resolution(fails, safe) or probe.cut_short:
            break
        stride = min(max(stride, resolution(fails, safe)), abs(holds - fails) / 2)
        tried = fails + stride * sign(safe - fails)
        if found := probe.hunt(probe.at(tried), probe.budget // 10, values_of(worst)):
            worst = pushed(probe, found, safe)
            stride = 4 * abs(probe.of(worst) - fails) * (step >= SHORT_STEPS)
            holds = holds if (holds - probe.of(worst)) * (safe - fails) > 0 else safe
        else:
            holds, stride = tried, stride / 16
    return worst


def outwards(probe: Probe, worst: Decision, safe: Fraction) -> Decision:
    """Follow a witness that gains by going out, since the search has a finite reach."""
    space = probe.judge.space
    names = [name for name in space.variables if name not in {probe.name, *space.pinned}]
    for moved in [[name] for name in names] + [names] * (len(names) > 1):
        for step in range(DOUBLINGS):
            start, values, fails = time.monotonic(), values_of(worst), probe.of(worst)
            far = {name: _further(values[name], 2**2**step) for name in moved}
            if all(np.array_equal(far[name], values[name]) for name in moved):
                break
            try:
                found = probe.certify(values | far, beyond(fails, safe))
            except (ValueError, OverflowError):  # a size that no domain or float can have
                found = Decision(Outcome.UNDECIDED)
            if not found.fails and (found.outcome is not Outcome.UNDECIDED or not step):
                break
            worst = pushed(probe, found, safe) if found.fails else worst
            is_last = step == DOUBLINGS - 1 or time.monotonic() - start > SLOW_STEP
            if not found.fails or is_last or probe.certify(values_of(worst), safe).fails:
                raise NoBest(_unsettled(probe, worst, moved))
    return worst


def _further(value: Any, factor: int) -> Any:
    """Large numbers made larger, and small ones smaller."""
    if isinstance(value, np.ndarray):
        return np.frompyfunc(lambda x: _further(x, factor), 1, 1)(value)
    if not isinstance(value, int | Fraction) or not value:
        return value
    if not -EXTREME <= value <= EXTREME:
        return value * factor
    return value / factor if -1 < value * EXTREME < 1 else value


def _unsettled(probe: Probe, worst: Decision, moved: list[str]) -> str:
    return (
        f"{probe.claim.id} has no best {probe.name} that can be located: it still fails at "
        f"{probe.name} = {float(probe.of(worst)):.6g}, and asks for more as "
        f"{' and '.join(moved)} tends to 0 or to infinity. Bound the domain"
    )


def pushed(
    probe: Probe, worst: Decision, safe: Fraction, share: Fraction = Fraction(1, 4)
) -> Decision:
    """The same case, at the last value of the constant for which it still fails.

    `share` is how much of the resolution may be left.
    """
    values, holds = values_of(worst), safe
    while abs(holds - (fails := probe.of(worst))) > resolution(fails, safe) * share:
        quarter = (holds - fails) / 4
        middle = simplest_between(fails + quarter, holds - quarter)
        if (found := probe.certify(values, middle)).fails:
            worst = found
        else:
            holds = middle
    return worst


def attaining(probe: Probe, value: Fraction, witness: Values) -> Case | None:
    """The witness's own case, or a simple one next to it that ties and is not 0 ≤ 0."""
    simple = probe.certify(rounded(probe.judge.space, witness, 100), value)
    is_tie = abs(simple.margin.slack) <= 100 * PRECISION
    return simple.case if is_tie else probe.certify(witness, value).case


def shortened(probe: Probe, worst: Decision, value: Fraction) -> Decision:
    """A witness in short numbers, at a round value of the constant near `value`."""
    found = probe.certify(values_of(worst), Fraction(f"{float(value):.6e}"))
    if not found.fails:
        return worst
    with probe.search(probe.at(probe.of(found)), probe.budget // 10, 1) as search:
        search.space.fit(values_of(found))
        if search.certify(values_of(found)).fails:
            shrink(search)
    return search.found.simplest or found
