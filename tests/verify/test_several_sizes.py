"""The search bounds a whole case's cost, however many sizes it has."""

import re
from math import inf

import numpy as np
import pytest

from drotheory import verify as v
from drotheory.verify import engine

SIZE = v.integers(1, inf)


def sizes_tried(shape, **sizes):
    tried = set()

    @v.claim(**sizes, X=shape, tolerance=1e-9, budget=1500)
    def spread(X):
        tried.add(X.shape)
        return v.le(X.min(), X.max())

    return v.check(spread), tried


@pytest.mark.parametrize(
    "d", [SIZE, v.integers(1, 900), lambda n: v.integers(1, n), lambda n: v.integers(1, inf)]
)
def test_a_matrix_is_tried_tall_and_never_huge(d):
    result, tried = sizes_tried(lambda n, d: v.matrices(n, d, 0, 1), n=SIZE, d=d)
    assert result.verdict == "supported"
    assert max(n for n, _ in tried) > 500
    assert max(n * d for n, d in tried) <= 60_000


def test_support_names_the_sizes_that_were_tried():
    result, tried = sizes_tried(lambda n, d: v.matrices(n, d, 0, 1), n=SIZE, d=SIZE)
    for axis, name in enumerate("nd"):
        said = re.search(rf"{name} = 1 to (\d+) and \d+ more up to ([\d,]*\d)", result.evidence)
        assert {*range(1, int(said[1]) + 1), int(said[2].replace(",", ""))} <= {
            shape[axis] for shape in tried
        }


def test_a_double_sum_is_run_where_it_can_be_decided(monkeypatch):
    monkeypatch.setattr(engine.Proving, "attempt", lambda *_: None)  # the search alone

    @v.claim(n=SIZE, x=lambda n: v.vectors(n, 0, 1), budget=3000)
    def pairs(n, x):
        return v.le(sum(a * b for a in x for b in x), 30 * n * np.max(x) ** 2)

    result = v.check(pairs)
    assert (result.verdict, result.certified) == ("refuted", True)
    assert 30 < result.witness["n"] <= 71
