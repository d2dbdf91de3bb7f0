"""SciPy's special functions. Where SciPy gives ±∞ so do these, and its NaN is an error."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from drotheory.verify.kernel.numbers.real import Real, enclosure, is_infinite, is_whole, real
from drotheory.verify.kernel.numbers.run import Unread
from drotheory.verify.kernel.reader import functions
from drotheory.verify.kernel.reader.arithmetic import array, check_not_all_truths, checked, lifted
from drotheory.verify.kernel.reader.arrays import Analytic, Entrywise
from drotheory.verify.language.errors import Undecided, Undefined, Unprovable

Function = Callable[..., Any]

_exp = functions.analytic("exp")


def on_reals(function: Function, arity: int = 1) -> Entrywise:
    return Analytic(lambda *xs: lifted(function(*map(lifted, xs))), arity)


def enclosed(name: str, function: Function, *xs: Any) -> Real:
    """A function that Arb has, and that a proof knows nothing of."""
    if any(map(is_infinite, xs)):
        raise Unread(f"{name} of infinity is not read")
    if any(type(x) is not Real for x in xs):
        raise Unprovable(f"no prover knows {name} of a symbol: bound it by exp or a polynomial")
    return enclosure(name, function, *xs)


def whole(x: Any) -> int | None:
    """x as an int, if it is one."""
    if is_infinite(x):
        raise Unread("infinity is not read as a count")
    n = math.floor(x)
    return n if x == n else None


def log(x: object) -> Any:
    return -math.inf if x == 0 else functions.log(x)


def xlogy(x: object, y: object) -> Any:
    return 0 if x == 0 else x * log(y)


def entr(x: Any) -> Any:
    return -math.inf if x < 0 else -xlogy(x, x)


def _finite(*xs: object) -> None:
    if any(map(is_infinite, xs)):
        raise Unread("a divergence is read between finite numbers")


def rel_entr(x: Any, y: Any) -> Any:
    _finite(x, y)
    if x > 0 and y > 0:
        return x * log(x / y)
    return 0 if x == 0 and y >= 0 else math.inf


def kl_div(x: object, y: object) -> Any:
    found = rel_entr(x, y)
    return found if is_infinite(found) else found - x + y


def huber(delta: Any, r: Any) -> Any:
    if delta < 0:
        return math.inf
    return r * r / 2 if abs(r) <= delta else delta * (abs(r) - delta / 2)


def expit(x: Any) -> Any:
    return real(1) / (1 + _exp(-x))


def logit(p: Any) -> Any:
    return math.inf if p == 1 else log(p / (1 - p))


def logsumexp(a: object, axis: Any = None, b: object = None, keepdims: bool = False) -> Any:
    terms = on_reals(_exp)(a)
    if b is not None:  # a weight of 0 leaves out even an infinite term
        terms = on_reals(lambda weight, x: 0 if weight == 0 else weight * x, 2)(b, terms)
    return on_reals(log)(checked(np.sum(np.atleast_1d(array(terms)), axis, keepdims=keepdims)))


def _normalised(x: object, axis: Any) -> Any:
    return on_reals(lambda a, b: a / b, 2)(x, checked(np.sum(array(x), axis, keepdims=True)))


def softmax(x: object, axis: object = None) -> Any:
    return _normalised(on_reals(_exp)(x), axis)


def entropy(pk: object, qk: object = None, base: object = None, axis: Any = 0) -> Any:
    if qk is None:
        terms = on_reals(entr)(_normalised(pk, axis))
    else:
        pair = np.broadcast_arrays(array(pk), array(qk))
        terms = on_reals(rel_entr, 2)(*(_normalised(x, axis) for x in pair))
    total = checked(np.sum(terms, axis))
    return total if base is None else total / functions.log(base)


def _is_pole(x: Any) -> bool:
    return bool(x <= 0 and whole(x) is not None)


def gamma(x: object) -> Any:
    if _is_pole(x):
        raise Undefined("the gamma function at a pole")
    return functions.analytic("gamma")(x)


def gammaln(x: Any) -> Any:
    if _is_pole(x):
        return math.inf
    if type(x) is Real and (x.equals(1) or x.equals(2)):
        return 0
    return enclosed("lgamma", lambda x: x.lgamma(), x) if x > 0 else log(abs(gamma(x)))


def digamma(x: object) -> Real:
    if _is_pole(x):
        raise Undefined("the digamma function at a pole")
    return enclosed("digamma", lambda x: x.digamma(), x)


def _choose(n: object, k: object) -> Any:
    """For 0 ≤ k ≤ n, whole or not."""
    if type(n) is not Real or type(k) is not Real:
        raise Unprovable("a binomial coefficient needs fixed numbers: give them upper ends")
    if is_whole(n) and is_whole(k):
        return functions.counting(math.comb)(int(n), int(k))
    return gamma(n + 1) / (gamma(k + 1) * gamma(n - k + 1))


def binomial(n: Any, k: Any) -> Any:
    if n >= 0 and 0 <= k <= n:
        return _choose(n, k)
    if n >= 0 and whole(n) is not None and whole(k) is not None:
        return 0
    raise Unread("binom(n, k) is read for 0 ≤ k ≤ n, and for whole numbers with n ≥ 0")


def comb(N: object, k: object, *, exact: bool = False) -> Any:
    if not exact:
        return on_reals(lambda n, k: _choose(n, k) if 0 <= k <= n else 0, 2)(N, k)
    if type(N) is not int or type(k) is not int:
        raise Unread("comb with exact=True is read for two whole numbers")
    return functions.counting(math.comb)(N, k) if 0 <= k <= N else 0


def factorial(n: object, exact: bool = False) -> Any:
    check_not_all_truths(array(n))
    if exact:
        return Entrywise(lambda n: functions.counting(math.factorial)(n) if n >= 0 else 0)(n)
    return on_reals(lambda x: gamma(x + 1) if x >= 0 else 0)(n)


def ndtr(x: Any) -> Any:
    if is_infinite(x):
        return real(x > 0)
    if type(x) is Real and x.equals(0):
        return real(1) / 2
    return enclosed("ndtr", lambda x: (-x / type(x)(2).sqrt()).erfc() / 2, x)


def ndtri(p: Any) -> Any:
    if not 0 <= p <= 1:
        raise Undefined("a quantile outside [0, 1]")
    if p == 0 or p == 1:
        return math.inf if p == 1 else -math.inf
    if 2 * p == 1:
        return real(0)
    if type(p) is Real and not (p.sign() and (1 - p).sign()):
        raise Undecided
    # From the nearer tail, where a tiny probability keeps its digits.
    side, tail = (1, 1 - p) if 2 * p > 1 else (-1, p)
    return side * enclosed("ndtri", lambda p: type(p)(2).sqrt() * (2 * p).erfcinv(), tail)
