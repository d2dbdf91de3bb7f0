"""The search before and after a proof is brief, however long a case may be."""

from math import inf

import numpy as np

from drotheory import verify as v
from drotheory.verify import engine
from drotheory.verify.deadline import OutOfTime
from drotheory.verify.search.state import Search


@v.claim(T=v.integers(1, inf), x=v.reals(0, 1))
def chung(T, x):
    for t in range(1, T + 1):
        x = (1 - 2 / (t + 1)) * x + 4 / (t + 1) ** 2
        v.invariant(v.le(x, 4 / (t + 1)))
    return v.le(x, 4 / T)


def test_a_proved_loop_is_run_for_few_turns(monkeypatch):
    turns, run = [], Search._run

    def counted(search, values):
        turns.append(values["T"])
        return run(search, values)

    monkeypatch.setattr(Search, "_run", counted)
    assert v.check(chung, seconds=inf, effort=0.2).verdict == "proved"
    assert max(turns) > 1000
    assert sum(turns) < 100_000


def test_a_proof_stands_if_time_runs_out_after_it(monkeypatch):
    explore = engine.explore

    def interrupted(search, *rest):
        if not search._tests_steps:  # as from the moment that a proof is accepted
            late = OutOfTime()
            late.case = {"T": 5000, "x": 1}
            raise late
        return explore(search, *rest)

    monkeypatch.setattr(engine, "explore", interrupted)
    result = v.check(chung, effort=0.01)
    assert (result.verdict, result.cut_short) == ("proved", True)


def test_a_size_is_found_behind_a_premise_that_the_first_case_misses():
    @v.claim(m=v.integers(2, inf), alpha=v.reals(0, 1))
    def claim(m, alpha):
        v.assume(alpha > 0)
        return v.le((np.arange(m) / m).mean() * alpha, 1)

    search = Search(claim, 0, 100, inf)
    search.find_sizes()
    assert search.cost.most == {"m": 5000}


def test_a_laws_size_is_costed_with_no_mass_at_zero():
    size = v.integers(1, inf)

    @v.claim(k=size, p=lambda k: v.vectors(k, 0, 1, total=1), n=size)
    def histogram(k, p, n):
        def distance(s):
            return sum(abs(np.mean(s == j) - p[j]) for j in range(k))

        return v.le(v.E(v.iid(v.law(range(k), p), n), distance), 2)

    search = Search(histogram, 0, 100, inf)
    search.find_sizes()
    assert search.cost.most["k"] < 100


def test_a_long_case_is_run_exactly_unless_it_is_one_more_tie():
    @v.claim(n=v.integers(1, inf), x=lambda n: v.vectors(n, 0, 2))
    def squares_shrink(x):
        return v.le((x**2).sum(), x.sum())

    search = Search(squares_shrink, 0, 100, inf)
    search.find_sizes()

    def examined(n, x):
        return search.examine(search.measure(lambda: {"n": n, "x": np.full(n, x)}))

    assert examined(1, 1.0).case
    assert not examined(400, 1.0).case
    assert examined(400, 1 + 1e-9).fails


def test_a_confidence_that_fails_by_a_hair_is_no_tie():
    @v.claim(n=v.integers(1, inf), delta=v.reals(0, 1))
    def never_all_heads(n, delta):
        return v.ge(v.Pr(v.signs(n), lambda s: s.sum() < n), 1 - delta)

    search = Search(never_all_heads, 0, 100, inf)
    search.find_sizes()
    assert search.examine(search.measure(lambda: {"n": 1, "delta": 0.5})).case
    assert not search._is_another_tie(search._run({"n": 42, "delta": 1e-14}))
