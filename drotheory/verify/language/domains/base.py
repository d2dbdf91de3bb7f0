"""What the engine asks of a domain."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import wraps
from typing import Any, NoReturn, ParamSpec, Protocol, Self, TypeVar

import numpy as np
from hypothesis.strategies import SearchStrategy

from drotheory.verify.language.errors import Rejected, Unprovable
from drotheory.verify.language.notation import Declaration

Maker = TypeVar("Maker", bound=Callable[..., Any])
Ends = ParamSpec("Ends")

#: Whether one of a claim's functions is running, so that a range's ends may depend on the case.
in_a_claim: ContextVar[bool] = ContextVar("in_a_claim", default=False)


class EmptyDomain(ValueError):
    """No value fits. Where the domain depends on other variables, that only rejects the case."""

    def __init__(self, reason: str = "", function: Callable[..., Any] | None = None) -> None:
        super().__init__(reason)
        #: The user's function that gave the domain.
        self.function = function


def domain_maker(function: Maker) -> Maker:
    """Marks a function of this package that gives a domain. The reader calls it as it stands."""
    function._makes_a_domain = True  # type: ignore[attr-defined]
    return function


class Unknowns(Protocol):
    """What a proof offers a domain. Each call stands for every value that it allows."""

    def real(self, lo: Any, hi: Any, x: Any = None) -> Any:
        """A new real number between the ends; or `x`, which is then known to lie there."""

    def whole(self, lo: Any, hi: Any) -> Any: ...

    def one_of(self, options: Sequence[Any]) -> Any: ...


class Variable(Protocol):
    """What a formula offers a domain, for one variable. Each call stands for all that it allows."""

    def numbers(
        self, shape: Sequence[Any], lo: Any, hi: Any, total: Any = None, *, is_whole: bool = False
    ) -> Any: ...

    def symmetric(self, n: Any, lo: Any, hi: Any) -> Any: ...

    def law(self, lo: Any, hi: Any) -> Any: ...

    def one_of(self, options: Sequence[Any]) -> Any: ...


class Domain(ABC):
    """A set of values. The search holds them as floats, and a witness as rationals."""

    @abstractmethod
    def strategy(self) -> SearchStrategy[Any]:
        """The values, for Hypothesis to draw and shrink."""

    @abstractmethod
    def sample(self, rng: np.random.Generator) -> Any:
        """A random value, often an extreme one."""

    def step(self, value: Any, rng: np.random.Generator) -> Any:
        """A random value near `value`. It may lie outside: `fit` brings it back."""
        return self.sample(rng)

    def farther(self) -> Self:
        """The same set, searched much further where it has no end."""
        return self

    @abstractmethod
    def fit(self, value: Any) -> Any:
        """A member close to `value`, in floats. That may have another size, or another type."""

    def rational(self, value: Any) -> Any:
        """A value close to `value` that is a member exactly."""
        return self.fit(value)

    def exact(self, value: Any) -> Any:
        """What the body gets in an exact run, for a value that `rational` gave."""
        return value

    def declaration(self) -> Declaration | None:
        """The call that makes this domain, for an exported script to repeat."""
        return None

    def members(self) -> Sequence[Any] | None:
        """Every value, simplest first; None if there are infinitely many."""
        return None

    def generic(self, unknowns: Unknowns) -> Any:
        """A value that stands for every member, in a proof."""
        raise Unprovable(f"no symbols stand for {self!r}: use v.reals, v.integers or v.vectors")

    def symbolic(self, variable: Variable) -> Any:
        """A value that stands for every member, in a formula."""
        raise Unprovable(f"{self!r} has no formula: use v.reals, v.integers or v.vectors")

    def contains(self, value: Any) -> bool:
        """In a proof: True only if the value, which may be in symbols, is a member."""
        return False


class Empty(Domain):
    """A `v.forall` over it holds. As a variable's domain, it leaves out the case."""

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def _no_member(self, *_: Any, **__: Any) -> NoReturn:
        raise Rejected

    strategy = sample = fit = _no_member

    def members(self) -> Sequence[Any]:
        return ()


def maybe_empty(make: Callable[Ends, Domain]) -> Callable[Ends, Domain]:
    """Within a claim, making an empty domain is no error: it may be for a forall, or go unused."""

    @wraps(make)
    def made(*given: Ends.args, **named: Ends.kwargs) -> Domain:
        try:
            return make(*given, **named)
        except EmptyDomain as empty:
            if not in_a_claim.get():
                raise
            return Empty(str(empty))

    return made
