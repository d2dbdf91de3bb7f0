"""Every function of a class at once: each value and gradient that a body asks for is an unknown."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import Any

from drotheory.verify.kernel.gram.linear import HALF, ONE, Form, Vector, combined, inner, minus
from drotheory.verify.kernel.gram.system import Condition
from drotheory.verify.kernel.gram.values import Point, Scalar, Scene, name_of, terms_of
from drotheory.verify.kernel.numbers.real import real
from drotheory.verify.kernel.reader.objects import Sealed
from drotheory.verify.language.domains.classes import Functions
from drotheory.verify.language.domains.ends import rational


@dataclass(frozen=True)
class Row:
    point: Vector
    value: Form
    gradient: Vector


def _outer(x: object, side: int) -> Any:
    """A rational constant of a class that holds the declared one. None for ∞."""
    return None if x == math.inf else real(rational(x, side)).value


class Oracle(Sealed):
    public = ("grad", "argmin")
    what = "a function of a class"
    __array__ = Sealed.refuse

    def __init__(self, scene: Scene, domain: Functions) -> None:
        self._scene, self.domain = scene, domain
        self._mu, self._L = _outer(domain.mu, -1), _outer(domain.L, 1)
        self._lipschitz = _outer(domain.lipschitz, 1)
        #: The unit of gradients and values, which keeps the solver's numbers near 1.
        self._unit = self._L or self._lipschitz or self._mu or ONE
        self.rows: list[Row] = []
        self.least: Row | None = None

    def _is_least(self, u: Vector) -> bool:
        return self.least is not None and name_of(u) == name_of(self.least.point)

    def _row(self, u: Vector) -> Row:
        # At a kink, the subgradient that the body gets at a minimiser need not be 0.
        if self.least and self._L is not None and self._is_least(u):
            return self.least
        for row in self.rows:
            if name_of(u) == name_of(row.point):
                return row
        value = self.least.value if self.least and self._is_least(u) else self._value()
        self.rows.append(Row(u, value, combined((self._unit, self._scene.vector()))))
        return self.rows[-1]

    def _value(self) -> Form:
        return combined((self._unit, self._scene.number()))

    def __call__(self, x: object) -> Scalar:
        u = terms_of(x, self.domain.d)
        row = self.least if self.least and self._is_least(u) else self._row(u)
        return Scalar(self._scene, row.value)

    def grad(self, x: object) -> Point:
        return Point(self._scene, self.domain.d, self._row(terms_of(x, self.domain.d)).gradient)

    @property
    def argmin(self) -> Point:
        self.least = self.least or Row(self._scene.place(), self._value(), {})
        return Point(self._scene, self.domain.d, self.least.point)

    def conditions(self) -> list[Condition]:
        """What every function of the class meets: Taylor, Hendrickx and Glineur's inequalities."""
        return [Condition(form, is_of_class=True) for form in self._forms() if form]

    def _forms(self) -> Iterator[Form]:
        mu, L = self._mu, self._L
        for a, b in permutations([*filter(None, [self.least]), *self.rows], 2):
            away = minus(a.point, b.point)
            tangent = combined((ONE, b.gradient), (mu * HALF, away))
            above = minus(minus(a.value, b.value), inner(tangent, away))
            turn = combined((ONE, minus(a.gradient, b.gradient)), (-mu, away))
            if L is None:
                yield above
            elif mu == L:
                yield from (above, minus({}, inner(turn, turn)))
            else:
                yield combined((ONE, above), (-HALF / (L - mu), inner(turn, turn)))
        for row in self.rows:
            steepness = inner(row.gradient, row.gradient)
            if self._lipschitz is not None:
                yield minus(combined((self._lipschitz**2, {(): ONE})), steepness)
            if self.least and mu < 0:  # a step of 1/L from here cannot go below the least value
                yield combined((ONE, minus(row.value, self.least.value)), (-HALF / L, steepness))
