"""A proof by deciding every case of a finite domain."""

from collections.abc import Callable
from typing import Any

from drotheory.verify.kernel.obligation import SEAL, Proof
from drotheory.verify.kernel.witness import Certifier
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.errors import Unprovable
from drotheory.verify.language.results import Decision, Outcome


def exhaust(certifier: Certifier, go_on: Callable[[Decision], bool]) -> Proof | None:
    """Walk the exact domains, which floats may have misjudged. `go_on` sees each case."""
    #: For each variable so far: the position of its value, and how many it has.
    place: dict[str, tuple[int, int]] = {}

    def pick(name: str, domain: Domain) -> Any:
        if (members := domain.members()) is None:
            raise Unprovable(f"{name} has infinitely many values")
        i, count = place.setdefault(name, (0, len(members)))
        if count != len(members):  # intervals could not tell where the range ends
            raise Unprovable(f"the end of the range of {name} is undecided")
        return members[i]

    certifier, held, is_proof = certifier.fresh(), 0, True
    while True:
        decision = certifier.decide(pick)
        held += decision.outcome is Outcome.HOLDS
        is_proof &= decision.outcome in (Outcome.HOLDS, Outcome.REJECTED)
        is_proof &= not decision.is_partial
        if not go_on(decision):
            return None
        while place:
            name, (i, count) = place.popitem()
            if i + 1 < count:
                place[name] = (i + 1, count)
                break
        else:
            proof = Proof(SEAL, held, claim=certifier.reader.claim, is_replayed=True)
            return proof if is_proof and held else None
