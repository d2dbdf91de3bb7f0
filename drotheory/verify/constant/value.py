"""The value at which the witnesses end, and the check of the claim there."""

from dataclasses import replace
from fractions import Fraction

from drotheory.verify.constant.best import Located
from drotheory.verify.constant.classes import proved_near
from drotheory.verify.constant.digits import (
    JUST_BEYOND,
    is_simple,
    neat,
    resolution,
    rounded_on,
    sign,
    simplest_between,
)
from drotheory.verify.constant.probe import Probe, values_of
from drotheory.verify.constant.witnesses import (
    advance,
    attaining,
    outwards,
    pushed,
    shortened,
)
from drotheory.verify.language.results import Case, Decision, Verdict
from drotheory.verify.provers.estimation.strategy import dimensions
from drotheory.verify.result import Result

MOST_CHECKS = 8
#: A witness's own limit is followed to this share of the resolution, to see if it is a rational.
FINE = Fraction(1, 10**24)


def locate(probe: Probe, worst: Decision, safe: Fraction) -> Located:
    """From a witness, and the end of the range that holds."""
    for _ in range(MOST_CHECKS):
        worst = outwards(probe, advance(probe, worst, safe), safe)
        value = neat(_first_open(probe, worst, safe), safe)
        result = probe.check(value)
        if not (found := _counters(probe, result, value, safe)) or probe.cut_short:
            break
        worst = found
    is_rational = is_simple(value)
    is_open = result.verdict in (Verdict.SUPPORTED, Verdict.INCONCLUSIVE)
    if is_open and (sizes := dimensions(probe.claim)) is not None:
        proved = proved_near(probe, value, safe, sizes)
        value, result = proved or (value, _as_far_as_witnesses(result))
        is_rational = is_simple(value)
    elif not found and (nearer := _nearer(probe, worst, value, safe)):
        worst, value, result, is_rational = nearer
    side = sign(safe - probe.of(worst))
    short = shortened(probe, worst, value - side * JUST_BEYOND * (abs(value) or 1))
    cases = (_tie(probe, worst, value), attaining(probe, value, values_of(short)))
    attained = _best_of(*cases) or result.tightest or worst.case
    assert short.case and attained  # noqa: PT018
    return Located(value, safe, worst, short.case, attained, result, is_rational)


def _first_open(probe: Probe, worst: Decision, safe: Fraction) -> Fraction:
    """A value that fails is no candidate, unless by the tie of a strict claim."""
    fails = probe.of(worst)
    is_tie = worst.case is not None and worst.case.left == worst.case.right
    return fails if is_tie else fails + sign(safe - fails) * FINE * resolution(fails, safe)


def _tie(probe: Probe, worst: Decision, value: Fraction) -> Case | None:
    case = probe.certify(values_of(worst), value).case
    is_exact = case and isinstance(case.left, Fraction) and isinstance(case.right, Fraction)
    return case if case and is_exact and case.left == case.right else None


def _best_of(tie: Case | None, simple: Case | None) -> Case | None:
    return simple if simple and simple.left == simple.right else tie or simple


def _nearer(
    probe: Probe, worst: Decision, value: Fraction, safe: Fraction
) -> tuple[Decision, Fraction, Result, bool] | None:
    """The witness's own limit, if it is proved: 1 is a neat value, and n/(n + 1) may stop short."""
    if probe.cut_short or probe.claim.tolerance is not None or _tie(probe, worst, value):
        return None
    worst = pushed(probe, worst, safe, FINE)
    fails = probe.of(worst)
    side = sign(safe - fails)
    limit = simplest_between(fails, fails + side * FINE * resolution(fails, safe))
    is_rational = _tie(probe, worst, limit) is not None
    limit = limit if is_rational else rounded_on(fails, safe)
    if side * (value - limit) <= 0:
        return None
    result = probe.try_to_prove(probe.at(limit))
    return (worst, limit, result, is_rational) if result.verdict is Verdict.PROVED else None


def _counters(probe: Probe, result: Result, value: Fraction, safe: Fraction) -> Decision | None:
    """A witness that asks for more, as the tie of a strict claim at its best value does not."""
    if result.worst is None:
        return None
    further = value + resolution(value, safe) / 8 * sign(safe - value)
    is_tie = result.worst.left == result.worst.right
    found = probe.certify(result.worst.values, further if is_tie else value)
    return found if found.fails else None


def _as_far_as_witnesses(result: Result) -> Result:
    note = "witnesses reach only this far, and the best value may lie beyond"
    return replace(result, evidence=f"{result.evidence}; {note}")
