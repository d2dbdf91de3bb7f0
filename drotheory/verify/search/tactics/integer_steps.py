"""Following a valley: one whole number steps on, and the other variables catch up with it."""

import math
from contextlib import suppress
from functools import partial

from drotheory.verify.language.domains.discrete import Integers
from drotheory.verify.language.errors import Spent
from drotheory.verify.search.state import Search
from drotheory.verify.search.tactics.coordinates import Chart
from drotheory.verify.search.tactics.descent import Descent, by_gap, by_ratio
from drotheory.verify.search.trial import Trial

#: A walk may never end in a range with no end, and a body may take as long as its number is large.
MOST_STEPS = 16


def follow(search: Search, start: Trial, name: str, step: int) -> Trial:
    """The best case on the way, which ends with the range, at a premise, or with the search."""
    space, here, best = search.space, start, start
    others = [other for other in space.free(Integers, start.values) if other != name]
    objective = by_gap if search.rng.random() < 0.5 else by_ratio
    with suppress(Spent):
        while True:
            n = here.values[name] + step
            trial = search.measure(partial(space.fit, here.values | {name: n}))
            if trial is None or trial.values[name] != n:
                break
            descent = Descent(search, trial, objective, [name])
            for other in others:
                _walk(descent, other)
            _slide(descent)
            here, best = descent.best, min(best, descent.best, key=by_ratio)
    return best


def _walk(descent: Descent, name: str) -> None:
    """To the nearest minimum in one whole number, by steps that double while they help."""
    step, misses = 1, 0
    for _ in range(MOST_STEPS):
        if misses == 2:
            return
        before, values = descent.objective(descent.best), descent.best.values
        moved = values | {name: values[name] + step}
        if descent.attempt(partial(descent.search.space.fit, moved)) < before:
            step, misses = 2 * step, 0
        else:
            step, misses = (
                (-step, misses + 1) if abs(step) == 1 else (int(math.copysign(1, step)), 0)
            )


def _slide(descent: Descent) -> None:
    if any(not isinstance(descent.best.values[name], int) for name in descent.free):
        chart = Chart(descent.search.space, descent.best.values, descent.free)
        with descent.search.limited(20 * (chart.start.size + 1)):
            descent.slide(chart, is_patient=False)
