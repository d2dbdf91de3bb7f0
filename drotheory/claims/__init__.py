"""The papers' statements, as printed and as repaired, and the classics that a proof may cite.

`CLAIMS` maps each id to a claim that `drotheory.verify.check` takes.
"""

from types import MappingProxyType

from drotheory.claims.domains.members import hull, points
from drotheory.claims.domains.sets import weight_sets
from drotheory.claims.holland import m_estimate, mean, robust_gd
from drotheory.claims.hou import (
    appendix_a,
    appendix_c,
    corollary_1,
    every_loss,
    remarks,
    table_1,
    theorem_1,
    theorem_2,
    theorem_3,
    theorem_4,
    theorem_5,
)
from drotheory.claims.others import classics, held_out, risks
from drotheory.claims.others.classics import (
    bernstein,
    chebyshev,
    chernoff,
    hoeffding,
    markov,
    massart,
    mcdiarmid,
    symmetrisation,
)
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
        )
        for name, claim in vars(module).items()
        if isinstance(claim, Claim) and not name.startswith("_")
    }
)

#: By claim, the ends of the ids that it has replaced. They go on from the first part of its own.
_STEPS = {
    "theorem-1": "enumerated",
    "theorem-1.any-weights": "any-weights.enumerated",
    "theorem-2": "convexity-step gradient-step",
    "theorem-3": "differences-step complexity-step.each-sign ghost-step splitting-step.each-sign",
    "theorem-4.deviation": "deviation.each-entry",
    "theorem-4.plain": "plain-radius-step net-step.each-sign mean-step",
    "theorem-5": "differences-step union-step signs-step variance-step jensen-step",
}
#: Each of these had a twin that ended in `.every-m`.
_TWINNED = (
    "lemma-1 lemma-2.repaired lemma-2.repaired.signed lemma-3 lemma-3.sharper lemma-4 lemma-5 "
    "lemma-6 theorem-1.moments theorem-2 theorem-2.sharper theorem-4.deviation theorem-4.direct "
    "theorem-4.radius-step.repaired theorem-5.lemma-2-step.repaired appendix-c.gradient-bound "
    "weight-decay.norm"
)
#: Ids that are claims no more, and the claim that says what each said, or whose proof has it.
RETIRED = MappingProxyType(
    {f"{id}.every-m": id for id in _TWINNED.split()}
    | {f"{id.partition('.')[0]}.{end}": id for id, ends in _STEPS.items() for end in ends.split()}
)


def relatives(id: str) -> list[str]:
    """The other claims about the same result: repairs, sharper forms, and steps of its proof."""
    stem = id.partition(".")[0]
    return [other for other in CLAIMS if other != id and other.partition(".")[0] == stem]


__all__ = [
    "CLAIMS",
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
