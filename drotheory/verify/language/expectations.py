"""Expectations and probabilities on floats, as sums over all outcomes."""

import operator
import reprlib
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from drotheory.verify.language import outcomes
from drotheory.verify.language.errors import TooManyOutcomes
from drotheory.verify.language.laws import Atoms, Law, check_is_law
from drotheory.verify.language.order import reads_places, seems_free_of_order
from drotheory.verify.language.relations import Comparison, holds

Function = Callable[[Any], Any]

#: In a check, a sum this short takes every order, since finding a shorter way would cost as much.
FEW = 32
ORDER_MATTERS = ", and the order of the draws may play a part"
FLOATS = frozenset({float, np.float64})


class Watcher(Protocol):
    """What a search sets in `watcher`, to see the sums of a run on floats."""

    def summed(self, X: Law, count: int) -> None:
        """A sum over `count` outcomes of X is about to start."""

    def visited(self, points: int) -> None:
        """A forall is about to be taken at about so many points."""

    def event(self, X: Law, weights: NDArray[Any], truths: NDArray[Any], gaps: Any) -> None:
        """A probability has been summed. Each array has an entry for each outcome.

        `gaps` is None, or how far the event is from changing: ≥ 0 where it holds, and else ≤ 0.
        """

    def sides(self, event: Function) -> Function:
        """The event, or one that gives a relation or a `Graded` where that gives a bool."""


class Graded:
    """The truth of an event, and its gap."""

    __slots__ = ("gap", "truth")

    def __init__(self, truth: bool, gap: float) -> None:
        self.truth, self.gap = truth, gap

    def __bool__(self) -> bool:
        return self.truth


watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def check_is_function(f: Any, name: str) -> None:
    if not callable(f):
        raise TypeError(f"v.{name} takes a function of one outcome second, such as lambda x: …")


def is_true(event: Any) -> bool:
    """An event is a bool, a relation, or a list of them that must all hold."""
    if type(event) in (bool, np.bool_, Graded):
        return bool(event)
    if isinstance(event, Comparison):
        return holds(event)
    if type(event) in (list, tuple):
        return all(map(is_true, event))
    if isinstance(event, np.ndarray) and event.dtype == bool:
        if not event.ndim:
            return bool(event)
        raise TypeError("an event gave an array of bools: say which, with .all() or .any()")
    raise TypeError(f"an event must give a bool or a relation, not {reprlib.repr(event)}")


def check_is_value(value: Any) -> None:
    if value is None or isinstance(value, Comparison | Law | str):
        what = "None" if value is None else f"a {type(value).__name__.lower()}"
        hint = ": for a relation's probability, use v.Pr" if isinstance(value, Comparison) else ""
        raise TypeError(f"the function in v.E must give a number or an array, not {what}{hint}")


def _summed(X: Law, f: Function) -> tuple[bool, list[Any]]:
    """Whether the sum goes by counts, and what f gives at each of its outcomes."""
    orders = X.count()
    if type(X) is Atoms or (bags := X.count(by_counts=True)) == orders:
        return False, _over(X, f, by_counts=False)
    is_checking = outcomes.is_checking()
    if is_checking and orders > FEW and X.kind in outcomes.free_of_order.get()():
        return True, _over(X, f, by_counts=True)
    # Only a search guesses to save time, since an exact run overrules it.
    if orders <= FEW or watcher.get() is None:
        with suppress(TooManyOutcomes):  # for it or the sums inside, which counts may leave room
            return False, _over(X, f, by_counts=False)
    outcomes.check_room(bags, X.width)
    with outcomes.at_most(outcomes.room.get() / bags):
        may_be_free = not reads_places(X, f)
    if may_be_free:
        values = _over(X, f, by_counts=True)
        with outcomes.at_most(outcomes.room.get() / bags):
            if seems_free_of_order(X, f, values, is_thorough=watcher.get() is None):
                return True, values
    outcomes.check_room(orders, X.width, ORDER_MATTERS)
    return False, _over(X, f, by_counts=False)


def _over(X: Law, f: Function | None, *, by_counts: bool) -> list[Any]:
    outcomes.check_room(count := X.count(by_counts), X.width)
    if watching := watcher.get():
        watching.summed(X, count)
    if f is None:
        return list(X.outcomes(by_counts))
    token = outcomes.room.set(outcomes.room.get() / count)
    try:
        # f may write again to what it gave. `map` would take its StopIteration for the end.
        return [
            y.copy() if type(y := f(x)) in (np.ndarray, list) else y for x in X.outcomes(by_counts)
        ]
    finally:
        outcomes.room.reset(token)


def E(X: Law, f: Function | None = None) -> Any:
    """The expectation of `f(x)`, or of x itself, for x drawn from the law `X`.

    `f` may give an array, and may take expectations itself. It must leave what it takes from
    outside unchanged. A `v.assume` within it leaves out the whole case, and does not condition.

    The sum has at most 200,000 outcomes. A sum inside another counts once for each outcome of the
    outer one, and an outcome counts once more for each 200 numbers that it holds. A check leaves
    out a case with more, and says so. A call outside a check raises ValueError.

    Where the order of the draws plays no part, one sorted sample stands for all its orders. A
    certified run learns that from the claim's formula alone: each draw must be read only within a
    sum, product, maximum, minimum or `all` over every place. One exception puts all samples of that
    kind (`iid`, `signs` or `subsets`) in every order. Otherwise floats guess it from
    shuffled samples, and can miss a rare pattern such as `(s == pattern).all()`. Outside the search
    they guess only if the orders do not all fit.
    """
    if f is None and type(X) is Atoms and X.mean is not None:
        if watching := watcher.get():
            watching.summed(X, 0)
        return X.mean
    check_is_law(X, "E")
    X = X.support()
    if f is None:
        by_counts, values = False, _over(X, None, by_counts=False)
    else:
        check_is_function(f, "E")
        by_counts, values = _summed(X, f)
    if type(X) is Atoms and len(values) <= FEW and FLOATS.issuperset(map(type, values)):
        return float(sum(map(operator.mul, X.shares, values)) / sum(X.shares))
    for kind in {type(x): x for x in values}.values():
        check_is_value(kind)
    try:
        table, weights = np.array(values, dtype=float), X.weights(by_counts)
    except ValueError:
        raise ValueError("the function in v.E must give numbers, or arrays of one shape") from None
    if table.ndim > 1:
        return np.tensordot(weights, table, 1) / weights.sum()
    return float((weights * table).sum() / weights.sum())


def Pr(X: Law, event: Function) -> Any:
    """The probability that `event(x)` holds, for x drawn from the law `X`.

    The event gives a bool, a relation, or a list of relations that must all hold.
    """
    check_is_law(X, "Pr")
    check_is_function(event, "Pr")
    watching = watcher.get()
    test = watching.sides(event) if watching else event
    by_counts, found = _summed(X := X.support(), lambda x: _graded(test(x)))
    truths, weights = np.array(list(map(bool, found))), X.weights(by_counts)
    if watching:
        has_gaps = all(type(x) is Graded for x in found)
        watching.event(X, weights, truths, np.array([x.gap for x in found]) if has_gaps else None)
    return float((weights * truths).sum() / weights.sum())


def _graded(event: Any) -> Any:
    if type(event) in (np.bool_, bool, Graded):
        return event
    truth, parts = is_true(event), event if type(event) in (list, tuple) else [event]
    if not parts or not all(isinstance(part, Comparison) for part in parts):
        return truth
    return Graded(truth, min(map(_gap, parts)))


def _gap(relation: Comparison) -> float:
    if type(relation) is not Comparison:  # a forall
        return min(map(_gap, relation.entries()), default=1.0)
    small, large = relation.ordered()
    is_plain = isinstance(small, float) and isinstance(large, float)
    gap = large - small if is_plain else np.asarray(large, float) - np.asarray(small, float)
    gap = -abs(gap) if relation.sign == "==" else gap
    return float(gap if isinstance(gap, float) else np.min(gap, initial=np.inf))
