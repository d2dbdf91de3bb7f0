"""What is shown of the values on each side of a located one. No claim is taken to be monotone."""

import math
from dataclasses import replace
from fractions import Fraction

from drotheory.verify.constant.best import BestConstant, Located
from drotheory.verify.constant.digits import (
    sign,
)
from drotheory.verify.constant.negation import fails_throughout
from drotheory.verify.constant.probe import Probe, values_of
from drotheory.verify.constant.value import locate
from drotheory.verify.language.errors import ClaimError
from drotheory.verify.language.results import Decision, Verdict
from drotheory.verify.result import Result

#: How often the location starts again, from a witness among the values that seemed safe.
MOST_RESTARTS = 4
#: Where the value itself is not proved, a proof is sought from this share of it further on.
ROOM = {Verdict.REFUTED: Fraction(1, 10**9), Verdict.SUPPORTED: Fraction(1, 10**4)}
#: The values that should fail are tried at this many even steps, and as many that halve.
STEPS = 20


def bracketed(probe: Probe, found: Located) -> BestConstant:
    start, rest = _safe_side(probe, found)
    for _ in range(MOST_RESTARTS):
        if not (rest.worst and (again := _witness(probe, rest))) or probe.cut_short:
            break
        found = locate(probe, again, found.safe)
        start, rest = _safe_side(probe, found)
    fails = probe.of(found.worst)
    side, is_proved = sign(found.safe - fails), found.result.verdict is Verdict.PROVED
    is_safe = rest.verdict is Verdict.PROVED
    holds = start if is_safe or (is_proved and not rest.worst) else probe.declared_end(side)
    all_fail, survivor = _failing_side(probe, found, side)
    shown = found.value if found.is_rational else float(found.value)
    if holds == found.value and not found.is_rational:  # so that the float lies in the bracket
        holds = (
            shown
            if side * (Fraction(shown) - holds) >= 0
            else math.nextafter(shown, side * math.inf)
        )
    low, high = sorted([fails if survivor is None else probe.declared_end(-side), holds])
    result = found.result
    if probe.cut_short and not result.cut_short:
        result = replace(
            result, evidence=f"{result.evidence}; cut short by the time limit", cut_short=True
        )
    direction, is_exact = "smallest" if side > 0 else "largest", is_proved and is_safe and all_fail
    return BestConstant(
        probe.name,
        shown,
        direction,
        found.beyond,
        found.attained,
        result,
        low,
        high,
        is_exact,
        survivor,
    )


def _safe_side(probe: Probe, found: Located) -> tuple[Fraction, Result]:
    """The first value that may be provable, and the check of all the values from there on."""
    side, value = sign(found.safe - probe.of(found.worst)), found.value
    room = ROOM.get(found.result.verdict, 0) * (abs(value) or 1)
    start = value + side * min(room, abs(found.safe - value))
    return start, probe.try_to_prove(probe.between(start, probe.declared_end(side)))


def _witness(probe: Probe, result: Result) -> Decision | None:
    assert result.worst
    found = probe.certify(result.worst.values, result.worst.values[probe.name])
    return found if found.fails else None


def _failing_side(probe: Probe, found: Located, side: int) -> tuple[bool, Fraction | None]:
    """Whether every value short of the located one is proved to fail, and one that survives."""
    doubts, end = [], probe.declared_end(-side)
    is_attained = found.is_rational and found.attained.left == found.attained.right
    case = found.attained.values if is_attained else found.beyond.values
    if probe.claim.tolerance is None and (
        negation := fails_throughout(probe.claim, probe.name, case, end)
    ):
        try:
            result = probe.try_to_prove(negation)
        except ClaimError:  # this case cannot be run at some value, so it shows nothing there
            result = None
        if result and result.verdict is Verdict.PROVED and is_attained:
            return case[probe.name] == found.value, None
        doubts = (
            [c.values[probe.name] for c in (result.simplest, result.worst) if c] if result else []
        )
    return False, _survivor(probe, found, doubts, probe.ends()[side < 0])


def _survivor(
    probe: Probe, found: Located, doubts: list[Fraction], end: Fraction
) -> Fraction | None:
    fails, witnesses = probe.of(found.worst), [values_of(found.worst)]
    shares = [Fraction(k, STEPS) for k in range(1, STEPS)] + [
        Fraction(1, 2**k) for k in range(5, STEPS)
    ]
    for value in [*doubts, *(fails + (end - fails) * share for share in shares)]:
        if probe.is_late():
            break
        if not min(end, fails) <= value <= max(end, fails):
            continue
        if any(probe.certify(witness, value).fails for witness in witnesses):
            continue
        if other := probe.hunt(probe.at(value), probe.budget // 10, witnesses[-1]):
            witnesses.append(values_of(other))
        elif probe.check(value).verdict in (Verdict.PROVED, Verdict.SUPPORTED):
            return value
    return None
