"""The formula of a body with laws has the value that the untouched body has."""

from math import inf
from types import SimpleNamespace

import numpy as np
import pytest

from drotheory import TopK, claims, robust_loss
from drotheory import verify as v
from drotheory.claims import hull, points
from drotheory.verify.agreement import proofs
from drotheory.verify.agreement.cases import Cases
from drotheory.verify.kernel.formula.evaluate import Model
from drotheory.verify.kernel.formula.statement import Role
from drotheory.verify.kernel.reader.formula.reading import statement_of
from drotheory.verify.language.errors import NoFormula, Rejected
from drotheory.verify.language.relations import holds

SIZE, REAL, UNIT = v.integers(1, inf), v.reals(-inf, inf), v.reals(0, 1)


def claiming(f):
    def body(n, k, t, X, w, A, g):
        return f(n=n, k=k, t=t, X=X, w=w, A=A, g=g, S=v.iid(X, n))

    return v.claim(
        n=v.integers(1, 3),
        k=lambda n: v.integers(1, n),
        t=UNIT,
        X=v.laws(-1, 2),
        w=lambda n: v.vectors(n, 0, 1, total=1),
        A=lambda k, n: v.matrices(k, n, -2, 2),
        g=lambda X, n: v.functions(v.iid(X, n), 0, 1),
    )(body)


def objection(claim, read=None):
    """To the formula of `read`, taken as a proved one of `claim`."""
    statement = statement_of(read or claim)
    statement = type(statement)(claim, statement.branches, statement.functions)
    proof = SimpleNamespace(statement=statement, lemmas=())
    return proofs.objection(claim, proof, lambda _: (), lambda *_: True)


@pytest.fixture(autouse=True)
def few_cases(monkeypatch):
    monkeypatch.setattr(proofs, "MOST", 8)
    monkeypatch.setattr(proofs, "FIRST_EDGES", 0)


NUMBERS = {
    "nested": lambda X, **_: v.E(X, lambda x: v.E(X, lambda y: abs(x - y) * x)),
    "an array": lambda S, X, **_: v.E(S, lambda s: s * s[0] - v.E(X)),
    "rows": lambda A, **_: v.E(v.iid(v.law(A), 2), lambda s: s[0] @ s[1]),
    "indices": lambda n, w, A, **_: v.E(v.iid(v.law(range(n), w), 2), lambda s: A[:, s].max()),
    "signs": lambda n, A, **_: v.E(v.signs(n), lambda sigma: (sigma * A).sum(axis=1).max()),
    "a batch": lambda n, k, A, **_: v.E(v.subsets(n, k), lambda b: A[:, b].mean() * A[0, b[0]]),
    "all": lambda S, t, **_: v.Pr(S, lambda s: all(s > t)),
    "any": lambda S, w, **_: v.Pr(S, lambda s: any(x > y for x, y in zip(s, w, strict=True))),
    "a relation": lambda S, t, **_: v.Pr(S, lambda s: v.le(s, t)),
    "relations": lambda S, t, **_: v.Pr(S, lambda s: [v.le(s[0], 1), v.gt(s[-1], t)]),
    "a fork": lambda X, t, **_: v.E(X, lambda x: x if x > t else 2 * t),
    "a swap": lambda X, **_: v.E(
        v.iid(X, 2),
        lambda s: v.E(v.signs(2), lambda sigma: np.where(sigma > 0, s, s[::-1] ** 2).max()),
    ),
    "a coin": lambda t, **_: v.E(v.iid(v.law([-1, 2], [t, 1 - t]), 5), lambda s: abs(s.sum())),
    "an image": lambda X, **_: v.E(v.law(abs(X.atoms), X.masses)),
    "truths": lambda X, **_: v.E(v.iid(v.law(X.atoms > 0, X.masses), 2), lambda s: (s + s).max()),
    "a table": lambda S, g, **_: v.E(S, lambda s: g(s) * s[0]),
    "a robust loss": lambda S, n, k, **_: v.E(S, lambda s: robust_loss(s, TopK(n, k))),
}


@pytest.mark.parametrize("name", NUMBERS)
def test_an_expectation_has_the_value_of_the_body(name):
    f = NUMBERS[name]
    assert objection(claiming(lambda **x: v.le(f(**x), 100))) is None


#: A domain, and a number at each of its points.
RANGES = {
    "reals": (lambda **_: v.reals(-1, 1), lambda x, t, **_: x * t),
    "integers": (lambda n, **_: v.integers(1, n), lambda x, t, **_: t / x),
    "vectors": (lambda n, **_: v.vectors(n, 0, 1), lambda x, w, t, **_: t * (x @ w)),
    "a law": (lambda X, **_: X, lambda x, **_: x / 2),
    "samples": (lambda S, **_: S, lambda x, w, **_: x @ w / 2),
    "points": (lambda n, k, **_: points(TopK(n, k)), lambda x, w, t, **_: t * (x @ w)),
    "hull": (lambda n, k, **_: hull(TopK(n, k)), lambda x, w, t, **_: t * (x @ w)),
}


def for_all(name, bound):
    over, number = RANGES[name]
    return lambda **x: v.forall(over(**x), lambda y: v.le(number(y, **x), bound))


@pytest.mark.parametrize("name", RANGES)
def test_a_forall_that_is_returned_is_compared_where_the_body_took_it(name):
    claim = claiming(for_all(name, 2))
    assert objection(claim) is None
    assert "the body says" in objection(claim, claiming(for_all(name, 3)))


@pytest.mark.parametrize("name", ["reals", "a law", "samples"])
def test_a_forall_as_a_premise_takes_the_cases_that_the_body_does(name):
    def assuming(bound):
        premise = for_all(name, bound)
        return claiming(lambda **x: v.assume(premise(**x)) or v.le(x["t"], 2))

    assert objection(assuming(0.7)) is None
    assert "premises leave it out" in objection(assuming(0.7), assuming(0.1))


def test_a_long_sample_is_compared_by_counts_and_else_not_at_all():
    def of(f):
        @v.claim(n=v.integers(100, inf), p=UNIT)
        def claim(n, p):
            return v.le(v.E(v.iid(v.law([0, 1], [1 - p, p]), n), f), 1)

        return claim

    assert objection(of(lambda s: s.mean())) is None
    assert "too many outcomes" in objection(of(lambda s: s[0]))


@v.claim(X=v.laws(0, 1), n=SIZE, t=REAL)
def lemma(X, n, t):
    """Not true, so that an instance of it has both values. Its names are also its user's."""
    v.assume(v.forall(X, lambda x: v.lt(x, 0.9)))
    return v.le(v.E(v.iid(X, n), lambda s: s.max() * s[0]), t * v.E(X))


def first(s):
    return abs(s[0] * s[-1]) / 3


@pytest.mark.parametrize(
    ("given", "listed"),
    [
        (lambda X, **_: X, lambda X, **_: X),
        (lambda X, **_: v.law(X.atoms**2, X.masses), lambda X, **_: v.law(X.atoms**2, X.masses)),
        (lambda X, **_: (X, abs), lambda X, **_: v.law(abs(X.atoms), X.masses)),
        (lambda S, **_: (S, first), lambda S, **_: v.law([*map(first, S.atoms)], S.masses)),
        (
            lambda n, k, **_: (v.subsets(n, k), first),
            lambda n, k, **_: v.law([*map(first, v.subsets(n, k).atoms)]),
        ),
    ],
)
def test_a_lemma_at_a_law_says_what_it_does_of_that_law_listed(given, listed):
    claim = claiming(lambda **x: v.use(lemma, X=given(**x), n=2, t=x["t"] / 3) or v.le(x["t"], 1))
    (branch,) = statement_of(claim).branches
    (line,) = (x for x in branch.lines if x.role is Role.LEMMA)
    answers = set()
    for case in Cases(claim.space()).drawn(60):
        law = listed(**case, S=v.iid(case["X"], case["n"]))
        try:
            (relation,) = lemma.evaluate({"X": law, "n": 2, "t": case["t"] / 3})
            if 0 < abs(relation.left - relation.right) < 1e-9:
                continue
            expected = holds(relation) or law.atoms.min() < 0
        except Rejected:
            expected = True
        assert Model(dict(branch.terms(case)))(line.truth) == expected, case
        answers.add(bool(expected))
    assert answers == {True, False}


def test_a_lemma_that_does_not_fit_is_named_with_the_reason():
    @v.claim(X=v.laws(0, 1))
    def by_mass(X):
        return v.le(X.masses[0], 1)

    for use, why in (
        (lambda S: v.use(by_mass, X=(S, first)), "reads the list"),
        (lambda S: v.use(by_mass, X=S), "the pair (S, f)"),
    ):
        statement = statement_of(claiming(lambda S, t, use=use, **_: use(S) or v.le(t, 1)))
        assert why in statement.unused[by_mass]
        assert all(x.role is not Role.LEMMA for x in statement.branches[0].lines)


def test_a_lemma_and_a_step_within_a_forall_are_of_every_sample():
    def body(S, n, t, **_):
        def each(s):
            v.use(claims.massart, H=1, n=n, A=s[None], r=t)
            v.step(v.le(s.mean(), 2))
            return v.le(s.max(), 2)

        v.step(v.forall(S, each))
        return v.le(t, 1)

    (branch,) = statement_of(claiming(body)).branches
    said = [x for x in branch.lines if x.role in (Role.LEMMA, Role.STEP)]
    assert [(x.truth.op, x.truth.args[0].op) for x in said] == [("all", "iid")] * 3


def test_a_premise_within_an_expectation_is_refused():
    with pytest.raises(NoFormula, match="premise within"):
        statement_of(claiming(lambda X, **_: v.le(v.E(X, lambda x: v.assume(x > 0) or x), 1)))


@pytest.mark.parametrize(
    ("claim", "shown"),
    [
        (claims.chebyshev, "Pr_{x∼X}[|x − 𝔼[X]| ≥ t] ≤ 𝔼_{x∼X}[(x − 𝔼[X])²]/t²"),
        (claims.mcdiarmid, "Pr_{S∼Xⁿ}[f(S) − 𝔼_{T∼Xⁿ}[f(T)] ≥ t]"),
        (claims.massart, "𝔼_{σ∼{±1}ⁿ}[max_{i<H} Σ_{j<n} A[i, j]·σ[j]]"),
        (claiming(lambda S, t, **_: v.le(v.Pr(S, lambda s: any(s > t)), 1)), "[∃ i<n: S[i] > t]"),
    ],
)
def test_laws_are_printed_as_in_a_textbook(claim, shown):
    assert shown in str(v.formula(claim))


def test_a_proof_names_what_it_rests_on():
    @v.claim(X=v.laws(-inf, inf), n=SIZE, t=v.reals(1, inf), budget=300)
    def weak_law(X, n, t):
        far = v.Pr(v.iid(X, n), lambda s: abs(s.mean() - v.E(X)) >= t)
        return v.le(far, v.E(X, lambda x: (x - v.E(X)) ** 2) / (n * t**2))

    result = v.check(weak_law, seconds=inf)
    assert result.verdict == "proved"
    assert "laws have finite support" in result.evidence
    assert "independence" in (latex := result.to_latex())
    assert "X.masses" not in latex
