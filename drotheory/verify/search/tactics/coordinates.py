"""A case's real numbers as one flat vector, for an optimiser to move."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.laws import Laws
from drotheory.verify.language.domains.space import Space, Values

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

#: How many powers of e a logarithmic chart may shrink an entry by.
DEPTH = 120


@dataclass
class _Part:
    """The entries of one variable that move: origin + unit × u, or origin + unit × exp(u)."""

    name: str
    entries: Floats
    moving: Indices
    origin: Floats | float
    unit: Floats | float
    span: slice


def boxes(space: Space, values: Values, names: Collection[str]) -> dict[str, Continuum]:
    """The domains of those of these variables that are real and have room to move."""
    domains = {name: space.domain(name, values) for name in names}
    return {
        k: d for k, d in domains.items() if isinstance(d, Continuum) and d.count and d.lo != d.hi
    }


def lengths(domain: Continuum, value: Any) -> NDArray[Any]:
    """The coordinates that have a unit, which a law's masses do not."""
    x = np.ravel(domain.coordinates(value))
    return x[: domain.most] if isinstance(domain, Laws) else x


def stretched(domain: Continuum, value: Any, factor: Any) -> Any:
    x = np.array(domain.coordinates(value), dtype=float if isinstance(factor, float) else object)
    x.reshape(-1)[: lengths(domain, value).size] *= factor
    return domain.at(x[()])


class Chart:
    """Each variable in units of its own size, or each entry by the logarithm of its size.

    `held` gives the flat indices of the entries that keep their values.
    """

    def __init__(
        self,
        space: Space,
        values: Values,
        free: Collection[str],
        held: Mapping[str, Collection[int]] | None = None,
        is_log: bool = False,
    ) -> None:
        self._space, self._values, self._is_log = space, values, is_log
        self._parts: list[_Part] = []
        self.start, self.bounds = np.zeros(0), np.zeros((0, 2))
        self._domains = boxes(space, values, free)
        for name, box in self._domains.items():
            x = box.flat(values[name])
            moving = np.delete(np.arange(x.size), list((held or {}).get(name, ())))
            (self._add_logarithms if is_log else self._add)(name, x, moving, *box.reach())

    def _add(self, name: str, x: Floats, moving: Indices, lo: float, hi: float) -> None:
        unit = min(float(np.abs(x).max()), hi - lo) or min(hi - lo, 1.0) or 1.0
        bounds = np.tile((lo / unit, hi / unit), (moving.size, 1))
        self._append(
            _Part(name, x, moving, 0.0, unit, self._next(moving)), x[moving] / unit, bounds
        )

    def _add_logarithms(self, name: str, x: Floats, moving: Indices, lo: float, hi: float) -> None:
        """Sizes are measured from the nearer end, or from 0 if that is nearly as near."""
        ends = np.where(x - lo <= hi - x, lo, hi)
        origin = np.where(1000 * np.abs(x - ends) < np.abs(x), ends, 0.0)
        moving = moving[x[moving] != origin[moving]]
        origin, unit = origin[moving], (x - origin)[moving]
        ratios = np.sort([(lo - origin) / unit, (hi - origin) / unit], axis=0)
        bounds = np.log(np.clip(ratios.T, np.exp(-DEPTH), np.exp(DEPTH)))
        part = _Part(name, x, moving, origin, unit, self._next(moving))
        self._append(part, np.zeros(moving.size), bounds)

    def _next(self, moving: Indices) -> slice:
        return slice(self.start.size, self.start.size + moving.size)

    def _append(self, part: _Part, start: Floats, bounds: Floats) -> None:
        self._parts.append(part)
        self.bounds = np.vstack([self.bounds, bounds])
        # Rounding may leave the start just outside, of which SciPy warns.
        self.start = np.append(self.start, start).clip(*self.bounds.T)

    def values(self, u: Floats) -> Values:
        moved, u = dict(self._values), np.exp(u) if self._is_log else u
        for part in self._parts:
            x = part.unit * u[part.span]
            if self._is_log:
                x += part.origin
            if x.size < part.entries.size:
                x, some = part.entries.copy(), x
                x[part.moving] = some
            domain = self._domains[part.name]
            moved[part.name] = domain.at(x if domain.shape else x.item())
        return self._space.fit(moved)
