"""What a check found."""

import math
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from fractions import Fraction
from typing import Any

from drotheory.verify.language.claim import Claim
from drotheory.verify.language.margin import Margin
from drotheory.verify.language.notation import assignments, failure, plain, text


class Verdict(StrEnum):
    PROVED = "proved"
    SUPPORTED = "supported"
    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"


class Arithmetic(StrEnum):
    """How the two sides of a case were computed."""

    EXACT = "exact arithmetic"
    INTERVAL = "interval arithmetic"
    #: Only in stored records. No check gives it.
    WIDENED = "interval arithmetic, with each float taken as an interval a few ulp wide"
    BINOMIAL = "an exact binomial test on fresh samples"
    NUMERICAL = "numerical, not certified"


@dataclass(frozen=True, eq=False)
class Case:
    """Values of a claim's variables, and the two sides there."""

    values: dict[str, Any]
    left: Fraction | float
    sign: str
    right: Fraction | float
    arithmetic: Arithmetic
    #: For a sampled left side: its 95% confidence interval, and the number of samples.
    interval: tuple[float, float] | None = None
    samples: int | None = None
    #: For a relation within `v.forall`: the points at which it is taken, outermost first.
    at: tuple[Any, ...] | None = None
    #: True if the sides are those of a step or an invariant, and not of what the body returns.
    is_step: bool | None = None

    def failure(self) -> str:
        """The two sides, with the sign that really holds between them at a witness."""
        return failure(self.left, self.sign, self.right, is_step=bool(self.is_step))

    def to_dict(self) -> dict[str, Any]:
        return {key: plain(x) for key, x in vars(self).items() if x is not None}

    def __str__(self) -> str:
        points = f", and v.forall at {', then '.join(map(text, self.at))}" if self.at else ""
        return (assignments(self.values) + points).removeprefix(", and ")


class Outcome(Enum):
    """In the order in which one comparison of several speaks for the case."""

    FAILS = auto()
    UNDECIDED = auto()
    TIE = auto()
    HOLDS = auto()
    REJECTED = auto()


@dataclass(frozen=True)
class Decision:
    """How one case came out. The arithmetic of `case` says who vouches for that."""

    outcome: Outcome
    #: The case in rationals, whatever the body ran on.
    rationals: dict[str, Any] | None = None
    case: Case | None = None
    margin: Margin = Margin(math.inf, math.inf, math.inf)  # noqa: RUF009
    #: What the body raised.
    error: Exception | None = None
    #: The line at which the exact run stopped, why, and what to write instead.
    unread: str | None = None
    #: What left it undecided, if more digits would not help.
    left_open: str | None = None
    #: Whether it may fail at a point that was not tried, so that it is no part of a proof.
    is_partial: bool = False

    @property
    def fails(self) -> bool:
        return self.outcome is Outcome.FAILS


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    id: str
    statement: str
    verdict: Verdict
    evidence: str
    #: What the claim's author expects: "holds", "proved" or "refuted".
    expected: str
    domain: dict[str, str]
    seed: int
    #: How many distinct cases met the premises.
    cases: int
    #: 1 − (right − left)/max(|left|, |right|) at the tightest case: left/right, if both > 0.
    tightness: float | None = None
    tightest: Case | None = None
    #: The simplest witness, and the one where the sides are furthest apart.
    simplest: Case | None = None
    worst: Case | None = None
    #: A case that fails in floats and could not be certified either way.
    suspect: Case | None = None
    #: The best-sampled cases of a statement about a probability or an expectation.
    estimates: tuple[Case, ...] = ()
    #: The share of the cases in which the bound is no better than the trivial one.
    vacuous: float | None = None
    repair: str | None = None
    #: Whether the time limit ended the search, so that the same seed may give another result.
    cut_short: bool = False
    #: The claim that was checked, and the kernel's proof. A pickled result leaves them behind.
    claim: Claim | None = field(default=None, repr=False)
    proof: object = field(default=None, repr=False)
    #: The floats that the claim took from globals, closures and defaults, in full.
    constants: dict[str, str] = field(default_factory=dict)
    #: What stopped the proof of a claim that is supported.
    unproved: str | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {key: x for key, x in vars(self).items() if key not in ("claim", "proof")}

    @property
    def witness(self) -> dict[str, Any] | None:
        """The simplest values found that break the claim. Real numbers are Fractions."""
        return self.simplest.values if self.simplest else None

    @property
    def certified(self) -> bool:
        """Whether the kernel vouches for the verdict: a proof, or a certified witness."""
        is_exact = (
            self.simplest is not None and self.simplest.arithmetic is not Arithmetic.NUMERICAL
        )
        return self.verdict is Verdict.PROVED or (self.verdict is Verdict.REFUTED and is_exact)

    @property
    def as_expected(self) -> bool:
        holds = self.verdict in (Verdict.PROVED, Verdict.SUPPORTED)
        return holds if self.expected == "holds" else self.verdict == self.expected

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types, with rationals as "7/4"."""
        state = self.__getstate__()
        fields = {k: x.to_dict() if isinstance(x, Case) else x for k, x in state.items()}
        fields["estimates"] = [case.to_dict() for case in self.estimates]
        told = {name: getattr(self, name) for name in ("witness", "as_expected", "certified")}
        return dict(plain(fields | told))

    @property
    def obstacle(self) -> str | None:
        """If no case met the premises, the line that rejects a typical one."""
        is_empty = self.verdict is Verdict.INCONCLUSIVE and not self.cases
        return self.claim.obstacle() if self.claim and is_empty else None

    def __str__(self) -> str:
        lines = [f"{self.id}: {self.verdict} ({self.evidence})"]
        if self.simplest:
            lines.append(f"  {self.simplest} gives {self.simplest.failure()}")
        elif self.suspect:
            lines.append(f"  suspect: {self.suspect}")
        elif self.tightness is not None:
            lines.append(f"  tightness {self.tightness:.4g}")
        elif obstacle := self.obstacle:
            lines.append(f"  {obstacle}")
        return "\n".join([*lines, *([f"  not proved: {self.unproved}"] if self.unproved else [])])

    __repr__ = __str__
