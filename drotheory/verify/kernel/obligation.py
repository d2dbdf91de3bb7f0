"""What a prover is asked, what it may answer, and the proof that the kernel makes of it."""

from collections.abc import Callable, Mapping
from dataclasses import InitVar, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from drotheory.verify.kernel.numbers.facts import Clause, Fact, Polynomial, Quotient, symbols_of
from drotheory.verify.kernel.numbers.path import Definition
from drotheory.verify.language.claim import Claim

if TYPE_CHECKING:
    from drotheory.verify.kernel.formula.statement import Statement
    from drotheory.verify.kernel.logic.derivation import Derivation

Kind = TypeVar("Kind", bound=type)
#: Whoever makes a Proof gives this. Nothing outside the kernel imports it.
SEAL = object()
#: For some variables with few values, the position of one value among them.
Part = Mapping[str, int]


@dataclass(frozen=True)
class Obligation:
    """To show: no real numbers x0, x1, … meet every clause of `known`, and `goal` too."""

    known: tuple[Clause, ...]
    goal: Fact
    #: The square of each symbol that is a square root or an absolute value.
    squares: Mapping[int, Polynomial] = field(default_factory=dict)
    #: For a symbol that stands for a function's value: the function's name, and its argument.
    definitions: Mapping[int, Definition] = field(default_factory=dict)
    #: Whether this only asks if a branch can be left out, which is worth little work.
    is_fork: bool = False
    values: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def clauses(self) -> tuple[Clause, ...]:
        return (*self.known, (self.goal,))

    @cached_property
    def symbols(self) -> frozenset[int]:
        stated = (fact.symbols for clause in self.clauses for fact in clause)
        squared = map(symbols_of, self.squares.values())
        functions = (x for _, x in self.definitions.values() if isinstance(x, Quotient))
        arguments = (symbols_of(f) for x in functions for f in x)
        return frozenset(self.definitions).union(self.squares, *stated, *squared, *arguments)


class Certificate(Protocol):
    """Why an obligation holds. Only `is_shown` says whether it counts."""

    @property
    def symbols(self) -> frozenset[int]:
        """Those that it names itself. A certificate within it answers to its own obligation."""

    def shows(self, obligation: Obligation, spend: Callable[[float], None]) -> bool: ...


#: The classes of certificate that the kernel can check.
CERTIFICATES: set[type] = set()


def certificate(kind: Kind) -> Kind:
    CERTIFICATES.add(kind)
    return kind


def is_shown(
    obligation: Obligation, certificate: Certificate | None, spend: Callable[[float], None]
) -> bool:
    """The one gate. A symbol from outside the obligation could be one that a rule takes for new."""
    if certificate is None or type(certificate) not in CERTIFICATES:
        return False
    try:
        return certificate.symbols <= obligation.symbols and certificate.shows(obligation, spend)
    except Exception:  # of a malformed certificate. It must not reach a body, which might catch it
        return False


#: Returns a certificate, or nothing. It need not be sure of it.
Prover = Callable[[Obligation], Certificate | None]


@dataclass(frozen=True)
class Proof:
    """The kernel's word that a claim holds on its whole domain."""

    seal: InitVar[object]
    #: How many cases were tried, or how many combinations of sizes and choices were covered.
    parts: int
    claim: Claim
    steps: tuple[tuple[Obligation, Certificate], ...] = ()
    #: The arguments of each of the ledger's covers, and each claim that was used with its proof.
    covers: tuple[tuple[Part, int], ...] = ()
    lemmas: tuple[tuple[Claim, "Proof"], ...] = ()
    #: Of a proof from a formula: that formula, and the theorems of its branches.
    statement: "Statement | None" = None
    derivation: "Derivation | None" = None
    #: Whether a fresh reader made it with no prover at hand. Only such a proof gives a verdict.
    is_replayed: bool = False

    def __post_init__(self, seal: object) -> None:
        if seal is not SEAL:
            raise TypeError("only the kernel makes a proof")
