"""The sums and sign rules behind the slides' claims agree with the library and with brute force."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import stats

from drotheory import robust_mean
from drotheory.claims import CLAIMS
from drotheory.claims.domains.tallies import probability, tallies
from drotheory.claims.holland import m_estimate, robust_gd
from drotheory.heavytails.influence import INFLUENCES
from drotheory.simulate.regression import NOISES

POINTS = np.array([0, 1, 0.3])


def samples(counts):
    return np.array([np.repeat(POINTS, row) for row in counts])


@pytest.mark.parametrize("rho", INFLUENCES)
def test_psi_is_the_librarys(rho):
    u = np.linspace(-40, 40, 400)
    np.testing.assert_allclose(m_estimate.PSI[rho](u), INFLUENCES[rho].psi(u), rtol=1e-13)


@pytest.mark.parametrize("rho", INFLUENCES)
@pytest.mark.parametrize("scale", [0.2, 3.0, "variance"])
def test_the_sign_rule_finds_robust_mean_to_nine_digits(rho, scale):
    n, delta, centre = 9, 0.01, 0.41
    counts = tallies(3, n)
    errors = abs(robust_mean(samples(counts), 1, delta, rho, scale) - centre)
    s = scale
    if scale == "variance":
        s = m_estimate.sample_deviations(POINTS, counts, n) * math.sqrt(n / math.log(2 / delta))
    for radius in [*(errors - 1e-9), *(errors + 1e-9)]:
        far = m_estimate.beyond(rho, POINTS, counts, s, centre, radius)
        np.testing.assert_array_equal(far, errors > radius)


def test_a_median_on_the_boundary_or_astride_it_is_not_beyond():
    counts = np.array([[0, 1, 2], [0, 2, 2], [0, 2, 1]])
    far = m_estimate.beyond("absolute", POINTS, counts, 1.0, centre=0, radius=0.3)
    assert far.tolist() == [False, False, True]


def test_a_probability_is_the_sum_over_ordered_samples():
    law, n = np.array([Fraction(1, 2), Fraction(1, 3), Fraction(1, 6)]), 5
    counts = tallies(3, n)
    ordered = (draws for draws in product(range(3), repeat=n) if draws.count(1) > draws.count(2))
    expected = sum(math.prod(law[list(draws)]) for draws in ordered)
    assert probability(law, n, counts[:, 1] > counts[:, 2]) == expected


@pytest.mark.parametrize(("id", "known"), [("bound.repaired", True), ("sample-variance", False)])
def test_a_failure_rate_is_that_of_robust_mean(id, known):
    n, delta, law = 16, 0.3, np.array([0.9995, 0.0001, 0.0004])
    mean = law @ POINTS
    sigma = math.sqrt(law @ POINTS**2 - mean**2)
    scale = sigma * math.sqrt(n / math.log(2 / delta)) if known else "variance"
    errors = abs(robust_mean(samples(tallies(3, n)), 1, delta, "catoni", scale) - mean)
    expected = probability(law, n, errors > 2 * sigma * math.sqrt(2 * math.log(1 / delta) / n))
    assert expected > 0
    assert CLAIMS[f"m-estimate.{id}"]("catoni", n, POINTS, law, delta).left == pytest.approx(
        expected, rel=1e-12, abs=0
    )


def test_catonis_law_against_the_trinomial_sum():
    n, delta = 100, 0.05
    eta = (1 - math.e * delta / n) ** ((n - 1) / 2) / math.sqrt(n * delta)
    mass, counts = 1 / (2 * n**2 * eta**2), tallies(3, n)
    expected = probability(np.array([1 - 2 * mass, mass, mass]), n, counts[:, 1] != counts[:, 2])
    assert (eta, expected) == pytest.approx((0.418097, 0.0548506), rel=1e-6)
    assert CLAIMS["mean.catoni-lower"](n, delta)[0].right == pytest.approx(expected)


def test_the_variances_are_those_of_the_simulated_noise():
    laws = {
        "normal": stats.norm(0, 20),
        "log-normal": stats.lognorm(1.75),
        "student": stats.t(2.1),
        "lomax": stats.lomax(2.1),
    }
    for name, draw in NOISES.items():
        sample = draw(np.random.default_rng(0), (20_000,)) + laws[name].mean()
        assert stats.kstest(sample, laws[name].cdf).pvalue > 1e-3
        assert robust_gd.VARIANCES[name] == pytest.approx(laws[name].var())
