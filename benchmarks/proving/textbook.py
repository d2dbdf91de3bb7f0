"""Statements of a first course on concentration and generalisation, each with a near miss.

They are model-written and model-labelled, in the spellings that a reader would type. The fresh
ones were written before the provers were tuned on the others, and first run after.
"""

from math import inf

import numpy as np
from pairs import pair

from drotheory import verify as v

SIZE, REAL, POSITIVE, UNIT = v.integers(1, inf), v.reals(-inf, inf), v.reals(0, inf), v.reals(0, 1)
ANY, NONNEGATIVE, BOUNDED = v.laws(-inf, inf), v.laws(0, inf), v.laws(0, 1)
#: Row h of `loss` holds a hypothesis's losses at the k atoms of a law.
CLASS = {
    "H": SIZE,
    "k": SIZE,
    "loss": lambda H, k: v.matrices(H, k, 0, 1),
    "masses": lambda k: v.vectors(k, 0, 1, total=1),
    "n": SIZE,
}


def coin(p):
    return v.law([0, 1], [1 - p, p])


def var(X):
    return v.E(X, lambda x: x**2) - v.E(X) ** 2


def row(n):
    return v.vectors(n, -inf, inf)


def rows(H, n):
    return v.matrices(H, n, -inf, inf)


def rademacher(A):
    return v.E(v.signs(A.shape[1]), lambda sigma: np.max(A @ sigma)) / A.shape[1]


# Moments


@pair(1, 1.05)
def bhatia_davis(c):
    @v.claim(a=REAL, b=lambda a: v.reals(a, inf), X=lambda a, b: v.laws(a, b))
    def statement(a, b, X):
        return v.le(c * var(X), (b - v.E(X)) * (v.E(X) - a))

    return statement


@pair(1, 1.05)
def mean_minimises_the_square(c):
    @v.claim(X=ANY, a=REAL)
    def statement(X, a):
        return v.le(c * var(X), v.E(X, lambda x: (x - a) ** 2))

    return statement


@pair(1, 0.95)
def mean_deviation(c):
    @v.claim(X=ANY)
    def statement(X):
        return v.le(v.E(X, lambda x: abs(x - v.E(X))), c * v.sqrt(var(X)))

    return statement


@pair(1, 1.05)
def jensen_for_a_reciprocal(c):
    @v.claim(X=v.laws(0.5, inf))
    def statement(X):
        return v.ge(v.E(X, lambda x: 1 / x), c / v.E(X))

    return statement


@pair(1, 0.95)
def jensen_for_a_logarithm(c):
    @v.claim(X=v.laws(1, inf))
    def statement(X):
        return v.le(v.E(X, v.log), c * v.log(v.E(X)))

    return statement


@pair(1, 1.05)
def second_moment_method(c):
    @v.claim(X=NONNEGATIVE)
    def statement(X):
        v.assume(v.E(X) > 0)
        return v.ge(v.Pr(X, lambda x: x > 0), c * v.E(X) ** 2 / v.E(X, lambda x: x**2))

    return statement


@pair(2, 1)
def paley_zygmund(power):
    @v.claim(X=NONNEGATIVE, theta=UNIT)
    def statement(X, theta):
        second = v.E(X, lambda x: x**2)
        v.assume(second > 0)
        above = v.Pr(X, lambda x: x >= theta * v.E(X))
        return v.ge(above, (1 - theta) ** power * v.E(X) ** 2 / second)

    return statement


@pair(2, 3)
def chebyshev_in_deviations(power):
    @v.claim(X=ANY, k=POSITIVE)
    def statement(X, k):
        v.assume(k > 0 and var(X) > 0)
        far = v.Pr(X, lambda x: abs(x - v.E(X)) >= k * v.sqrt(var(X)))
        return v.le(far, 1 / k**power)

    return statement


@pair(1, 1.05)
def cantelli_from_below(c):
    @v.claim(X=ANY, t=POSITIVE)
    def statement(X, t):
        v.assume(t > 0)
        return v.le(v.Pr(X, lambda x: x <= v.E(X) - t), var(X) / (var(X) + c * t**2))

    return statement


@pair(1, 0.9)
def markov_at_a_confidence(c):
    @v.claim(X=NONNEGATIVE, delta=UNIT)
    def statement(X, delta):
        v.assume(delta > 0)
        return v.ge(v.Pr(X, lambda x: x <= c * v.E(X) / delta), 1 - delta)

    return statement


@pair(1, 0)
def sample_variance_by_numpy(ddof):
    @v.claim(X=ANY, n=v.integers(2, inf))
    def statement(X, n):
        return v.eq(v.E(v.iid(X, n), lambda s: s.var(ddof=ddof)), var(X))

    return statement


@pair(1, 2)
def variance_of_a_mini_batch(power):
    @v.claim(m=SIZE, d=SIZE, G=lambda m, d: rows(m, d), b=SIZE)
    def statement(m, G, b):
        full = G.mean(axis=0)
        noise = v.E(v.iid(v.law(G), b), lambda g: np.sum((g.mean(axis=0) - full) ** 2))
        return v.le(noise, (G**2).sum(axis=1).mean() / b**power)

    return statement


# Coins and dice


@pair(4, 5)
def weak_law_for_a_coin(c):
    @v.claim(p=UNIT, n=SIZE, eps=POSITIVE)
    def statement(p, n, eps):
        v.assume(eps > 0)
        far = v.Pr(v.iid(coin(p), n), lambda s: abs(s.mean() - p) >= eps)
        return v.le(far, 1 / (c * n * eps**2))

    return statement


@pair(8, 4)
def three_quarters_heads(c):
    @v.claim(n=SIZE)
    def statement(n):
        return v.le(v.Pr(v.iid(v.law([0, 1]), n), lambda s: s.sum() >= 3 * n / 4), v.exp(-n / c))

    return statement


@pair(25, 10)
def hoeffding_for_a_die(c):
    @v.claim(n=SIZE, t=POSITIVE)
    def statement(n, t):
        rolls = v.iid(v.law([1, 2, 3, 4, 5, 6]), n)
        return v.le(v.Pr(rolls, lambda s: s.mean() - 3.5 >= t), v.exp(-2 * n * t**2 / c))

    return statement


@pair(2, 1)
def random_walk(c):
    @v.claim(n=SIZE, t=POSITIVE)
    def statement(n, t):
        far = v.Pr(v.iid(v.law([-1, 1]), n), lambda s: abs(s.sum()) >= t)
        return v.le(far, 2 * v.exp(-(t**2) / (c * n)))

    return statement


@pair(2, 5)
def sample_size_of_a_poll(c):
    @v.claim(p=UNIT, n=SIZE, eps=UNIT, delta=UNIT)
    def statement(p, n, eps, delta):
        v.assume(eps > 0 and delta > 0)
        v.assume(n >= v.log(2 / delta) / (c * eps**2))
        return v.ge(v.Pr(v.iid(coin(p), n), lambda s: abs(s.mean() - p) <= eps), 1 - delta)

    return statement


@pair(1, 1.2)
def no_success(c):
    @v.claim(p=UNIT, n=SIZE)
    def statement(p, n):
        return v.le(v.Pr(v.iid(coin(p), n), lambda s: (s == 0).all()), v.exp(-c * n * p))

    return statement


@pair(3, 1)
def chernoff_upper_tail(c):
    @v.claim(p=UNIT, n=SIZE, d=UNIT)
    def statement(p, n, d):
        mu = n * p
        high = v.Pr(v.iid(coin(p), n), lambda s: s.sum() >= (1 + d) * mu)
        return v.le(high, v.exp(-mu * d**2 / c))

    return statement


@pair(1, 2)
def chernoff_in_full(c):
    @v.claim(X=BOUNDED, n=SIZE, d=POSITIVE)
    def statement(X, n, d):
        mu = n * v.E(X)
        high = v.Pr(v.iid(X, n), lambda s: s.sum() >= (1 + d) * mu)
        return v.le(high, v.exp(c * mu * (d - (1 + d) * v.log(1 + d))))

    return statement


@pair(1, 1.5)
def chernoff_by_relative_entropy(c):
    @v.claim(p=UNIT, q=UNIT, n=SIZE)
    def statement(p, q, n):
        v.assume(0 < p < q < 1)
        entropy = q * v.log(q / p) + (1 - q) * v.log((1 - q) / (1 - p))
        return v.le(v.Pr(v.iid(coin(p), n), lambda s: s.mean() >= q), v.exp(-c * n * entropy))

    return statement


# Sums of bounded draws, and of signs


@pair(2, 0.5)
def bernstein_on_both_sides(c):
    @v.claim(M=POSITIVE, X=lambda M: v.laws(-M, M), sigma=POSITIVE, n=SIZE, t=POSITIVE)
    def statement(M, X, sigma, n, t):
        v.assume(M > 0 and sigma > 0 and v.E(X) == 0 and v.E(X, lambda x: x**2) <= sigma**2)
        far = v.Pr(v.iid(X, n), lambda s: abs(s.sum()) >= t)
        return v.le(far, 2 * v.exp(-(t**2) / (c * (n * sigma**2 + M * t / 3))))

    return statement


@pair(1, 2)
def bennett(c):
    @v.claim(X=v.laws(-inf, 1), n=SIZE, t=POSITIVE)
    def statement(X, n, t):
        v.assume(t > 0 and v.E(X) == 0 and var(X) > 0)
        u = t / (n * var(X))
        high = v.Pr(v.iid(X, n), lambda s: s.sum() >= t)
        return v.le(high, v.exp(-c * n * var(X) * ((1 + u) * v.log(1 + u) - u)))

    return statement


@pair(2, 0.5)
def sub_exponential_tail(c):
    @v.claim(X=ANY, nu=POSITIVE, b=POSITIVE, t=POSITIVE)
    def statement(X, nu, b, t):
        def is_light(s):
            return v.le(v.E(X, lambda x: v.exp(s * x)), v.exp(nu**2 * s**2 / 2))

        v.assume(nu > 0 and b > 0)
        v.assume(v.forall(v.reals(-1 / b, 1 / b), is_light))
        return v.le(v.Pr(X, lambda x: x >= t), v.exp(-min(t**2 / nu**2, t / b) / c))

    return statement


@pair(2, 4)
def upper_confidence_bound(c):
    @v.claim(a=REAL, b=lambda a: v.reals(a, inf), X=lambda a, b: v.laws(a, b), n=SIZE, delta=UNIT)
    def statement(a, b, X, n, delta):
        v.assume(a < b and delta > 0)
        width = (b - a) * v.sqrt(v.log(1 / delta) / (c * n))
        return v.ge(v.Pr(v.iid(X, n), lambda s: v.E(X) <= s.mean() + width), 1 - delta)

    return statement


@pair(2, 1)
def hoeffding_for_a_bounded_size(c):
    @v.claim(M=POSITIVE, X=lambda M: v.laws(-M, M), n=SIZE, t=POSITIVE)
    def statement(M, X, n, t):
        v.assume(M > 0 and v.E(X) == 0)
        return v.le(v.Pr(v.iid(X, n), lambda s: s.sum() > t), v.exp(-(t**2) / (c * n * M**2)))

    return statement


@pair(2, 1)
def weighted_signs_on_both_sides(c):
    @v.claim(n=SIZE, a=row, t=POSITIVE)
    def statement(n, a, t):
        length = np.linalg.norm(a)
        v.assume(length > 0)
        far = v.Pr(v.signs(n), lambda e: abs(np.sum(a * e)) >= t * length)
        return v.le(far, 2 * v.exp(-(t**2) / c))

    return statement


@pair(1, 1.05)
def khintchine_second_moment(c):
    @v.claim(n=SIZE, a=row)
    def statement(n, a):
        return v.eq(v.E(v.signs(n), lambda e: np.dot(a, e) ** 2), c * np.linalg.norm(a) ** 2)

    return statement


@pair(4, 5)
def mean_error_of_a_mean(c):
    @v.claim(X=BOUNDED, n=SIZE)
    def statement(X, n):
        return v.le(v.E(v.iid(X, n), lambda s: abs(s.mean() - v.E(X))), 1 / v.sqrt(c * n))

    return statement


@pair(2, 0.5)
def largest_of_sub_gaussians(c):
    @v.claim(X=ANY, sigma=POSITIVE, n=SIZE, t=POSITIVE)
    def statement(X, sigma, n, t):
        def is_light(s):
            return v.le(v.E(X, lambda x: v.exp(s * x)), v.exp(sigma**2 * s**2 / 2))

        v.assume(sigma > 0)
        v.assume(v.forall(REAL, is_light))
        high = v.Pr(v.iid(X, n), lambda s: s.max() > t)
        return v.le(high, n * v.exp(-(t**2) / (c * sigma**2)))

    return statement


@pair(2, 0.5)
def bernstein_at_a_confidence(c):
    @v.claim(X=BOUNDED, n=SIZE, delta=UNIT)
    def statement(X, n, delta):
        v.assume(0 < delta < 1)
        level = v.log(1 / delta)
        width = v.sqrt(c * var(X) * level / n) + c * level / (3 * n)
        return v.ge(v.Pr(v.iid(X, n), lambda s: s.mean() - v.E(X) <= width), 1 - delta)

    return statement


@pair(2, 1)
def tail_by_an_orlicz_norm(c):
    @v.claim(X=ANY, K=POSITIVE, t=POSITIVE)
    def statement(X, K, t):
        v.assume(K > 0 and v.E(X, lambda x: v.exp(x**2 / K**2)) <= 2)
        return v.le(v.Pr(X, lambda x: abs(x) >= t), c * v.exp(-(t**2) / K**2))

    return statement


@pair(1, 0.5)
def soft_maximum(c):
    @v.claim(X=ANY, n=SIZE, rate=POSITIVE)
    def statement(X, n, rate):
        v.assume(rate > 0)
        moment = v.E(X, lambda x: v.exp(rate * x))
        return v.le(v.E(v.iid(X, n), lambda s: s.max()), v.log(c * n * moment) / rate)

    return statement


# Generalisation


@pair(1, 4)
def consistent_hypotheses(c):
    @v.claim(**CLASS, delta=UNIT)
    def statement(H, k, loss, masses, n, delta):
        def holds(s):
            return all(loss[h, s].mean() > 0 or loss[h] @ masses <= error for h in range(H))

        v.assume(delta > 0)
        error = v.log(H / delta) / (c * n)
        return v.ge(v.Pr(v.iid(v.law(range(k), masses), n), holds), 1 - delta)

    return statement


@pair(2, 8)
def hypotheses_with_a_prior(c):
    @v.claim(**CLASS, w=lambda H: v.vectors(H, 0, 1, total=1), delta=UNIT)
    def statement(H, k, loss, masses, n, w, delta):
        def is_close(s, h):
            width = v.sqrt(v.log(1 / (w[h] * delta)) / (c * n))
            return loss[h] @ masses - loss[h, s].mean() <= width

        v.assume(delta > 0 and (w > 0).all())
        S = v.iid(v.law(range(k), masses), n)
        return v.ge(v.Pr(S, lambda s: all(is_close(s, h) for h in range(H))), 1 - delta)

    return statement


@pair(1, 0.1)
def excess_risk_by_the_complexity(c):
    @v.claim(**CLASS, delta=UNIT)
    def statement(k, loss, masses, n, delta):
        v.assume(delta > 0)
        S, risk = v.iid(v.law(range(k), masses), n), loss @ masses
        bound = 4 * v.E(S, lambda s: rademacher(loss[:, s])) + v.sqrt(2 * v.log(2 / delta) / n)
        good = v.Pr(S, lambda s: risk[np.argmin(loss[:, s].mean(axis=1))] - risk.min() <= c * bound)
        return v.ge(good, 1 - delta)

    return statement


@pair(1, 0.9)
def complexity_of_short_weights(c):
    @v.claim(
        H=SIZE,
        n=SIZE,
        d=SIZE,
        X=lambda n, d: rows(n, d),
        W=lambda H, d: rows(H, d),
        B=POSITIVE,
        R=POSITIVE,
    )
    def statement(n, X, W, B, R):
        v.assume((np.linalg.norm(W, axis=1) <= B).all())
        v.assume((np.linalg.norm(X, axis=1) <= R).all())
        return v.le(rademacher(W @ X.T), c * B * R / v.sqrt(n))

    return statement


@pair(1, 2)
def realisable_class(c):
    """Some hypothesis with an error above ε makes no mistake on the sample."""

    @v.claim(**CLASS, eps=UNIT)
    def statement(H, k, loss, masses, n, eps):
        def misleads(s):
            return any((loss[h] @ masses > eps) and (loss[h, s] == 0).all() for h in range(H))

        return v.le(v.Pr(v.iid(v.law(range(k), masses), n), misleads), H * v.exp(-c * eps * n))

    return statement


@pair(2, 8)
def uniform_convergence(c):
    @v.claim(**CLASS, eps=UNIT, delta=UNIT)
    def statement(H, k, loss, masses, n, eps, delta):
        def is_representative(s):
            return np.abs(loss[:, s].mean(axis=1) - loss @ masses).max() <= eps

        v.assume(eps > 0 and delta > 0)
        v.assume(n >= v.log(2 * H / delta) / (c * eps**2))
        return v.ge(v.Pr(v.iid(v.law(range(k), masses), n), is_representative), 1 - delta)

    return statement


@pair(2, 20)
def expected_largest_gap(c):
    @v.claim(**CLASS)
    def statement(H, k, loss, masses, n):
        S = v.iid(v.law(range(k), masses), n)
        gap = v.E(S, lambda s: np.abs(loss[:, s].mean(axis=1) - loss @ masses).max())
        return v.le(gap, v.sqrt(v.log(2 * H) / (c * n)))

    return statement


@pair(0, 0.05)
def complexity_is_not_negative(c):
    @v.claim(H=SIZE, n=SIZE, A=rows)
    def statement(A):
        return v.ge(rademacher(A), c)

    return statement


@pair(1, 0.9)
def complexity_of_a_sum(c):
    @v.claim(H=SIZE, n=SIZE, A=rows, B=rows)
    def statement(A, B):
        return v.le(rademacher(A + B), rademacher(A) + c * rademacher(B))

    return statement


@pair(1, 2)
def complexity_of_linear_predictors(power):
    @v.claim(n=SIZE, d=SIZE, X=lambda n, d: rows(n, d), R=POSITIVE)
    def statement(n, X, R):
        v.assume(all(np.linalg.norm(x) <= R for x in X))
        size = v.E(v.signs(n), lambda sigma: np.linalg.norm(sigma @ X)) / n
        return v.le(size, R / v.sqrt(n**power))

    return statement


# Fresh


@pair(1, 0.9, is_fresh=True)
def variance_of_a_score(c):
    @v.claim(X=BOUNDED)
    def statement(X):
        return v.le(v.E(X, lambda x: (x - v.E(X)) ** 2), c * v.E(X) * (1 - v.E(X)))

    return statement


@pair(1, 0.95, is_fresh=True)
def jensen_for_a_root(c):
    @v.claim(X=NONNEGATIVE)
    def statement(X):
        return v.le(v.E(X, v.sqrt), c * v.sqrt(v.E(X)))

    return statement


@pair(1, 0.4, is_fresh=True)
def chance_of_zero(c):
    @v.claim(X=NONNEGATIVE)
    def statement(X):
        v.assume(v.E(X) > 0)
        return v.le(v.Pr(X, lambda x: x == 0), c * var(X) / v.E(X) ** 2)

    return statement


@pair(1, 0.5, is_fresh=True)
def chebyshev_interval(c):
    @v.claim(X=ANY, sigma=POSITIVE, n=SIZE, delta=UNIT)
    def statement(X, sigma, n, delta):
        v.assume(delta > 0 and sigma > 0 and var(X) <= sigma**2)
        width = c * sigma / v.sqrt(n * delta)
        return v.ge(v.Pr(v.iid(X, n), lambda s: abs(s.mean() - v.E(X)) < width), 1 - delta)

    return statement


@pair(2, 4, is_fresh=True)
def majority_vote(c):
    @v.claim(gamma=v.reals(0, 0.5), n=SIZE)
    def statement(gamma, n):
        wrong = v.Pr(v.iid(coin(0.5 + gamma), n), lambda s: s.sum() <= n / 2)
        return v.le(wrong, v.exp(-c * n * gamma**2))

    return statement


@pair(8, 2, is_fresh=True)
def hoeffding_for_ratings(c):
    @v.claim(n=SIZE, t=POSITIVE)
    def statement(n, t):
        X = v.law([1, 3, 5], [0.25, 0.25, 0.5])
        far = v.Pr(v.iid(X, n), lambda s: abs(np.mean(s) - v.E(X)) > t)
        return v.le(far, 2 * v.exp(-n * t**2 / c))

    return statement


@pair(2, 1, is_fresh=True)
def chernoff_lower_tail(c):
    @v.claim(p=UNIT, n=SIZE, t=POSITIVE)
    def statement(p, n, t):
        v.assume(p > 0)
        low = v.Pr(v.iid(coin(p), n), lambda s: s.sum() <= n * p - t)
        return v.le(low, v.exp(-(t**2) / (c * n * p)))

    return statement


@pair(2, 4, is_fresh=True)
def hoeffding_with_weights(c):
    @v.claim(X=BOUNDED, n=SIZE, w=lambda n: v.vectors(n, 0, inf), t=POSITIVE)
    def statement(X, n, w, t):
        v.assume(w @ w > 0)
        high = v.Pr(v.iid(X, n), lambda s: w @ (s - v.E(X)) >= t)
        return v.le(high, v.exp(-c * t**2 / (w @ w)))

    return statement


@pair(2, 8, is_fresh=True)
def occams_razor(c):
    @v.claim(**CLASS, delta=UNIT)
    def statement(H, k, loss, masses, n, delta):
        def holds(s):
            return all(loss[h] @ masses <= loss[h, s].mean() + width for h in range(H))

        v.assume(delta > 0)
        width = v.sqrt((v.log(H) + v.log(1 / delta)) / (c * n))
        return v.ge(v.Pr(v.iid(v.law(range(k), masses), n), holds), 1 - delta)

    return statement


@pair(1, 0.9, is_fresh=True)
def expected_least_training_loss(c):
    @v.claim(**CLASS)
    def statement(k, loss, masses, n):
        least = v.E(v.iid(v.law(range(k), masses), n), lambda s: loss[:, s].mean(axis=1).min())
        return v.le(least, c * (loss @ masses).min())

    return statement


@pair(2, 0.5, is_fresh=True)
def complexity_of_sparse_predictors(c):
    @v.claim(n=SIZE, d=SIZE, X=lambda n, d: v.matrices(n, d, -1, 1))
    def statement(n, d, X):
        size = v.E(v.signs(n), lambda sigma: np.abs(sigma @ X).max()) / n
        return v.le(size, v.sqrt(c * v.log(2 * d) / n))

    return statement


@pair(1, 2, is_fresh=True)
def sample_size_to_see_an_event(c):
    @v.claim(X=ANY, a=REAL, n=SIZE, eps=UNIT, delta=UNIT)
    def statement(X, a, n, eps, delta):
        v.assume(eps > 0 and delta > 0 and v.Pr(X, lambda x: x >= a) >= eps)
        v.assume(c * n >= v.log(1 / delta) / eps)
        return v.le(v.Pr(v.iid(X, n), lambda s: all(s < a)), delta)

    return statement
