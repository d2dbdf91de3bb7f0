"""Bodies that are easy to write, and in which Python alone would change the statement."""

import functools
import sys
from collections import deque
from fractions import Fraction

import numpy as np
import pytest

import drotheory as dro
from drotheory import verify as v
from drotheory.claims import hull, points

R = v.reals


def scaled_in_place(factor, bound, wrap):
    @v.claim(w=v.vectors(2, 0, 2))
    def iterates(w):
        bounds = []
        for t in range(3):
            bounds.append(v.le(wrap(w), bound(t)))
            w *= factor
        return bounds

    return iterates


@pytest.mark.parametrize("wrap", [lambda w: w, lambda w: w[:1], lambda w: [w, w]])
def test_a_relation_takes_its_arrays_as_they_stand(wrap):
    false = v.check(scaled_in_place(0.5, lambda t: 1, wrap), effort=0.01)
    assert (false.verdict, false.simplest.failure()) == ("refuted", "2 > 1")
    true = scaled_in_place(2, lambda t: 2 ** (t + 1), wrap)
    assert v.check(true, effort=0.01).verdict == "proved"


def test_so_does_a_script(capsys):
    @v.claim(w=v.vectors(1, 0, 2))
    def halved(w):
        first = v.le(w, 1)
        w /= 2
        return first

    exec(v.check(halved, effort=0.01).to_script(), {"__name__": "__main__"})
    assert "2 <= 1: BROKEN" in capsys.readouterr().out


def test_so_does_a_relation_of_vectors_of_any_dimension():
    @v.claim(f=v.convex(2, L=1), x=v.vectors(2, -1, 1))
    def stays(f, x):
        y = x - f.grad(x)
        same = v.eq(x, y)
        x -= f.grad(x)
        return same

    assert v.check(stays, effort=0.01).verdict == "refuted"


@pytest.mark.parametrize(
    "premise",
    [
        lambda x: [x[0] >= 0, x[1] >= 0],
        lambda x: (v.ge(x[0], 0), v.ge(x[1], 0)),
        lambda x: (a >= 0 for a in x),
        lambda x: (x >= 0).all,
    ],
)
def test_a_premise_that_is_no_truth_is_not_dropped(premise):
    @v.claim(x=v.vectors(2, -1, 1))
    def positive(x):
        v.assume(premise(x))
        return v.ge(x.sum(), 0)

    assert "takes one truth" in v.formula(positive).why
    with pytest.raises(v.ClaimError, match="takes one truth"):
        v.check(positive, effort=0.01)


def test_a_generator_that_numpy_takes_for_true_gives_no_proof():
    @v.claim(x=v.vectors(2, -1, 1))
    def small(x):
        return v.le(x.sum(), 10 if np.any(a > 5 for a in x) else 0)

    result = v.check(small, effort=0.01)
    assert result.verdict == "supported"
    assert "make it a list" in result.unproved


def test_only_a_premise_leaves_out_a_point_of_a_forall():
    @v.claim(f=v.convex(1, L=1), x=v.vectors(1, -9, 9))
    def flat_near_the_least(f, x):
        v.assume(v.forall(v.choices(1, 2), lambda t: v.le(f(t * x) - f(f.argmin), 1)))
        return v.le(f.grad(x) @ f.grad(x), 2)

    # It has a minimiser, far below f(0), but no row that names it.
    f = {"points": [[0], [10]], "values": [0, 0], "gradients": [[-3], [3]]}
    with pytest.raises(ValueError, match="premise"):
        v.recertify(flat_near_the_least, {"f": f, "x": [0]})


@pytest.mark.parametrize(("c", "failure"), [(1, "1/4 > 1/8 in a step"), (0.45, "1/4 > 9/40")])
def test_a_witness_says_if_it_breaks_only_a_step(c, failure):
    @v.claim(x=v.choices(0.5))
    def hinted(x):
        v.step(v.le(x**2, x**3))
        return v.le(x**2, c * x)

    result = v.check(hinted)
    assert result.simplest.failure() == failure
    assert ("the sides of a step" in result.to_latex()) == (c == 1)


def test_the_latex_of_a_witness_has_the_point_of_its_forall():
    claim = v.claim(a=R(0, 1))(lambda a: v.forall(v.integers(0, 2), lambda t: v.le(a * t, 1)))
    assert r"$\forall$ taken at $2$" in v.check(claim, effort=0.01).to_latex()


def test_a_premise_in_a_derived_variable_counts_for_a_best_constant():
    def ratio(c, p):
        v.assume(not 1.2 < c < 1.3)
        return p / c

    claim = v.claim(c=R(1, 5), p=R(0, 2), y=v.derived(ratio))(lambda y: v.le(y, 1))
    best = v.best_constant(claim, "c", effort=0.02)
    assert (best.value, best.is_exact) == (2, False)  # nothing fails at c = 1.25
    plain = v.claim(c=R(1, 5), p=R(0, 2), y=v.derived(lambda c, p: p / c))(lambda y: v.le(y, 1))
    assert v.best_constant(plain, "c", effort=0.02).is_exact


def test_a_change_cannot_take_one_instance_for_a_forall():
    claim = v.claim(a=R(0, 1))(lambda a: v.forall(v.integers(0, 3), lambda k: v.le(a * k, 3)))
    halved = claim.varied(lambda relation: v.le(relation.left, relation.right / 2))
    with pytest.raises(v.ClaimError, match=r"a v\.forall has no \.left"):
        v.check(halved, effort=0.01)


def test_a_forall_is_an_event():
    def all_below(s):
        return v.forall(v.integers(0, 1), lambda i: v.lt(s[i], 1))

    assert v.Pr(v.iid(v.law([0, 1]), 2), all_below) == 0.25


def walk(w, steps):
    for step in steps:
        w += step
    return w


COINS, START = v.iid(v.law([0, 1]), 2), np.zeros(1)


def mean_end(start):
    return v.E(COINS, lambda s: walk(start(), s)[0])


def with_a_list(w):
    ends = [w[0]]

    def end(s):
        ends[0] += s.sum()
        return ends[0]

    return v.E(COINS, end)


@pytest.mark.parametrize(
    "mean",
    [
        lambda w: mean_end(lambda: w),
        lambda w: v.E(COINS, lambda s: walk(START, s)[0]) + w[0],
        lambda w: 4 * v.Pr(COINS, lambda s: walk(w, s)[0] >= 2),
        with_a_list,
    ],
)
def test_one_outcome_leaves_nothing_behind_for_the_next(mean):
    claim = v.claim(w=v.vectors(1, 0, 1))(lambda w: v.ge(mean(w), 1.5))
    result = v.check(claim, effort=0.01)
    assert result.verdict == "supported"
    assert "changes a value that its next call sees" in result.evidence


def growing(seen, add):
    def size(s):
        add(seen, s)
        return len(seen)

    return size


def by_default(s, *, w=START):
    return walk(w, s)[0]


def by_a_global(s):
    global TOTAL
    TOTAL += s.sum()
    return TOTAL


@functools.cache
def origin():
    return np.zeros(1)


class Walker:
    def end(self, s):
        return walk(START, s)[0]


TOTAL, THIS = 0, sys.modules[__name__]


@pytest.mark.parametrize(
    "make",
    [
        lambda: growing(set(), lambda seen, s: seen.update(s.tolist())),
        lambda: growing(deque(maxlen=4), lambda seen, s: seen.extend(s)),
        lambda: by_default,
        lambda: by_a_global,
        lambda: lambda s: walk(origin(), s)[0],
        lambda: lambda s: Walker().end(s),
        lambda: lambda s: walk(THIS.START, s)[0],
    ],
)
def test_nor_in_any_other_place(make):
    claim = v.claim(a=R(0, 1))(lambda a: v.ge(v.E(COINS, make()) + a, 1.6))  # each mean is less
    result = v.check(claim, effort=0.01)
    assert not result.certified
    assert "changes a value that its next call sees" in result.evidence


def test_an_outcome_may_change_a_copy_and_fill_a_memo():
    @v.claim(w=v.vectors(1, 0, 1))
    def end(w):
        memo = {}
        one = v.E(COINS, lambda s: memo.setdefault(s.sum(), s.sum()))
        return v.eq(mean_end(w.copy), w[0] + one)

    assert v.check(end, effort=0.01).verdict == "proved"


def test_nor_does_an_outcome_move_a_vector_of_any_dimension():
    @v.claim(f=v.convex(1, L=1), x=v.vectors(1, -9, 9))
    def one_step(f, x):
        away = x - f.argmin
        gap = v.E(v.law([0, 1]), lambda _: f(walk(x, [-f.grad(x)])) - f(f.argmin))
        return v.le(gap, away @ away / 7)  # it takes 6

    result = v.check(one_step, effort=0.01)
    assert not result.certified
    assert "changes a value" in result.evidence


def test_one_point_of_a_forall_uses_up_no_iterator():
    @v.claim(w=v.vectors(1, 0, 1))
    def small(w):
        pairs = zip(w, w, strict=True)
        return v.forall(v.integers(1, 3), lambda k: v.le(sum(k * a * b for a, b in pairs), 1))

    result = v.check(small, effort=0.01)
    assert result.verdict == "supported"
    assert "use up an iterator" in result.evidence


def test_nor_does_one_option_in_a_formula():
    @v.claim(x=R(0, 1))
    def small(x):
        once = iter([x])
        return v.forall(v.choices(1, 2), lambda k: v.le(k * sum(once), 1))

    assert "use up an iterator" in v.formula(small).why


def test_a_forall_gives_its_function_a_copy():
    @v.claim(f=v.convex(1, L=1), x=v.vectors(1, -9, 9))
    def no_step(f, x):
        away = x - f.argmin
        descends = v.forall(v.choices(x), lambda y: v.ge(f(y), f(walk(y, [-f.grad(y)]))))
        return [descends, v.le(f(x) - f(f.argmin), away @ away / 6)]

    result = v.check(no_step, effort=0.01)
    assert (result.verdict, result.certified) == ("refuted", True)


@pytest.mark.parametrize("start", [lambda w: w, lambda w: START])
def test_trials_that_add_up_refute_nothing(start):
    @v.claim(w=v.vectors(1, 0, 1))
    def short(w):
        return v.with_probability(lambda rng: walk(start(w), rng.random(2))[0] <= 3, at_least=0.9)

    assert v.check(short, effort=0.02).verdict == "inconclusive"


def test_a_trial_may_shuffle_in_place():
    @v.claim(x=v.vectors(3, 0, 1))
    def rises(x):
        def trial(rng):
            rng.shuffle(x)
            return x[0] <= x[1]

        return v.with_probability(trial, at_least=0.9)

    result = v.check(rises, effort=0.02)
    assert (result.verdict, result.certified) == ("refuted", True)


def test_a_premise_within_a_trial_is_an_error():
    def trial(rng):
        v.assume((u := rng.random()) > 0.5)
        return u > 0.4

    claim = v.claim(p=R(0, 1))(lambda p: v.with_probability(trial, at_least=p))
    with pytest.raises(v.ClaimError, match=r"cannot leave out a draw.*\n.*v\.assume"):
        v.check(claim, effort=0.02)


def normalised(x):
    x /= x.sum()
    return x


@pytest.mark.parametrize(
    "p", [v.derived(lambda x: normalised(x).max()), lambda x: R(0, normalised(x).max())]
)
def test_the_body_gets_its_variables_as_they_were_drawn(p, capsys):
    claim = v.claim(x=v.vectors(2, 1, 2), p=p)(lambda x, p: v.le(p * x, 1))
    result = v.check(claim, effort=0.01)
    assert (result.verdict, result.certified) == ("refuted", True)
    exec(result.to_script(), {"__name__": "__main__"})
    assert "BROKEN" in capsys.readouterr().out


def test_so_does_the_negation_for_a_best_constant():
    claim = v.claim(c=R(0, 5), x=v.vectors(2, 1, 2), p=v.derived(normalised))(
        lambda c, x, p: v.le(x.sum() * p.sum(), c)
    )
    best = v.best_constant(claim, "c", effort=0.02)
    assert (best.value, best.is_exact) == (4, True)


def test_an_empty_range_that_goes_unused_leaves_out_no_case():
    def places(n, kind):
        return {"inner": v.integers(1, n - 1), "all": v.integers(0, n)}[kind]

    claim = v.claim(n=v.integers(1, 5), kind=v.choices("inner", "all"), k=places)
    result = v.check(claim(lambda n, k: v.ge(n, 2)))
    assert result.witness == {"n": 1, "kind": "all", "k": 0}


@pytest.mark.parametrize("top", [3, np.inf])
def test_a_forall_over_an_empty_range_holds(top):
    sized = v.claim(n=v.integers(1, top), x=lambda n: v.vectors(n, 0, 1))

    def rises(n, x):
        return v.forall(v.integers(1, n - 1), lambda i: v.le(x[i - 1] - 1, x[i]))

    def long(n, x):
        v.assume(rises(n, x))
        return v.ge(n, 2)

    assert v.check(sized(rises), effort=0.01).verdict == "proved"
    result = v.check(sized(long), effort=0.01)
    assert (result.witness["n"], result.certified) == (1, True)


def test_a_search_that_finds_nothing_does_not_cut_a_sum_short():
    with pytest.raises(StopIteration):
        v.E(v.law([1, 0, 2]), lambda k: next(i + 1.0 for i in range(k)))


@pytest.mark.parametrize(("P", "k"), [(dro.TopK(6, 2.3), 2.3), (dro.CVaR(0.6).at(5), 3)])
def test_the_points_of_a_set_that_was_made_before_are_its_vertices(P, k):
    claim = v.claim(p=points(P))(lambda p: v.eq(np.sort(p)[-1], 1 / k))
    assert v.check(claim, effort=0.01).verdict == ("proved" if k == 3 else "supported")


def test_so_are_its_batches():
    batches = points(dro.TopK(4, 3))
    each = v.claim(a=v.choices(1))(lambda a: v.forall(batches, lambda p: v.eq(sum(p), a)))
    assert v.check(each, effort=0.01).verdict == "proved"
    true = v.claim(p=batches)(lambda p: v.le(np.sort(p)[-1], 1 / 3))
    proof = v.check(true, effort=0.01).to_dict()["proof"]
    with pytest.raises(ValueError, match="does not stand"):
        v.recertify_proof(true.varied(lambda r: v.lt(r.left, r.right)), proof)


def test_a_witness_keeps_clear_of_a_rounded_radius():
    ball = hull(dro.ChiSquare(0.1).at(3))
    claim = v.claim(p=ball)(lambda p: v.le(3 * np.sort((p - 1 / 3) ** 2).sum(), 0.2))
    assert v.check(claim, effort=0.01).verdict == "supported"


def test_a_hull_and_the_body_read_a_float_alike():
    P, ball = dro.TopK(3, 7 / 3), dro.LpBall(2, np.inf, 1 / 7)
    capped = v.claim(p=hull(P))(lambda p: v.le(p * P.k, 1))
    near = v.claim(p=hull(ball))(lambda p: v.le(p - 0.5, ball.radius))
    for claim, top, parts in ((capped, [3, 3, 1], 7), (near, [9, 5], 14)):
        with pytest.raises(ValueError, match="is not in hull"):
            v.recertify(claim, {"p": [Fraction(x, parts) for x in top]})


def test_a_function_of_decimal_atoms_gets_a_certificate():
    X = v.law([0.1, 0.3])
    result = v.check(v.claim(f=v.functions(X, 0, 1))(lambda f: v.le(v.E(X, f), 0.5)), effort=0.01)
    assert (result.verdict, result.certified) == ("refuted", True)


@pytest.mark.parametrize(
    ("vertex", "verdict"), [([1 / 2, 1 / 3, 1 / 6], "supported"), ([0.7, 0.2, 0.1], "proved")]
)
def test_weights_that_miss_a_sum_of_one_refute_nothing(vertex, verdict):
    P = dro.Permutahedron(vertex)
    claim = v.claim(a=R(0, 1))(lambda a: v.eq(dro.robust_loss(a * np.ones(3), P), a))
    assert v.check(claim, effort=0.01).verdict == verdict
