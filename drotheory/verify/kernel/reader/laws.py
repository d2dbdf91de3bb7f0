"""The normal and binomial laws of `scipy.stats`, frozen or not."""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from drotheory.verify.kernel.numbers.real import constant, is_infinite, real
from drotheory.verify.kernel.numbers.run import Unread, current
from drotheory.verify.kernel.reader import special
from drotheory.verify.kernel.reader.objects import Known
from drotheory.verify.language.errors import Undefined, Unprovable

Function = Callable[..., Any]

MOST_TRIALS = 100_000


class _Distribution:
    """One member of a family, at single numbers."""

    cdf: Function
    sf: Function
    ppf: Function
    var: Function

    def logcdf(self, x: object) -> Any:
        return special.log(self.cdf(x))

    def logsf(self, x: object) -> Any:
        return special.log(self.sf(x))

    def isf(self, q: Any) -> Any:
        return self.ppf(1 - q)

    def std(self) -> Any:
        return self.var().sqrt()


class Normal(_Distribution):
    methods = ("pdf", "logpdf")

    @staticmethod
    def parameters(loc: object = 0, scale: object = 1) -> tuple[Any, ...]:
        return loc, scale

    def __init__(self, loc: object, scale: Any) -> None:
        if is_infinite(loc) or not 0 < scale < math.inf:
            raise Undefined("a normal law needs a finite mean and a positive scale")
        self.loc, self.scale = loc, scale

    def cdf(self, x: Any) -> Any:
        return special.ndtr((x - self.loc) / self.scale)

    def sf(self, x: Any) -> Any:
        return special.ndtr((self.loc - x) / self.scale)

    def ppf(self, q: object) -> Any:
        return self.loc + self.scale * special.ndtri(q)

    def logpdf(self, x: Any) -> Any:
        z = (x - self.loc) / self.scale
        return -z * z / 2 - (2 * constant("pi")).log() / 2 - self.scale.log()

    def pdf(self, x: object) -> Any:
        return 0 if is_infinite(x) else self.logpdf(x).exp()

    def mean(self) -> Any:
        return self.loc

    def var(self) -> Any:
        return self.scale * self.scale


class Binomial(_Distribution):
    methods = ("pmf", "logpmf")

    @staticmethod
    def parameters(n: object, p: object) -> tuple[Any, ...]:
        return n, p

    def __init__(self, n: object, p: Any) -> None:
        if not getattr(n, "is_constant", True):
            raise Unprovable("a binomial law needs a fixed number of trials: give it an upper end")
        if (trials := special.whole(n)) is None or trials < 0 or not 0 <= p <= 1:
            raise Undefined("a binomial law needs a whole n ≥ 0, and p in [0, 1]")
        if trials > MOST_TRIALS:
            raise Unread(f"a binomial law is exact for up to {MOST_TRIALS:,} trials")
        self.n, self.p = trials, p

    def _masses(self, start: int, stop: int) -> Any:
        ways = real(math.comb(self.n, start))
        for k in range(start, stop):
            current.get().step()
            yield ways * self.p**k * (1 - self.p) ** (self.n - k)
            ways = ways * (self.n - k) / (k + 1)

    def _count(self, x: Any) -> int:
        """How many of 0, …, n are at most x."""
        return 0 if x < 0 else self.n + 1 if x >= self.n else math.floor(x) + 1

    def _between(self, start: int, stop: int) -> Any:
        return real(1) if stop - start > self.n else sum(self._masses(start, stop), real(0))

    def cdf(self, x: object) -> Any:
        return self._between(0, self._count(x))

    def sf(self, x: object) -> Any:
        return self._between(self._count(x), self.n + 1)

    def pmf(self, x: Any) -> Any:
        k = special.whole(x) if 0 <= x <= self.n else None
        return real(0) if k is None else self._between(k, k + 1)

    def logpmf(self, x: object) -> Any:
        return special.log(self.pmf(x))

    def ppf(self, q: Any) -> Any:
        if not 0 <= q <= 1:
            raise Undefined("a quantile outside [0, 1]")
        if q == 0 or q == 1:  # SciPy's convention
            return self.n if q == 1 else -1
        below = 0
        for k, mass in enumerate(self._masses(0, self.n)):
            if (below := below + mass) >= q:
                return k
        return self.n

    def mean(self) -> Any:
        return self.n * self.p

    def var(self) -> Any:
        return self.n * self.p * (1 - self.p)


_OF_POINTS, _MOMENTS = ("cdf", "sf", "ppf", "isf", "logcdf", "logsf"), ("mean", "var", "std")


class Law:
    """A family's methods, over arrays of points and parameters. Calling it freezes them."""

    def __init__(self, name: str, family: Any, frozen: tuple[object, ...] | None = None) -> None:
        self.__name__, self._family, self._frozen = name, family, frozen
        self.methods = (*_OF_POINTS, *_MOMENTS, *family.methods)

    def __call__(self, *given: Any, **named: object) -> Known:
        if self._frozen is not None:
            raise Unread("a frozen law cannot be called")
        frozen = Law(self.__name__, self._family, self._family.parameters(*given, **named))
        return Known(frozen, frozen)

    def __getattr__(self, method: str) -> Function:
        return partial(self._evaluate, method)

    def _evaluate(self, method: str, /, *given: Any, **named: object) -> Any:
        count = int(method not in _MOMENTS)
        if len(given) < count or (self._frozen is not None and (given[count:] or named)):
            raise Unread(f"{self.__name__}.{method} is read with its point first, and unnamed")
        parameters = self._frozen or self._family.parameters(*given[count:], **named)

        def at(*xs: object) -> Any:
            return getattr(self._family(*xs[count:]), method)(*xs[:count])

        return special.on_reals(at, count + len(parameters))(*given[:count], *parameters)


FAMILIES = {"norm": Law("norm", Normal), "binom": Law("binom", Binomial)}


def family_of(x: Any) -> Law | None:
    """The family of a law that SciPy froze before the claim ran, unless its support was changed."""
    if type(x).__module__.startswith("scipy.stats") and type(x).__name__.endswith("_frozen"):
        for name, law in FAMILIES.items():
            theirs = getattr(sys.modules["scipy.stats"], name)
            if type(x.dist) is type(theirs) and (x.dist.a, x.dist.b) == (theirs.a, theirs.b):
                return law
    return None
