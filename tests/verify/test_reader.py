"""The reader: what it knows agrees with Python and NumPy, and the rest is numerical."""

import contextlib
import decimal
import enum
import functools
import heapq
import itertools
import math
import operator
import random
import statistics
import subprocess
import sys
from collections import Counter, defaultdict, namedtuple
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest
import scipy.linalg

from drotheory import verify as v
from drotheory.verify.kernel.witness import Certifier

Pair = namedtuple("Pair", "a b")
WEIGHTS = np.array([0.5, 0.25, 0.25])


class Step(NamedTuple):
    size: float = 0.1

    def twice(self):
        return 2 * self.size


class Mode(enum.Enum):
    FAST = "fast"


@dataclass(order=True)
class Dual:
    x: float
    dx: float = 1.0
    notes: list = field(default_factory=list)

    def __mul__(self, other):
        return Dual(self.x * other.x, self.x * other.dx + self.dx * other.x)


class Slotted:
    __slots__ = ("__rate",)
    SCALE = 0.3

    def __init__(self, rate):
        self.__rate = rate

    @property
    def rate(self):
        return self.__rate * self.SCALE

    @classmethod
    def third(cls):
        return cls(1 / 3)


SLOTTED = Slotted(0.7)


def in_place(x):
    y, counts = x.copy(), np.zeros(3, dtype=int)
    y[y < 0] = 0
    y[1:] += y[:-1]
    y /= 3
    np.add.at(counts, [0, 0, 2], 1)
    counts[1] += 2
    y.sort()
    return y @ counts


def generator(n):
    total = 0
    for t in itertools.count(1):
        total += 1 / t
        yield total
        if t == n:
            return


def local_things(t):
    import math as m
    from fractions import Fraction as F

    class Local:
        half = 0.5

    def inner(y: float = 0.2) -> float:
        nonlocal t
        t += y
        return t

    with np.errstate(all="ignore"):
        match "a":
            case "a" | "b":
                return inner() + m.sqrt(F(1, 4)) + Local.half


def views(x, A):
    y, B = x.copy(), A.copy()
    y.astype(float, copy=False)[0] = 5
    y.astype(float)[1] = 6
    np.ascontiguousarray(B.T)[0, 1] = 7
    np.fill_diagonal(B, 0.5)
    return y.sum() + B.sum()


SCALE = [1]


@functools.cache
def scaled(n):
    return SCALE[0] * n


def cleared(n):
    total = 0
    for SCALE[0] in (1, 2):
        scaled.cache_clear()
        total += scaled(n)
    return total


POSITIVE_PART = np.vectorize(lambda y: max(0, y), otypes=[float])


class Centring:
    def __init__(self):
        self.total = 0

    def __mul__(self, x):
        return x - np.mean(x)

    def __ge__(self, x):
        return x @ x <= 0.6

    def __iadd__(self, x):
        self.total += x.sum()
        return self


def added_in_place(x):
    first = second = Centring()
    second += x
    return first.total


def seen_after_a_write(made, view=lambda y: y):
    """Whether the write shows depends on the layout, and on whether a number is an array."""
    alias = view(made)
    alias += 1
    return np.sum(made)


def repeats(x):
    return np.append(False, np.isclose(x[1:], x[:-1]) & np.logical_not(np.isinf(x[1:])))


def flat_after_a_change(A):
    B = A.copy()
    entries = B.T.flat
    B[0, 1] = 5
    return entries[3] + sum(entries) + sum(entries)


def first_power_changed(A):
    B = A.copy()
    scipy.linalg.fractional_matrix_power(B, 1)[0, 0] = 5
    return B[0, 0]


EXACT = [
    lambda x, A, n, t: flat_after_a_change(A) + A.flat[np.arange(2)].sum() + np.sum(A.flat),
    lambda x, A, n, t: first_power_changed(A),
    lambda x, A, n, t: np.mean([(a > 0) * (a < 1) for a in x]) + np.where((t > 0) * (t < 1), t, 2),
    lambda x, A, n, t: x[statistics.mean([1, 3])] + x[statistics.median([0, 1, n])],
    lambda x, A, n, t: np.array([n**30, 1], dtype=object).sum() % 11 + np.ones(2, object)[0],
    lambda x, A, n, t: (x[0] > 0) * (t > 0) * n + np.quantile(np.arange(n), 1.0),
    lambda x, A, n, t: (Centring() * x)[0] + np.sum(Centring() >= x) + added_in_place(x),
    lambda x, A, n, t: (lambda M: (M @ M.T).sum())(np.stack([x > 0, x > 0.5], dtype=float)),
    lambda x, A, n, t: (lambda u: u @ u)(np.append([], x > 0)) + np.sum(~repeats(x[:1])),
    lambda x, A, n, t: (lambda mask, y: y[mask].sum())(*np.broadcast_arrays(x > 0, x)),
    lambda x, A, n, t: np.array([t], dtype=np.clip(x + 9, 0, 1).dtype)[0],
    lambda x, A, n, t: x.astype(np.where(x < 9, 1, t).dtype)[0] + round(t, ndigits=2),
    lambda x, A, n, t: np.ones_like(x, float)[0] + np.full_like(x, fill_value=t)[0],
    lambda x, A, n, t: seen_after_a_write(x[0].copy()) + seen_after_a_write(np.array(t).T),
    lambda x, A, n, t: seen_after_a_write(np.cov(x)) + seen_after_a_write(1 * x, np.float64),
    lambda x, A, n, t: seen_after_a_write(A.T.copy(), np.ravel),
    lambda x, A, n, t: seen_after_a_write(np.zeros_like(A.T), np.ravel),
    lambda x, A, n, t: seen_after_a_write(np.full((2, 3), x), np.ravel),
    lambda x, A, n, t: views(x, A) + cleared(n) + POSITIVE_PART(-x)[1] + x.mean(dtype=float),
    lambda x, A, n, t: np.cov(A)[0, 1] + np.cov(A, rowvar=False)[0, 1] + np.cov(x, -x)[0, 1],
    lambda x, A, n, t: np.cov(x, bias=True) + statistics.median(x) + statistics.stdev([1, n, t]),
    lambda x, A, n, t: (np.maximum(x < 9, 0) + np.clip(x < 9, 0, 1))[0],
    lambda x, A, n, t: (np.where(x < 9, x < 9, 0) + (x < 9))[0] + np.where(x > 0)[0][1],
    lambda x, A, n, t: int(np.isclose(t, np.inf)) + int(math.isclose(t, math.inf)) + n,
    lambda x, A, n, t: x.sum() + np.prod(x) + x.mean() + x.var(ddof=1) + np.std(A, axis=0)[1],
    lambda x, A, n, t: x @ A @ x + np.dot(A, x)[0] + np.trace(A.T @ A) + np.outer(x, x)[0, 2],
    lambda x, A, n, t: np.einsum("ij,j->i", A, x)[1] + np.kron(x, x)[4] + np.convolve(x, x)[2],
    lambda x, A, n, t: sum(np.linalg.norm(x, p) for p in (0, 1, 2, 3, 1.5, np.inf, -np.inf)),
    lambda x, A, n, t: np.linalg.norm(A, "fro") + np.linalg.norm(A, axis=1)[0] + np.linalg.det(A),
    lambda x, A, n, t: np.average(x, weights=WEIGHTS) + np.average(A, 1, WEIGHTS)[2] + np.ptp(x),
    lambda x, A, n, t: (
        np.maximum.accumulate(x)[-1] + np.add.reduce(x) + np.subtract.outer(x, x)[0, 1]
    ),
    lambda x, A, n, t: np.clip(x, 0, 0.5).sum() + x.clip(min=0)[0] + np.where(x > 0, x, 0.1).sum(),
    lambda x, A, n, t: (
        x[np.argsort(x)][0] + x[x.argmax()] + np.take(x, [0, 2]).sum() + x[x > 0].sum()
    ),
    lambda x, A, n, t: np.concatenate([[0], x, np.ones(2)]).cumsum()[-2] + np.append(x, 0.3)[-1],
    lambda x, A, n, t: np.vstack([x, x]).mean(0)[1] + np.tile(x, 2)[4] + np.repeat(x, [1, 2, 1])[2],
    lambda x, A, n, t: (np.eye(3) - np.diag(x) + np.triu(A) + np.full_like(A, 0.2))[0, 1],
    lambda x, A, n, t: np.arange(0, 1, 0.25)[3] + np.arange(n, 0, -2)[1] + np.linspace(1, t, 4)[2],
    lambda x, A, n, t: np.exp(x).sum() + np.log1p(x * x)[0] + np.tanh(t) + np.logaddexp(t, 1),
    lambda x, A, n, t: math.erf(t) + math.gamma(n) + math.atan(t) + np.cbrt(-t) + math.log2(n),
    lambda x, A, n, t: math.pi * np.e + math.hypot(t, n) + t**t + 2**-n + n ** (1 / 2),
    lambda x, A, n, t: (
        np.sign(x).sum() + np.round(t, 1) + round(t, 2) + np.floor(x).sum() + t % 0.3
    ),
    lambda x, A, n, t: (
        (x > 0).sum() + np.mean(x > 0) + ((x > 0) & ~(x > 0.5)).any() + np.all(x < 9)
    ),
    lambda x, A, n, t: np.count_nonzero(x) + np.searchsorted(np.sort(x), t) + len(np.unique(x)),
    lambda x, A, n, t: np.bincount(np.arange(n) % 2)[1] + np.isclose(t, t + 1e-12) + np.isfinite(t),
    lambda x, A, n, t: min(t, math.inf) + 1 / math.inf + np.where(x > 9, np.inf, 1).min(),
    lambda x, A, n, t: np.vectorize(lambda y: y / 3)(x)[0] + A.flat[4] + A.reshape(-1).tolist()[2],
    lambda x, A, n, t: (
        x.sum().item() + float(x[0]) + int(t * 7) + x.astype(float)[1] + A[..., 0][1]
    ),
    lambda x, A, n, t: np.zeros(2, dtype=x.dtype)[0] + np.ones_like(x)[0] / n + np.polyval(x, t),
    lambda x, A, n, t: np.random.default_rng(n).random(2)[1] + np.random.default_rng(0).integers(n),
    lambda x, A, n, t: (
        functools.reduce(operator.truediv, [1, n, 3]) + divmod(t, 0.2)[1] + pow(n, -1)
    ),
    lambda x, A, n, t: list(itertools.accumulate(x))[-1] + heapq.nlargest(2, x)[1] + math.fsum(x),
    lambda x, A, n, t: statistics.mean([1, 2.0, n]) + Counter([n, n])[n] + defaultdict(float)[0],
    lambda x, A, n, t: len(str(n) + f"{n:03d}" + bin(n)) + n.bit_length() + len({t, 1}),
    lambda x, A, n, t: Fraction("0.1") + Fraction(n, 3).denominator + math.comb(n, 2) + (t is None),
    lambda x, A, n, t: Pair(t, n)._replace(b=0.5).b + Step().twice() + (Mode.FAST.value == "fast"),
    lambda x, A, n, t: (
        (Dual(t) * Dual(t)).dx + max(Dual(t), Dual(0.1)).x + replace(Dual(t), dx=2).dx
    ),
    lambda x, A, n, t: SLOTTED.rate + Slotted.third().rate + isinstance(x, np.ndarray),
    lambda x, A, n, t: in_place(x) + max(generator(n)) + local_things(t),
]


def caught(t):
    try:
        return len(range(t))
    except TypeError:
        return 0


def suppressed(t):
    with contextlib.suppress(BaseException):
        return np.float32(t)
    return 0


def truncated(t):
    whole = np.arange(3)
    whole[0] = t
    return whole[0]


def stored_truths(x):
    held = np.zeros(2, object)
    held[0] = x[0] > 0
    return (held + held)[0]


HELD_TRUTHS = np.array([True, True], object)
SMALL, SINGLE, BYTE = np.arange(2, dtype=np.int32), np.ones(2, np.float32), np.uint8(3)
NUMERICAL = [
    lambda x, A, n, t: np.diff(np.array([n, 1], dtype=np.uint8))[0],
    lambda x, A, n, t: np.zeros(2, "uint64")[0] - n,
    lambda x, A, n, t: np.arange(n, dtype=np.int16).sum(),
    lambda x, A, n, t: np.cumsum(np.arange(n), 0, "int8")[-1],
    lambda x, A, n, t: SMALL[1] * n,
    lambda x, A, n, t: SINGLE[1] * t,
    lambda x, A, n, t: BYTE - n,
    lambda x, A, n, t: (np.empty(3) + t)[0],
    lambda x, A, n, t: np.empty_like(x)[0],
    lambda x, A, n, t: np.quantile([t, 2.0, np.inf], 0.5),
    lambda x, A, n, t: (x > 0).astype(object) @ (x > 0),
    lambda x, A, n, t: np.array([x[0] > 0, 2], dtype=object)[0],
    lambda x, A, n, t: np.frompyfunc(lambda y: y > 0, 1, 1)(x) @ (x > 0),
    lambda x, A, n, t: np.vectorize(lambda y: y > 0, otypes=[object])(x) @ (x > 0),
    lambda x, A, n, t: HELD_TRUTHS @ HELD_TRUTHS,
    lambda x, A, n, t: stored_truths(x),
    lambda x, A, n, t: int(abs(x[0] > 0) + abs(x[2] > 0)),
    lambda x, A, n, t: ((x > 0) + (n > 0) * (t > 0))[0],
    lambda x, A, n, t: x[(n > 0) * (t > 0)].sum(),
    lambda x, A, n, t: int((x[0] > 0) is True),
    lambda x, A, n, t: np.quantile(np.arange(n), [0, 1])[0],
    lambda x, A, n, t: statistics.mean([*np.arange(2)]),
    lambda x, A, n, t: x[range(3) != np.argmax(x)].sum(),
    lambda x, A, n, t: np.sum(np.max([0, 1]) == [0, 1, 1]),
    lambda x, A, n, t: np.cumsum(x > 0, dtype=bool)[-1],
    lambda x, A, n, t: np.greater(x, t, dtype=bool).sum(),
    lambda x, A, n, t: np.max(np.arange(1), initial=0.5),
    lambda x, A, n, t: x.astype(np.append(x[:0], [1]).dtype)[0],
    lambda x, A, n, t: np.vectorize(lambda y: max(0, y))(-x)[1],
    lambda x, A, n, t: int((x[0] < 9) * (x[1] < 9) + (x[2] < 9)),
    lambda x, A, n, t: float(decimal.Decimal(1) / 3),
    lambda x, A, n, t: x.astype(np.float32)[0],
    lambda x, A, n, t: np.array([300 * n]).astype(np.uint8)[0],
    lambda x, A, n, t: len(str(t)),
    lambda x, A, n, t: len(f"{t}"),
    lambda x, A, n, t: len("%s" % t),  # noqa: UP031
    lambda x, A, n, t: hash(t) % 2,
    lambda x, A, n, t: int(type(n) is int),
    lambda x, A, n, t: int(isinstance(t, float)),
    lambda x, A, n, t: int(x.dtype == float),
    lambda x, A, n, t: int(hasattr(t, "hex")),
    lambda x, A, n, t: int(t + 0 is t),
    lambda x, A, n, t: int(t.__class__ is float),
    lambda x, A, n, t: t.as_integer_ratio()[1],
    lambda x, A, n, t: math.nextafter(t, 1),
    lambda x, A, n, t: np.finfo(float).eps,
    lambda x, A, n, t: sys.float_info.epsilon,
    lambda x, A, n, t: abs(t + 1j),
    lambda x, A, n, t: random.random(),
    lambda x, A, n, t: np.random.default_rng().random(),
    lambda x, A, n, t: np.fft.fft(x)[0].real,
    lambda x, A, n, t: int((x[0] < 9) + (x[1] < 9)),
    lambda x, A, n, t: eval("1 / 3"),
    lambda x, A, n, t: caught(t),
    lambda x, A, n, t: suppressed(t),
    lambda x, A, n, t: truncated(t),
]


def decided(f):
    """The kernel's certificate for one case of f ≤ 0, and that case."""
    domains = {"x": v.vectors(3, -1, 1), "A": v.matrices(3, 3, -1, 1)}
    claim = v.claim(**domains, n=v.integers(1, 9), t=v.reals(0, 1))(
        lambda x, A, n, t: v.le(f(x, A, n, t), 0)
    )
    rng = np.random.default_rng(3)
    case = {"x": np.array([0.7, -0.2, 0.4]), "A": rng.uniform(-1, 1, (3, 3)), "n": 7, "t": 0.637}
    return Certifier(claim, claim.space()).certify(case), case


def line(f):
    return f"line {f.__code__.co_firstlineno}"


@pytest.mark.parametrize("f", EXACT, ids=line)
def test_the_exact_value_is_the_one_that_floats_come_close_to(f):
    certificate, case = decided(f)
    assert certificate.unread is None
    assert float(certificate.case.left) == pytest.approx(float(f(**case)), rel=1e-12)


@pytest.mark.parametrize("f", NUMERICAL, ids=line)
def test_what_may_round_or_asks_about_a_number_is_not_vouched_for(f):
    certificate, _ = decided(f)
    assert certificate.case is None
    assert certificate.unread.startswith("test_reader.py, line ")


def test_the_mean_of_pythons_own_integers_is_exact():
    claim = v.claim(n=v.integers(1, 9))(lambda n: v.eq(3 * statistics.mean([1, 2, n]), 3 + n))
    assert v.check(claim).verdict == "proved"


def test_a_numerical_refutation_says_so_and_names_the_line():
    claim = v.claim(x=v.reals(0, 1))(lambda x: v.le(np.sinc(x), 0.5))
    result = v.check(claim, effort=0.02)
    assert (result.verdict, result.certified) == ("refuted", False)
    assert result.to_dict()["certified"] is False
    assert f"{line(claim.body.function)}: sinc has no exact meaning" in result.evidence


def test_cancellation_in_floats_refutes_nothing():
    claim = v.claim(x=v.reals(1e-18, 1))(lambda x: v.ge(np.i0(0) * (np.exp(x) - 1) / x, 1))
    assert v.check(claim, effort=0.02).verdict != "refuted"


def test_what_floats_left_in_a_memo_misleads_no_later_check():
    ranks = {}

    def rank(n):
        return ranks.setdefault(n, math.ceil(0.07 * n))

    claim = v.claim(n=v.integers(1, 100))(lambda n: v.gt(100 * rank(n), 7 * n))
    assert [v.check(claim).witness for _ in range(2)] == [{"n": 100}] * 2
    assert ranks[100] == 8


def test_a_global_that_the_user_changes_between_checks_is_read_again():
    limits = {"most": 5}
    claim = v.claim(n=v.integers(1, 5))(lambda n: v.le(n, limits["most"]))
    assert v.check(claim).verdict == "proved"
    limits["most"] = 4
    assert v.check(claim).witness == {"n": 5}


def test_a_domain_that_floats_misjudge_is_walked_exactly():
    claim = v.claim(n=v.integers(99, 100), k=lambda n: v.integers(0, math.floor(0.29 * n)))(
        lambda n, k: v.le(k, 28)
    )
    assert math.floor(0.29 * 100) == 28
    assert v.check(claim).witness == {"n": 100, "k": 29}


def test_a_file_that_changed_since_its_import_vouches_for_nothing(tmp_path, monkeypatch):
    text = "from drotheory import verify as v\nc = v.claim(n=v.integers(1, 30))(lambda n: {})\n"
    (file := tmp_path / "edited.py").write_text(text.format("v.le(n + 1, n)"))
    monkeypatch.syspath_prepend(tmp_path)
    import edited

    file.write_text(text.format("v.le(n - 1, n)"))
    result = v.check(edited.c)
    assert (result.verdict, result.certified) == ("refuted", False)


def test_a_claim_on_the_command_line_of_python_is_read():
    program = (
        "from drotheory import verify as v\n"
        "print(v.check(v.claim(n=v.integers(1, 60))(lambda n: v.eq(1 / n * n, 1))).verdict)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "proved\n"


def test_a_loop_that_only_rounding_ends_is_numerical(monkeypatch):
    monkeypatch.setattr("drotheory.verify.kernel.witness.MOST_STEPS", 500)

    @v.claim(n=v.integers(1, 25))
    def halving(n):
        step = 1.0
        while n + step != n:
            step /= 2
        return v.le(step, 1)

    result = v.check(halving)
    assert result.verdict == "supported"
    assert "too long" in result.evidence


def test_a_case_that_breaks_a_premise_raises_nothing():
    @v.claim(**dict.fromkeys("abc", v.reals(0, math.inf)))
    def cyclic(a, b, c):
        v.assume(a > 0 and b > 0 and c > 0)
        terms = ((y**3 + 3 * z**3) / (5 * y + z) for y, z in ((a, b), (b, c), (c, a)))
        return v.le(2 * (a * a + b * b + c * c) / 3, sum(terms))

    assert v.check(cyclic, seed=1).as_expected


ROUNDED = 0.1 + 0.2


def test_a_float_made_outside_is_taken_as_it_is_and_shown_in_full():
    result = v.check(v.claim(n=v.integers(1, 30))(lambda n: v.le(ROUNDED * n, 0.3 * n)))
    assert result.certified
    assert result.simplest.left == Fraction(ROUNDED)
    assert result.to_dict()["constants"] == {"ROUNDED": "0.30000000000000004"}
    assert "may rest on the rounding in ROUNDED" in result.evidence


def test_a_write_that_another_global_would_show_is_not_vouched_for():
    whole = np.zeros((2, 2))
    row = whole[0]

    @v.claim(n=v.integers(1, 30))
    def through_a_view(n):
        row[0] = n
        return v.le(whole.sum(), 0)

    assert v.check(through_a_view).verdict != "proved"


def test_a_root_that_where_drops_is_no_error():
    claim = v.claim(x=v.vectors(2, -1, 1))(lambda x: v.le(np.where(x > 0, np.sqrt(x), 0).sum(), 2))
    assert v.check(claim, effort=0.02).verdict == "supported"


def test_samples_do_not_refute_a_trial_that_rounding_changed():
    @v.claim(n=v.choices(100))
    def rank(n):
        return v.with_probability(lambda rng: rng.integers(10) >= math.ceil(0.07 * n), 0.3)

    assert v.check(rank, effort=0.05).verdict == "inconclusive"


def test_the_last_bit_of_a_law_does_not_stop_a_refutation():
    @v.claim(n=v.choices(3))
    def mostly_the_first(n):
        p = (0.1 * n + 0.2) * (0.1 * n) / 0.3  # 1/2, but just over it in floats
        return v.with_probability(lambda rng: rng.binomial(1, p) == 1, 0.6)

    assert (0.1 * 3 + 0.2) * (0.1 * 3) / 0.3 > 0.5
    assert v.check(mostly_the_first).certified


def test_the_search_starts_where_it_is_told():
    needle = v.claim(n=v.integers(1, 10**12), x=v.reals(0, 1))(
        lambda n, x: v.le(x * (pow(3, n, 1_000_003) == pow(3, 777_777, 1_000_003)), 0.5)
    )
    assert v.check(needle, effort=0.01).verdict == "supported"
    result = v.check(needle, effort=0.01, starts=[{"n": 777_777}])
    assert result.certified
    with pytest.raises(ValueError, match="a start gives m, but the variables"):
        v.check(needle, starts=[{"m": 1}])


def test_an_array_is_compared_with_infinity():
    finite = v.claim(x=v.vectors(3, -1, 1))(lambda x: v.lt(x, math.inf))
    assert v.check(finite, effort=0.01).verdict == "proved"
