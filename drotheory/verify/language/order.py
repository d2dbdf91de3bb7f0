"""A guess on floats at whether a function ignores the order of its draws. It certifies nothing."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drotheory.verify.language.laws import Draws, Law, counts

#: How many outcomes a check tries in other orders: spread out, and again where an event changes.
TRIED = 4


class _Watched(np.ndarray):  # type: ignore[type-arg, unused-ignore]
    """A sample that notes each read of a draw by its place. What is made of it does not."""

    places: list[Any] | None = None

    def __getitem__(self, index: Any) -> Any:
        first = index[0] if type(index) is tuple and index else index
        is_part = type(first) is slice and first != slice(None)
        if self.places is not None and (is_part or isinstance(first, int | np.integer)):
            self.places.append(first)
        return np.asarray(self)[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(np.asarray(self))

    def __array_wrap__(self, array: Any, *_: Any) -> Any:
        return np.asarray(array)[()]


def reads_places(X: Law, f: Callable[[Any], Any]) -> bool:
    """Shuffles would miss an event that needs a rare pattern, such as ten draws that alternate."""
    sample = next(_outcomes_at(X, [X.count(by_counts=True) // 2])).view(_Watched)
    sample.places = places = list[Any]()
    f(sample)
    return bool(places)


def seems_free_of_order(
    X: Law, f: Callable[[Any], Any], values: list[Any], *, is_thorough: bool
) -> bool:
    """`values` is what f gives at the outcomes by counts, whose draws are sorted."""
    table = [_number(value) for value in values]
    if any(np.shape(x) != np.shape(table[0]) for x in table if type(x) is not float):
        return True  # the sum refuses these
    size = float(np.abs(np.nan_to_num(table)).max(initial=0.0))
    places = range(len(table)) if is_thorough else _telling(np.array(table))
    for place, draws in zip(places, _outcomes_at(X, places), strict=True):
        for order in _shuffles(len(draws)):
            if not (_agree(f(draws[order]), table[place], size) or _is_tie(f, draws, order, size)):
                return False
    return True


def _number(value: Any) -> Any:
    if isinstance(value, float | int | np.generic):
        return float(value)
    try:
        return np.asarray(bool(value) if hasattr(value, "truth") else value, dtype=float)
    except (TypeError, ValueError):
        return 0.0  # the sum refuses it


def _telling(table: NDArray[Any]) -> list[int]:
    places = set(_spread(len(table)))
    if table.ndim == 1 and (changes := np.flatnonzero(table[1:] != table[:-1])).size:
        is_event = ((table == 0) | (table == 1)).all()
        for place in changes[_spread(len(changes))].tolist() if is_event else ():
            places |= {place, place + 1}
    return sorted(places)


def _spread(n: int) -> list[int]:
    return [int(n * (i + 0.6) / TRIED) for i in range(TRIED)]


def _outcomes_at(X: Law, places: Any) -> Iterator[Any]:
    if isinstance(X, Draws):
        atoms = X.of.atoms
        return (atoms.repeat(counts(len(atoms), X.n)[i], axis=0) for i in places)
    return iter(np.asarray(X.outcomes(by_counts=True))[list(places)])


@lru_cache(maxsize=256)
def _shuffles(n: int) -> list[NDArray[Any]]:
    """Reversed, turned by a half, and at random."""
    turned = np.roll(np.arange(n), n // 2)
    return [np.arange(n)[::-1], turned, np.random.default_rng(n).permutation(n)]


def _agree(found: Any, known: Any, size: float) -> bool:
    x = _number(found)
    if type(x) is float is type(known):
        return x == known or abs(x - known) <= 1e-11 * abs(known) + 1e-14 * min(size, 1.0)
    return np.shape(x) == np.shape(known) and np.allclose(x, known, 1e-11, 1e-14 * min(size, 1.0))


def _is_tie(f: Callable[[Any], Any], draws: Any, order: Any, size: float) -> bool:
    """Whether f jumps here, so that the rounding of a sum decides, but agrees on either side."""
    if draws.dtype != float:
        return False
    nudge = 1e-10 * (abs(draws).max() + draws * (2 + np.cos(draws)))
    try:
        above, below = (_number(f(draws + side * nudge)) for side in (1, -1))
        return (
            _agree(f((draws + nudge)[order]), above, size)
            and _agree(f((draws - nudge)[order]), below, size)
            and not np.allclose(above, below, 1e-6, 0)
        )
    except (ArithmeticError, LookupError, ValueError):  # f is defined only at the atoms
        return False
