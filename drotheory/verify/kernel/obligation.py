"""What a prover is asked, what it may answer, and the proof that the kernel makes of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from drotheory.verify.kernel.numbers.facts import Clause, Fact, Polynomial

if TYPE_CHECKING:
    from drotheory.verify.kernel.formula.statement import Statement
    from drotheory.verify.kernel.logic.derivation import Derivation


@dataclass(frozen=True)
class Obligation:
    """To show: no real numbers x0, x1, … meet every clause of `known`, and `goal` too."""

    known: tuple[Clause, ...]
    goal: Fact
    #: The square of each symbol that is a square root or an absolute value.
    squares: Mapping[int, Polynomial] = field(default_factory=dict)
    #: For a symbol that stands for a function's value: the function's name, and its argument.
    definitions: Mapping[int, tuple[str, Any]] = field(default_factory=dict)
    #: Whether this only asks if a branch can be left out, which is worth little work.
    is_fork: bool = False
    values: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def clauses(self) -> tuple[Clause, ...]:
        return (*self.known, (self.goal,))


class Evidence(Protocol):
    """A certificate. The ledger accepts only the classes that the kernel defines."""

    def shows(self, obligation: Obligation, spend: Callable[[float], None]) -> bool: ...


def is_shown(
    obligation: Obligation, evidence: Evidence | None, spend: Callable[[float], None]
) -> bool:
    """For a certificate within another."""
    is_ours = type(evidence).__module__.startswith(f"{__package__}.")
    return is_ours and evidence is not None and evidence.shows(obligation, spend)


#: Returns a certificate, or nothing. It need not be sure of it.
Prover = Callable[[Obligation], Evidence | None]


@dataclass(frozen=True)
class Proof:
    """The kernel's word that a claim holds on its whole domain."""

    #: How many cases were tried, or how many combinations of sizes and choices were covered.
    parts: int
    steps: tuple[tuple[Obligation, Evidence], ...] = ()
    claim: object = None
    #: The arguments of each of the ledger's covers, and each claim that was used with its proof.
    covers: tuple[tuple[Any, ...], ...] = ()
    lemmas: tuple[tuple[Any, "Proof"], ...] = ()
    #: Of a proof from a formula: that formula, and the theorems of its branches.
    statement: "Statement | None" = None
    derivation: "Derivation | None" = None
