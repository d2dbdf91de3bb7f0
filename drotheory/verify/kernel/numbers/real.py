"""A real number that stays rational while it can, and is a rigorous enclosure after that."""

import math
import numbers
import operator
from collections.abc import Callable, Hashable
from fractions import Fraction
from typing import Any, NamedTuple, NoReturn

import numpy as np
from flint import arb, fmpq

from drotheory.verify.kernel.numbers.run import Unread, current
from drotheory.verify.language.errors import Undecided, Undefined

#: A rational longer than this becomes an enclosure: iterated maps double their digits each step.
MOST_BITS = 20_000
MOST_ROOT = 64
#: Past this many bits before or after its point, an enclosure's ends are not written out.
MOST_EXPONENT = 10**6

#: One of `operator`'s, which takes numbers of any one kind.
Binary = Callable[[Any, Any], Any]
Combine = Callable[["Real", "Real"], "Real"]
#: With an infinity for its other operand, it gives a float.
Operator = Callable[["Real", object], Any]


class Origin(NamedTuple):
    #: An operator, "exp" or "log".
    how: Binary | str
    operands: tuple["Real", ...]


def real(x: object) -> "Real":
    """`x` as a Real. A float is refused: nothing says how much rounding went into it."""
    if type(x) is Real:
        return x
    if isinstance(x, int | np.integer | np.bool_):
        return Real(fmpq(int(x)))
    if isinstance(x, Fraction):
        return Real(fmpq(x.numerator, x.denominator))
    if isinstance(x, float | np.floating):
        if math.isinf(x):
            raise Undecided
        raise Unread("a float came of this")
    raise TypeError(f"{type(x).__name__} is not a real number")


def constant(name: str) -> "Real":
    """One of Arb's constants, such as pi."""
    return _shared(name, getattr(arb, name))


def enclosure(name: str, function: Callable[..., arb], *xs: "Real") -> "Real":
    """The value of a function that takes and gives Arb's balls."""
    return _shared((name, *(x.key for x in xs)), lambda: function(*(arb(x.value) for x in xs)))


def _shared(key: Hashable, compute: Callable[[], arb], origin: Origin | None = None) -> "Real":
    known: dict[Hashable, Real] = current.get().expressions
    if key not in known:
        value = compute()
        if not value.is_finite():
            raise Undecided
        known[key] = Real(value, origin)
    return known[key]


def is_whole(x: "Real") -> bool:
    return isinstance(x.value, fmpq) and x.value.q == 1


def is_infinite(x: object) -> bool:
    return type(x) is float and math.isinf(x)


def with_infinity(op: Binary, a: Any, b: Any) -> "Real | float":
    """Arithmetic on the extended line, where only the sign of a finite number matters."""
    if op not in (operator.add, operator.sub, operator.mul, operator.truediv):
        raise Unread("infinity is only added, multiplied, divided and compared")
    is_sum = op in (operator.add, operator.sub)
    x, y = (n if is_infinite(n) else 0 if is_sum else int(n > 0) - int(n < 0) for n in (a, b))
    if (op is operator.truediv and not y) or math.isnan(value := op(x, y)):
        raise Undefined("an infinity that has no value, such as ∞ − ∞ or 0 × ∞")
    return value or real(0)


def _arithmetic(combine: Combine, op: Binary) -> tuple[Operator, Operator]:
    """The forward and the reflected method of one operator."""

    def apply(a: object, b: object) -> Any:
        if type(a) is Real is type(b):
            return combine(a, b)
        if not (isinstance(a, _OPERANDS) and isinstance(b, _OPERANDS)):
            return NotImplemented
        if is_infinite(a) or is_infinite(b):
            return with_infinity(op, a, b)
        return combine(real(a), real(b))

    return apply, lambda a, b: apply(b, a)


def _field(op: Binary, a: "Real", b: "Real") -> "Real":
    if a.is_exact and b.is_exact:
        value = op(a.value, b.value)
        if value.height_bits() <= MOST_BITS:
            return Real(value)
    x = _shared((op, a.key, b.key), lambda: op(a.ball, b.ball), Origin(op, (a, b)))
    if x.sign() is None and op is not operator.sub:
        x.has_no_minus |= (op is operator.mul and a is b) or (a.is_nonnegative and b.is_nonnegative)
    return x


def nonnegative(x: "Real") -> "Real":
    """Notes that x is known to be ≥ 0, so that it has a root even if its enclosure holds 0."""
    x.has_no_minus = True
    return x


def _add(a: "Real", b: "Real") -> "Real":
    return b if a.equals(0) else a if b.equals(0) else _field(operator.add, a, b)


def _subtract(a: "Real", b: "Real") -> "Real":
    return real(0) if a is b else a if b.equals(0) else _field(operator.sub, a, b)


def _multiply(a: "Real", b: "Real") -> "Real":
    if a.equals(0) or b.equals(1):
        return a
    return b if b.equals(0) or a.equals(1) else _field(operator.mul, a, b)


def _divide(a: "Real", b: "Real") -> "Real":
    if b.sign() is None:
        raise Undecided
    if b.equals(0):
        raise Undefined("division by zero")
    return a if a.equals(0) or b.equals(1) else _field(operator.truediv, a, b)


def _power(base: "Real", exponent: "Real") -> Any:
    if isinstance(exponent.value, fmpq) and exponent.value.q == 1:
        return _whole_power(base, int(exponent.value.p))
    if base.sign() == -1:
        if not exponent.is_exact:
            raise Undecided  # the exponent may be a whole number
        raise Undefined("a root of a negative number")
    if base.sign() != 1:
        return _power_near_zero(base, exponent)
    b, e = base.value, exponent.value
    if isinstance(b, fmpq) and isinstance(e, fmpq) and e.q <= MOST_ROOT:
        degree = int(e.q)
        root = fmpq(b.p.root(degree), b.q.root(degree))
        if root**degree == b:
            return _whole_power(Real(root), int(e.p))
        if lift := current.get().lift:  # a symbol knows that its power is the base
            return lift(base) ** exponent
    key = ("power", base.key, exponent.key)
    if base.equals(1):
        return base
    return nonnegative(_shared(key, lambda: arb(base.value) ** arb(exponent.value)))


def _whole_power(base: "Real", n: int) -> "Real":
    if n < 0:
        return _divide(real(1), _whole_power(base, -n))
    if isinstance(base.value, fmpq) and (base.value.height_bits() - 1) * n <= MOST_BITS:
        return Real(base.value**n)
    x = _shared(("power", base.key, n), lambda: _power_of_ball(base.ball, n))
    return nonnegative(x) if n % 2 == 0 or base.is_nonnegative else x


def _power_of_ball(x: arb, n: int) -> arb:
    """Arb's power is NaN for some balls that hold 0, such as those whose middle is 0."""
    if (power := x**n).is_finite() or not x.contains(0):
        return power
    top = x.abs_upper() ** n
    return top.union(-top if n % 2 else arb(0))


def _power_near_zero(base: "Real", exponent: "Real") -> "Real":
    if base.equals(0) and exponent.sign() == -1:
        raise Undefined("zero to a negative power")
    if exponent.sign() != 1 or not base.is_nonnegative:  # else the power may have no value
        raise Undecided
    if base.equals(0):
        return base
    top = base.ball.upper() ** arb(exponent.value)
    return nonnegative(_shared(("power", base.key, exponent.key), lambda: top.union(arb(0))))


def _less(a: Any, b: Any) -> bool:
    if is_infinite(a) or is_infinite(b):
        return bool(a < 0 if is_infinite(a) else b > 0)
    a, b = real(a), real(b)
    if a.is_exact and b.is_exact:
        return bool(a.value < b.value)
    if (sign := _subtract(a, b).sign()) is not None:
        return sign < 0
    is_less = current.get().branch(("less", a.key, b.key))
    nonnegative(_subtract(b, a) if is_less else _subtract(a, b))
    return is_less


def _comparison(
    decide: Callable[[object, object], bool], *, is_equality: bool = False
) -> Callable[["Real", object], bool]:
    def method(a: "Real", b: object) -> Any:
        if not isinstance(b, _OPERANDS):
            return NotImplemented
        if run := current.get(None):
            run.equality = (a, b) if is_equality else None
        return decide(a, b)

    return method


def _function(name: str, at_zero: int | None = None) -> Callable[["Real"], "Real"]:
    """A function that flint encloses, and its value at 0 if that is rational."""

    def method(x: "Real") -> "Real":
        if x.equals(0) and at_zero is not None:
            return real(at_zero)
        origin = Origin(name, (x,)) if name == "exp" else None
        return _shared((name, x.key), getattr(arb(x.value), name), origin)

    return method


class Real:
    """Stands in for a float while a body is certified. NumPy calls its methods by name."""

    __slots__ = ("has_no_minus", "is_exact", "origin", "value")
    imag = 0

    def __init__(self, value: fmpq | arb, origin: Origin | None = None) -> None:
        self.value = value
        #: The operation that gave an enclosure, and its operands, if it is arithmetic, exp or log.
        self.origin = origin
        self.is_exact = isinstance(value, fmpq)
        #: Whether it is ≥ 0 by its making or by a branch of this run, whatever its enclosure holds.
        self.has_no_minus = False

    @property
    def is_nonnegative(self) -> bool:
        return self.has_no_minus or bool(self.value >= 0)

    @property
    def ball(self) -> arb:
        """A ball is not copied, since it may carry an open choice."""
        return self.value if isinstance(self.value, arb) else arb(self.value)

    @property
    def key(self) -> Hashable:
        """Equal keys mean equal numbers."""
        return (self.value.p, self.value.q) if isinstance(self.value, fmpq) else id(self)

    def equals(self, n: int) -> bool:
        return self.is_exact and self.value == n

    def sign(self) -> int | None:
        """-1, 0 or 1; None when the enclosure holds 0."""
        if self.value > 0:
            return 1
        if self.value < 0:
            return -1
        return 0 if self.is_exact else None

    def fraction(self, side: int = 0) -> Fraction:
        """The value if it is rational. Else the enclosure's lower end (-1), middle or upper end."""
        q = self.value
        if isinstance(q, arb):
            if any(abs(part.man_exp()[1]) > MOST_EXPONENT for part in (q.mid(), q.rad())):
                raise Undecided
            q = (q.mid() if side == 0 else q.upper() if side > 0 else q.lower()).fmpq()
        return Fraction(int(q.p), int(q.q))

    def approximate(self) -> float:
        """The nearest float, for the engine's own reports."""
        return float(arb(self.value).mid())

    def __float__(self) -> NoReturn:
        raise Unread("this needs floats")

    def __deepcopy__(self, _: object) -> "Real":
        return self

    __add__, __radd__ = _arithmetic(_add, operator.add)
    __sub__, __rsub__ = _arithmetic(_subtract, operator.sub)
    __mul__, __rmul__ = _arithmetic(_multiply, operator.mul)
    __truediv__, __rtruediv__ = _arithmetic(_divide, operator.truediv)
    __pow__, __rpow__ = _arithmetic(_power, operator.pow)
    __floordiv__, __rfloordiv__ = _arithmetic(
        lambda a, b: real(math.floor(a / b)), operator.floordiv
    )
    __mod__, __rmod__ = _arithmetic(lambda a, b: a - b * (a // b), operator.mod)

    __lt__ = _comparison(_less)
    __gt__ = _comparison(lambda a, b: _less(b, a))
    __le__ = _comparison(lambda a, b: not _less(b, a))
    __ge__ = _comparison(lambda a, b: not _less(a, b))
    __eq__ = _comparison(lambda a, b: not _less(a, b) and not _less(b, a), is_equality=True)

    def __hash__(self) -> int:
        if not self.is_exact:  # equal numbers can have unequal enclosures
            raise Undecided
        return hash(self.fraction())

    def __bool__(self) -> bool:
        return self != 0

    def __pos__(self) -> "Real":
        return self

    def __neg__(self) -> "Real":
        return _subtract(real(0), self)

    def __abs__(self) -> "Real":
        sign = self.sign()
        if sign is None:
            top = self.ball.abs_upper()
            return nonnegative(_shared(("abs", self.key), lambda: top.union(arb(0))))
        return -self if sign < 0 else self

    def __floor__(self) -> int:
        low, high = (math.floor(self.fraction(side)) for side in (-1, 1))
        if high - low > 1:
            raise Undecided
        return low if low == high or self < high else high

    def __ceil__(self) -> int:
        return -math.floor(-self)

    def __int__(self) -> int:
        return math.ceil(self) if self < 0 else math.floor(self)

    __trunc__ = __int__

    def __round__(self, digits: int | None = None) -> "int | Real":
        low, high = (round(self.fraction(side), digits) for side in (-1, 1))
        if low != high:
            raise Undecided
        return int(low) if digits is None else real(low)

    def __repr__(self) -> str:
        return str(self.value)

    def conjugate(self) -> "Real":
        return self

    @property
    def real(self) -> "Real":
        return self

    def sqrt(self) -> Any:
        return _power(self, Real(fmpq(1, 2)))

    def log(self) -> "Real":
        if self.sign() in (-1, 0):
            raise Undefined("the logarithm of a number that is not positive")
        if self.equals(1):
            return real(0)
        return _shared(("log", self.key), arb(self.value).log, Origin("log", (self,)))

    def log1p(self) -> "Real":
        return _add(real(1), self).log()

    def log_to(self, base: object) -> "Real":
        """The logarithm to a base, which is exact where it is whole."""
        ratio = _divide(self.log(), real(base).log())
        n = round(ratio.fraction())
        is_power = self.is_exact and (self - _whole_power(real(base), n)).equals(0)
        return real(n) if is_power else ratio

    def gamma(self) -> "Real":
        if isinstance(self.value, fmpq) and self.value.q == 1 and 0 < self.value <= 2000:
            return real(math.factorial(int(self.value.p) - 1))
        return _function("gamma")(self)

    erf = _function("erf", 0)
    erfc = _function("erfc", 1)
    lgamma = _function("lgamma")
    arcsin = _function("asin", 0)
    arccos = _function("acos")
    exp = _function("exp", 1)
    expm1 = _function("expm1", 0)
    sin = _function("sin", 0)
    cos = _function("cos", 1)
    tan = _function("tan", 0)
    arctan = _function("atan", 0)
    sinh = _function("sinh", 0)
    cosh = _function("cosh", 1)
    tanh = _function("tanh", 0)
    arcsinh = _function("asinh", 0)
    arccosh = _function("acosh")
    arctanh = _function("atanh", 0)


_OPERANDS = (Real, int, Fraction, float, np.number, np.bool_)
numbers.Real.register(Real)
