"""A time limit that ends the search long before its budget does."""

import time

from drotheory import verify as v


def slowly(x, seconds):
    time.sleep(seconds)
    return x


def test_a_slow_enumeration_reaches_the_far_end():
    claim = v.claim(n=v.integers(1, 30_000))(lambda n: slowly(v.le(n, 29_999), 0.001))
    assert v.check(claim, seconds=3).verdict == "refuted"


def test_slow_trials_still_finish_a_round():
    claim = v.claim(p=v.reals(0, 0.1), budget=400)(
        lambda p: v.with_probability(lambda rng: slowly(rng.random() < p, 0.005), 0.9)
    )
    result = v.check(claim, seconds=1.5)
    assert (result.verdict, result.cut_short) == ("refuted", True)


def test_certificates_stop_at_the_limit():
    claim = v.claim(x=v.vectors(6, 0, 1))(lambda x: slowly(v.le(max(v.sqrt(x) ** 2), max(x)), 0.05))
    start = time.monotonic()
    v.check(claim, seconds=0.5)
    assert time.monotonic() - start < 2
