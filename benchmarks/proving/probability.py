"""Textbook statements about expectations and probabilities, each with a near miss."""

from math import inf

import numpy as np
from pairs import pair

from drotheory import verify as v

SIZE = v.integers(1, inf)
REAL, POSITIVE = v.reals(-inf, inf), v.reals(0, inf)
ANY, NONNEGATIVE, UNIT = v.laws(-inf, inf), v.laws(0, inf), v.laws(0, 1)


def variance(X):
    return v.E(X, lambda x: (x - v.E(X)) ** 2)


def row(n):
    return v.vectors(n, -inf, inf)


def sub_gaussian(X, f, sigma):
    return v.forall(
        REAL, lambda s: v.le(v.E(X, lambda x: v.exp(s * f(x))), v.exp(s**2 * sigma**2 / 2))
    )


# One draw


@pair(1, 0.98)
def markov(c):
    @v.claim(X=NONNEGATIVE, t=POSITIVE)
    def statement(X, t):
        v.assume(t > 0)
        return v.le(v.Pr(X, lambda x: x >= t), c * v.E(X) / t)

    return statement


@pair(1, 1.02)
def reverse_markov(c):
    @v.claim(X=UNIT, a=v.reals(0, 1))
    def statement(X, a):
        v.assume(a < 1)
        return v.ge(v.Pr(X, lambda x: x > a), c * (v.E(X) - a) / (1 - a))

    return statement


@pair(1, 0.98)
def chebyshev(c):
    @v.claim(X=ANY, t=POSITIVE)
    def statement(X, t):
        v.assume(t > 0)
        return v.le(v.Pr(X, lambda x: abs(x - v.E(X)) >= t), c * variance(X) / t**2)

    return statement


@pair(1, 1.05)
def cantelli(c):
    @v.claim(X=ANY, t=POSITIVE)
    def statement(X, t):
        v.assume(t > 0)
        return v.le(v.Pr(X, lambda x: x - v.E(X) >= t), variance(X) / (variance(X) + c * t**2))

    return statement


@pair(2, 1)
def paley_zygmund(power):
    @v.claim(X=NONNEGATIVE, a=v.reals(0, 1))
    def statement(X, a):
        above = v.Pr(X, lambda x: x > a * v.E(X))
        return v.ge(above * v.E(X, lambda x: x**2), (1 - a) ** power * v.E(X) ** 2)

    return statement


@pair(1, 1.02)
def chernoff(c):
    @v.claim(X=ANY, t=REAL, s=POSITIVE)
    def statement(X, t, s):
        return v.le(v.Pr(X, lambda x: x >= t), v.exp(-c * s * t) * v.E(X, lambda x: v.exp(s * x)))

    return statement


@pair(1, 1.01)
def jensen(c):
    @v.claim(X=ANY)
    def statement(X):
        return v.le(v.exp(c * v.E(X)), v.E(X, lambda x: v.exp(x)))

    return statement


@pair(4, 4.1)
def popoviciu(c):
    @v.claim(X=UNIT)
    def statement(X):
        return v.le(c * variance(X), 1)

    return statement


@pair(2, 2.02)
def variance_by_a_copy(c):
    @v.claim(X=ANY)
    def statement(X):
        return v.eq(v.E(X, lambda x: v.E(X, lambda y: (x - y) ** 2)), c * variance(X))

    return statement


@pair(1, 0.98)
def union_bound(c):
    @v.claim(X=ANY, H=SIZE, centre=lambda H: row(H))
    def statement(X, H, centre):
        each = sum(v.Pr(X, lambda x, h=h: abs(x - centre[h]) <= 1) for h in range(H))
        return v.le(v.Pr(X, lambda x: any(abs(x - centre) <= 1)), c * each)

    return statement


# Moments of a sample, of a batch and of signs


@pair(0, 1)
def variance_of_a_mean(c):
    @v.claim(X=ANY, n=SIZE)
    def statement(X, n):
        return v.eq(v.E(v.iid(X, n), lambda s: (s.mean() - v.E(X)) ** 2), variance(X) / (n + c))

    return statement


@pair(1, 0)
def sample_variance_is_unbiased(c):
    @v.claim(X=ANY, n=v.integers(2, inf))
    def statement(X, n):
        return v.eq(v.E(v.iid(X, n), lambda s: ((s - s.mean()) ** 2).sum() / (n - c)), variance(X))

    return statement


@pair(1, 0.9)
def weak_law(c):
    @v.claim(X=ANY, n=SIZE, t=POSITIVE)
    def statement(X, n, t):
        v.assume(t > 0)
        far = v.Pr(v.iid(X, n), lambda s: abs(s.mean() - v.E(X)) >= t)
        return v.le(far, c * variance(X) / (n * t**2))

    return statement


@pair(1, 0)
def variance_of_a_batch(c):
    @v.claim(m=v.integers(2, inf), k=lambda m: v.integers(1, m), g=lambda m: row(m))
    def statement(m, k, g):
        spread = v.E(v.subsets(m, k), lambda batch: (g[batch].mean() - g.mean()) ** 2)
        return v.eq(spread, (m - k) / (k * (m - c)) * np.var(g))

    return statement


@pair(1, 0.98)
def khintchine_first_moment(c):
    @v.claim(n=SIZE, a=row)
    def statement(n, a):
        return v.le(v.E(v.signs(n), lambda sigma: abs(sigma @ a)), c * v.sqrt(a @ a))

    return statement


@pair(3, 2.5)
def khintchine_fourth_moment(c):
    @v.claim(n=SIZE, a=row)
    def statement(n, a):
        return v.le(v.E(v.signs(n), lambda sigma: (sigma @ a) ** 4), c * (a @ a) ** 2)

    return statement


@pair(1, 0.98)
def rademacher_of_a_ball(c):
    @v.claim(n=SIZE, d=SIZE, A=lambda n, d: v.matrices(n, d, -inf, inf))
    def statement(n, A):
        size = v.E(v.signs(n), lambda sigma: np.linalg.norm(sigma @ A))
        return v.le(size, c * v.sqrt((A * A).sum()))

    return statement


@pair(1, 0.9)
def efron_stein_for_a_maximum(c):
    @v.claim(X=ANY, n=SIZE)
    def statement(X, n):
        S = v.iid(X, n)
        mean = v.E(S, lambda s: s.max())
        return v.le(v.E(S, lambda s: (s.max() - mean) ** 2), c * n * variance(X))

    return statement


@pair(4, 4.2)
def variance_by_bounded_differences(c):
    @v.claim(X=UNIT, n=SIZE)
    def statement(X, n):
        S = v.iid(X, n)
        mean = v.E(S, lambda s: abs(s.sum() - 1))
        return v.le(v.E(S, lambda s: (abs(s.sum() - 1) - mean) ** 2), n / c)

    return statement


# Exponential bounds


@pair(8, 8.2)
def hoeffding_lemma(c):
    @v.claim(X=UNIT, s=REAL)
    def statement(X, s):
        return v.le(v.E(X, lambda x: v.exp(s * (x - v.E(X)))), v.exp(s**2 / c))

    return statement


@pair(2, 2.1)
def signs_are_sub_gaussian(c):
    @v.claim(n=SIZE, a=row)
    def statement(n, a):
        return v.le(v.E(v.signs(n), lambda sigma: v.exp(sigma @ a)), v.exp(a @ a / c))

    return statement


@pair(2, 2.1)
def hoeffding(c):
    @v.claim(X=UNIT, n=SIZE, t=POSITIVE)
    def statement(X, n, t):
        return v.le(v.Pr(v.iid(X, n), lambda s: s.mean() - v.E(X) >= t), v.exp(-c * n * t**2))

    return statement


@pair(2, 2.2)
def hoeffding_on_both_sides(c):
    @v.claim(a=REAL, b=lambda a: v.reals(a, inf), X=lambda a, b: v.laws(a, b), n=SIZE, t=POSITIVE)
    def statement(a, b, X, n, t):
        v.assume(a < b)
        far = v.Pr(v.iid(X, n), lambda s: abs(s.sum() - n * v.E(X)) >= t)
        return v.le(far, 2 * v.exp(-c * t**2 / (n * (b - a) ** 2)))

    return statement


@pair(2, 2.4)
def hoeffding_interval(c):
    @v.claim(X=UNIT, n=SIZE, delta=v.reals(0, 1))
    def statement(X, n, delta):
        v.assume(delta > 0)
        width = v.sqrt(v.log(2 / delta) / (c * n))
        return v.ge(v.Pr(v.iid(X, n), lambda s: abs(s.mean() - v.E(X)) <= width), 1 - delta)

    return statement


@pair(2, 1.8)
def hoeffding_for_signs(c):
    @v.claim(n=SIZE, a=row, t=POSITIVE)
    def statement(n, a, t):
        v.assume(a @ a > 0)
        return v.le(v.Pr(v.signs(n), lambda sigma: sigma @ a >= t), v.exp(-(t**2) / (c * (a @ a))))

    return statement


@pair(2, 3)
def hoeffding_for_a_finite_class(c):
    @v.claim(
        H=SIZE,
        k=SIZE,
        loss=lambda H, k: v.matrices(H, k, 0, 1),
        masses=lambda k: v.vectors(k, 0, 1, total=1),
        n=SIZE,
        t=POSITIVE,
    )
    def statement(H, k, loss, masses, n, t):
        S = v.iid(v.law(range(k), masses), n)
        far = v.Pr(S, lambda s: (loss @ masses - loss[:, s].mean(axis=1)).max() >= t)
        return v.le(far, H * v.exp(-c * n * t**2))

    return statement


@pair(2, 2.3)
def mcdiarmid_for_a_distance(c):
    @v.claim(X=UNIT, n=SIZE, a=v.reals(0, 1), t=POSITIVE)
    def statement(X, n, a, t):
        S = v.iid(X, n)
        mean = v.E(S, lambda s: abs(s.mean() - a))
        return v.le(v.Pr(S, lambda s: abs(s.mean() - a) - mean >= t), v.exp(-c * n * t**2))

    return statement


@pair(3, 6)
def bernstein(c):
    @v.claim(X=UNIT, n=SIZE, t=POSITIVE)
    def statement(X, n, t):
        v.assume(t > 0)
        far = v.Pr(v.iid(X, n), lambda s: s.mean() - v.E(X) >= t)
        return v.le(far, v.exp(-n * t**2 / (2 * variance(X) + 2 * t / c)))

    return statement


@pair(2, 1.5)
def multiplicative_chernoff(c):
    @v.claim(X=UNIT, n=SIZE, a=v.reals(0, 1))
    def statement(X, n, a):
        low = v.Pr(v.iid(X, n), lambda s: s.mean() <= (1 - a) * v.E(X))
        return v.le(low, v.exp(-n * v.E(X) * a**2 / c))

    return statement


@pair(2, 1.4)
def massart(c):
    @v.claim(H=SIZE, n=SIZE, A=lambda H, n: v.matrices(H, n, -1, 1))
    def statement(H, n, A):
        best = v.E(v.signs(n), lambda sigma: (A @ sigma).max())
        return v.le(best, v.sqrt(c * n * v.log(H)))

    return statement


# Sub-Gaussian as a premise


@pair(2, 1)
def sub_gaussian_tail(c):
    @v.claim(X=ANY, sigma=POSITIVE, t=POSITIVE)
    def statement(X, sigma, t):
        v.assume(sigma > 0)
        v.assume(sub_gaussian(X, lambda x: x, sigma))
        return v.le(v.Pr(X, lambda x: x >= t), v.exp(-(t**2) / (c * sigma**2)))

    return statement


@pair(2, 1)
def sub_gaussian_mean(c):
    @v.claim(X=ANY, sigma=POSITIVE, n=SIZE, t=POSITIVE)
    def statement(X, sigma, n, t):
        v.assume(sigma > 0)
        v.assume(sub_gaussian(X, lambda x: x - v.E(X), sigma))
        far = v.Pr(v.iid(X, n), lambda s: s.mean() - v.E(X) >= t)
        return v.le(far, v.exp(-n * t**2 / (c * sigma**2)))

    return statement


@pair(2, 0.4)
def maximum_of_sub_gaussians(c):
    @v.claim(X=ANY, sigma=POSITIVE, n=SIZE)
    def statement(X, sigma, n):
        v.assume(sub_gaussian(X, lambda x: x, sigma))
        return v.le(v.E(v.iid(X, n), lambda s: s.max()), sigma * v.sqrt(c * v.log(n)))

    return statement


# Coverage


@pair(20, 3.84)
def interval_for_a_proportion(z_squared):
    """With the true variance: Chebyshev's width covers, and the normal one does not always."""

    @v.claim(n=v.integers(30, inf), p=v.reals(0.1, 0.9))
    def statement(n, p):
        S = v.iid(v.law([0, 1], [1 - p, p]), n)
        covered = v.Pr(S, lambda s: (s.mean() - p) ** 2 <= z_squared * p * (1 - p) / n)
        return v.ge(covered, 0.95 if z_squared == 20 else 0.925)

    return statement


@pair(0.85, 0.9)
def wald_interval(level):
    @v.claim(n=v.integers(30, 100), p=v.reals(0.2, 0.8))
    def statement(n, p):
        def covers(s):
            return (s.mean() - p) ** 2 <= 1.96**2 * s.mean() * (1 - s.mean()) / n

        return v.ge(v.Pr(v.iid(v.law([0, 1], [1 - p, p]), n), covers), level)

    return statement
