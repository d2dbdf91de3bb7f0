"""A search in progress: what it may still spend, and the best cases that it has seen."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from drotheory.verify.deadline import OutOfTime
from drotheory.verify.kernel.witness import NOT_PROVED
from drotheory.verify.language import outcomes
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.errors import Rejected, Spent, TooManyOutcomes
from drotheory.verify.language.margin import Margin
from drotheory.verify.language.relations import Comparison, is_sampled
from drotheory.verify.language.results import Decision, Outcome
from drotheory.verify.search.coverage import Coverage
from drotheory.verify.search.events import Gaps
from drotheory.verify.search.findings import Findings
from drotheory.verify.search.judge import Judge, uncertified
from drotheory.verify.search.projection import Projection
from drotheory.verify.search.simplicity import plainly, rounded, shortened, size
from drotheory.verify.search.sizes import Cost, mark_sizes
from drotheory.verify.search.sums import PER_SUM, Run, Sums, evaluations
from drotheory.verify.search.trial import ROUNDING, Infinite, Trial, in_floats

#: A float violation of this share of its sides is inconclusive if intervals cannot settle it.
GROSS = 1e-9
#: A root can make this much of the rounding in an equality that floats only nearly meet.
OFF_PREMISE = 1e-5
#: An exact run of a long vector is charged for, so that budgets still bound the time.
ENTRIES_PER_EVALUATION = 100
#: In a brief step, a run counts once more for each so much of its size: on floats, and exactly.
SIZE_IN_FLOATS, SIZE_EXACTLY = 10, 1
#: Only a case that fails is certified if its sums have more outcomes, unless there is no other.
CHEAP_SUMS = 300
#: An outcome of an exact run costs about so many evaluations.
EXACT_PER_OUTCOME = 1
#: A case with more entries is dear to run exactly, and floats may be off by this share of it.
LONG, NEAR_TIE = 300, 1e-12


class Search:
    def __init__(self, claim: Claim, seed: int, budget: int, deadline: float) -> None:
        self.claim, self.space = claim, claim.space()
        self._judge = Judge(claim, self.space)
        self.certifier = self._judge.certifier
        self._projection = Projection(self.certifier.reader, self.space)
        self.rng = np.random.default_rng(seed)
        self.budget, self.deadline, self.cost = budget, deadline, Cost()
        self.used, self.cut_short = 0, False
        self.found, self.tried, self.sums = Findings(self.space), Coverage(), Sums()
        #: Of several comparisons, the one to descend on: a tie in another would hide its slope.
        self.focus: int | None = None
        self._tests_steps = True
        self._limit: float = math.inf
        #: What long cases have been charged, within a brief step.
        self._for_length: int | None = None
        self._done: Callable[[], bool] = lambda: False
        #: About how many outcomes were summed in the latest run.
        self._work = 0
        #: Float violations that exact numbers did not bear out, none covered by another.
        self._noise: list[Margin] = []
        self._alarms = self._shaky = self._overflows = 0

    def find_sizes(self, starts: Sequence[Mapping[str, Any]] = ()) -> None:
        """Learn which whole numbers make a run dear."""
        self.cost = mark_sizes(self.certifier.reader, self.space, starts)

    def cut_budget(self, most: float) -> None:
        self.budget = min(self.budget, math.ceil(most))

    def release_reserve(self, seconds: float) -> None:
        self.deadline += seconds

    def note_lateness(self, is_late: bool = True) -> None:
        self.cut_short |= is_late

    def leave_out_steps(self) -> None:
        """Once they are proved, a tight step would only hide the way to the tightest case."""
        self._tests_steps = False

    def record(self, new: Decision) -> None:
        self.found.record(new)

    @property
    def spent(self) -> bool:
        if self.used >= self._limit or self._done():
            return True
        late = time.monotonic() > self.deadline
        self.cut_short |= late
        return late

    @contextmanager
    def limited(
        self, evaluations: float, until: Callable[[], bool] | None = None
    ) -> Iterator[None]:
        """Run a step until it has used these evaluations, or `until` holds, or time is up."""
        limit, done = self._limit, self._done
        self._limit, self._done = min(limit, self.used + evaluations), until or done
        try:
            yield
        except Spent:
            pass
        finally:
            self._limit, self._done = limit, done

    @contextmanager
    def briefly(
        self, evaluations: float, until: Callable[[], bool] | None = None
    ) -> Iterator[None]:
        """A limited step in which a long case counts as many, so that it ends soon.

        That is given back at its end, so the steps after it have no fewer runs.
        """
        self._for_length = 0
        try:
            with self.limited(evaluations, until):
                yield
        finally:
            self.used, self._for_length = self.used - (self._for_length or 0), None

    def _charge(self, values: Values, per: int) -> None:
        if self._for_length is not None:
            runs = self.cost.excess(values) // per
            self.used, self._for_length = self.used + runs, self._for_length + runs

    def measure(self, build: Callable[[], Values]) -> Trial | None:
        """Run a case on floats. None if it breaks a premise, is sampled, or is rounding noise."""
        self.spend()
        values: Values = {}
        try:
            trial = self._on_premises(values := build())
            is_noise = (
                trial and trial.violated and not self.found.simplest and not self._is_real(trial)
            )
        except Rejected:
            return None
        except TooManyOutcomes:
            self.sums.leave_out()
            return None
        except OutOfTime as late:
            late.case = values
            raise
        return None if is_noise else trial

    def spend(self, evaluations: int = 1) -> None:
        if self.spent:
            raise Spent
        self.used += evaluations

    def expect_equalities(self) -> None:
        """Move cases onto the premises from now on, and do not wait to find that out."""
        self._projection.is_on = self._projection.has_equality = True

    def _on_premises(self, values: Values) -> Trial | None:
        known = len(self.tried.valid)
        self._charge(values, SIZE_IN_FLOATS)
        try:
            trial = self._run(values)
        except Rejected:
            self.tried.missed += 1
            was_on = self._projection.is_on
            self._projection.note_rejection(values, len(self.tried.valid))
            if not was_on:
                raise
        else:
            self.tried.met += len(self.tried.valid) - known
            return trial
        return self._run(self._projection.in_floats(values, self.spend))

    def _evaluate(self, values: Values, run: Run) -> list[Comparison]:
        """A run counts for more by the outcomes of its sums."""
        body = self._projection if self._projection.is_on else self.claim
        try:
            return run.watch(lambda: body.evaluate(values), self.sums.room)
        finally:
            if run.work:
                self._work = run.work
                self.used += evaluations(run.work + self.cost.excess(values))

    def graded(self, values: Values) -> Gaps:
        """How far a case's events are from changing. An error is left for `measure` to report."""
        with suppress(Rejected, TooManyOutcomes, Exception):
            self._evaluate(values, run := Gaps())
            return run
        return Gaps()

    def _run(self, values: Values) -> Trial | None:
        tolerance = self.claim.tolerance_at(values)
        try:
            entries = self._evaluate(values, run := Run())
            if not self._tests_steps:
                entries = [c for c in entries if not c.is_step] or entries
            trial = (
                None
                if is_sampled(entries[0])
                else in_floats(values, entries, tolerance, self.focus)
            )
        except (ArithmeticError, ValueError) as error:
            if tolerance is not None:
                raise self.claim.error(error, values) from error
            if run.work and not self._is_worth_an_exact_run(run):
                return None
            return self._without_floats(values, error)
        except Exception as error:
            raise self.claim.error(error, values) from error
        if trial:
            trial.work = run.work
            self.sums.note(run, values, entries)
        if self._add(values):
            is_small = not self.cost.excess(values) and self._work <= CHEAP_SUMS
            self.tried.note(values, entries, self.cost.most, is_small=is_small)
        return trial

    def _add(self, values: Values) -> bool:
        return self.tried.add(values, is_coarse=self._projection.has_equality)

    def _is_worth_an_exact_run(self, run: Run) -> bool:
        """Floats overflow on most moment generating functions, and exact sums are dear."""
        self._overflows += 1
        if run.work > CHEAP_SUMS or not _is_its_turn(self._overflows):
            return not self.tried.valid
        return True

    def _without_floats(self, values: Values, error: Exception) -> Trial | None:
        """Overflow, underflow or rounding can raise where the mathematics is fine."""
        decision = self.certify(values, CHEAP_SUMS if self.tried.valid else None)
        if isinstance(error, Infinite) and decision.error:  # such as p log(p / 0)
            self._add(values)
            return error.trial
        if cause := decision.error:
            is_clearer = isinstance(cause, ArithmeticError) and type(error) is not ZeroDivisionError
            cause = cause if is_clearer else error
            raise self.claim.error(cause, values) from cause
        if decision.case is None or decision.outcome is Outcome.UNDECIDED:
            return None
        self._add(values)
        sides = Comparison(decision.case.left, "<=", decision.case.right)
        return Trial(values, sides, decision.margin, decision.fails)

    def _is_real(self, trial: Trial) -> bool:
        """Certify a float violation, unless many like it have already turned out to be noise."""
        if -ROUNDING < trial.margin.slack <= 0 and trial.margin.gap < 0:
            return True
        if self.sums.has_events and self.graded(trial.values).is_shaky:
            # Rounding at a jump makes a gap of any size, which must not excuse other failures.
            self._shaky += 1
            if _is_its_turn(self._shaky):
                self.examine(trial)
            return self.found.simplest is not None
        self._alarms += 1
        is_known = any(_covers(noise, trial.margin, 2) for noise in self._noise)
        if is_known and not _is_its_turn(self._alarms):
            return False
        if self.found.unpaid and not _is_its_turn(2 * self._alarms):
            return False
        if self.examine(trial).left_open is None and not is_known:
            self._noise = [x for x in self._noise if not _covers(trial.margin, x, 1)]
            self._noise.append(trial.margin)
        return self.found.simplest is not None

    def consider(self, trial: Trial) -> None:
        """Examine a case if it fails, or is the tightest so far."""
        if (
            trial.violated
            or not self.found.tightest
            or trial.margin.slack < self.found.tightest.margin.slack
        ):
            self.examine(trial)

    def examine(self, trial: Trial) -> Decision:
        """Certify a float case, and the simple fractions next to it if it is at the boundary."""
        if self.certifier.is_late() and (
            self.found.simplest or (self.found.tightest and not trial.violated)
        ):
            self.cut_short = True
            return Decision(Outcome.UNDECIDED)
        if trial.work > (most := self._most_outcomes(trial)) or self._is_a_dear_tie(trial):
            self._pass_over(trial)
            return Decision(Outcome.UNDECIDED)
        self._work = trial.work
        try:
            decision = self.certify(self._neat(trial), most)
        except OutOfTime as late:
            late.case = trial.values if trial.violated else None
            raise
        if decision.fails:
            self.sums.allow(trial.work)
            self.found.witness_work = max(self.found.witness_work, trial.work)
        elif decision.left_open == NOT_PROVED:
            self._note_unpaid(trial)
            return decision
        elif trial.violated:
            self.found.overruled = sorted(
                [*self.found.overruled, trial], key=lambda t: t.margin.slack
            )[:3]
        if decision.outcome is Outcome.UNDECIDED or self._is_off_premise(trial, decision):
            self._note_undecided(trial, decision)
        elif decision.case is None and self._projection.has_equality and not trial.violated:
            self.record(uncertified(trial, Outcome.HOLDS))
        elif not decision.fails and min(abs(trial.margin.slack), abs(trial.margin.gap)) < 1e-6:
            self.certify(rounded(self.space, trial.values, 100), most)
        return decision

    def _pass_over(self, trial: Trial) -> None:
        closest = self.found.closest
        is_closer = closest is None or trial.margin.slack < closest.margin.slack
        if is_closer and not trial.violated and self._is_well_summed(trial):
            self.found.closest = uncertified(trial, Outcome.HOLDS)

    def _is_well_summed(self, trial: Trial) -> bool:
        """A run guesses from a few samples that their order plays no part. This tries them all."""
        if not trial.work:
            return True
        with suppress(Rejected, TooManyOutcomes), outcomes.at_most(max(self.sums.room, trial.work)):
            entries = self.claim.evaluate(trial.values)
            return any(np.allclose(c.ordered(), trial.comparison.ordered()) for c in entries)
        return False

    def _is_a_dear_tie(self, trial: Trial) -> bool:
        """Rounding grows with a case, and so a descent along a tie ends at the longest."""
        return self.cost.excess(trial.values) > LONG and self._is_another_tie(trial)

    def _is_another_tie(self, trial: Trial) -> bool:
        """Whether it is within rounding of a tie, when an exact one is known."""
        tightest = self.found.tightest
        # A probability may rightly miss 1 − δ by less, since δ may be as small.
        if not tightest or trial.comparison.is_strict or self.sums.has_events:
            return False
        return max(tightest.margin.slack, abs(trial.margin.slack)) < NEAR_TIE

    def _most_outcomes(self, trial: Trial) -> int:
        """Exact sums are dear, so only a first witness may have many outcomes."""
        if self.found.simplest:
            return max(self.found.witness_work, CHEAP_SUMS)
        if trial.violated and not self._is_another_tie(trial):
            return outcomes.MOST_OUTCOMES * PER_SUM
        return CHEAP_SUMS if self.found.tightest else self.sums.room * PER_SUM

    def _neat(self, trial: Trial) -> Values:
        """A dear case is rounded on floats first, since there is little time for that later."""
        for denominator in (10, 100, 1000) if trial.violated and trial.work > CHEAP_SUMS else ():
            with suppress(Rejected, TooManyOutcomes):
                values = self.space.mapped(trial.values, partial(shortened, denominator))
                near = self._run(self.space.fit(values))
                if near and near.margin.slack < -GROSS and not self.graded(near.values).is_shaky:
                    return values
        return trial.values

    def _note_unpaid(self, trial: Trial) -> None:
        """Probes miss a premise that fails by a hair or far out. So a suspect has plain numbers."""
        self.found.unpaid += 1
        plain = self.space.mapped(trial.values, plainly)
        with suppress(Rejected, TooManyOutcomes):
            if (
                (near := self._run(self.space.fit(plain)))
                and near.violated
                and not self.found.simplest
            ):
                decision = self.certify(plain)
                if decision.left_open == NOT_PROVED:
                    self._note_undecided(near, decision)

    def _is_off_premise(self, trial: Trial, decision: Decision) -> bool:
        """Whether a clear failure lies on an equality with no rational point in reach."""
        is_clear = max(trial.margin.slack, trial.margin.gap) < -OFF_PREMISE
        return is_clear and self._projection.has_equality and decision.case is None

    def _note_undecided(self, trial: Trial, decision: Decision) -> None:
        if self.certifier.is_late():  # then it was never given the precision that it needs
            return
        if not trial.violated:
            if decision.error:
                self.record(uncertified(trial, Outcome.HOLDS))
        elif trial.margin.slack < -GROSS or trial.comparison.is_strict:
            found = uncertified(trial, Outcome.UNDECIDED)
            is_worse = not self.found.suspect or found.margin.gap < self.found.suspect.margin.gap
            if is_worse and self._is_well_summed(trial):
                self.found.suspect = replace(
                    decision, outcome=found.outcome, case=found.case, margin=found.margin
                )

    def certify(self, values: Values, most_outcomes: int | None = None) -> Decision:
        with outcomes.at_most(most_outcomes or self.sums.room):
            decision = self._judge(values)
        self.used += EXACT_PER_OUTCOME * self._work
        self.used += size(values) // ENTRIES_PER_EVALUATION
        self._charge(values, SIZE_EXACTLY)
        self.cut_short |= self.certifier.is_late()
        if self._projection.has_equality:
            is_rejected = decision.outcome is Outcome.REJECTED
            if is_rejected and (near := self._projection.in_rationals(values)):
                decision = self._judge(near)
            self._projection.note_valid(decision.rationals)
        self.record(decision)
        return decision


def _is_its_turn(count: int) -> bool:
    """Of many cases of one kind, the first get an exact run, and then a few."""
    return count <= 30 or count % 50 == 0


def _covers(noise: Margin, margin: Margin, factor: float) -> bool:
    """Rounding among large numbers must not excuse a clear failure among small ones."""
    is_slighter = margin.slack >= 100 * factor * min(noise.slack, 0) or margin.gap == 0
    return margin.gap >= factor * noise.gap and is_slighter
