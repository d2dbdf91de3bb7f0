"""Choosing what to ask z3, and for how long."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import z3

from drotheory.verify.kernel.numbers.facts import Clause, Fact
from drotheory.verify.kernel.obligation import Certificate, Obligation, Prover
from drotheory.verify.kernel.smt import Z3, Consequence, Question, Squares, Unsat
from drotheory.verify.language.errors import Spent
from drotheory.verify.provers import hints
from drotheory.verify.provers.lemmas import bearing_on
from drotheory.verify.provers.work import Work

STEPS_PER_UNIT = 40
QUERY_WORK = 30
#: What one question may cost: at a fork, for a first try at a goal, and for the last.
FORK_WORK, FIRST_WORK, LAST_WORK = 100, 300, 50_000
#: z3 counts no steps within a long operation on algebraic numbers.
MOST_SECONDS = 3.0

#: A certificate; or True if the clauses can hold; or None if z3 cannot tell.
Answer = Certificate | bool | None


class ByZ3:
    def __init__(self, work: Work) -> None:
        #: Tried on a goal before z3's long attempts, which may end the whole proof.
        self.others: Sequence[Prover] = ()
        self._work, self._z3 = work, Z3(work.spend)
        self._methods: dict[Hashable, list[Callable[[Obligation], Answer]]] = defaultdict(
            lambda: [self._briefly, self._by_squares, self._by_products]
        )
        self._steps = 0
        self._model: Any = None
        #: The latest obligation that z3 found to be false.
        self.refuted: Obligation | None = None
        self._at_a_fork, self._is_absurd = cache(self._new_at_a_fork), cache(self._new_is_absurd)

    def __call__(self, obligation: Obligation) -> Certificate | None:
        answer = self._fork(obligation) if obligation.is_fork else self._goal(obligation)
        if answer is True and not obligation.is_fork:
            self.refuted = obligation
        return None if isinstance(answer, bool) else answer

    def close(self) -> None:
        self._model, self._steps = None, 0
        self._z3.close()

    def quickly(self, obligation: Obligation) -> Unsat | None:
        answer = self._ask(obligation.clauses, 3 * FIRST_WORK)
        return answer if isinstance(answer, Unsat) else None

    def point(self, symbols: int) -> tuple[list[Fraction], bool]:
        """Where `refuted` fails, and whether exactly: irrational values are rounded."""
        values = [self._model.eval(self._z3.symbol(i), True) for i in range(symbols)]
        near = [x if z3.is_rational_value(x) else x.approx(40) for x in values]
        return [x.as_fraction() for x in near], all(map(z3.is_rational_value, values))

    def _fork(self, obligation: Obligation) -> Answer:
        self._work.spend(len(obligation.known) / 10)
        fact = obligation.goal
        absurd = None if fact.is_linear else self._is_absurd(fact)
        return absurd or self._at_a_fork(_with_its_clauses(fact, obligation.known))

    def _new_is_absurd(self, fact: Fact) -> Answer:
        """Such as a negative variance, which every path to a square root asks about."""
        return (
            None if fact.polynomial.total_degree() % 2 else self._by_squares(Obligation((), fact))
        )

    def _new_at_a_fork(self, clauses: tuple[Clause, ...]) -> Answer:
        answer = self._ask(clauses, FIRST_WORK, linearly=True)
        is_final = isinstance(answer, Unsat) or _are_linear(clauses)
        return answer if is_final else self._ask(clauses, FORK_WORK)

    def _goal(self, obligation: Obligation) -> Answer:
        clauses, goal = obligation.clauses, obligation.goal
        if _are_linear(clauses):
            return self._ask(clauses, LAST_WORK, linearly=True)
        if answer := self._with_hints(clauses, [], FIRST_WORK):
            return answer
        # Goals of one shape are often mirror images, so the method that last worked goes first.
        methods = self._methods[goal.polynomial.total_degree(), len(goal.symbols)]
        for method in methods:
            if answer := method(obligation):
                methods.insert(0, methods.pop(methods.index(method)))
                return answer
        for prover in self.others:
            if answer := prover(obligation):
                return answer
        if steps := hints.squarings(goal, obligation.squares):
            rootless = _rootless(obligation.known, steps[-1].fact, obligation.squares)
            if isinstance(answer := self._at_length(rootless, steps), Unsat):
                return answer
        return self._at_length(clauses, [])

    def _briefly(self, obligation: Obligation) -> Answer:
        return self._ask(obligation.clauses, FIRST_WORK)

    def _by_squares(self, obligation: Obligation) -> Answer:
        steps = hints.squarings(obligation.goal, obligation.squares)
        rootless = steps[-1].fact if steps else obligation.goal
        steps += hints.binomial_squares(rootless, obligation.squares)
        return self._with_hints(obligation.clauses, steps, LAST_WORK / 10)

    def _by_products(self, obligation: Obligation) -> Answer:
        self._work.spend(len(obligation.known) ** 2 / 4)
        steps = list(hints.products(obligation.known, obligation.goal))
        return self._with_hints(obligation.clauses, steps, LAST_WORK / 10)

    def _with_hints(
        self, clauses: Sequence[Clause], steps: list[Consequence], work: float
    ) -> Answer:
        answer = self._ask([*clauses, *((s.fact,) for s in steps)], work, steps, linearly=True)
        return answer if isinstance(answer, Unsat) else None

    def _at_length(self, clauses: Sequence[Clause], steps: list[Consequence]) -> Answer:
        """With many symbols or a high degree, a long try leads to steps of seconds each."""
        facts = [fact for clause in clauses for fact in clause]
        symbols = len({i for fact in facts for i in fact.symbols})
        degree = max(int(fact.polynomial.total_degree()) for fact in facts)
        hardness = 2 ** max(symbols - 5, 0) * max(degree / 6, 1) ** 3
        return self._ask(clauses, max(LAST_WORK / hardness, 3 * FIRST_WORK), steps)

    def _ask(
        self,
        clauses: Sequence[Clause],
        work: float,
        steps: Sequence[Consequence] = (),
        *,
        linearly: bool = False,
    ) -> Answer:
        def note(answer: Any, solver: Any) -> None:
            if answer == z3.unknown or work > FIRST_WORK:  # else they are counted with the next
                taken = solver.statistics().get_key_value("rlimit count")  # of the whole context
                self._work.left -= (taken - self._steps) / STEPS_PER_UNIT
                self._steps = taken
            if answer == z3.sat:
                self._model = solver.model()

        self._work.spend(QUERY_WORK * (1 if linearly else 3) + len(clauses))
        question, start = Question(tuple(clauses), linearly), time.monotonic()
        seconds = min(self._work.deadline - start, MOST_SECONDS)
        limit = math.ceil(min(work, self._work.left + 1) * STEPS_PER_UNIT)
        answer = self._z3.ask(question, limit, seconds, note)
        if answer == z3.unknown and time.monotonic() - start >= seconds:
            self._work.ran_out_of_time = True
            raise Spent
        if answer == z3.unsat:
            return Unsat(question, self._z3, tuple(steps))
        return True if answer == z3.sat else None


def _are_linear(clauses: Sequence[Clause]) -> bool:
    return all(fact.is_linear for clause in clauses for fact in clause)


def _rootless(known: Sequence[Clause], goal: Fact, squares: Squares) -> list[Clause]:
    gone = squares.keys() - goal.symbols
    return [*(c for c in known if all(gone.isdisjoint(f.symbols) for f in c)), (goal,)]


def _with_its_clauses(fact: Fact, known: Sequence[Clause]) -> tuple[Clause, ...]:
    """The fact, and the clauses that shared symbols link to it. Many paths have these in common."""
    return (*bearing_on(fact, known), (fact,))
