"""One exact run of a claim: its domains' functions, its derived variables and its body."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from drotheory.verify.kernel.numbers.run import current
from drotheory.verify.kernel.reader.objects import stopped_at
from drotheory.verify.kernel.reader.orders import free_of_order
from drotheory.verify.kernel.reader.state import State
from drotheory.verify.kernel.reader.world import World
from drotheory.verify.language.blame import Place
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.base import Domain, EmptyDomain
from drotheory.verify.language.domains.space import Dependent, Space, Values
from drotheory.verify.language.errors import Rejected
from drotheory.verify.language.laws import Kind
from drotheory.verify.language.relations import Comparison

#: Gives a variable its value, from its name and its exact domain.
Pick = Callable[[str, Domain], Any]


class Reader:
    """Make it before the claim has run on floats, or within `state.watching`."""

    def __init__(self, claim: Claim, space: Space) -> None:
        self.claim, self._space = claim, space
        self._state = State(claim.parts)

    @cached_property
    def free_of_order(self) -> frozenset[Kind]:
        return free_of_order(self.claim)

    def read(
        self,
        pick: Pick,
        values: Values,
        *,
        is_generic: bool = False,
        make_world: Callable[..., World] = World,
    ) -> list[Comparison]:
        """Run the case that `pick` gives, within an active Run. `values` is filled on the way."""
        run = current.get()
        # A lemma is read within the run of the claim that uses it, whose sums are others.
        outer, run.free_of_order = run.free_of_order, lambda: self.free_of_order
        try:
            return self._read(pick, values, is_generic, make_world(self._state))
        finally:
            run.free_of_order = outer

    def _read(self, pick: Pick, values: Values, is_generic: bool, world: World) -> list[Comparison]:
        arguments: Values = {}
        for name, declared in self.claim.variables.items():
            domain = self._space.drawn.get(name, declared)
            if isinstance(domain, Dependent):
                try:
                    domain = domain(arguments, world.admit)
                except EmptyDomain:
                    raise Rejected from None
            values[name] = value = pick(name, domain)
            arguments[name] = world.admit(value if is_generic else domain.exact(value))
        return self.claim.evaluate(arguments, world.admit)

    def place(self, stop: BaseException) -> Place:
        """The innermost line of the user's at which a run stopped."""
        return stopped_at(stop) or self.claim.place
