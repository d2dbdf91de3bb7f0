"""Cases on which a misreading would show: small unequal sizes, ties, ends, and a premise's edge."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.discrete import Integers
from drotheory.verify.language.domains.laws import Laws
from drotheory.verify.language.domains.space import Space, Values
from drotheory.verify.language.errors import Rejected, Undecided

#: How far a whole number is from its simplest value, and how far one of them is now and then.
NEAR, FAR = (0, 0, 1, 1, 2, 2, 3, 4), (5, 6, 8, 11, 16, 32)
#: Real numbers stay within this of their range's least size, so that floats lose few digits.
SPAN = 3
#: The most that a law has.
ATOMS = (1, 2, 2, 2, 3, 3, 4)
HALVINGS, REDRAWS = 16, 6


class Cases:
    def __init__(self, space: Space) -> None:
        self._space, self._rng = space, np.random.default_rng(0)

    def drawn(self, tries: int) -> Iterator[Values]:
        return (case for i in range(tries) if (case := self._case(i, {})) is not None)

    def _case(self, i: int, kept: Values) -> Values | None:
        rng, names = self._rng, list(self._space.variables)
        far = names[i // 4 % len(names)] if i % 4 == 3 and names else None

        def choose(name: str, domain: Domain) -> Any:
            if name in kept:
                return kept[name]
            if isinstance(domain, Integers):
                steps = FAR if name == far else NEAR
                return self._whole(domain, steps[rng.integers(len(steps))] if i else 0)
            if isinstance(domain, Laws):
                domain = domain.with_at_most(ATOMS[rng.integers(len(ATOMS))])
            if isinstance(domain, Continuum) and i % 7 != 6:
                return self._reals(domain, is_neat=i % 3 == 1)
            return domain.sample(rng)

        with suppress(Rejected, Undecided):
            return self._space.build(choose)
        return None

    def _whole(self, domain: Integers, step: int) -> int:
        if domain.hi - domain.lo <= max(NEAR):
            step %= domain.hi - domain.lo + 1
        is_down = domain.simplest > domain.lo and self._rng.random() < 0.5
        return domain.fit(domain.simplest + (-step if is_down else step))

    def _reals(self, domain: Continuum, *, is_neat: bool) -> Any:
        """Neat numbers are few, so they tie and meet equalities, and floats hold them exactly."""
        rng, (lo, hi) = self._rng, domain.reach()
        centre = min(max(0.0, lo), hi)
        lo, hi = max(lo, centre - SPAN), min(hi, centre + SPAN)
        neat = [x for x in (lo, hi, centre, centre, -1, -0.5, 0.25, 0.5, 1, 1, 2) if lo <= x <= hi]
        if is_neat:
            x = rng.choice(rng.choice(np.array(neat, float), 3), domain.count)
        else:
            x = rng.uniform(lo, hi, domain.count)
        if isinstance(domain, Laws):
            x[domain.most :] = self._masses(domain.most, is_neat=is_neat)
            # Premises often ask for a mean of 0, which no random law has.
            x[: domain.most] -= (lo < 0 < hi and rng.random() < 0.3) * np.dot(*x.reshape(2, -1))
        return domain.scaled(x)

    def _masses(self, atoms: int, *, is_neat: bool) -> Any:
        masses = self._rng.dirichlet(np.ones(atoms))
        return self._rng.multinomial(8, masses) / 8 if is_neat else masses

    def at_an_edge(self, here: Values, is_inside: Callable[[Values], bool]) -> list[Values]:
        """Two close cases of the sizes of this one, of which just one meets the premises."""
        reals, side = self._space.continua(here), is_inside(here)
        if not reals:
            return []
        kept = {name: x for name, x in here.items() if name not in reals}
        others = [self._case(3 * i + 2, kept) for i in range(REDRAWS)]
        # A premise often bounds a variable's size, which no long random vector then meets.
        others += [self._space.fit(here | {k: d.at(0 * d.flat(here[k]))}) for k, d in reals.items()]
        there = next((x for x in others if x and is_inside(x) != side), None)
        if there is None:
            return []
        for _ in range(HALVINGS):
            halves = {k: d.at((d.flat(here[k]) + d.flat(there[k])) / 2) for k, d in reals.items()}
            middle = self._space.fit(kept | halves)
            here, there = (middle, there) if is_inside(middle) == side else (here, middle)
        return [here, there]
