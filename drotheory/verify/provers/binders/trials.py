"""A few small cases on floats, which tell most false guesses at once."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.evaluate import Floats, Model
from drotheory.verify.kernel.formula.statement import GIVEN, Branch, Role, Statement
from drotheory.verify.kernel.formula.terms import Term, subterms, term
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.box import Box
from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.discrete import Integers
from drotheory.verify.language.domains.laws import Laws
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.errors import Rejected, TooLong
from drotheory.verify.language.laws import Atoms
from drotheory.verify.provers.work import Work

CASES, FLAT, DRAWS, POINTS = 48, 2, 400, 2
CLIMBS, CLIMB_STEPS = 6, 12_000
STEPS, MOST_STEPS, DRAW_STEPS = 12_000, 40_000, 100_000
#: The square of a smaller number would be taken for 0, and so would its inverse.
TINY = 1e-3
_STOPS = (Rejected, TooLong, Exception)
_LOOSE = Floats(1e-7)


def _size(case: Values) -> int:
    return sum(int(np.size(x)) for x in case.values())


def _count(model: Model, law: Term) -> float:
    """About how many outcomes a law has."""
    return max(model(law.args[0]), 1) if law.op in ("below", "weighted") else 2


def _drawn(model: Model, over: Term, rng: np.random.Generator) -> Any:
    """A point of a range, which may have far too many to list."""
    if over.op == "iid":
        return tuple(_drawn(model, over.args[0], rng) for _ in range(model(over.args[1])))
    if over.op == "subsets":
        return tuple(rng.permutation(int(model(over.args[0])))[: model(over.args[1])].tolist())
    options = list(itertools.islice(model.points(over), STEPS))
    return options[rng.integers(len(options))]


def _moved(case: Values, rng: np.random.Generator, name: str, domain: Domain) -> Any:
    """A real variable goes a little way, or towards another of its shape."""
    if not isinstance(domain, Continuum) or rng.random() < 0.4:
        return domain.fit(case[name])
    x = domain.flat(domain.fit(case[name]))
    others = [y for k, y in case.items() if k != name and np.shape(y) == domain.shape != ()]
    if others and rng.random() < 0.25:
        return domain.member(x + 0.7 * (np.ravel(others[rng.integers(len(others))]) - x))
    step = rng.normal(size=x.size) * (rng.random(x.size) < 0.6) * 10 ** -rng.random()
    return domain.member(np.clip(x + step, np.minimum(x, -4), np.maximum(x, 4)))


def _alike(earlier: list[Any], rng: np.random.Generator, _: str, domain: Domain) -> Any:
    """An array is often near an earlier one of its shape, where many bounds are tight."""
    x = _moderate(domain, rng)
    if isinstance(domain, Box) and domain.shape:
        twin = next((y for y in reversed(earlier) if y.shape == domain.shape), None)
        if twin is not None and rng.random() < 0.35:
            x = domain.fit(twin + 0.05 * (x - twin))
        earlier.append(x)
    return x


def _flat(domain: Domain, rng: np.random.Generator) -> Any:
    """An array with all its entries as near to 0 as they can be."""
    is_array = isinstance(domain, Continuum) and domain.shape
    return domain.member(np.zeros(domain.count)) if is_array else _moderate(domain, rng)  # type: ignore[attr-defined]


def _moderate(domain: Domain, rng: np.random.Generator) -> Any:
    if isinstance(domain, Integers):
        return domain.fit(domain.simplest + int(rng.choice([0, 1, 1, 1, 2, 2, 2, 3])))
    if isinstance(domain, Laws) and rng.random() < 0.2:  # as a premise often asks
        law = domain.fit(_moderate(domain, rng))
        return domain.fit(Atoms(law.atoms - law.atoms @ law.masses, law.masses))
    if not isinstance(domain, Continuum) or rng.random() < 0.1:
        x = domain.sample(rng)
        is_huge = isinstance(domain, Continuum) and np.any(abs(domain.flat(x)) > 20)
        return _moderate(domain, rng) if is_huge and rng.random() < 0.99 else x
    lo, hi = domain.reach()
    reach = 2.0 if rng.random() < 0.7 else 0.3
    lo, hi = max(lo, min(hi, 0) - reach), min(hi, max(lo, 0) + reach)
    u, kind = rng.random(domain.count), rng.random()
    if kind < 0.35:  # at the ends, or near them
        u = abs(np.round(u) - (kind > 0.2) * u**4 / 9)
    elif kind < 0.5:  # all much alike
        u = u[:1] + 0.1 * (u - u[:1])
    return domain.scaled(lo + (hi - lo) * u)


class Trials:
    def __init__(self, statement: Statement, branch: Branch, work: Work) -> None:
        self._functions, self._branch, self._work = statement.functions, branch, work
        self._space, self._rng = statement.claim.space(), np.random.default_rng(0)
        self._premises = B.both(*(x.truth for x in branch.lines if x.role in GIVEN - {Role.AXIOM}))
        self._given = {line.truth for line in branch.lines}
        terms = subterms(*self._given)
        self._samples = [t for t in terms if t.op == "iid" and not (t.loose or t.points)]
        self._steps = 0.0
        draws = itertools.takewhile(lambda _: self._steps < DRAW_STEPS, range(DRAWS))
        drawn = (self._case(partial(_alike, [], self._rng)) for _ in draws)
        flat = (self._case(lambda _, d: _flat(d, self._rng)) for _ in range(FLAT))
        found = itertools.islice(filter(None, itertools.chain(flat, drawn)), CASES)
        self._cases = sorted(found, key=self._cost)

    def _cost(self, case: Values) -> float:
        model = self._model(case)
        counts = (model(t.args[1]) * math.log(_count(model, t.args[0])) for t in self._samples)
        return max(_size(case), 12) + max([0, *(math.exp(min(x, 9)) - 9 for x in counts)])

    @property
    def count(self) -> int:
        return len(self._cases)

    def _case(self, choose: Callable[[str, Domain], Any]) -> Values | None:
        """If it meets the premises."""
        choices = self._branch.choices
        with suppress(*_STOPS), np.errstate(all="ignore"):
            case = self._space.build(lambda k, d: choices[k] if k in choices else choose(k, d))
            if any(isinstance(x, float) and 0 < abs(x) < TINY for x in case.values()):
                return None
            # One that only seems to, at a few of infinitely many points, would refute true steps.
            model = self._model(case)
            try:
                return case if model(self._premises) and model.is_exhaustive else None
            finally:
                self._steps += STEPS - model.steps_left
        return None

    def _model(self, case: Values, points: Mapping[Term, Any] | None = None) -> Model:
        values = dict(self._branch.terms(case)) | dict(points or {})
        return Model(values, self._functions, _LOOSE, STEPS)

    def tighten(self, truth: Term) -> None:
        """Add cases in which a comparison nearly fails, since a step that loses will fail there."""
        if truth.op not in ("le", "lt") or self._samples:
            return
        small, large = truth.args
        slack = B.div(B.sub(large, small), B.add(term("abs", small), term("abs", large), 1))
        starts = [case for case in self._cases if _size(case) > len(case) + 1][:CLIMBS]
        for best in starts:
            least, spent = self._value(slack, best, [])
            while least is not None and spent < CLIMB_STEPS:
                case = self._case(partial(_moved, best, self._rng))
                value, steps = self._value(slack, case, []) if case else (None, 0)
                if case and value is not None and value < least:
                    best, least = case, value
                spent += steps + 100
                self._work.spend(20 + steps / 4)
            self._cases.insert(0, best)

    def is_false(self, truth: Term, suppositions: frozenset[Term]) -> bool:
        supposed = sorted(suppositions - self._given, key=lambda t: (t.size, t.digest))
        relaxed = B.implies(B.both(*supposed), _relaxed(truth))
        k = next((k for k, answer in self._values(relaxed) if answer is False), None)
        if k is not None:  # a case that tells one false guess often tells the next
            self._cases.insert(0, self._cases.pop(k))
        return k is not None

    def _values(self, t: Term) -> Iterator[tuple[int, Any]]:
        """At some values of its points, in each case."""
        left = min(MOST_STEPS / (1 + 2 * bool(self._samples)), self._work.left / 2)
        points = sorted(t.points, key=lambda x: (x.size, x.digest))
        for k, case in enumerate(self._cases):
            for _ in range(POINTS if points else 1):
                answer, steps = self._value(t, case, points)
                self._work.spend(5 + steps / 4)
                yield k, answer
                if (left := left - steps) < 0:
                    return

    def _value(self, t: Term, case: Values, points: list[Term]) -> tuple[Any, float]:
        at, model, answer = dict[Term, Any](), None, None
        with suppress(*_STOPS), np.errstate(all="ignore"):
            for x in points:
                at[x] = _drawn(self._model(case, at), x.args[0], self._rng)
            answer = (model := self._model(case, at))(t)
        is_wild = isinstance(answer, float) and not math.isfinite(answer)
        return None if is_wild else answer, STEPS - model.steps_left if model else 0


def _relaxed(t: Term) -> Term:
    """Rounding must not refute: only an exact tie fails, and terms that cancel set the scale."""
    if t.op in ("le", "lt", "eq"):
        parts = [*_parts(t.args[1]), *map(B.neg, _parts(t.args[0]))]
        size = B.add(*(term("abs", x) for x in parts))
        differ = B.lt(0, B.mul(10**12, term("abs", B.add(*parts)))) if t.op == "lt" else B.TRUE
        return B.both((B.eq if t.op == "eq" else B.le)(size, B.add(size, *parts)), differ)
    if t.op in ("and", "or"):
        return term(t.op, *map(_relaxed, t.args))
    if t.op == "not" and t.args[0].op == "eq":
        return B.TRUE
    return term("all", t.args[0], _relaxed(t.args[1])) if t.op == "all" else t


def _parts(x: Term) -> tuple[Term, ...]:
    return x.args if x.op == "add" else (x,)
