"""Theorems, and the few ways to make one from others.

A theorem holds wherever its suppositions do, at every value of its named points. Each records how
it was made, so that `replay` can make it again from that record alone.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.terms import TRUTH, Term, bind, term
from drotheory.verify.kernel.logic import lowering
from drotheory.verify.kernel.logic.normal import Normaliser
from drotheory.verify.kernel.logic.rules import RULES, require
from drotheory.verify.kernel.obligation import Certificate, Obligation, is_shown


@dataclass(frozen=True, eq=False)
class Theorem:
    truth: Term
    suppositions: frozenset[Term]
    #: The method of `Context` that made it, and its arguments.
    context: "Context"
    how: str
    arguments: tuple["Argument", ...]
    #: Of a `conclude` that normal forms did not settle. It is among the arguments too.
    certificate: Certificate | None = None

    @property
    def rule(self) -> str | None:
        """The name of the rule that made it, if one did."""
        return str(self.arguments[0]) if self.how == "by" else None

    @property
    def premises(self) -> list["Theorem"]:
        flat = (y for x in self.arguments for y in (x if isinstance(x, tuple) else [x]))
        return [x for x in flat if isinstance(x, Theorem)]


#: A rule's name, a term, a premise or several, or the certificate of a `conclude`.
Argument = str | Term | Theorem | tuple[Theorem, ...] | Certificate | None


class Context:
    """What normal forms may take for granted. Each step raises Unprovable if it does not follow."""

    def __init__(
        self, nf: Normaliser, parent: "Context | None" = None, last: Theorem | None = None
    ):
        self.nf, self.parent, self.last = nf, parent, last
        self.suppositions: frozenset[Term] = frozenset()
        if parent and last:
            self.suppositions = parent.suppositions | last.suppositions

    @classmethod
    def empty(cls, spend: Callable[[float], None]) -> "Context":
        return cls(Normaliser(spend))

    def knowing(self, theorem: Theorem) -> "Context":
        self._admit(theorem.truth)
        return Context(self.nf.knowing(theorem.truth), self, theorem)

    def _admit(self, *terms: Term) -> None:
        """A point of an empty range would prove anything. Other names are the normaliser's own."""
        for t in terms:
            require(type(t) is Term and not t.loose)
            for x in t.points:
                require(type(x.data) is str and x.data[0].isalpha())
                require(self.nf.is_inhabited(x.args[0]))

    def _made(
        self, truth: Term, premises: Sequence[Theorem], how: str, *arguments: Argument
    ) -> Theorem:
        require(truth.sort == TRUTH)
        self._admit(truth, *(x.truth for x in premises))
        suppositions = self.suppositions.union(*(x.suppositions for x in premises))
        return Theorem(truth, suppositions, self, how, arguments)

    def suppose(self, truth: Term) -> Theorem:
        self._admit(truth)
        require(truth.sort == TRUTH)
        return Theorem(truth, self.suppositions | {truth}, self, "suppose", (truth,))

    def discharge(self, theorem: Theorem, supposed: Term) -> Theorem:
        self._admit(supposed, theorem.truth)
        truth, rest = build.implies(supposed, theorem.truth), theorem.suppositions - {supposed}
        return Theorem(truth, self.suppositions | rest, self, "discharge", (theorem, supposed))

    def generalise(self, theorem: Theorem, x: Term) -> Theorem:
        require(not any(x in t.points for t in theorem.suppositions))
        return self._made(bind("all", x, theorem.truth), [theorem], "generalise", theorem, x)

    def by(self, name: str, *arguments: Theorem | Term) -> Theorem:
        """A rule, from its premises and then its terms."""
        rule = RULES[name]
        premises = [x for x in arguments[: rule.premises] if type(x) is Theorem]
        terms = [x for x in arguments[rule.premises :] if type(x) is Term]
        require(len(premises) + len(terms) == len(arguments))
        self._admit(*terms)
        truth = rule.apply(self.nf, *(x.truth for x in premises), *terms)
        return self._made(truth, premises, "by", name, *arguments)

    def is_plain(self, truth: Term, facts: Sequence[Theorem]) -> bool:
        """Whether its opposite is absurd by normal forms and modus ponens alone."""
        nf, known = self.nf, set[Term]()

        def holds(t: Term) -> bool:
            if t in known or nf.decide(t):
                return True
            if t.op == "le":
                return any(term(op, *t.args) in known for op in ("lt", "eq"))
            return t.op in ("and", "or") and (all if t.op == "and" else any)(map(holds, t.args))

        def fails(t: Term) -> bool:
            if t.op == "lt" and nf.truth(build.eq(*t.args)) in known:
                return True
            return holds(nf.truth(build.negated(t)))

        found = [nf.truth(t) for t in (build.negated(truth), *(x.truth for x in facts))]
        while new := {y for x in found for y in (x.args if x.op == "and" else [x])} - known:
            known |= new
            if holds(nf.truth(truth)) or any(map(fails, known)):
                return True
            choices = (x.args for x in known if x.op == "or")
            found = [build.either(*(y for y in xs if not fails(y))) for xs in choices]
        return False

    def obligation(self, truth: Term, facts: Sequence[Theorem]) -> Obligation:
        return lowering.obligation(self.nf, [x.truth for x in facts], truth)

    def conclude(
        self, truth: Term, facts: Sequence[Theorem], certificate: Certificate | None = None
    ) -> Theorem:
        found = self._made(truth, facts, "conclude", truth, tuple(facts), certificate)
        if certificate is None:
            require(self.is_plain(truth, facts))
        else:
            require(is_shown(self.obligation(truth, facts), certificate, self.nf.spend))
        return replace(found, certificate=certificate)
