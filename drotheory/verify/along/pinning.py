"""The claim at one value of a variable."""

import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np

from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.base import Domain, EmptyDomain
from drotheory.verify.language.domains.box import Box, reals
from drotheory.verify.language.domains.discrete import Choices, Integers, choices, integers
from drotheory.verify.language.domains.ends import given
from drotheory.verify.language.domains.space import Dependent, Read
from drotheory.verify.language.errors import ClaimError

Number = int | float | Fraction
MOST_VALUES = 1000


class NotAlong(ClaimError):
    """The claim has no variable of this name that is one number."""


def checked_values(values: Iterable[Any]) -> list[Number]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"values must be numbers, such as range(2, 20), not {values!r}")
    listed = [x.item() if isinstance(x, np.generic) else x for x in islice(values, MOST_VALUES + 1)]
    if not 0 < len(listed) <= MOST_VALUES:
        raise ValueError(f"give from 1 to {MOST_VALUES:,} values")
    for x in listed:
        if isinstance(x, bool) or not isinstance(x, Number) or not -1e308 < x < 1e308:
            raise ValueError(f"each value must be a finite number, not {x!r}")
    return listed


def check_variable(claim: Claim, name: str) -> None:
    if name not in claim.variables:
        raise NotAlong(f"{claim.id} has no variable {name!r}: it has {', '.join(claim.variables)}")
    if not isinstance(domain := claim.variables[name], Dependent):
        _check_kind(domain, name)


def _check_kind(domain: Any, name: str) -> None:
    options = domain.options if isinstance(domain, Choices) else ()
    is_real = isinstance(domain, Box) and not domain.shape and domain.total is None
    if not (is_real or isinstance(domain, Integers) or any(map(is_number, options))):
        raise NotAlong(
            f"{name} is in {domain!r}, and an envelope goes along one number: "
            "of v.integers, v.reals or v.choices"
        )


def is_number(x: Any) -> bool:
    return isinstance(x, numbers.Real) and x not in (math.inf, -math.inf)


def _only(domain: Domain, value: Number) -> Domain:
    """The part of a domain that is this value. Raises EmptyDomain if there is none."""
    exact = Fraction(given(value))
    if isinstance(domain, Choices):
        return choices(*[x for x in domain.options if is_number(x) and given(x) == exact][:1])
    if isinstance(domain, Integers) and exact.denominator == 1 and domain.contains(int(exact)):
        return integers(int(exact), int(exact))
    if isinstance(domain, Box) and domain.contains(exact):
        # A choice is a constant to the provers, and can be enumerated.
        return choices(float(exact)) if given(float(exact)) == exact else reals(exact, exact)
    raise EmptyDomain


@dataclass(frozen=True)
class _Pinned(Dependent):
    """A domain that depends on other variables, which must now leave room for the value."""

    name: str
    value: Number

    def __call__(self, values: Mapping[str, Any], read: Read | None = None) -> Domain:
        _check_kind(domain := super().__call__(values, read), self.name)
        return _only(domain, self.value)


def at_value(claim: Claim, name: str, value: Number) -> Claim | None:
    """None if the value lies outside the variable's domain."""
    domain, pinned = claim.variables[name], dict(claim.variables)
    if isinstance(domain, Dependent):
        pinned[name] = _Pinned(domain.function, domain.names, name, value)
    else:
        try:
            pinned[name] = _only(domain, value)
        except EmptyDomain:
            return None
    return replace(claim, variables=pinned)
