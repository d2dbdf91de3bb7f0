"""A user's claims."""

from math import inf

from drotheory import verify as v


def anything(n):
    return v.vectors(n, -inf, inf)


@v.claim(n=v.integers(1, inf), x=anything, y=anything)
def cauchy_schwarz(x, y):
    return v.le((x @ y) ** 2, (x @ x) * (y @ y))


@v.claim(T=v.integers(1, inf), x=v.reals(0, 1))
def chung(T, x):
    for t in range(1, T + 1):
        x = (1 - 2 / (t + 1)) * x + 4 / (t + 1) ** 2
        v.invariant(v.le(x, 4 / (t + 1)))
    return v.le(x, 4 / T)


@v.claim(p=v.reals(0, 1), t=v.reals(-inf, inf))
def hoeffding(p, t):
    return v.le(v.log(1 - p + p * v.exp(t)) - p * t, t * t / 8)


@v.claim(x=v.reals(0, 1), y=v.reals(0, 1))
def larger(x, y):
    return v.ge(max(x, y), (x + y) / 2)


@v.claim(x=v.reals(0, 2), expect="refuted")
def squaring_shrinks(x):
    return v.le(x * x, x)
