"""A proof by deciding every case of a finite domain."""

from collections.abc import Callable

from drotheory.verify.kernel.forks import Forks
from drotheory.verify.kernel.obligation import SEAL, Proof
from drotheory.verify.kernel.witness import Certifier
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.errors import Unprovable
from drotheory.verify.language.results import Decision, Outcome


def exhaust(certifier: Certifier, go_on: Callable[[Decision], bool]) -> Proof | None:
    """Walk the exact domains, which floats may have misjudged. `go_on` sees each case."""
    forks = Forks()
    #: For each variable of this case, which is run many times: its position, and among how many.
    place: dict[str, tuple[int, int]] = {}

    def pick(name: str, domain: Domain) -> object:
        if (members := domain.members()) is None:
            raise Unprovable(f"{name} has infinitely many values")
        count = len(members)
        if name not in place:
            place[name] = forks.choose((name, count), lambda: range(count)), count
        if place[name][1] != count:  # intervals could not tell where the range ends
            raise Unprovable(f"the end of the range of {name} is undecided")
        return members[place[name][0]]

    certifier, held, is_proof = certifier.fresh(), 0, True
    for _ in forks:
        place.clear()
        decision = certifier.decide(pick)
        held += decision.outcome is Outcome.HOLDS
        is_proof &= decision.outcome in (Outcome.HOLDS, Outcome.REJECTED)
        is_proof &= not decision.is_partial
        if not go_on(decision):
            return None
    proof = Proof(SEAL, held, certifier.reader.claim, is_replayed=True)
    return proof if is_proof and held else None
