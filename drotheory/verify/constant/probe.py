"""Searches and checks of a claim at chosen values of its constant, under one time limit."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

from drotheory.verify.engine import check, hunt
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.box import reals
from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.ends import rational, rational_range
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.results import Decision
from drotheory.verify.result import Result
from drotheory.verify.search.state import Search

#: The shares of the time by which the value is located, and checked. The rest shortens a witness.
LOCATED, CHECKED = 0.55, 0.9


class NoBest(ValueError):
    """The question has no answer, though the claim is well formed."""


class Probe:
    def __init__(self, claim: Claim, name: str, seed: int, seconds: float, effort: float) -> None:
        self.claim, self.name, self.seed, self.effort = claim, name, seed, effort
        self.budget, self.seconds, self.start = (
            math.ceil(claim.budget * effort),
            seconds,
            time.monotonic(),
        )
        self.searches, self.cut_short = 0, False
        self.judge = Search(claim, seed, self.budget, math.inf)

    def of(self, decision: Decision) -> Fraction:
        return Fraction(values_of(decision)[self.name])

    def at(self, value: Fraction) -> Claim:
        return self.claim.varied(**{self.name: reals(value, value)})

    def certify(self, values: Values, value: Fraction) -> Decision:
        return self.judge.certify(values | {self.name: value})

    @contextmanager
    def search(self, claim: Claim, budget: int, share: float) -> Iterator[Search]:
        self.searches, deadline = self.searches + 1, self.start + share * self.seconds
        search = Search(claim, self.seed + self.searches, max(budget, 100), deadline)
        yield search
        self.cut_short |= search.cut_short

    def hunt(self, claim: Claim, budget: int, near: Values | None = None) -> Decision | None:
        with self.search(claim, budget, LOCATED) as search:
            hunt(search, near)
        if claim is self.claim:  # this search has met the strategies and the equalities
            self.judge = search
        if search.tried.sampled:
            raise NoBest(
                f"{claim.id} is decided by sampling, which cannot locate a constant: "
                "compute the probability as a sum, and compare it with v.le or v.ge"
            )
        return search.found.worst

    def ends(self) -> tuple[Fraction, Fraction]:
        domain = self.claim.variables.get(self.name)
        if domain is None:
            known = ", ".join(self.claim.variables)
            raise NoBest(f"{self.claim.id} has no variable {self.name!r}: it has {known}")
        if not isinstance(domain, Continuum) or domain.shape or not domain.lo < domain.hi:
            raise NoBest(
                f"declare the constant with a range of its own: {self.name}=v.reals(0, 10)"
            )
        lo, hi = (
            x if abs(x) < math.inf else far
            for x, far in zip((domain.lo, domain.hi), domain.reach(), strict=True)
        )
        return rational_range(lo, hi)

    def left(self) -> float:
        return max(self.start + CHECKED * self.seconds - time.monotonic(), 0.1)

    def is_late(self) -> bool:
        self.cut_short |= time.monotonic() > self.start + CHECKED * self.seconds
        return self.cut_short

    def check(self, value: Fraction) -> Result:
        result = check(self.at(value), self.seed, self.left(), effort=self.effort)
        self.cut_short |= result.cut_short
        return result

    def between(self, a: Any, b: Any) -> Claim:
        return self.claim.varied(**{self.name: reals(min(a, b), max(a, b))})

    def declared_end(self, side: int) -> Any:
        """The upper end of the range if `side` is 1, and else the lower. It may be infinite."""
        domain = self.claim.variables[self.name]
        assert isinstance(domain, Continuum)
        return rational(domain.hi if side > 0 else domain.lo, side)

    def try_to_prove(self, claim: Claim) -> Result:
        """A check that only sharpens the answer, so it may take no more than half the time left."""
        result = check(claim, self.seed, self.left() / 2, effort=self.effort)
        self.cut_short |= result.cut_short
        return result


def values_of(decision: Decision) -> Values:
    assert decision.rationals is not None
    return decision.rationals
