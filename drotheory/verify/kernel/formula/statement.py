"""What the reader makes of a claim: its variables, and the lines of each way through its body."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from drotheory.verify.kernel.formula.build import TRUE, both, implies
from drotheory.verify.kernel.formula.terms import Term
from drotheory.verify.language.blame import Place
from drotheory.verify.language.claim import Claim


class Role(StrEnum):
    #: A variable lies in its domain.
    DOMAIN = "domain"
    #: What a domain says of its own sets and functions, such as that weights sum to 1.
    AXIOM = "axiom"
    #: From `v.assume`, or the test of an `if`.
    PREMISE = "premise"
    #: Another claim at some values, from `v.use`. It counts once that claim is proved.
    LEMMA = "lemma"
    #: A quotient, root, logarithm, index or law has a meaning.
    DEFINED = "defined"
    #: From `v.step`, and a loop's invariants.
    STEP = "step"
    GOAL = "goal"


GIVEN = frozenset({Role.DOMAIN, Role.AXIOM, Role.PREMISE})
SHOWN = frozenset({Role.DEFINED, Role.STEP, Role.GOAL})


@dataclass(frozen=True)
class Line:
    role: Role
    truth: Term
    place: Place | None = None
    #: The claim of a lemma, and the name of the variable of a domain.
    source: Claim | str | None = None


@dataclass(frozen=True)
class Branch:
    """Each line to be shown follows from the given ones that come before it."""

    lines: tuple[Line, ...]
    #: The option that each variable of `choices` has here.
    choices: Mapping[str, Any] = field(default_factory=dict)
    #: Each other variable's terms, by the attribute of its value that gives one: "" for itself.
    variables: Mapping[str, Mapping[str, Term]] = field(default_factory=dict)
    #: The lengths of each variable of numbers, for printing. No proof reads them.
    shapes: Mapping[Term, tuple[Term, ...]] = field(default_factory=dict)

    @property
    def truth(self) -> Term:
        whole = TRUE
        for line in reversed(self.lines):
            if line.role is not Role.LEMMA:
                whole = (implies if line.role in GIVEN else both)(line.truth, whole)
        return whole

    def terms(self, values: Mapping[str, object]) -> Iterator[tuple[Term, Any]]:
        """What each variable of the formula holds, in a case of the claim."""
        for name, parts in self.variables.items():
            for attribute, x in parts.items():
                yield x, getattr(values[name], attribute) if attribute else values[name]


@dataclass(frozen=True)
class Statement:
    """The claim holds if every branch does, for all values of its variables."""

    claim: Claim
    branches: tuple[Branch, ...]
    #: What the name in an `apply` means. Proofs know of it only what the axioms say.
    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    #: Why a claim that was given to `v.use` gave no line.
    unused: Mapping[Claim, str] = field(default_factory=dict)
