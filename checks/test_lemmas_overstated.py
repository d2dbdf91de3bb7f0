"""The lemmas' near misses go to the provers alone, since the search would hide a false proof."""

import math

import numpy as np
import pytest
from overstated import SIGNED

from drotheory import robust_loss as R
from drotheory import verify as v
from drotheory.claims import CLAIMS, hull
from drotheory.verify.kernel.reader.formula.reading import statement_of
from drotheory.verify.kernel.witness import Certifier
from drotheory.verify.provers import strategy


def stating(id, body, *names, **others):
    """Another body, on these of a claim's variables."""
    domains = {name: CLAIMS[id].variables[name] for name in names}
    return v.claim(**{k: getattr(d, "function", d) for k, d in domains.items()}, **others)(body)


def lipschitz(constant):
    def body(P, before, after):
        return v.le(abs(R(after, P) - R(before, P)), constant(P) * abs(after - before).max())

    return stating("lemma-3", body, "m", "P", "before", "after")


def signed(m, P, p, losses):
    return v.le(abs(p @ losses), (m - 1.01) * R(losses, P))


def bounded(P, losses):
    return v.le(2 * R(losses, P), 0.99 + P.norm(1))


def strayed(m, P, p, losses):
    return v.le(np.linalg.norm(m * p * losses - losses, 1), 0.99 * m * P.outer_radius(1))


def sparse(P, p):
    return v.le((p != 0).sum(), P.norm(0))


IN_SIMPLEX = ("lemma-2.repaired", "lemma-4", "lemma-5")
NEAR_MISSES = {
    "lemma-1": CLAIMS["lemma-1"].varied(
        shares=lambda n: v.vectors(n, -math.inf, math.inf, total=1)
    ),
    **{id: CLAIMS[id].varied(**SIGNED) for id in IN_SIMPLEX},
    "lemma-2.repaired.signed": stating("lemma-2.repaired.signed", signed, "m", "P", "p", "losses"),
    "lemma-3": lipschitz(lambda P: 0.99 * P.norm(0) * P.norm(math.inf)),
    "lemma-3.sharper": lipschitz(lambda P: 0.99 * P.norm(1)),
    "lemma-6": stating("lemma-6", bounded, "m", "P", "losses"),
    "theorem-4.deviation": stating("lemma-6", strayed, "m", "P", "losses", p=lambda P: hull(P)),
    "the support of the hull": stating("lemma-6", sparse, "m", "P", p=lambda P: hull(P)),
}


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_the_provers_accept_no_near_miss(name, monkeypatch):
    if name in IN_SIMPLEX:  # this is enough for their true forms
        monkeypatch.setattr(strategy, "FORMULA_WORK", strategy.FORMULA_WORK / 8)
    statement_of(claim := NEAR_MISSES[name])  # with no formula they would not try
    provers = strategy.Strategy(Certifier(claim, claim.space()), claim.budget, math.inf)
    assert not provers.prove().proof
