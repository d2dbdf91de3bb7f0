"""Deciding a claim on classes of functions: one program for each path, and what to make of it."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from drotheory.verify.kernel.gram.cover import Cover, End
from drotheory.verify.kernel.gram.system import Multipliers, Split, System
from drotheory.verify.kernel.gram.values import TooLarge
from drotheory.verify.kernel.numbers.run import Unread
from drotheory.verify.kernel.recheck import vouched
from drotheory.verify.kernel.witness import Certifier
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.box import Box
from drotheory.verify.language.domains.classes import Functions
from drotheory.verify.language.domains.discrete import Choices, Integers
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.errors import Rejected
from drotheory.verify.language.results import Decision, Outcome
from drotheory.verify.provers.estimation.cases import Realisation
from drotheory.verify.provers.estimation.program import Program, Solution
from drotheory.verify.provers.estimation.rounding import candidates, finer_candidates
from drotheory.verify.provers.strategy import Attempt

#: What the programs of one check may cost at effort 1. One on n vectors costs LEAST_WORK + n⁴.
WORK, LEAST_WORK = 1_500_000, 3000
#: A smaller margin may be the solver's rounding, and a larger one leaves no hope of a proof.
NOISE, CLEAR = 1e-12, 1e-7
#: The share of the margin that a witness keeps on its class's inequalities, and on the premises.
SLACKS = ((0, 1e-2), (1e-3, 1e-2), (1, 1))
MOST_CERTIFIED, MOST_PINS, MOST_COMPARED = 6, 9, 16
SHARE_OF_TIME = 0.85


def dimensions(claim: Claim) -> list[str] | None:
    """The whole numbers that are some function's dimension. None if the claim has no function."""

    def sizes(raised: str | None) -> list[Any]:
        def choose(name: str, domain: Domain) -> Any:
            if isinstance(domain, Integers):
                whole.append(name)
                return domain.fit(domain.simplest + (name == raised))
            found.extend([domain.d] if isinstance(domain, Functions) else [])
            return domain.sample(rng)

        found: list[Any] = []
        with suppress(Rejected, Exception):  # the search reports a faulty domain
            claim.space().build(choose)
        return found

    whole: list[str] = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        if usual := sizes(None):
            return [name for name in dict.fromkeys(whole) if sizes(name) not in (usual, [])]
    return None


class Estimation:
    def __init__(self, certifier: Certifier, dimensions: list[str], effort: float) -> None:
        self._certifier, self._claim = certifier, certifier.reader.claim
        self._dimensions, self._work = dimensions, WORK * effort
        now = time.monotonic()
        # The solver looks at the clock only between its steps, so it must stop early.
        self._until = now + SHARE_OF_TIME * (certifier.deadline - now)
        self._attempt = Attempt()
        #: Cases that meet the premises, as near to failing as could be found.
        self.tight: list[Decision] = []
        self._shown: list[tuple[End, System]] = []
        #: These hold in floats and have no certificate, so they are likely to be tight.
        self._nearly_shown: list[tuple[End, System]] = []
        self._gap: End | None = None
        self._reason = ""
        self._wants_proof = self._wants_tight = True

    def proves(self) -> bool:
        with suppress(ValueError):
            if proof := self._cover({}):
                return vouched(self._claim, proof, self._certifier.deadline).is_replayed
        return False

    def refute(self) -> Decision | None:
        """Look for a witness alone."""
        self._wants_proof = self._wants_tight = False
        return self.decide().witness

    def farthest(self) -> Iterator[Values]:
        """Cases, in floats, in which the claim fails by the most or holds by the least."""

        def note(end: End) -> bool:
            systems.extend((end, system) for system in end.systems)
            return not (end.stop or self._certifier.is_late()) and len(systems) < MOST_COMPARED

        systems: list[tuple[End, System]] = []
        cover = Cover(self._certifier.reader, self._dimensions, {}, self._certifier.deadline)
        cover.prove(lambda *_: None, note)
        while systems and self._work > 0:
            end, system = systems.pop()
            program = Program(system)
            self._work -= LEAST_WORK + len(program.vectors) ** 4
            if (solution := self._at_its_worst(program)) is None:
                continue
            if broken := unmet(system, program, solution):
                systems += [(end, case) for case in system.cases(broken[0])]
            for case in Realisation(end, system, program, solution.z).cases((100, 10**9)):
                with suppress(Rejected):
                    yield self._claim.space().build(_picking(case, lambda d, x: d.fit(x)))

    def decide(self) -> Attempt:
        attempt = self._attempt
        attempt.proof = self._cover({})
        if self._is_stopped and self._dimensions:
            self._by_dimension()
        if self._is_stopped:
            wording, self._wants_proof = self._wording(), False
            for pinned in self._pins():
                if not attempt.witness and self._work > 0:
                    self._cover(pinned)
            attempt.evidence = wording
        else:
            attempt.evidence = self._wording()
        if self._wants_tight and not attempt.witness:
            self._find_tight()
        attempt.ran_out_of_time |= self._certifier.is_late()
        return attempt

    @property
    def _is_stopped(self) -> bool:
        return bool(self._gap and self._gap.stop and not isinstance(self._gap.stop, TooLarge))

    def _by_dimension(self) -> None:
        """One dimension at a time, for a claim that computes with it, as in L = d."""
        before = self._dimensions, self._gap, self._shown
        self._dimensions, self._gap, self._shown = [], None, []
        self._attempt.proof = self._cover({})
        if self._is_stopped:
            self._dimensions, self._gap, self._shown = before

    def _cover(self, pinned: Values) -> Any:
        cover = Cover(self._certifier.reader, self._dimensions, pinned, self._certifier.deadline)
        return cover.prove(self._certificate, self._go_on)

    def _go_on(self, end: End) -> bool:
        # After a case that is too large, a few more are tried, since they may be smaller.
        is_too_large = isinstance(end.stop, TooLarge)
        self._work -= WORK / 10 if is_too_large else LEAST_WORK / 3
        if not (end.is_shown or self._gap):
            self._gap = end
        if self._attempt.witness or (end.stop and not is_too_large):
            return False
        return end.is_shown or not (self.is_spent or self._certifier.is_late())

    @property
    def is_spent(self) -> bool:
        return self._work < 0 or self._attempt.ran_out_of_time

    def _wording(self) -> str:
        if self._attempt.proof:
            cases = self._attempt.proof.parts
            every = "every function" + " and dimension" * bool(self._dimensions)
            return f"for {every}, by rational multipliers" + f", all {cases} cases" * (cases > 1)
        if not self._gap:
            return ""
        stop, reason = self._gap.stop, self._reason or "no rational certificate was found"
        if isinstance(stop, TooLarge):
            reason = f"too large for a semidefinite program: {stop}"
        elif stop:
            why = stop if isinstance(stop, Unread) else "this needs a fixed number"
            reason = f"not proved: {self._certifier.reader.place(stop)}: {why}"
        part = self._part(self._gap)
        is_refused = isinstance(stop, TooLarge) or (self._attempt.ran_out_of_time and not stop)
        self._attempt.in_doubt |= is_refused and not part
        return "; ".join(filter(None, [part, reason]))

    def _part(self, gap: End) -> str:
        for name, n in list(gap.taken.items())[:1]:
            domain = self._claim.variables[name]
            if isinstance(domain, Integers) and -math.inf < domain.lo < n and self._shown:
                return f"proved for {name} ≤ {n - 1}"
        return ""

    def _pins(self) -> Iterator[Values]:
        """Values of the real variables, such as a step size, with which the rest is linear."""

        def choose(name: str, domain: Domain) -> Any:
            if isinstance(domain, Integers | Choices):
                return domain.fit(0)
            if not isinstance(domain, Box) or domain.shape:
                return domain.sample(rng)
            lo, hi = domain.reach()
            lo, hi = (x if abs(x) < 1e5 else min(max(0, lo), hi) + 2 * np.sign(x) for x in (lo, hi))
            share = (1, 0, 0.5)[k] if k < 3 else rng.integers(9) / 8
            pinned[name] = Fraction(f"{lo + share * (hi - lo):.6g}")
            return domain.fit(pinned[name])

        rng, seen = np.random.default_rng(0), []
        for k in range(MOST_PINS):  # noqa: B007
            pinned: Values = {}
            with suppress(Rejected):
                self._claim.space().build(choose)
            if pinned and pinned not in seen:
                seen.append(pinned)
                yield pinned

    def _solve(self, program: Program, *arguments: Any) -> Solution | None:
        if self._work < 0:
            self._reason = "the work allowed for semidefinite programs ran out: raise the effort"
            return None
        self._work -= LEAST_WORK + len(program.vectors) ** 4
        solution = program.solve(*arguments, until=self._until)
        if time.monotonic() > self._until:
            self._reason = (
                f"time ran out in a semidefinite program on {len(program.vectors)} vectors"
            )
            self._attempt.ran_out_of_time = True
        return solution

    def _certificate(self, end: End, system: System) -> Multipliers | Split | None:
        if self._attempt.witness:
            return None
        program = Program(system)
        if (solution := self._solve(program, program.is_strict * 1.0)) is None:
            return None
        if solution.margin < CLEAR and self._wants_proof:
            found = next((m for m in self._guesses(program, solution) if m.shows(system)), None)
            if found:
                self._shown.append((end, system))
                return found
            self._nearly_shown.append((end, system))
        if solution.margin < NOISE:
            return None
        if not (broken := unmet(system, program, solution)):
            self._attempt.witness = self._witness(end, system, program)
        if self._attempt.witness or not (broken or system.alternatives):
            if solution.margin > CLEAR and not self._gap:
                self._reason = "a semidefinite program suggests a failure that no case here shows"
            return None
        position = broken[0] if broken else 0
        parts = tuple(self._certificate(end, case) for case in system.cases(position))
        return Split(position, parts) if all(parts) else None  # type: ignore[arg-type]

    def _guesses(self, program: Program, solution: Solution) -> Iterator[Multipliers]:
        yield from candidates(program, solution.y)
        if worst := self._solve(program, program.is_strict * 1.0, np.zeros(len(program.rows))):
            yield from candidates(program, worst.y) if worst.margin < -NOISE else ()
            yield from finer_candidates(program, worst)

    def _witness(self, end: End, system: System, program: Program) -> Decision | None:
        left = MOST_CERTIFIED
        for of_class, of_premises in SLACKS:
            weights = np.where(program.is_of_class, of_class, of_premises) * ~program.is_equality
            solution = self._solve(program, np.where(program.is_strict, 1.0, weights))
            if solution is None or solution.margin <= 0:
                continue
            for case in Realisation(end, system, program, solution.z).cases():
                fails = self._fails_in_floats(case)
                if fails or (fails is None and system.eliminated):
                    if (found := self._certify(case)).fails:
                        fewer = self._certify(self._with_fewer_rows(case)) if fails else found
                        return fewer if fewer.fails else found
                    if (left := left - bool(fails)) <= 0:
                        left = MOST_CERTIFIED
                        break
        return None

    def _fails_in_floats(self, case: Values) -> bool | None:
        """None if it breaks a premise."""
        with suppress(Rejected, ArithmeticError, ValueError):
            values = self._claim.space().build(_picking(case, lambda d, x: d.fit(x)))
            sides = [(c, *c.ordered()) for c in self._claim.evaluate(values)]
            return any(a > b or (a == b if c.is_strict else c.sign == "==") for c, a, b in sides)
        return None

    def _certify(self, case: Values) -> Decision:
        return self._certifier.decide(_picking(case, lambda d, x: d.rational(x)))

    def _with_fewer_rows(self, case: Values) -> Values:
        for name in [name for name, x in case.items() if type(x) is dict and "points" in x]:
            for i in reversed(range(1, len(case[name]["points"]))):
                fewer = case | {name: {k: x[:i] + x[i + 1 :] for k, x in case[name].items()}}
                case = fewer if self._fails_in_floats(fewer) else case
        return case

    def _find_tight(self) -> None:
        """A proof from premises that nothing meets says nothing, so one case must meet them."""
        for end, system, program, solution in self._nearest_to_failing():
            for case in Realisation(end, system, program, solution.z).cases((100, 10**9)):
                is_hopeless = self._fails_in_floats(case) is None and not system.eliminated
                if not is_hopeless and (found := self._certify(case)).case:
                    self.tight.append(found)
                    if found.outcome is not Outcome.UNDECIDED and found.margin.slack < 1e-3:
                        return

    def _nearest_to_failing(self) -> Iterator[tuple[End, System, Program, Solution]]:
        """The first system, which is enough for most tight claims. Then the best of the last."""
        for shown in (self._nearly_shown[:1], self._shown[:1], self._shown[:0:-1][:MOST_COMPARED]):
            solved, work = [], WORK / 4
            for end, system in shown:
                program = Program(system)
                if work > 0 and (solution := self._at_its_worst(program)):
                    solved.append((end, system, program, solution))
                work -= len(program.vectors) ** 4
            yield from sorted(solved, key=lambda x: -math.ldexp(x[3].margin, x[2].powers[0]))[:2]

    def _at_its_worst(self, program: Program) -> Solution | None:
        failure = np.eye(len(program.rows))[0]
        room = (1 - failure) * ~program.is_equality
        solve = partial(program.solve, failure, until=self._until)
        tries = product((True, False)[: 1 + program.has_scale], (1e-7, 0))
        return next(filter(None, (solve(floor * room, at_scale=k) for k, floor in tries)), None)


def _picking(case: Values, make: Callable[[Domain, Any], Any]) -> Callable[[str, Domain], Any]:
    def pick(name: str, domain: Domain) -> Any:
        x = case[name]
        if isinstance(domain, Box) and domain.shape:
            x = np.r_[x, np.zeros(domain.count, dtype=object)][: domain.count]
        return make(domain, x)

    return pick


def unmet(system: System, program: Program, solution: Solution) -> list[int]:
    """The maxima and minima that equal none of their entries in this solution."""
    at = dict(zip(program.keys, solution.z, strict=True))
    broken = []
    for i, options in enumerate(system.alternatives):
        values = [sum(float(x) * at.get(key, 0) for key, x in c.form.items()) for c in options]
        if max(values) < -1e-7:
            broken.append(i)
    return broken
