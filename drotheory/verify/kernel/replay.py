"""Running again, exactly, the trials by which floats refuted a claim."""

import math
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from drotheory.verify.kernel.numbers.real import Real, enclosure, real
from drotheory.verify.kernel.numbers.run import Run, Unread, current
from drotheory.verify.kernel.reader.arithmetic import array, checked, indices
from drotheory.verify.kernel.reader.effects import Surroundings
from drotheory.verify.kernel.reader.objects import original
from drotheory.verify.kernel.reader.reading import Reader
from drotheory.verify.kernel.samples import upper_limit
from drotheory.verify.kernel.witness import NOT_PROVED
from drotheory.verify.language.errors import Rejected, TooLong, Undecided, Unprovable
from drotheory.verify.language.forall import trusted
from drotheory.verify.language.relations import Comparison, Probability

MOST_STEPS = 1_000_000
#: The exact test gives up once so many failures on floats are not borne out.
MOST_DOUBTS = 20
BATCHES, BATCH = 10, 300
#: A probability must fall short by more than this, since the right side is a float.
TIE = 1e-12
#: The share by which the two right sides may differ, and two parameters of a law.
ROUNDING, LAST_BITS = 1e-9, 1e-14
_REORDERING = ("choice", "permutation", "permuted", "shuffle")
_EXACT = (*_REORDERING, "integers")
#: NumPy samples these in floats, and keeps to the law while parameters and counts are moderate.
_ROUNDED = (
    "beta binomial chisquare dirichlet exponential gamma geometric gumbel hypergeometric laplace "
    "logistic lognormal multinomial multivariate_hypergeometric negative_binomial normal pareto "
    "poisson power random rayleigh standard_cauchy standard_exponential standard_gamma "
    "standard_normal standard_t triangular uniform weibull zipf"
)
_READ = frozenset((*_EXACT, *_ROUNDED.split()))
LARGEST_COUNT, LARGEST_DRAW = 1e8, 1e100
#: NumPy's Zipf law leaves out what lies past 2⁶³, which from here on weighs under 10⁻⁹.
LEAST_EXPONENT = 1.5
#: Shares of 1, whose error is not relative to their own size.
_SHARES = ("beta", "dirichlet", "random")
#: A parameter made of earlier draws must still be known to this many bits.
PARAMETER_BITS = 30


class _Distorted(Undecided):
    """NumPy's sampler may not follow its law here."""


class _Watched:
    """NumPy's generator, which notes what a run on floats asks of it."""

    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._asked: list[Any] = []

    def __getattr__(self, name: str) -> Any:
        def draw(*given: Any, **named: object) -> Any:
            self._asked.extend(map(copy, [*given, *named.values()]))
            return getattr(self._rng, name)(*given, **named)

        return draw


class _Replayed:
    """NumPy's generator, within an exact run."""

    def __init__(self, seed: int, asked: list[Any]) -> None:
        self._rng, self._asked = np.random.default_rng(seed), iter(asked)

    def __getattr__(self, name: str) -> Any:
        def draw(*given: Any, **named: object) -> Any:
            ordered = list(map(self._parameter, given))
            options = {key: self._parameter(x) for key, x in named.items()}
            if name not in _READ or "out" in named:
                raise Unread(f"{name} is not read: make it of rng.random or rng.standard_normal")
            if name in _REORDERING and type(x := given[0]) is not int:
                ordered[0] = x if name == "shuffle" else array(x)
            drawn = getattr(self._rng, name)(*ordered, **options)
            if name not in _EXACT:
                _check_is_faithful(name, [*given, *named.values()], np.asarray(drawn))
            if np.asarray(drawn).dtype.kind == "f":
                drawn = np.frompyfunc(partial(_near, size=float(name in _SHARES)), 1, 1)(drawn)
            return checked(drawn)

        return draw

    def _parameter(self, exact: Any) -> Any:
        """The last bit of p hardly moves a law, but it can turn the stream, as at p = 1/2."""
        x, asked = _rounded(exact), next(self._asked, 0)
        is_real = np.asarray(x).dtype.kind == np.asarray(asked).dtype.kind == "f"
        is_alike = is_real and np.shape(x) == np.shape(asked)
        if not (is_alike and np.allclose(x, asked, LAST_BITS, 0)):
            return x
        return np.where(np.floor(x) == x, x, asked)[()]  # NumPy would cut a count of 28.99… to 28


def _check_is_faithful(name: str, parameters: list[Any], drawn: np.ndarray) -> None:
    if any(_is_narrow(original(p)) for p in parameters):
        raise Unread("float32 rounds: write float")
    is_moderate = all(_is_moderate(x) for p in parameters for x in np.array(p, dtype=object).flat)
    largest = LARGEST_DRAW if drawn.dtype.kind == "f" else LARGEST_COUNT
    is_cut = name == "zipf" and np.min(_rounded(parameters[0])) < LEAST_EXPONENT
    if is_cut or not (is_moderate and (abs(drawn) <= largest).all()):
        raise _Distorted


def _is_narrow(x: Any) -> bool:
    return x is np.float32 or (isinstance(x, str | np.dtype) and np.dtype("f") == x)


def _is_moderate(x: Any) -> bool:
    if type(x) is Real and not x.is_exact and x.ball.rel_accuracy_bits() < PARAMETER_BITS:
        return False
    return type(x) not in (int, Real) or bool(abs(_rounded(x)) <= LARGEST_COUNT)


def _near(x: float, size: float) -> Real:
    """A sampler rounds, even onto the edge of its law, so no failure may rest on the last bits."""
    ball = arb(x, (size or abs(x)) * 2.0**-40 + 1e-300)
    return enclosure(f"draw {len(current.get().expressions)}", lambda: ball)


def _rounded(x: Any) -> Any:
    if isinstance(x := indices(x), np.ndarray) and x.dtype == object:
        return np.frompyfunc(_rounded, 1, 1)(x).astype(float)
    if isinstance(x, list | tuple):
        return type(x)(map(_rounded, x))
    return x.approximate() if type(x) is Real else original(x)


class _Independent:
    """A trial, exactly and on floats. Once it is seen to change anything, each has a new case."""

    def __init__(self, exact: Callable[[], Comparison], floats: Callable[[], Comparison]) -> None:
        self._read, self._evaluate = exact, floats
        self._exact, self._floats = exact().left.trial, floats().left.trial
        self._around = Surroundings(self._exact)
        self._has_effects = self._around.has_iterator

    def exact(self, rng: _Replayed) -> Any:
        try:
            return (self._read().left.trial if self._has_effects else self._exact)(rng)
        finally:
            self._has_effects = self._has_effects or self._around.have_changed()

    def floats(self, rng: _Watched) -> Any:
        return (self._evaluate().left.trial if self._has_effects else self._floats)(rng)


class Replay(NamedTuple):
    #: Whether floats, and not the claim, may be what failed.
    is_misread: bool = False
    #: What kept the kernel from running the trials.
    unread: str | None = None


def replay(
    reader: Reader,
    values: dict[str, Any],
    sampled: Comparison,
    seeds: range,
    alpha: float,
    deadline: float,
) -> Replay:
    """Of a case that floats have refuted at level `alpha`. Each new trial has one of `seeds`."""
    if _rests_on_probes(reader, values):
        return Replay(True, NOT_PROVED)
    return _replay(reader, values, sampled, partial(_refutes, seeds=seeds, alpha=alpha), deadline)


def _rests_on_probes(reader: Reader, values: dict[str, Any]) -> bool:
    """Floats are asked, since an exact run may stop before it comes to the forall."""
    token = trusted.set(probed := list[Comparison]())
    try:
        with suppress(Rejected):
            reader.claim.evaluate(values)
    finally:
        trusted.reset(token)
    return bool(probed)


def is_rounding(
    reader: Reader, values: dict[str, Any], sampled: Comparison, trials: int, deadline: float
) -> bool:
    """A hint for the search: whether exact runs bear out no failure among so many trials."""

    def any_fails(fails: Callable[[int], bool], _: float) -> bool:
        return any(map(fails, range(trials)))

    return _replay(reader, values, sampled, any_fails, deadline).is_misread


def _replay(
    reader: Reader,
    values: dict[str, Any],
    sampled: Comparison,
    test: Callable[[Callable[[int], bool], float], bool],
    deadline: float,
) -> Replay:
    run, doubts = Run(deadline=deadline, most_steps=MOST_STEPS), list[int]()

    def read() -> Comparison:
        (exact,) = reader.read(lambda name, domain: domain.rational(values[name]), {})
        return exact

    try:
        with run.active(128):
            exact = read()
            right = real(exact.right).approximate()
            if not math.isclose(right, sampled.right, rel_tol=ROUNDING, abs_tol=ROUNDING**2):
                return Replay(is_misread=True)
            if not isinstance(exact.left, Probability):
                return Replay(_draws_differ(exact.left.draw, sampled.left.draw))
            if run.answers:
                raise Undecided
            trial = _Independent(read, lambda: reader.claim.evaluate(values)[0])
            fails = partial(_fails_exactly, trial.exact, trial.floats, doubts)
            return Replay(not test(fails, right))
    except (Rejected, _Distorted):
        return Replay(is_misread=True)
    except (Unread, Undecided, Unprovable, TooLong, Exception) as stop:
        reason = str(stop) if isinstance(stop, Unread) else "its trials could not be run exactly"
        return Replay(bool(doubts), f"{reader.place(stop)}: {reason}")


def _draws_differ(exact: Callable[..., object], floats: Callable[..., object]) -> bool:
    for seed in range(BATCHES):
        plain = np.asarray(floats(rng := _Watched(seed), BATCH), float)
        read = np.asarray(_rounded(array(exact(_Replayed(seed, rng._asked), BATCH))), float)
        if not np.allclose(plain, read, rtol=ROUNDING**0.5, atol=ROUNDING):
            return True
    return False


def _fails_exactly(
    exact: Callable[..., object], floats: Callable[..., object], doubts: list[int], seed: int
) -> bool:
    """Only what fails on floats is run again. To miss a failure errs on the claim's side."""
    (run := current.get()).step()
    if floats(rng := _Watched(seed)):
        return False
    with suppress(Undecided):
        if not exact(_Replayed(seed, rng._asked)) and not (run.answers or run.owed):
            return True
    run.answers.clear()
    run.owed.clear()
    doubts.append(seed)
    if len(doubts) == MOST_DOUBTS:
        raise Undecided
    return False


def _refutes(fails: Callable[[int], bool], at_least: float, seeds: range, alpha: float) -> bool:
    """Clopper and Pearson's test after 1, 2, 4, ... trials, which share the level."""
    looks, failures = len(seeds).bit_length(), 0
    for n, seed in enumerate(seeds[: 2 ** (looks - 1)], 1):
        failures += fails(seed)
        is_look = failures and n.bit_count() == 1
        if is_look and upper_limit(n - failures, n, alpha / looks) < at_least - TIE:
            return True
    return False
