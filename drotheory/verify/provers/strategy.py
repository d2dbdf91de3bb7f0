"""The order in which provers are tried, on which parts of a domain, and for how long."""

import math
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np
from flint import fmpq

from drotheory.verify.kernel.gap import Gap
from drotheory.verify.kernel.ledger import Ledger
from drotheory.verify.kernel.numbers.expression import Expression
from drotheory.verify.kernel.numbers.facts import MOST_SYMBOLS
from drotheory.verify.kernel.obligation import Certificate, Obligation, Part, Proof, Prover
from drotheory.verify.kernel.smt import Unsat
from drotheory.verify.kernel.witness import Certifier
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.discrete import Choices, Integers
from drotheory.verify.language.domains.laws import Laws
from drotheory.verify.language.errors import Rejected, Undefined
from drotheory.verify.language.notation import assignments, text
from drotheory.verify.language.results import Decision
from drotheory.verify.provers.analysis.prover import ByAnalysis
from drotheory.verify.provers.binders.attempt import ByFormula
from drotheory.verify.provers.by_algebra import by_coefficients, by_completing_squares
from drotheory.verify.provers.by_z3 import ByZ3
from drotheory.verify.provers.squares.prover import BySquares
from drotheory.verify.provers.work import Work

#: z3's work for each evaluation in the budget. A slow body's small budget counts as more.
WORK_PER_EVALUATION, LEAST_BUDGET = 12, 15_000
ALGEBRA_WORK, FORK_WORK, SQUARES_WORK = 200_000, 1_000, 600_000
FORMULA_WORK, STEP_WORK, ANALYSIS_WORK = 900_000, 100_000, 400_000
#: Sums of squares seldom reach further than this many sizes.
MOST_SQUARED = 6
#: The share of the time left that z3 may take from the search.
TIME_SHARE = 0.35
FIRST_SHARE = 0.2
#: A longer range of whole numbers is taken for an interval of reals: by z3, and by algebra.
MOST_MEMBERS, MOST_SIZES = 64, 500


@dataclass
class Attempt:
    """What came of trying to prove a claim."""

    proof: Proof | None = None
    #: How it was proved, or what part of it was.
    evidence: str = ""
    #: A failure that z3 found and the kernel certified.
    witness: Decision | None = None
    #: Whether z3 found a failure that no rational case shows.
    in_doubt: bool = False
    ran_out_of_time: bool = False
    #: What stopped the proof.
    unproved: str | None = None


@dataclass
class Kind:
    """The cases that share one option of the claim's first `choices`, in order of size."""

    part: Part
    option: Any = None
    proved_to: int | None = None
    costs: list[float] = field(default_factory=list)

    @property
    def next_cost(self) -> float:
        """A guess, so that a size that is out of reach does not use up the others' work."""
        if len(self.costs) < 2:
            return 0.0
        return self.costs[-1] * min(self.costs[-1] / max(self.costs[-2], 1), 8)


class Strategy:
    def __init__(
        self, certifier: Certifier, budget: int, deadline: float, floor: float = 1
    ) -> None:
        """However small the budget, the provers get `floor` of their usual work."""
        self._floor = floor
        self._certifier, self._claim = certifier, certifier.reader.claim
        self._budget, self._deadline = budget, deadline
        self._work = Work(ALGEBRA_WORK * floor, deadline)
        self._ledger = Ledger(certifier.reader, self._work.spend)
        #: None for a claim whose proof is under way, so that none is a step of its own.
        self._lemmas: dict[Claim, Proof | None] = {self._claim: None}
        self._ledger.prove_lemma = self._lemma
        self._z3: ByZ3 | None = None
        self._closing = ExitStack()
        self._attempt = Attempt()
        #: What last stopped an attempt on the whole domain (True), and on one size.
        self._stops: dict[bool, str] = {}
        #: The wording for each certificate of a prover that stood in for z3.
        self._hows: list[tuple[Certificate, str]] = []
        self._size, self._choice = self._first(Integers), self._first(Choices)
        #: The greatest size up to which algebra proved everything.
        self._proved_to: int | None = None

    def prove(self) -> Attempt:
        """From the formula, where the sizes are many; else by algebra if that is enough, or z3."""
        formula, attempt = ByFormula(self._claim, self._lemma), self._attempt
        is_long = not self._size or self._size[1].hi - self._size[1].lo >= MOST_MEMBERS
        is_first = formula.has_sizes and (is_long or not formula.has_few_sizes)
        with self._closing:
            if not (is_first and self._by_formula(formula, 1 if is_long else 0.5)):
                if not (self._by_algebra({}, 0.5, 0) or self._by_algebra_in_turn()):
                    self._by_z3()
                is_open = not (self._ledger.proof or attempt.witness or attempt.in_doubt)
                is_worth = formula.has_sizes or formula.has_hints or formula.has_long_sums
                is_worth = is_worth or bool(is_long and self._size)
                if is_open and not is_first and is_worth and formula.is_read:
                    self._by_formula(formula, 1)
        if proof := self._ledger.proof:
            has_z3 = any(isinstance(evidence, Unsat) for _, evidence in proof.steps)
            attempt.proof, attempt.evidence = proof, self._wording(proof, has_z3)
        if attempt.proof:
            attempt.evidence += self._for_every() + formula.cited
        else:
            # Over a long range of sizes, or over laws, the formula is the only way to a proof.
            is_only = (is_long and self._size) or self._first(Laws) or formula.has_long_sums
            stops = [formula.stop if is_only else None, self._stops.get(is_long)]
            attempt.unproved = next(filter(None, [*stops, *self._stops.values()]), None)
        attempt.ran_out_of_time |= self._work.ran_out_of_time
        return attempt

    def _by_formula(self, formula: ByFormula, share: float) -> bool:
        effort = max(self._budget / self._claim.budget, self._floor)
        work = Work((FORMULA_WORK * share + STEP_WORK * formula.steps) * effort, self._deadline)
        if proof := formula.prove(work, self._solver(work)):
            self._attempt.proof, self._attempt.evidence = proof, formula.method
        elif formula.has_sizes:
            self._work.left = min(self._work.left, ALGEBRA_WORK / 4)
        self._attempt.ran_out_of_time |= work.ran_out_of_time
        return proof is not None

    def _solver(self, work: Work) -> ByZ3:
        return self._closing.enter_context(closing(ByZ3(work)))

    def _wording(self, proof: Proof, has_z3: bool) -> str:
        if not (has_z3 or self._z3):
            return "in symbols, " + (f"all {proof.parts} sizes" if self._by_size else "all at once")
        how = next((how for _, e in proof.steps for x, how in self._hows if x is e), "by z3")
        if self._by_size and self._size:
            return f"{how}, all {self._size[1].hi - self._size[1].lo + 1} sizes"
        return how

    def _for_every(self) -> str:
        wholes = ((n, d) for n, d in self._claim.variables.items() if isinstance(d, Integers))
        names = [name for name, domain in wholes if domain.members() is None]
        return f", for every {' and '.join(names)}" if names else ""

    def _lemma(self, claim: Claim) -> Proof | None:
        if claim not in self._lemmas:
            self._lemmas[claim] = None
            lemma = Strategy(Certifier(claim, claim.space()), claim.budget, self._deadline)
            lemma._lemmas = self._lemmas
            self._lemmas[claim] = lemma.prove().proof
        return self._lemmas[claim]

    def _first(self, kind: type) -> tuple[str, Any] | None:
        return next(((n, d) for n, d in self._claim.variables.items() if isinstance(d, kind)), None)

    def _covers(self, part: Part, share: float, most_members: int) -> bool:
        self._by_size = bool(part or (most_members and not self._z3) or most_members > MOST_SIZES)
        with self._work.limited(share):
            gap = self._ledger.cover(part, most_members, self._work.deadline)
            if gap and self._z3 and gap.obligation and gap.obligation is self._z3.refuted:
                self._examine(gap, *self._z3.point(gap.path.symbols))
            if gap:
                self._note(part, gap.reason(self._certifier.reader, "no prover settles"))
            return gap is None
        self._note(part, "the provers ran out of work, which `effort` multiplies")
        return False

    def _note(self, part: Part, reason: str) -> None:
        if self._size and (name := self._size[0]) in part:
            reason = f"at {name} = {self._size[1].lo + part[name]}, {reason}"
        self._stops[not part] = reason

    def _sizes(self) -> range:
        """The sizes that are left. Of a range too long to finish, only the first few."""
        assert self._size
        lo, hi = self._size[1].lo, self._size[1].hi
        first = lo if self._proved_to is None else self._proved_to + 1
        last = hi if hi - lo < MOST_SIZES else lo + MOST_MEMBERS
        return range(first, last + 1) if lo > -math.inf else range(0)

    def _by_algebra(self, part: Part, share: float, most_members: int) -> bool:
        def toll(obligation: Obligation) -> None:
            """Algebra seldom closes a branch, so each doubles the paths for nothing."""
            self._work.spend(FORK_WORK * obligation.is_fork)

        self._ledger.provers, self._z3 = (by_completing_squares, by_coefficients, toll), None
        return self._covers(part, share, most_members)

    def _by_algebra_in_turn(self) -> bool:
        if self._size is None:
            return self._by_algebra({}, 1, MOST_SIZES)
        name, domain = self._size
        for n in self._sizes():
            if not self._by_algebra({name: n - domain.lo}, 1, MOST_SIZES):
                break
            self._proved_to, self._attempt.evidence = n, f"proved for {name} ≤ {n}"
        return self._proved_to == domain.hi and self._is_whole()

    def _is_whole(self) -> bool:
        """The kernel sees for itself that the sizes leave nothing out."""
        assert self._size
        self._work.left = math.inf
        return self._covers({}, 1, MOST_SIZES + self._size[1].hi - self._size[1].lo + 1)

    def _by_z3(self) -> None:
        effort, now = max(self._budget / self._claim.budget, self._floor / 2), time.monotonic()
        self._work.left = WORK_PER_EVALUATION * max(self._budget, LEAST_BUDGET * effort)
        self._work.deadline = now + TIME_SHARE * (self._deadline - now)
        self._z3 = self._solver(self._work)
        self._ledger.provers = (self._z3,)
        size = self._size
        if size is None or not MOST_SQUARED <= size[1].hi - size[1].lo < MOST_MEMBERS:
            self._z3.others = self._dear_provers(effort * (0.1 if size else 1))
            # Where z3 finds a failure, that may be for want of knowing exp and log.
            self._ledger.provers = (self._z3, self._z3.others[0])
        is_long = size is None or size[1].hi - size[1].lo >= MOST_MEMBERS
        if (is_long and self._covers({}, 0.5 if size else 1, MOST_MEMBERS)) or size is None:
            return
        kinds = [Kind({})]
        if self._choice:
            kinds = [Kind({self._choice[0]: i}, x) for i, x in enumerate(self._choice[1].options)]
        for kind in kinds:
            kind.proved_to = self._proved_to
        self._size_by_size(size[0], size[1], kinds)
        if not (self._attempt.in_doubt or all(k.proved_to == size[1].hi for k in kinds)):
            self._attempt.evidence = _part(size[0], kinds)
        elif not self._attempt.in_doubt:
            self._is_whole()

    def _dear_provers(self, share: float) -> tuple[Prover, ...]:
        first, second = (Work(n * share, self._deadline) for n in (ANALYSIS_WORK, SQUARES_WORK))
        analysis = ByAnalysis(first, self._solver(first).quickly)
        squares = BySquares(second, for_corners=self._solver(second).quickly)
        return (
            self._until_it_fails(first, analysis, "by derivatives and enclosures"),
            self._until_it_fails(second, squares, "by sums of squares"),
        )

    def _until_it_fails(self, work: Work, prover: Prover, how: str) -> Prover:
        """A dear prover, on work of its own. One goal that it misses ends its part."""

        def attempt(obligation: Obligation) -> Certificate | None:
            evidence, before = None, work.left
            with work.limited(1):
                evidence = prover(obligation)
            self._work.ran_out_of_time |= work.ran_out_of_time
            work.left = work.left if evidence or work.left == before else -1
            self._hows += [(evidence, how)] if evidence else []
            return evidence

        return attempt

    def _size_by_size(self, name: str, domain: Integers, kinds: list[Kind]) -> None:
        work = self._work
        for n in self._sizes():
            for kind in sorted(kinds, key=lambda kind: kind.next_cost):
                before = work.left
                if self._attempt.witness or self._attempt.in_doubt:
                    return
                # Where the smallest size is dear, little more will be proved.
                share = 1 if kind.costs or n == domain.hi else FIRST_SHARE
                part = {name: n - domain.lo, **kind.part}
                if kind.next_cost < before and self._covers(part, share, MOST_MEMBERS):
                    kind.proved_to = n
                    kind.costs.append(before - work.left)
                if not any(k.costs for k in kinds) and work.left < (1 - FIRST_SHARE) * before:
                    return
            if not (kinds := [kind for kind in kinds if kind.proved_to == n]):
                return

    def _examine(self, gap: Gap, point: list[Fraction], is_rational: bool) -> None:
        """z3's model is one more witness to certify. Raises ClaimError where it is undefined."""
        if len(gap.values) < len(self._claim.variables):
            return
        at = [fmpq(x.numerator, x.denominator) for x in point]
        at += [fmpq(0)] * (MOST_SYMBOLS - len(at))
        case = {name: _value(x, at) for name, x in gap.values.items()}
        decision = self._certifier.certify(case)
        if gap.stop and isinstance(decision.error, Undefined) and not self._is_meant(case):
            raise self._claim.error(decision.error, case) from decision.error
        if decision.fails:
            self._attempt.witness = decision
        elif gap.path.is_exact and not is_rational:
            near = assignments({name: _value(x, at, _short) for name, x in gap.values.items()})
            found = f"z3 finds {gap.stop or 'a failure'} near {near}, and no rational witness"
            self._attempt.evidence, self._attempt.in_doubt = found, True

    def _is_meant(self, case: dict[str, Any]) -> bool:
        """Whether NumPy gets past it: p log(p / 0) is +∞, and `where` drops a root of −1."""
        faults: list[str] = []
        try:
            with np.errstate(divide="call", invalid="call", call=lambda why, _: faults.append(why)):
                sides = [x.ordered() for x in self._claim.evaluate(self._claim.space().fit(case))]
            is_dropped = bool(faults) and all(map(math.isfinite, chain(*sides)))
            return is_dropped or any(large == math.inf for _, large in sides)
        except (Exception, Rejected):
            return False


def _part(name: str, kinds: list[Kind]) -> str:
    reached = sorted({kind.proved_to for kind in kinds if kind.proved_to is not None})
    parts = []
    for n in reversed(reached):
        options = [text(kind.option) for kind in kinds if kind.proved_to == n]
        is_all = all(kind.proved_to is not None and kind.proved_to >= n for kind in kinds)
        parts.append(f"{name} ≤ {n}" + ("" if is_all else f" with {' or '.join(options)}"))
    return f"proved for {', '.join(parts)}" if parts else ""


def _short(x: Any) -> float:
    return float(f"{float(x):.9g}")


def _value(x: Any, at: list[Any], shown: Any = lambda x: x) -> Any:
    if isinstance(x, np.ndarray) and x.dtype == object:
        return np.frompyfunc(lambda entry: _value(entry, at, shown), 1, 1)(x)
    if not isinstance(x, Expression):
        return x
    ratio = x.above(*at) / x.below(*at)
    return shown(Fraction(int(ratio.p), int(ratio.q)))
