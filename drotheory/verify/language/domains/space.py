"""A claim's variables in order, where each domain may depend on the variables before it."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from hypothesis.strategies import SearchStrategy

from drotheory.verify.language.copies import as_it_stands
from drotheory.verify.language.domains.base import Domain, EmptyDomain, in_a_claim
from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.discrete import Drawn
from drotheory.verify.language.errors import ClaimError, Rejected, TooManyOutcomes

Values = dict[str, Any]
Kind = TypeVar("Kind", bound=Domain)
#: Gives the function to call in place of a user's.
Read = Callable[[Any], Any]


def parameters(function: Callable[..., Any]) -> dict[str, bool]:
    """A function's named parameters, and whether each is required."""
    return {
        p.name: p.default is p.empty
        for p in inspect.signature(function).parameters.values()
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    }


@dataclass(frozen=True)
class Dependent:
    """A function, and the variables that it takes."""

    function: Callable[..., Any]
    names: tuple[str, ...]

    @classmethod
    def on(cls, function: Callable[..., Any], known: Any, what: str) -> "Dependent":
        wanted = parameters(function)
        for name, required in wanted.items():
            if required and name not in known:
                raise ClaimError(
                    f"{what} takes {name!r}, which is not declared before it: "
                    f"give it a domain, such as {name}=v.reals(0, 1)"
                )
        return cls(function, tuple(name for name in wanted if name in known))

    def __call__(self, values: Mapping[str, Any], read: Read | None = None) -> Any:
        """On copies, since a function may sort or scale its arguments in place."""
        function = read(self.function) if read else self.function
        token = in_a_claim.set(True)
        try:
            return function(**{name: as_it_stands(values[name]) for name in self.names})
        except SystemExit as stop:  # which would otherwise pass for the status of the whole check
            error = RuntimeError(f"a claim cannot end the program, as sys.exit({stop.code!r}) does")
            raise error.with_traceback(stop.__traceback__) from None
        finally:
            in_a_claim.reset(token)


def as_domain(name: str, declared: Any) -> Domain:
    if isinstance(declared, Domain):
        return declared
    if isinstance(declared, SearchStrategy):
        return Drawn(declared)
    raise ClaimError(
        f"{name}={declared!r} is not a domain: use v.integers, v.reals, v.vectors, v.matrices, "
        "v.choices, a Hypothesis strategy, or a function of earlier variables that returns one"
    )


class Space:
    def __init__(self, variables: Mapping[str, Domain | Dependent]) -> None:
        self.variables = dict(variables)
        #: Strategies met so far, and the variables that they depend on. Only Hypothesis sets these.
        self.pinned: set[str] = set()
        self.drawn: dict[str, Domain] = {}
        #: The variables that a domain depends on. A whole number among them is usually a size.
        self.parents = {name for d in self.variables.values() for name in getattr(d, "names", ())}
        #: Whether real ranges with no end are searched beyond their usual reach.
        self.is_far = False
        #: Gives a domain with the same members, of which the search tries fewer after these values.
        self.limit: Callable[[str, Domain, Mapping[str, Any]], Domain] = lambda _, same, __: same
        self._fixed = {k: d for k, d in variables.items() if not isinstance(d, Dependent | Drawn)}
        self._last: dict[str, tuple[list[Any], Domain]] = {}

    def narrow(self, name: str, domain: Domain) -> None:
        """Search a variable by another domain, which has the same members."""
        self.variables[name] = self._fixed[name] = domain

    def domain(self, name: str, earlier: Mapping[str, Any]) -> Domain:
        return self.limit(name, self._declared(name, earlier), earlier)

    def _declared(self, name: str, earlier: Mapping[str, Any]) -> Domain:
        declared = self.variables[name]
        if isinstance(declared, Dependent):
            try:
                declared = as_domain(name, declared(earlier))
            except EmptyDomain:
                raise Rejected from None
        if isinstance(declared, Drawn):
            self.drawn[name] = declared
            self._pin(name)
        return declared.farther() if self.is_far else declared

    def _in_floats(self, name: str, earlier: Values) -> Domain:
        """A descent keeps its sizes, so the last domain usually serves again."""
        if name in self._fixed and not self.is_far:
            return self._fixed[name]
        declared = self.variables[name]
        arguments = [earlier[parent] for parent in getattr(declared, "names", ())]
        if self.is_far or not all(type(x) is int for x in arguments):
            return self._declared(name, earlier)
        last = self._last.get(name)
        if last is None or last[0] != arguments:
            last = self._last[name] = (arguments, self._declared(name, earlier))
        return last[1]

    def _pin(self, name: str) -> None:
        self.pinned.add(name)
        for parent in getattr(self.variables[name], "names", ()):
            self._pin(parent)

    def build(self, choose: Callable[[str, Domain], Any]) -> Values:
        values: Values = {}
        for name in self.variables:
            values[name] = choose(name, self.limit(name, self._in_floats(name, values), values))
        return values

    def sample(self, rng: np.random.Generator, kept: Mapping[str, Any]) -> Values:
        return self.build(lambda name, d: d.fit(kept[name]) if name in kept else d.sample(rng))

    def fit(self, values: Mapping[str, Any]) -> Values:
        return self.build(lambda name, domain: domain.fit(values[name]))

    def free(self, kind: type[Kind], values: Mapping[str, Any]) -> dict[str, Kind]:
        """The variables that the engine may move and whose domains, given too, are of `kind`."""
        try:
            floats = self.fit(values)
        except (Rejected, TooManyOutcomes):
            return {}
        domains = {name: self.domain(name, floats) for name in floats if name not in self.pinned}
        return {name: domain for name, domain in domains.items() if isinstance(domain, kind)}

    def continua(self, values: Mapping[str, Any]) -> dict[str, Continuum]:
        return self.free(Continuum, values)  # type: ignore[type-abstract]

    def mapped(self, values: Values, change: Callable[[Any], Any]) -> Values:
        """The case with `change` applied to each real coordinate."""
        each, reals = np.frompyfunc(change, 1, 1), self.continua(values)
        return values | {k: d.at(each(d.coordinates(values[k]))) for k, d in reals.items()}

    def rational(self, values: Mapping[str, Any]) -> Values:
        """The nearest case in rationals, within the domains as floats give them."""
        floats = self.fit(values)
        return {name: self.domain(name, floats).rational(values[name]) for name in floats}

    def walk(
        self, options: Callable[[Domain], Any], start: Values | None = None
    ) -> Iterator[Values]:
        """Every case, where `options` says which values each domain contributes."""
        values = start or {}
        if len(values) == len(self.variables):
            yield values
            return
        name = list(self.variables)[len(values)]
        try:
            domain = self.domain(name, values)
        except Rejected:
            return
        for value in options(domain):
            yield from self.walk(options, {**values, name: value})
