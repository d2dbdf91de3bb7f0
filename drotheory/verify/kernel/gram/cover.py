"""Running a body down every path in every dimension, and checking a certificate for each end."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from drotheory.verify.kernel.forks import Forks
from drotheory.verify.kernel.gram.linear import minus
from drotheory.verify.kernel.gram.oracle import Oracle
from drotheory.verify.kernel.gram.system import BITS, Condition, GramCertificate, System, is_shown
from drotheory.verify.kernel.gram.values import Dimension, Norm, Point, Scalar, Scene, form_of, gap
from drotheory.verify.kernel.gram.world import Everywhere, GramWorld
from drotheory.verify.kernel.numbers.path import ENDLESS, MOST_FORKS
from drotheory.verify.kernel.numbers.real import is_infinite, real
from drotheory.verify.kernel.numbers.run import Run, Unread
from drotheory.verify.kernel.obligation import SEAL, Proof
from drotheory.verify.kernel.reader.reading import Reader
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.box import Box
from drotheory.verify.language.domains.classes import Functions
from drotheory.verify.language.domains.discrete import Choices, Integers
from drotheory.verify.language.domains.ends import given
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.errors import Rejected, TooLong, Undecided, Unprovable
from drotheory.verify.language.relations import Comparison

MOST_STEPS = 300_000
#: Of a longer range of whole numbers, only so many are gone through.
MOST_MEMBERS = 500


@dataclass(frozen=True)
class GramProof(Proof):
    certificates: tuple[tuple[System, GramCertificate | None], ...] = ()
    dimensions: tuple[str, ...] = ()


@dataclass
class End:
    """The end of one path: a system for each way to fail there, or else what stopped the run."""

    values: Values = field(default_factory=dict)
    #: The variables that were gone through one value at a time.
    taken: Values = field(default_factory=dict)
    systems: list[System] = field(default_factory=list)
    stop: BaseException | None = None
    is_shown: bool = False


class Cover:
    """`dimensions` names the whole numbers that are left open. A wrong name costs only the proof.

    `pinned` fixes some variables, which leaves no proof, but may lead to a witness.
    """

    def __init__(
        self,
        reader: Reader,
        dimensions: Collection[str],
        pinned: Mapping[str, object],
        until: float,
    ) -> None:
        self._reader, self._dimensions, self._pinned = reader, dimensions, pinned
        self._deadline, self._is_whole = until, not pinned

    def prove(
        self, prover: Callable[[End, System], GramCertificate | None], go_on: Callable[[End], bool]
    ) -> GramProof | None:
        certificates, parts = [], set()
        for _ in (forks := Forks(MOST_FORKS, ENDLESS)):
            if end := self._along(forks):
                found = [(system, prover(end, system)) for system in end.systems]
                end.is_shown = end.stop is None and all(is_shown(*pair) for pair in found)
                self._is_whole &= end.is_shown
                certificates += found
                parts.add(repr(end.taken))
                if not go_on(end):
                    return None
        if not (self._is_whole and parts):
            return None
        shown, sizes, claim = tuple(certificates), tuple(self._dimensions), self._reader.claim
        return GramProof(SEAL, len(parts), claim, certificates=shown, dimensions=sizes)

    def _along(self, forks: Forks) -> End | None:
        end, scene = End(), Scene(forks)
        run = Run(deadline=self._deadline, most_steps=MOST_STEPS)
        pick = partial(self._pick, scene, end)
        run.has_arrays = True  # a vector stands for one, and NumPy adds comparisons in its own way
        try:
            with run.active(BITS):
                world = partial(GramWorld, scene)
                entries = self._reader.read(pick, {}, is_generic=True, make_world=world)
                end.systems = _systems(scene, end.values, entries)
        except Rejected:
            if not (run.answers or run.is_partial):
                return None
        except (Unprovable, Undecided, TooLong, Unread, Exception) as stop:
            end.stop = stop
        if run.answers and not end.stop:
            end.stop = Unread("enclosures cannot decide a comparison of two constants")
        if run.is_partial and not end.stop:
            end.stop = Unread("a v.forall was only probed, or a law's masses only enclosed")
        return end

    def _pick(self, scene: Scene, end: End, name: str, domain: Domain) -> object:
        value: object
        if name in self._pinned:
            value = domain.rational(self._pinned[name])
        elif type(domain) is Integers and name in self._dimensions and domain.lo >= 1:
            value = Dimension()
        elif type(domain) in (Integers, Choices):
            members = self._members(domain)
            i = scene.forks.choose((name, len(members)), lambda: range(len(members)))
            value = end.taken[name] = members[i]
        else:
            value = _unknown(scene, name, domain)
        end.values[name] = value.copy() if type(value) is Point else value
        return value

    def _members(self, domain: Any) -> Any:
        if type(domain) is Choices or domain.hi - domain.lo < MOST_MEMBERS:
            return domain.members()
        self._is_whole = False
        first = domain.lo if domain.lo > -math.inf else min(domain.hi - MOST_MEMBERS, 0)
        return range(first, first + MOST_MEMBERS)


def _unknown(scene: Scene, name: str, domain: Domain) -> object:
    if type(domain) is Functions:
        return Oracle(scene, domain)
    if type(domain) is Everywhere:
        return Point(scene, domain.size, scene.place())
    if type(domain) is not Box or len(domain.shape) > 1:
        raise Unread(f"{name} is neither a number, a vector nor a function")
    if domain.shape:
        return Point(scene, domain.shape[0], scene.place())
    lo, hi = (x if is_infinite(x) else real(given(x)) for x in (domain.lo, domain.hi))
    if not (is_infinite(lo) or is_infinite(hi)) and (hi - lo).equals(0):
        return lo
    x = scene.number()
    scene.conditions += [Condition(minus(x, form_of(lo)))] if not is_infinite(lo) else []
    scene.conditions += [Condition(minus(form_of(hi), x))] if not is_infinite(hi) else []
    return Scalar(scene, x)


def _systems(scene: Scene, values: Values, entries: list[Comparison]) -> list[System]:
    failures = []
    for comparison in entries:
        small, large = comparison.ordered()
        if comparison.sign == "==" and Point in (type(small), type(large)):
            failures.append(Condition((small - large).norm().square, is_strict=True))
            continue
        is_bound = comparison.sign != "==" and type(small) in (Scalar, Norm)
        if is_bound and is_infinite(large) and large > 0:
            continue
        excess = minus({}, gap(small, large))
        failures.append(Condition(excess, is_strict=not comparison.is_strict))
        if comparison.sign == "==":
            failures.append(Condition(minus({}, excess), is_strict=True))
    of_classes = [c for f in values.values() if type(f) is Oracle for c in f.conditions()]
    known, alternatives = (*scene.conditions, *of_classes), tuple(scene.alternatives)
    return [System((failure, *known), alternatives).reduced() for failure in failures]
