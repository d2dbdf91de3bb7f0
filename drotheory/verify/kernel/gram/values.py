"""What a body computes with when it runs in every dimension at once."""

import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Self, TypeVar

import numpy as np
from flint import arb, fmpq

from drotheory.verify.kernel.forks import Forks
from drotheory.verify.kernel.gram.linear import (
    ONE,
    Coefficient,
    Form,
    Vector,
    combined,
    inner,
    is_sum_of_squares,
    minus,
    plus,
)
from drotheory.verify.kernel.gram.system import Condition
from drotheory.verify.kernel.numbers.real import Real, is_infinite, real
from drotheory.verify.kernel.numbers.run import Unread
from drotheory.verify.kernel.reader.objects import Sealed

T = TypeVar("T")
Less = Callable[[object, object], bool]
MOST_VECTORS = 40
CONSTANTS = (int, bool, np.bool_, Real)
NOT_LINEAR = "this is not linear in the values and inner products"


class TooLarge(Unread):
    """The claim is past a limit of the method."""


class Scene:
    """The unknowns on one path through a body, and what is known of them."""

    def __init__(self, forks: Forks) -> None:
        self.forks = forks
        self.vectors, self.numbers = 0, 0
        self.conditions: list[Condition] = []
        self.alternatives: list[tuple[Condition, ...]] = []
        self._made: dict[Hashable, tuple[Vector, Vector, object]] = {}

    def once(self, op: Callable[[Vector, T], Vector], u: Vector, other: T) -> Vector:
        """One object for one computation, since enclosures cannot show that two vectors agree."""
        key = (op, name_of(u), name_of(other) if isinstance(other, dict) else real(other).key)
        if key not in self._made:  # the arguments are kept, since a name may be an identity
            self._made[key] = (op(u, other), u, other)
        return self._made[key][0]

    def vector(self) -> Vector:
        if self.vectors == MOST_VECTORS:
            raise TooLarge(f"the limit is {MOST_VECTORS} points and gradients")
        self.vectors += 1
        return {self.vectors - 1: ONE}

    def place(self) -> Vector:
        """A new point. All share the first basis vector, so that their differences lack it."""
        return {0: ONE} | self.vector()

    def number(self) -> Form:
        self.numbers += 1
        return {(self.numbers - 1,): ONE}

    def is_positive(self, form: Form) -> bool:
        """Whether form > 0 on this path. A later path takes the other answer."""
        if not form:
            return False
        answer = self.forks.choose(tuple(sorted(form)), lambda: [False, True])
        self.conditions.append(Condition(form if answer else minus({}, form), is_strict=answer))
        return answer

    def extreme(self, sign: int, forms: Sequence[Form]) -> Form:
        """The greatest (1) or least (−1) of some numbers, as one more unknown."""
        top = self.number()
        gaps = [combined((sign * ONE, minus(top, form))) for form in forms]
        self.conditions += map(Condition, gaps)
        self.alternatives.append(tuple(Condition(minus({}, gap)) for gap in gaps))
        return top


def coefficient(x: object) -> Coefficient:
    if type(x) not in CONSTANTS:
        raise Unread(NOT_LINEAR)
    x = real(x)
    return x.value if x.is_exact else arb(x.value)


def form_of(x: object) -> Form:
    return x.form if type(x) is Scalar else combined((coefficient(x), {(): ONE}))


def gap(small: object, large: object) -> Form:
    """A number with the sign of large − small."""
    if Norm in (type(small), type(large)):
        return minus(square_of(large), square_of(small))
    return minus(form_of(large), form_of(small))


def square_of(x: object) -> Form:
    """Of a norm or a constant, with the constant's sign."""
    if type(x) is Norm:
        return x.square
    coefficient(x)
    return form_of(real(x) * abs(real(x)))


def _inverse(x: object) -> object:
    coefficient(x)
    return 1 / real(x)


def _ordering(
    decide: Callable[[Less, tuple[object, object]], bool],
) -> Callable[["Ordered", object], bool]:
    def method(a: "Ordered", b: object) -> Any:
        def less(x: object, y: object) -> bool:
            if isinstance(b, float) and is_infinite(b):
                return b > 0 if y is b else b < 0
            return a.scene.is_positive(gap(x, y))

        return NotImplemented if type(b) is np.ndarray else decide(less, (a, b))

    return method


class Ordered(Sealed):
    scene: Scene

    __lt__ = _ordering(lambda less, ab: less(*ab))
    __gt__ = _ordering(lambda less, ab: less(*ab[::-1]))
    __le__ = _ordering(lambda less, ab: not less(*ab[::-1]))
    __ge__ = _ordering(lambda less, ab: not less(*ab))
    __eq__ = _ordering(lambda less, ab: not less(*ab) and not less(*ab[::-1]))
    __ne__ = _ordering(lambda less, ab: less(*ab) or less(*ab[::-1]))
    __hash__ = Sealed.refuse

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __truediv__(self, other: object) -> Any:
        return operator.mul(self, _inverse(other))

    def __deepcopy__(self, _: object) -> Self:
        return self


class Scalar(Ordered):
    """A number that is linear in the unknown numbers and in the Gram matrix."""

    what = "a value or an inner product"

    def __init__(self, scene: Scene, form: Form) -> None:
        self.scene, self.form = scene, form

    def __add__(self, other: object) -> "Scalar":
        return Scalar(self.scene, plus(self.form, form_of(other)))

    def __sub__(self, other: object) -> "Scalar":
        return Scalar(self.scene, minus(self.form, form_of(other)))

    def __rsub__(self, other: object) -> "Scalar":
        return -self + other

    def __mul__(self, other: object) -> "Scalar":
        return Scalar(self.scene, combined((coefficient(other), self.form)))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Scalar":
        return self * -1

    def __abs__(self) -> "Scalar":
        return Scalar(self.scene, self.scene.extreme(1, [self.form, (-self).form]))

    def root(self) -> "Norm":
        if not is_sum_of_squares(self.form):
            raise Unread("only the root of a sum of squares is read: square both sides")
        return Norm(self.scene, self.form)

    def __pow__(self, power: object) -> "Norm":
        if type(power) is Real and (2 * power).equals(1):
            return self.root()
        raise Unread(NOT_LINEAR)


class Norm(Ordered):
    """The root of a form that is not negative. It can be scaled, squared and compared."""

    what = "a norm, unless it is squared,"

    def __init__(self, scene: Scene, square: Form) -> None:
        self.scene, self.square = scene, square

    def __mul__(self, other: object) -> "Norm | Scalar":
        if type(other) is Norm and not minus(self.square, other.square):
            return self**2
        if not (c := coefficient(other)) >= 0:
            self.refuse()
        return Norm(self.scene, combined((c * c, self.square)))

    __rmul__ = __mul__

    def __pow__(self, power: object) -> Scalar:
        if not _is_two(power):
            self.refuse()
        return Scalar(self.scene, self.square)


def _is_two(x: object) -> bool:
    return type(x) in CONSTANTS and real(x).equals(2)


class Dimension(Sealed):
    what = "the dimension"


Size = int | Dimension


class Products(Sealed):
    """The entrywise product of two vectors, which can only be summed."""

    public = ("sum",)
    what = "an entrywise product"

    def __init__(self, total: Scalar) -> None:
        self._total = total

    def sum(self) -> Scalar:
        return self._total


class Agreement(Sealed):
    """`x == y` for two vectors, of which only "in every entry" can be asked."""

    public = ("all",)
    what = "an entrywise comparison"

    def __init__(self, distance: Scalar) -> None:
        self._distance = distance

    def all(self) -> bool:
        return bool(self._distance <= 0)


def _in_place(op: Callable[["Point", object], object]) -> Callable[["Point", object], "Point"]:
    def method(x: "Point", other: object) -> "Point":
        if type(new := op(x, other)) is not Point:
            x.refuse()
        x.terms = new.terms
        return x

    return method


class Point(Sealed):
    """A vector, as a combination of basis vectors. Like an array, `+=` changes it in place."""

    public = ("dot", "copy", "shape", "size", "T")
    what = "a vector of any dimension"

    def __init__(self, scene: Scene, size: Size, terms: Vector) -> None:
        self.scene, self.size, self.terms = scene, size, terms

    @property
    def shape(self) -> tuple[Size]:
        return (self.size,)

    @property
    def T(self) -> "Point":
        return self

    def like(self, terms: Vector) -> "Point":
        return Point(self.scene, self.size, terms)

    def copy(self, _: object = None) -> "Point":
        if type(_) not in (dict, type(None)):
            self.refuse()
        return self.like(self.terms)

    __copy__ = __deepcopy__ = __pos__ = copy

    def __add__(self, other: object) -> "Point":
        return self.like(self.scene.once(plus, self.terms, self._terms_or_zero(other)))

    def __sub__(self, other: object) -> "Point":
        return self.like(self.scene.once(minus, self.terms, self._terms_or_zero(other)))

    def __rsub__(self, other: object) -> "Point":
        return -self + other

    def _terms_or_zero(self, other: object) -> Vector:
        is_zero = type(other) in CONSTANTS and real(other).equals(0)
        return {} if is_zero else terms_of(other, self.size)

    def __mul__(self, other: object) -> "Point | Products":
        if type(other) is Point:
            return Products(self @ other)
        return self._times(other)

    def _times(self, c: object) -> "Point":
        coefficient(c)
        return self.like(self.scene.once(_scaled, self.terms, c))

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: object) -> "Point":
        return self._times(_inverse(other))

    def __neg__(self) -> "Point":
        return self._times(-1)

    def __pow__(self, power: object) -> "Point | Products":
        return self * self if _is_two(power) else self.refuse()

    def dot(self, other: object) -> Scalar:
        return Scalar(self.scene, inner(self.terms, terms_of(other, self.size)))

    __matmul__ = dot

    def norm(self) -> Norm:
        return Norm(self.scene, (self @ self).form)

    def __eq__(self, other: object) -> Any:
        return Agreement((self - other) @ (self - other))

    __hash__ = Sealed.refuse
    __iadd__, __isub__ = _in_place(operator.add), _in_place(operator.sub)
    __imul__, __itruediv__ = _in_place(operator.mul), _in_place(operator.truediv)
    __ipow__ = __imatmul__ = Sealed.refuse


# NumPy would take these for single entries.
for _kind in (Point, Products, Agreement, Dimension):
    _kind.__array__ = Sealed.refuse  # type: ignore[union-attr]


def terms_of(x: object, size: Size) -> Vector:
    if type(x) is Point and (
        x.size is size or (type(x.size) is int is type(size) and x.size == size)
    ):
        return x.terms
    raise Unread("only vectors that the claim declares, of one dimension, are combined")


def _scaled(u: Vector, c: object) -> Vector:
    return combined((coefficient(c), u))


def name_of(u: Vector) -> Hashable:
    """Equal names mean equal vectors."""
    rational = frozenset((i, c.p, c.q) for i, c in u.items() if type(c) is fmpq)
    return rational if len(rational) == len(u) else id(u)
