"""`robust_loss` and `worst_case_weights`: values, types, axes and errors."""

import itertools
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from drotheory import Permutahedron, TopK, robust_loss, worst_case_weights, wsgd_weights

SETS = [
    TopK(6, 1),
    TopK(6, 2.5),
    TopK(6, 4),
    TopK(6, 6),
    Permutahedron([0, 0.5, 0.125, 0.25, 0, 0.125]),
    Permutahedron([-3, 2, 2, 1, 0, -1]),
]
every_set = pytest.mark.parametrize("P", SETS, ids=repr)
both_functions = pytest.mark.parametrize("function", [robust_loss, worst_case_weights])


def floats(result):
    return np.array(result.tolist() if hasattr(result, "tolist") else result, dtype=float)


@every_set
def test_against_enumerating_the_vertices(P, convert, rng):
    vertices = np.array(list(itertools.permutations(P.v.astype(float))))
    losses = np.vstack([rng.normal(size=(4, 6)), rng.integers(-1, 2, (6, 6)), np.zeros(6)])
    values = losses @ vertices.T
    best = values.max(-1)
    # The mean of all the best vertices is the maximiser that treats ties alike.
    centres = [vertices[row >= top - 1e-12].mean(0) for row, top in zip(values, best, strict=True)]
    assert_allclose(floats(robust_loss(convert(losses), P)), best, atol=1e-14)
    assert_allclose(floats(worst_case_weights(convert(losses), P)), centres, atol=1e-14)


@pytest.mark.parametrize(
    ("losses", "P", "expected"),
    [
        (np.arange(1, 11), TopK(10, 2.5), 9.2),
        (np.arange(1, 21), TopK(20, (1 - 0.9) * 20), 19.5),
        (-np.arange(1, 11), TopK(10, 3), -2),
        (np.arange(1, 11), TopK(10, 0.2), 10),
        ([[1, 2, 3, 4], [10, 20, 30, 40]], TopK(4, 2), [3.5, 35]),
        ([True, False, True, False], TopK(4, 3), 2 / 3),
        (np.array([250, 255, 0], np.uint8), TopK(3, 2), 252.5),
        ([7], TopK(1, 1), 7),
        ([7], Permutahedron([1.0]), 7),
        ([1, -1e20, -1e20], Permutahedron([1.0, 0, 0]), 1),
        ([1e20, 1, -1e20], TopK(3, 2), 5e19),
    ],
)
def test_known_values(losses, P, expected, convert):
    assert_allclose(floats(robust_loss(convert(losses), P)), expected, rtol=1e-15)


def test_a_tail_size_that_rounds_badly_leaves_no_stray_weight():
    for k, support in [((1 - 0.9) * 20, 2), ((1 - 0.7) * 20, 6), (2.000001, 3)]:
        weights = worst_case_weights(np.arange(20), TopK(20, k))
        assert np.count_nonzero(weights) == np.count_nonzero(weights > 0) == support


@every_set
@pytest.mark.parametrize(("shift", "scale"), [(2**27, 1), (-(2**50), 1), (0, 1e-300), (0, 1e300)])
def test_offsets_and_scales(P, shift, scale):
    losses = np.array([3.0, 1, 4, 1, 5, 9])
    moved = shift + scale * losses
    assert_array_equal(worst_case_weights(moved, P), worst_case_weights(losses, P))
    assert_allclose(robust_loss(moved, P), shift + scale * robust_loss(losses, P), rtol=1e-15)


@every_set
@pytest.mark.parametrize("shift", [2**62, -(2**62)])
def test_integers_too_large_for_floats_keep_their_weights(P, shift, convert):
    losses = np.array([3, 1, 4, 1, 5, 9])
    weights = worst_case_weights(convert(losses + shift), P)
    assert_allclose(floats(weights), worst_case_weights(losses, P), atol=1e-15)


def test_large_signed_weights_do_not_magnify_an_offset():
    P = Permutahedron([2.0**30 + 0.75, 0.25, -(2.0**30)])
    assert robust_loss(np.full(3, 1e9 / 7), P) == 1e9 / 7


def test_sums_that_overflow_on_the_way():
    losses = np.array([[1.5e308] * 4, [1e-305] * 4])
    assert_allclose(robust_loss(losses, TopK(4, 3)), losses[:, 0], rtol=1e-15)
    assert_allclose(robust_loss([1e308, -1e308, 1e308], Permutahedron([0.6, 0.6, -0.2])), 1.4e308)


def test_a_million_losses_against_an_exactly_rounded_sum(rng):
    m = 10**6
    losses, v = 2.0**27 + rng.lognormal(size=m), wsgd_weights(m, 128, 0.5, 0.3)
    descending = np.sort(losses)[::-1]
    assert_allclose(robust_loss(losses, Permutahedron(v)), math.fsum(v * descending), rtol=1e-14)
    top = math.fsum(descending[: m // 10]) / (m // 10)
    assert_allclose(robust_loss(losses, TopK(m, m // 10)), top, rtol=1e-14)


@every_set
@pytest.mark.parametrize("axis", [0, 1, -2, 2])
def test_any_axis(P, axis, convert, rng):
    rows = rng.integers(5, size=(2, 3, 6))
    losses = convert(np.moveaxis(rows, -1, axis))
    values = [[robust_loss(row, P) for row in block] for block in rows]
    weights = np.array([[worst_case_weights(row, P) for row in block] for block in rows])
    assert_allclose(floats(robust_loss(losses, P, axis)), values, atol=1e-14)
    assert_allclose(floats(worst_case_weights(losses, P, axis)), np.moveaxis(weights, -1, axis))


@every_set
@both_functions
def test_input_is_untouched_and_its_kind_comes_back(P, function, convert, rng):
    original = rng.normal(size=(3, 6))
    losses = convert(original)
    result = function(losses, P)
    assert_array_equal(floats(losses), original)
    assert type(result) is type(losses)
    assert getattr(result, "dtype", None) == getattr(losses, "dtype", None)


@every_set
@both_functions
def test_strided_and_read_only_input(P, function, rng):
    losses = rng.normal(size=(12, 4)).T[::-1, ::2]
    losses.flags.writeable = False
    assert_array_equal(function(losses, P), function(losses.copy(), P))


@every_set
def test_an_empty_batch(P):
    assert robust_loss(np.empty((0, 6)), P).shape == (0,)
    assert worst_case_weights(np.empty((6, 0)), P, axis=0).shape == (6, 0)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_short_floats_are_summed_in_a_wider_type(dtype):
    m = 100_000
    for P in (TopK(m, m / 2), Permutahedron(np.full(m, 1 / m))):
        value = robust_loss(np.full(m, 3, dtype), P)
        assert (value, value.dtype) == (3, dtype)
        assert P.contains(worst_case_weights(np.full(m, 3, dtype), P))


@pytest.mark.parametrize(
    ("P", "expected"),
    [
        (TopK(3, 2), Fraction(2, 3)),
        (TopK(3, 1.1), Fraction(31, 33)),
        (Permutahedron([0.2, 0.7, 0.1]), Fraction(23, 30)),
        (Permutahedron([1 / 3] * 3), Fraction(4, 9)),
    ],
)
def test_fractions_stay_exact(P, expected):
    losses = [Fraction(1, 3), 1, Decimal(0)]
    weights = worst_case_weights(losses, P)
    assert robust_loss(losses, P) == expected == weights[0] / 3 + weights[1]
    assert {type(w) for w in weights} == {Fraction}
    assert P.contains(weights)


def test_a_float_among_fractions_gives_a_float():
    value = robust_loss([Fraction(1, 2), 0.25], TopK(2, 2))
    assert (value, type(value)) == (0.375, float)


@every_set
@both_functions
@pytest.mark.parametrize(
    ("bad", "shown"), [(math.nan, "NaN"), (math.inf, "inf"), (-math.inf, "-inf")]
)
def test_an_entry_that_is_not_finite_is_named(P, function, bad, shown):
    losses = np.ones((6, 3))
    losses[4, 1] = bad
    for given in (losses, losses.astype(object)):
        with pytest.raises(ValueError, match=rf"losses\[4, 1\] is {shown}"):
            function(given, P, axis=0)


@both_functions
@pytest.mark.parametrize(
    ("losses", "axis", "message"),
    [
        ([1, 2, 3], -1, "3 losses along axis -1.*m = 2"),
        ([], -1, "0 losses"),
        (1.5, -1, 'reduction="none"'),
        ([1, 2], 1, "axis is 1"),
        ([1, 2], 0.5, "axis is 0.5"),
        ([[1, 2], [3]], -1, "equal length"),
        (["1", "2"], -1, "real numbers"),
        ([1j, 2], -1, "real numbers"),
        ({1, 2}, -1, "is a set; pass a list"),
        ([1, None], -1, r"losses\[1\] is None"),
        (np.ma.array([1, 2], mask=[0, 1]), -1, "masked"),
    ],
)
def test_bad_losses(function, losses, axis, message):
    with pytest.raises(ValueError, match=message):
        function(losses, TopK(2, 1), axis)


def test_swapped_arguments():
    with pytest.raises(ValueError, match="the losses, then a set"):
        robust_loss(TopK(2, 1), [1, 2])
