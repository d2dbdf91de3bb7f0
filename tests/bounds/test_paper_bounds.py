"""The paper's right-hand sides, against its formulas and against the quantities they bound."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import drotheory as dro
from drotheory import bounds
from drotheory import verify as v

P = dro.TopK(8, 2)


def signs(m):
    return np.array(list(product([-1.0, 1.0], repeat=m)))


def test_theorem_2_by_term():
    given = {"radius": 0.5, "lipschitz": 3, "excess": 0.125, "mu": 4, "eta": 0.25}
    expected = {"minimum": 0.25, "step": 2, "lipschitz": 3, "excess": 0.125}
    assert bounds.theorem_2(0.25, **given).terms == expected
    assert bounds.theorem_2(0.25, **given, form="printed").value == 5.375
    assert bounds.theorem_2(0.25, **given, form="sharper").value == 3.375


def test_theorem_3_has_its_published_last_term():
    bound = bounds.theorem_3(0.5, dro.TopK(50_000, 128), complexity=0.25, delta=0.05)
    assert round(bound.terms["confidence"], 1) == 7.1
    assert bound.value == pytest.approx(1 + 3 * 50_000 / 128 * math.sqrt(math.log(40) / 100_000))
    assert bound.vacuous


def test_theorem_3_sharper_spends_delta_once():
    sharper = bounds.theorem_3(0, P, complexity=0, delta=0.1, form="sharper")
    assert sharper.value == pytest.approx(bounds.theorem_3(0, P, complexity=0, delta=0.2).value)


def test_theorem_3_knows_the_largest_robust_loss_of_a_signed_set():
    signed = dro.Permutahedron([2, 2, -3])
    assert bounds.theorem_3(4, signed, complexity=0).trivial == dro.robust_loss([1, 1, 0], signed)


def test_lemma_7_bounds_an_enumerated_complexity():
    A = np.random.default_rng(0).choice([-1.0, 1.0], (40, 12))
    truth = (signs(12) @ A.T).max(axis=1).mean() / 12
    bound = bounds.lemma_7(12, size=40, radius=math.sqrt(12))
    assert 0.7 * bound.value < truth < bound.value < bound.trivial == pytest.approx(1)


@pytest.mark.parametrize(("p", "net"), [(1, 0.02), (2, 0.2), (4, 2 / 10**0.5), (math.inf, 2)])
def test_theorem_4_takes_the_dual_norm_of_the_signs(p, net):
    bound = bounds.theorem_4(100, log_covering=2, epsilon=2, p=p)
    assert bound.terms == pytest.approx({"massart": 0.2, "net": net})


@pytest.mark.parametrize("m", [25, 26, 200])
def test_theorem_4_is_false_as_printed_from_26_examples(m):
    # With ℓ ≡ 1 and P(1), Θ(S, P) is m points, and the supremum is 1 unless every sign is −1.
    truth, net = 1 - 2 / 2**m, {"covering": m, "epsilon": 0}
    printed = bounds.theorem_4(m, dro.TopK(m, 1), **net, form="printed")
    repaired = bounds.theorem_4(m, dro.TopK(m, 1), **net)
    assert (printed.value < truth) == (m >= 26)
    assert "false as printed" in repr(printed)
    assert repaired.value == pytest.approx(math.sqrt(2 * math.log(m)))
    assert repaired.erratum is None


def test_theorem_4_has_no_erratum_without_a_spread_of_weights():
    for uniform in (None, dro.TopK(8, 8)):
        bound = bounds.theorem_4(8, uniform, covering=2, epsilon=0, form="printed")
        assert (bound.erratum, bound.trivial) == (None, 0.5)


@pytest.mark.parametrize("P", [P, dro.LpBall(8, 2, 0.02), dro.Permutahedron([2, -1] + [0] * 6)])
def test_the_trivial_robust_complexity_covers_the_whole_cube(P):
    every_signed_loss = signs(8)[:, None, :] * (signs(8) > 0)
    truth = dro.robust_loss(every_signed_loss, P).max(axis=1).mean()
    assert truth <= bounds.theorem_4(8, P, covering=1, epsilon=100).trivial < 2 * truth


def test_theorem_5_by_formula():
    P, given = dro.Permutahedron([0.5, 0.3, 0.2, 0]), {"covering": 7, "epsilon": 0.1, "delta": 0.2}
    rad, deviation = 0.15, 0.5 * math.sqrt(2 * math.log(35))  # the nearest facet has j = 2
    printed = (1 + 4 / (2 * rad)) / 2 * (0.3 + 0.1 * 4 * 0.5 * 3 + deviation)
    sharper = (1 + 2 / (2 * rad)) / 2 * (0.3 + 0.1 * 3 + deviation)
    assert bounds.theorem_5(0.3, P, lipschitz=3, **given).value == pytest.approx(printed)
    assert bounds.theorem_5(0.3, P, lipschitz=3, **given, form="sharper").value == pytest.approx(
        sharper
    )


def test_corollary_1_falls_below_the_gap_that_never_closes():
    # For ℓ = (θ ∓ 1)²/4 on [−1, 1] and r = 2, the gap stays at 1/12.
    before, after = (
        bounds.corollary_1(T, lipschitz=1, mu=0.5, r=2, form="printed") for T in (3767, 3768)
    )
    assert after.value < 1 / 12 < before.value
    assert after.erratum
    assert bounds.corollary_1(3768, lipschitz=1, mu=0.5, r=1, form="printed").erratum is None
    assert bounds.corollary_1(10, lipschitz=1, mu=0.5, r=1).vacuous


def volumetric(epsilon):
    return 200 * math.log1p(6 / epsilon)


def staircase(epsilon):
    return math.log(math.ceil(3 / epsilon) ** 5 if epsilon < 7 else 1)


@pytest.mark.parametrize("entropy", [volumetric, staircase])
@pytest.mark.parametrize(
    "theorem",
    [
        lambda **net: bounds.theorem_4(10_000, **net),
        lambda **net: bounds.theorem_4(10_000, dro.TopK(10_000, 9999), p=1, **net),
        lambda **net: bounds.theorem_5(0.1, dro.TopK(10_000, 5000), lipschitz=2, **net),
    ],
)
def test_the_search_is_as_good_as_a_fine_grid(theorem, entropy):
    found = theorem(log_covering=entropy)
    grid = theorem(log_covering=entropy, epsilon=np.geomspace(1e-6, 1e4, 2000))
    assert found.value <= grid.value * (1 + 1e-4)
    assert found == theorem(log_covering=entropy(found.epsilon), epsilon=found.epsilon)


def test_a_covering_number_may_be_past_the_range_of_floats():
    huge = bounds.theorem_4(10**6, covering=3**5000, epsilon=1)
    assert huge.terms["massart"] == pytest.approx(math.sqrt(2 * 5000 * math.log(3) / 10**6))


def test_a_result_says_when_it_is_vacuous():
    assert not bounds.Bound({"a": 0.25, "b": 0.5}, trivial=1).vacuous
    assert bounds.Bound({"a": 0.5, "b": 0.5}, trivial=1).vacuous


@pytest.mark.parametrize(
    "bound",
    [
        lambda x: bounds.theorem_2(x, radius=x, lipschitz=1, excess=0, mu=3, eta=Fraction(1, 3)),
        lambda x: bounds.theorem_3(x, P, complexity=x, delta=x),
        lambda x: bounds.theorem_4(8, covering=3, epsilon=x),
        lambda x: bounds.theorem_4(8, dro.TopK(8, 1 + x), covering=3, epsilon=x),
        lambda x: bounds.theorem_5(x, P, lipschitz=x, covering=3, epsilon=x, delta=x),
        lambda x: bounds.lemma_7(8, size=3, radius=x),
        lambda x: bounds.corollary_1(7, lipschitz=x, mu=x, r=x),
        lambda x: bounds.finite_class(x, P, hypotheses=3, delta=x, loss_range=(0, 1)),
        lambda x: bounds.any_class(x, P, complexity=x, delta=x, loss_range=(0, 1)),
    ],
)
def test_a_claim_certifies_through_a_bound_without_floats(bound):
    claim = v.claim(x=v.reals(0, 1))(lambda x: v.le(bound(x).value, 0))
    case = v.recertify(claim, {"x": Fraction(1, 3)})
    assert case.arithmetic.name in ("EXACT", "INTERVAL")
    assert float(case.left) == pytest.approx(bound(1 / 3).value)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bounds.theorem_2(0, radius=1, lipschitz=1, excess=0), "needs mu and eta"),
        (lambda: bounds.theorem_2(0, radius=1, lipschitz=1, excess=0, mu=0, eta=1), "mu is 0"),
        (lambda: bounds.theorem_2(0, radius=-1, lipschitz=1, excess=0), "radius is -1"),
        (lambda: bounds.theorem_3(2.3, P, complexity=0), "scale the losses"),
        (lambda: bounds.theorem_3(math.nan, P, complexity=0), "robust_loss is nan"),
        (lambda: bounds.theorem_3(0, P, complexity=-0.1), "complexity is -0.1"),
        (lambda: bounds.theorem_3(0, P, complexity=0, delta=95), "delta is 95"),
        (lambda: bounds.theorem_3(0, 8, complexity=0), "pass a set"),
        (lambda: bounds.theorem_3(0, P, complexity=0, form="sharp"), "form is 'sharp'"),
        (lambda: bounds.theorem_4(9, P, covering=2, epsilon=1), "the set has m = 8"),
        (lambda: bounds.theorem_4(8, epsilon=1), "one of covering and log_covering"),
        (lambda: bounds.theorem_4(8, covering=2, log_covering=1, epsilon=1), "one of covering"),
        (lambda: bounds.theorem_4(8, covering=2), "belongs to one radius"),
        (lambda: bounds.theorem_4(8, covering=2, epsilon=[1, 2]), "belongs to one radius"),
        (lambda: bounds.theorem_4(8, covering=lambda e: 0), "at least one point"),
        (lambda: bounds.theorem_4(8, covering=lambda e: 2, epsilon=[]), "epsilon is empty"),
        (lambda: bounds.theorem_4(8, covering=lambda e: (3 / e) ** 900), "pass log_covering"),
        (
            lambda: bounds.theorem_5(0, dro.TopK(8, 8), lipschitz=1, covering=1, epsilon=1),
            "only the uniform weights",
        ),
        (lambda: bounds.lemma_7(8, size=0, radius=1), "size is 0"),
        (lambda: bounds.corollary_1(1, lipschitz=1, mu=1, r=1), "T > 1"),
        (lambda: bounds.corollary_1(9, lipschitz=1, mu=1, r=2), "form='printed'"),
        (lambda: bounds.corollary_1(9, lipschitz=1, mu=1, r=-1, form="printed"), "non-convex"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
