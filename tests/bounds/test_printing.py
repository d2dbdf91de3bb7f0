import math
import re

import numpy as np
import pytest

import drotheory as dro
from drotheory import bounds
from drotheory.bounds.printing import outwards


def numbers(printed):
    return [float(x) for x in re.findall(r"-?\d+\.?\d*(?:e[-+]\d+)?", repr(printed))]


@pytest.mark.parametrize("digits", [1, 3, 6])
def test_the_printed_ends_are_the_nearest_that_enclose(digits):
    rng = np.random.default_rng(0)
    for x in rng.normal(size=500) * 10.0 ** rng.integers(-20, 20, 500):
        low, high = (float(outwards(x, side, digits)) for side in ("lower", "upper"))
        assert low <= x <= high <= low + 1.001 * 10.0 ** (1 - digits) * abs(x)


def test_short_and_infinite_numbers_are_unchanged():
    for side in ("lower", "upper"):
        printed = [outwards(x, side) for x in (0.1, -0.0, 3, math.inf, -math.inf)]
        assert printed == ["0.1", "0", "3", "inf", "-inf"]


def test_bounds_and_differences_print_outwards():
    assert numbers(bounds.Bound({"a": 0.6040001}, 1.0))[0] == 0.604001
    assert numbers(bounds.Bound({"a": 0.6049999}, 0.0, side="lower"))[0] == 0.604999
    assert numbers(bounds.Difference(0.15, 0.19999, 0.20001, True))[1:] == [0.1999, 0.2001]


def test_the_papers_theorems_say_what_range_they_assume():
    P, net = dro.TopK(100, 50), {"covering": 8, "epsilon": 0.5}
    for bound in (
        bounds.theorem_2(0.1, radius=0.1, lipschitz=1, excess=0, form="sharper"),
        bounds.theorem_3(0.1, P, complexity=0),
        bounds.theorem_4(100, **net),
        bounds.theorem_5(0.1, P, lipschitz=1, **net),
    ):
        assert "for losses in [0, 1]" in repr(bound)
