"""Branch and bound: on each box of a bisection, Arb's enclosures contradict some clause."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from flint import arb, fmpq

from drotheory.verify.kernel.algebra import oriented
from drotheory.verify.kernel.numbers.calculus import is_function
from drotheory.verify.kernel.numbers.facts import RING, ZERO, Fact, Polynomial, Quotient
from drotheory.verify.kernel.numbers.precision import precision
from drotheory.verify.kernel.obligation import Obligation, certificate

Spend = Callable[[float], None]
#: The ends of each free symbol that has two.
Box = dict[int, tuple[fmpq, fmpq]]
#: An enclosure of a function on a box, and of its derivative in each free symbol.
Jet = tuple[arb, dict[int, arb]]

BITS, LEAF = 96, -1
_ZERO = arb(0)


@certificate
@dataclass(frozen=True)
class Boxes:
    #: The tree, depth first and lower half first: the symbol whose range is halved, or LEAF.
    cuts: tuple[int, ...]

    @property
    def symbols(self) -> frozenset[int]:
        return frozenset(self.cuts) - {LEAF}

    def shows(self, obligation: Obligation, spend: Spend) -> bool:
        with precision(BITS):
            enclosures = Enclosures(obligation, spend)
            boxes = [enclosures.whole]
            for i in self.cuts:
                if not boxes:
                    return False
                box = boxes.pop()
                if i in box:
                    boxes += reversed(halves(box, i))
                elif not enclosures.is_empty(box):
                    return False
        return not boxes


def halves(box: Box, i: int) -> list[Box]:
    lo, hi = box[i]
    return [box | {i: (lo, (lo + hi) / 2)}, box | {i: ((lo + hi) / 2, hi)}]


def ends(obligation: Obligation, i: int) -> tuple[list[Polynomial], list[Polynomial]]:
    """The lower and the upper bounds that are known of a symbol, in terms of earlier ones."""
    los, his = [], []
    for fact, *others in obligation.known:
        is_bound = not others and max(fact.symbols, default=-1) == i and len(fact.signs - ZERO) < 2
        if is_bound and (c := oriented(fact).derivative(i)).is_constant():
            end = RING.gen(i) - oriented(fact) / c
            los += [end] * (c.leading_coefficient() > 0 or fact.signs == ZERO)
            his += [end] * (c.leading_coefficient() < 0 or fact.signs == ZERO)
    return los, his


class Enclosures:
    def __init__(self, obligation: Obligation, spend: Spend) -> None:
        self._obligation, self._spend = obligation, spend
        self._terms: dict[int, tuple[Polynomial, list[tuple[fmpq, list[int]]]]] = {}
        self.whole: Box = {}
        for i in sorted({i for clause in obligation.clauses for f in clause for i in f.symbols}):
            if not is_function(obligation.definitions.get(i, ("",))[0]):
                los, his = (
                    [e for f in side for e in self._ends(f)] for side in ends(obligation, i)
                )
                if los and his:
                    self.whole[i] = max(lo for lo, _ in los), min(hi for _, hi in his)

    def _ends(self, f: Polynomial) -> Iterator[tuple[fmpq, fmpq]]:
        if f.is_constant():
            yield fmpq(f.leading_coefficient()), fmpq(f.leading_coefficient())
        elif abs(ball := self.jet(f, self.whole, {})[0]) < 2.0**1000:
            tiny = arb(0, 2.0**-200)  # so that the ends are short
            yield (ball + tiny).lower().fmpq(), (ball + tiny).upper().fmpq()

    def is_empty(self, box: Box) -> bool:
        middle = {i: ((lo + hi) / 2, (lo + hi) / 2) for i, (lo, hi) in box.items()}
        over: dict[int, Jet] = {}
        at: dict[int, Jet] = {}

        def fails(fact: Fact) -> bool:
            ball, slopes = self.jet(fact.polynomial, box, over)
            if _excludes(ball, fact) or not ball.is_finite():
                return _excludes(ball, fact)
            # The mean value theorem errs by the square of the width.
            steps = (slope * (_ball(box[i]) - middle[i][0]) for i, slope in slopes.items())
            return _excludes(sum(steps, self.jet(fact.polynomial, middle, at)[0]), fact)

        return any(all(map(fails, clause)) for clause in reversed(self._obligation.clauses))

    def jet(self, f: Polynomial, box: Box, known: dict[int, Jet]) -> Jet:
        if id(f) not in self._terms:
            terms = [(c, [i for i, n in enumerate(p) for _ in range(n)]) for p, c in f.terms()]
            self._terms[id(f)] = f, terms
        value, slopes = arb(0), dict[int, arb]()
        for c, factors in self._terms[id(f)][1]:
            self._spend(0.2 + 0.4 * len(factors))
            term: Jet = arb(c), {}
            for i in factors:
                if i not in known:
                    known[i] = self._symbol(i, box, known)
                term = term[0] * known[i][0], _mixed(known[i][0], term[1], term[0], known[i][1])
            value, slopes = value + term[0], _mixed(1, slopes, 1, term[1])
        return value, slopes

    def _symbol(self, i: int, box: Box, known: dict[int, Jet]) -> Jet:
        name, x = self._obligation.definitions.get(i, ("", None))
        if not isinstance(x, Quotient):
            return (_ball(box[i]), {i: arb(1)}) if i in box else (arb(math.nan), {})
        (a, da), (b, db) = (self.jet(f, box, known) for f in x)
        value, slope = _applied(name, a / b)
        return value, _mixed(slope / b, da, -slope * a / (b * b), db)


def _applied(name: str, u: arb) -> tuple[arb, arb]:
    """A function and its derivative. Where that is not bounded, Arb gives a ball that is not."""
    if name == "exp":
        return u.exp(), u.exp()
    if name == "log":
        return u.log(), 1 / u
    if name == "abs" or not u.is_finite():
        return abs(u), u.sgn()
    degree = int(name.removeprefix("root "))
    root = u.root(degree) if u > 0 else u.abs_upper().root(degree).union(arb(0))
    return root, root / (degree * u)


def _mixed(a: arb | int, f: dict[int, arb], b: arb | int, g: dict[int, arb]) -> dict[int, arb]:
    return {i: a * f.get(i, _ZERO) + b * g.get(i, _ZERO) for i in f | g}


def _ball(pair: tuple[fmpq, fmpq]) -> arb:
    return arb(pair[0]).union(arb(pair[1]))


def _excludes(ball: arb, fact: Fact) -> bool:
    """Arb's comparisons are true only if they hold at every point."""
    ruled_out = {1: ball <= 0, 0: ball > 0 or ball < 0, -1: ball >= 0}
    return all(ruled_out[sign] for sign in fact.signs)
