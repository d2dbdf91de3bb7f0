"""Where a proof stands: what is known there, and what is to be shown."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, bind, subterms, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic import ranges
from drotheory.verify.kernel.logic.normal import Normaliser
from drotheory.verify.kernel.logic.polynomials import Poly
from drotheory.verify.kernel.logic.rules import require
from drotheory.verify.kernel.logic.theory import Context, Theorem
from drotheory.verify.language.errors import Unprovable
from drotheory.verify.provers.work import Work

BOUND = frozenset({"sum", "mean", "max", "product"})


class Means(Protocol):
    """What every tactic may call on."""

    work: Work
    #: Whether the dear tactics are allowed yet.
    is_thorough: bool

    def show(self, state: "State", truth: Term, depth: int) -> Theorem | None: ...

    def is_false(self, state: "State", truth: Term) -> bool: ...

    def settle(
        self, state: "State", truth: Term, facts: Sequence["Hint | Theorem"], units: float
    ) -> Theorem | None: ...


@dataclass(frozen=True, eq=False)
class State:
    context: Context
    means: Means
    facts: tuple[Theorem, ...] = ()
    #: What tactics have worked out from the facts.
    memo: dict[Any, Any] = field(default_factory=dict)

    @property
    def nf(self) -> Normaliser:
        return self.context.nf

    def knowing(self, theorem: Theorem) -> "State":
        if theorem.truth.op == "and":
            state = self
            for part in theorem.truth.args:
                state = state.knowing(state.context.conclude(part, [theorem]))
            return state
        state = State(self.context.knowing(theorem), self.means, (*self.facts, theorem))
        # What holds of every point of a set is matched by range, which a variable does not carry.
        for member in (x.truth for x in state.facts if x.truth.op == "in"):
            for every in (x for x in state.facts if x.truth.op == "all"):
                is_new = theorem.truth in (member, every.truth) and member.args[0].op != "array"
                if (
                    is_new
                    and _is_of(every.truth, member)
                    and state.nf.contains(every.truth.args[0], member.args[0])
                ):
                    state = state.knowing(state.context.by("instance", every, member.args[0]))
        for rows in (x for x in state.facts if _has_members(x.truth)):
            for every in (x for x in state.facts if x.truth.op == "all"):
                if theorem in (rows, every) and _is_of(every.truth, rows.truth.args[1]):
                    state = state._of_each_row(every, rows)
        return state

    def learning(self, theorem: Theorem) -> "State":
        """A sign that is plain already is not worth a new normaliser, which remembers nothing."""
        return self if self.nf.holds(theorem.truth) else self.knowing(theorem)

    def _of_each_row(self, every: Theorem, rows: Theorem) -> "State":
        j = self.point(rows.truth.args[0])
        member = self.context.by("instance", rows, j)
        case = self.context.knowing(member).by("instance", every, member.truth.args[0])
        return self.knowing(self.context.generalise(case, j))

    def supposing(self, truth: Term) -> "State":
        return self.knowing(self.context.suppose(truth))

    def point(self, over: Term, *around: Term, letter: str = "i") -> Term:
        """One that neither these terms nor the facts hold."""
        terms = (over, *around, *(x.truth for x in self.facts))
        taken = {x.data for t in terms for x in t.points}
        return B.point(
            over, next(n for k in range(len(taken) + 1) if (n := f"{letter}{k}") not in taken)
        )

    def plainly(self, truth: Term, *facts: Theorem) -> Theorem:
        try:
            return self.context.conclude(truth, facts)
        except Unprovable:
            if len(facts) != 1:
                raise
        return self.context.conclude(truth, [self._rescaled(facts[0], truth)])

    def _rescaled(self, fact: Theorem, truth: Term) -> Theorem:
        """Normal forms that cleared a denominator may differ by a sum that is positive."""
        nf, have, want = self.nf, self.nf.truth(fact.truth), self.nf.truth(truth)
        require({have.op, want.op} <= {"le", "lt"})
        scale = ratio(nf, want.args[1], have.args[1])
        sign = self.context.conclude(term("lt", B.ZERO, scale), ())
        return self.context.by("product", sign, self.context.conclude(have, [fact]))

    def summed(self, theorem: Theorem, *points: Term) -> Theorem:
        """A comparison, summed or averaged over each point, the last first."""
        for x in reversed(points):
            theorem = self.context.by("monotone", self.context.generalise(theorem, x))
        return theorem


def _has_members(truth: Term) -> bool:
    """Whether it says that each row of a matrix is in a set."""
    return truth.op == "all" and truth.args[0].op == "below" and truth.args[1].op == "in"


def _is_of(every: Term, member: Term) -> bool:
    return every.args[0].op in ("points", "hull") and member.args[1].op in ("points", "hull")


@dataclass(frozen=True, eq=False)
class Hint:
    """That a polynomial is ≥ 0, > 0 or 0. Few hints are needed, so each is proved only then."""

    state: State
    poly: Poly
    op: str
    prove: Callable[[], Theorem | None]

    @cached_property
    def truth(self) -> Term:
        return term(self.op, B.ZERO, P.to_term(self.poly))

    @cached_property
    def theorem(self) -> Theorem:
        """Raises Unprovable if the hint was too hopeful."""
        return self.state.plainly(self.truth, *filter(None, [self.prove()]))

    def times(self, other: "Hint") -> "Hint":
        ops = self.op, other.op
        op = "eq" if "eq" in ops else "le" if "le" in ops else "lt"
        poly, by = self.state.nf.times(self.poly, other.poly), self.state.context.by
        return Hint(self.state, poly, op, lambda: by("product", self.theorem, other.theorem))

    def plus(self, other: "Hint") -> "Hint":
        """Of two that are ≥ 0."""
        poly, by = P.plus(self.poly, other.poly), self.state.context.by
        return Hint(self.state, poly, "le", lambda: by("added", self.theorem, other.theorem))

    def scaled(self, factor: Poly) -> "Hint":
        """By what is plainly not negative or, for an equation, by anything."""
        state = self.state
        if self.op != "eq":
            return self.times(evident(state, factor))
        poly, x = state.nf.times(self.poly, factor), P.to_term(factor)
        return Hint(state, poly, "eq", lambda: state.context.by("multiple", self.theorem, x))

    def summed(self, *points: Term) -> "Hint":
        state, x = self.state, P.to_term(self.poly)
        state.nf.spend(len(points) * x.size / 10)
        for i in reversed(points):
            x = bind("sum" if i.args[0].op == "below" else "mean", i, x)
        return Hint(state, state.nf.poly(x), self.op, lambda: state.summed(self.theorem, *points))


def evident(state: State, p: Poly) -> Hint:
    return Hint(state, p, "le" if 0 in state.nf.signs(p) else "lt", lambda: None)


def by_rule(state: State, gap: Term, op: str, name: str, *arguments: Any) -> Hint:
    return Hint(state, state.nf.poly(gap), op, lambda: state.context.by(name, *arguments))


def tangent(state: State, u: Term) -> Hint:
    return by_rule(state, B.sub(B.exp(u), B.add(1, u)), "le", "tangent", u)


def hoped(state: State, gap: Term, op: str = "le") -> Hint:
    """To be shown by the whole prover, if it turns out to be of use."""
    truth = term(op, B.ZERO, gap)
    return Hint(state, state.nf.poly(gap), op, lambda: state.means.show(state, truth, 0))


@dataclass(frozen=True)
class Goal:
    """That `gap` is ≥ 0, > 0 or 0. `depth` is how many more guesses may be made on the way."""

    state: State
    gap: Term
    op: str
    depth: int

    @cached_property
    def truth(self) -> Term:
        return term(self.op, B.ZERO, self.gap)

    @cached_property
    def poly(self) -> Poly:
        return self.state.nf.primitive(self.state.nf.poly(self.gap))

    @cached_property
    def atoms(self) -> list[Term]:
        """Those within functions too, but not those within binders."""
        return outer_atoms(self.state.nf, self.poly)

    def show(self, gap: Term, cost: int = 0, op: str | None = None) -> Theorem | None:
        """A goal that takes the place of this one."""
        if cost > self.depth:
            return None
        return self.state.means.show(
            self.state, term(op or self.op, B.ZERO, gap), self.depth - cost
        )

    def by(self, *facts: Theorem) -> Theorem:
        return self.state.plainly(self.truth, *facts)


def outer_atoms(nf: Normaliser, p: Poly) -> list[Term]:
    found: dict[Term, None] = {}
    for a in P.atoms(p):
        found[a] = None
        for x in _arguments(a):
            found |= dict.fromkeys(outer_atoms(nf, nf.poly(x)))
    return list(found)


def _arguments(a: Term) -> Sequence[Term]:
    if a.op in ("add", "mul"):
        return a.args
    if a.op == "if":
        return a.args[0].args[1:] if a.args[0].op in ("le", "lt", "eq") else ()
    return a.args if a.op in ("abs", "exp", "log", "power", "function") else ()


def ratio(nf: Normaliser, a: Term, b: Term) -> Term:
    """a/b, if they are in proportion, whether or not b may be 0."""
    (c, above), (d, below) = (P.factored(nf.poly(x)) for x in (a, b))
    kept = [part for part in above if part not in below]
    lacking = [(f, -n) for f, n in below if (f, n) not in above]
    return nf.value(B.mul(c / d, *(B.power(P.to_term(f), n) for f, n in [*kept, *lacking])))


def has_binder(t: Term) -> bool:
    return any(x.op in BOUND for x in subterms(t))


def listed(nf: Normaliser, t: Term) -> Iterator[tuple[Term, list[Term]]]:
    """The indices into a short list that a normal form tests, each with its values."""
    tests = (x.args[0] for x in subterms(t) if x.op == "if" and not x.loose)
    for a in dict.fromkeys(a for x in tests if x.op == "eq" for a in P.atoms(nf.poly(x.args[1]))):
        over = ranges.range_of(nf, a)
        if over and over.op != "sign" and (found := ranges.listed(nf, over)):
            yield a, [x for x, _ in found]


def places(*terms: Term) -> Iterator[Term]:
    """The terms that are used as points: as an index, or by their shape."""
    seen, waiting = set[Term](), list(terms)
    while waiting:
        if (t := waiting.pop()) in seen:
            continue
        seen.add(t)
        if t.op in ("point", "argmax") and not t.loose:
            yield t
        if t.op == "entry" and not (i := t.args[1]).loose and i.op not in ("point", "argmax"):
            yield i
        if t.op not in ("point", "iterate"):
            waiting += t.args
