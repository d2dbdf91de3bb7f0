"""Conditions on a Gram matrix and some numbers, and the certificates that none meet them."""

from dataclasses import dataclass, replace

from flint import fmpq

from drotheory.verify.kernel.gram.linear import (
    HALF,
    ONE,
    Form,
    Vector,
    combined,
    inner,
    is_rational,
    is_sum_of_squares,
    replaced_in_form,
)
from drotheory.verify.kernel.numbers.precision import precision

BITS = 192


@dataclass(frozen=True)
class Condition:
    """`form` ≥ 0, or > 0."""

    form: Form
    is_strict: bool = False
    #: Whether it only says that a function belongs to its class.
    is_of_class: bool = False


@dataclass(frozen=True)
class System:
    """To show: no vectors and numbers meet every condition, and one of each set of alternatives."""

    conditions: tuple[Condition, ...]
    alternatives: tuple[tuple[Condition, ...], ...] = ()
    #: The basis vectors that the conditions fixed in terms of others, in order.
    eliminated: tuple[tuple[int, Vector], ...] = ()

    def cases(self, i: int) -> list["System"]:
        others = self.alternatives[:i] + self.alternatives[i + 1 :]
        return [
            replace(self, conditions=(*self.conditions, one), alternatives=others)
            for one in self.alternatives[i]
        ]

    def reduced(self) -> "System":
        """The same system, with each condition ‖u‖² ≤ 0 used to remove a basis vector."""
        found = (_vanishing(c.form) for c in self.conditions)
        if (step := next(filter(None, found), None)) is None:
            return self

        def changed(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
            return tuple(replace(c, form=replaced_in_form(c.form, *step)) for c in conditions)

        alternatives = tuple(map(changed, self.alternatives))
        return System(changed(self.conditions), alternatives, (*self.eliminated, step)).reduced()


def _vanishing(form: Form) -> tuple[int, Vector] | None:
    """If the form is −a‖eₖ − u‖² with a > 0: k and u."""
    if not (form and all(len(key) == 2 for key in form) and is_rational(form)):
        return None
    k = max(key[1] for key in form)
    if not (a := -form.get((k, k), fmpq(0))) > 0:
        return None
    u = {i: c * HALF / a for (i, j), c in form.items() if j == k != i}
    away = {k: -ONE, **u}
    return (k, u) if combined((-a, inner(away, away))) == form else None


@dataclass(frozen=True)
class Multipliers:
    """Rationals ≥ 0, one for each condition, which combine them to minus a sum of squares."""

    weights: tuple[fmpq, ...]

    def shows(self, system: System) -> bool:
        is_signed = all(type(y) is fmpq and y >= 0 for y in self.weights)
        if not is_signed or len(self.weights) != len(system.conditions):
            return False
        used = list(zip(self.weights, system.conditions, strict=True))
        with precision(BITS):
            rest = combined(*((-y, c.form) for y, c in used))
            is_strict = any(y > 0 and c.is_strict for y, c in used) or rest.get((), 0) > 0
            return bool(is_strict) and is_sum_of_squares(rest)


@dataclass(frozen=True)
class Split:
    """A certificate for each of one set of alternatives."""

    position: int
    parts: tuple["GramCertificate", ...]

    def shows(self, system: System) -> bool:
        if self.position not in range(len(system.alternatives)):
            return False
        cases = system.cases(self.position)
        return len(cases) == len(self.parts) and all(map(is_shown, cases, self.parts))


GramCertificate = Multipliers | Split


def is_shown(system: System, certificate: GramCertificate | None) -> bool:
    is_known = type(certificate) in (Multipliers, Split)
    return certificate is not None and is_known and certificate.shows(system)
