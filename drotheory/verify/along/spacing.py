"""Values of a variable that span a range, for a user who names only its ends."""

from contextlib import suppress

import numpy as np

from drotheory.verify.along.pinning import Number, is_number
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.discrete import Choices, Integers
from drotheory.verify.language.errors import Rejected

#: So many values are taken from a range, or all its whole numbers if there are at most so many.
COUNT, FEW = 13, 20


def spanning(claim: Claim, name: str, lo: Number, hi: Number) -> list[Number]:
    """They are evenly spaced, by their logarithms if the range covers a decade or more."""
    domain = _typical_domain(claim, name)
    if isinstance(domain, Choices) and domain is claim.variables[name]:
        return sorted(x for x in domain.options if is_number(x) and lo <= x <= hi) or [lo, hi]
    is_whole = isinstance(domain, Integers | None) and lo == int(lo) and hi == int(hi)
    if is_whole and hi - lo < FEW:
        return [*range(int(lo), int(hi) + 1)]
    between = (np.geomspace if 0 < 10 * lo <= hi else np.linspace)(float(lo), float(hi), COUNT)
    digits = 3 + max(int(np.log10(float(max(-lo, hi) / (hi - lo)))), 0) if hi > lo else 17
    inner = (round(x) if is_whole else float(f"{x:.{digits}g}") for x in between[1:-1].tolist())
    return sorted({lo, hi, *inner})


def _typical_domain(claim: Claim, name: str) -> Domain | None:
    space, rng = claim.space(), np.random.default_rng(0)
    for _ in range(20):
        with suppress(Rejected, Exception):  # the search reports a faulty domain
            return space.domain(name, space.sample(rng, {}))
    return declared if isinstance(declared := claim.variables[name], Domain) else None
