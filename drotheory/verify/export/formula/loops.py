"""A loop's state as sequences, each with its start and its recurrence."""

from collections.abc import Callable

from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.terms import NUMBER, TRUTH, Term, bind, term

#: Arrays have no equation among the terms, so a definition is an `apply` of this name.
EQUAL = "="


class Loops:
    """Rewrites terms. `fresh` gives a name that is not in use."""

    def __init__(self, fresh: Callable[[str], str]) -> None:
        self._fresh, self._done = fresh, dict[Term, Term]()
        self._sequences: dict[tuple[Term, Term], list[Term]] = {}
        #: What the new variables are.
        self.definitions: list[Term] = []

    def __call__(self, t: Term) -> Term:
        if t.op == "point" or not t.args:
            return t
        if t not in self._done:
            self._done[t] = self._made(t, *map(self, t.args))
        return self._done[t]

    def _made(self, t: Term, *xs: Term) -> Term:
        if t.op == "entry":
            return build.entry(*xs)
        if t.op != "iterate" or not _is_recurrence(*xs[:2]):
            return term(t.op, *xs, data=t.data)
        start, steps, count = xs
        if (start, steps) not in self._sequences:
            self._define(start, steps)
        return self._state(start, steps, count)

    def _state(self, start: Term, steps: Term, turn: Term) -> Term:
        parts = [build.entry(u, turn) for u in self._sequences[start, steps]]
        return term("list", *parts) if start.op == "list" else parts[0]

    def _define(self, start: Term, steps: Term) -> None:
        firsts = start.args if start.op == "list" else (start,)
        us = [build.variable(self._fresh("u w z y"), (NUMBER, *x.sort)) for x in firsts]
        self._sequences[start, steps] = us
        for k, (u, first) in enumerate(zip(us, firsts, strict=True)):
            t = build.point(steps.args[0])
            after = steps.at(t).at(self._state(start, steps, t))
            after = self(build.entry(after, k) if start.op == "list" else after)
            self.definitions += [
                _equal(build.entry(u, 0), first),
                bind("all", t, _equal(build.entry(u, build.add(t, 1)), after)),
            ]


def _is_recurrence(start: Term, steps: Term) -> bool:
    """One within another binder would need that binder's variable for an index too."""
    if start.loose or steps.loose or start.points or steps.points or steps.op != "array":
        return False
    over, step = steps.args
    return over.op == "below" and step.op == "array" and step.args[0].op == "anything"


def _equal(a: Term, b: Term) -> Term:
    return term("apply", a, b, data=(EQUAL, TRUTH))
