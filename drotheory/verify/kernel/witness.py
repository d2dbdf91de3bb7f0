"""Deciding one case in rationals and intervals."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import fmpq

from drotheory.verify.kernel.forks import Forks
from drotheory.verify.kernel.numbers.real import Real, is_infinite, real
from drotheory.verify.kernel.numbers.run import MOST_STEPS, Run, Unread
from drotheory.verify.kernel.premises import Helpers, is_paid
from drotheory.verify.kernel.reader.objects import UNKNOWN
from drotheory.verify.kernel.reader.reading import Pick, Reader
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.space import Space, Values
from drotheory.verify.language.errors import (
    Rejected,
    TooLong,
    TooManyOutcomes,
    Undecided,
    Undefined,
    Unprovable,
)
from drotheory.verify.language.margin import Margin
from drotheory.verify.language.relations import Comparison, is_sampled
from drotheory.verify.language.results import Arithmetic, Case, Decision, Outcome

PRECISIONS = (128, 512, 2048)
MOST_PATHS = 48
#: What a run may take once an earlier one has proved too long.
FEW_STEPS = 30_000
TOO_LONG = "the exact run is too long: let a loop count its turns, or give a tolerance"
NOT_PROVED = "a v.forall that it takes for true was not proved there"


class Certifier:
    """Decides cases of one claim. After `deadline` it gives up on a run."""

    #: Makes the provers for a premise that is a forall.
    make_helpers: Callable[[], Helpers] | None = None

    def __init__(self, claim: Claim, space: Space, deadline: float = math.inf) -> None:
        self.reader, self.deadline = Reader(claim, space), deadline
        self._space, self._most_steps = space, MOST_STEPS

    def fresh(self) -> "Certifier":
        """One that shares no reader with the search or with a prover."""
        other = Certifier(self.reader.claim, self._space, self.deadline)
        other.make_helpers = self.make_helpers
        return other

    @cached_property
    def _helpers(self) -> Helpers | None:
        return self.make_helpers() if self.make_helpers else None

    def certify(self, values: Mapping[str, object]) -> Decision:
        """Decide the member of the domain that is nearest to `values`."""
        return self.decide(lambda name, domain: domain.rational(values[name]))

    def decide(self, pick: Pick) -> Decision:
        for bits in PRECISIONS:
            found = self._on_every_path(pick, bits)
            is_open = found.outcome in (Outcome.TIE, Outcome.UNDECIDED)
            if found.error or found.unread or found.left_open or self.is_late() or not is_open:
                break
        return found

    def is_late(self) -> bool:
        return time.monotonic() > self.deadline

    def _on_every_path(self, pick: Pick, bits: int) -> Decision:
        """Where intervals cannot decide a branch, both are taken, and all must agree."""
        paths: list[Decision] = []
        for _ in (forks := Forks()):
            if len(paths) == MOST_PATHS or (paths and self.is_late()):
                return Decision(Outcome.UNDECIDED)
            run = Run(forks, self.deadline, self._most_steps)
            found = self._on_one_path(pick, run, bits)
            if found.fails and not is_paid(self.reader, pick, run, bits, self._helpers):
                return Decision(Outcome.UNDECIDED, found.rationals, left_open=NOT_PROVED)
            paths.append(replace(found, is_partial=run.is_partial))
        return replace(_agreed(paths), is_partial=any(path.is_partial for path in paths))

    def _on_one_path(self, pick: Pick, run: Run, bits: int) -> Decision:
        values: Values = {}
        try:
            with run.active(bits):
                entries = self.reader.read(pick, values)
                if is_sampled(entries[0]):
                    return Decision(Outcome.UNDECIDED, values)
                decided = [_decide(values, comparison, run, bits) for comparison in entries]
        except Rejected:
            return Decision(Outcome.REJECTED)
        except TooManyOutcomes as stop:
            return Decision(Outcome.UNDECIDED, left_open=f"in an exact run {stop}")
        except (Undecided, Unprovable):
            return Decision(Outcome.UNDECIDED)
        except Undefined as error:
            return Decision(Outcome.UNDECIDED, error=error)
        except (Unread, TooLong, Exception) as stop:
            return self._stopped(stop)
        worst = _closest(decided)
        own = [found for found, c in zip(decided, entries, strict=True) if not c.is_step]
        if own and (worst.outcome in (Outcome.TIE, Outcome.HOLDS) or _closest(own).fails):
            return replace(_closest(own), outcome=worst.outcome)
        return worst

    def _stopped(self, stop: BaseException) -> Decision:
        if isinstance(stop, TooLong):
            if self.is_late():
                return Decision(Outcome.UNDECIDED)
            self._most_steps = min(self._most_steps, FEW_STEPS)
            reason = TOO_LONG
        elif isinstance(stop, Exception):
            reason = f"exact numbers raise {type(stop).__name__}: {UNKNOWN}"
        else:
            reason = str(stop)
        error = stop if isinstance(stop, Exception) else None
        return Decision(
            Outcome.UNDECIDED, error=error, unread=f"{self.reader.place(stop)}: {reason}"
        )


def replayed(certifier: Certifier, witness: Decision) -> Case | None:
    """The case as a fresh run finds it, if it fails there too. Only its values are taken."""
    again = certifier.fresh()
    again.deadline = math.inf  # it has run to its end once
    with np.errstate(all="ignore"):
        found = again.certify(witness.rationals or {})
    return found.case if found.fails else None


def _closest(found: list[Decision]) -> Decision:
    return min(found, key=lambda c: (c.outcome.value, c.margin.slack))


def _agreed(paths: list[Decision]) -> Decision:
    first = min(paths, key=lambda path: path.outcome.value)
    if len(paths) == 1 or (first.outcome.value > Outcome.UNDECIDED.value):
        return first
    # The paths may have drawn different cases from a domain that a branch decided.
    if all(path.fails and str(path.case) == str(first.case) for path in paths):
        return first
    unread = first.unread if all(path.unread for path in paths) else None
    return replace(first, outcome=Outcome.UNDECIDED, error=None, unread=unread)


def _decide(rationals: Values, comparison: Comparison, run: Run, bits: int) -> Decision:
    left, right = (x if is_infinite(x) else real(x) for x in (comparison.left, comparison.right))
    small, large = Comparison(left, comparison.sign, right).ordered()
    difference = real(0) if is_infinite(small) and small == large else large - small
    low, high, gap = (
        x.approximate() if isinstance(x, Real) else x for x in (small, large, difference)
    )
    sign = difference.sign() if isinstance(difference, Real) else math.copysign(1, gap)
    if sign is None:
        tiny = float(difference.ball.rad()) <= 2.0 ** (-bits / 4) * max(abs(low), abs(high), 1.0)
        outcome, gap = Outcome.TIE if tiny and not comparison.is_strict else Outcome.UNDECIDED, 0.0
        if difference.ball.abs_upper() >= max(abs(low), abs(high)):
            low = high = 0.0  # both sides are 0, as far as the enclosures can tell
    elif comparison.sign == "==":
        outcome, gap = Outcome.FAILS if sign else Outcome.HOLDS, -abs(gap)
    else:
        outcome = Outcome.HOLDS if sign > (0 if comparison.is_strict else -1) else Outcome.FAILS
    if comparison.size is not None:
        low, high = (x + real(comparison.size).approximate() for x in (low, high))
    arithmetic = Arithmetic.INTERVAL if run.expressions else Arithmetic.EXACT
    at = tuple(map(_point, comparison.at)) or None
    sides = _shown(left), comparison.sign, _shown(right)
    case = Case(rationals, *sides, arithmetic, at=at, is_step=comparison.is_step or None)
    return Decision(outcome, rationals, case, Margin.between(low, high, gap))


def _point(x: object) -> object:
    if isinstance(x, np.ndarray):
        return np.frompyfunc(_point, 1, 1)(x)
    return _shown(x) if isinstance(x, Real) else x


def _shown(side: Real | float) -> Fraction | float:
    if not isinstance(side, Real):
        return float(side)
    # Python refuses to print an integer of thousands of digits.
    short = isinstance(side.value, fmpq) and side.value.height_bits() < 4000
    return side.fraction() if short else side.approximate()
