"""`v.forall` in an exact run. A point refutes it; that it holds is a debt, for a proof to pay."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flint import arb

from drotheory.verify.kernel.numbers.real import Real, is_infinite, real
from drotheory.verify.kernel.numbers.run import current
from drotheory.verify.kernel.reader.arithmetic import checked
from drotheory.verify.kernel.reader.chances import Admit, ExactLaw
from drotheory.verify.kernel.reader.effects import without_effects
from drotheory.verify.language import outcomes
from drotheory.verify.language.copies import as_it_stands
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.errors import TooManyOutcomes, Undecided, Unprovable
from drotheory.verify.language.expectations import check_is_function
from drotheory.verify.language.forall import TIE, Every, check_is_domain, instances, walked
from drotheory.verify.language.probing import PROBES, lowest
from drotheory.verify.language.relations import Comparison, holds


def _no_truth() -> bool:
    raise Unprovable("a v.forall over infinitely many points is proved only from a formula")


class _Exact(Every):
    __slots__ = ()

    def __bool__(self) -> bool:  # type: ignore[override]
        return all(map(holds, self.instances))


@dataclass(slots=True)
class _StandIn(Comparison):
    """One instance for infinitely many. It has their truth, whatever forall it ends up in."""

    truth: Callable[[], bool] = _no_truth

    def __bool__(self) -> bool:  # type: ignore[override]
        return self.truth()


def _standing_in(c: Comparison, truth: Callable[[], bool] = _no_truth) -> _StandIn:
    return _StandIn(c.left, c.sign, c.right, c.trivial, c.size, c.at, True, truth)


def forall(admit: Admit, domain: Any, f: Any) -> Comparison:
    is_law = type(domain) is ExactLaw
    check_is_domain(domain := domain.law if is_law else domain)
    check_is_function(f, "forall")
    f = without_effects(f, "forall")

    def at(x: object) -> list[Comparison]:
        value = checked(x) if is_law else admit(x)
        return instances(lambda _: f(as_it_stands(value)), x)

    if (points := walked(domain)) is None:
        return _Exact(_over_infinitely_many(domain, at))
    with outcomes.at_most(outcomes.room.get() / max(points[1], 1)):
        found = [c for x in points[0] for c in at(x if is_law else domain.exact(x))]
    return _Exact(found)


def _over_infinitely_many(
    domain: Domain, at: Callable[[object], list[Comparison]]
) -> list[Comparison]:
    run, idle = current.get(), Comparison(0, "<=", 1)
    run.foralls = number = run.foralls + 1
    if run.on_forall and (found := run.on_forall(domain, at)) is not None:
        return [_standing_in(c) for c in found or [idle]]
    if run.lift:
        _no_truth()
    run.is_partial = True
    worst = idle if (probe := _probed(domain, at)) is None else probe

    def truth() -> bool:
        if _rank(worst) < 0:
            return False
        run.owed.add(number)
        return True

    return [_standing_in(worst, truth)]


def _probed(domain: Domain, at: Callable[[object], list[Comparison]]) -> Comparison | None:
    """Floats only propose the points. Each is made a member, and f is run on it exactly."""

    def measure(x: object) -> tuple[float, Comparison] | None:
        try:
            closest = min(at(domain.exact(domain.rational(x))), key=_rank, default=None)
        except TooManyOutcomes:
            raise
        except Undecided:
            return None
        return None if closest is None else (_rank(closest), closest)

    make, arguments = domain.declaration() or (lambda: domain, ())
    in_floats = make(*(x.approximate() if type(x) is Real else x for x in arguments))
    outcomes.check_room(PROBES, 1)
    with outcomes.at_most(outcomes.room.get() / PROBES):
        return lowest(in_floats, measure)


def _rank(c: Comparison) -> float:
    """The gap as a share of the sides. It is negative only where the relation fails for certain."""
    small, large = c.ordered()
    if is_infinite(small) or is_infinite(large):
        return 2.0 if holds(Comparison(c.left, c.sign, c.right)) else -2.0
    small, large = real(small), real(large)
    if not (sign := (gap := large - small).sign()):
        return -1e-300 if sign == 0 and c.is_strict else TIE
    size = abs(arb(small.value).mid()).max(abs(arb(large.value).mid()))
    share = abs(float((arb(gap.value).mid() / size).mid())) if size > 0 else 1.0
    return math.copysign(max(share, 1e-300), -1 if c.sign == "==" else sign)
