"""Which cases a search has run, for the evidence and for those who compare runs."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.relations import Comparison, is_sampled

#: The places of the typical cases, and how many of the first are kept.
TYPICAL, MOST_FIRST = (4, 16, 32, 64, 256), 100


class Coverage:
    def __init__(self) -> None:
        #: A key for each distinct case that met the premises.
        self.valid: set[int] = set()
        #: How many distinct cases met the premises as they were drawn, and how many did not.
        self.met, self.missed = 0, 0
        self._is_walked = self.has_probes = False
        #: The values that each size took in the cases that met the premises.
        self.sizes: dict[str, set[int]] = {}
        self.vacuous: list[bool] = []
        self.sampled: list[tuple[Values, Comparison]] = []
        #: A few of the cases that met the premises, taken by their place alone.
        self.typical: list[Values] = []
        #: The first small cases that met the premises.
        self.first: list[Values] = []

    @property
    def is_complete(self) -> bool:
        """Whether every case of a finite domain was run, with no forall that was only probed."""
        return self._is_walked and not self.has_probes

    def note_walk(self, *, is_whole: bool) -> None:
        self._is_walked = is_whole

    def add(self, values: Values, *, is_coarse: bool) -> bool:
        """Whether it is new. Coarse cases are one if they differ by an equality's rounding."""
        parts = map(_coarse, values.values()) if is_coarse else values.values()
        known = len(self.valid)
        self.valid.add(hash(tuple(map(_fingerprint, parts))))
        return len(self.valid) > known

    def note(
        self, values: Values, entries: list[Comparison], sizes: Iterable[str], *, is_small: bool
    ) -> None:
        """What a new case said."""
        self.has_probes |= any(c.is_probe for c in entries)
        for name in sizes:
            self.sizes.setdefault(name, set()).add(values[name])
        if len(self.first) < MOST_FIRST and is_small:
            self.first.append(values)
        if len(self.valid) in TYPICAL:
            self.typical.append(values)
        if is_sampled(entries[0]):
            self.sampled.append((values, entries[0]))
        elif bounds := [c for c in entries if c.trivial is not None]:  # a step has none
            self.vacuous.append(all(c.right >= c.trivial for c in bounds))


def _coarse(value: Any) -> Any:
    is_real = isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype == float)
    return np.round(value, 11) + 0.0 if is_real else value


def _fingerprint(value: object) -> Hashable:
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        return value.tobytes()
    return value.hex() if type(value) is float else repr(value)
