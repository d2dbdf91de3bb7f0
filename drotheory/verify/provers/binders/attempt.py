"""One attempt to prove a claim from its formula, and how to word what came of it."""

import math
from collections.abc import Callable
from contextlib import suppress

from drotheory.verify.kernel.formula.statement import Line, Role, Statement
from drotheory.verify.kernel.formula.terms import Term, subterms
from drotheory.verify.kernel.logic.derivation import Derivation, theorems
from drotheory.verify.kernel.logic.ranges import MOST_LISTED
from drotheory.verify.kernel.logic.rules import RULES
from drotheory.verify.kernel.obligation import Proof
from drotheory.verify.kernel.reader.formula.reading import statement_of
from drotheory.verify.kernel.recheck import recheck
from drotheory.verify.kernel.stored import written_derivation
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.discrete import Integers
from drotheory.verify.language.errors import NoFormula, Spent, Unprovable
from drotheory.verify.provers.binders.ground import Ground
from drotheory.verify.provers.binders.lines import Lines
from drotheory.verify.provers.by_z3 import ByZ3
from drotheory.verify.provers.work import Work

#: So many combinations of sizes are quicker to go through one by one.
FEW_SIZES = 5
_STOPS = {
    Role.DEFINED: "no prover shows that this is defined: say what is needed with v.assume",
    Role.STEP: "no prover shows this step: split it into smaller ones with v.step",
    Role.GOAL: "no prover shows this: state steps to it with v.step, or cite a claim with v.use",
}


class ByFormula:
    def __init__(self, claim: Claim, prove_lemma: Callable[[Claim], Proof | None]) -> None:
        self._claim, self._prove_lemma = claim, prove_lemma
        self._statement: Statement | None = None
        self._lemmas: dict[Claim, Proof | None] = {}
        self._proof: Proof | None = None
        #: What stopped the reading or the proof.
        self.stop: str | None = None
        try:
            self._statement = statement_of(claim)
        except NoFormula as stop:
            self.stop = str(stop)
        branches = self._statement.branches if self._statement else ()
        self._lines = [line for branch in branches for line in branch.lines]
        self._terms = list(subterms(*(line.truth for line in self._lines)))

    @property
    def is_read(self) -> bool:
        return self._statement is not None

    @property
    def has_sizes(self) -> bool:
        """Whether a range is one that no run on symbols could go through."""
        return any(map(_is_open, self._terms))

    @property
    def has_long_sums(self) -> bool:
        """Of a fixed length, but too long to write out."""
        lengths = (t.args[0] for t in self._terms if t.op == "below")
        return any(n.op == "number" and n.value > MOST_LISTED for n in lengths)

    @property
    def has_few_sizes(self) -> bool:
        sizes = [d for d in self._claim.variables.values() if isinstance(d, Integers)]
        is_listed = all(t.op not in ("points", "hull", "iid", "subsets") for t in self._terms)
        return is_listed and math.prod(d.hi - d.lo + 1 for d in sizes) <= FEW_SIZES

    @property
    def has_hints(self) -> bool:
        return any(line.role in (Role.LEMMA, Role.STEP) for line in self._lines)

    @property
    def steps(self) -> int:
        return sum(line.role is Role.STEP for line in self._lines)

    def prove(self, work: Work, z3: ByZ3) -> Proof | None:
        assert self._statement
        ground, found = Ground(work, z3), []
        for branch in self._statement.branches:
            lines, shown = None, None
            with suppress(Spent, Unprovable):
                lines = Lines(self._statement, branch, work, ground)
                shown = lines.prove(self._is_proved)
            if shown is None:
                self.stop = self._stopped(lines.open if lines else None, work)
                return None
            found.append(shown)
        self._proof = self._replayed(found, work)
        return self._proof

    def _is_proved(self, lemma: Claim) -> bool:
        if lemma not in self._lemmas:
            self._lemmas[lemma] = self._prove_lemma(lemma)
        return self._lemmas[lemma] is not None

    def _replayed(self, found: Derivation, work: Work) -> Proof | None:
        lemmas = [(claim, proof) for claim, proof in self._lemmas.items() if proof]
        try:
            return recheck(self._claim, written_derivation(found, lemmas), work.deadline)
        except Spent:
            work.ran_out_of_time = True
        except ValueError as error:
            self.stop = f"a proof was found, but {error}"
        return None

    def _stopped(self, line: Line | None, work: Work) -> str:
        reason = _STOPS[line.role] if line else "the provers cannot take in its premises"
        if unproved := [claim.id for claim, proof in self._lemmas.items() if not proof]:
            reason += f"; {', '.join(unproved)}, which it uses, is not proved"
        for claim, why in self._statement.unused.items() if self._statement else ():
            reason += f"; {claim.id} could not be used ({why})"
        if work.left < 0:
            reason += "; `effort` multiplies their work"
        return f"{(line and line.place) or self._claim.place}: {reason}"

    @property
    def method(self) -> str:
        if "induction" not in _rules(self._proof, deep=False):
            has_law = any(t.op == "mean" for t in self._terms)
            return "by expectations over any law" if has_law else "by sums over any entry"
        has_loop = any(t.op == "iterate" for t in self._terms)
        return "by its invariants" if has_loop else "by induction"

    @property
    def cited(self) -> str:
        """What the proof rests on: finite laws, and textbook theorems, those of its lemmas too."""
        reasons = [RULES[name].reason for name in _rules(self._proof) if RULES[name].is_cited]
        has_laws = any(t.op == "weighted" and t.args[0].op != "number" for t in self._terms)
        support = "; laws have finite support" * has_laws
        return support + "".join(f"; it takes as a rule that {reason}" for reason in reasons)


def _is_open(t: Term) -> bool:
    if t.op in ("below", "weighted"):
        return t.op == "weighted" or t.args[0].op != "number"
    return t.op in ("points", "hull", "iid", "subsets", "reals", "integers")


def _rules(proof: Proof | None, *, deep: bool = True) -> list[str]:
    steps = theorems(proof.derivation) if proof and proof.derivation else []
    names = {step.rule for step in steps if step.rule}
    return sorted(names.union(*(_rules(p) for _, p in proof.lemmas if deep)) if proof else names)
