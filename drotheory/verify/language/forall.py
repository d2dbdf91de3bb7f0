"""A relation at every point of a domain. Finite ones are walked, and the others are probed."""

import math
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from drotheory.verify.language import outcomes
from drotheory.verify.language.copies import as_it_stands
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.discrete import Drawn
from drotheory.verify.language.errors import Unmet
from drotheory.verify.language.expectations import FLOATS, check_is_function, is_true, watcher
from drotheory.verify.language.laws import Law
from drotheory.verify.language.probing import PROBES, lowest
from drotheory.verify.language.relations import Comparison, comparisons, holds, is_sampled

#: On floats a premise may fail by this share of its sides, as a sum does where they are equal.
ROUNDING = 1e-13
#: The rank of equal sides, as at λ = 0. They show a search no way down, so they come last.
TIE = 2.5
#: Collects each forall that a run on floats took for true after probing it.
trusted: ContextVar[list[Comparison]] = ContextVar("trusted")


class Every(Comparison):
    """The instances of a forall. It is a truth, and has no sides of its own."""

    __slots__ = ("instances",)

    def __init__(self, instances: list[Comparison]) -> None:
        self.instances = instances

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a v.forall has no .{name}: change the relation within it")

    def __repr__(self) -> str:
        return f"Every({self.instances!r})"

    def entries(self) -> list[Comparison]:
        return self.instances

    def __bool__(self) -> bool:  # type: ignore[override]
        seems = all(holds(c) or (not c.is_strict and slack(c) > -ROUNDING) for c in self.instances)
        if seems and any(c.is_probe for c in self.instances):
            trusted.get([]).append(self)
        return seems


def check_is_domain(domain: Any) -> None:
    if not isinstance(domain, Law | Domain) or isinstance(domain, Drawn):
        raise TypeError(
            f"v.forall takes a domain or a law first, not a {type(domain).__name__}: "
            "use v.reals, v.integers, v.vectors, v.choices or the like"
        )


def walked(domain: Law | Domain) -> tuple[Iterable[Any], int] | None:
    """Its points and their number, or None if they are too many to walk."""
    if isinstance(domain, Law):
        outcomes.check_room(domain.count(), domain.width)
        return domain.outcomes(), domain.count()
    members = domain.members()
    if members is None or len(members[: outcomes.MOST_OUTCOMES + 1]) > outcomes.room.get():
        return None
    return members, len(members)


def instances(f: Callable[[Any], Any], x: Any) -> list[Comparison]:
    """What f says at x, as comparisons of numbers. A premise inside f leaves x out."""
    try:
        said = f(as_it_stands(x))
    except Unmet:
        return []
    if type(said) is Comparison and type(said.left) in FLOATS and type(said.right) in FLOATS:
        return [Comparison(said.left, said.sign, said.right, said.trivial, said.size, (x,))]
    parts = said if type(said) in (list, tuple) else [said]
    found = comparisons([part if isinstance(part, Comparison) else _of(part) for part in parts])
    if any(map(is_sampled, found)):
        raise TypeError("a sampled statement cannot be part of a forall: make it its own claim")
    return [replace(c, at=(x, *c.at)) for c in found]


def _of(truth: Any) -> Comparison:
    if isinstance(truth, np.ndarray) and truth.dtype == bool:
        truth = truth.all()
    if not isinstance(truth, bool | np.bool_ | list | tuple):
        raise TypeError(f"the function in v.forall must give a relation or a bool, not {truth!r}")
    return Comparison(int(is_true(truth)), ">", 0)


def slack(c: Comparison) -> float:
    """The gap as a share of the sides: negative where it fails, and NaN if floats overflow."""
    small, large = map(float, c.ordered())
    if small == large:
        return math.nan if math.isinf(small) else -1e-300 if c.is_strict else 0.0
    gap, size = large - small, max(abs(small), abs(large)) + float(c.size or 0)
    share = math.copysign(1.0, gap) if math.isinf(gap) else gap / size
    return -abs(share) if c.sign == "==" else share


def _rank(c: Comparison) -> float:
    return -math.inf if math.isnan(share := slack(c)) else share or TIE


def forall(domain: Any, f: Callable[[Any], Any]) -> Comparison:
    """`f(x)` holds for every x in a domain, or at every atom of a law, even one of mass 0.

    `f` gives a relation, a list of them or a bool. The result is for `v.assume`, for `v.step`, or
    to return. Inside `f`, `v.assume` leaves out that x alone. Over an empty range it holds.

    A finite domain is gone through. Any other is probed at 30 to 160 points, which can refute the
    relation and never confirm it. If it is returned, the point that refutes it is
    `result.simplest.at`.

    As a premise it counts at a witness only once it is proved there: for sums of exponentials of
    one variable by Taylor's theorem and the leading term, and otherwise by the provers. If none
    succeeds the case is left out, and if it has plain numbers the verdict is inconclusive. That is
    always so in a sampled claim, and over `points(P)` or `hull(P)`, but for up to 100 batches of a
    `TopK`.
    """
    check_is_domain(domain)
    check_is_function(f, "forall")
    points = walked(domain)
    if watching := watcher.get():
        watching.visited(points[1] if points else PROBES)
    if points is not None:
        with outcomes.at_most(outcomes.room.get() / max(points[1], 1)):
            return Every([c for x in points[0] for c in instances(f, x)])

    def measure(x: Any) -> tuple[float, Comparison] | None:
        try:
            found = [c for c in instances(f, x) if math.isfinite(c.left - c.right) or slack(c) < 0]
        except (OverflowError, FloatingPointError):
            return None
        closest = min(found, key=_rank, default=None)
        return None if closest is None else (_rank(closest), closest)

    outcomes.check_room(PROBES, 1)
    with outcomes.at_most(outcomes.room.get() / PROBES), np.errstate(all="ignore"):
        worst = lowest(domain, measure)
    return Every([replace(Comparison(0, "<=", 1) if worst is None else worst, is_probe=True)])
