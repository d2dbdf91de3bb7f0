"""A claim's formula, and the places that show it."""

import pickle
import subprocess
import sys
import time
from math import inf

import numpy as np
import pytest
import sympy as sp
import z3

from drotheory import verify as v
from drotheory.claims import CLAIMS
from drotheory.report import findings, statements

SIZE = v.integers(1, inf)


@v.claim(n=SIZE, x=lambda n: v.vectors(n, 0, 1), c=v.reals(-inf, inf))
def spread(x, c):
    """The greatest is at most c times the mean."""
    v.assume(c > 0)
    return v.le(x.max(), c * x.mean())


@v.claim(n=SIZE, x=lambda n: v.vectors(n, -inf, inf), y=lambda n: v.vectors(n, -inf, inf))
def maxima(x, y):
    return v.le(abs(x.max() - y.max()), abs(x - y).max())


@v.claim(x=v.reals(0, 1))
def unread(x):
    return v.le(len({x}), 0)


@pytest.fixture(scope="module")
def refuted():
    return v.check(spread, effort=0.02)


def test_the_rows_are_variables_premises_and_goal():
    assert str(v.formula(spread)).splitlines() == [
        "for all  n ∈ {1, 2, …},  x ∈ [0, 1]^n,  c ∈ ℝ",
        "     if  c > 0",
        "   then  max_{i<n} x[i] ≤ (c/n) Σ_{i<n} x[i]",
        "         Indices count from 0.",
    ]


@pytest.mark.parametrize(
    ("x", "c", "holds"),
    [((0, 1), 2, True), ((0, 1), 1, False), ((0, 2), 1, True), ((0, 1), -1, True)],
)
def test_sympy_fails_just_at_a_witness(x, c, holds):
    values = {sp.IndexedBase("x")[i]: y for i, y in enumerate(x)} | {"c": c}
    assert v.formula(spread).to_sympy().subs("n", 2).doit().subs(values) == holds


def test_a_loop_is_a_recurrence():
    @v.claim(T=SIZE, x=v.reals(0, 1))
    def halving(T, x):
        y = x
        for _ in range(T):
            y = y / 2
        return v.le(y, x)

    assert "then  u[T] ≤ x\n  where  u[0] = x,  ∀ i<T: u[i + 1] = u[i]/2" in str(v.formula(halving))


def test_each_way_through_the_body_is_a_case():
    @v.claim(x=v.reals(-1, 1))
    def sign(x):
        if x > 0:
            return v.ge(x, x * x)
        return v.le(x, 0)

    text = " ".join(str(v.formula(sign)).split())
    assert text.count("for all") == 1
    assert "if x > 0 then x ≥ x²" in text
    assert "if x ≤ 0 then x ≤ 0" in text


def test_a_body_with_no_formula_shows_its_source():
    formula, result = v.formula(unread), v.check(unread, effort=0.02)
    assert "line" in formula.why
    assert "return v.le(len({x}), 0)" in str(formula)
    assert "return v.le(len(" in result.to_latex()
    assert result.to_dict()["formula"] is None
    with pytest.raises(ValueError, match="no formula for sympy"):
        formula.to_sympy()


def test_a_body_that_never_ends_is_given_up(monkeypatch):
    @v.claim(x=v.reals(0, 1))
    def sleepy(x):
        time.sleep(60)
        return v.le(x, 1)

    monkeypatch.setattr("drotheory.verify.export.formula.printed.MOST_SECONDS", 0)
    assert v.formula(sleepy).why


def test_the_record_the_card_the_export_and_the_page_show_it(refuted):
    formula, entry = v.formula(spread), refuted.to_dict()
    assert entry["formula"] == formula.to_latex()
    assert pickle.loads(pickle.dumps(refuted)).to_dict()["formula"] == entry["formula"]
    assert all("(c/n) Σ_{i&lt;n} x[i]" in x._repr_html_() for x in (spread, refuted))
    assert r"\max_{i < n} x_{i} \le" in refuted.to_latex()
    (section,) = statements.sections(findings.findings([findings.Checked(entry)]), {})
    assert "<dt>then</dt><dd><math" in section.body
    assert "<code>$" not in section.body


def test_a_varied_claim_has_its_own_formula_and_no_old_sentence():
    narrower = spread.varied(c=v.reals(2, 3))
    looser = spread.varied(lambda r: v.le(r.left, r.right + 7))
    assert narrower.statement == looser.statement == ""
    assert "c ∈ [2, 3]" in str(v.formula(narrower))
    assert "+ 7" in str(v.formula(looser))


def test_an_export_tells_entries_and_names_apart():
    @v.claim(x=v.vectors(2, 0, 1), x1=v.reals(2, 3))
    def two_names(x, x1):
        return v.lt(x[1], x1)

    @v.claim(n=v.integers(2, inf), x=lambda n: v.vectors(n, 0, 1))
    def two_entries(n, x):
        w = np.arange(n) + x
        return v.le(w[0] + w[-1], n + 1)

    assert r"x_{1} < \texttt{x1}" in v.check(two_names, effort=0.02).to_latex()
    assert "x_{0} + n + x_{n - 1}" in v.formula(two_entries).to_latex()


def test_a_proof_is_a_chain_of_steps_with_their_rules():
    result = v.check(maxima, effort=0.1)
    latex = result.to_latex()
    assert 3 <= latex.count(r"\item[(") <= 12
    assert "a maximum is attained" in latex
    assert latex.count("This is the goal") == 1
    context = z3.Context()
    assert set(z3.Z3_eval_smtlib2_string(context.ref(), result.to_smtlib()).split()) == {"unsat"}


def test_the_engine_does_not_load_sympy():
    code = "import sys, drotheory.verify; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_member_of_a_set_is_declared_once():
    assert str(v.formula(CLAIMS["lemma-2"])).splitlines()[0].count(" p ∈ ") == 1
