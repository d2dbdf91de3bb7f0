from fractions import Fraction

import drotheory as dro
from drotheory import verify as v
from drotheory.claims.hou.complexities import rademacher
from drotheory.claims.hou.theorem_5 import terms
from overstated import longer, scaled, small, stating


def hundredth(four):
    """These two are so loose that no small change to them can be refuted. The net is the class."""

    def body(P, H, masses, loss, delta):
        S = v.iid(v.law(range(len(masses)), masses), P.m)
        c = v.E(S, lambda s: dro.robust_loss(loss[:, s], P)).max()
        factor, _, t = terms(four, P, H, 0, 0, delta)
        return v.ge(v.Pr(S, lambda s: rademacher(loss[:, s]) <= factor * (c + t) / 100), 1 - delta)

    return stating(body, but=("N", "d", "theta", "c", "L", "epsilon"))


OVERSTATED = [
    ("theorem-5", hundredth(4)),
    ("theorem-5.sharper", hundredth(2)),
    ("theorem-5.complexity", small(scaled(Fraction(1, 10)), "m", "H")),
    ("theorem-5.lemma-2-step.repaired", scaled(Fraction(9, 10))),
    ("theorem-5.dominated", longer(scaled(Fraction(1, 2)))),
]
