"""Making a witness small and its numbers short, certifying each step."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import partial

import numpy as np

from drotheory.verify.language.domains.discrete import Integers
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.results import Decision
from drotheory.verify.search.simplicity import complexity, digits, rounded, size
from drotheory.verify.search.state import Search
from drotheory.verify.search.tactics.coordinates import lengths, stretched
from drotheory.verify.search.tactics.descent import Descent, by_ratio
from drotheory.verify.search.tactics.exploration import explore

DENOMINATORS = (1, 2, 4, 10, 100, 10**3, 10**4, 10**6, 10**9, 10**12)
#: A witness with more entries is only rounded as a whole, and cut short.
LONG = 300


def shrink(search: Search) -> None:
    """Leave the search with the simplest witness that its budget can find."""
    whole = list(search.space.free(Integers, _values(_simplest(search))))
    if is_long := size(_values(_simplest(search))) > LONG:
        with search.limited(max(search.budget // 2, 500)):
            _shorten(search, _simplest(search))
    # The first is the size, which is worth new searches. They are cheaper once the rest is small.
    for name in [*whole[1:], *whole]:
        with search.limited(search.budget):
            _lower(search, name, search.budget // 16 if name == whole[0] and not is_long else 0)
    with search.limited(max(search.budget // 2, 500)):
        _shorten(search, _simplest(search))
        _shorten(search, _deepened(search, whole[:1]))
    if search.sums.are_seen:
        with search.limited(max(search.budget // 2, 500)):
            _rescale(search)
    # A witness that fails by more, in short numbers, may now do with smaller whole numbers.
    with search.limited(max(search.budget // 8, 200)):
        before = _simplest(search)
        for name in whole:
            _lower(search, name, 0)
        if _simplest(search) is not before:
            _shorten(search, _simplest(search))


def _rescale(search: Search) -> None:
    """Atoms and thresholds seldom have a unit, and cannot be made small one at a time."""
    values = _values(_simplest(search))
    reals = {k: d for k, d in search.space.continua(values).items() if d.hi - d.lo == math.inf}
    sizes = {abs(x) for k, d in reals.items() for x in lengths(d, values[k]) if abs(x) > 2}
    for unit in sorted(sizes, reverse=True)[:3]:
        small = values | {k: stretched(d, values[k], 1 / Fraction(unit)) for k, d in reals.items()}
        for denominator in DENOMINATORS:
            if found := _witness(search, rounded(search.space, small, denominator)):
                _shorten(search, found)
                return


def _simplest(search: Search) -> Decision:
    assert search.found.simplest is not None
    return search.found.simplest


def _values(decision: Decision) -> Values:
    assert decision.rationals is not None
    return decision.rationals


def _witness(search: Search, values: Values) -> Decision | None:
    """The certificate of `values`, if they fail. Floats turn away the clear cases cheaply."""
    trial = search.measure(lambda: search.space.fit(values))
    if trial is None or (not trial.violated and min(trial.margin[:2]) > 1e-9):
        return None
    decision = search.certify(values)
    return decision if decision.fails else None


def _lower(search: Search, name: str, evaluations: int) -> None:
    """Bisect a whole number towards its simplest value."""
    values = _values(_simplest(search))
    if (domain := search.space.free(Integers, values).get(name)) is None:
        return
    direction = 1 if values[name] >= domain.simplest else -1
    holds, fails = -1, abs(values[name] - domain.simplest)
    while fails - holds > 1:
        middle = 0 if holds < 0 else (holds + fails) // 2
        if _fails_at(search, name, domain.simplest + direction * middle, evaluations):
            fails = middle
        else:
            holds = middle
    # A short search proves nothing, so the next size down gets a long one, for as long as it works.
    while fails and _fails_at(
        search, name, domain.simplest + direction * (fails - 1), 4 * evaluations
    ):
        fails -= 1


def _fails_at(search: Search, name: str, n: int, evaluations: int) -> bool:
    def found() -> bool:
        return bool(_values(_simplest(search))[name] == n)

    values = _values(_simplest(search)) | {name: n}
    if _witness(search, values):
        return True
    if evaluations and search.space.continua(values):
        with search.limited(evaluations, until=found):
            near = search.measure(lambda: search.space.fit(values))
            if near:
                near = Descent(search, near, by_ratio, [name]).run(evaluations // 2, "L-BFGS-B")
            if near and near.violated:
                search.examine(near)
            explore(search, [near] if near else [], {name: n})
    return found()


def _deepened(search: Search, kept: list[str]) -> Decision:
    """A witness of the same size that fails by more, and so has room to be rounded."""
    start = search.measure(lambda: search.space.fit(_values(_simplest(search))))
    if start is not None:
        end = Descent(search, start, by_ratio, kept).run(search.budget // 16, "L-BFGS-B")
        if (deeper := search.certify(end.values)).fails:
            return deeper
    return _simplest(search)


def _shorten(search: Search, current: Decision) -> None:
    for denominator in DENOMINATORS:
        found = _witness(search, rounded(search.space, _values(current), denominator))
        if found:
            current = min(current, found, key=complexity)
            break
    for _ in range(4 if size(_values(current)) <= LONG else 0):
        before = current
        for name in search.space.continua(_values(current)):
            current = _shorten_each(search, current, name)
        if current is before:
            return


def _shorten_each(search: Search, current: Decision, name: str) -> Decision:
    if (domain := search.space.continua(_values(current)).get(name)) is None:
        return current
    x = np.array(domain.coordinates(_values(current)[name]), dtype=object)
    for index in np.ndindex(x.shape):
        for shorter in _shorter(Fraction(x.item(index))) if x[index] else ():
            moved = x.copy()
            moved[index] = shorter
            found = _witness(search, _values(current) | {name: domain.at(moved[()])})
            if found and complexity(found) < complexity(current):
                current = found
                x = np.array(domain.coordinates(_values(current)[name]), dtype=object)
                break
    return current


def _shorter(x: Fraction) -> Iterator[Fraction]:
    near = {Fraction(0), Fraction(1), Fraction(-1), Fraction(int(x / 2)), x - (1 if x > 0 else -1)}
    near |= {Fraction(round(x * d) + step, d) for d in DENOMINATORS[:5] for step in (-1, 0, 1)}
    near |= {Fraction(1 if x > 0 else -1, d) for d in DENOMINATORS[5:] if abs(x) * d < 1}
    if 0 < abs(x) < Fraction(1, 100):  # no short denominator is near, but a few digits may do
        near |= {Fraction(f"{float(x):.{places}e}") for places in (0, 2)}
    near |= {x.limit_denominator(d) for d in DENOMINATORS}
    return iter(sorted((y for y in near if digits(y) < digits(x)), key=lambda y: (digits(y), y)))


def tidy_worst(search: Search) -> None:
    """Round the worst witness to as few decimals as keep 99.9% of its violation."""
    worst = search.found.worst
    assert worst is not None
    values = _values(worst)
    for scale in (10**n for n in range(7)):
        if search.certifier.is_late():
            search.note_lateness()
            return
        found = search.certify(search.space.mapped(values, partial(_rounded_to, scale)))
        if found.fails and found.margin.gap <= 0.999 * worst.margin.gap:
            search.found.worst = min(found, _simplest(search), key=lambda c: c.margin.gap)
            return


def _rounded_to(scale: int, x: Fraction) -> Fraction:
    return Fraction(round(x * scale), scale)
