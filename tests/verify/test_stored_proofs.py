"""Proofs as data: they are checked again from JSON, fit no other claim, and export as LaTeX."""

import json
import math
import random
import re
from functools import cache

import pytest

from drotheory import verify as v
from drotheory.verify.kernel.ledger import Ledger
from drotheory.verify.kernel.reader.reading import Reader
from drotheory.verify.kernel.stored import FORMAT, fingerprint
from drotheory.verify.provers.strategy import Strategy

INF = math.inf


def squares(c):
    @v.claim(a=v.reals(0.01, 100), b=v.reals(0.01, 100), d=v.reals(0.01, 100))
    def claim(a, b, d):
        turns = (a, b, d), (b, d, a), (d, a, b)
        return v.ge(sum(p / v.sqrt(p * p + 8 * q * r) for p, q, r in turns), c)

    return claim


def slopes(c):
    return v.claim(u=v.reals(0, INF))(
        lambda u: v.ge((1 + u) * v.log(1 + u) - u, c * u * u / (2 + 2 * u / 3))
    )


def boxes(c):
    return v.claim(x=v.reals(0, 1))(lambda x: v.le(c * v.exp(x), 2.7183))


def sizes(c):
    return v.claim(n=v.integers(1, 2), x=lambda n: v.vectors(n, -5, 5))(
        lambda n, x: v.le(c * sum(sorted(abs(x))), v.sqrt(n) * v.sqrt(x @ x))
    )


def sums(c):
    return v.claim(n=v.integers(1, INF), x=lambda n: v.vectors(n, -1, 1))(
        lambda n, x: v.le(c * sum(x) ** 2, n * (x @ x))
    )


def induction(c):
    return v.claim(T=v.integers(1, INF))(
        lambda T: v.le(c * sum(t + 1 for t in range(T)), T * (T + 1) / 2)
    )


def enumeration(c):
    return v.claim(n=v.integers(0, 5))(lambda n: v.le(c * math.factorial(n), 120))


def lemma(c):
    bound = boxes(1)

    @v.claim(x=v.reals(0, 1))
    def claim(x):
        v.use(bound, x=x)
        return v.le(c * v.exp(x) * x, 2.7183)

    return claim


def functions(c):
    @v.claim(
        d=v.integers(1, INF), f=lambda d: v.convex(d, L=1), x=lambda d: v.vectors(d, -INF, INF)
    )
    def claim(f, x):
        away = x - f.argmin
        return v.le(c * (f(x - f.grad(x)) - f(f.argmin)), away @ away / 6)

    return claim


KINDS = [squares, slopes, boxes, sizes, sums, induction, enumeration, lemma, functions]


@cache
def proved(kind):
    result = v.check(kind(1), effort=0.03)
    assert result.verdict == "proved"
    return result, json.dumps(result.to_dict()["proof"], allow_nan=False)


@pytest.mark.parametrize("kind", KINDS)
def test_a_stored_proof_stands_with_no_prover_and_fits_no_near_miss(kind, monkeypatch):
    proof = json.loads(proved(kind)[1])
    monkeypatch.setattr(Strategy, "__init__", None)
    v.recertify_proof(kind(1), proof)
    with pytest.raises(ValueError, match="does not stand"):
        v.recertify_proof(kind(1.001), proof)


@pytest.mark.parametrize("kind", [squares, slopes, boxes, sizes, sums])
def test_no_certificate_of_a_true_claim_fits_a_false_one(kind, monkeypatch):
    """Even where a forged record offers it, changed or not, for every question."""
    rng, text = random.Random(0), proved(kind)[1]  # before the patch, which would spoil its replay
    monkeypatch.setattr("drotheory.verify.kernel.recheck.fingerprint", lambda o: key(o))
    numbers = list(re.finditer(r"(?<![\w^])\d+(?=[/*,\]])", text))

    def key(obligation):
        is_goal = not obligation.is_fork
        return proof["certificates"][-1]["for"][:16] if is_goal else fingerprint(obligation)

    for change in [None, *rng.sample(numbers, min(3, len(numbers)))]:
        changed = text[: change.start()] + "7" + text[change.end() :] if change else text
        proof = json.loads(changed)
        with pytest.raises(ValueError, match="the proof of"):
            v.recertify_proof(kind(1.001), proof)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 2', '"format": 99', "format is 99"),
        ('"Slope"', '"Popen"', "damaged"),
        ('"polynomials": ["', '"polynomials": ["(1 + x0)^999 + ', "not a polynomial"),
        ('"symbol": 0', '"symbol": 0.5', "not exact"),
        ('"covers": [[{}', '"covers": [[{"u": 0}', "leaves out"),
        ('"certificates"', '"other"', "damaged"),
    ],
)
def test_a_damaged_record_is_refused_with_the_cause(old, new, message):
    assert old in proved(slopes)[1]
    with pytest.raises(ValueError, match=message):
        v.recertify_proof(slopes(1), json.loads(proved(slopes)[1].replace(old, new)))


@pytest.mark.parametrize("kind", KINDS)
def test_latex_is_ascii_and_balanced(kind):
    text = proved(kind)[0].to_latex()
    assert text.isascii()
    assert (text.count("{"), text.count(r"\begin")) == (text.count("}"), text.count(r"\end"))
    assert text.count("$") % 2 == 0


def test_latex_speaks_in_the_names_of_the_claim():
    assert r"\mathrm{log}(u + 1)" in proved(slopes)[0].to_latex()
    assert r"\sum_{i < n} x_{i}" in proved(sums)[0].to_latex()


def test_a_result_says_what_stopped_its_proof():
    @v.claim(x=v.reals(0, 1))
    def claim(x):
        return v.le(math.gamma(x + 1), 1.1)

    result = v.check(claim, effort=0.02)
    line = claim.place.line + 2
    assert result.unproved.startswith(f"test_stored_proofs.py, line {line}: ")
    assert f"not proved: {result.unproved}" in str(result)
    assert proved(boxes)[0].unproved is None


def stored(certificate, polynomials):
    """A proof that x ≥ 100 on [0, 1], with this certificate under the name of its obligation."""
    claim = v.claim(x=v.reals(0, 1))(lambda x: v.ge(x, 100))
    gap = Ledger(Reader(claim, claim.space()), lambda _: None).cover({}, 0)
    entry = {"for": fingerprint(gap.obligation), "is": certificate}
    rest = {"format": FORMAT, "covers": [[{}, 0]], "lemmas": []}
    return claim, rest | {"polynomials": polynomials, "certificates": [entry]}


def unsat(clauses, *consequences, **more):
    question = {"class": "Question", "clauses": clauses, "is_linear": False}
    steps = [{"class": "Consequence", **step} for step in consequences]
    return {"class": "Unsat", "question": question, "consequences": steps, **more}


ABSURD = [["p0 >= 0"], ["p0 < 0"]]


@pytest.mark.parametrize(
    "certificate",
    [
        unsat(ABSURD),
        unsat([["p0 >= 0"]], z3=1),
        unsat(ABSURD, {"rule": "'square", "base": "p0", "fact": "p0 < 0"}),
        unsat(ABSURD, {"rule": "'assume", "needs": ["p0 < 0"]}),
        unsat(ABSURD, {"rule": "'squared", "needs": ["p0 < 0"]}),
        unsat(ABSURD, {"rule": "'product", "needs": ["p0 >= 0", "p1 < 0"]}),
        unsat([["p1 >= 0"]], {"rule": "'square", "base": "p0", "squares": {"map": [[0, "p1"]]}}),
        {"class": "Cases", "cases": [["p0 < 0", unsat(ABSURD)]]},
        {"class": "Cases", "cases": []},
        {"class": "Boxes", "cuts": [-1]},
        {"class": "Multipliers", "weights": []},
        {"class": "Summand", "weight": 1, "base": "p0"},
    ],
)
def test_a_forged_certificate_is_refused(certificate):
    with pytest.raises(ValueError, match="the proof of"):
        v.recertify_proof(*stored(certificate, ["x0", "-1"]))
