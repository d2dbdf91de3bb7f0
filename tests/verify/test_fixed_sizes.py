"""A size that is written as a number, such as 100 draws, and not declared."""

import numpy as np
import pytest
from scipy import stats

import drotheory as dro
from drotheory import verify as v
from drotheory.verify import engine
from drotheory.verify.kernel.witness import Certifier
from drotheory.verify.provers.strategy import Strategy
from drotheory.verify.proving import Proving


def hoeffding(more):
    @v.claim(X=v.laws(0, 1), t=v.reals(0, 1))
    def claim(X, t):
        mean = v.E(X)
        above = v.Pr(v.iid(X, 100), lambda s: s.mean() - mean >= t)
        return v.le(above, v.exp(-(200 + more) * t**2))

    return claim


def log_sum_exp(more):
    @v.claim(x=v.vectors(16, -5, 5))
    def claim(x):
        return v.le(np.log(np.exp(x).sum()), x.max() + v.log(16 - more))

    return claim


def norms(more):
    @v.claim(x=v.vectors(500, -5, 5))
    def claim(x):
        return v.le(abs(x).sum(), v.sqrt((500 - more) * (x @ x)))

    return claim


def is_proved(claim, work=1):
    budget = int(claim.budget * work)
    return bool(Strategy(Certifier(claim, claim.space()), budget, np.inf, work).prove().proof)


@pytest.mark.parametrize(("stated", "more"), [(hoeffding, 2000), (log_sum_exp, 1), (norms, 1)])
def test_it_is_proved_as_for_every_size_and_its_near_miss_is_not(stated, more):
    assert is_proved(stated(0))
    assert not is_proved(stated(more), work=0.1)


def test_batches_whose_order_plays_no_part_are_compared_as_sets():
    @v.claim(x=v.vectors(10, -5, 5))
    def unbiased(x):
        return v.eq(v.E(v.subsets(10, 5), lambda batch: x[batch].mean()), x.mean())

    assert v.check(unbiased).verdict == "proved"


def test_a_proof_too_dear_to_compare_leaves_the_claim_supported(monkeypatch):
    @v.claim(x=v.vectors(4, -5, 5), budget=500)
    def second_moment(x):
        return v.eq(v.E(v.signs(4), lambda sigma: (sigma @ x) ** 2), x @ x)

    monkeypatch.setattr("drotheory.verify.agreement.comparison.MOST_STEPS", 2)
    result = v.check(second_moment)
    assert result.verdict == "supported"
    assert "too many outcomes" in result.unproved


def test_a_supremum_over_many_weights_is_compared_with_the_body():
    @v.claim(x=v.vectors(50, 0, 1), budget=500)
    def above_the_mean(x):
        return v.ge(dro.robust_loss(x, dro.CVaR(0.1)), x.mean())

    assert v.check(above_the_mean, seconds=np.inf).verdict == "proved"


def test_the_tightness_counts_cases_that_are_too_dear_for_exact_numbers(monkeypatch):
    @v.claim(p=v.reals(0, 1))
    def tail(p):
        sample = v.iid(v.law([0, 1], [1 - p, p]), 40)
        return v.le(v.Pr(sample, lambda s: s.sum() == 20), 1 / 4)

    monkeypatch.setattr("drotheory.verify.search.state.CHEAP_SUMS", 10)
    result = engine.check_within(tail, 0, np.inf, 2000, Proving(0), 1e-6, ())
    assert result.tightness == pytest.approx(4 * stats.binom.pmf(20, 40, 0.5), rel=1e-3)
