"""Random well-sorted terms, facts about their variables, and small cases that meet the facts."""

import random
from fractions import Fraction

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.evaluate import Model
from drotheory.verify.kernel.formula.terms import NUMBER, VECTOR, term

N, M, K = (B.variable(name, is_whole=True) for name in "nmk")
A, C = B.variable("a"), B.variable("c")
X, Y, W = (B.variable(name, VECTOR) for name in "xyw")
Z = B.variable("Z", (NUMBER, NUMBER))
VALUES = (0, 0, 1, 1, -1, 2, -2, 0.5, -0.5, 0.25, 3, -1.5)
EXPONENTS = (2, 2, 3, -1, -1, -2, Fraction(1, 2), Fraction(1, 2), Fraction(-1, 2), Fraction(3, 2))


def every(n, body):
    return B.binder("all", B.below(n), body)


SIZES = [B.le(1, N), B.le(1, M)]
IS_LAW = [
    every(N, lambda i: B.le(0, B.entry(W, i))),
    B.eq(B.binder("sum", B.below(N), lambda i: B.entry(W, i)), 1),
]
FACTS = [
    B.lt(0, A),
    B.le(0, A),
    B.le(A, 0),
    B.lt(C, 0),
    B.le(1, C),
    B.le(A, C),
    B.eq(C, 2),
    B.negated(B.eq(A, 0)),
    B.lt(0, B.mul(A, C)),
    B.le(2, N),
    B.le(M, N),
    B.both(B.le(0, K), B.lt(K, N)),
    every(N, lambda i: B.le(0, B.entry(X, i))),
    every(N, lambda i: B.lt(0, B.entry(X, i))),
    every(M, lambda i: B.le(B.entry(Y, i), 0)),
]


class Terms:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def facts(self):
        """None at all, now and then, so that sizes may be 0 and weights no law."""
        if self.random.random() < 0.15:
            return []
        return [*SIZES, *IS_LAW, *self.random.sample(FACTS, self.pick((0, 1, 2, 3)))]

    def cases(self, facts, count=6):
        found = (self._case(is_free=not facts) for _ in range(150))
        met = (case for case in found if all(map(Model(case), facts)))
        return [case for _, case in zip(range(count), met, strict=False)]

    def _case(self, *, is_free):
        n, m = (self.pick((0, 1, 2) if is_free else (1, 2, 2, 3, 3)) for _ in "nm")

        def vector():
            side = self.pick((abs, lambda x: -abs(x), float, float))
            return tuple(side(self.pick(VALUES)) for _ in range(4))

        weights = [self.pick((0, 1, 1, 2)) for _ in range(n)]
        law = tuple(w / (sum(weights) or 1) for w in weights)
        case = {N: n, M: m, K: self.pick((-1, 0, 1, 2)), W: vector() if is_free else law}
        case |= {A: self.pick(VALUES), C: self.pick(VALUES), X: vector(), Y: vector()}
        return case | {Z: tuple(vector() for _ in range(4))}

    def indices(self):
        return B.below(self.pick((N, N, N, N, M, M, 2, 0, B.add(N, 1), B.sub(N, 1))))

    def law(self):
        weighted = term("weighted", N, W)
        samples = [term("iid", one, M) for one in (B.SIGN, weighted)]
        return self.pick((self.indices(), weighted, B.SIGN, *samples, term("subsets", N, M)))

    def index(self, points):
        found = [self.pick((B.ZERO, B.ONE, K, B.sub(N, 1)))]
        for x in points:
            if x.sort == NUMBER:
                found += [x] * 5 + [B.add(x, 1)]
            else:
                places = [i for i in points if i.sort == NUMBER]
                found += [B.entry(x, self.pick([*places, *places, B.ZERO, B.sub(M, 1)]))] * 6
        return self.pick(found)

    def leaf(self, points):
        kind = self.random.random()
        if kind < (0.6 if points else 0.15):
            array = self.pick((X, X, Y, W, B.entry(Z, self.index(points))))
            return B.entry(array, self.index(points))
        if kind < 0.72 and points:
            return self.index(points)
        return B.number(self.pick((A, A, A, C, C, N, K, 1, 2, -1, Fraction(1, 2), 4)))

    def binder(self, op, depth, points=(), over=None):
        over = over or (self.law() if op == "mean" else self.indices())
        body = self.truth if op == "all" else self.number
        return B.binder(op, over, lambda x: body(depth, (*points, x)))

    def number(self, depth, points=()):
        if depth == 0 or self.random.random() < 0.1:
            return self.leaf(points)

        def part():
            return self.number(depth - 1, points)

        def binder(*ops):
            return self.binder(self.pick(ops), depth - 1, points)

        def loop():
            def step(i):
                state = term("anything", data=NUMBER)
                return B.binder("array", state, lambda s: B.add(B.mul(s, A), B.entry(X, i)))

            over = self.indices()
            return term("iterate", part(), B.binder("array", over, step), over.args[0])

        makers = [
            *[lambda: B.add(part(), part()), lambda: B.mul(part(), part())] * 3,
            *[lambda: B.power(part(), self.pick(EXPONENTS))] * 3,
            *[lambda: binder("sum", "mean"), lambda: binder("sum", "max", "min", "product")] * 3,
            lambda: B.sub(part(), part()),
            lambda: B.power(part(), self.pick((N, K, B.add(N, 1), B.add(K, 1)))),
            lambda: term(self.pick(("abs", "abs", "exp", "log", "log")), part()),
            lambda: term(self.pick(("abs", "exp", "log")), part()),
            lambda: term("larger", part(), part()),
            lambda: term("function", part(), data=self.pick(("floor", "tanh", "cosh", "sinh"))),
            lambda: B.choose(self.truth(depth - 1, points), part(), part()),
            lambda: B.mul(B.indicator(B.eq(self.index(points), self.index(points))), part()),
            lambda: B.entry(self.pick((X, Y)), binder("argmax")),
            lambda: B.entry(binder("array"), self.index(points)),
            lambda: B.entry(term("list", part(), part()), self.index(points)),
            loop,
        ]
        return self.pick(makers)()

    def comparison(self, depth, points=()):
        right = self.pick((B.ZERO, self.number(depth, points)))
        sides = self.random.sample([self.number(depth, points), right], 2)
        return term(self.pick(("le", "le", "lt", "lt", "eq")), *sides)

    def truth(self, depth, points=()):
        kind = self.random.random()
        if depth == 0 or kind < 0.5:
            return self.comparison(depth, points)
        if kind < 0.6:
            return B.negated(self.truth(depth - 1, points))
        if kind < 0.75:
            return self.binder("all", depth - 1, points)
        if kind < 0.8:
            return B.within(self.index(points), self.indices())
        parts = (self.truth(depth - 1, points) for _ in range(2))
        return self.pick((B.both, B.either))(*parts)
