"""The constant of a claim about a class of functions, which semidefinite programs locate."""

from fractions import Fraction
from functools import partial

from drotheory.verify.constant.best import Located
from drotheory.verify.constant.digits import (
    JUST_BEYOND,
    sign,
)
from drotheory.verify.constant.probe import CHECKED, Probe
from drotheory.verify.kernel.witness import Certifier
from drotheory.verify.provers.estimation.strategy import Estimation, dimensions
from drotheory.verify.provers.estimation.threshold import roundings, threshold
from drotheory.verify.result import Result


def _estimation(probe: Probe, value: Fraction, sizes: list[str]) -> Estimation:
    claim, end = probe.at(value), probe.start + CHECKED * probe.seconds
    return Estimation(Certifier(claim, claim.space(), end), sizes, probe.effort)


def proved_near(
    probe: Probe, value: Fraction, safe: Fraction, sizes: list[str]
) -> tuple[Fraction, Result] | None:
    """Witnesses among functions stop short of the best value, so it is rounded on."""
    side = sign(safe - value)
    near = (x for x in roundings(float(value), side) if min(value, safe) < x < max(value, safe))
    proved = next((x for x in near if _estimation(probe, x, sizes).proves()), None)
    return None if proved is None else (proved, probe.check(proved))


def over_classes(probe: Probe) -> Located | None:
    """Programs in floats locate the value. It is then proved, and refuted just beyond."""
    if probe.claim.tolerance is not None or (sizes := dimensions(probe.claim)) is None:
        return None

    at = partial(_estimation, probe, sizes=sizes)
    ends, end = probe.ends(), probe.start + CHECKED * probe.seconds
    certifier = Certifier(probe.claim, probe.claim.space(), end)
    if (found := threshold(certifier, sizes, probe.name, ends)) is None:
        return None
    side = sign(found[1] - Fraction(found[0]))
    near = [min(max(x, ends[0]), ends[1]) for x in roundings(found[0], side)]
    value = next((x for x in near if at(x).proves()), near[-1])
    beyond = (value - side * JUST_BEYOND * 10**k * (abs(value) or 1) for k in range(5))
    short = (min(max(Fraction(f"{float(x):.6e}"), ends[0]), ends[1]) for x in beyond)
    witness = next(filter(None, (at(x).refute() for x in short)), None)
    if not (witness and witness.case) or (result := probe.check(value)).witness:
        return None
    is_rational = abs(value.numerator) < 10**4 and abs(value - found[0]) < 1e-5 * (abs(value) or 1)
    attained = result.tightest or witness.case
    return Located(value, found[1], witness, witness.case, attained, result, is_rational)
