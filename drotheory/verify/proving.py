"""The provers' part in a check: an attempt, its replay, and its comparison with the body."""

from collections.abc import Sequence
from dataclasses import dataclass

from drotheory.verify.agreement.proofs import TOO_DEAR, objection
from drotheory.verify.kernel.obligation import Proof
from drotheory.verify.kernel.recheck import vouched
from drotheory.verify.language import outcomes
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.errors import Spent
from drotheory.verify.provers.strategy import Attempt, Strategy
from drotheory.verify.search.coverage import MOST_FIRST
from drotheory.verify.search.state import Search
from drotheory.verify.search.tactics.exploration import explore
from drotheory.verify.second_opinion.dispute import is_exact_on_floats


@dataclass
class Proving:
    #: The budget that the provers' work is in proportion to. At 0 they do not start.
    budget: int
    #: The share of their usual work that they get, however small that budget is.
    floor: float = 1
    #: What stopped the attempt at a proof.
    unproved: str | None = None
    #: Why a proof was withheld.
    objection: str | None = None
    #: The attempt whose proof has been compared with the body, while tightness is looked for.
    accepted: Attempt | None = None

    @property
    def dispute(self) -> str | None:
        """An objection that casts doubt on the search too. Sums too long to compare cast none."""
        return None if (self.objection or "").endswith(f"({TOO_DEAR})") else self.objection

    def attempt(self, search: Search) -> Attempt | None:
        is_numerical = isinstance(search.claim.tolerance, int | float)
        if not self.budget or search.space.pinned or search.tried.sampled or is_numerical:
            return None
        strategy = Strategy(search.certifier, self.budget, search.deadline, self.floor)
        attempt = replayed(search, strategy.prove())
        search.note_lateness(attempt.ran_out_of_time)
        self.unproved = attempt.unproved
        if attempt.witness:
            search.record(attempt.witness)
        return attempt if attempt.evidence else None

    def compare(self, search: Search, proof: Proof) -> None:
        if not (search.found.simplest or self.objection):
            self.objection = objection_to(search.claim, proof, search.deadline, search.tried.first)


def replayed(search: Search, attempt: Attempt) -> Attempt:
    """A proof counts once the kernel has made it again from what is written of it."""
    if attempt.proof is None:
        return attempt
    try:
        attempt.proof = vouched(search.claim, attempt.proof, search.certifier.deadline)
    except Spent:
        return Attempt(ran_out_of_time=True, unproved="a proof was found too late to be replayed")
    except ValueError as error:
        return Attempt(unproved=f"a proof was found, but {error}")
    return attempt


def objection_to(
    whole: Claim, proof: Proof, deadline: float, met: Sequence[Values] = ()
) -> str | None:
    """What a comparison of its formula with the body has against a proof."""

    def find(claim: Claim) -> Sequence[Values]:
        if met and claim is whole:
            return met
        other = Search(claim, 0, claim.budget, deadline)
        other.find_sizes()
        with other.limited(claim.budget // 4, until=lambda: len(other.tried.first) >= MOST_FIRST):
            explore(other, [], {})
        return other.tried.first

    token = outcomes.free_of_order.set(frozenset)  # the claims that it uses are run too
    try:
        return objection(whole, proof, find, is_exact_on_floats)
    finally:
        outcomes.free_of_order.reset(token)
