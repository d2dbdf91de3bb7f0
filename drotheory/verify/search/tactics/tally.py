"""The samples of one case of a statement about a probability or an expectation."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from scipy.special import betaincinv, logit, stdtrit

from drotheory.verify.kernel import samples
from drotheory.verify.kernel.replay import is_rounding, replay
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.margin import Margin
from drotheory.verify.language.relations import Comparison, Probability
from drotheory.verify.language.results import Arithmetic, Case
from drotheory.verify.search.state import Search

#: The level of an interval of about one standard error.
CAUTION = 0.3
#: The exact test may take this many times the trials that floats needed.
MORE_TRIALS = 8
#: To tell rounding from failure, enough trials are run for about this many to fail on floats.
FEW_FAILURES = 10


class Tally:
    """The samples of one case. They rank it among others, and only `is_refuted` decides it."""

    def __init__(self, values: Values, comparison: Comparison) -> None:
        self.values, self.comparison = values, comparison
        self.target = float(comparison.right)
        self.is_binomial = isinstance(comparison.left, Probability)
        self.n, self.mean, self._squares = 0, 0.0, 0.0
        #: What kept the kernel from running the trials that refute this case.
        self.unread: str | None = None
        self.is_misread = False
        self._is_rounding: bool | None = None
        self._bets = None if self.is_binomial else samples.Bets(comparison, self._slack(None))

    def _slack(self, tolerance: float | None) -> float:
        return (tolerance or (1e-12 if self.is_binomial else 1e-9)) * max(1.0, abs(self.target))

    def sample(self, search: Search, n: int) -> None:
        wanted = self.n + n
        with self._blaming(search):
            while self.n < wanted and not search.spent:
                source, left = self.comparison.left, wanted - self.n
                self._add(samples.draws(source, search.rng, left, lambda: search.spent))

    def is_refuted(self, search: Search, n: int, alpha: float) -> bool:
        """The kernel's test on `n` fresh samples, which are then tallied too."""
        with self._blaming(search):
            is_refuted = samples.refutes(
                self.comparison,
                n,
                search.rng,
                alpha=alpha,
                slack=self._slack(search.claim.tolerance_at(self.values)),
                is_late=lambda: search.spent,
                show=self._add,
            )
            if not is_refuted:
                return False
            reader, first = search.certifier.reader, int(search.rng.integers(2**62))
            seeds = range(first, first + MORE_TRIALS * n)
            found = replay(reader, self.values, self.comparison, seeds, alpha, search.deadline)
        self.is_misread, self.unread = found
        return not found.is_misread

    def is_rounding(self, search: Search) -> bool:
        """Whether it seems to fail only as floats do at masses (1, 0, 1e-16). Asked just once."""
        if self._is_rounding is None and self.is_binomial and self.risk > 0:
            trials, reader = math.ceil(FEW_FAILURES / (1 - self.mean)), search.certifier.reader
            with self._blaming(search):
                self._is_rounding = is_rounding(
                    reader, self.values, self.comparison, trials, search.deadline
                )
        return bool(self._is_rounding)

    @contextmanager
    def _blaming(self, search: Search) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            raise search.claim.error(error, self.values) from error

    def _add(self, x: samples.Floats) -> None:
        shift, total = float(x.mean()) - self.mean, self.n + len(x)
        self._squares += float(x.var()) * len(x) + shift**2 * self.n * len(x) / total
        self.mean += shift * len(x) / total
        self.n = total
        if self._bets:
            self._bets.add(x)

    @property
    def lacks_range(self) -> bool:
        """Whether the mean errs to a side on which no number of samples could refute it."""
        side = 1 if self.mean > self.target else -1
        return self._bets is not None and all(sign != side for sign, _, _ in self._bets.sides)

    def interval(self, alpha: float) -> tuple[float, float]:
        """A two-sided interval: Clopper and Pearson's for a probability, else Student's."""
        if self.is_binomial:
            k = round(self.mean * self.n)
            low = betaincinv(k, self.n - k + 1, alpha / 2) if k else 0.0
            return float(low), samples.upper_limit(k, self.n, alpha / 2)
        if self.n < 2:
            return -math.inf, math.inf
        half = -stdtrit(self.n - 1, alpha / 2) * math.sqrt(self._squares / (self.n - 1) / self.n)
        return self.mean - float(half), self.mean + float(half)

    def excess(self, alpha: float, tolerance: float | None = None) -> float:
        """How far the whole interval lies on the wrong side. Positive leans against the claim."""
        low, high = self.interval(alpha)
        above, below = low - self.target, self.target - high
        excess = {"<": above, ">": below, "=": max(above, below)}[self.comparison.sign[0]]
        return excess - self._slack(tolerance)

    @property
    def margin(self) -> Margin:
        if self.is_binomial:  # a failure rate against its allowance, which is what can be tight
            small, large = 1 - self.mean, 1 - self.target
        else:
            small, large = Comparison(self.mean, self.comparison.sign, self.target).ordered()
        gap = -abs(large - small) if self.comparison.sign == "==" else large - small
        return Margin.between(small, large, gap)

    @property
    def risk(self) -> float:
        """How far the claim is from holding, at the mild end of a short interval.

        Where it holds, odds are compared, so that neither "never fails" nor "may always fail" looks
        like a tie. Where it fails, arcsines are: they measure how few samples would show it.
        """
        if self._bets:  # a case that bets win on comes before any that only looks wrong
            won, excess = self._bets.log_wealth, self.excess(CAUTION)
            return 1 + won / self.n if won > 0 else math.atan(excess) / 2
        high = self.interval(CAUTION)[1]
        if high < self.target:
            return math.asin(math.sqrt(self.target)) - math.asin(math.sqrt(high))
        is_informative = high < 1 and self.target > 0
        return float(logit(self.target) - logit(high)) if is_informative else -math.inf

    def case(self) -> Case:
        how = Arithmetic.BINOMIAL if self.is_binomial and not self.unread else Arithmetic.NUMERICAL
        case = Case(self.values, self.mean, self.comparison.sign, self.target, how)
        return replace(case, interval=self.interval(0.05), samples=self.n)
