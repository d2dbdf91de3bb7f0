"""The reader's run of a case, with each number widened to whatever floats could make of it."""

from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from flint import arb, fmpq

from drotheory.verify.kernel.numbers.real import Real, enclosure, real
from drotheory.verify.kernel.numbers.run import Run
from drotheory.verify.kernel.reader import hooks
from drotheory.verify.kernel.reader.arithmetic import TRUTHS, array, lifted
from drotheory.verify.kernel.reader.objects import Known
from drotheory.verify.kernel.reader.reading import Reader
from drotheory.verify.kernel.reader.world import World
from drotheory.verify.language.domains.interpolant import Interpolant
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.errors import Rejected, Undecided, Unprovable
from drotheory.verify.language.relations import Comparison

#: Thirteen bits short of a float, which leaves room for another order of summation.
BITS = 40
#: Floats add and multiply binary fractions of this many bits without rounding.
SHORT = 24
#: A smaller number may underflow, if only in its square.
TINY, HUGE = 1e-150, 1e290
#: A longer integer may overflow in NumPy, or be rounded where it meets a float.
WIDEST_INTEGER = 32
#: These round even where their arguments and their value are short. So do SciPy and linear algebra.
_ROUNDING = "log log2 log10 cbrt gamma var std cov linspace average quantile percentile loewner"


def blurred_run(reader: Reader, values: Values, most_steps: int) -> list[Comparison]:
    """Raises Undecided if floats could take another branch, or overflow."""
    run = Run(most_steps=most_steps)
    try:
        with run.active(BITS):
            found = reader.read(lambda name, _: values[name], {}, make_world=_Blurred)
    except Rejected:
        if not (run.answers or run.foralls):
            raise
    if run.foralls:
        raise Unprovable("floats may probe a forall at other points")
    if run.answers:
        raise Undecided
    return found


def _each(change: Any, x: Any) -> Any:
    """A list or an array is changed in place, so that it keeps its aliases."""
    if type(x) is tuple:
        return tuple(_each(change, part) for part in x)
    if type(x) is list:
        x[:] = [_each(change, part) for part in x]
    if type(x) is not np.ndarray:
        return change(x)
    if x.dtype == object and x.flags.writeable:
        np.frompyfunc(change, 1, 1)(x, out=x)
    return x


def _rounded(x: Any) -> Any:
    if type(x) is int and x.bit_length() > WIDEST_INTEGER:
        raise Undecided
    if type(x) is not Real:
        return x
    if isinstance(q := x.value, fmpq) and q.height_bits() <= SHORT and not q.q & (q.q - 1):
        return x
    if x.sign():
        size = abs(x.approximate())
        if size >= HUGE:
            raise Undecided
        if size <= TINY:
            return enclosure("underflowed", lambda ball: ball + arb(0, TINY), x)
    return enclosure("rounded", arb, x) if x.is_exact else x


def _widened(x: Any, size: float = 0) -> Any:
    if type(x) is not Real or not (radius := (size or abs(x.approximate())) * 2.0**-BITS):
        return x
    return enclosure(f"widened by {radius}", lambda ball: ball + arb(0, radius), x)


def _disturbed(x: Any) -> Any:
    """An algorithm on a matrix errs by a share of its largest entry, in every entry."""
    if type(x) is list or (type(x) is tuple and np.ndim(x) > 1):
        x = array(x)
    if type(x) is not np.ndarray or x.dtype != object or x.ndim < 2 or not x.size:
        return _each(_widened, x.copy() if type(x) is np.ndarray else x)
    size = max(abs(real(entry).approximate()) for entry in x.flat)
    return _each(partial(_widened, size=size), lifted(x))


def _blurring(function: Any, *arguments: Any, **named: Any) -> Any:
    return _each(_rounded, function(*_each(_rounded, arguments), **named))


def _invert(x: Any) -> Any:
    if type(x) in TRUTHS:  # a claim means `not`, where Python's own bool gives -2
        raise Undecided
    return hooks.invert(x)


class _Methods:
    def __init__(self, x: Any) -> None:
        self.__of = hooks.of(x)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.__of, name)
        return partial(_blurring, found) if type(found) is partial else found


def _of(x: Any) -> Any:
    return _Methods(x) if type(x) is np.ndarray else hooks.of(x)


class _Rounding(Known):
    __slots__ = ()

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        f = self.__original__
        is_library = str(getattr(f, "__module__", "scipy")).startswith(("numpy.linalg", "scipy"))
        found = _blurring(self.__meaning__, *arguments, **named)  # which sees integers overflow
        if not (is_library or getattr(f, "__name__", "") in _ROUNDING.split()):
            return found
        if "method" in named:  # a quantile that jumps, at a place that floats compute
            raise Undecided
        return _each(_widened, _blurring(self.__meaning__, *map(_disturbed, arguments), **named))


class _Blurred(World):
    hooks = SimpleNamespace(
        **vars(hooks)
        | {f: partial(_blurring, getattr(hooks, f)) for f in ("decimal", "binary", "update")}
        | {"compare": partial(_blurring, hooks.compare), "invert": _invert, "of": _of}
    )

    def admit(self, x: Any) -> Any:
        kind = x if isinstance(x, type) else x.dtype.type if type(x) is np.ndarray else type(x)
        is_narrow = issubclass(kind, np.integer) and kind is not np.int64
        # On floats, a law's quantile and a class's member are found by iterating.
        if is_narrow or kind is Interpolant or kind.__module__.startswith("scipy.stats"):
            raise Undecided
        twin = super().admit(x)
        if type(twin) is Known:
            return self.pair(x, _Rounding(x, twin.__meaning__))
        return _rounded(twin) if type(twin) is Real else twin
