"""Envelopes against worst cases that are known in closed form, and their pictures."""

import json
from fractions import Fraction
from math import inf

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from drotheory import verify as v

size = v.integers(1, inf)


@v.claim(n=size, x=lambda n: v.vectors(n, 0, 1))
def popoviciu(n, x):
    return v.le(((x - x.mean()) ** 2).mean(), 0.24, trivial=1)


@v.claim(a=v.reals(0, 4), x=v.reals(0, 10))
def parabola(a, x):
    v.step(v.eq(a * x - x * x, a * a / 4 - (x - a / 2) ** 2))
    return v.le(a * x - x * x, a / 2)


@v.claim(m=v.integers(2, 5), k=lambda m: v.integers(1, m), p=lambda m: v.vectors(m, 0, 1, total=1))
def least_square(k, p):
    return v.ge(p @ p * k, 0.5)


@v.claim(t=v.reals(1, inf), X=v.laws(-inf, inf))
def cantelli(t, X):
    v.assume(v.E(X) == 0 and v.E(X, lambda x: x * x) <= 1)
    return v.le(v.Pr(X, lambda x: x >= t), 1 / t**2)


@v.claim(n=size, d=size, f=lambda d: v.convex(d, L=1), x=lambda d: v.vectors(d, -inf, inf))
def descent(n, f, x):
    away = x - f.argmin
    for _ in range(n):
        x = x - f.grad(x)
    return v.le(f(x) - f(f.argmin), away @ away / (5 * n))


@v.claim("$_a$ <b>", n=v.integers(1, 1000))
def rates(n):
    v.assume(n != 7)
    return v.le(1 / v.sqrt(n), 3 / n, trivial=2)


@pytest.mark.parametrize(
    ("claim", "name", "values", "ratio", "refuted"),
    [
        (popoviciu, "n", [3, 41], lambda n: (1 - 1 / n**2) / 0.96, [False, True]),
        (parabola, "a", [3, 0.5], lambda a: a / 2, [True, False]),
        (least_square, "k", [2, 3], lambda k: k / 5 / 0.5, [True, False]),
        (cantelli, "t", [2, 9], lambda t: t**2 / (1 + t**2), [False, False]),
        (descent, "n", [1, 3], lambda n: 5 * n / (4 * n + 2), [False, True]),
    ],
)
def test_the_worst_case_is_within_one_percent(claim, name, values, ratio, refuted):
    found = v.envelope(claim, name, values, effort=1 if claim is cantelli else 0.3)
    assert found.values.tolist() == values
    assert found.left / found.right == pytest.approx(ratio(found.values), rel=0.01)
    assert [verdict == "refuted" for verdict in found.verdicts] == refuted
    for value, case, fails in zip(values, found.table()["case"], refuted, strict=True):
        if fails:
            assert v.recertify(claim, json.loads(case)).values[name] == value


def test_a_value_with_no_case_has_no_verdict_even_under_a_proof():
    @v.claim(t=v.reals(0, 3), x=v.reals(0, 1))
    def above(t, x):
        v.assume(x >= t)
        return v.le(t * x, x)

    found = v.envelope(above, "t", [Fraction(1, 3), 2, 4], effort=0.1)
    assert found.verdicts == ["proved", "inconclusive", "inconclusive"]
    assert np.isnan(found.left).tolist() == [False, True, True]
    assert "no case met the premises" in found.evidence[1]
    assert found.evidence[2] == "t = 4 is outside reals(0, 3)"


def test_a_dependent_domain_holds_only_its_own_values():
    found = v.envelope(least_square, "k", [2.5, 6], effort=0.1)
    assert found.cases == [None, None]


def test_a_false_step_refutes_a_true_bound():
    @v.claim(c=v.reals(0, 2), x=v.reals(0, 1))
    def hasty(c, x):
        v.step(v.le(c * x, 1))
        return v.le(c * x, 2)

    assert v.envelope(hasty, "c", [1, 2], effort=0.1).verdicts == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [("m", [1], "it has n, x"), ("x", [1], "one number"), ("n", [], "from 1"),
     ("n", [np.nan], "finite"), ("n", 5, "range"), ("n", range(10**12), "1,000")],
)  # fmt: skip
def test_wrong_calls(name, values, cause):
    with pytest.raises((ValueError, v.ClaimError), match=cause):
        v.envelope(popoviciu, name, values)


@pytest.fixture(scope="module")
def found():
    return v.envelope(rates, "n", [1, 2, 4, 7, 9, 10, 30, 100, 1000, 2000], effort=0.01)


@pytest.mark.parametrize("figsize", [None, (3.4, 2.6)])
def test_the_picture_is_whole_and_gives_the_rates(found, figsize):
    with matplotlib.rc_context({"axes.prop_cycle": "cycler(color=['m', 'y'])"}):
        canvas = FigureCanvasAgg(figure := Figure(figsize))
        ax = found.plot(figure.subplots())
        canvas.draw()
        assert matplotlib.colors.same_color(ax.lines[0].get_color(), "m")
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert labels[:2] == ["bound, slope −1.00", "worst case, slope −0.50"]
    assert labels[2:] == ["trivial bound", "proved", "refuted", "no case"]
    assert (ax.get_title(), ax.title.get_parse_math()) == (rates.id, False)
    box = ax.get_tightbbox()
    assert (box.min >= 0).all()
    assert (box.max <= figure.bbox.max).all()


def test_a_bound_that_moves_with_the_case_is_drawn_as_1():
    @v.claim(c=v.reals(1, 4), x=v.reals(1, 2))
    def moving(c, x):
        return v.le(x * x, c * x + 1)

    ax = v.envelope(moving, "c", [2, 3], effort=0.1).plot(Figure().subplots())
    assert [line.get_ydata().tolist() for line in ax.lines[:2]] == [[1, 1], [4 / 5, 4 / 7]]
    assert "only a lower bound" in ax.lines[1].get_label()


def test_a_notebook_shows_the_picture(found):
    html = found._repr_html_()
    assert "data:image/png" in html
    assert "<b>" not in html


def test_a_result_says_how_to_draw_its_bound():
    with pytest.raises(ValueError, match=r'v.envelope\(claim, "n", range\(1, 11\)\).plot'):
        v.check(rates, effort=0.01).plot()


def spike(t, x):
    return v.le(x / 2 + t * v.exp(-1e8 * (x - 0.3141) ** 2), 1)


def test_a_probed_forall_is_not_called_complete():
    @v.claim(t=v.reals(0, 2))
    def every(t):
        return v.forall(v.reals(0, 1), lambda x: v.le(t * x, 4))

    found = v.envelope(every, "t", [1], effort=0.05)
    assert "lower bound" in " ".join(t.get_text() for t in found.plot().get_legend().get_texts())


@pytest.mark.parametrize(("c", "verdict"), [(1, "proved"), (0.99, "refuted")])
def test_a_forall_on_a_finite_domain_goes_to_the_provers(c, verdict):
    claim = v.claim(n=v.integers(1, 3))(
        lambda n: v.forall(v.reals(0, 1), lambda x: v.le(n * x * x, c * n * x))
    )
    assert v.check(claim).verdict == verdict


def test_a_witness_of_the_last_round_reaches_its_neighbours():
    claim = v.claim(t=v.reals(0, 2), x=v.reals(0, 1))(spike)
    found = v.envelope(claim, "t", [0.5, 1, 2])
    assert list(found.verdicts[1:]) == ["refuted", "refuted"]
    assert found.left[2] == pytest.approx(2.157, rel=0.01)


def test_a_failed_step_refutes_and_leaves_the_curve_alone():
    @v.claim(t=v.reals(0, 2), x=v.reals(0, 1))
    def stepped(t, x):
        v.step(v.le(x * t, 1))
        return v.le(x * t, 3)

    found = v.envelope(stepped, "t", [1, 1.5], effort=0.05)
    assert (list(found.left), list(found.right)) == ([1, 1.5], [3, 3])
    assert found.verdicts[1] == "refuted"
    assert found.evidence[1].startswith("a step fails at t = 1.5")


def test_of_cases_with_one_ratio_a_readable_one_is_shown():
    @v.claim(n=size, X=v.laws(0, 1))
    def plug_in(n, X):
        variance = v.E(X, lambda x: (x - v.E(X)) ** 2)
        return v.le(v.E(v.iid(X, n), lambda s: ((s - s.mean()) ** 2).mean()), variance)

    found = v.envelope(plug_in, "n", [2, 3], effort=0.3)
    assert found.left / found.right == pytest.approx([1 / 2, 2 / 3])
    assert min(found.right) > 1e-4
