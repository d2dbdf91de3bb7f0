"""The formula that is read from a body has the value that the untouched body has."""

import functools
import itertools
import math
import operator
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from math import inf
from typing import NamedTuple

import numpy as np
import pytest
from scipy import special

from drotheory import verify as v
from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.evaluate import Model
from drotheory.verify.kernel.formula.statement import GIVEN, Role
from drotheory.verify.kernel.formula.terms import subterms
from drotheory.verify.kernel.reader.formula import table, tensor
from drotheory.verify.kernel.reader.formula.purity import Pure
from drotheory.verify.kernel.reader.formula.reading import statement_of
from drotheory.verify.language.errors import NoFormula, Rejected
from drotheory.weights import TopK, robust_loss

SIZE, REAL = v.integers(1, inf), v.reals(-inf, inf)
FIXED = np.array([[1.0, 0.5], [0.25, -2.0]])
norm = np.linalg.norm


class Case(NamedTuple):
    n: int
    m: int
    k: int
    a: float
    x: np.ndarray
    y: np.ndarray
    p: np.ndarray
    A: np.ndarray
    B: np.ndarray


def below_t(f):
    """The claim that f ≤ t. Its left sides are the entries of f."""
    return v.claim(
        n=SIZE,
        m=SIZE,
        k=lambda n: v.integers(0, n),
        a=lambda: v.reals(-inf, inf),
        x=lambda n: v.vectors(n, -inf, inf),
        y=lambda n: v.vectors(n, -3, 3),
        p=lambda n: v.vectors(n, 0, 1, total=1),
        A=lambda m, n: v.matrices(m, n, -inf, inf),
        B=lambda n: v.matrices(n, n, -inf, inf),
        t=REAL,
    )(lambda n, m, k, a, x, y, p, A, B, t: v.le(f(Case(n, m, k, a, x, y, p, A, B)), t))


def cases():
    rng = np.random.default_rng(0)
    for i, (n, m) in enumerate([(1, 1), (1, 3), (2, 1), (2, 2), (3, 2), (4, 3), (3, 4), (4, 2)]):

        def draw(*shape, has_ties=i % 3 == 1):
            return rng.integers(-2, 3, shape) / 2 if has_ties else rng.uniform(-2, 2, shape)

        arrays = draw(n), draw(n), rng.dirichlet(np.ones(n)), draw(m, n), draw(n, n)
        yield Case(n, m, i % (n + 1), float(draw()), *arrays)._asdict() | {"t": 0.0}


def left_sides(model, truth):
    if truth.op == "all":
        each = (truth.at(build.number(i)) for i in model.points(truth.args[0]))
    elif truth.op == "or":  # an entry of a selection
        each = [] if any(map(model, truth.args[:-1])) else truth.args[-1:]
    elif truth.op in ("and", "true"):
        each = truth.args
    else:
        return [model(truth.args[0])]
    return [x for part in each for x in left_sides(model, part)]


def taken(statement, values):
    """The model and the lines of each branch whose premises a case meets."""
    for branch in statement.branches:
        model = Model(dict(branch.terms(values)))
        failing = next((line for line in branch.lines if not model(line.truth)), None)
        if not (failing and failing.role in GIVEN):
            yield model, branch.lines


def agrees(f):
    statement, compared = statement_of(claim := below_t(f)), 0
    for values in cases():
        try:
            with np.errstate(all="raise"):
                expected = np.ravel(claim(**values).left).astype(float)
        except Rejected:
            assert not list(taken(statement, values))
            continue
        except (ArithmeticError, ValueError, IndexError, RuntimeWarning):
            expected = None
        (model, lines), *others = taken(statement, values)
        is_defined = all(model(x.truth) for x in lines if x.role in (Role.DEFINED, Role.STEP))
        assert not (is_defined and others)
        assert is_defined == (expected is not None)
        if is_defined:
            compared += 1
            assert left_sides(model, lines[-1].truth) == pytest.approx(expected, abs=1e-9)
    assert compared > 1
    ranges = [t for b in statement.branches for x in b.lines for t in subterms(x.truth)]
    assert not any(t.loose or t.points for t in ranges if t.op == "below")


def accumulated(c):
    total, count = 1, 0
    for i, entry in enumerate(c.x):
        if entry < 0:
            continue
        total += entry * c.y[i]
        count = count + 1
    return [total, count, entry, i]


def with_a_running_mean(c):
    total = 0
    for t in range(c.n):
        total += c.x[t]
        mean = total / (t + 1)
    return mean


def descent(c):
    w, rate, best = np.zeros(c.n), 1, c.a
    for row in c.A:
        rate = rate / 2
        w = w - rate * (row @ w - 1) * row
        best = max(best, w.sum())
    return w + best + rate


def nested_loops(c):
    total, state = 0, c.a
    for i in range(c.n):
        for j in range(i):
            total += c.B[i, j]
            state = state * c.x[j] + i
    return [total, state]


def fibonacci(c):
    a, b = 0, 1
    for _ in range(c.k):
        a, b = b, a + b
    return a


def summed_rows(c):
    total = np.zeros(c.n)
    for row in c.A:
        total = total + row**2
    else:
        total = total + 1
    return total


def counted_back(c):
    x = c.a
    for t in range(c.n - 1, -1, -1):
        x = x / 2 + c.x[t] / (c.y[t] + 1)
    return x


def with_premises(c):
    v.assume(-1.5 < c.a < 1.9 and all(b > -1.9 for b in c.x))
    for b in c.y:
        v.assume(b < 1.9)
    return c.a


def with_a_check(c):
    if c.a > 0.7:
        raise ValueError("too large")
    return c.a


def undefined_before_a_premise(c):
    if c.a < 0:
        math.log(c.a)
        v.assume(False)
    return c.a


def with_steps(c):
    total = 0
    for b in c.x:
        total = total + abs(b)
        v.invariant(v.ge(total, 0))
    v.step([v.ge(total, b) for b in c.x])
    v.use(square, a=c.x)
    with np.errstate(all="ignore"):
        print(end="")
    return total


def generated_late(c):
    scale = 0
    pairs = enumerate(scale * b for b in c.x)
    scale = 2
    return sum(i * b for i, b in pairs)


@dataclass(frozen=True)
class Hinge:
    margin: float

    def __call__(self, z):
        return max(0, self.margin - z)


@v.claim(a=REAL)
def square(a):
    return v.ge(a * a, 0)


WORDINGS = [
    # Arithmetic and functions.
    lambda c: (c.x + c.A - 1) * c.y / 3 - c.a**2 + 2**c.x,
    lambda c: [c.k // 2, c.k % 2, c.a // 1, c.a % 0.75, c.n**-1, (-1) ** c.k, pow(c.a, 3), +c.a],
    lambda c: [1 / c.a, 1 / c.k],
    lambda c: c.x**0.5,
    lambda c: abs(c.x) ** c.a,
    lambda c: [np.sqrt(c.p), np.exp(c.x), np.expm1(c.x), np.exp2(c.x), np.log(c.p), np.log1p(c.p)],
    lambda c: [np.log2(c.p), np.log10(c.p), np.fabs(c.x), np.cosh(c.x), np.sinh(c.x), np.tanh(c.x)],
    lambda c: [np.sin(c.x), np.cos(c.x), np.arctan(c.x), np.abs(c.x), np.negative(c.x)],
    lambda c: [np.sign(c.x), np.floor(c.x), np.ceil(c.x), np.square(c.x), c.x.astype(int)],
    lambda c: [math.sqrt(2), math.exp(c.a), math.expm1(c.a), math.exp2(c.a), math.log(c.n, 3)],
    lambda c: [math.log1p(c.n), math.log2(c.n), math.log10(c.n), math.fabs(c.a), math.pi, math.e],
    lambda c: [math.cosh(c.a), math.sinh(c.a), math.tanh(c.a), math.sin(c.a), math.cos(c.a)],
    lambda c: [math.pow(c.n, c.a), math.erf(c.a), math.atan(c.a), math.hypot(c.a, 1), np.pi],
    lambda c: [math.floor(c.a), math.ceil(c.a), int(c.a), float(c.n), np.float64(c.k)],
    lambda c: [math.isinf(c.a) + 2 * c.a, 2 * math.isfinite(c.a), isinstance(c.x, np.ndarray)],
    lambda c: [math.fsum(c.x), math.prod(b + 1 for b in c.x), Fraction(c.k, 3), math.comb(5, 2)],
    lambda c: [v.sqrt(c.p), v.exp(c.x), v.log(c.p)],
    lambda c: math.log(c.a),
    lambda c: [operator.add(c.a, 1), operator.sub(c.a, 3), operator.mul(c.a, 3)],
    lambda c: [operator.truediv(c.a, 3), operator.pow(c.a, 2), operator.matmul(c.x, c.y)],
    lambda c: [operator.floordiv(c.k, 2), operator.mod(c.k, 2) + c.a],
    lambda c: [np.add(c.x, 1), np.subtract(c.x, c.y), np.multiply(c.x, 2), np.divide(1, c.p)],
    lambda c: [np.power(c.x, 2), np.logaddexp(c.x, c.y), np.maximum(c.x, 0), np.minimum(c.x, c.y)],
    lambda c: [np.clip(c.x, -1, c.a), c.x.clip(min=0), np.clip(c.y, 0, inf), np.where(c.x, c.y, 7)],
    lambda c: [special.expit(c.x), special.erf(c.x), special.entr(c.p), special.softmax(c.x)],
    lambda c: special.huber(c.p, c.x),
    lambda c: [special.xlogy(c.x, c.p), special.rel_entr(abs(c.x), c.p), special.log_softmax(c.x)],
    lambda c: special.logsumexp(c.A, axis=1) + special.logsumexp(c.x, b=c.p),
    lambda c: special.softmax(c.A, axis=0),
    # Truths.
    lambda c: [c.x < c.y, c.x <= c.y, c.x > c.y, c.x >= c.y, c.x == c.y, c.x != c.y, c.x < inf],
    lambda c: [np.less(c.x, 0), np.less_equal(c.x, 0), np.greater(c.x, 0), np.equal(c.x, 0)],
    lambda c: [np.greater_equal(c.x, 0), np.not_equal(c.x, 0), np.logical_not(c.x)],
    lambda c: [(c.x > 0) & (c.y > 0), (c.x > 0) | ~(c.y > 0), (c.x > 0) ^ (c.y > 0)],
    lambda c: [np.logical_and(c.x, c.y > 0), np.logical_or(c.x, c.y), (c.x > 0) * (c.y > 0)],
    lambda c: [np.all(c.x > 0), np.any(c.x > 0), all(c.x), any(b > 1 for b in c.x)],
    lambda c: [(c.A > 0).all(axis=0), (c.A > 0).any(0), np.count_nonzero(c.A, axis=0)],
    lambda c: c.a if c.a > 0 and c.x[0] < 1 else c.n if not c.k else -c.k,
    # Reductions.
    lambda c: sum(len(c.x[i - (i + 3) :]) for i in range(c.n)),
    lambda c: [np.sum(c.A), np.prod(c.A), np.max(c.A), np.min(c.A), np.amax(c.x), np.amin(c.x)],
    lambda c: [c.A.sum(0), c.A.prod(axis=0), c.A.max(axis=-2), c.A.min(0), np.ptp(c.A, axis=0)],
    lambda c: c.A - c.A.mean(axis=1, keepdims=True) + c.A.sum(axis=(0, 1), keepdims=True),
    lambda c: [np.mean(c.x > 0), np.var(c.A), np.std(c.x), np.average(c.x, weights=c.p)],
    lambda c: [c.A.var(axis=1), c.A.std(1), np.average(c.A, 1, c.p), np.average(c.A, axis=1)],
    lambda c: c.x.var(ddof=1),
    lambda c: [np.argmax(c.x), np.argmin(c.x), c.y[c.x.argmax()], c.y[c.x.argmin()]],
    lambda c: c.x[c.A.argmin(axis=1)],
    lambda c: [np.cumsum(c.A, axis=0), np.cumprod(c.A, 1), c.A.cumsum(1), c.A.cumprod(axis=0)],
    lambda c: [norm(c.x, order) + i for i, order in enumerate([None, 0, 1, 2, 1.5, inf, -inf])],
    lambda c: norm(c.x, c.k),
    lambda c: [norm(c.A), norm(c.A, "fro") + 1, norm(c.A, axis=1).max(), norm(c.A, 1, 0).sum()],
    lambda c: [sum(c.x, 2), sum(c.x > 0), max(c.x), min(c.x), max(c.a, 0, -inf), min([c.a, c.k])],
    lambda c: sum(c.A),
    # Products.
    lambda c: [c.A @ c.x, c.x @ c.A.T, np.dot(c.A, c.y), c.A.dot(c.p), np.matmul(c.A, -c.x)],
    lambda c: [c.A @ c.B, np.inner(c.A, c.B), np.inner(2, c.A), np.einsum("ij,kj->ik", c.A, -c.B)],
    lambda c: [np.outer(c.x, c.y), np.subtract.outer(c.x, c.y), np.diag(c.x), np.einsum("ji", c.B)],
    lambda c: [np.trace(c.B), c.B.trace() + 1, np.vdot(c.A, c.A), np.inner(c.x, c.y)],
    lambda c: [np.diag(c.B), np.diagonal(c.B.T @ c.B), c.B.diagonal() + 1],
    lambda c: np.cov(c.x, c.y, bias=True) + np.cov(c.x, ddof=0),
    lambda c: np.cov([c.x, c.y, c.p]),
    lambda c: FIXED @ np.array([c.a, c.n]) + np.linalg.inv(FIXED)[0] + np.linspace(0, 1, 2),
    # Making and moving.
    lambda c: [np.ones(c.n), np.zeros(c.n), np.full(c.n, c.a), np.arange(c.n), np.asarray(c.x)],
    lambda c: [np.ones_like(c.x), np.zeros_like(c.x), np.full_like(c.x, 0.5), np.copy(c.x)],
    lambda c: np.full_like(c.x, 2.5, int) + np.array(c.x > 0, dtype=float) + c.x.copy(),
    lambda c: [np.eye(c.n), np.eye(c.n, k=1), np.identity(c.n) * 2, np.triu(c.B), np.tril(c.B, -1)],
    lambda c: np.transpose(c.A) + c.A.transpose(1, 0) + np.expand_dims(c.x, 1),
    lambda c: c.x.reshape(-1, 1) * np.reshape(c.y, (1, c.n)),
    lambda c: np.ravel(c.A) + c.A.ravel() * c.A.flatten(),
    lambda c: np.concatenate([[0], c.x, c.A[:, 0]]),
    lambda c: np.stack([c.x, c.y], axis=1),
    lambda c: [
        *np.shape(c.A),
        np.size(c.A),
        np.ndim(c.A),
        c.A.size + 1,
        c.A.ndim + 1,
        len(c.A) * 2,
    ],
    lambda c: np.arange(c.k, c.m) + c.A.shape[1],
    lambda c: np.ones(c.k - 1),
    # Subscripts.
    lambda c: [c.x[0], c.x[-1], c.A[-1, 0], c.A[0][-1], c.x[c.k - 1]],
    lambda c: [c.x[1], c.x[-2]],
    lambda c: c.x[c.k],
    lambda c: c.x[:, None] - c.y[None] + c.B[..., ::-1] + np.flip(c.B),
    lambda c: c.x[1:] - c.y[:-1] + np.diff(c.p),
    lambda c: [c.x[: c.k].sum(), c.y[c.k :].sum() + 1, c.p[-2:].sum(), c.x[1 : c.m].sum() + 2],
    lambda c: c.x[-c.k :],
    lambda c: c.A[:, np.arange(c.k)],
    lambda c: c.B[np.arange(c.n), c.B.argmax(1)] + c.x[[0, -1]].sum(),
    lambda c: c.x[c.x > 0] * c.y[c.x > 0],
    lambda c: [c.A[c.A > 0].sum(), c.A[:, c.x > 0].sum(), np.log(c.x[c.x > 0]).prod()],
    lambda c: [c.x[c.y > 0].max(), c.x[c.y > 0].min(), c.x[c.y > 0].mean(), len(c.x[c.y > 0])],
    lambda c: [3, 5, c.a][c.k],
    # Comprehensions.
    lambda c: [c.x[i] - c.x[i - 1] for i in range(c.n)],
    lambda c: [c.x[i + 1] * i for i in range(c.n - 1)],
    lambda c: [[b * d for b in c.x] for d in c.A[:, 0]],
    lambda c: np.array([row * row.sum() for row in c.A]),
    lambda c: [b if b > 0 else -2 * b if b < -1 else 0 for b in c.x],
    lambda c: [math.log(b) for b in c.x if b > 0],
    lambda c: [1 / b for b in c.x],
    lambda c: [0 < b < 1 or b < -1 for b in c.x],
    lambda c: [c.B[i, j] for i in range(c.n) for j in range(i + 1, c.n) if c.x[j] > 0],
    lambda c: sum(b * d * s for b in c.x for d in c.y for s in (1, 2)),
    lambda c: [max(sum(abs(b - d) for b in row) for row in c.A) for d in c.y],
    lambda c: [c.x[: t + 1].mean() + c.x[t:].max() + c.x[:t] @ c.y[:t] for t in range(c.n)],
    lambda c: [sum(j * b for j, b in enumerate(c.x[t:], 1)) + c.x[t:][0] for t in range(c.n)],
    lambda c: [sum(c.a**j for j in range(t - 1, 2 * t)) for t in range(1, c.m + 1)],
    lambda c: [b - d for b, d in zip(c.x, c.y[1:], strict=False)],
    lambda c: [i * b for i, b in enumerate(reversed(list(c.x)))],
    lambda c: list(map(max, c.x, c.y)),
    lambda c: [b + 1 for b in c.x][1:],
    lambda c: len([b for b in c.x if b > 0]),
    lambda c: [sum(b**j for j in range(3)) for b in c.x],
    lambda c: (hinge := Hinge(0.5)) and sum(map(hinge, c.x)),
    lambda c: sorted([c.a, 0, c.x[0]]),
    # Loops and statements.
    *(accumulated, with_a_running_mean, descent, nested_loops, fibonacci, summed_rows),
    *(counted_back, with_premises, with_a_check, undefined_before_a_premise, with_steps),
    generated_late,
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("f", WORDINGS, ids=lambda f: f"line{f.__code__.co_firstlineno}")
def test_the_formula_has_the_value_of_the_body(f):
    agrees(f)


RELATIONS = [v.le, v.lt, v.ge, v.gt, v.eq]


def related(relation):
    return v.claim(a=lambda: v.choices(1, 2), b=v.integers(0, 3))(lambda a, b: relation(a, b))


def symmetric(make):
    return v.claim(n=SIZE, A=lambda n: make(n, 1, 2))(lambda A: v.ge(A.trace(), 0))


def test_every_row_is_in_a_test(monkeypatch):
    called, call = set(), Pure.__call__
    monkeypatch.setattr(Pure, "__call__", lambda f, *a, **k: called.add(f) or call(f, *a, **k))
    names, attribute = set(), tensor.Tensor.attribute
    monkeypatch.setattr(tensor.Tensor, "attribute", lambda x, k: names.add(k) or attribute(x, k))
    claims = [*map(below_t, WORDINGS), *map(related, RELATIONS)]
    for claim in (*claims, symmetric(v.symmetric), symmetric(v.psd)):
        statement_of(claim)
    assert {name for name, row in table.MEANINGS.items() if row not in called} == {
        f"drotheory.verify.{name}"  # which test_formula_laws.py takes
        for name in ("laws", "functions", "law", "iid", "signs", "subsets", "E", "Pr", "forall")
    }, "add a use of each new row to WORDINGS"
    assert names == {*tensor.METHODS, *tensor.PROPERTIES}


@pytest.mark.parametrize("relation", RELATIONS)
def test_a_relation_holds_where_it_does_on_numbers(relation):
    branches = statement_of(related(relation)).branches
    assert [branch.choices for branch in branches] == [{"a": 1}, {"a": 2}]
    for branch, b in itertools.product(branches, range(4)):
        expected = getattr(operator, relation.__name__)(branch.choices["a"], b)
        assert Model(dict(branch.terms({"b": b})))(branch.truth) == expected


@pytest.mark.parametrize("make", [v.symmetric, v.psd])
def test_a_symmetric_matrix_has_its_eigenvalues_in_range(make):
    statement = statement_of(symmetric(make))
    given = [[1.5, 0.2], [0.2, 1.5]], [[1.5, 0.2], [0, 1.5]], [[1.5, 3], [3, 1.5]], 3 * np.eye(2)
    assert [len(list(taken(statement, {"n": 2, "A": A}))) for A in given] == [1, 0, 0, 0]


def lines_of(f, role):
    (branch,) = statement_of(below_t(f)).branches
    return [line for line in branch.lines if line.role is role]


@pytest.mark.parametrize(
    "f",
    [
        lambda c: np.arange(1, c.n + 1) ** (c.k - 1),
        lambda c: 2 ** (np.arange(c.n) + c.k - 1),
        lambda c: np.power(c.n, c.k - 1),
    ],
)
def test_numpy_has_no_negative_power_of_an_integer(f):
    agrees(f)


def test_a_changed_claim_may_read_the_sides():
    claim = related(v.ge).varied(lambda r: v.le(r.left, r.right + 1))
    for branch, b in itertools.product(statement_of(claim).branches, range(4)):
        assert Model(dict(branch.terms({"b": b})))(branch.truth) == (branch.choices["a"] <= b + 1)


def test_what_is_known_of_a_set_in_a_loop_does_not_show_that_it_exists():
    @v.claim(n=SIZE, k=SIZE, x=lambda n: v.vectors(n, 0, 1))
    def too_many(n, k, x):
        total = 0
        for _ in range(n):
            total = total / 2 + robust_loss(x, TopK(n, k))
        return v.le(0, 1)

    statement = statement_of(too_many)
    (branch,) = statement.branches
    values = dict(branch.terms({"n": 2, "k": 3, "x": np.ones(2)}))
    assert not Model(values, statement.functions)(branch.truth)


def test_what_is_whole_only_under_a_test_is_not_put_for_a_whole_variable():
    no_half = v.claim(k=v.integers(0, inf))(lambda k: v.ge(k * k, k))

    def f(c):
        for i in range(c.n):
            if i >= 1:
                v.use(no_half, k=2 ** (i - 1))
            v.use(no_half, k=2**i)
        return 0

    (branch,) = statement_of(below_t(f)).branches
    model = Model(dict(branch.terms(list(cases())[-1])))
    assert [model(x.truth) for x in branch.lines if x.role is Role.LEMMA] == [True]


def changed_within_a_list(c):
    row = [1, 2]
    pairs = [(row, b) for b in c.x]
    row[0] = 4
    return sum(a[0] for a, _ in pairs)


def changed_within_a_relation(c):
    side = [0]
    relation = v.le(side, c.a)
    side.append(9)
    return relation.right


def test_a_premise_does_not_fork():
    assert len(lines_of(with_premises, Role.PREMISE)) == 4


def test_what_is_only_added_up_is_a_sum():
    (goal,) = lines_of(accumulated, Role.GOAL)
    assert "iterate" not in {t.op for t in subterms(goal.truth)}


def test_a_loop_has_one_step_and_each_line_its_place():
    first = with_steps.__code__.co_firstlineno
    assert [x.place.line - first for x in lines_of(with_steps, Role.STEP)] == [4, 5]


def test_the_search_tests_a_step():
    claim = v.claim(a=v.reals(0, 1))(lambda a: v.step(v.le(a, 0.5)) or v.le(a, 1))
    assert v.check(claim, effort=0.02).verdict == "refuted"


@v.claim(n=SIZE, x=lambda n: v.vectors(n, 0, inf), order=v.choices(1, 2))
def below_the_sum(x, order):
    v.assume(x[0] > 0)
    return v.le(norm(x, order), x.sum())


@v.claim(k=v.integers(0, 1))
def binary(k):
    return v.eq(k * k, k)


@v.claim(p=v.reals(0, 1), q=v.reals(0, 1))
def divergence(p, q):
    return v.ge(special.rel_entr(p, q), p - q)


@v.claim(n=SIZE, x=lambda n: v.vectors(n, 0, 1))
def unread(x):
    return v.le(np.sort(x)[0], x)


def in_a_loop(c):
    for row in c.A:
        v.use(below_the_sum, n=c.n, x=abs(row), order=2)


@pytest.mark.parametrize(
    ("f", "count"),
    [
        (lambda c: v.use(below_the_sum, n=c.n, x=c.x, order=1), 1),
        (lambda c: v.use(below_the_sum, n=2, x=[c.a, 1], order=2), 1),
        (lambda c: [v.use(square, a=b - c.a) for b in c.x], 1),
        (lambda c: v.use(square, a=c.A), 1),
        (lambda c: v.use(binary, k=c.k), 1),
        (lambda c: v.use(divergence, p=c.p, q=0), 1),
        (in_a_loop, 1),
        (lambda c: v.use(binary, k=c.a), 0),
        (lambda c: v.use(square, a=inf), 0),
        (lambda c: v.use(unread, n=c.n, x=c.x), 0),
        (lambda c: v.use(below_the_sum, n=c.k, x=c.x, order=1), 0),
        (lambda c: [v.use(below_the_sum, n=t + 1, x=c.x[: t + 1], order=1) for t in range(c.n)], 0),
    ],
)
def test_a_lemma_is_true_wherever_it_is_put(f, count):
    statement = statement_of(below_t(lambda c: (f(c), c.a)[1]))
    for values in cases():
        ((model, lines),) = taken(statement, values)
        assert [model(x.truth) for x in lines if x.role is Role.LEMMA] == [True] * count


def streamed(c):
    stream = iter([0, 0, 1])
    return [sum(z for _, z in zip(range(1), stream, strict=False)) for _ in c.x]


def nested_stream(c):
    held = {"source": (map(abs, [1]),)}
    return [sum([*held["source"][0]]) for _ in c.x]


def appended(c):
    seen = []
    return [len(seen.append(0) or seen) for _ in c.x]


def counted(c):
    calls = 0

    def count():
        nonlocal calls
        calls += 1
        return calls

    return [count() for _ in c.x]


def read_to_write(c):
    seen = defaultdict(int)
    return [len(seen) + seen[len(seen)] for _ in c.x]


def in_place(c):
    same = x = c.x + 0
    x += 1
    return same


def with_no_axes(c):
    w = start = np.asarray(0.5)
    w += c.a
    return start


def chasing(c):
    scale = 1
    for b in (scale * d for d in c.x):
        scale = scale + b
    return scale


def stopped(c):
    for b in c.x:
        if b > 0:
            break
    return b


def caught(c):
    try:
        return 1 / c.a
    except ZeroDivisionError:
        return 7


def growing(c):
    total = 0
    for row in c.A:
        total = total + row
    return total


def used_twice(c):
    entries = (b for b in c.x)
    return sum(entries) + sum(entries)


@functools.cache
def remembered(b):
    return b


class Counter:
    def __init__(self):
        self.count = 0

    def __call__(self):
        self.count += 1
        return self.count


@pytest.mark.parametrize(
    ("f", "words"),
    [
        (lambda c: np.sort(c.x), "np.sort has no formula"),
        (lambda c: c.x.max(initial=0), "options: it got an unexpected keyword argument 'initial'"),
        (lambda c: c.x.argsort(), ".argsort has no formula"),
        (lambda c: c.x + c.A[:, 0], "n and m are not known to be equal"),
        (lambda c: (c.x > 0) + (c.y > 0), r"True \+ True"),
        (lambda c: (c.a > 0) * (c.n > 1), r"True \+ True"),
        (lambda c: ~(c.a > 0), "write `not`"),
        (lambda c: np.exp(c.x > 0), "on a truth"),
        (lambda c: np.ones(c.n, dtype=np.uint8), "uint8"),
        (lambda c: np.full_like(c.x * 2, 0.5), "cuts off"),
        (lambda c: norm(c.A, 2), "Frobenius"),
        (lambda c: [*c.x], "one by one"),
        (lambda c: len([b for b in c.x] * 2), "only an array"),  # noqa: C416
        (lambda c: [c.x[:t] for t in range(c.n)], "length changes"),
        (lambda c: [np.ones(t).sum() for t in range(c.n)], "changes from turn to turn"),
        (lambda c: any(v.assume(b > 0) or b > 1 for b in c.x), "may stop early"),
        (lambda c: [f() for f in [lambda: b for b in c.x]], "only numbers"),  # noqa: B023
        (lambda c: [remembered(1) for _ in c.x], "may change or keep"),
        (lambda c: (count := Counter()) and [count() for _ in c.x], "only its own names"),
        (lambda c: np.array([[0, 1]]).flat, ".flat has no formula"),
        (streamed, "list_iterator may change"),
        (nested_stream, "map may change"),
        (appended, "append may change"),
        (counted, "only its own names"),
        (read_to_write, "defaultdict may change"),
        (in_place, "in place"),
        (with_no_axes, "no axes"),
        (chasing, "reads scale"),
        (stopped, "no break"),
        (caught, "`try`"),
        (growing, "total has no formula"),
        (used_twice, "used up"),
        (changed_within_a_list, "a list changes"),
        (changed_within_a_relation, "a list changes"),
        (lambda c: (c.x > 0) ** 2, "on a truth"),
        (lambda c: np.full_like(np.arange(c.n), 0.5), "give dtype"),
    ],
)
def test_a_refusal_names_its_line_and_its_cause(f, words):
    with pytest.raises(NoFormula, match=words) as stop:
        statement_of(below_t(f))
    assert stop.value.place.file == __file__
    assert stop.value.place.line >= f.__code__.co_firstlineno or "own names" in words


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        (v.claim(a=REAL, tolerance=1e-6)(lambda a: v.le(a, a)), "tolerance"),
        (v.claim(a=REAL)(lambda a: v.with_probability(lambda _: a > 0, 0)), "with_probability"),
        (v.claim(f=v.convex(2, L=1))(lambda f: v.le(f(f.argmin), 0)), "convex"),
    ],
)
def test_some_claims_have_no_formula(claim, words):
    with pytest.raises(NoFormula, match=words):
        statement_of(claim)
