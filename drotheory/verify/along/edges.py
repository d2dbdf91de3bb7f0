"""A descent along the premises and the jumps of a probability, on which worst cases often lie.

A plain descent meets them as walls. Here they are the constraints of a smooth program.
"""

import ast
import math
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from drotheory.verify.language.domains.laws import Laws
from drotheory.verify.language.domains.space import Dependent, Values
from drotheory.verify.language.errors import Rejected, TooManyOutcomes
from drotheory.verify.language.margin import NO_RATIO
from drotheory.verify.search import sums
from drotheory.verify.search.events import Gaps
from drotheory.verify.search.premises import SIGNS, hook, is_assume, rewritten
from drotheory.verify.search.state import Search
from drotheory.verify.search.tactics.coordinates import Chart, boxes
from drotheory.verify.search.tactics.descent import Floats, by_ratio
from drotheory.verify.search.trial import Trial, in_floats

#: The step of a difference quotient, and how far a case stays from a premise and from a jump.
STEP, INSIDE, BESIDE = 1e-8, 1e-8, 1e-6
#: A case that misses its premises by more is first moved onto them, whatever its height.
FAR = 0.1
MOST_ENTRIES, MOST_TURNS = 200, 40

#: Of each premise so far: whether it is an equality, and by how much it is met.
_met: ContextVar[list[tuple[bool, float]]] = ContextVar("met")


class _Lenient(ast.NodeTransformer):
    """`assume(a <= b)` notes b − a, and lets the run go on."""

    def __init__(self, _: list[str]) -> None: ...

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if is_assume(node):
            node.args = [self._noted(premise) for premise in node.args]
        return node

    def _noted(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
            node.values = [self._noted(part) for part in node.values]
        if not (isinstance(node, ast.Compare) and all(type(op) in SIGNS for op in node.ops)):
            return node
        signs = ast.Constant(" ".join(SIGNS[type(op)] for op in node.ops))
        return hook(__name__, "note", signs, node.left, *node.comparators)


def note(signs: str, *sides: Any) -> bool:
    for sign, a, b in zip(signs.split(), sides, sides[1:], strict=False):
        _met.get().append((sign == "eq", math.asinh(a - b if sign[0] == "g" else b - a)))
    return True


class Reading(NamedTuple):
    trial: Trial
    equalities: Floats
    inequalities: Floats
    #: Of each outcome of a probability: positive where its event holds.
    gaps: Floats

    @property
    def miss(self) -> float:
        return float(abs(self.equalities).sum() - self.inequalities.clip(max=0).sum())


class Edges:
    def __init__(self, search: Search) -> None:
        self._search, body = search, search.claim.body
        lenient = Dependent(rewritten(body.function, _Lenient, None), body.names)
        self._claim = replace(search.claim, body=lenient)

    def read(self, values: Values) -> Reading | None:
        """A run that may break the premises, so whatever it raises is no fault of the claim."""
        self._search.spend()
        run, token = Gaps(), _met.set(met := list[tuple[bool, float]]())
        try:
            entries = run.watch(lambda: self._claim.evaluate(values), self._search.sums.room)
            trial = in_floats(values, entries, self._claim.tolerance_at(values))
        except (Rejected, TooManyOutcomes, Exception):
            return None
        finally:
            _met.reset(token)
            self._search.used += sums.evaluations(run.work) if run.work else 0
        kinds = (np.array([x for is_equal, x in met if is_equal == kind]) for kind in (True, False))
        return Reading(trial, *kinds, np.arcsinh(np.clip(run.gaps, -1e300, 1e300)))  # type: ignore[call-arg]

    def descend(self, values: Values, evaluations: float) -> Trial | None:
        """From any case, to one that meets the premises and in which the same events happen."""
        space, first = self._search.space, self.read(values)
        free = values.keys() - space.pinned
        reals = boxes(space, values, [name for name in values if name in free])
        is_log = any(isinstance(domain, Laws) for domain in reals.values())  # masses may be tiny
        chart = Chart(space, values, reals, _idle(reals, values), is_log)
        has_edges = first and first.equalities.size + first.inequalities.size + first.gaps.size
        if not (first and has_edges and 0 < chart.start.size <= MOST_ENTRIES):
            return None
        if first.equalities.size and self._claim.tolerance is None:
            self._search.expect_equalities()
        with suppress(Rejected, TooManyOutcomes):
            iterates = [chart.start]
            with self._search.limited(evaluations):
                iterates.append(self._solve(chart, first, iterates.append))
            ends = (self._search.measure(partial(chart.values, u)) for u in iterates[-2:])
            end = min(filter(None, ends), key=by_ratio, default=None)
            is_only_met = end and first.miss > FAR
            return (end and is_only_met and self.descend(end.values, evaluations)) or end
        return None

    def _solve(self, chart: Chart, first: Reading, callback: Callable[[Floats], None]) -> Floats:
        has_ratio, sides = abs(first.trial.margin.ratio) < NO_RATIO / 2, np.sign(first.gaps)
        k, shapes = 1 + first.equalities.size, [x.shape for x in first[1:]]
        wall: Floats = np.r_[50.0, np.full(k - 1 + first.inequalities.size + sides.size, -50.0)]

        @lru_cache(maxsize=4)
        def at(u: bytes) -> Floats:
            """The objective, the equalities and the inequalities."""
            x = np.frombuffer(u)
            found = self.read(chart.values(x)) if np.isfinite(x).all() else None
            if found is None or [x.shape for x in found[1:]] != shapes:
                return wall
            if (sides * found.gaps < 0).any():  # the objective is another one there
                return wall
            margin = found.trial.margin
            height = min(margin.ratio, 50) if has_ratio else math.asinh(margin.gap)
            inequalities = found.inequalities - INSIDE, sides * found.gaps - BESIDE * abs(sides)
            return np.concatenate(
                [[0 if first.miss > FAR else height], found.equalities, *inequalities]
            )

        @lru_cache(maxsize=2)
        def slopes(u: bytes) -> Floats:
            x, here = np.frombuffer(u), at(u)
            steps = np.where(x + STEP <= chart.bounds[:, 1], STEP, -STEP)
            moved = np.array([at(y.tobytes()) for y in x + np.diag(steps)]) - here
            moved[abs(moved) > 1e-3] = 0  # a jump is no slope
            return np.array(moved.T / steps, order="C")

        def part(rows: Any) -> dict[str, Any]:
            return {
                "fun": lambda u: at(u.tobytes())[rows],
                "jac": lambda u: slopes(u.tobytes())[rows],
            }

        kinds = {"eq": slice(1, k), "ineq": slice(k, None)}
        return minimize(  # type: ignore[no-any-return]
            **part(0),
            x0=chart.start,
            method="SLSQP",
            callback=callback,
            bounds=chart.bounds,
            constraints=[{"type": kind, **part(s)} for kind, s in kinds.items() if wall[s].size],
            options={"maxiter": MOST_TURNS // (4 if first.miss > FAR else 1), "ftol": 1e-9},
        ).x


def _idle(reals: dict[str, Any], values: Values) -> dict[str, list[int]]:
    """A law's spare atoms, and the mass that makes up its sum."""
    held = {}
    for name, domain in reals.items():
        if isinstance(domain, Laws):
            masses = domain.flat(values[name])[domain.most :]
            held[name] = [*np.flatnonzero(masses == 0).tolist(), domain.most + int(masses.argmax())]
    return held
