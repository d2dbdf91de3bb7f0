"""Every law on finitely many points of a range."""

import copy
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, Self

import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray

from drotheory.verify.language.domains import patterns
from drotheory.verify.language.domains.base import Domain, Variable, maybe_empty
from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.ends import check_ends, given, rational_range
from drotheory.verify.language.errors import Undecided
from drotheory.verify.language.laws import Atoms
from drotheory.verify.language.notation import Declaration, parsed

#: The search tries laws of up to this many atoms. A witness that is given may have more.
MOST_ATOMS = 5
Floats = NDArray[np.float64]


class Laws(Continuum):
    """The coordinates are `most` atoms, and then their masses. Spare atoms have mass 0.

    A member has its atoms in order, each once, and none of mass 0.
    """

    def __init__(self, lo: Any, hi: Any) -> None:
        check_ends(lo, hi)
        self.most = MOST_ATOMS
        super().__init__((2 * self.most,), lo, hi)

    def with_at_most(self, atoms: int) -> Self:
        """The same set, of which the search tries only the laws of so few atoms."""
        fewer = copy.copy(self)
        fewer.most, fewer.shape, fewer.count = atoms, (2 * atoms,), 2 * atoms
        return fewer

    def reach(self) -> tuple[float, float]:
        return min(self._reach[0], 0.0), max(self._reach[1], 1.0)

    def coordinates(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.shape == self.shape:
            return value
        pairs = _pairs(value)
        if len(pairs) > self.most:
            pairs = sorted(sorted(pairs, key=lambda pair: -pair[1])[: self.most])
        pairs += [(pairs[0][0], 0 * pairs[0][1])] * (self.most - len(pairs))
        return np.array(pairs).T.ravel()

    def strategy(self) -> st.SearchStrategy[Any]:
        pairs = st.tuples(st.floats(*self._reach), st.floats(0, 1))
        drawn = st.lists(pairs, min_size=1, max_size=self.most)
        return drawn.map(lambda pairs: self._of(*np.array(pairs).T))

    def sample(self, rng: np.random.Generator) -> Atoms:
        """Most have two atoms, as extreme laws do. One of them is often rare."""
        k = min((1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 5)[int(12 * rng.random())], self.most)
        (lo, hi), kind = self._reach, rng.random()
        atoms = patterns.sample(k, lo, hi, rng)
        if k > 1 and (rng.random() < 0.35 or len(set(atoms)) == 1):
            centre = min(max(0.0, lo), hi)
            near = (max(lo, centre - 1), min(hi, centre + 1))
            atoms[:2] = (lo, hi) if hi - lo < 1e5 else near
        masses = np.ones(k) if kind < 0.2 else rng.exponential(size=k)
        if kind > 0.55:
            masses *= 10 ** (-(2, 3, 8)[int(3 * rng.random())] * rng.random(k))
        return self._of(atoms, masses)

    def step(self, value: Any, rng: np.random.Generator, keep_sum: bool = False) -> Any:
        """Move the atoms or the masses, add an atom, or drop one."""
        (atoms, masses), kind = np.array(_pairs(value), dtype=float).T, rng.random()
        i = int(len(atoms) * rng.random())
        if kind < 0.05:
            return self.sample(rng)
        if kind < 0.15 and len(atoms) < self.most:
            atoms = np.append(atoms, patterns.sample(1, *self._reach, rng))
            masses = np.append(masses, 10 ** (-4 * rng.random() ** 2))
        elif kind < 0.22:
            masses[i] = 0
        elif kind < 0.55:
            atoms = patterns.step(atoms, *self._reach, rng, keep_sum=False)
        else:
            masses[i] *= np.exp(rng.standard_normal() * 10 ** (0.5 - 4 * rng.random() ** 2))
        return self._of(atoms, masses)

    def _of(self, atoms: Floats, weights: Floats) -> Atoms:
        return self.fit(np.concatenate([atoms, weights / (weights.sum() or 1.0)]))

    def fit(self, value: Any) -> Atoms:
        pairs = [(float(x), float(mass)) for x, mass in _pairs(value)]
        atoms, masses = _as_law(pairs, *self._reach, 1e-15)
        return Atoms(np.array(atoms, dtype=float), np.array(masses, dtype=float))

    def rational(self, value: Any) -> Atoms:
        lo, hi = rational_range(self.lo, self.hi)
        if lo > hi:
            raise Undecided
        pairs = [(Fraction(x), Fraction(mass)) for x, mass in _pairs(value)]
        atoms, masses = ([*map(Fraction, x)] for x in _as_law(pairs, lo, hi, 0))
        return Atoms(np.array(atoms, dtype=object), np.array(masses, dtype=object))

    def contains(self, value: Any) -> bool:
        atoms = getattr(value, "atoms", None)
        if not isinstance(atoms, np.ndarray) or atoms.ndim != 1:
            return False
        return all(given(self.lo) <= x <= given(self.hi) for x in atoms)

    def symbolic(self, variable: Variable) -> Any:
        return variable.law(self.lo, self.hi)

    def declaration(self) -> Declaration:
        return laws, (self.lo, self.hi)

    def __repr__(self) -> str:
        return f"laws({self.lo}, {self.hi})"


def _pairs(value: Any) -> list[tuple[Any, Any]]:
    """The atoms and masses of a law, its record or its coordinates. Anything else is one atom."""
    record = getattr(value, "_written", value)
    try:
        if isinstance(record, Mapping) and record["call"] == "law":
            atoms, *rest = parsed(record["arguments"])
            masses = rest[0] if rest else [Fraction(1, len(atoms))] * len(atoms)
        else:
            atoms, masses = np.reshape(value, (2, -1)).tolist()
        pairs = list(zip(atoms, masses, strict=True))
        if pairs and all(abs(x) + abs(mass) < np.inf for x, mass in pairs):
            return pairs
    except (LookupError, TypeError, ValueError):
        pass
    return [(0, 1)]


def _as_law(pairs: list[tuple[Any, Any]], lo: Any, hi: Any, rounding: float) -> tuple[Any, Any]:
    merged: dict[Any, Any] = {}
    for x, mass in pairs:
        if mass > 0:
            x = min(max(x, lo), hi) + 0  # which makes 0.0 of −0.0
            merged[x] = merged.get(x, 0) + mass
    if len(merged) < 2:
        return list(merged or [min(max(pairs[0][0], lo), hi)]), [1]
    atoms = sorted(merged)
    masses = [merged[x] for x in atoms]
    # The heaviest takes up the difference, so that neat masses stay neat and rare ones rare.
    if abs((total := sum(masses)) - 1) > rounding:
        heaviest = masses.index(max(masses))
        if masses[heaviest] > total - 1:
            masses[heaviest] -= total - 1
        else:
            masses = [mass / total for mass in masses]
    return atoms, masses


@maybe_empty
def laws(lo: Any, hi: Any) -> Domain:
    """Every law on finitely many points from `lo` to `hi`. Either end may be infinite.

    A member X is for `v.E`, `v.Pr`, `v.iid` and `v.forall`, and has `X.atoms` and `X.masses`.
    """
    return Laws(lo, hi)
