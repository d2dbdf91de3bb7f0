"""One function of a class, as a body sees it in an exact run."""

from typing import Any

import numpy as np

from drotheory.verify.kernel.numbers.real import is_infinite, real
from drotheory.verify.kernel.numbers.run import Unread, current
from drotheory.verify.kernel.reader.arithmetic import array
from drotheory.verify.kernel.reader.objects import Sealed
from drotheory.verify.language.domains.interpolant import Interpolant

_reals = np.frompyfunc(real, 1, 1)


class Member(Sealed):
    public = ("grad", "argmin")
    what = "a function of a class"

    def __init__(self, f: Interpolant) -> None:
        if f.points.dtype != object:
            raise Unread("this function was made in floats")
        L = f.L if is_infinite(f.L) else real(f.L)
        self._f = Interpolant(real(f.mu), L, *map(_reals, (f.points, f.values, f.gradients)))
        self._known: dict[Any, Any] = {}

    def _at(self, x: object) -> tuple[Any, Any]:
        current.get().step()
        x = np.asarray(_reals(array(x)))
        key = (x.shape, *(entry.key for entry in x.flat))
        if key not in self._known:  # x is kept, since an enclosure's key is its identity
            self._known[key] = (self._f.at(x), x)
        return self._known[key][0]  # type: ignore[no-any-return]

    def __call__(self, x: object) -> Any:
        return self._at(x)[0]

    def grad(self, x: object) -> np.ndarray:
        return array(self._at(x)[1].tolist())

    @property
    def argmin(self) -> np.ndarray:
        return array(self._f.argmin.tolist())
