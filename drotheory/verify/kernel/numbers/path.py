"""One way through a body that runs on symbols, and all that is known along it."""

from collections.abc import Hashable, Iterator
from typing import Any, Protocol

from drotheory.verify.kernel.forks import Forks
from drotheory.verify.kernel.numbers.facts import (
    ANY,
    MOST_SYMBOLS,
    NEGATIVE,
    POSITIVE,
    RING,
    Clause,
    Fact,
    Polynomial,
    Quotient,
    Signs,
    flipped,
    sign_of,
    symbols_of,
)
from drotheory.verify.kernel.numbers.real import Real
from drotheory.verify.language.errors import Unprovable

#: Ends a loop whose test never settles, such as the floor of an unbounded number.
MOST_FORKS = 400
ENDLESS = "the tests here have no end: give the variables finite ranges"
MOST_FACTORED = 200
#: A symbol is "exp", "log", "abs" or "root n" of a quotient, or the "enclosure" of a constant.
Definition = tuple[str, Quotient | Real]


class Guide(Protocol):
    def spend(self, work: float) -> None: ...

    def may_hold(self, path: "Path", fact: Fact) -> bool:
        """False only if the fact contradicts what is known."""


class Path:
    def __init__(self, guide: Guide, forks: Forks) -> None:
        self.guide, self.forks = guide, forks
        self.known: list[Clause] = []
        self.symbols = 0
        #: The claim's variables, which lend their names to symbols in an export.
        self.values: dict[str, Any] = {}
        #: Whether every point that meets what is known is a true case of the claim.
        self.is_exact = True
        self.has_ended = False
        #: One symbol for each root, logarithm and the like, by its argument.
        self.defined: dict[Hashable, Any] = {}
        #: What each such symbol is.
        self.definitions: dict[int, Definition] = {}
        #: The square of each symbol that is a square root or an absolute value.
        self.squares: dict[int, Polynomial] = {}
        self._signs: dict[str, Signs] = {}
        #: The symbols that stand for whole numbers.
        self.wholes: set[int] = set()

    def is_whole(self, f: Polynomial) -> bool:
        return self.wholes >= symbols_of(f) and all(c.q == 1 for c in f.coeffs())

    def symbol(self) -> Polynomial:
        if self.symbols == MOST_SYMBOLS:
            raise Unprovable(f"this needs more than {MOST_SYMBOLS} unknowns: take smaller sizes")
        self.symbols += 1
        return RING.gen(self.symbols - 1)

    def learn(self, *either: Fact) -> None:
        self.known.append(either)
        if len(either) == 1:
            fact = either[0]
            self._signs[fact.name] = self._signs.get(fact.name, ANY) & fact.signs

    def decide(self, f: Polynomial, signs: Signs) -> bool:
        """Whether f has one of these signs, on this path."""
        fact = self.simplified(f, signs)
        if (settled := self.settled(fact)) is not None:
            return settled

        def answers() -> list[bool]:
            if not self.guide.may_hold(self, fact):
                return [False]
            if not self.guide.may_hold(self, ~fact):
                return [True]
            return [True, False]

        answer = self.forks.choose(fact, answers)
        self.learn(fact if answer else ~fact)
        return answer

    def settled(self, fact: Fact) -> bool | None:
        """The truth of a fact, if it is plain with no solver."""
        if fact.polynomial.is_constant():
            return sign_of(fact.polynomial.leading_coefficient()) in fact.signs
        possible = self._signs.get(fact.name, ANY)
        return True if possible <= fact.signs else None if possible & fact.signs else False

    def simplified(self, f: Polynomial, signs: Signs) -> Fact:
        """The same question, without the factors whose sign is known."""
        if f.total_degree() > 1 and len(f) <= MOST_FACTORED:
            self.guide.spend(len(f))
            for factor, power in f.factor()[1]:
                fact = Fact.of(factor, POSITIVE)
                if (known := self._signs.get(fact.name)) in (POSITIVE, NEGATIVE):
                    f = f / fact.polynomial**power
                    signs = flipped(signs) if known == NEGATIVE and power % 2 else signs
        return Fact.of(f, signs)

    def sign(self, f: Polynomial) -> int:
        """The sign of f on this path, factor by factor so that later questions can use each."""
        content, factors = f.factor()
        sign = sign_of(content)
        for factor, power in factors:
            if not self.decide(factor, POSITIVE):
                sign *= (-1) ** int(power) if self.decide(factor, NEGATIVE) else 0
        return sign


def every_path(guide: Guide) -> Iterator[Path]:
    """The same code must be run on each."""
    forks = Forks(MOST_FORKS, ENDLESS)
    return (Path(guide, forks) for _ in forks)
