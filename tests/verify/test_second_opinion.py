"""A fault of the reader costs a verdict and makes no wrong one. Rounding costs none."""

import math

import numpy as np
import pytest

from drotheory import verify as v
from drotheory.verify.kernel.numbers.run import Unread, current
from drotheory.verify.kernel.reader import table

X = {"x": v.vectors(3, -1, 1)}
N = {"n": v.integers(1, 30)}


@pytest.fixture
def misread(monkeypatch):
    """The reader takes np.max for np.min."""
    monkeypatch.setitem(table._found, id(np.max), (np.max, table.meaning(np.min)))


@pytest.mark.usefixtures("misread")
@pytest.mark.parametrize(
    ("domains", "body"),
    [
        (X, lambda x: v.le(np.max(x), x[0])),
        (X, lambda x: v.ge(np.max(x), x[0])),
        (X, lambda x: v.le(np.max(x), 5)),
        (X, lambda x: v.le(np.max(x) - np.exp(x[0] - 1000), x[0])),
        (X, lambda x: v.ge(np.max(x) + np.exp(x[0] - 1000), x[0])),
        (X, lambda x: (v.assume(np.max(x) <= 0), v.le(x.sum(), 0))[1]),
        (N, lambda n: v.le(np.max(np.arange(n)), 0)),
        (N, lambda n: v.eq(np.max(np.arange(n)), n - 1)),
    ],
)
def test_a_misread_body_gets_no_certified_verdict(domains, body):
    result = v.check(v.claim(**domains)(body), effort=0.02)
    assert not result.certified
    assert result.verdict == "supported" or "Rounding does not explain" in result.evidence


@pytest.mark.usefixtures("misread")
def test_a_misread_witness_is_not_recertified():
    claim = v.claim(**X)(lambda x: v.ge(np.max(x), x[0]))
    with pytest.raises(ValueError, match="floats give 1 and exact numbers 0"):
        v.recertify(claim, {"x": [1, 0, 0]})


@pytest.mark.parametrize(
    "body",
    [
        lambda n: np.array([(n > 0) * (n < 99)] * 2) @ np.array([(n > 0) * (n < 99)] * 2),
        lambda n: ((np.arange(2) >= 0).astype(object) + (np.arange(2) >= 0))[0],
    ],
)
def test_where_the_reader_cannot_tell_a_bool_from_an_integer_nothing_false_is_proved(body):
    assert body(1) == 2
    assert (
        v.check(v.claim(**N)(lambda n: v.le(body(n + 0 * len(np.ones(1))), 1))).verdict != "proved"
    )


@pytest.mark.parametrize(
    ("n", "side", "truth"),
    [
        (100, lambda n: math.ceil(0.07 * n), 7),
        (10, lambda n: int(np.full(n, 0.1).cumsum()[-1] >= 1), 1),
        (1, lambda n: (1e17 + n) - 1e17, 1),
        (25, lambda n: int(np.prod(np.arange(1, n + 1)) % 7), 0),
        (26, lambda n: min(np.arange(1, n + 1).prod(), 5), 5),
        (7, lambda n: np.percentile(np.arange(100), n, method="inverted_cdf"), 6),
        (10**8, lambda n: np.linalg.det([[n + 1, n], [n, n - 1]]), -1),
        (60, lambda n: math.fsum((-1) ** k * math.comb(n, k) for k in range(n + 1)), 0),
        (94, lambda n: np.linalg.matrix_power(np.array([[1, 1], [1, 0]]), n).min() > 0, 1),
        (1, lambda n: ~(n > 0), 0),
        (800, lambda n: int(math.exp(-n) > 0), 1),
        (800, lambda n: np.exp(-n) ** (1 / n) * math.e > 0.5, 1),
        (200, lambda n: np.linalg.norm([10.0**-n]) * 10.0**n, 1),
        (40, lambda n: int(1 / (1 + np.exp(-n)) < 1), 1),
        (3, lambda n: math.ceil(math.log(5**n, 5)), 3),
        (10**8, lambda n: np.linalg.det(np.array([[n + 1, n], [n, n - 1]])), -1),
    ],
)
def test_what_rounding_or_overflow_explains_is_still_certified(n, side, truth):
    assert abs(side(n) - truth) > 1e-3
    cases = v.claim(n=v.choices(n))
    assert v.check(cases(lambda n: v.eq(side(n), truth))).verdict == "proved"
    assert v.check(cases(lambda n: v.lt(side(n), truth))).certified


def test_a_body_that_numbers_cannot_run_is_not_proved_in_symbols(monkeypatch):
    def on_symbols_alone(x):
        if not current.get().lift:
            raise Unread("not on numbers")
        return x

    monkeypatch.setitem(table._found, id(np.positive), (np.positive, on_symbols_alone))
    result = v.check(v.claim(x=v.reals(0, 1))(lambda x: v.le(np.positive(x), 1)), effort=0.02)
    assert result.verdict == "supported"
    assert "not on numbers" in result.evidence
