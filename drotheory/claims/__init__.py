"""The papers' statements, as printed and as repaired, and the classics that a proof may cite.

`CLAIMS` maps each id to a claim that `drotheory.verify.check` takes.
"""

from types import MappingProxyType

from drotheory.claims import (
    appendix_a,
    appendix_c,
    classics,
    corollary_1,
    every_loss,
    every_m,
    held_out,
    m_estimate,
    mean,
    remarks,
    risks,
    robust_gd,
    steps,
    table_1,
    theorem_1,
    theorem_2,
    theorem_3,
    theorem_4,
    theorem_5,
)
from drotheory.claims.classics import (
    bernstein,
    chebyshev,
    chernoff,
    hoeffding,
    markov,
    massart,
    mcdiarmid,
    symmetrisation,
)
from drotheory.claims.members import hull, points
from drotheory.claims.sets import weight_sets
from drotheory.claims.topics import RESULTS
from drotheory.verify import Claim

CLAIMS = MappingProxyType(
    {
        claim.id: claim
        for module in (
            theorem_1,
            appendix_a,
            appendix_c,
            table_1,
            theorem_2,
            theorem_3,
            held_out,
            theorem_4,
            theorem_5,
            remarks,
            corollary_1,
            every_loss,
            mean,
            m_estimate,
            robust_gd,
            risks,
            classics,
            every_m,
            steps,
        )
        for claim in vars(module).values()
        if isinstance(claim, Claim)
    }
)

#: Ids that are claims no more, and the claim that says what each said.
RETIRED = MappingProxyType(
    {
        **{
            f"{id}.every-m": id
            for id in (
                "lemma-1",
                "lemma-2.repaired",
                "lemma-2.repaired.signed",
                "lemma-3",
                "lemma-3.sharper",
                "lemma-4",
                "lemma-5",
                "lemma-6",
                "theorem-4.deviation",
            )
        },
        "theorem-4.deviation.each-entry": "theorem-4.deviation",
    }
)

#: What is proved of these is what remains once suprema and means are removed by hand. They count
#: for no theorem.
REDUCED_BY_HAND = frozenset(
    claim.id
    for module in (every_m, steps)
    for claim in vars(module).values()
    if isinstance(claim, Claim)
)


def relatives(id: str) -> list[str]:
    """The other claims about the same result: repairs, sharper forms, and steps of its proof."""
    stem = id.partition(".")[0]
    return [other for other in CLAIMS if other != id and other.partition(".")[0] == stem]


__all__ = [
    "CLAIMS",
    "REDUCED_BY_HAND",
    "RESULTS",
    "RETIRED",
    "bernstein",
    "chebyshev",
    "chernoff",
    "hoeffding",
    "hull",
    "markov",
    "massart",
    "mcdiarmid",
    "points",
    "relatives",
    "symmetrisation",
    "weight_sets",
]
