"""A product, or a power with a size for its exponent, is monotone in each factor."""

from collections.abc import Iterator
from functools import partial

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, bind, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.provers.binders.bounding import with_bound
from drotheory.verify.provers.binders.ground import exponent
from drotheory.verify.provers.binders.state import Goal, Hint, State
from drotheory.verify.provers.binders.unwrapping import slope_signs


def by_factors(goal: Goal) -> Theorem | None:
    state, nf = goal.state, goal.state.nf
    has_cases = any(a.op == "if" for a in goal.atoms)  # to be parted first
    products = {a: t for a in goal.atoms if (t := _as_a_product(a)) and nf.is_proper(t)}
    for a, whole in products.items() if goal.depth and not has_cases else ():
        x = state.point(whole.args[0], goal.gap)
        f, side = whole.at(x), 1 if slope_signs(nf, goal.poly, a) == {1} else -1
        others = [t.at(x) for t in products.values() if t is not whole and t.args[0] is x.args[0]]
        guesses = [*others, B.ONE, B.exp(B.sub(f, 1)), *_bases(goal, a, x), B.ZERO]
        for g in dict.fromkeys(guesses):
            small, large = (g, f)[::side]
            if not state.means.is_false(state, B.both(B.le(0, small), B.le(small, large))):
                gap = nf.poly(B.mul(side, B.sub(a, bind("product", x, g))))
                hint = Hint(state, gap, "le", partial(_multiplied, state, x, small, large))
                if found := with_bound(goal, a, hint, 1):
                    return found
    return None


def _multiplied(state: State, x: Term, small: Term, large: Term) -> Theorem | None:
    """That the products over x keep the order of these factors."""
    tests = (bind("all", x, term("le", *sides)) for sides in ((B.ZERO, small), (small, large)))
    signs, order = (state.means.show(state, test, 1) for test in tests)
    return signs and order and state.context.by("multiplied", signs, order)


def _as_a_product(a: Term) -> Term | None:
    if a.op == "power" and a.args[1].op != "number":
        return term("product", B.below(a.args[1]), a.args[0])
    return a if a.op == "product" else None


def _bases(goal: Goal, a: Term, x: Term) -> Iterator[Term]:
    """A normal form writes the power of a positive number as an exponential."""
    own = next((exponent(m) for m in goal.poly if (a, 1) in m), None) or B.ZERO
    for m in P.monomials(goal.poly):
        if (a, 1) not in m and x.args[0].op == "below":
            yield goal.state.nf.value(B.exp(B.div(B.sub(exponent(m) or 0, own), x.args[0].args[0])))
