"""A case's outcome: the kernel's where the body runs exactly, and else what floats can say."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from drotheory.verify.kernel.witness import NOT_PROVED, Certifier
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.discrete import Choices
from drotheory.verify.language.domains.space import Space, Values
from drotheory.verify.language.errors import Rejected, Undecided
from drotheory.verify.language.forall import trusted
from drotheory.verify.language.margin import Margin
from drotheory.verify.language.relations import Comparison, is_sampled
from drotheory.verify.language.results import Arithmetic, Case, Decision, Outcome
from drotheory.verify.provers.foralls import ForPremises
from drotheory.verify.search.trial import Infinite, Trial, as_float, in_floats

#: With no tolerance declared, floats refute a claim only by this share of its sides.
CLEAR = 1e-6
#: Each real input is moved by up to this share of its size, or of 1, this many times.
DISTURBANCE, DISTURBED_RUNS = 1e-9, 8
#: A smaller gap that does not survive that is rounding, and leaves no doubt.
NOISE = 1e-9


def uncertified(trial: Trial, outcome: Outcome, rationals: Values | None = None) -> Decision:
    c = trial.comparison
    sides = as_float(c.left), c.sign, as_float(c.right)
    case = Case(trial.values, *sides, Arithmetic.NUMERICAL, is_step=c.is_step or None)
    return Decision(outcome, rationals, case, trial.margin)


class Judge:
    def __init__(self, claim: Claim, space: Space) -> None:
        self.claim, self.space = claim, space
        self.certifier = Certifier(claim, space)
        self.certifier.make_helpers = ForPremises

    def __call__(self, values: Mapping[str, Any]) -> Decision:
        if (tolerance := self.claim.tolerance_at(values)) is not None:
            return self._in_floats(values, tolerance)
        exact = self.certifier.certify(values)
        if not exact.unread:
            return exact
        try:
            return replace(self._in_floats(values, None), unread=exact.unread)
        except Exception as error:
            return replace(exact, error=error)

    def _trial(self, values: Mapping[str, Any], tolerance: float | None) -> Trial:
        floats = self.space.fit(values)
        entries = self.claim.evaluate(floats)
        if is_sampled(entries[0]):
            raise Undecided
        try:
            return in_floats(floats, entries, tolerance)
        except Infinite as infinite:
            return infinite.trial

    def _in_floats(self, values: Mapping[str, Any], tolerance: float | None) -> Decision:
        token = trusted.set(probed := list[Comparison]())
        try:
            rationals = self.space.rational(values)
            trial = self._trial(rationals, tolerance)
        except (Rejected, Undecided):
            return Decision(Outcome.REJECTED)
        finally:
            trusted.reset(token)
        if trial.violated and probed:
            return Decision(Outcome.UNDECIDED, rationals, left_open=NOT_PROVED)
        if not trial.violated or tolerance is not None or self._is_clear(trial):
            return uncertified(trial, Outcome.FAILS if trial.violated else Outcome.HOLDS, rationals)
        gap, slack, _ = trial.margin
        if trial.comparison.is_strict or (slack < -CLEAR and gap < -NOISE):
            return uncertified(trial, Outcome.UNDECIDED, rationals)
        small, large = map(as_float, trial.comparison.ordered())
        tie = Margin.between(small, large, 0.0, NOISE)
        return replace(uncertified(trial, Outcome.TIE, rationals), margin=tie)

    def _is_clear(self, trial: Trial) -> bool:
        """Whether a failure stands well clear of the rounding in the body's own floats."""
        gaps = [trial.margin.gap]
        for other in self._disturbed(trial.values) if trial.margin.slack < -CLEAR else ():
            gaps.append(other.margin.gap if other.margin.slack < -CLEAR else 0.0)
        return trial.margin.slack < -CLEAR and -max(gaps) > 4 * (max(gaps) - min(gaps))

    def _disturbed(self, values: Values) -> Iterator[Trial]:
        rng = np.random.default_rng(0)

        def moved(x: Any) -> Any:
            if np.asarray(x if isinstance(x, float | np.ndarray) else 0).dtype != float:
                return x
            y = x + DISTURBANCE * np.maximum(abs(x), 1) * rng.uniform(-1, 1, np.shape(x))
            return y if isinstance(x, np.ndarray) else float(y)

        kept = self.space.pinned | set(self.space.free(Choices, values))
        for _ in range(DISTURBED_RUNS):
            with suppress(Rejected, Undecided, ArithmeticError, ValueError):  # across a premise
                yield self._trial(
                    {k: x if k in kept else moved(x) for k, x in values.items()}, None
                )
