from math import inf

import numpy as np

import drotheory as dro
from drotheory import bounds
from drotheory import verify as v
from drotheory.claims.hou.theorem_3 import SUMMED, rarely_beyond, samples, slack
from overstated import LESS, SIGNED, stating


def tenth_of_theorem_3(numerator):
    def body(m, P, law, table, delta):
        v.assume(0 < delta < 1)
        t = m * P.norm(inf) * v.sqrt(v.log(numerator / delta) / (2 * m))
        truth = v.E(samples(law, m), lambda s: dro.robust_loss(table[:, s], P))

        def allowed(losses):
            return (2 * dro.rademacher(losses, P).value + 3 * t) / 10

        return rarely_beyond(truth, allowed, P, law, table, delta)

    # On small sizes, and in floats.
    return lambda _: v.claim(m=v.integers(2, 8), **SIGNED, **SUMMED, budget=300)(body)


def finite_class(P, law, table, delta):
    v.assume(0 < 2 * delta <= 1)
    bound = bounds.finite_class(0, P, hypotheses=len(table), delta=delta, loss_range=(0, 1))
    truth = bounds.population_robust_loss(table, P, probabilities=law)
    return rarely_beyond(truth, lambda _: slack(bound) / 2, P, law, table, delta)


def vanishing(P, law, table, delta):
    def allowed(losses):
        plain = dro.rademacher(losses).value
        return slack(bounds.any_class(0, P, complexity=plain, delta=delta, loss_range=(0, 1))) / 20

    v.assume(0 < delta < 1)
    truth = bounds.population_robust_loss(table, P, probabilities=law)
    return rarely_beyond(truth, allowed, P, law, table, delta)


def narrowed(factor):
    """Scale the slack inside each trial, and leave the probability as it is."""

    def change(relation):
        (within_slack,) = relation.left.trial.args

        def trial(rng):
            gaps, slacks = within_slack.sides(rng)
            return bool(np.all(gaps <= factor * slacks + 1e-12))

        return v.with_probability(trial, at_least=relation.right)

    return lambda claim: claim.varied(change)


# No concentration bound here is within 1% of tight. Each factor is on the whole slack.
OVERSTATED = [
    ("theorem-3", tenth_of_theorem_3(2)),
    ("theorem-3.sharper", tenth_of_theorem_3(1)),
    ("theorem-3.sampled", narrowed(1 / 20)),
    ("theorem-3.finite-class", stating(finite_class)),
    ("theorem-3.finite-class.sampled", narrowed(1 / 2)),
    ("theorem-3.finite-class.band", narrowed(1 / 2)),
    ("theorem-3.vanishing", stating(vanishing)),
    ("theorem-3.vanishing.sampled", narrowed(1 / 20)),
    ("theorem-3.vanishing.jensen", LESS),
]
