"""A few small cases on floats, which tell most false guesses at once."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.evaluate import Floats, Model
from drotheory.verify.kernel.formula.statement import GIVEN, Branch, Role, Statement
from drotheory.verify.kernel.formula.terms import Term, term
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.discrete import Integers
from drotheory.verify.language.errors import Rejected, TooLong
from drotheory.verify.provers.work import Work

CASES, DRAWS, POINTS = 48, 400, 2
STEPS, MOST_STEPS = 12_000, 40_000
_STOPS = (Rejected, TooLong, Exception)
_LOOSE = Floats(1e-7)


def small_cases(statement: Statement, branch: Branch, count: int = CASES) -> list[dict[Term, Any]]:
    """Values of a branch's variables that meet its premises, the smallest first."""
    rng, space, found = np.random.default_rng(0), statement.claim.space(), []
    premises = B.both(*(x.truth for x in branch.lines if x.role in GIVEN - {Role.AXIOM}))

    def choose(name: str, domain: Domain) -> Any:
        return branch.choices[name] if name in branch.choices else _moderate(domain, rng)

    for _ in range(DRAWS):
        with suppress(*_STOPS), np.errstate(all="ignore"):
            values = dict(branch.terms(space.build(choose)))
            if Model(values, statement.functions, most_steps=STEPS)(premises):
                found.append(values)
        if len(found) == count:
            break
    return sorted(found, key=lambda case: max(sum(np.size(x) for x in case.values()), 12))


def _moderate(domain: Domain, rng: np.random.Generator) -> Any:
    if isinstance(domain, Integers):
        return domain.fit(domain.simplest + int(rng.choice([0, 1, 1, 1, 2, 2, 2, 3])))
    if not isinstance(domain, Continuum) or rng.random() < 0.1:
        x = domain.sample(rng)
        is_huge = isinstance(domain, Continuum) and np.any(abs(domain.flat(x)) > 20)
        return _moderate(domain, rng) if is_huge and rng.random() < 0.99 else x
    lo, hi = domain.reach()
    reach = 2.0 if rng.random() < 0.7 else 0.3
    lo, hi = max(lo, min(hi, 0) - reach), min(hi, max(lo, 0) + reach)
    u, kind = rng.random(domain.count), rng.random()
    if kind < 0.5:  # at the ends, or near them; or all much alike
        u = (
            np.round(u)
            if kind < 0.2
            else abs(np.round(u) - u**4 / 9)
            if kind < 0.35
            else u[:1] + 0.1 * (u - u[:1])
        )
    return domain.scaled(lo + (hi - lo) * u)


class Trials:
    def __init__(self, statement: Statement, branch: Branch, work: Work) -> None:
        self._functions, self._work = statement.functions, work
        self._cases = small_cases(statement, branch)
        self._given = {line.truth for line in branch.lines}

    def is_false(self, truth: Term, suppositions: frozenset[Term]) -> bool:
        supposed = sorted(suppositions - self._given, key=lambda t: (t.size, t.digest))
        relaxed = B.implies(B.both(*supposed), _relaxed(truth))
        return any(answer is False for answer in self.values(relaxed))

    def values(self, t: Term) -> Iterator[Any]:
        """At some values of its points, in each case."""
        rng, left = np.random.default_rng(0), float(MOST_STEPS)
        points = sorted(t.points, key=lambda x: (x.size, x.digest))
        for case in self._cases:
            for _ in range(POINTS if points else 1):
                answer, steps = self._value(t, case, points, rng)
                self._work.spend(5 + steps / 4)
                yield answer
                if (left := left - steps) < 0:
                    return

    def _value(
        self, t: Term, case: Mapping[Term, Any], points: list[Term], rng: np.random.Generator
    ) -> tuple[Any, float]:
        values, model, answer = dict(case), None, None
        with suppress(*_STOPS), np.errstate(all="ignore"):
            for x in points:
                options = list(Model(values, self._functions).points(x.args[0]))
                values[x] = options[rng.integers(len(options))]
            answer = (model := Model(values, self._functions, _LOOSE, STEPS))(t)
        is_wild = isinstance(answer, float) and not math.isfinite(answer)
        return None if is_wild else answer, STEPS - model.steps_left if model else 0


def _relaxed(t: Term) -> Term:
    """Rounding must not refute: a tie passes, and terms that cancel are the two sides."""
    if t.op in ("le", "lt", "eq"):
        parts = [*_parts(t.args[1]), *map(B.neg, _parts(t.args[0]))]
        size = B.add(*(term("abs", x) for x in parts))
        return (B.eq if t.op == "eq" else B.le)(size, B.add(size, *parts))
    if t.op in ("and", "or"):
        return term(t.op, *map(_relaxed, t.args))
    if t.op == "not" and t.args[0].op == "eq":
        return B.TRUE
    return term("all", t.args[0], _relaxed(t.args[1])) if t.op == "all" else t


def _parts(x: Term) -> tuple[Term, ...]:
    return x.args if x.op == "add" else (x,)
