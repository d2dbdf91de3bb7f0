"""Bodies that are easy to write, and in which Python alone would change the statement."""

import numpy as np
import pytest

from drotheory import verify as v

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
