"""Each way to bound a probability proves a textbook's statement, and not its near miss."""

import math
import runpy
import sys
from contextlib import closing
from pathlib import Path

import pytest

from drotheory import verify as v
from drotheory.verify.provers.binders import trials
from drotheory.verify.provers.binders.attempt import ByFormula
from drotheory.verify.provers.by_z3 import ByZ3
from drotheory.verify.provers.work import Work

BENCHMARKS = Path(__file__).parents[2] / "benchmarks" / "proving"


@pytest.fixture
def statements(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    monkeypatch.setitem(sys.modules, "pairs", None)  # to be put back: two folders have one
    del sys.modules["pairs"]
    return lambda name: runpy.run_path(str(BENCHMARKS / f"{name}.py"))


def is_proved(claim, units):
    work = Work(units, math.inf)
    with closing(ByZ3(work)) as z3:
        return bool(ByFormula(claim, lambda _: None).prove(work, z3))


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("probability", "weak_law"),
        ("probability", "hoeffding_for_a_finite_class"),
        ("probability", "mcdiarmid_for_a_distance"),
        ("probability", "sub_gaussian_tail"),
        ("chapters", "mcdiarmid"),
        ("chapters", "symmetrisation"),
        ("chapters", "excess_risk_in_a_finite_class"),
        ("textbook", "chernoff_upper_tail"),
        ("textbook", "bennett"),
        ("textbook", "sub_exponential_tail"),
        ("textbook", "consistent_hypotheses"),
        ("textbook", "tail_by_an_orlicz_norm"),
        ("textbook", "soft_maximum"),
        ("textbook", "complexity_of_short_weights"),
        ("several_sizes", "chi_square_moves_with_the_mean_square"),
        ("several_sizes", "cvar_minimiser_against_the_mean"),
        ("from_the_manual", "cvar_by_the_deviation"),
        ("from_the_manual", "mixed_strategies_are_weakly_dual"),
    ],
)
def test_a_bound_is_proved_and_its_near_miss_is_not(statements, monkeypatch, module, name):
    pair = statements(module)[name]
    assert is_proved(pair.true, 400_000)
    # With no trials to warn them off, only the rules stand between the tactics and a false proof.
    monkeypatch.setattr(trials.Trials, "is_false", lambda *_: False)
    assert not is_proved(pair.false, 50_000)


def test_a_trial_draws_one_sample_of_very_many(statements):
    assert not is_proved(statements("probability")["wald_interval"].false, 30_000)


@pytest.mark.parametrize("c", [2, 3])
def test_hoeffdings_bound_for_a_coin_is_proved_with_its_constant_alone(c):
    @v.claim(n=v.integers(1, math.inf), p=v.reals(0, 1), t=v.reals(0, math.inf))
    def coin(n, p, t):
        S = v.iid(v.law([0, 1], [1 - p, p]), n)
        return v.le(v.Pr(S, lambda s: s.mean() - p >= t), v.exp(-c * n * t * t))

    assert is_proved(coin, 60_000) == (c == 2)


@pytest.mark.parametrize("c", [9, 8])
def test_hoeffdings_bound_for_listed_atoms_takes_their_range(monkeypatch, c):
    @v.claim(n=v.integers(1, math.inf), t=v.reals(0, math.inf))
    def ends(n, t):
        S = v.iid(v.law([1, 2, 4], [0.5, 0, 0.5]), n)
        return v.le(v.Pr(S, lambda s: s.mean() - 2.5 >= t), v.exp(-2 * n * t * t / c))

    monkeypatch.setattr(trials.Trials, "is_false", lambda *_: False)
    assert is_proved(ends, 50_000) == (c == 9)


@pytest.mark.parametrize("more", [0, 1])
def test_the_largest_draw_is_small_just_if_each_is(monkeypatch, more):
    @v.claim(X=v.laws(0, 1), n=v.integers(1, math.inf), t=v.reals(0, 1))
    def largest(X, n, t):
        each = v.Pr(X, lambda x: x <= t)
        return v.eq(v.Pr(v.iid(X, n), lambda s: s.max() <= t), each ** (n + more))

    if more:
        monkeypatch.setattr(trials.Trials, "is_false", lambda *_: False)
    assert is_proved(largest, 50_000 if more else 400_000) == (not more)


@pytest.mark.parametrize(("relation", "holds"), [(v.ge, True), (v.le, False)])
def test_a_tangent_is_taken_where_a_mass_may_be_zero(relation, holds):
    @v.claim(X=v.laws(1, math.inf))
    def entropy(X):
        return relation(v.E(X, lambda x: x * v.log(x)), v.E(X) * v.log(v.E(X)))

    assert is_proved(entropy, 900_000 if holds else 50_000) == holds
