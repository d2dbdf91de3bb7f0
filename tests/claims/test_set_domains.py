"""The domains of sets give real members, and their witnesses can be read back."""

import json
import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import drotheory as dro
from drotheory import verify as v
from drotheory.claims import CLAIMS, RESULTS, RETIRED, hull, points, weight_sets
from drotheory.verify.language.notation import parsed, plain


def walk(domain, rng, steps=60):
    x = domain.sample(rng)
    for _ in range(steps):
        yield (x := domain.fit(domain.step(x, rng) if rng.random() < 0.5 else domain.sample(rng)))


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("m", [1, 2, 5])
def test_every_kind_is_reached_and_survives_its_record(m, signed):
    domain, kinds, least = weight_sets(m, signed), set(), 0
    for P in walk(domain, np.random.default_rng(m), 200):
        exact = domain.rational(P)
        record = json.loads(json.dumps(plain(exact)))
        assert plain(domain.rational(parsed(record))) == record
        assert plain(domain.rational(domain.at(domain.coordinates(exact)))) == record
        x = np.arange(m) ** 2.0
        assert dro.robust_loss(x, exact) == pytest.approx(dro.robust_loss(x, P))
        kinds.add((type(P), getattr(P, "p", None)))
        least = min(least, -dro.robust_loss(-np.eye(m)[0], P))
    assert len(kinds) == 5
    assert (least < -1e-9) == (signed and m > 1)


def inside(x, P):
    """By the definitions, in rationals."""
    if isinstance(P, dro.LpBall):
        away = [abs(y - Fraction(1, P.m)) for y in x]
        size = max(away) if P.p == math.inf else sum(y**P.p for y in away)
        most = P.radius if P.p == math.inf else P.radius**P.p
        return sum(x) == 1 and size <= most and (min(x) >= 0 or not P.nonnegative)
    return sum(x) == 1 and all(np.cumsum(sorted(x, reverse=True)) <= np.cumsum(P.v))


@pytest.mark.parametrize("members", [points, hull])
def test_a_rational_member_is_inside_exactly_and_near_its_floats(members):
    sets, rng = weight_sets(4, signed=True), np.random.default_rng(0)
    for P in map(sets.rational, walk(sets, rng, 40)):
        for x in walk(domain := members(P), rng, 6):
            assert inside(exact := domain.rational(x), P)
            assert exact.astype(float) == pytest.approx(x, abs=1e-5)
            assert inside(domain.rational(9 * rng.standard_normal(4)), P)
            if members is points and isinstance(P, dro.TopK):
                assert sorted(exact) == sorted(P.v)


def sparse(members):
    @v.claim(m=v.integers(2, 4), P=lambda m: weight_sets(m), p=lambda P: members(P), budget=400)
    def claim(P, p):
        return v.le(sum(1 for x in p if x != 0), P.norm(0))

    return claim


def test_the_count_of_weights_bounds_the_points_and_not_the_hull():
    assert v.check(sparse(points)).verdict != "refuted"
    result = v.check(claim := sparse(hull))
    assert "P = TopK(2, 1)" in str(result)
    record = json.loads(json.dumps(result.to_dict()))["simplest"]
    assert v.recertify(claim, record["values"]).to_dict() == record
    assert record["arithmetic"] == "exact arithmetic"


@pytest.mark.parametrize(
    "change",
    [
        {"P": {"call": "Permutahedron", "arguments": [[2, -1]]}},
        {"P": {"call": "TopK", "arguments": [2, "3/2"]}},
        {"P": {"call": "LpBall", "arguments": [2, 3, 1, True]}},
        {"P": "simplex"},
        {"p": ["1/2", "2/3"]},
    ],
)
def test_a_witness_outside_the_domain_is_refused(change):
    witness = {"m": 2, "P": {"call": "TopK", "arguments": [2, 1]}, "p": ["1/2", "1/2"]}
    with pytest.raises(ValueError, match="is not in"):
        v.recertify(sparse(hull), witness | change)


def test_a_risk_has_no_points_until_it_has_a_size():
    with pytest.raises(ValueError, match=r"risk\.at\(m\)"):
        points(dro.CVaR(0.5))


@pytest.mark.parametrize(
    "id", ["lemma-2.repaired", "lemma-3.sharper", "lemma-4", "lemma-6", "theorem-4.deviation"]
)
def test_the_lemmas_hold_on_balls_that_have_no_closed_form(id):
    def balls(m):
        sides = [True] if id in ("lemma-2.repaired", "lemma-4") else [True, False]
        return v.choices(
            *(dro.LpBall(m, p, r, side) for p in (1.3, 7) for r in (0.1, 0.7) for side in sides)
        )

    claim = replace(CLAIMS[id].varied(m=v.integers(2, 6), P=balls), tolerance=1e-9, budget=100)
    assert v.check(claim).verdict == "supported"


def test_the_tables_name_claims():
    assert {r.claim for r in RESULTS} | set(RETIRED.values()) <= CLAIMS.keys()
    assert not RETIRED.keys() & CLAIMS.keys()
    assert all((CLAIMS[r.claim].expect == "refuted") == (r.repair in CLAIMS) for r in RESULTS)


def test_the_rows_of_a_matrix_of_points_are_in_the_set_and_in_no_smaller_one():
    def claim(factor):
        @v.claim(
            m=v.integers(1, math.inf),
            P=lambda m: weight_sets(m, signed=True),
            N=v.integers(1, math.inf),
            rows=lambda P, N: points(P, N),
            budget=300,
        )
        def short(P, rows):
            return v.le(abs(rows).sum(axis=1), factor * P.norm(1))

        return short

    assert v.check(claim(1)).verdict == "proved"
    assert v.check(claim(0.99)).verdict == "refuted"
    with pytest.raises(ValueError, match="count must be"):
        points(dro.TopK(3, 2), 0)


def test_the_members_of_top_k_are_its_batches():
    batches = {tuple(2 * p) for p in points(dro.TopK(3, 2)).members()}
    assert batches == {(1, 1, 0), (1, 0, 1), (0, 1, 1)}
    assert points(dro.TopK(3, 1.5)).members() is hull(dro.TopK(3, 2)).members() is None


def test_a_size_that_only_a_set_has_stays_within_reach():
    @v.claim(m=v.integers(2, math.inf), P=lambda m: weight_sets(m), c=v.reals(1, 2), budget=400)
    def reaches_its_centre(P, c):
        return v.le(P.inner_radius(math.inf), c * P.norm(math.inf))

    result = v.check(reaches_its_centre)
    assert result.as_expected
    assert "up to" in result.evidence
