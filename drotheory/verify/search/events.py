"""A body run on floats so that each outcome says how far it is from changing its event."""

import ast
import itertools
import math
import operator
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drotheory.verify.language.expectations import Function, Graded
from drotheory.verify.language.laws import Law
from drotheory.verify.search.premises import SIGNS, hook, rewritten
from drotheory.verify.search.sums import Run

#: Sides that differ by less than this share of them, or of 1, may be ordered by rounding.
ROUNDING = 1e-13


class Gaps(Run):
    """A run that grades each outcome by the closest comparison that its event made."""

    def __init__(self) -> None:
        super().__init__()
        self._gaps: list[NDArray[np.float64]] = []
        self.closest = math.inf
        #: Whether rounding may have decided an event.
        self.is_shaky = False

    @property
    def gaps(self) -> NDArray[np.float64]:
        """Of each outcome of each probability, in the order run. Positive where the event holds."""
        return np.concatenate([np.zeros(0), *self._gaps])

    def event(self, X: Law, weights: NDArray[Any], truths: NDArray[Any], gaps: Any) -> None:
        if gaps is not None:
            self._gaps.append(gaps)
            self.is_shaky |= bool((abs(gaps) <= ROUNDING).any())

    def sides(self, event: Function) -> Function:
        noted = noting(event)

        def graded(x: Any) -> Any:
            outer, self.closest, token = self.closest, math.inf, _running.set(self)
            try:
                truth = noted(x)
                gap = self.closest
            finally:
                self.closest = outer
                _running.reset(token)
            is_bool = type(truth) in (bool, np.bool_)
            return Graded(bool(truth), gap if truth else -gap) if is_bool else truth

        return graded

    def compared(self, a: Any, b: Any) -> None:
        if isinstance(a, float | int) and isinstance(b, float | int):
            if type(a) is int is type(b):
                return
            gap, size = abs(a - b), abs(a)
        elif all(np.asarray(x).dtype.kind in "if" and np.size(x) for x in (a, b)):
            gap, size = np.abs(np.subtract(a, b)).min(), np.abs(a).max()
        else:
            return
        if gap < self.closest:
            self.closest = float(gap)
            self.is_shaky |= bool(gap <= ROUNDING * size)


_running: ContextVar[Gaps] = ContextVar("gaps")


class Events(ast.NodeTransformer):
    def __init__(self, _: list[str]) -> None: ...

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name):
            node.func = hook(__name__, "noting", node.func, ast.Name("__name__", ast.Load()))
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if not all(type(op) in SIGNS for op in node.ops):
            return node
        signs = ast.Constant(tuple(SIGNS[type(op)] for op in node.ops))  # type: ignore[arg-type]
        return hook(__name__, "compare", signs, node.left, *node.comparators)


def noting(f: Any, module: str | None = None) -> Any:
    """A function that notes its comparisons, as do the helpers that it calls in its own module."""
    return rewritten(f, Events, module)


def compare(signs: tuple[str, ...], *sides: Any) -> Any:
    for sign, (a, b) in zip(signs, itertools.pairwise(sides), strict=True):
        holds = getattr(operator, sign)(a, b)
        if run := _running.get(None):
            run.compared(a, b)
        if len(sides) > 2 and not holds:
            break
    return holds
