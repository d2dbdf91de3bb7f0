"""Rounds of random draws, each followed by descents from the most promising."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from drotheory.verify.language.domains.space import Values
from drotheory.verify.search.state import Search
from drotheory.verify.search.tactics.descent import Descent, Objective, by_gap, by_ratio
from drotheory.verify.search.trial import Trial


def explore(search: Search, seen: Sequence[Trial], kept: Mapping[str, Any]) -> list[Trial]:
    """Search until `search` is spent, and give the best cases."""
    return next(best for best in rounds(search, seen, kept) if search.spent)


def rounds(search: Search, seen: Sequence[Trial], kept: Mapping[str, Any]) -> Iterator[list[Trial]]:
    """The best cases after each round, with the variables in `kept` held at their values.

    Rounds start small and grow, so that a slow body still gets descents before its time is up.
    """
    best = [t for t in seen if all(t.values[name] == x for name, x in kept.items())]
    bases, most_draws = list(best), max(search.budget // 12, 30)
    for level in itertools.count():
        size = max((_dimension(t.values) for t in best), default=1)
        drawn = _draws(search, bases, kept, min(100 + 30 * size * min(level + 1, 3), most_draws))
        pool = drawn + best if level == 0 else drawn or best
        ends = [_descend(search, t, by, kept, level) for t, by in _starts(pool, search.rng)]
        best = [min(ends + best, key=by) for by in (by_ratio, by_gap)] if ends else best
        if best:
            by = (by_ratio, by_gap)[level % 2]
            best.append(_descend(search, best[level % 2], by, kept, level, "Nelder-Mead"))
        yield best


def deepen(search: Search, start: Trial) -> Trial:
    """The end of a long descent from one case."""
    end = _descend(search, start, by_ratio, {}, 3)
    return _descend(search, end, by_ratio, {}, 3, "Nelder-Mead")


def _dimension(values: Values) -> int:
    return sum(x.size if isinstance(x, np.ndarray) else 1 for x in values.values())


def _draws(search: Search, bases: list[Trial], kept: Mapping[str, Any], n: int) -> list[Trial]:
    space, rng = search.space, search.rng

    def build() -> Values:
        # A strategy's values can only be borrowed from a case that Hypothesis drew.
        base = bases[int(rng.random() * len(bases))].values if space.pinned and bases else {}
        return space.sample(rng, {k: x for k, x in base.items() if k in space.pinned} | dict(kept))

    trials: list[Trial] = []
    with search.limited(n):
        while True:
            if trial := search.measure(build):
                trials.append(trial)
    return trials


def _starts(pool: list[Trial], rng: np.random.Generator) -> list[tuple[Trial, Objective]]:
    """The best on each scale, a good one, and any one: the best are often mere equalities."""
    if not pool:
        return []
    ranked = sorted(pool, key=by_ratio)
    loose = [t for t in ranked if not -1e-9 < t.margin.ratio < 1e-6] or ranked
    return [
        (ranked[0], by_ratio),
        (min(pool, key=by_gap), by_gap),
        (loose[int(rng.random() ** 4 * len(loose) / 4)], by_ratio),
        (pool[int(rng.random() * len(pool))], by_ratio if rng.random() < 0.5 else by_gap),
    ]


def _descend(
    search: Search,
    start: Trial,
    objective: Objective,
    kept: Mapping[str, Any],
    level: int,
    method: str = "L-BFGS-B",
) -> Trial:
    size = _dimension(start.values)
    evaluations = min((40 + 20 * size) * min(level + 1, 4), max(search.budget // 16, 20))
    end = Descent(search, start, objective, kept).run(evaluations, method)
    search.examine(end)
    return end
