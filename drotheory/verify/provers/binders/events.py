"""An event, and the functions that lie above its indicator."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, bind, replaced, subterms, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.provers.binders.spreading import expectations, terms_of
from drotheory.verify.provers.binders.state import Goal, Hint, State
from drotheory.verify.provers.binders.unwrapping import slope_signs

#: A bound on a probability, or a test after which there may be one.
Way = Hint | Term


class Event(NamedTuple):
    """A truth in normal form, about a point of a law."""

    state: State
    x: Term
    test: Term

    def mean(self, f: Term) -> Term:
        return bind("mean", self.x, f)

    @property
    def has_a_complexity(self) -> bool:
        """The mean of a function of a sample, which is there to pay for the whole of a maximum."""
        return any(t.op == "mean" and t.args[0].op == "iid" for t in subterms(self.test))

    def parted(self) -> tuple[Term, Term]:
        """f and a fixed t, such that a comparison says f ≥ t."""
        u = self.state.nf.poly(self.test.args[1])
        varying = {m: c for m, c in u.items() if P.parted(m, self.x)[0]}
        return P.to_term(varying), P.to_term(P.minus(varying, u))

    def terms(self) -> Iterator[tuple[Term, Term, Term]]:
        """i, y and g, such that the f of `parted` is Σᵢ g, with y for the i-th draw."""
        state, s = self.state, self.x
        if s.args[0].op == "iid":
            i = state.point(B.below(s.args[0].args[1]), self.test, letter="c")
            y = state.point(s.args[0].args[0], self.test, i, letter="c")
            for h, _ in terms_of(state, state.nf.poly(self.parted()[0]), i):
                g = state.nf.value(replaced(P.to_term(h), {B.entry(s, i): y}))
                yield from [(i, y, g)] * (s not in g.points)

    def within(self, wider: Term, why: Callable[[State], Theorem | None]) -> Hint:
        """Pr ≤ that of another event, given why it holds within this one."""

        def cases(state: State, is_within: bool) -> Theorem | None:
            if is_within and not (found := why(state)):
                return None
            inner = state.knowing(state.plainly(wider, found)) if is_within and found else state
            return state.means.show(inner, B.le(int(is_within), B.indicator(wider)), 0)

        return self.below(B.indicator(wider), cases)

    def below(self, f: Term, inside: "Cases") -> Hint:
        """Pr ≤ E f, given why f ≥ 1 within the event, and why f ≥ 0 outside it."""
        gap = B.sub(f, B.indicator(self.test))

        def prove() -> Theorem | None:
            context, found = self.state.context, []
            for case, is_within in ((self.test, True), (B.negated(self.test), False)):
                state = self.state.supposing(case)
                if not (why := inside(state, is_within)):
                    return None
                found.append(context.discharge(state.plainly(B.le(0, gap), why), case))
            return self.state.summed(self.state.plainly(term("le", B.ZERO, gap), *found), self.x)

        return Hint(self.state, self.state.nf.poly(self.mean(gap)), "le", prove)


class Cases(Protocol):
    def __call__(self, state: State, is_within: bool, /) -> Theorem | None: ...


def events(goal: Goal) -> Iterator[tuple[Term, Event]]:
    """The atoms that are probabilities, each with the event that the goal wants to be rare."""
    nf = goal.state.nf
    for a in goal.atoms:
        for found in expectations(goal.state, a):
            factors = [b for b, _ in found.inside]
            signs = slope_signs(nf, goal.poly, a) if factors else set()
            if all(b.op == "if" for b in factors) and len(signs) == 1:
                test = B.both(*(b.args[0] for b in factors))
                yield (
                    a,
                    Event(goal.state, found.x, nf.truth(test if -1 in signs else B.negated(test))),
                )
