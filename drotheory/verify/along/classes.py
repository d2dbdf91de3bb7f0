"""The tightest case among a class of functions, by Dinkelbach's iteration on the ratio."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from drotheory.verify.along.tightest import Tightening
from drotheory.verify.kernel.witness import Certifier
from drotheory.verify.language.relations import Comparison, comparisons
from drotheory.verify.provers.estimation.strategy import Estimation
from drotheory.verify.search.trial import Trial

MOST_STEPS, SETTLED = 6, 1e-3


def _scaled(factor: Fraction, returned: Any) -> list[Comparison]:
    """Each relation, with the side that should be larger multiplied."""
    return [
        Comparison(c.left * factor, c.sign, c.right)
        if c.sign[0] == ">"
        else Comparison(c.left, c.sign, c.right * factor)
        for c in comparisons(returned)
    ]


def by_programs(search: Tightening, dimensions: list[str], effort: float) -> None:
    """The case that beats the best ratio so far by the widest gap has a better one, if any has."""
    claim, factor = search.claim, Fraction(1)
    for _ in range(MOST_STEPS):
        scaled = replace(claim.varied(partial(_scaled, factor)), variables=claim.variables)
        certifier, before = Certifier(scaled, scaled.space(), search.deadline), search.height
        trials: list[Trial] = []
        with search.limited(math.inf):
            for case in Estimation(certifier, dimensions, effort).farthest():
                trials += filter(None, [search.measure(case.copy)])
        for trial in sorted(trials, key=lambda trial: trial.margin.ratio):
            search.examine(trial)
        if not (search.best and (best := search.best.case)):
            return
        small, large = (best.right, best.left) if best.sign[0] == ">" else (best.left, best.right)
        if not (small > 0 < large) or search.height > before - SETTLED or abs(search.height) < 1e-5:
            return
        factor = Fraction(f"{float(small / large):.4g}")
