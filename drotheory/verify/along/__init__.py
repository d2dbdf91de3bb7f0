"""A claim along one of its variables: the tightest case and a verdict at each value."""

from collections.abc import Iterable
from typing import Any

from drotheory.verify.along.found import Envelope
from drotheory.verify.along.plan import Plan
from drotheory.verify.language.claim import Claim

__all__ = ["Envelope", "envelope"]


def envelope(
    claim: Claim,
    name: str,
    values: Iterable[Any],
    seed: int = 0,
    effort: float = 1,
    *,
    seconds: float = 60,
) -> Envelope:
    """The tightest case of a claim, and a verdict, at each of these values of the variable `name`.

    The tightest case has the largest ratio of the side that should be smaller to the other. Where
    the bound depends on `name` alone, that is the worst case. A search may fall short of it.
    `seconds` limits each step at each value. On a terminal, progress goes to standard error.

    The variable is one number, of `integers`, `reals` or `choices`, and takes up to 1,000 values.
    Where the sides have no ratio, as against a bound of 0, the tightest case has the least room
    between them. Of several relations the tightest speaks. Steps and invariants count for the
    verdict, and not for the curve. A sampled claim shows the estimate at its riskiest case, with a
    95% interval. If the variable's own domain depends on others, only a proof of the whole claim,
    or of a finite number of cases, counts.

    >>> from drotheory import verify as v
    >>> @v.claim(n=v.integers(1, 100), p=v.reals(0, 1))
    ... def variance(n, p):
    ...     return v.le(p * (1 - p) / n, 1 / n**2)
    >>> v.envelope(variance, "n", [2, 4, 8])
    variance along n
    n  left     right     verdict
    2  0.125    0.25      proved
    4  0.0625   0.0625    proved
    8  0.03125  0.015625  refuted
    """
    from rich.console import Console
    from rich.progress import Progress

    plan, errors = Plan(claim, name, values, seed, effort, seconds), Console(stderr=True)
    is_hidden = not errors.is_terminal or errors.is_jupyter
    with Progress(console=errors, transient=True, disable=is_hidden, redirect_stdout=False) as bar:
        task = bar.add_task("")
        for stage, steps in plan.rounds():
            bar.reset(task, total=len(steps), description=stage)
            for step in steps:
                plan.take(step, step(claim))
                bar.advance(task)
    return plan.envelope()
