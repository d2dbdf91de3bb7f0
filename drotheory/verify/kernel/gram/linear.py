"""Sparse linear combinations, whose coefficients are rationals or rigorous enclosures."""

from collections.abc import Hashable, Iterable
from typing import TypeAlias, TypeVar

from flint import arb, fmpq

Coefficient: TypeAlias = fmpq | arb
K = TypeVar("K", bound=Hashable)
#: A vector's coefficients, by basis vector. No coefficient is the rational 0.
Vector: TypeAlias = dict[int, Coefficient]
#: A number's coefficients: () is 1, (i,) an unknown number, and (i, j) with i ≤ j is ⟨eᵢ, eⱼ⟩.
Form: TypeAlias = dict[tuple[int, ...], Coefficient]

ONE, HALF = fmpq(1), fmpq(1, 2)


def is_zero(c: Coefficient) -> bool:
    return type(c) is fmpq and not c


def is_rational(terms: dict[K, Coefficient]) -> bool:
    return all(type(c) is fmpq for c in terms.values())


def _collected(terms: Iterable[tuple[K, Coefficient]]) -> dict[K, Coefficient]:
    total: dict[K, Coefficient] = {}
    for key, c in terms:
        total[key] = total[key] + c if key in total else c
    return {key: c for key, c in total.items() if not is_zero(c)}


def combined(*parts: tuple[Coefficient, dict[K, Coefficient]]) -> dict[K, Coefficient]:
    """The sum of weight × terms."""
    kept = [(w, terms) for w, terms in parts if not is_zero(w)]
    return _collected((key, w * c) for w, terms in kept for key, c in terms.items())


def minus(a: dict[K, Coefficient], b: dict[K, Coefficient]) -> dict[K, Coefficient]:
    """The very same enclosure is the same number, so it cancels."""
    same = {key for key, c in a.items() if b.get(key) is c}
    rest = [*a.items(), *((key, -c) for key, c in b.items())]
    return _collected((key, c) for key, c in rest if key not in same)


def plus(a: dict[K, Coefficient], b: dict[K, Coefficient]) -> dict[K, Coefficient]:
    return _collected([*a.items(), *b.items()])


def inner(u: Vector, w: Vector) -> Form:
    return _collected(
        ((i, j) if i <= j else (j, i), a * b) for i, a in u.items() for j, b in w.items()
    )


def replaced(u: Vector, k: int, by: Vector) -> Vector:
    """`u`, where basis vector k is known to equal `by`."""
    rest = {i: c for i, c in u.items() if i != k}
    return plus(rest, combined((u[k], by))) if k in u else u


def replaced_in_form(form: Form, k: int, by: Vector) -> Form:
    hit = {key: c for key, c in form.items() if len(key) == 2 and k in key}
    new = [(c, inner(*(replaced({i: ONE}, k, by) for i in key))) for key, c in hit.items()]
    return plus({key: c for key, c in form.items() if key not in hit}, combined(*new))


def is_sum_of_squares(form: Form) -> bool:
    """Whether a form is a constant ≥ 0 plus ⟨S, Gram matrix⟩ with S ⪰ 0, by LDLᵀ."""
    if any(len(key) == 1 for key in form) or not form.get((), ONE) >= 0:
        return False
    rest = {key: c for key, c in form.items() if key}
    while rest:
        k = min(key[0] for key in rest)
        pivot = rest.pop((k, k), fmpq(0))
        if not pivot > 0:  # false also of an enclosure that holds 0
            return False
        row = {j: rest.pop((i, j)) * HALF for i, j in list(rest) if i == k}
        rest = plus(rest, combined((-1 / pivot, inner(row, row))))
    return True
