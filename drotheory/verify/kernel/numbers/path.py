"""One way through a body that runs on symbols, and all that is known along it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from drotheory.verify.kernel.numbers.facts import (
    ANY,
    MOST_SYMBOLS,
    NEGATIVE,
    POSITIVE,
    RING,
    Clause,
    Fact,
    Polynomial,
    Signs,
    flipped,
    sign_of,
    symbols_of,
)
from drotheory.verify.language.errors import Rejected, Unprovable

T = TypeVar("T")

#: Ends a loop whose test never settles, such as the floor of an unbounded number.
MOST_FORKS = 400
MOST_FACTORED = 200


class Guide(Protocol):
    def spend(self, work: float) -> None: ...

    def may_hold(self, path: "Path", fact: Fact) -> bool:
        """False only if the fact contradicts what is known."""


@dataclass
class Fork:
    question: Hashable
    #: The answers still to be followed. The first is the present one.
    answers: list[Any]


def advance(forks: list[Fork]) -> bool:
    """Turn the forks of one path into those of the next, depth first. False after the last."""
    while forks and len(forks[-1].answers) <= 1:
        forks.pop()
    if forks:
        del forks[-1].answers[0]
    return bool(forks)


class Path:
    """Follows `forks` as far as they go, and adds to them after that."""

    def __init__(self, guide: Guide, forks: list[Fork]) -> None:
        self.guide = guide
        self._forks, self._passed = forks, 0
        self.known: list[Clause] = []
        self.symbols = 0
        #: The claim's variables, which lend their names to symbols in an export.
        self.values: dict[str, Any] = {}
        #: Whether every point that meets what is known is a true case of the claim.
        self.is_exact = True
        self.has_ended = False
        #: One symbol for each root, logarithm and the like, by its argument.
        self.defined: dict[Hashable, Any] = {}
        #: What each such symbol is: the function's name, and its argument.
        self.definitions: dict[int, tuple[str, Any]] = {}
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

    def choose(self, question: Hashable, answers: Callable[[], list[T]]) -> T:
        """One of the answers. Later paths take the others."""
        if self._passed == len(self._forks):
            if self._passed == MOST_FORKS:
                raise Unprovable("the tests here have no end: give the variables finite ranges")
            self._forks.append(Fork(question, answers()))
        fork = self._forks[self._passed]
        self._passed += 1
        if fork.question != question:
            raise Unprovable("the body does not run the same way twice: is it random?")
        if not fork.answers:
            raise Rejected
        answer: T = fork.answers[0]
        return answer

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

        answer = self.choose(fact, answers)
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
