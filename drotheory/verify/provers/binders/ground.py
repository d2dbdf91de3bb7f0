"""The last step of a branch of a proof: atoms are taken for unknowns, and a solver is asked."""

import itertools
from collections.abc import Sequence
from contextlib import suppress

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term
from drotheory.verify.kernel.logic import lowering
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.known import comparison
from drotheory.verify.kernel.logic.normal import Normaliser
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.kernel.obligation import Certificate, Obligation, Prover, is_shown
from drotheory.verify.language.errors import Unprovable
from drotheory.verify.provers.analysis.prover import ByAnalysis
from drotheory.verify.provers.binders.state import Hint, State, outer_atoms
from drotheory.verify.provers.by_algebra import by_coefficients, by_completing_squares
from drotheory.verify.provers.by_z3 import ByZ3
from drotheory.verify.provers.squares.prover import BySquares
from drotheory.verify.provers.work import Work

#: With less work than this, only the quick solvers are asked.
DEAR = 10_000
MOST_PAIRS = 6


def unknowns(nf: Normaliser, truth: Term) -> set[Term]:
    """Of a truth in normal form."""
    if said := comparison(truth):
        return set(outer_atoms(nf, nf.poly(said[0])))
    if truth.op in ("and", "or", "not"):
        return set().union(*(unknowns(nf, x) for x in truth.args))
    return {truth}


class Ground:
    def __init__(self, work: Work, z3: ByZ3) -> None:
        self._work, self._z3 = work, z3
        self._analysis = ByAnalysis(work, z3.quickly)
        self._squares = BySquares(work, most_extra=2, for_corners=z3.quickly)
        self._failed: dict[object, float] = {}

    def settle(
        self, state: State, truth: Term, facts: Sequence[Hint | Theorem], units: float
    ) -> Theorem | None:
        with suppress(Unprovable):
            facts = [*facts, *_rising(state, truth, facts)]
            obligation = lowering.obligation(state.nf, [x.truth for x in facts], truth)
            if self._failed.get(key := obligation.clauses, 0) >= units:
                return None
            self._failed[key] = units
            if certificate := self._solved(obligation, units):
                del self._failed[key]
                theorems = [x.theorem if isinstance(x, Hint) else x for x in facts]
                return state.context.conclude(truth, theorems, certificate)
        return None

    def _solved(self, obligation: Obligation, units: float) -> Certificate | None:
        provers: list[tuple[Prover, float]] = [(by_completing_squares, units), (self._z3, units)]
        provers.append((by_coefficients, units / 4))
        if units >= DEAR:
            provers.append((self._analysis, 8 * units))
        for prover, most in provers:
            if certificate := self._by(prover, obligation, most):
                return certificate
        is_open = units >= DEAR and self._z3.refuted is not obligation
        return self._by(self._squares, obligation, 2 * units) if is_open else None

    def _by(self, prover: Prover, obligation: Obligation, units: float) -> Certificate | None:
        with self._work.at_most(units):
            if (certificate := prover(obligation)) and is_shown(
                obligation, certificate, self._work.spend
            ):
                return certificate
        return None


def _rising(state: State, truth: Term, facts: Sequence[Hint | Theorem]) -> list[Theorem]:
    """That exp and log keep the order of the points at which they are taken."""
    nf = state.nf
    normal = [nf.truth(t) for t in (truth, *(x.truth for x in facts))]
    atoms = sorted({a for t in normal for a in unknowns(nf, t)}, key=P.order)
    logs = [a for a in atoms if a.op == "log" and a.args[0].op != "number"]
    monomials = (m for t in normal if (c := comparison(t)) for m in P.monomials(nf.poly(c[0])))
    exponents = dict.fromkeys(filter(None, map(exponent, monomials)))
    pairs = [*itertools.combinations(logs, 2), *itertools.combinations(exponents, 2)]
    return [state.context.by("rises", *pair) for pair in pairs] if len(pairs) <= MOST_PAIRS else []


def exponent(m: P.Monomial) -> Term | None:
    """Of the exponential that is a factor."""
    parts = [B.mul(e, a.args[0]) for a, e in P.factors(m) if a.op == "exp"]
    return B.add(*parts) if parts else None
