"""Proof by cases, which also gives lemmas: one case is the lemma, and the other is absurd."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from drotheory.verify.kernel.algebra import Spend
from drotheory.verify.kernel.numbers.facts import ANY, Fact, Signs
from drotheory.verify.kernel.obligation import Certificate, Obligation, certificate, is_shown


def possible(obligation: Obligation, fact: Fact) -> Signs:
    """The signs that the obligation's single facts leave to this fact's polynomial."""
    same = (c[0].signs for c in obligation.clauses if len(c) == 1 and c[0].name == fact.name)
    return ANY.intersection(*same)


def assuming(obligation: Obligation, *facts: Fact) -> Obligation:
    return replace(obligation, known=(*obligation.known, *((f,) for f in facts)))


@certificate
@dataclass(frozen=True)
class Cases:
    """The facts of a clause, or all the possible signs of one polynomial, each with its proof."""

    cases: tuple[tuple[Fact, Certificate], ...]

    @property
    def symbols(self) -> frozenset[int]:
        return frozenset[int]().union(*(fact.symbols for fact, _ in self.cases))

    def shows(self, obligation: Obligation, spend: Spend) -> bool:
        facts = tuple(fact for fact, _ in self.cases)
        is_whole = facts in obligation.clauses or (
            len({fact.name for fact in facts}) == 1
            and not possible(obligation, facts[0]).difference(*(fact.signs for fact in facts))
        )
        return is_whole and all(is_shown(assuming(obligation, f), e, spend) for f, e in self.cases)

    @classmethod
    def of(
        cls, facts: Sequence[Fact], prove: Callable[[Fact], Certificate | None]
    ) -> "Cases | None":
        cases = []
        for fact in facts:
            if not (certificate := prove(fact)):
                return None
            cases.append((fact, certificate))
        return cls(tuple(cases)) if cases else None
