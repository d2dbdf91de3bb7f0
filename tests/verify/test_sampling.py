import math

import numpy as np
import pytest

from drotheory import verify as v
from drotheory.verify.kernel import replay, samples
from drotheory.verify.search.tactics import tally


def coin(at_least, heads=0.9):
    return v.claim()(lambda: v.with_probability(lambda rng: rng.random() < heads, at_least))


def test_a_probability_two_points_too_high_is_refuted():
    result = v.check(coin(0.92))
    assert result.verdict == "refuted"
    assert "binomial" in result.evidence
    assert result.simplest.interval[1] < 0.92


def test_an_exactly_tight_probability_is_never_refuted():
    verdicts = {v.check(coin(0.9), seed, effort=0.01).verdict for seed in range(60)}
    assert verdicts == {"supported"}


def test_false_alarms_stay_within_their_rate(monkeypatch):
    monkeypatch.setattr(tally, "replay", lambda *_: replay.Replay())  # it would make them rarer
    results = [v.check(coin(0.9), seed, effort=0.01, false_alarm=0.4) for seed in range(150)]
    assert 0 < sum(result.verdict == "refuted" for result in results) < 0.4 * 150


def test_false_alarms_of_the_exact_test_stay_within_its_level():
    def alarms(seed):
        fails = np.random.default_rng(seed).random(256) > 0.9
        return replay._refutes(fails.__getitem__, 0.9, range(256), 0.4)

    assert 0 < sum(map(alarms, range(200))) < 0.4 * 200


def near_half(heads, n):
    """In floats, 0.8 - 0.5 > 0.3. Ten coins are this near with probability 1002/1024."""
    return abs(heads / n - 0.5) <= 0.3


@pytest.mark.parametrize(
    "body",
    [
        lambda n: v.with_probability(lambda rng: near_half(rng.binomial(n, 0.5), n), 0.97),
        lambda n: v.with_probability(
            lambda rng: near_half(rng.integers(0, 2, n, dtype=int).sum(), n), 0.97
        ),
        lambda n: v.ge(
            v.expectation(lambda rng, m: near_half(rng.binomial(n, 0.5, m), n), within=(0, 1)), 0.97
        ),
    ],
)
def test_failures_that_rounding_made_refute_nothing(body):
    assert v.check(v.claim(n=v.choices(10))(body), effort=0.05).verdict == "inconclusive"


@pytest.mark.parametrize(
    "trial",
    [
        lambda rng: rng.choice([0.1, 0.2]) + 0.1 <= 0.3,
        lambda rng: sum(rng.permutation(np.ones(6) / 6)) >= 1,
        lambda rng: rng.dirichlet(np.ones(5)).sum() <= 1,
        lambda rng: rng.dirichlet(np.full(3, 0.001)).min() > 0,
        lambda rng: rng.beta(0.05, 0.05) < 1,
    ],
)
def test_rounding_within_a_draw_refutes_nothing(trial):
    result = v.check(v.claim()(lambda: v.with_probability(trial, 0.99)), effort=0.05)
    assert result.evidence == "samples on floats refute the claim, but exact runs of them do not"


@pytest.mark.parametrize(
    ("trial", "at_least"),
    [
        (lambda rng: rng.zipf(1.01) >= 2, 0.99),  # 1 - 1/ζ(1.01) = 0.99006
        (lambda rng: rng.dirichlet([0.05, 0.05])[1] >= 1e-30, 0.97),  # Beta's tail is 0.984
        (lambda rng: abs(rng.poisson(10**18) - 10**18) <= 3 * 10**9, 0.99),
        (lambda rng: rng.geometric(1e-20) > 5 * 10**19, 0.5),  # exp(-1/2)
        (lambda rng: rng.binomial(10**17, 0.5) % 2 == 1, 0.5),
        (lambda rng: rng.binomial(0.29 * 100, 0.99) >= 29, 0.7),  # 0.99²⁹ = 0.747
        (lambda rng: rng.random() * 2**60 % 1 >= 0.25, 0.7),  # 3/4
        (lambda rng: abs(rng.normal((rng.normal(1, 1e-17) - 1) * 1e17, 0.1)) > 0.5, 0.5),  # 0.619
    ],
)
def test_a_sampler_that_leaves_its_law_refutes_nothing(trial, at_least):
    result = v.check(v.claim()(lambda: v.with_probability(trial, at_least)), effort=0.1)
    assert result.verdict != "refuted"


def test_a_sampler_that_leaves_its_law_refutes_no_expectation():
    def odd(rng, m):
        return rng.binomial(10**17, 0.5, m) % 2

    claim = v.claim()(lambda: v.ge(v.expectation(odd, within=(0, 1)), 0.5))
    assert v.check(claim, effort=0.05).verdict != "refuted"


@pytest.mark.parametrize("dtype", [np.float32, "float32"])
def test_single_precision_draws_certify_nothing(dtype):
    def is_distinct(rng):
        return (np.diff(np.sort(rng.random(3000, dtype=dtype))) > 0).all()

    result = v.check(v.claim()(lambda: v.with_probability(is_distinct, 0.99)), effort=0.02)
    assert not result.certified
    assert "float32" in result.evidence


def test_recertify_says_that_a_witness_needs_samples():
    claim = v.claim(p=v.reals(0, 1))(lambda p: v.with_probability(lambda r: r.random() < p, 0.5))
    with pytest.raises(ValueError, match="decided by samples"):
        v.recertify(claim, {"p": 0.25})


def stays_first(rng):
    x = np.arange(4)
    rng.shuffle(x)
    return x[0] == 0


@pytest.mark.parametrize(
    "trial",
    [
        stays_first,
        lambda rng: rng.choice([0.1, 0.3, 0.5]) < 0.3,
        lambda rng: rng.beta(2, 2) < 0.5,
        lambda rng: rng.poisson(10**6) < 10**6,
        lambda rng: rng.zipf(2) > 1,
        lambda rng: rng.normal(loc=3, scale=2) > 3,
    ],
)
def test_shuffles_choices_and_other_laws_are_run_exactly(trial):
    assert v.check(v.claim()(lambda: v.with_probability(trial, 0.6)), effort=0.05).certified


def test_a_trial_that_is_not_run_exactly_certifies_nothing():
    def keeps_length(rng):
        x = rng.standard_normal(3)
        return np.linalg.norm(np.linalg.qr(rng.standard_normal((3, 3)))[0] @ x) <= np.linalg.norm(x)

    result = v.check(v.claim()(lambda: v.with_probability(keeps_length, 0.99)), effort=0.02)
    assert not result.certified
    assert "qr has no exact meaning" in result.evidence


def test_the_race_finds_the_cases_that_fail():
    @v.claim(p=v.reals(0, 1))
    def mostly(p):
        return v.with_probability(lambda rng: rng.random() > p * (1 - p), at_least=0.8)

    result = v.check(mostly)
    assert result.verdict == "refuted"
    assert result.witness["p"] * (1 - result.witness["p"]) > 0.2


@pytest.mark.parametrize(
    ("factor", "within", "verdict"),
    [
        (1, None, "supported"),
        (1, (0, math.inf), "supported"),
        (0.97, (0, math.inf), "refuted"),
        (1.03, (0, 100), "refuted"),
        (0.97, None, "inconclusive"),
        (1.03, (0, math.inf), "inconclusive"),
    ],
)
def test_an_expectation_is_refuted_only_with_the_end_that_the_test_needs(factor, within, verdict):
    @v.claim(k=v.choices(3, 10))
    def chi_squared(k):
        return v.eq(v.expectation(lambda rng, n: rng.chisquare(k, n), within=within), factor * k)

    result = v.check(chi_squared)
    assert result.verdict == verdict
    assert ("within=(lo, hi)" in result.evidence) == (verdict == "inconclusive")


def rare(p, within, mean=1):
    return v.eq(v.expectation(lambda rng, n: (rng.random(n) < p) / p, within=within), mean)


def log_normal(s, within):
    def draw(rng, n):
        return np.exp(s * rng.normal(size=n) - s * s / 2)

    return v.eq(v.expectation(draw, within=within), 1)


@pytest.mark.parametrize(
    "body",
    [
        lambda p: rare(p, None),
        lambda p: rare(p, (0, 1 / p)),
        lambda p: log_normal(10 * p, None),
        lambda p: log_normal(10 * p, (0, math.inf)),
    ],
)
def test_rare_events_and_heavy_tails_refute_no_true_mean(body):
    assert v.check(v.claim(p=v.reals(1e-9, 0.5))(body), effort=0.05).verdict != "refuted"


def test_a_case_that_can_be_refuted_goes_before_one_that_only_looks_worse():
    claim = v.claim(p=v.choices(1e-9, 0.5))(lambda p: rare(p, (0, 1 / p), 1.1))
    assert v.check(claim, effort=0.1).witness == {"p": 0.5}


@pytest.mark.parametrize("p", [0.01, 0.3, 0.9])
def test_bets_win_with_at_most_their_level_summed_over_every_outcome(p):
    n, level = 60, 0.0
    for k in range(n + 1):
        bets = samples.Bets(v.eq(v.expectation(print, within=(0, 1)), p), 1e-12)
        bets.add((np.arange(n) < k) * 1.0)
        level += math.comb(n, k) * p**k * (1 - p) ** (n - k) * math.exp(bets.log_wealth)
    assert level == pytest.approx(1, abs=1e-6)  # so, by Markov, it reaches 1/α with chance ≤ α


@pytest.mark.parametrize(
    ("within", "message"), [((0, 1), "outside the declared within"), ((1, 0), "pair"), (3, "pair")]
)
def test_a_wrong_range_is_the_claims_error(within, message):
    with pytest.raises(v.ClaimError, match=message):
        v.check(v.claim()(lambda: rare(0.5, within)))


def test_a_trial_must_give_a_bool():
    claim = v.claim()(lambda: v.with_probability(lambda rng: rng.random(), 0.5))
    with pytest.raises(v.ClaimError, match="must return a bool"):
        v.check(claim)
