"""The sums behind the claims of Theorem 3, whose slack would hide a mistake in them."""

import numpy as np
import pytest

import drotheory as dro
from drotheory.claims.hou import theorem_3


def test_the_complexity_of_a_product_class_is_a_sum_over_atoms():
    pairs, P = np.random.default_rng(0).random((2, 4)), dro.TopK(9, 3)
    (trial,) = theorem_3.vanishing_sampled(9, P, 4, np.full(4, 0.25), pairs, 0.1).left.trial.args
    draws = np.repeat(np.arange(4), [0, 1, 3, 5])
    losses = trial.table[:, draws]
    expected = dro.bounds.any_class(
        0, P, complexity=dro.rademacher(losses).value, delta=0.1, loss_range=(0, 1)
    )
    assert trial.measure(losses, draws)[1] == pytest.approx(expected.value)
