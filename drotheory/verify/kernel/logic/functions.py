"""The normal forms of products, powers, absolute values, exponentials and logarithms."""

import math
from fractions import Fraction
from typing import TYPE_CHECKING

from flint import fmpz

from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.terms import Term, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.polynomials import Exponent, Monomial, Poly
from drotheory.verify.kernel.numbers.facts import NONNEGATIVE, NONPOSITIVE, POSITIVE, ZERO
from drotheory.verify.language.errors import Unprovable

if TYPE_CHECKING:
    from drotheory.verify.kernel.logic.normal import Normaliser

MOST_POWER, MOST_TERMS, MOST_FACTORED = 64, 20_000, 10**12
#: A product of atoms is not multiplied out, so its power may be as high as a sample is long.
MOST_EXPONENT = 1_000_000


def times(nf: "Normaliser", p: Poly, q: Poly) -> Poly:
    if len(p) * len(q) > MOST_TERMS:
        raise Unprovable("a product has too many terms")
    nf.spend(len(p) * len(q))
    return P.total(_product(nf, m, n, c * d) for m, c in p.items() for n, d in q.items())


def cancelled(nf: "Normaliser", p: Poly) -> Poly:
    """Without a sum that is a factor of both the numerator and the denominator."""
    for a, e in P.common(p) if len(p) > 1 else ():
        if a.op == "add" and e <= -1 and all((a, e) in m for m in p):
            c, parts = P.factored({m - {(a, e)}: x for m, x in p.items()})
            own = nf.poly(a)
            for k, (f, n) in enumerate(parts):
                if side := (f == own) - (f == P.scaled(own, -1)):
                    rest = [*parts[:k], (f, n - 1), *parts[k + 1 :]]
                    powers = (_factor(nf, g, i) for g, i in rest)
                    found = nf.times(P.constant(side * c), raised(nf, a, e + 1), *powers)
                    return cancelled(nf, found)
    return p


def _factor(nf: "Normaliser", f: Poly, n: Exponent) -> Poly:
    """One that `factored` gave."""
    return raised(nf, a, n) if (a := P.lone_atom(f)) else _whole_power(nf, f, int(n))


def _product(nf: "Normaliser", m: Monomial, n: Monomial, c: Fraction) -> Poly:
    powers, changed = dict(m), []
    for a, e in n:
        if a in powers:
            changed.append((a, powers.pop(a) + e))
        else:
            powers[a] = e
    found = {frozenset(powers.items()): c}
    for a, e in changed:
        found = times(nf, found, raised(nf, a, e))
    return found


def raised(nf: "Normaliser", a: Term, e: Exponent) -> Poly:
    """A power of an atom, with as much of it multiplied out as can be."""
    if not e:
        return P.constant(1)
    if a.op == "if" or nf.is_sign(a):
        return P.constant(1) if a.op != "if" and e % 2 == 0 else P.atom(a)
    if a.op not in ("add", "mul", "number", "abs"):
        return P.atom(a, e)
    base, period = (a.args[0], 2) if a.op == "abs" else (a, 1)
    whole = e // period * period
    if not whole or (whole < 0 and base.op == "add"):
        return P.atom(a, e)
    return times(nf, _whole_power(nf, nf.poly(base), whole), raised(nf, a, e - whole))


def _whole_power(nf: "Normaliser", p: Poly, n: int) -> Poly:
    """A negative power only of what is not 0."""
    most = MOST_EXPONENT if [*map(abs, p.values())] == [1] else MOST_POWER
    if abs(n) > most:
        raise Unprovable(f"a power is above {most:,}")
    if n < 0 and len(p) != 1:
        return P.atom(P.to_term(p), n)
    if len(p) == 1:
        ((m, c),) = p.items()
        return nf.times(P.constant(c**n), *(raised(nf, a, e * n) for a, e in m))
    return nf.times(*[p] * n)


def power(nf: "Normaliser", p: Poly, exponent: Poly) -> Poly:
    if (e := P.value(exponent)) is None:
        return _growth(nf, p, exponent)
    if e.denominator == 1 and e >= 0:
        return _whole_power(nf, p, int(e))
    signs = nf.signs(p)
    if signs == ZERO or (e.denominator > 1 and -1 in signs and signs <= NONPOSITIVE):
        return {}
    if e.denominator > 1 and -1 in signs:
        root = P.atom(term("power", P.to_term(p), build.number(abs(e))))
        return root if e > 0 else power(nf, root, P.constant(-1))
    c, parts = P.factored(p)
    if e.denominator == 1:
        inverses = (_inverse(nf, f, -n * e, is_sure=0 not in signs) for f, n in parts)
        return nf.times(P.constant(c ** int(e)), *inverses)
    sizes = [(P.constant(abs(c)), 1), *((_size(nf, f), n) for f, n in parts)]
    return nf.times(*(_of_a_size(nf, f, n * e, is_sure=0 not in signs) for f, n in sizes))


def _inverse(nf: "Normaliser", f: Poly, n: Exponent, *, is_sure: bool) -> Poly:
    """f⁻ⁿ, for an atom or a sum with no factors. Where f is 0, so is this."""
    signs = nf.signs(f)
    if n < 0 or n.denominator > 1:  # f had such an exponent already
        return (
            _of_a_size(nf, f, -n, is_sure=is_sure)
            if n.denominator > 1
            else _whole_power(nf, f, int(-n))
        )
    if 0 in signs and not is_sure:
        return P.atom(term("power", P.to_term(f), build.number(-1)), n)
    side = -1 if len(f) > 1 and signs <= NONPOSITIVE else 1
    return P.scaled(_whole_power(nf, P.scaled(f, side), int(-n)), side ** int(n))


def _of_a_size(nf: "Normaliser", f: Poly, e: Exponent, *, is_sure: bool) -> Poly:
    """A power of a constant, an atom, its negative or a sum, any of which is not negative."""
    if e < 0 and not is_sure and 0 in nf.signs(f):
        inverse = term("power", P.to_term(_of_a_size(nf, f, -e, is_sure=False)), build.number(-1))
        return P.atom(inverse)
    if (c := P.value(f)) is not None:
        return nf.times(*(raised(nf, build.number(p), n * e) for p, n in _primes(c))) if c else {}
    return raised(nf, P.lone_atom(f) or P.to_term(f), e)


def _primes(c: Fraction) -> list[tuple[int, int]]:
    parts = [(c.numerator, 1), (c.denominator, -1)]
    return [
        (int(p), side * int(n))
        for k, side in parts
        for p, n in (fmpz(k).factor() if k < MOST_FACTORED else [(k, 1)])
    ]


def _growth(nf: "Normaliser", p: Poly, exponent: Poly) -> Poly:
    if nf.signs(p) == POSITIVE:
        return exp(nf, times(nf, exponent, log(nf, p)))
    shift = math.floor(exponent.get(P.UNIT, 0))
    rest = P.minus(exponent, P.constant(shift))
    if not (shift > 0 and nf.is_whole(rest) and nf.signs(rest) <= NONNEGATIVE):
        shift, rest = 0, exponent
    return times(nf, _whole_power(nf, p, shift), P.atom(term("power", *map(P.to_term, (p, rest)))))


def _size(nf: "Normaliser", f: Poly) -> Poly:
    signs = nf.signs(f)
    if signs <= NONNEGATIVE or signs <= NONPOSITIVE:
        return P.scaled(f, -1 if -1 in signs else 1)
    return P.constant(1) if nf.is_sign(P.to_term(f)) else P.atom(term("abs", P.to_term(f)))


def absolute(nf: "Normaliser", p: Poly) -> Poly:
    signs = nf.signs(p)
    if signs <= NONNEGATIVE or signs <= NONPOSITIVE:
        return _size(nf, p)
    c, parts = P.factored(p)
    sizes = (_of_a_size(nf, _size(nf, f), n, is_sure=True) for f, n in parts)
    return nf.times(P.constant(abs(c)), *sizes)


def exp(nf: "Normaliser", p: Poly) -> Poly:
    """A factor for each term, so that what does not vary can leave a sum."""

    def factor(m: Monomial, c: Fraction) -> Poly:
        x = P.product_term(m)
        if x.op == "log" and nf.signs(inside := nf.poly(x.args[0])) == POSITIVE:
            return power(nf, inside, P.constant(c))
        return P.atom(build.exp(x), c)

    return nf.times(*(factor(m, c) for m, c in p.items()))


def log(nf: "Normaliser", p: Poly) -> Poly:
    if nf.signs(p) != POSITIVE:
        return P.atom(build.log(P.to_term(p)))
    c, parts = P.factored(p)
    if any(len(nf.signs(f)) > 1 for f, _ in parts):
        c, parts = P.content(p), [(P.scaled(p, 1 / P.content(p)), 1)]
    constants = (P.scaled(P.atom(build.log(prime)), n) for prime, n in _primes(abs(c)))
    return P.plus(*constants, *(P.scaled(_log_of(nf, _size(nf, f)), n) for f, n in parts))


def _log_of(nf: "Normaliser", f: Poly) -> Poly:
    x = P.to_term(f)
    if x.op == "exp" or (x.op == "number" and x.value == 1):
        return nf.poly(x.args[0]) if x.op == "exp" else {}
    return P.atom(build.log(x))


def hyperbolic(name: str, x: Term) -> Term | None:
    """By exponentials."""
    up, down = build.exp(x), build.exp(build.neg(x))
    odd, even = build.sub(up, down), build.add(up, down)
    forms = {"sinh": (odd, 2), "cosh": (even, 2), "tanh": (odd, even)}
    return build.div(*forms[name]) if name in forms else None  # type: ignore[arg-type]
