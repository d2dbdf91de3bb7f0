"""Ways to say a true claim too strongly. Each module lists them for its namesake in claims."""

from dataclasses import replace
from fractions import Fraction

from drotheory import verify as v
from drotheory.claims import weight_sets

SIGNED = {"P": lambda m: weight_sets(m, signed=True)}


def scaled(factor):
    """Move the right side of each relation by this factor."""

    def change(relation):
        if isinstance(relation, list):
            return [change(part) for part in relation]
        if isinstance(relation.right, list | tuple):
            return replace(relation, right=[factor * side for side in relation.right])
        return replace(relation, right=factor * relation.right)

    return lambda claim: claim.varied(change)


def on(**domains):
    """Drop a premise, by widening the domains that state it."""
    return lambda claim: claim.varied(**domains)


def small(overstate, *sizes):
    """At sizes up to 2, where a run is cheap and a premise over a set can be gone through."""
    return lambda claim: overstate(claim.varied(**dict.fromkeys(sizes, v.integers(1, 2))))


def longer(overstate, budget=8000):
    """A proved claim has too short a search to refute its near miss."""
    return lambda claim: replace(overstate(claim), budget=budget)


def stating(body, but=()):
    """Another body on the claim's variables, for a bound that lies within an event."""

    def change(claim):
        domains = {name: getattr(d, "function", d) for name, d in claim.variables.items()}
        domains = {name: d for name, d in domains.items() if name not in but}
        return v.claim(**domains, budget=claim.budget, tolerance=claim.tolerance)(body)

    return change


LESS, MORE = scaled(Fraction(99, 100)), scaled(Fraction(101, 100))
