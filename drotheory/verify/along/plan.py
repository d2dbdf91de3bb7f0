"""The order of work in an envelope. The steps of a round are independent, so a pool can run it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from drotheory.verify.along.found import Envelope
from drotheory.verify.along.pinning import Number, check_variable, checked_values
from drotheory.verify.along.point import Point
from drotheory.verify.along.steps import AtValue, Settings, Settle, Tighten, Whole
from drotheory.verify.guards import check_arguments
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.laws import Laws
from drotheory.verify.language.results import Verdict

Step = Whole | AtValue
#: A case is passed on again if its height fell by this much, and for so many rounds at most.
GAIN, MOST_ROUNDS = 2e-3, 8
#: So many proofs are tried at once. The failures of the last wave are most of an envelope's time.
WAVE = 2


class Plan:
    def __init__(
        self,
        claim: Claim,
        name: str,
        values: Iterable[Any],
        seed: int,
        effort: float,
        seconds: float,
    ) -> None:
        check_arguments(claim, seed, seconds, effort)
        check_variable(claim, name)
        self._id, self._values = claim.id, checked_values(values)
        self._points = dict.fromkeys(sorted(self._values), Point())
        self._settings = Settings(name, len(self._points), int(seed), effort, seconds)
        self._has_laws = any(isinstance(domain, Laws) for domain in claim.variables.values())
        self._is_hopeless = False

    def rounds(self) -> Iterator[tuple[str, list[Step]]]:
        """Each round's name and steps. `take` all their results before asking for the next."""
        yield "searching", [Tighten(self._settings, x, Point()) for x in self._points]
        yield from (("from neighbours", steps) for steps in self._exchanges())
        if not any(point.fails for point in self._points.values()):
            yield "the whole claim", [Whole(self._settings)]
        failures = self._failures()
        yield from (("verdicts", steps) for steps in self._verdicts())
        if self._failures() > failures:  # a late witness may break its neighbours too
            self._reopen()
            yield from (("from neighbours", steps) for steps in self._exchanges())
            yield from (("verdicts", steps) for steps in self._verdicts())

    def _failures(self) -> int:
        return sum(point.fails for point in self._points.values())

    def _reopen(self) -> None:
        self._is_hopeless = True  # the provers have had their turn
        for x, point in self._points.items():
            if point.verdict is Verdict.SUPPORTED:
                self._points[x] = replace(point, verdict=None)

    def take(self, step: Step, found: Point) -> None:
        if isinstance(step, Whole):
            self._use(found)
        else:
            self._points[step.value] = found

    def envelope(self) -> Envelope:
        points = tuple(self._points[x] for x in self._values)
        return Envelope(self._id, self._settings.name, tuple(self._values), points)

    def _exchanges(self) -> Iterator[list[Step]]:
        """Each value starts from the cases at 1, 2, 4, ... places away, and again if those gain."""
        order, sent = list(self._points), dict.fromkeys(self._points, math.inf)
        for turn in range(MOST_ROUNDS):
            news = {x: p for x, p in self._points.items() if p.height < sent[x] - GAIN}
            sent |= {x: point.height for x, point in news.items()}
            steps: list[Step] = []
            for i, (x, point) in enumerate(self._points.items()):
                reach = range(len(order).bit_length() if turn == 0 else 2)
                places = {min(max(i + s * 2**k, 0), len(order) - 1) for k in reach for s in (-1, 1)}
                starts = tuple(news[order[j]] for j in sorted(places | {i}) if order[j] in news)
                if starts and not (point.verdict or point.is_complete or point.is_drawn):
                    steps.append(Tighten(self._settings, x, point, starts))
            if not steps:
                return
            yield steps

    def _use(self, whole: Point) -> None:
        """A value with no case is not called proved, since it may lie outside the premises."""
        # Only a formula proves a claim on laws, and it is the same one at each value.
        self._is_hopeless = self._has_laws and whole.verdict is Verdict.SUPPORTED
        for x, point in self._points.items():
            if whole.verdict is Verdict.PROVED and point.case and not point.verdict:
                evidence = f"the whole claim, {whole.evidence}"
                self._points[x] = replace(point, verdict=Verdict.PROVED, evidence=evidence)

    def _verdicts(self) -> Iterator[list[Step]]:
        """Proofs grow dearer with a size, so they are tried in waves, until one ends in none."""
        left = [x for x, point in self._points.items() if not point.verdict]
        hopeful = [x for x in left if self._points[x].case and not self._points[x].fails]
        size = 0 if self._is_hopeless else 1
        while wave := hopeful[:size]:
            yield [self._settle(x, proves=True) for x in wave]
            is_proved = self._points[wave[-1]].verdict is Verdict.PROVED
            hopeful, size = hopeful[size:] if is_proved else [], WAVE
        if left := [x for x in left if not self._points[x].verdict]:
            yield [self._settle(x, proves=False) for x in left]

    def _settle(self, x: Number, proves: bool) -> Settle:
        return Settle(self._settings, x, self._points[x], proves)
