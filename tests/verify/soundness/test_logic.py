"""Normal forms, rules and obligations agree with what terms mean, on random terms."""

import itertools
import math
import os
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from functools import cache, reduce
from types import SimpleNamespace

import pytest
from terms import IS_LAW, SIZES, A, M, N, Terms, W, X, Y, every

from drotheory.verify.export.formula.tidying import tidied
from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.evaluate import Floats, Model
from drotheory.verify.kernel.formula.order import is_free_of_order
from drotheory.verify.kernel.formula.terms import SET, bind, element, subterms, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic import rules
from drotheory.verify.kernel.logic.lowering import Lowering
from drotheory.verify.kernel.logic.normal import Normaliser
from drotheory.verify.kernel.logic.theory import Context
from drotheory.verify.language.errors import TooLong, Unprovable

#: Multiplies the number of seeds, for a longer run.
EFFORT = int(os.environ.get("DROTHEORY_EFFORT", "1"))
STOPS = (Unprovable, TooLong, OverflowError)


class Snapped(Floats):
    """What should be 0 or whole, but for rounding, is taken to be so: 1/x and floor jump there."""

    def power(self, base, exponent):
        return super().power(_snapped(base), exponent)

    def function(self, name, x):
        if name != "floor" and abs(x or 0) > 12:
            raise OverflowError
        return super().function(name, x and _snapped(x))


def _snapped(x):
    return round(x) if abs(x - round(x)) < 1e-11 else x


def model(case):
    return Model(case, numbers=Snapped(), most_steps=20_000)


def sign(x):
    return 0 if abs(x) < 1e-9 else 1 if x > 0 else -1


@cache
def _known(seed, facts):
    terms = Terms(-1 - seed)
    facts = terms.facts() if facts is None else facts
    return reduce(Normaliser.knowing, facts, Normaliser(lambda _: None)).known, terms.cases(facts)


def setting(seed, facts=None):
    """Random terms, a normaliser that knows some facts, and cases in which those hold."""
    known, cases = _known(seed % (60 * EFFORT), facts)
    return Terms(seed), Normaliser(lambda _: None, known), cases


def seeds(count):
    return range(count * EFFORT)


def test_a_number_equals_its_normal_form_and_has_its_signs():
    seen = Counter()
    for seed in seeds(1200):
        terms, nf, cases = setting(seed)
        t = terms.number(1 + seed % 3)
        with suppress(*STOPS):
            normal, signs, is_whole = nf.value(t), nf.signs(nf.poly(t)), nf.is_whole(nf.poly(t))
            for case in cases:
                x, why = model(case)(t), (seed, t, normal, case)
                assert model(case)(normal) == pytest.approx(x, rel=1e-6, abs=1e-6), why
                assert sign(x) in signs or (x and math.copysign(1, x) in signs), why
                assert not is_whole or x == pytest.approx(round(x)), why
                seen.update(changed=normal is not t, signed=len(signs) < 3, whole=is_whole)
    assert min(seen.values()) > 300


@pytest.mark.parametrize("op", ["sum", "mean", "max", "min", "product"])
def test_a_binder_of_terms_of_one_sign_has_its_signs(op):
    for seed in seeds(40):
        terms, nf, cases = setting(seed)
        side, f = terms.pick((1, -1)), terms.pick(("abs", "exp"))
        x = B.point(terms.law() if op == "mean" else terms.indices())
        t = bind(op, x, B.mul(side, term(f, terms.leaf((x,)))))
        with suppress(*STOPS):
            assert {sign(model(case)(t)) for case in cases} <= nf.signs(nf.poly(t)), (seed, t)


def test_a_truth_equals_its_normal_form_and_is_as_decided():
    seen = Counter()
    for seed in seeds(800):
        terms, nf, cases = setting(seed)
        t = terms.truth(1 + seed % 2)
        with suppress(*STOPS):
            answer = nf.decide(normal := nf.value(t))
            for case in cases:
                holds = model(case)(t)
                assert model(case)(normal) == holds, (seed, t, normal, case)
                assert answer in (None, holds), (seed, t, case)
                seen[answer] += 1
    assert min(seen[answer] for answer in (True, False, None)) > 200


def test_a_term_lies_in_a_range_that_is_said_to_contain_it():
    inside = 0
    for seed in seeds(600):
        terms, nf, cases = setting(seed)
        ends = [terms.pick((B.ZERO, terms.leaf(()), B.infinity(side))) for side in (-1, 1)]
        ranges = [term(op, *ends) for op in ("reals", "integers")]
        over = terms.pick([*ranges, B.SIGN, terms.indices(), terms.indices()])
        t = terms.pick((terms.index(()), terms.number(1), terms.binder("argmax", 1)))
        with suppress(*STOPS):
            if nf.contains(over, t):
                inside += 1
                assert all(model(case)(B.within(t, over)) for case in cases), (seed, t, over)
    assert inside > 50


def _comparisons(count, *ops):
    def make(terms):
        found = [terms.comparison(terms.pick((0, 1))) for _ in range(count)]
        return [term(terms.pick(ops), *x.args) for x in found]

    return make


def _numbers(count):
    return lambda terms: [terms.number(1) for _ in range(count)]


def _then(*makers):
    return lambda terms: [x for make in makers for x in make(terms)]


def _for_all(terms, over):
    return B.binder("all", over, lambda x: terms.comparison(terms.pick((0, 1)), (x,)))


def _substituted(terms):
    old = terms.pick((A, N, B.entry(X, 0)))
    return B.eq(terms.number(0), old), B.mul(old, terms.number(2))


def _multiplied(terms):
    over = terms.indices()
    order = B.binder("all", over, lambda i: term("le", B.entry(X, i), terms.number(1, (i,))))
    small = terms.pick((X, X, Y))
    return B.binder("all", over, lambda i: B.le(0, B.entry(small, i))), order


def _discriminant(terms):
    def total(body):
        return B.binder("sum", B.below(N), lambda i: body(B.entry(X, i), B.entry(Y, i)))

    def never_negative(t):
        return B.le(0, total(lambda x, y: B.power(B.add(B.mul(x, t), y), 2)))

    a, b, c = total(lambda x, _: B.mul(x, x)), total(B.mul), total(lambda _, y: B.mul(y, y))
    return B.binder("all", rules.REALS, never_negative), a, terms.pick((b, b, B.mul(2, b))), c


def _distinct(terms):
    batch = terms.binder("argmax", 1, over=terms.pick((term("subsets", N, M), terms.law())))
    return every(terms.pick((N, N, M)), lambda i: B.le(0, B.entry(X, i))), batch


def _symmetrised(terms):
    law = terms.law()
    other = terms.pick((law, law, terms.law()))
    return [B.binder("mean", law, lambda s: terms.binder("mean", 2, (s,), other))]


def _concentration(terms):
    """Half the time the sum of fair signs, for which the bound is nearly tight."""
    law = term("iid", terms.pick((B.SIGN, term("weighted", N, W))), M)
    total = B.binder("mean", law, lambda s: B.binder("sum", B.below(M), lambda i: B.entry(s, i)))
    mean = terms.pick((total, terms.binder("mean", 1, over=law)))
    c = B.binder("array", B.below(M), lambda _: terms.pick((1, 2, 2, 4)))
    premise = terms.pick((rules.differences(mean, c), rules.differences(mean, c), B.TRUE))
    return premise, mean, c, B.number(terms.pick((A, Fraction(1, 4), -1)))


def _at_a_point(op):
    """Of indices or of a law: the point is a maximiser over that range or another, or an index."""

    def make(terms):
        over = terms.pick((terms.indices(), terms.law()))
        whole = _for_all(terms, over) if op == "all" else terms.binder(op, 1, over=over)
        options = (terms.binder("argmax", 1, over=x) for x in (over, terms.law(), terms.law()))
        fitting = [x for x in (terms.index(()), *options) if x.sort == element(over)]
        return whole, terms.pick(fitting)

    return make


ANY = ("le", "lt", "eq")
ARGUMENTS = {
    "instance": _at_a_point("all"),
    "counterexample": lambda terms: [terms.binder("all", 1, over=terms.pick((None, terms.law())))],
    "product": _comparisons(2, *ANY),
    "added": _comparisons(2, *ANY),
    "substituted": _substituted,
    "roots": _then(_comparisons(1, *ANY), _numbers(1)),
    "multiple": _then(_comparisons(1, "eq", "eq", "le"), _numbers(1)),
    "square": _numbers(1),
    "size": _numbers(1),
    "tangent": _numbers(1),
    "rises": _numbers(2),
    "monotone": lambda terms: [_for_all(terms, terms.law())],
    "multiplied": _multiplied,
    "discriminant": _discriminant,
    "attained": lambda terms: [terms.binder(terms.pick(("max", "max", "min")), 1)],
    "bounded": lambda terms: _at_a_point(terms.pick(("max", "max", "min")))(terms),
    "induction": lambda terms: [_for_all(terms, terms.indices())],
    "distinct": _distinct,
    "vanishing": lambda terms: [terms.binder("mean", 1)],
    "symmetrised": _symmetrised,
    "concentration": _concentration,
}


@pytest.mark.parametrize("name", rules.RULES)
def test_a_rule_gives_a_truth_where_its_premises_hold(name):
    assert name in ARGUMENTS, "give each new rule a maker of random arguments"
    rule, applied = rules.RULES[name], 0
    for seed in seeds(60):
        facts = (*SIZES, *IS_LAW, B.le(M, N)) if name == "distinct" else None
        terms, nf, cases = setting(seed, facts)
        arguments = ARGUMENTS[name](terms)
        with suppress(*STOPS):
            found = rule.apply(nf, *arguments)
            for case in cases:
                if all(map(model(case), arguments[: rule.premises])):
                    applied += 1
                    assert model(case)(found), (seed, arguments, case)
    assert applied >= 10


def test_weights_that_may_be_no_law_get_no_rule_of_laws():
    nf, weights = setting(0, tuple(SIZES))[1], term("weighted", N, W)
    for law in (weights, term("iid", weights, M)):
        mean = B.binder("mean", law, lambda _: A)
        with pytest.raises(Unprovable):
            rules.monotone(nf, B.binder("all", law, lambda _: B.le(0, A)))
        with pytest.raises(Unprovable):
            rules.vanishing(nf, mean)
    with pytest.raises(Unprovable):
        rules.concentration(nf, rules.differences(mean, X), mean, X, A)


def test_a_batch_is_not_of_independent_draws():
    nf, law = setting(0, (*SIZES, B.le(M, N)))[1], term("subsets", N, M)
    mean = B.binder("mean", law, lambda s: B.binder("mean", law, lambda t: B.entry(s, 0)))
    with pytest.raises(Unprovable):
        rules.concentration(nf, B.TRUE, mean, X, A)
    with pytest.raises(Unprovable):
        rules.symmetrised(nf, mean)


def test_equals_for_equals_does_not_make_two_points_one():
    """Else any i and j below 2 would be equal, and so 0 = 1."""
    context, two = Context.empty(lambda _: None), term("add", B.ONE, B.ONE)
    equation = context.conclude(term("eq", two, B.number(2)), [])
    i = B.point(B.below(2), "i")
    assert context.by("substituted", equation, B.add(i, 2)).truth.points == {i}


def test_a_point_is_not_of_a_range_that_holds_a_bound_variable():
    with pytest.raises(TypeError):
        B.point(B.below(term("bound", data=(0, ()))), "i")


@pytest.mark.parametrize("kind", ["points", "hull"])
@pytest.mark.parametrize("shape", ["linear", "convex", "concave", "product"])
def test_over_a_set_the_rules_hold_of_what_is_affine_and_take_nothing_else(kind, shape):
    """The set is three corners. Its hull also holds their centre, where -‖p‖² is greater."""
    corners, centre = [(1, 0, 0), (0, 1, 0), (0, 0, 1)], (0.25, 0.25, 0.5)
    over, nf = term(kind, B.variable("P", SET), N), setting(0, (B.le(1, N),))[1]
    entry = {
        "linear": lambda p, i: B.add(B.mul(A, B.entry(p, i), B.entry(X, i)), 1),
        "convex": lambda p, i: term("abs", B.sub(B.entry(p, i), B.entry(X, i))),
        "concave": lambda p, i: B.neg(B.power(B.entry(p, i), 2)),
        "product": lambda p, i: B.mul(B.entry(p, i), B.entry(p, 0)),
    }[shape]
    most = B.binder("max", over, lambda p: B.binder("sum", B.below(N), lambda i: entry(p, i)))
    if shape != "linear":
        for rule, arguments in ((rules.attained, ()), (rules.bounded, (Y,))):
            with pytest.raises(Unprovable):
                rule(nf, most, *arguments)
        assert nf.value(most) is most
        return
    region = SimpleNamespace(
        maximiser=lambda d: corners[d.argmax()],
        holds=lambda p, in_hull: p in corners or (in_hull and p == centre),
    )
    for a, y in itertools.product((-2, 0, 3), (*corners, centre, (9, -9, 9))):
        at = model({over.args[0]: region, N: 3, A: a, X: (1, -2, 0.5), Y: y})
        assert at(nf.value(most)) == pytest.approx(max(a * x for x in (1, -2, 0.5)) + 3)
        assert at(rules.attained(nf, most))
        assert at(rules.bounded(nf, most, Y))


@pytest.mark.parametrize("kind", ["sample", "signs", "batch"])
def test_a_moment_comes_down_to_single_draws_and_keeps_its_value(kind):
    ones = {"sample": term("weighted", N, W), "signs": B.SIGN}
    law = term("iid", ones[kind], M) if kind in ones else term("subsets", N, M)
    reduced = 0
    for seed in seeds(16):
        terms, nf, cases = setting(seed, (*SIZES, *IS_LAW, B.le(2, M), B.le(M, N)))
        s = B.point(law)

        def draw(i, s=s, terms=terms):
            x = B.entry(s, i)
            return B.mul(x, B.entry(X, i)) if kind == "signs" else B.entry(terms.pick((X, Y)), x)

        parts = [B.binder("sum", B.below(M), draw) for _ in range(2)] + [draw(0), draw(1)]
        body = B.mul(*terms.random.choices(parts, k=1 + seed % 3))
        most = B.binder("max", B.below(M), draw)
        t = bind("mean", s, (body, B.exp(B.div(parts[0], 4)), body, most)[seed % 4])
        normal = nf.value(t)
        reduced += all(x.op != law.op for x in subterms(normal))
        for case in cases:
            assert model(case)(normal) == pytest.approx(model(case)(t), abs=1e-9), (seed, t, case)
    assert reduced >= 8


def test_a_sum_by_counts_is_the_sum_over_all_orders():
    seen = Counter()
    for seed in seeds(150):
        terms, _, cases = setting(seed, (*SIZES, *IS_LAW, B.le(N, 2)))
        laws = [term("iid", x, M) for x in (B.SIGN, term("weighted", N, W))]
        s = B.point(law := terms.pick((*laws, term("subsets", B.number(5), M))))

        def of_draw(i, s=s, terms=terms):
            return terms.number(1, terms.pick(((B.entry(s, i),), (B.entry(s, i),), (s, i))))

        ops, lengths = ("sum", "max", "product"), (M, M, M, B.sub(M, 1))
        parts = [B.binder(terms.pick(ops), B.below(terms.pick(lengths)), of_draw) for _ in "ab"]
        t = bind("mean", s, terms.pick((B.mul, B.sub))(*parts))
        seen[is_free_of_order(t)] += 1
        with suppress(*STOPS):
            case = cases[0] | {M: 4}
            plain = sum(p * model(case | {s: x})(t.at(s)) for x, p in model(case).outcomes(law))
            assert model(case)(t) == pytest.approx(plain, abs=1e-9), (seed, t, case)
    assert min(seen[True], seen[False]) > 30


def test_a_step_that_is_tidied_for_print_keeps_its_truth():
    changed = 0
    for seed in seeds(150):
        terms, cases = Terms(seed), setting(seed % 10)[2]
        a, b, c = terms.number(2), terms.number(1), terms.binder("sum", 2)
        gap = terms.pick((B.sub(a, b), c, B.add(a, b, B.mul(-2, a)), B.div(B.div(a, b), b)))
        t = B.le(0, gap)
        changed += tidied(t) is not t
        with suppress(*STOPS):
            for case in cases:
                if abs(model(case)(gap)) > 1e-6:
                    assert model(case)(tidied(t)) == model(case)(t), (seed, t, case)
    assert changed > 40


def _holds(clause, point):
    def signs(f):
        parts = [
            float(c) * math.prod(x ** int(e) for x, e in zip(point, powers, strict=False))
            for powers, c in f.terms()
        ]
        gap, size = math.fsum(parts), math.fsum(map(abs, parts))
        # An enclosure's ends are closer to a value than floats can tell.
        return {0} if abs(gap) <= 1e-9 * size + 1e-12 else {1 if gap > 0 else -1}

    return any(signs(fact.polynomial) & fact.signs for fact in clause)


def test_the_atoms_values_meet_what_an_obligation_says_of_them():
    defined = 0
    for seed in seeds(500):
        terms, nf, cases = setting(seed)
        t, lowering = terms.truth(1 + seed % 2), Lowering(nf)
        with suppress(*STOPS):
            clauses = lowering.clauses(nf.truth(t))
            for case in cases:
                value = model(case)
                point = [
                    float(value(a if e == 1 else P.to_term(P.atom(a, e))))
                    for a, e in lowering._symbols
                ]
                assert all(_holds(clause, point) for clause in lowering.defining), (seed, t, case)
                assert all(_holds(clause, point) for clause in clauses) == value(t), (seed, t, case)
                defined += len(lowering.defining)
    assert defined > 1000
