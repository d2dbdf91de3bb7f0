"""Every function of the outcomes of a law, as a table."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drotheory.verify.language.domains.base import Domain, maybe_empty
from drotheory.verify.language.domains.box import Box
from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.ends import given
from drotheory.verify.language.errors import TooManyOutcomes
from drotheory.verify.language.laws import Law, check_is_law
from drotheory.verify.language.notation import parsed, text

MOST_ROWS = 1024


class Table:
    """`values[j]` is its value at the outcome `S.atoms[j]`. Equal outcomes share the first."""

    def __init__(self, S: Law, rows: Mapping[tuple[Any, ...], int], values: NDArray[Any]) -> None:
        self.S, self.rows, self.values = S, rows, values

    def table(self, point: Any) -> Any:
        """What a formula holds for it."""
        return self(self.S.at(point))

    def __call__(self, outcome: Any) -> Any:
        row = self.rows.get(tuple(np.ravel(outcome).tolist()))
        if row is None:
            raise ValueError(f"{text(outcome)} is not an outcome of the law given to v.functions")
        return self.values.item(row)

    @property
    def _written(self) -> dict[str, Any]:
        return {"call": "table", "arguments": self.values.tolist()}

    def __repr__(self) -> str:
        return text(self)


class Tables(Continuum):
    def __init__(self, S: Law, lo: Any, hi: Any) -> None:
        if S.count() > MOST_ROWS or S.width > MOST_ROWS:
            raise TooManyOutcomes(f"v.functions is searched on up to {MOST_ROWS:,} outcomes")
        self.S, self._box = S, Box((S.count(),), lo, hi)
        super().__init__((S.count(),), lo, hi)

    @cached_property
    def _outcomes(self) -> NDArray[Any]:
        return np.array(list(self.S.outcomes())).reshape(self.count, self.S.width)

    @cached_property
    def _rows(self) -> dict[tuple[Any, ...], int]:
        return {tuple(row): j for j, row in reversed(list(enumerate(self._outcomes.tolist())))}

    def coordinates(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return parsed(value.get("arguments"))
        return value.values if isinstance(value, Table) else value

    def sample(self, rng: np.random.Generator) -> Any:
        """Half are a sum or a maximum over the draws, since few tables vary as little as these."""
        if rng.random() < 0.5 or not self.S.width:
            return super().sample(rng)
        levels, places = np.unique(self._outcomes, return_inverse=True)
        scores = rng.permutation(np.linspace(0, 1, len(levels)))[places.reshape(self.count, -1)]
        x = scores.mean(axis=1) if rng.random() < 0.8 else scores.max(axis=1)
        lo, hi = self.reach()
        start = min(max(0.0, lo), max(hi - 1, lo))
        return self.fit(start + x * min(hi - start, self.S.width if rng.random() < 0.5 else 1))

    def fit(self, value: Any) -> Table:
        return Table(self.S, self._rows, self._box.fit(self.coordinates(value)))

    def rational(self, value: Any) -> Table:
        # In an exact run, the atom 0.1 of a law that was made before it is 1/10.
        rows = self._rows | {tuple(map(given, row)): j for row, j in self._rows.items()}
        return Table(self.S, rows, self._box.rational(self.coordinates(value)))

    def __repr__(self) -> str:
        return f"functions({self.S!r}, {self.lo}, {self.hi})"


@maybe_empty
def functions(S: Law, lo: Any = -math.inf, hi: Any = math.inf) -> Domain:
    """Every function from the outcomes of the law `S` to the numbers from `lo` to `hi`.

    A member is called on an outcome, such as a sample. A witness lists its values at `S.atoms`.
    """
    check_is_law(S, "functions")
    return Tables(S, lo, hi)
