"""Proofs for every n, with no search to refute a false claim first."""

import itertools
import math
from collections import defaultdict

import numpy as np
import pytest
from scipy.special import huber

from drotheory import verify as v
from drotheory.verify import engine
from drotheory.verify.kernel.witness import Certifier
from drotheory.verify.provers.binders.prover import Prover
from drotheory.verify.provers.strategy import Strategy

INF = math.inf
N = v.integers(1, INF)


def on_vectors(body, lo=-1, hi=1):
    vectors = {name: lambda n: v.vectors(n, lo, hi) for name in "xy"}
    return v.claim(n=N, **vectors)(lambda n, x, y: body(n, x, y))


def proof(claim, monkeypatch):
    """What holds for every size is tried, and no size by itself but the first few."""
    monkeypatch.setattr("drotheory.verify.provers.strategy.Strategy._size_by_size", lambda *_: None)
    monkeypatch.setattr("drotheory.verify.provers.strategy.Strategy._sizes", lambda _: range(0))
    return Strategy(Certifier(claim, claim.space()), claim.budget, INF).prove()


def adagrad(n, x, y):
    v.assume(np.all(x > 0))
    return v.le(sum(x / np.sqrt(np.cumsum(x))), 2 * np.sqrt(sum(x)))


def decay(T, c=1, step=0.5):
    x = 1
    for t in range(T):
        smaller = x * step
        x = smaller
        v.invariant([v.le(x, c / (t + 2)), v.ge(x, 0)])
    return v.le(x, c / T)


TRUE = {
    "Cauchy–Schwarz": on_vectors(lambda n, x, y: v.le((x @ y) ** 2, (x @ x) * (y @ y)), -INF, INF),
    "a generator": on_vectors(
        lambda n, x, y: v.le(sum(a * b for a, b in zip(x, y, strict=True)), n)
    ),
    "by index": on_vectors(lambda n, x, y: v.le(sum([x[i] ** 2 for i in range(n)]), sum(abs(x)))),
    "named entries": on_vectors(lambda n, x, y: v.le(x[0] + y[-1], max(x) + np.max(y))),
    "every entry": on_vectors(lambda n, x, y: v.le(x, x.sum()), 0),
    "a sum of roots": v.claim(T=N)(
        lambda T: v.le(sum(1 / math.sqrt(t) for t in range(1, T + 1)), 2 * math.sqrt(T))
    ),
    "AdaGrad": on_vectors(adagrad, 0),
    "an invariant": v.claim(T=N)(decay),
    "Markov": on_vectors(lambda n, x, y: v.le(np.mean(x >= 0.5), 2 * x.mean()), 0),
    "a branch": on_vectors(lambda n, x, y: v.ge(sum(a if a > 0 else -a for a in x), sum(x))),
    "a filter": on_vectors(lambda n, x, y: v.eq(sum(a for a in x if a > 0), x[x > 0].sum())),
    "a product": on_vectors(lambda n, x, y: v.ge(np.prod(1 - x), 1 - x.sum()), 0),
    "a slice": on_vectors(lambda n, x, y: v.le(sum(sum(x[: t + 1]) for t in range(n)), n * n), 0),
    "a geometric sum": v.claim(T=N, q=v.reals(0, 0.9))(
        lambda T, q: v.le(sum(q**t for t in range(T)), 1 / (1 - q))
    ),
}


@pytest.mark.parametrize("name", TRUE)
def test_it_is_proved_for_every_size(name, monkeypatch):
    attempt = proof(TRUE[name], monkeypatch)
    assert attempt.proof
    assert "for every" in attempt.evidence


def counting(n, x, y):
    seen = []
    return v.le(max(len(seen.append(0) or seen) for _ in x), 2)


def counting_by_name(n, x, y):
    calls = 0

    def count():
        nonlocal calls
        calls += 1
        return calls

    return v.le(max([count() for _ in x]), 2)


def aliased(n, x, y):
    same = x
    x += 1
    return v.le(same, 1)


def used_up(n, x, y):
    ones = (1 for _ in range(1))
    return v.eq(sum(sum(ones) for _ in x), n)


def somewhere(n, x, y):
    v.assume(not np.all(x > 0))
    return v.le(x, 0)


def stopped_early(T):
    x = 0
    for t in range(T):
        if t == 900:
            x = 5
            break
        v.invariant(v.le(x, 0))
    return v.le(x, 0)


def unguarded(T):
    x = y = 0
    for _ in range(T):
        x, y = x, y + 1
        v.invariant(v.le(x, 0))
    return v.le(y, 900)


def appended(T):
    turns = [0]
    for _ in range(T):
        turns[0] += 1
        v.invariant(v.le(0, 1))
    return v.le(turns[0], 900)


def wrong_at_first(T):
    x = 1
    for _ in range(T):
        x = x / 2
        v.invariant(v.le(x, 0))
    return v.le(x, 0)


def wrong_later(T):
    x = 0
    for _ in range(T):
        x = x + 1
        v.invariant(v.le(x, 900))
    return v.le(x, 900)


def enumerated_late(n, x, y):
    c = 0
    pairs = enumerate(c * a for a in x)
    c = 1
    return v.eq(sum(a for _, a in pairs), 0)


def read_to_write(n, x, y):
    seen = defaultdict(int)
    return v.le(max(len(seen) + seen[len(seen)] for _ in x), 2)


def looping_at_an_entry(n, x, y):
    def total(a):
        s = 0
        for t in range(n):
            s = s + a
            v.invariant(v.eq(s, (t + 1) * a))
        return s

    return v.eq(sum(total(a) for a in x), 5 * n * n)


def aliased_by_a_loop(T):
    x, y = np.zeros(1), np.zeros(1)
    for _ in range(T):
        x = y
        v.invariant(v.eq(x[0], 0))
    y[0] = 1
    return v.eq(x[0], 0)


def aliased_with_no_axes(T):
    w = start = np.asarray(0.5)
    for t in range(T):
        if t >= 5500:
            w += 1
        v.invariant(v.ge(w, 0))
    return v.le(1 * start, 1)


def cut_off(T):
    x = np.array([abs(T - 3), 1])
    x[1] = 0.5
    return v.gt(x[1], 0)


def rejecting_a_branch(n, x, y):
    return v.le(sum((v.assume(False) or 0) if a > 0 else 1 for a in x), 900)


def late_binding(n, x, y):
    later = [lambda: a for a in x]  # noqa: B023
    return v.eq(sum(f() for f in later), sum(x))


def written_by_position(T):
    w, A = np.array([0.0, 1.0]), np.array([[1.0, 1.0], [0.0, 1.0]])
    for _ in range(T):
        np.dot(A, w, w)
        v.invariant(v.ge(w[0], 0))
    return v.le(w[0], 900)


def is_late(t):
    match t > 900:
        case True:
            return 1
    return 0


def taking(take, make):
    """Only the first turn finds the iterator's one item."""

    def body(n, x, y):
        source = make()
        return v.eq(sum(take(source) for _ in x), n)

    return on_vectors(body)


class Once:
    @property
    def items(self):
        yield 1


def stopping_short(T):
    turns = (v.assume(t < T - 1 or T < 2) or True for t in range(T))
    return v.le(T if any(turns) else 0, 900)


def by_a_key(n, x, y):
    seen = []
    return v.le(max(max([0], key=seen.append) + len(seen) for _ in x), 900)


def declared_in_a_branch(n, x, y):
    calls = 0

    def count():
        if n is None:
            nonlocal calls
        calls = calls + 1
        return calls

    return v.le(max(count() for _ in x), 900)


def from_a_relation(n, x, y):
    a = v.le(x, 0).left[0]
    return v.eq(sum(b - a for b in x), 0)


FALSE = {
    "a mask made float": v.claim(n=N)(
        lambda n: v.le(np.add(*[np.array(np.full(n, 1) > 0, dtype=float)] * 2).sum(), n)
    ),
    "a start that is cut off": v.claim(n=N)(
        lambda n: v.gt(np.max(np.array([-n, -n]), initial=0.5), 0)
    ),
    "an array with no axes": v.claim(T=N)(aliased_with_no_axes),
    "a truth as an index": v.claim(n=v.integers(2, INF), x=lambda n: v.vectors(n, 0, 1))(
        lambda n, x: v.le(np.sum(x[n > 0]), 1)
    ),
    "an output by position": v.claim(T=N)(written_by_position),
    "a match": v.claim(T=N)(lambda T: v.eq(sum(is_late(t) for t in range(T)), 0)),
    "a star": taking(lambda source: sum([*source]), lambda: map(abs, [1])),
    "a search": taking(lambda source: 1 if 1 in source else 0, lambda: iter([1])),
    "a tee": taking(lambda source: sum([*source[0]]), lambda: itertools.tee([1])),
    "a property that yields": taking(lambda source: sum([*source]), lambda: Once().items),
    "a short circuit": v.claim(T=N)(stopping_short),
    "a key with an effect": on_vectors(by_a_key),
    "a nonlocal in a branch": on_vectors(declared_in_a_branch),
    "a relation's side": on_vectors(from_a_relation),
    "ones like a mask": on_vectors(
        lambda n, x, y: v.eq(sum(np.ones_like(x > 0) + np.ones_like(x > 0)), 2 * n)
    ),
    "a sum from False": on_vectors(lambda n, x, y: v.eq(sum(x > 0, False), np.sum(x > 0))),
    "a maximum of a mask": on_vectors(lambda n, x, y: v.eq(sum(~np.maximum(x * 0 == 0, 0)), 0)),
    "two true entries": on_vectors(lambda n, x, y: v.eq((x[0] < 9) + (y[0] < 9), 2)),
    "a premise in a branch": on_vectors(rejecting_a_branch),
    "late binding": on_vectors(late_binding),
    "two truths": on_vectors(lambda n, x, y: v.eq(((x * 0 == 0) + (x * 0 == 0)).sum(), 2 * n)),
    "an outer condition": on_vectors(lambda n, x, y: v.ge(sum((x * (a > 0)).sum() for a in x), 0)),
    "an inner condition": on_vectors(
        lambda n, x, y: v.eq(sum(np.logical_not(x > 0).sum() * (a > 0) for a in x), 0)
    ),
    "the length of a filter": on_vectors(lambda n, x, y: v.eq(len([a for a in x if a > 0]), n)),
    "a strict step": on_vectors(lambda n, x, y: v.eq(sum(x > 0), sum(x >= 0))),
    "a slice one short": on_vectors(lambda n, x, y: v.eq(sum(x[: n - 1]), sum(x))),
    "filled with an entry": on_vectors(
        lambda n, x, y: v.eq(sum((x - np.full(n, a)) @ (x - np.full(n, a)) for a in x), 0)
    ),
    "enumerated late": on_vectors(enumerated_late),
    "a read that writes": on_vectors(read_to_write),
    "a loop at an entry": on_vectors(looping_at_an_entry),
    "an alias made in a loop": v.claim(T=N)(aliased_by_a_loop),
    "an array of integers": v.claim(T=N)(cut_off),
    "a large size": on_vectors(lambda n, x, y: v.le(sum(x), 900)),
    "a branch at each entry": on_vectors(
        lambda n, x, y: v.eq(abs(sum(1 if a > 0 else -1 for a in x)), n)
    ),
    "a double sum": on_vectors(lambda n, x, y: v.eq(sum(sum(a - b for b in x) ** 2 for a in x), 0)),
    "an outer entry": on_vectors(lambda n, x, y: v.eq(sum((x - a).sum() ** 2 for a in x), 0)),
    "a neighbour": on_vectors(lambda n, x, y: v.eq(sum(abs(x[i] - x[i - 1]) for i in range(n)), 0)),
    "two maxima": on_vectors(lambda n, x, y: v.le(max(x) + max(y), max(x + y))),
    "two ends": on_vectors(lambda n, x, y: v.eq(x[0], x[-1])),
    "a list is no vector": on_vectors(lambda n, x, y: v.eq(len([*x] * 2), n)),
    "a list doubled": on_vectors(lambda n, x, y: v.eq(len([a / 2 for a in x] * 2), n)),
    "any for all": on_vectors(somewhere),
    "a side effect": on_vectors(counting),
    "a nonlocal": on_vectors(counting_by_name),
    "in place": on_vectors(aliased),
    "a generator used up": on_vectors(used_up),
    "a base that fails": v.claim(T=N)(
        lambda T: v.le(sum(t for t in range(T)), T * (T - 1) / 2 - 1)
    ),
    "ends that move": v.claim(n=N, x=lambda n: v.vectors(n, 0, n))(lambda n, x: v.le(x[0], 900)),
    "a break": v.claim(T=N)(stopped_early),
    "a name with no invariant": v.claim(T=N)(unguarded),
    "a list in a loop": v.claim(T=N)(appended),
    "the first turn": v.claim(T=N)(wrong_at_first),
    "a later turn": v.claim(T=N)(wrong_later),
}


@pytest.mark.parametrize("name", FALSE)
def test_a_false_claim_is_not_proved(name, monkeypatch):
    """Even if the prover does not try its goals on numbers first."""
    monkeypatch.setattr(Prover, "is_false", lambda *_: False)
    monkeypatch.setattr("drotheory.verify.provers.strategy.FORMULA_WORK", 50_000)
    assert proof(FALSE[name], monkeypatch).proof is None


def test_the_search_tests_an_invariant():
    result = v.check(v.claim(T=v.integers(1, 40))(lambda T: decay(T, c=1.42, step=0.7)))
    assert (result.witness, result.certified) == ({"T": 2}, True)


@pytest.mark.parametrize("least", [20, 1000])
def test_a_size_may_start_far_from_1(least):
    sized = v.claim(n=v.integers(least, math.inf), x=lambda n: v.vectors(n, 0, 1))
    assert v.check(sized(lambda x: v.le(x @ x, x.sum())), effort=0.01).verdict == "proved"


def test_a_matrix_of_any_size_is_searched_within_its_limit(monkeypatch):
    monkeypatch.setattr(engine.Proving, "attempt", lambda *_: None)
    sized = v.claim(n=v.integers(1, math.inf), A=lambda n: v.psd(n, 0, 1))
    result = v.check(sized(lambda A: v.ge(np.trace(A), -1)), effort=0.02)
    assert result.verdict == "supported"


def test_the_search_reaches_a_size_in_the_thousands(monkeypatch):
    monkeypatch.setattr(engine.Proving, "attempt", lambda *_: None)
    claim = v.claim(n=N, x=lambda n: v.vectors(n, 0, 1))(
        lambda x: v.le(np.sum(x / np.arange(1, len(x) + 1)), 7.7)
    )
    result = v.check(claim, effort=0.03)
    assert result.certified
    assert sum(1 / t for t in range(1, result.witness["n"] + 1)) > 7.7


@v.claim(a=v.reals(0, INF))
def cube(a):
    return v.ge(a**3 + 2, 3 * a)


@v.claim(a=v.reals(0, 1))
def untrue(a):
    return v.le(a, 0)


@v.claim(k=v.integers(0, 1))
def binary(k):
    return v.eq(k * k, k)


@v.claim(x=v.vectors(1, 0, 1))
def doubled(x):
    return v.eq(sum(2 * x) * len(2 * x), 2 * x[0])


@v.claim(a=v.reals(0, INF))
def positive(a):
    return v.gt(1 / (1 + a), 0)


def using(lemma, name, lo, goal):
    return v.claim(x=v.reals(lo, 1))(lambda x: v.use(lemma, **{name: x}) or goal(x))


def test_a_proved_claim_is_a_step(monkeypatch):
    @v.claim(n=N, x=lambda n: v.vectors(n, 0, INF))
    def mean_cube(n, x):
        return v.ge(sum([v.use(cube, a=a) or a**3 for a in x]) + 2 * n, 3 * sum(x))

    assert proof(mean_cube, monkeypatch).proof


@v.claim(a=v.reals(0, INF))
def bennett(a):
    return v.ge((1 + a) * v.log(1 + a) - a, a * a / (2 + 2 * a / 3))


def test_a_proof_holds_the_proof_of_a_claim_that_it_needs(monkeypatch):
    @v.claim(n=N, x=lambda n: v.vectors(n, 0, INF))
    def summed(x):
        v.use(bennett, a=x)
        return v.ge(np.sum((1 + x) * np.log(1 + x) - x), np.sum(x * x / (2 + 2 * x / 3)))

    assert [lemma for lemma, _ in proof(summed, monkeypatch).proof.lemmas] == [bennett]


@pytest.mark.parametrize(
    "claim",
    [
        using(cube, "a", -9, lambda x: v.ge(x**3 + 2, 3 * x)),
        using(untrue, "a", 0, lambda x: v.le(x, 0)),
        using(binary, "k", 0, lambda x: v.eq(x * x, x)),
        v.claim(x=v.reals(0, 1))(lambda x: v.use(doubled, x=[x]) or v.eq(x, 0)),
        v.claim(x=v.reals(0, 1))(lambda x: v.use(positive, a=INF) or v.eq(x, 0)),
    ],
    ids=["outside its domain", "not proved", "not whole", "a list", "infinity"],
)
def test_a_claim_is_no_step_where_it_does_not_apply(claim, monkeypatch):
    assert proof(claim, monkeypatch).proof is None


def test_hubers_loss_is_at_most_the_square_only_if_it_is_finite(monkeypatch):
    def below_the_square(delta):
        return on_vectors(lambda n, x, y: v.le(huber(delta(y), x).sum(), x @ x / 2))

    assert proof(below_the_square(abs), monkeypatch)
    assert v.check(below_the_square(lambda y: y)).simplest.left == INF
