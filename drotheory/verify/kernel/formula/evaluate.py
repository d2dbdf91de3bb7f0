"""What a term means. This knows nothing of the reader or of the rules, and so can test both."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any, Protocol

import numpy as np

from drotheory.verify.kernel.formula.order import is_free_of_order
from drotheory.verify.kernel.formula.terms import NUMBER, Term, element
from drotheory.verify.language.errors import TooLong

#: Where a range has no end of points, a few stand for it.
PROBES = (0, 1, -1, Fraction(1, 2), Fraction(-1, 3), 3, -4, Fraction(1, 10), 11, Fraction(-1, 50))
#: A sample this short is taken in every order, which is the definition.
FEW_DRAWS = 3


class Region(Protocol):
    """The value of a term that is a set: compact, not empty, and of vectors of one length."""

    def maximiser(self, direction: np.ndarray) -> Iterable[Any]:
        """A point of the set itself, and not only of its hull, that is furthest that way."""

    def holds(self, x: object, in_hull: bool) -> bool: ...


class Floats:
    """The numbers to compute with. Sides that differ by less than `tolerance` are equal."""

    def __init__(self, tolerance: float = 1e-9) -> None:
        self.tolerance = tolerance

    def number(self, x: Fraction) -> Any:
        return int(x) if x.denominator == 1 else float(x)

    def sign(self, a: Any, b: Any) -> int:
        """Of b − a."""
        gap = b - a
        if not math.isfinite(gap):
            raise OverflowError
        return 0 if abs(gap) <= self.tolerance * max(abs(a), abs(b), 1e-3) else 1 if gap > 0 else -1

    def power(self, base: Any, exponent: Any) -> Any:
        if exponent == 0 or abs(base) <= self.tolerance**2:
            return int(exponent == 0)
        return float(base) ** exponent if base > 0 or exponent == int(exponent) else 0

    def function(self, name: str, x: Any) -> Any:
        """`name` is one of `math`'s. "pi" takes no argument."""
        if name == "pi":
            return math.pi
        return 0 if name == "log" and x <= 0 else getattr(math, name)(x)


class Model:
    """Values for the variables and points of terms. An array is a sequence or a function.

    `is_exhaustive` turns false once an infinite range has been tried at a few points only.
    Raises TooLong after `most_steps`.
    """

    def __init__(
        self,
        values: Mapping[Term, object],
        functions: Mapping[str, Callable[..., object]] | None = None,
        numbers: Floats | None = None,
        most_steps: float = 1e6,
    ) -> None:
        self.functions, self.numbers = functions or {}, numbers or Floats()
        self.steps_left, self.is_exhaustive = most_steps, True
        #: For each enclosing binder: its variable, and the values of the terms just within it.
        self._frames: list[tuple[Any, dict[Term, Any]]] = [(None, dict(values))]

    def __call__(self, t: Term) -> Any:
        # A term's indices count from where it stands, so only the innermost frame can keep it.
        known = self._frames[-1 if t.loose else 0][1]
        if t not in known:
            self.steps_left -= 1
            if self.steps_left < 0:
                raise TooLong
            known[t] = getattr(self, f"_{t.op}")(t, *t.args)
        return known[t]

    def _body(self, t: Term, x: object) -> Any:
        self._frames.append((x, {}))
        try:
            return self(t.args[1])
        finally:
            self._frames.pop()

    @contextmanager
    def within(self, x: object) -> Iterator[None]:
        """Evaluate the body of a binder, and its parts, with `x` for its variable."""
        self._frames.append((x, {}))
        try:
            yield
        finally:
            self._frames.pop()

    def _variable(self, t: Term, *_: Term) -> Any:
        raise KeyError(f"{t} has no value")

    _point = _variable

    def _bound(self, t: Term) -> Any:
        return self._frames[-1 - t.depth][0]

    def _number(self, t: Term) -> Any:
        return self.numbers.number(t.value)

    def _pi(self, t: Term) -> Any:
        return self.numbers.function("pi", None)

    def _add(self, t: Term, *xs: Term) -> Any:
        return sum(map(self, xs))

    def _mul(self, t: Term, *xs: Term) -> Any:
        return math.prod(map(self, xs))

    def _power(self, t: Term, base: Term, exponent: Term) -> Any:
        return self.numbers.power(self(base), self(exponent))

    def _function(self, t: Term, x: Term) -> Any:
        return self.numbers.function(t.name if t.data else t.op, self(x))

    _exp = _log = _function

    def _abs(self, t: Term, x: Term) -> Any:
        return abs(self(x))

    def _larger(self, t: Term, a: Term, b: Term) -> Any:
        return max(self(a), self(b))

    def _true(self, t: Term) -> bool:
        return t.op == "true"

    _false = _true

    def _le(self, t: Term, a: Term, b: Term) -> bool:
        return self.numbers.sign(self(a), self(b)) in {"le": (0, 1), "lt": (1,), "eq": (0,)}[t.op]

    _lt = _eq = _le

    def _not(self, t: Term, x: Term) -> bool:
        return not self(x)

    def _and(self, t: Term, *xs: Term) -> bool:
        return all(map(self, xs))

    def _or(self, t: Term, *xs: Term) -> bool:
        return any(map(self, xs))

    def _if(self, t: Term, test: Term, a: Term, b: Term) -> Any:
        return self(a if self(test) else b)

    def _apply(self, t: Term, *xs: Term) -> Any:
        return self.functions[t.name](*map(self, xs))

    def _list(self, t: Term, *xs: Term) -> Any:
        return tuple(map(self, xs))

    def _entry(self, t: Term, array: Term, index: Term) -> Any:
        return _entry(self(array), self(index), t.sort == NUMBER)

    def _array(self, t: Term, over: Term, body: Term) -> Any:
        if over.op == "below":
            return tuple(self._body(t, i) for i in self.points(over))
        frames = list(self._frames)

        def function(x: object) -> Any:
            outer, self._frames = self._frames, list(frames)
            try:
                return self._body(t, x) if self._holds(over, x) else _entry((), 0, not body.sort)
            finally:
                self._frames = outer

        return function

    def _iterate(self, t: Term, start: Term, steps: Term, count: Term) -> Any:
        state, turns = self(start), self(steps)
        for i in range(math.ceil(self(count))):
            state = _entry(_entry(turns, i, False), state, t.sort == NUMBER)
        return state

    def _each(self, t: Term) -> Iterator[Any]:
        return (self._body(t, x) for x in self.points(t.args[0]))

    def _sum(self, t: Term, *_: Term) -> Any:
        return sum(self._each(t))

    def _product(self, t: Term, *_: Term) -> Any:
        return math.prod(self._each(t))

    def _all(self, t: Term, *_: Term) -> bool:
        return all(self._each(t))

    def _mean(self, t: Term, over: Term, body: Term) -> Any:
        is_counted = is_free_of_order(t) and self(over.args[1]) > FEW_DRAWS
        outcomes = self._by_counts(over) if is_counted else self.outcomes(over)
        return sum(mass * self._body(t, x) for x, mass in outcomes)

    def _by_counts(self, law: Term) -> Iterator[tuple[Any, Any]]:
        """One order of each sample, with the mass of all its orders."""
        n = int(self(law.args[1]))
        if law.op == "subsets":
            m = int(self(law.args[0]))
            for batch in itertools.combinations(range(m), n):
                yield batch, self.numbers.number(Fraction(1, math.comb(m, n)))
            return
        one = list(self.outcomes(law.args[0]))
        for drawn in itertools.combinations_with_replacement(range(len(one)), n):
            orders = math.factorial(n) // math.prod(map(math.factorial, Counter(drawn).values()))
            yield tuple(one[j][0] for j in drawn), orders * math.prod(one[j][1] for j in drawn)

    def _best(self, t: Term, side: int) -> tuple[Any, Any]:
        """The first point at which side × the body is greatest, and the body there."""
        over = t.args[0]
        if over.op in ("points", "hull"):  # which is right if the body is linear
            m = int(self(over.args[1]))
            origin, *corners = (self._body(t, tuple(x)) for x in np.eye(m + 1, m, -1, dtype=int))
            slopes = np.array([side * (y - origin) for y in corners], dtype=float)
            xs: Iterable[Any] = [tuple(self(over.args[0]).maximiser(slopes))]
        else:
            xs = self.points(over)
        best = None
        for x in xs:
            y = self._body(t, x)
            best = best if best and side * self.numbers.sign(best[1], y) <= 0 else (x, y)
        return best or (_entry((), 0, element(over) == NUMBER), 0)

    def _max(self, t: Term, *_: Term) -> Any:
        return self._best(t, 1 if t.op == "max" else -1)[1]

    _min = _max

    def _argmax(self, t: Term, *_: Term) -> Any:
        return self._best(t, 1)[0]

    def _in(self, t: Term, x: Term, over: Term) -> bool:
        return self._holds(over, self(x))

    def _infinity(self, t: Term) -> float:
        return t.side * math.inf

    def _holds(self, over: Term, x: Any) -> bool:
        op, args = over.op, over.args
        if op in ("reals", "integers"):
            lo, hi = map(self, args)
            return bool(lo <= x <= hi and (op == "reals" or x == int(x)))
        if op in ("below", "weighted"):
            return bool(x == int(x) and 0 <= x < self(args[0]))
        if op in ("sign", "anything"):
            return op == "anything" or x in (1, -1)
        if len(x) != self(args[1]):
            return False
        if op == "subsets":
            return len(set(x)) == len(x) and all(i in range(int(self(args[0]))) for i in x)
        if op in ("points", "hull"):
            return bool(self(args[0]).holds(x, op == "hull"))
        return all(self._holds(args[0], y) for y in x)

    def outcomes(self, law: Term) -> Iterator[tuple[Any, Any]]:
        """Each point of a law, with its mass."""
        if law.op == "weighted":
            return ((i, _entry(self(law.args[1]), i, True)) for i in self.points(law))
        if law.op == "iid":
            draws = itertools.product(self.outcomes(law.args[0]), repeat=int(self(law.args[1])))
            return ((tuple(x for x, _ in d), math.prod(p for _, p in d)) for d in draws)
        xs = list(self.points(law))
        return ((x, self.numbers.number(Fraction(1, len(xs)))) for x in xs)

    def points(self, over: Term) -> Iterable[Any]:
        """All of them, if they are finitely many."""
        op, args = over.op, over.args
        if op in ("below", "weighted"):
            return range(math.ceil(self(args[0])))
        if op == "sign":
            return (-1, 1)
        if op == "iid":
            return itertools.product(self.points(args[0]), repeat=int(self(args[1])))
        if op == "subsets":
            m, k = (int(self(x)) for x in args)
            if math.perm(m, k) > self.steps_left:
                raise TooLong
            return itertools.permutations(range(m), k)
        if op == "integers" and all(x.op != "infinity" for x in args):
            return range(math.ceil(self(args[0])), math.floor(self(args[1])) + 1)
        self.is_exhaustive = False
        return self._probes(over)

    def _probes(self, over: Term) -> Sequence[Any]:
        rng, (first, second) = np.random.default_rng(0), over.args
        if over.op == "arrays":
            xs, n = list(self.points(first)), int(self(second))
            return [tuple(xs[i] for i in rng.integers(len(xs), size=n)) for _ in PROBES if xs]
        if over.op in ("points", "hull"):
            directions = rng.normal(size=(len(PROBES) // 2, int(self(second))))
            ends = [np.asarray(self(first).maximiser(d)) for d in directions]
            between = [(a + 2 * b) / 3 for a, b in itertools.pairwise(ends) if over.op == "hull"]
            return [tuple(x) for x in (*ends, *between)]
        origins = [self(x) for x in over.args if x.op != "infinity"]
        xs = [x + self.numbers.number(Fraction(step)) for x in (*origins, 0) for step in PROBES]
        xs += [(origins[0] + k * origins[-1]) / (k + 1) for k in (1, 9) if origins]
        return [x for x in xs if self._holds(over, x)]


def _entry(array: Any, i: Any, is_number: bool) -> Any:
    if callable(array):
        return array(i)
    if len(array) and i == int(i) and 0 <= i < len(array):
        return array[int(i)]
    return 0 if is_number else ()
