"""Whether a term is an instance of a pattern, whatever the order of its sums and products."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.terms import Term, term

Match: TypeAlias = Mapping[Term, Term]

MOST_SHUFFLED = 6


def matches(pattern: Term, t: Term, free: frozenset[Term], found: Match) -> Iterator[Match]:
    """Each way to give the `free` points values that agree with `found`."""
    if pattern in free:
        if not t.loose and t.sort == pattern.sort and found.get(pattern, t) is t:
            yield {**found, pattern: t}
    elif free.isdisjoint(pattern.points):
        if pattern is t:
            yield found
    elif (pattern.op, pattern.data, len(pattern.args)) == (t.op, t.data, len(t.args)):
        shuffles = t.op in ("add", "mul") and len(t.args) <= MOST_SHUFFLED
        yield from _each(pattern.args, t.args, free, found, shuffles)
        # Which of u and −u stands in |u| depends on the order of terms, and so on the points.
        if t.op == "abs" and t.args[0].op == "add":
            opposite = term("add", *map(build.neg, t.args[0].args))
            yield from matches(pattern.args[0], opposite, free, found)


def _each(
    patterns: Sequence[Term],
    ts: Sequence[Term],
    free: frozenset[Term],
    found: Match,
    shuffles: bool,
) -> Iterator[Match]:
    if not patterns:
        yield found
    for i, t in enumerate(ts if shuffles else ts[:1]):
        for more in matches(patterns[0], t, free, found):
            yield from _each(patterns[1:], [*ts[:i], *ts[i + 1 :]], free, more, shuffles)
