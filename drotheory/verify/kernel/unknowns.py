"""The values that a proof gives to a claim's variables."""

from collections.abc import Sequence
from typing import Any, TypeVar

from drotheory.verify.kernel.numbers.expression import Expression, expression, symbol
from drotheory.verify.kernel.numbers.facts import NONNEGATIVE
from drotheory.verify.kernel.numbers.path import Path
from drotheory.verify.kernel.numbers.real import is_infinite
from drotheory.verify.kernel.numbers.run import current
from drotheory.verify.kernel.obligation import Part
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.errors import Rejected

T = TypeVar("T")


class Unknowns:
    """Gives a domain what it needs to stand, over all paths, for every member."""

    def __init__(self, path: Path, part: Part, most_members: int, covered: list[Part]) -> None:
        self.path, self._part, self._most, self._covered = path, part, most_members, covered
        self.taken: dict[str, int] = {}
        self._name = ""

    def pick(self, name: str, domain: Domain) -> object:
        self._name = name
        return domain.generic(self)

    def real(self, lo: object, hi: object, x: object = None) -> Expression:
        x = symbol(self.path) if x is None else expression(x, self.path)
        for end, side in ((lo, -1), (hi, 1)):
            if not is_infinite(end):
                self.path.learn((side * (end - x)).has(NONNEGATIVE))
        return x

    def whole(self, lo: object, hi: Any) -> int | Expression:
        if type(lo) is int and self._name in self._part:
            n = lo + self._take(self._part[self._name])
            if not n <= hi:
                raise Rejected
            return n
        if type(lo) is int is type(hi) and hi - lo < self._most:
            return self.one_of(range(lo, hi + 1))
        self.path.is_exact = False  # a proof for the reals between covers more than was claimed
        return self._whole_symbol(lo, hi)

    def _whole_symbol(self, lo: object, hi: object) -> Expression:
        run = current.get()
        run.has_wholes = run.has_arrays = True  # it may be the length of one
        self.path.wholes.add(self.path.symbols)
        return self.real(lo, hi)

    def one_of(self, options: Sequence[T]) -> T:
        if (i := self._part.get(self._name)) is None:
            i = self.path.forks.choose((self._name, len(options)), lambda: range(len(options)))
        return options[self._take(i)]

    def _take(self, i: int) -> int:
        self.taken[self._name] = i
        if any(part.items() <= self.taken.items() for part in self._covered):
            raise Rejected
        return i
