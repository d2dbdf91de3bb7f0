import json
import random
import time

import numpy as np
import pytest
from hypothesis import strategies as st

from drotheory import verify as v


@v.claim(m=v.integers(2, 6), x=lambda m: v.vectors(m, -5, 5, total=1), kind=v.choices("a", "b"))
def spread(x, kind):
    """No entry exceeds 4.

    A second paragraph.
    """
    x.sort()
    return v.le(x[-1], 4 if kind == "b" else 5)


def test_one_seed_gives_one_result_and_leaves_no_trace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    first, second, other = (v.check(spread, seed, effort=0.05).to_dict() for seed in (1, 1, 2))
    assert first == second
    assert first["cases"] != other["cases"]
    assert before == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002
    assert not list(tmp_path.iterdir())


def test_a_result_is_json_and_its_witness_certifies_again():
    stored = json.loads(json.dumps(v.check(spread, effort=0.05).to_dict(), allow_nan=False))
    assert stored["statement"] == "No entry exceeds 4."
    assert stored["domain"]["x"] == "vectors(m, -5, 5, total=1)"
    assert v.recertify(spread, stored["witness"]).left == 5


@pytest.mark.parametrize(
    ("witness", "message"),
    [
        ({"m": 2, "x": ["1/2", "1/2"], "kind": "b"}, "not shown to break"),
        ({"m": 2, "x": [6, -5], "kind": "b"}, "x is not in"),
        ({"m": 2, "x": [5, -3], "kind": "b"}, "x is not in"),
        ({"m": 3, "x": [5, -4], "kind": "b"}, "x is not in"),
        ({"m": 2, "x": [5, -4], "kind": "c"}, "kind is not in"),
        ({"m": 2, "x": [5, -4]}, "gives exactly"),
    ],
)
def test_a_doctored_witness_is_refused(witness, message):
    with pytest.raises(ValueError, match=message):
        v.recertify(spread, witness)


def test_the_result_says_when_time_ran_out():
    @v.claim(x=v.reals(0, 1))
    def slow(x):
        time.sleep(0.002)
        return v.le(v.sqrt(x), 1)

    result = v.check(slow, seconds=0.3)
    assert result.cut_short
    assert "cut short" in result.evidence


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda x: v.le(1 / x, 10**400), "v.assume"),
        (lambda x: v.le(v.log(np.array([x]))[0], 9), "logarithm"),
        (lambda x: v.le({}["key"], x), r"test_interface.py, line \d+.*KeyError"),
        (lambda x: x <= 1, "return v.le"),
        (lambda x: v.le(x, 1) and v.le(0, x), "not a bool"),
        (lambda x: v.le(float("nan"), x), "nan"),
    ],
)
def test_an_exception_is_an_error_and_no_verdict(body, message):
    with pytest.raises(v.ClaimError, match=message):
        v.check(v.claim(x=v.reals(0, 1))(body), effort=0.05)


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: v.claim(x=v.reals(0, 1))(lambda x, y: None), "'y'"),
        (lambda: v.claim(x=v.reals(0, 1), y=v.reals(0, 1))(lambda x: None), "no parameter y"),
        (lambda: v.claim(x=[1, 2])(lambda x: None), "not a domain"),
        (lambda: v.claim(x=lambda m: v.reals(0, m), m=v.integers(1, 2))(lambda x: 0), "before"),
        (lambda: v.claim(x=v.reals(0, 1), expect="true")(lambda x: None), "expect must"),
        (lambda: v.claim(lambda x: None), "needs the domains"),
        (lambda: v.reals(1, 0), "empty"),
        (lambda: v.vectors(2, 0, 1, total=3), "cannot sum"),
        (lambda: v.check(lambda x: None), "not a claim"),
        (lambda: v.check(spread, seed=-1), "seed"),
        (lambda: v.check(spread, seconds=0), "positive"),
    ],
)
def test_a_wrong_declaration_names_its_cause(declare, message):
    with pytest.raises(ValueError, match=message):
        declare()


def test_an_option_name_can_be_a_variable():
    claim = v.claim(budget=v.integers(0, 5))(lambda budget: v.le(budget, 4))
    assert v.check(claim).witness == {"budget": 5}


def test_a_strategy_keeps_what_it_depends_on():
    @v.claim(top=v.reals(1, 2), x=lambda top: st.floats(0, top), y=v.reals(0, 1))
    def below(top, x, y):
        return v.le(x * y, top)

    assert v.check(below, effort=0.05).verdict == "supported"


def test_a_derived_variable_reaches_the_body_but_not_the_witness():
    claim = v.claim(n=v.integers(0, 9), square=v.derived(lambda n: n * n))(
        lambda square: v.le(square, 50)
    )
    assert v.check(claim).witness == {"n": 8}


def test_a_claim_can_be_varied(monkeypatch):
    monkeypatch.setattr(
        "drotheory.verify.engine.Proving.attempt", lambda *_: None
    )  # the search alone
    assert v.check(spread.varied(kind=v.choices("a")), effort=0.02).verdict == "supported"
    looser = spread.varied(lambda r: v.le(r.left, r.right + 1))
    assert v.check(looser, effort=0.02).verdict == "supported"
