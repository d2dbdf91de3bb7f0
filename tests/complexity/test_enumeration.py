"""Exact complexities, for every kind of number, and what is refused."""

import math
import operator
import subprocess
import sys
from fractions import Fraction as F

import numpy as np
import pytest

from drotheory import LpBall, Permutahedron, TopK, rademacher
from drotheory.complexity import covering_number, localised_rademacher, loss_vectors

V = [F(3, 2), F(1, 2), 0, 0, F(-1, 4), F(-3, 4)]
LOSSES = np.array([[1, 1, -2, 0, 1, 3], [2, 2, 5, 0, 2, -1], [0, 0, 1, 0, 0, 4]])
SETS = [None, TopK(6, 1), TopK(6, F(5, 2)), Permutahedron(V), LpBall(6, 1), LpBall(6, 3, 0.4)]


@pytest.mark.parametrize("P", SETS)
def test_enumeration_equals_the_definition(P, convert, brute_force):
    result = rademacher(convert(LOSSES), P)
    assert (result.exact, result.draws, result.lower_estimate) == (True, 0, False)
    assert result.low == result.value == result.high
    assert result.value == pytest.approx(brute_force(LOSSES, P), rel=1e-12)


@pytest.mark.parametrize("P", SETS[:-1])
def test_fractions_stay_exact(P, brute_force):
    value = rademacher(LOSSES * F(1, 7), P).value
    assert type(value) is F
    assert value == brute_force(LOSSES * F(1, 7), P)


def test_enumeration_in_several_blocks(rng, brute_force):
    losses, calls = rng.normal(size=(3, 13)), []
    value = rademacher(losses, TopK(13, 4), progress=lambda *call: calls.append(call)).value
    assert value == pytest.approx(brute_force(losses, TopK(13, 4)))
    assert len(calls) > 1
    assert calls[-1] == (2**13, 2**13)


def test_equal_columns_make_large_samples_exact():
    m, k = 1000, 510
    truth = sum(F(math.comb(m, j) * (2 * min(j, k) - k), k * 2**m) for j in range(m + 1))
    result = rademacher(np.ones(m), TopK(m, k))
    assert result.exact
    assert result.value == pytest.approx(float(truth), rel=1e-12)
    # Half the mean distance of a random walk from its start.
    two_halves = np.eye(2, dtype=int).repeat(16, axis=1) * F(1)
    assert rademacher(two_halves).value == F(math.comb(32, 16), 2**33)


def test_one_hypothesis_has_no_plain_complexity(rng):
    result = rademacher(rng.random(500))
    assert (result.value, result.exact) == (0, True)


def test_long_enumerations_are_opt_in_and_endless_ones_refused(rng):
    losses = rng.random((50, 20))
    assert not rademacher(losses).exact
    assert rademacher(losses, exact=True).exact
    assert rademacher(rng.random((2, 200))).draws == 1000
    with pytest.raises(ValueError, match="too many"):
        rademacher(rng.random((2, 200)), exact=True)


class Opaque:
    """Mixes with ints and Fractions only, and has neither float() nor a unary minus."""

    def __init__(self, inside):
        self.inside = F(inside)

    def __abs__(self):
        return Opaque(abs(self.inside))

    def __ceil__(self):
        return math.ceil(self.inside)


def unwrap(x):
    assert isinstance(x, Opaque | int | F), f"{x!r} was mixed in"
    return x.inside if isinstance(x, Opaque) else x


for name in ("add", "sub", "mul", "truediv", "pow"):
    op = getattr(operator, name)
    setattr(Opaque, f"__{name}__", lambda a, b, op=op: Opaque(op(a.inside, unwrap(b))))
    setattr(Opaque, f"__r{name}__", lambda a, b, op=op: Opaque(op(unwrap(b), a.inside)))
for name in ("lt", "le", "eq", "ge", "gt"):
    op = getattr(operator, name)
    setattr(Opaque, f"__{name}__", lambda a, b, op=op: op(a.inside, unwrap(b)))
wrap = np.frompyfunc(lambda x: Opaque(x), 1, 1)


@pytest.mark.parametrize(
    ("losses", "opaque", "plain"),
    [
        (wrap(LOSSES), None, None),
        (wrap(LOSSES), TopK(6, 2), TopK(6, 2)),
        (LOSSES, TopK(6, Opaque(F(5, 2))), TopK(6, F(5, 2))),
        (wrap(LOSSES), Permutahedron(wrap(V)), Permutahedron(V)),
    ],
)
def test_numbers_of_an_unknown_class_never_meet_a_float(losses, opaque, plain, brute_force):
    assert rademacher(losses, opaque).value.inside == brute_force(LOSSES * F(1), plain)
    with pytest.raises(ValueError, match="unknown class"):
        rademacher(losses, opaque, draws=10)


@pytest.mark.parametrize("p", [1, 2, math.inf])
@pytest.mark.parametrize("internal", [True, False])
def test_covers_of_an_unknown_class(p, internal):
    opaque = covering_number(loss_vectors(wrap(LOSSES[:, 2:]), TopK(4, 2)), Opaque(5), p, internal)
    plain = covering_number(loss_vectors(LOSSES[:, 2:] * F(1), TopK(4, 2)), 5, p, internal)
    assert (opaque.low, opaque.high) == (plain.low, plain.high)


def test_localising_keeps_the_rows_at_or_below_c(brute_force):
    result = localised_rademacher(LOSSES * F(1), [F(3, 10), F(1), F(1, 10)], c=0.3)
    assert result.value == brute_force(LOSSES[[0, 2]] * F(1))
    with pytest.raises(ValueError, match="empty"):
        localised_rademacher(LOSSES, [1, 2, 3], c=0.5)
    with pytest.raises(ValueError, match="one for each"):
        localised_rademacher(LOSSES, [1, 2], c=5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"losses": []}, "non-empty"),
        ({"losses": np.ones((2, 2, 2))}, "shape"),
        ({"losses": [[1, 2], [3, math.nan]]}, r"losses\[1, 1\] is NaN"),
        ({"losses": [1, -math.inf]}, "finite"),
        ({"losses": [1, 1e300]}, "divide"),
        ({"P": TopK(3, 1)}, "transpose"),
        ({"P": 3}, "pass a set"),
        ({"draws": 0}, "draws"),
        ({"draws": 10**12}, "at most"),
        ({"draws": 5, "exact": True}, "leave one"),
        ({"seed": None}, "seed"),
        ({"confidence": 95}, "confidence"),
        ({"progress": True}, "progress"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        rademacher(**{"losses": LOSSES, **arguments})


def test_scipy_is_loaded_late():
    code = "import sys, drotheory as d; d.rademacher([[1], [2]], draws=5); print(*sys.modules)"
    assert "scipy" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
