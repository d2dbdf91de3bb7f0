"""The units of work of an envelope. Each takes the claim, so that another process can run it."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from drotheory.verify.along.classes import by_programs
from drotheory.verify.along.pinning import Number, at_value
from drotheory.verify.along.point import Point
from drotheory.verify.along.tightest import Tightening, from_cases, from_nothing
from drotheory.verify.conclusion import how, unfinished
from drotheory.verify.deadline import OutOfTime, run_until
from drotheory.verify.engine import check_within, narrow_among_functions
from drotheory.verify.guards import blaming
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.space import Dependent
from drotheory.verify.language.errors import ClaimError
from drotheory.verify.language.notation import briefly, parsed, plain
from drotheory.verify.language.results import Case, Verdict
from drotheory.verify.provers.estimation.strategy import dimensions
from drotheory.verify.proving import Proving
from drotheory.verify.recertification import recertify
from drotheory.verify.result import Result

#: The shares of a claim's budget: to search from nothing, from other cases, and in a verdict.
COLD, WARM, BRIEF, SAMPLED = 1 / 16, 1 / 40, 1 / 80, 1 / 10
#: The provers' share, for the whole claim and at a value. A failed attempt takes it all.
WHOLE, AT_A_VALUE = 1 / 3, 1 / 8
#: A run among functions is dear, and finds little that a program does not.
AMONG_FUNCTIONS = 60
#: The chance that sampling refutes a true claim at any of the values.
FALSE_ALARM = 1e-6


@dataclass(frozen=True)
class Settings:
    name: str
    count: int
    seed: int
    effort: float
    seconds: float

    def budget(self, claim: Claim, share: float) -> int:
        return max(math.ceil(claim.budget * self.effort * share), 100)

    def check(self, claim: Claim, share: float, proving: float, starts: Any = ()) -> Result:
        for_provers = self.budget(claim, proving if dimensions(claim) is None else 1)
        provers = Proving(for_provers if proving else 0, floor=proving)
        budget, false_alarm = self.budget(claim, share), FALSE_ALARM / self.count
        return check_within(claim, self.seed, self.seconds, budget, provers, false_alarm, starts)


@dataclass(frozen=True)
class Whole:
    """One proof of the whole claim serves every value."""

    settings: Settings

    def __call__(self, claim: Claim) -> Point:
        if dimensions(claim) is None:  # programs go one size at a time anyway
            with suppress(ClaimError):  # perhaps at a value that was not asked for
                result = self.settings.check(claim, BRIEF, WHOLE)
                return Point(verdict=result.verdict, evidence=result.evidence)
        return Point()


@dataclass(frozen=True)
class AtValue:
    settings: Settings
    value: Number
    known: Point

    def __call__(self, claim: Claim) -> Point:
        name = self.settings.name
        if pinned := at_value(claim, name, self.value):
            return self.run(claim, pinned)
        reason = f"{name} = {self.value} is outside {claim.domain[name]}"
        return Point(verdict=Verdict.INCONCLUSIVE, evidence=reason)

    def run(self, claim: Claim, pinned: Claim) -> Point:
        raise NotImplementedError


@dataclass(frozen=True)
class Tighten(AtValue):
    #: The cases to start from. With none, the search starts from nothing.
    starts: tuple[Point, ...] = ()

    def run(self, claim: Claim, pinned: Claim) -> Point:
        settings, end = self.settings, time.monotonic() + self.settings.seconds
        budget = settings.budget(claim, WARM if self.starts else COLD)
        # A step is often an equality, which would always be the tightest relation.
        search = Tightening(
            replace(pinned, tests_steps=False), settings.seed, budget, end - settings.seconds / 10
        )
        with blaming(search.claim):
            found = run_until(end, lambda: self._search(search))
        if isinstance(found, OutOfTime):
            reason = unfinished(claim, found)
            return replace(
                self.known, verdict=Verdict.INCONCLUSIVE, evidence=reason, cut_short=True
            )
        known, (left, right) = self.known, found.varies
        best = found if found.height < known.height or not known.case else known
        varies = known.varies[0] or left, known.varies[1] or right
        return replace(best, varies=varies, cut_short=found.cut_short or known.cut_short)

    def _search(self, search: Tightening) -> Point:
        name, starts = self.settings.name, [_start(point) for point in self.starts]
        if (sizes := dimensions(search.claim)) is not None:
            search.budget = math.ceil(AMONG_FUNCTIONS * self.settings.effort)
            if not starts and search.claim.tolerance is None:
                by_programs(search, sizes, self.settings.effort)
            narrow_among_functions(search, sizes)
        else:
            search.find_sizes(starts)
        if starts:
            grown = [(x, self.value / x[name]) for x in starts if x[name] * self.value > 0]
            from_cases(search, starts, search.budget, grown)
        else:
            from_nothing(search)
        return replace(search.point(), is_drawn=bool(search.space.pinned))


@dataclass(frozen=True)
class Settle(AtValue):
    """The engine's verdict on the claim at this value, steps included."""

    proves: bool = True

    def run(self, claim: Claim, pinned: Claim) -> Point:
        known, settings = self.known, self.settings
        if known.case and known.fails:
            with suppress(ValueError):  # it must stand in the claim as its author wrote it
                case = recertify(claim, known.case.values, seconds=settings.seconds)
                return replace(known, verdict=Verdict.REFUTED, evidence=how(case.arithmetic))
        # Symbols cannot tell whether a domain that depends on them holds the value.
        is_dependent = isinstance(claim.variables[settings.name], Dependent)
        is_searched = not known.is_drawn and dimensions(claim) is None
        starts = [_start(known)] if known.case and is_searched else []
        share = SAMPLED if known.is_sampled else COLD if known.is_complete else BRIEF
        proving = AT_A_VALUE if self.proves and not is_dependent else 0
        result = settings.check(pinned, share, proving, starts)
        known = replace(known, verdict=result.verdict, evidence=result.evidence)
        if result.worst and not known.fails:
            if known.is_sampled or self._fails_without_steps(claim, result.worst):
                return replace(known, case=result.worst, fails=True)
            at = briefly(result.worst.values)
            return replace(known, evidence=f"a step fails at {at}; {result.evidence}")
        if not (known.case or result.tightest or result.cases):
            return replace(known, evidence=f"no case met the premises; {result.evidence}")
        return replace(known, case=known.case or result.tightest or result.suspect)

    def _fails_without_steps(self, claim: Claim, case: Case) -> bool:
        with suppress(ValueError):
            recertify(replace(claim, tests_steps=False), case.values, seconds=self.settings.seconds)
            return True
        return False


def _start(point: Point) -> dict[str, Any]:
    values: Mapping[str, Any] = point.case.values if point.case else {}
    return {name: parsed(plain(x)) for name, x in values.items()}
