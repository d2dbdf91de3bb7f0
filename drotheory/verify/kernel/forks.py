"""Going down every path through some code, by running it again for each."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeVar

from drotheory.verify.language.errors import Rejected, Unprovable

T = TypeVar("T")
STRAYED = "the body does not run the same way twice: take out what is random, or what it remembers"


class _Fork(NamedTuple):
    question: Hashable
    answers: Sequence[Any]
    #: The position of the present answer. Those before it have been followed.
    taken: int = 0


@dataclass
class Forks:
    """Iterating turns to each path, depth first. Until then, each fork gives its first answer."""

    #: A path with more forks raises `error(too_many)`.
    most: float = math.inf
    too_many: str = ""
    error: Callable[[str], BaseException] = Unprovable
    _asked: list[_Fork] = field(default_factory=list)
    _passed: int = 0

    def __iter__(self) -> Iterator[None]:
        asked = self._asked
        while True:
            yield
            while asked and asked[-1].taken + 1 >= len(asked[-1].answers):
                asked.pop()
            if not asked:
                return
            asked[-1], self._passed = asked[-1]._replace(taken=asked[-1].taken + 1), 0

    def choose(self, question: Hashable, answers: Callable[[], Sequence[T]]) -> T:
        """One of the answers. Later paths take the others, and must ask the same up to here."""
        if self.is_at_its_end:
            if self._passed == self.most:
                raise self.error(self.too_many)
            self._asked.append(_Fork(question, answers()))
        fork = self._asked[self._passed]
        if fork.question != question:
            raise self.error(STRAYED)
        self._passed += 1
        if not fork.answers:
            raise Rejected
        answer: T = fork.answers[fork.taken]
        return answer

    @property
    def is_at_its_end(self) -> bool:
        """Whether this run has passed every fork that is known to lie on its path."""
        return self._passed == len(self._asked)

    def again(self) -> Self:
        """For another run down the present path."""
        return replace(self, _asked=list(self._asked), _passed=0)
