"""Python's and NumPy's own run of a body, as a check on the reader's.

The reader gives each library function a meaning, and one that is wrong could make a wrong verdict.
So a certified verdict is withheld if the two runs of a case differ by more than rounding explains.
This can only take a verdict away, and so is not trusted.
"""

import math
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from drotheory.verify.kernel.numbers.real import Real
from drotheory.verify.kernel.numbers.run import MOST_STEPS, Unread
from drotheory.verify.kernel.reader.reading import Reader
from drotheory.verify.kernel.witness import FEW_STEPS
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.space import Space, Values
from drotheory.verify.language.errors import Rejected, TooLong, Undecided, Unprovable
from drotheory.verify.language.notation import briefly
from drotheory.verify.language.relations import Comparison, is_sampled
from drotheory.verify.language.results import Arithmetic, Decision
from drotheory.verify.search.simplicity import size
from drotheory.verify.search.state import Search
from drotheory.verify.search.trial import as_float, in_floats
from drotheory.verify.second_opinion.blurred import blurred_run

#: A proof is compared with floats on cases of at most this many entries.
MOST_ENTRIES = 200
#: Sides agree within this share of their size, or of 1, beyond the enclosure's radius.
CLOSE = 1e-7
#: Whatever stops either run leaves no opinion.
_STOPS = (Rejected, Undecided, Unprovable, Unread, TooLong, Exception)


class Dispute(NamedTuple):
    values: Values
    difference: str

    @property
    def reason(self) -> str:
        case = briefly(self.values)
        return (
            f"at {case}, {self.difference}. Rounding does not explain that, so drotheory may be "
            "misreading the body: write it in a plainer way, or give the claim a tolerance"
        )


def second_opinion(search: Search, *, is_proved: bool) -> Dispute | None:
    """On the witnesses, or on the cases that speak most against a proof and some others."""
    reader, space = search.certifier.reader, search.space
    if search.found.simplest:
        found = (
            dispute_at(reader, space, case) for case in (search.found.simplest, search.found.worst)
        )
        return next(filter(None, found), None)
    if not is_proved:
        return None
    for values in [*(trial.values for trial in search.found.overruled), *search.tried.typical]:
        with suppress(*_STOPS):
            if size(values) <= MOST_ENTRIES and (
                dispute := _compared(reader, space, space.rational(values), FEW_STEPS)
            ):
                return dispute
    return dispute_at(reader, space, search.found.tightest, FEW_STEPS)


def dispute_at(
    reader: Reader, space: Space, decision: Decision | None, most_steps: int = MOST_STEPS
) -> Dispute | None:
    """Of a case that the kernel has decided. Floats that give the same sides spare a second run."""
    case = decision.case if decision else None
    if case is None or case.arithmetic is Arithmetic.NUMERICAL:
        return None
    with suppress(*_STOPS):
        if entries := _in_floats(reader, _floats(space, case.values)):
            ours = in_floats(case.values, entries, None).comparison
            if _agree(ours.left, float(case.left)) and _agree(ours.right, float(case.right)):
                return None
        return _compared(reader, space, case.values, most_steps)
    return None


def is_exact_on_floats(claim: Claim, values: Values) -> bool | None:
    """False if rounding or overflow could turn a branch or move a side. None if that is unknown."""
    space, read = claim.space(), list[Comparison]()
    try:
        with suppress(Rejected):
            read = blurred_run(Reader(claim, space), space.rational(values), FEW_STEPS)
    except _STOPS as stop:
        return False if isinstance(stop, Undecided) else None
    sides = (x for c in read for x in (c.left, c.right) if type(x) is Real and not x.is_exact)
    return all(float(x.ball.rad()) <= CLOSE * max(1, abs(x.approximate())) for x in sides)


def _floats(space: Space, values: Values) -> Values:
    """Raises Undecided for a case beyond the search's reach, which `fit` would move."""
    floats = space.fit(values)
    for name, x in floats.items():
        is_number = np.asarray(x).dtype.kind in "if"
        if is_number and not np.allclose(x, np.array(values[name], float), rtol=1e-14, atol=0):
            raise Undecided
    return floats


def _in_floats(reader: Reader, floats: Values) -> list[Comparison]:
    """No relations, if the case breaks a premise."""
    with suppress(Rejected), np.errstate(all="raise", under="ignore"):
        return reader.claim.evaluate(floats)
    return []


def _compared(reader: Reader, space: Space, values: Values, most_steps: int) -> Dispute | None:
    read: list[Comparison] = []
    with suppress(Rejected):
        read = blurred_run(reader, values, most_steps)
    run = _in_floats(reader, floats := _floats(space, values))
    if any(map(is_sampled, run)):
        return None
    if len(run) != len(read):
        return Dispute(floats, "floats and exact numbers differ on a premise, or on what is said")
    for ours, theirs in zip(read, run, strict=True):
        for exact, plain in ((ours.left, theirs.left), (ours.right, theirs.right)):
            middle = exact.approximate() if type(exact) is Real else float(exact)
            radius = float(exact.ball.rad()) if type(exact) is Real and not exact.is_exact else 0
            if not _agree(plain, middle, radius):
                return Dispute(floats, f"floats give {plain:.9g} and exact numbers {middle:.9g}")
    return None


def _agree(plain: Any, middle: float, radius: float = 0) -> bool:
    x = as_float(plain)
    is_finite = math.isfinite(x) and math.isfinite(middle)
    return not is_finite or abs(x - middle) <= radius + CLOSE * max(1, abs(middle))
