"""The robust loss in a formula: its axioms hold of real sets, and it means what the code does."""

import subprocess
import sys
from math import inf

import numpy as np
import pytest

import drotheory as dro
from drotheory import verify as v
from drotheory.claims import hull, points, weight_sets
from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.evaluate import Floats, Model
from drotheory.verify.kernel.formula.statement import Role
from drotheory.verify.kernel.formula.terms import VECTOR
from drotheory.verify.kernel.reader.formula.reading import statement_of
from drotheory.verify.language.errors import NoFormula

SIZE = v.integers(1, inf)
HALF = dro.CVaR(0.5)
SETS = {
    "simplex": {"P": lambda m: weight_sets(m)},
    "signed": {"P": lambda m: weight_sets(m, signed=True)},
    "batches": {"k": lambda m: v.integers(1, m), "P": v.derived(lambda m, k: dro.TopK(m, k))},
    "real k": {"k": lambda m: v.reals(0.1, m), "P": v.derived(lambda m, k: dro.TopK(m, k))},
    "CVaR": {"a": v.reals(0, 1), "P": v.derived(lambda m, a: dro.CVaR(a).at(m))},
    "χ²": {"rho": v.reals(0, 2), "P": v.derived(lambda m, rho: dro.ChiSquare(rho).at(m))},
}


def losses(m):
    return v.vectors(m, -3, 3)


def cases(claim, count):
    """Small cases, each with a model of the claim's one branch."""
    statement, rng, space = statement_of(claim), np.random.default_rng(0), claim.space()
    (branch,) = statement.branches
    for i in range(count):
        sizes = {name: 1 + i % top for name, top in (("m", 5), ("n", 3)) if name in claim.variables}
        values = space.sample(rng, sizes)

        def model(t, more=(), values=values):
            known = dict(branch.terms(values)) | dict(more)
            return Model(known, statement.functions, Floats(1e-7))(t)

        yield values, branch.lines, model


@pytest.mark.parametrize("name", SETS)
def test_every_axiom_holds_of_real_sets(name):
    @v.claim(m=SIZE, **SETS[name], x=losses)
    def uses_everything(P, x):
        sizes = sum(P.norm(q) + P.outer_radius(q) + P.inner_radius(q) for q in (1, 2, 3, inf))
        return v.le(dro.worst_case_weights(x, P) @ x, P.norm(0) + sizes)

    rng, q, met = np.random.default_rng(1), B.variable("q", VECTOR), set()
    for values, lines, model in cases(uses_everything, 25):
        axioms, m = [x.truth for x in lines if x.role is Role.AXIOM], values["m"]
        assert len(set(axioms)) == len(axioms) > 30
        for axiom in axioms:
            assert model(axiom), (axiom, values)
            # The evaluator's own probes seldom sum to 1, so these get points of the hyperplane.
            if axiom.op == "all" and axiom.args[0].op == "arrays":
                for away in rng.standard_normal((8, m)) * 10 ** rng.uniform(-2, 0.5, (8, 1)):
                    at = {q: tuple(1 / m + away - away.mean())}
                    assert model(axiom.at(q), at), (axiom, values, at)
                    met |= {axiom} if m > 1 and not model(axiom.at(q).args[0], at) else set()
    assert len(met) >= 4


MATRIX = {"m": SIZE, "n": SIZE, "A": lambda n, m: v.matrices(n, m, -3, 3), "w": lambda n: losses(n)}
BODIES = {
    "rows": lambda A, w, P: dro.robust_loss(A, P) @ w,
    "columns": lambda A, w, P: dro.robust_loss(A.T**2, P, axis=0) @ w,
    "comprehension": lambda A, w, P: max(dro.robust_loss(-row, P) for row in A),
    "weights": lambda A, w, P: (w @ dro.worst_case_weights(A, P)) @ A[0] ** 2,
    "weights of columns": lambda A, w, P: (dro.worst_case_weights(A.T, P, 0) @ w) @ A[0] ** 2,
    "a risk made outside": lambda A, w, P: dro.robust_loss(w, HALF),
    "a level for each": lambda A, w, P: sum(dro.robust_loss(w, dro.CVaR(abs(a) / 3)) for a in A[0]),
}


@pytest.mark.parametrize("name", BODIES)
def test_the_formula_has_the_value_of_the_code(name):
    body = BODIES[name]

    @v.claim(**MATRIX, **SETS["signed"])
    def claim(A, w, P):
        return v.le(body(A, w, P), 100)

    for values, lines, model in cases(claim, 12):
        expected = body(values["A"], values["w"], values["P"])
        assert model(lines[-1].truth.args[0]) == pytest.approx(expected, abs=1e-7)
        assert all(model(line.truth) for line in lines[:-1])


def verdict(body, **domains):
    claim = v.claim(m=SIZE, **domains, x=lambda m: v.vectors(m, -inf, inf), budget=300)(body)
    return v.check(claim).verdict


@pytest.mark.parametrize("name", SETS)
def test_a_robust_loss_is_at_least_the_mean(name):
    assert verdict(lambda P, x: v.ge(dro.robust_loss(x, P), x.mean()), **SETS[name]) == "proved"


def test_only_a_set_in_the_simplex_stays_below_the_largest_loss():
    def body(P, x):
        return v.le(dro.robust_loss(x, P), x.max())

    assert verdict(body, **SETS["simplex"]) == "proved"
    assert verdict(body, **SETS["signed"]) == "refuted"


@pytest.mark.parametrize("members", [points, hull])
def test_a_member_does_not_beat_the_supremum(members):
    def body(P, p, x):
        return v.le(p @ x, dro.robust_loss(x, P))

    assert verdict(body, **SETS["signed"], p=lambda P: members(P)) == "proved"


def test_a_parameter_must_be_shown_to_be_in_range():
    @v.claim(m=SIZE, k=v.reals(-1, inf), x=losses)
    def claim(m, k, x):
        return v.ge(dro.robust_loss(x, dro.TopK(m, k)), x.mean())

    for values, lines, model in cases(claim, 20):
        is_defined = all(model(x.truth) for x in lines if x.role is Role.DEFINED)
        assert is_defined == (0 < values["k"] <= values["m"])


class Own(dro.TopK):
    def value(self, losses):
        return losses.min(-1)


@pytest.mark.parametrize(
    "loss",
    [
        lambda m, x: dro.robust_loss(x, dro.ChiSquare(penalty=1)),
        lambda m, x: dro.robust_loss(x, dro.KL(1)),
        lambda m, x: dro.robust_loss(x, Own(m, 1)),
        lambda m, x: dro.robust_loss(x, HALF, sample_weight=x * x + 1),
        lambda m, x: dro.robust_loss(x, dro.TopK(m, 1)) if isinstance(HALF, dro.Risk) else 0,
        lambda m, x: len(2 * dro.worst_case_weights([1, 2], HALF)),
        lambda m, x: dro.TopK(m, 1)._regions,
    ],
)
def test_what_is_no_supremum_has_no_formula(loss):
    with pytest.raises(NoFormula):
        statement_of(v.claim(m=SIZE, x=losses)(lambda m, x: v.le(loss(m, x), 3)))


def test_a_proof_needs_no_import_of_the_claims(tmp_path):
    (script := tmp_path / "mine.py").write_text(
        "import math, sys\nimport drotheory as dro\nfrom drotheory import verify as v\n"
        "@v.claim(m=v.integers(1, math.inf), x=lambda m: v.vectors(m, 0, 1), budget=100)\n"
        "def claim(x):\n    return v.ge(dro.robust_loss(x, dro.CVaR(0.1)), x.mean())\n"
        "print(v.check(claim).verdict, 'drotheory.claims' in sys.modules)\n"
    )
    found = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert found.stdout == "proved False\n"
