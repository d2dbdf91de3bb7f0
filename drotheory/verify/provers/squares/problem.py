"""Some facts of an obligation, in integers, and the way from squares back to a certificate."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from flint import fmpq

from drotheory.verify.kernel.algebra import ONE, Identity, Summand, oriented
from drotheory.verify.kernel.numbers.facts import ANY, RING, ZERO, Fact
from drotheory.verify.provers.squares.program import Block
from drotheory.verify.provers.squares.rounding import Square
from drotheory.verify.provers.squares.symmetry import Group, Permutation, image, key
from drotheory.verify.provers.squares.terms import Terms, letter, polynomial, powers, whole


@dataclass(frozen=True)
class Given:
    """`terms` is `scale` times the polynomial that the fact makes ≥ 0, or 0."""

    fact: Fact
    terms: Terms
    scale: Any

    @classmethod
    def of(cls, fact: Fact) -> "Given":
        return cls(fact, *whole(oriented(fact)))

    @property
    def is_strict(self) -> bool:
        return 0 not in self.fact.signs


class Problem:
    """The first inequality is the goal."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self.inequalities = [Given.of(fact) for fact in facts if fact.signs != ZERO]
        self.equalities = [Given.of(fact) for fact in facts if fact.signs == ZERO]
        self.symbols = sorted({i for fact in facts for i in fact.symbols})
        #: For a symbol whose sign is known, the inequality that says so.
        self.signs = {
            i: k
            for k, given in enumerate(self.inequalities)
            for i in given.fact.symbols
            if k and given.terms.keys() == {letter(i)}
        }
        self._places = {key(x.terms): k for k, x in enumerate(self.inequalities) if k}
        self._zeros = {
            key({m: sign * c for m, c in x.terms.items()}): (x.fact, sign * x.scale)
            for x in self.equalities
            for sign in (1, -1)
        }

    @cached_property
    def group(self) -> Group:
        goal, *others = (given.terms for given in self.inequalities)
        return Group(self.symbols, [[goal], others, list(map(dict, self._zeros))])

    @cached_property
    def shuffles(self) -> list[list[int]]:
        """Where each member of the group sends each inequality."""
        return [
            [0, *(self._places[key(image(x.terms, to))] for x in self.inequalities[1:])]
            for to in self.group.members
        ]

    def factors(self, anchor: Block) -> list[Fact]:
        """Facts whose oriented polynomials multiply to a multiple of the anchor."""
        facts = [self.inequalities[k].fact for k in anchor.sources]
        for i, power in enumerate(powers(*anchor.basis[0])):
            if power and i in self.signs:
                facts += [self.inequalities[self.signs[i]].fact] * 2 * power
            elif power:
                facts += [Fact.of(RING.gen(i), ANY - ZERO)] * power
        return facts

    def doubts(self, anchor: Block) -> list[Fact]:
        """What must not be 0, if the anchor is to be positive."""
        given = (self.inequalities[k].fact for k in (*anchor.sources, *self.signs.values()))
        sure = {fact for fact in given if 0 not in fact.signs}
        return [strictly(f) for f in dict.fromkeys(self.factors(anchor)) if f not in sure]

    def identity(self, squares: Sequence[Square]) -> tuple[Identity, list[Fact]]:
        """The sum over the group, and the facts that it needs beyond those given."""
        anchors = [square for square in squares if square[0].is_anchor]
        anchor = min(anchors, key=lambda square: len(self.doubts(square[0])))
        summands: dict[Any, Summand] = {}
        multiples: dict[Fact, Any] = {}
        for square in squares:
            for summand in self._images(square, square is anchor, multiples):
                name = str(summand.base), *sorted((f.name, *f.signs) for f in summand.facts)
                weight = summand.weight + (summands[name].weight if name in summands else 0)
                summands[name] = Summand(weight, summand.base, summand.facts)
        unit = fmpq(next(iter(summands.values())).weight)
        identity = Identity(
            tuple(Summand(s.weight / unit, s.base, s.facts) for s in summands.values()),
            tuple((f / unit, fact) for fact, f in multiples.items() if not f.is_zero()),
        )
        return identity, self.doubts(anchor[0])

    def _images(
        self, square: Square, is_strict: bool, multiples: dict[Fact, Any]
    ) -> Iterator[Summand]:
        block, weight, base = square
        for n, to in enumerate(self.group.members):
            if block.is_free:
                fact, scale = self._zeros[key(image(block.factor, to))]
                factor = weight * scale * polynomial(image(base, to))
                multiples[fact] = multiples.get(fact, 0) + factor
                continue
            givens = [self.inequalities[self.shuffles[n][k]] for k in block.sources]
            scaled = math.prod((given.scale for given in givens), start=weight)
            if is_strict and n == 0:
                yield Summand(scaled, ONE, tuple(map(strictly, self.factors(block))))
            else:
                yield _summand(scaled, base, to, givens)


def _summand(weight: Any, base: Terms, to: Permutation, givens: Sequence[Given]) -> Summand:
    f = polynomial(image(base, to))
    lead = f.leading_coefficient()
    return Summand(weight * lead * lead, f / lead, tuple(given.fact for given in givens))


def strictly(fact: Fact) -> Fact:
    return Fact(fact.polynomial, fact.name, fact.signs - ZERO)
