"""A sum of terms p(s) exp(q(s)) keeps its sign on a range of one variable.

Bounds on a moment generating function are of this kind. Taylor's theorem covers a bounded piece,
and one term outweighs the others beyond it.
"""

from dataclasses import dataclass

from flint import arb, fmpq, fmpq_poly

from drotheory.verify.kernel.algebra import Spend
from drotheory.verify.kernel.numbers.facts import Polynomial, Quotient, symbols_of
from drotheory.verify.kernel.numbers.precision import precision
from drotheory.verify.kernel.obligation import Obligation, certificate

ORDER, MOST_PIECES, MOST_DOUBLINGS, BITS = 8, 600, 120, 256
#: Each pair is p and q.
Terms = list[tuple[fmpq_poly, fmpq_poly]]
#: None stands for no end.
End = fmpq | None


@certificate
@dataclass(frozen=True)
class Exponentials:
    """It holds nothing: the check finds its own pieces."""

    symbols: frozenset[int] = frozenset()

    def shows(self, obligation: Obligation, spend: Spend) -> bool:
        signs = obligation.goal.signs
        if (read := as_terms(obligation)) is None or {-1, 1} <= signs:
            return False
        s, terms = read
        terms = [(-p if 1 in signs else p, q) for p, q in terms]
        lo, hi = _range(obligation, s)
        mirrored = [(p(_MINUS), q(_MINUS)) for p, q in terms]
        with precision(BITS):
            return _is_positive(terms, lo, hi, 0 not in signs, spend) and _is_positive(
                mirrored, _negated(hi), _negated(lo), 0 not in signs, spend
            )


_MINUS = fmpq_poly([0, -1])


def _negated(end: End) -> End:
    return None if end is None else -end


def as_terms(obligation: Obligation) -> tuple[int, Terms] | None:
    """The variable and the terms of the goal, if it has this form and an exponential."""
    goal, exponents = obligation.goal, dict[int, Polynomial]()
    for i in goal.symbols & obligation.definitions.keys():
        name, x = obligation.definitions[i]
        if name != "exp" or not isinstance(x, Quotient) or not x.below.is_one():
            return None
        exponents[i] = x.above
    free = (goal.symbols - exponents.keys()).union(*map(symbols_of, exponents.values()))
    if not exponents or len(free) != 1 or (s := min(free)) in obligation.definitions:
        return None
    terms: dict[str, tuple[fmpq_poly, fmpq_poly]] = {}
    for powers, c in goal.polynomial.terms():
        q = sum((int(powers[i]) * _in_one(f, s) for i, f in exponents.items()), fmpq_poly())
        p = fmpq_poly([0] * int(powers[s]) + [c])
        terms[str(q)] = (p + terms.get(str(q), (0, q))[0], q)
    return s, [(p, q) for p, q in terms.values() if not p.is_zero()]


def _in_one(f: Polynomial, s: int) -> fmpq_poly:
    return sum((fmpq_poly([0] * int(n[s]) + [c]) for n, c in f.terms()), fmpq_poly())


def _range(obligation: Obligation, s: int) -> tuple[End, End]:
    """A closed range that holds s."""
    lows, highs = [], []
    for fact, *others in filter(None, obligation.known):
        if not others and fact.symbols == {s} and fact.is_linear:
            b, a = _in_one(fact.polynomial, s).coeffs()
            up = 1 if a > 0 else -1
            lows += [-b / a] * (-up not in fact.signs)
            highs += [-b / a] * (up not in fact.signs)
    return max(lows, default=None), min(highs, default=None)


def _is_positive(terms: Terms, lo: End, hi: End, may_touch: bool, spend: Spend) -> bool:
    """On the part of the range where s ≥ 0. With `may_touch`, the sum may be 0 at s = 0."""
    if not terms:
        return may_touch
    if hi is None and (hi := _start_of_tail(terms)) is None:
        return False
    taylor = [terms]
    for k in range(1, ORDER + 1):
        taylor.append([((p.derivative() + p * q.derivative()) / k, q) for p, q in taylor[-1]])
    zeros = 0
    if may_touch and all(q(0) == 0 for _, q in terms):
        zeros = next((k for k in range(ORDER) if sum(p(0) for p, _ in taylor[k])), ORDER)
    start = fmpq(0) if lo is None else max(lo, fmpq(0))
    pieces = [(start, hi)] if start <= hi else []
    for _ in range(MOST_PIECES):
        if not pieces:
            return True
        spend(ORDER * len(terms))
        a, b = pieces.pop()
        series, middle = taylor[zeros * (a == 0) :], (a + b) / 2
        if not _value(series[0], arb(a)) > 0 or _value(terms, arb(b)) < 0:
            return False
        if not _least(series, a, b) > 0:
            pieces += [(middle, b), (a, middle)]
    return False


def _least(taylor: list[Terms], a: fmpq, b: fmpq) -> arb:
    """A lower bound of Σ cₖ uᵏ for u from 0 to b − a, with Lagrange's remainder for the last."""
    least = _value(taylor[-1], arb(a).union(arb(b))).lower()
    for terms in reversed(taylor[:-1]):
        least = (_value(terms, arb(a)) + (least * (b - a)).min(arb(0))).lower()
    return least


def _value(terms: Terms, s: arb) -> arb:
    return sum((_at(p, s) * _at(q, s).exp() for p, q in terms), arb(0))


def _at(f: fmpq_poly, s: arb) -> arb:
    value = arb(0)
    for c in reversed(f.coeffs()):
        value = value * s + c
    return value


def _start_of_tail(terms: Terms) -> End:
    """A point past which each negative term only falls behind the leading one, which is ahead."""
    if any(p.degree() for p, _ in terms):
        return None
    degree = max(q.degree() for _, q in terms)
    lead, top = max(terms, key=lambda term: [term[1][k] for k in range(degree, -1, -1)])
    behind = [(p, q - top) for p, q in terms if p[0] < 0]
    for k in range(-MOST_DOUBLINGS // 2, MOST_DOUBLINGS // 2) if lead[0] > 0 else ():
        t = fmpq(2) ** k
        falls = all(c <= 0 for _, q in behind for c in q(fmpq_poly([t, 1])).coeffs()[1:])
        if falls and lead[0] + _value(behind, arb(t)) > 0:
            return t
    return None
