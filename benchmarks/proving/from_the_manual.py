"""Statements written from the manual alone, with no sight of the provers or the other benchmarks.

They are model-written and model-labelled. The first 30 were scored once, and the provers were then
tuned on them. The last 15 were written with them and held back, then scored once and tuned on too.
"""

from math import inf

import numpy as np
from pairs import pair

import drotheory as dro
from drotheory import verify as v
from drotheory.claims import weight_sets

SIZE = v.integers(1, inf)
REAL, POSITIVE, UNIT = v.reals(-inf, inf), v.reals(0, inf), v.reals(0, 1)
ANY_LAW = v.laws(-inf, inf)


def vector(n):
    return v.vectors(n, -inf, inf)


def matrix(n, d):
    return v.matrices(n, d, -inf, inf)


def simplex(k):
    return v.vectors(k, 0, 1, total=1)


def losses(H, k):
    return v.matrices(H, k, 0, 1)


def variance(X):
    mu = v.E(X)
    return v.E(X, lambda x: (x - mu) ** 2)


def assume_sub_gaussian(X, sigma):
    mu = v.E(X)

    def is_below(s):
        return v.le(v.E(X, lambda x: v.exp(s * (x - mu))), v.exp(sigma**2 * s**2 / 2))

    v.assume(sigma > 0)
    v.assume(v.forall(REAL, is_below))


def rademacher(A):
    n = A.shape[1]
    return v.E(v.signs(n), lambda signs: np.max(A @ signs) / n)


# Several sizes


@pair(1, 0.98)
def frobenius_norm_of_a_product(c):
    @v.claim(n=SIZE, d=SIZE, k=SIZE, A=matrix, B=lambda d, k: matrix(d, k))
    def claim(A, B):
        return v.le(np.linalg.norm(A @ B), c * np.linalg.norm(A) * np.linalg.norm(B))

    return claim


@pair(0, 1)
def l1_operator_norm(axis):
    @v.claim(n=SIZE, d=SIZE, A=matrix, x=lambda d: vector(d))
    def claim(A, x):
        return v.le(np.abs(A @ x).sum(), np.abs(A).sum(axis=axis).max() * np.abs(x).sum())

    return claim


@pair(1, 2)
def bellman_contracts(power):
    @v.claim(
        k=SIZE,
        n=SIZE,
        P=lambda k, n: v.matrices(k, n, 0, 1),
        r=lambda k: vector(k),
        V=vector,
        W=vector,
        gamma=UNIT,
    )
    def claim(P, r, V, W, gamma):
        P = P + (1 - P.sum(axis=1, keepdims=True)) / P.shape[1]
        v.assume((P >= 0).all())
        gap = np.max(r + gamma * P @ V) - np.max(r + gamma * P @ W)
        return v.le(abs(gap), gamma**power * np.max(np.abs(V - W)))

    return claim


@pair(1, 0.95)
def row_means_vary_less(c):
    @v.claim(n=SIZE, d=SIZE, A=matrix)
    def claim(A):
        return v.le(np.var(A.mean(axis=1)), c * np.var(A))

    return claim


@pair(0, 1)
def pairwise_distances(less):
    @v.claim(n=SIZE, d=SIZE, X=matrix)
    def claim(n, X):
        pairs = sum(np.sum((X[i] - X[j]) ** 2) for i in range(n) for j in range(n))
        return v.eq(pairs, 2 * (n - less) * np.sum((X - X.mean(axis=0)) ** 2))

    return claim


@pair(1, 0.95)
def cvar_is_below_its_dual(c):
    @v.claim(n=SIZE, x=vector, alpha=v.reals(0.01, 1), eta=REAL)
    def claim(x, alpha, eta):
        dual = eta + c * np.mean(np.maximum(x - eta, 0)) / alpha
        return v.le(dro.robust_loss(x, dro.CVaR(alpha)), dual)

    return claim


@pair(1, 0.9)
def cvar_by_the_deviation(c):
    @v.claim(n=SIZE, x=vector, alpha=v.reals(0.01, 1))
    def claim(x, alpha):
        bound = x.mean() + c * v.sqrt((1 - alpha) / alpha) * x.std()
        return v.le(dro.robust_loss(x, dro.CVaR(alpha)), bound)

    return claim


@pair(2, 1)
def chi_square_by_the_second_moment(c):
    @v.claim(n=SIZE, x=vector, rho=v.reals(0, 10))
    def claim(x, rho):
        bound = v.sqrt(1 + c * rho) * v.sqrt(np.mean(x**2))
        return v.le(dro.robust_loss(x, dro.ChiSquare(rho)), bound)

    return claim


@pair(1, 0.98)
def robust_loss_of_an_ensemble(c):
    @v.claim(m=SIZE, H=SIZE, P=weight_sets, L=lambda H, m: losses(H, m), w=lambda H: simplex(H))
    def claim(H, P, L, w):
        members = sum(w[h] * dro.robust_loss(L[h], P) for h in range(H))
        return v.le(dro.robust_loss(w @ L, P), c * members)

    return claim


@pair(2, 1)
def robust_minimiser_is_stable(c):
    @v.claim(
        m=SIZE, H=SIZE, P=weight_sets, L=lambda H, m: losses(H, m), M=lambda L: losses(*L.shape)
    )
    def claim(P, L, M):
        true = np.array([dro.robust_loss(row, P) for row in L])
        seen = np.array([dro.robust_loss(row, P) for row in M])
        return v.le(true[np.argmin(seen)] - true.min(), c * np.abs(L - M).max())

    return claim


# A first course on concentration and generalisation


@pair(2, 1)
def variance_by_two_copies(c):
    @v.claim(X=ANY_LAW)
    def claim(X):
        return v.eq(v.E(v.iid(X, 2), lambda s: (s[0] - s[1]) ** 2), c * variance(X))

    return claim


@pair(1, 2)
def cantelli(c):
    @v.claim(X=ANY_LAW, t=POSITIVE)
    def claim(X, t):
        v.assume(t > 0)
        mu, var = v.E(X), variance(X)
        return v.le(v.Pr(X, lambda x: x >= mu + t), var / (var + c * t**2))

    return claim


@pair(2, 1)
def paley_zygmund(power):
    @v.claim(Z=v.laws(0, inf), theta=UNIT)
    def claim(Z, theta):
        mean, second = v.E(Z), v.E(Z, lambda z: z**2)
        v.assume(second > 0)
        bound = (1 - theta) ** power * mean**2 / second
        return v.ge(v.Pr(Z, lambda z: z > theta * mean), bound)

    return claim


@pair(4, 4.2)
def popoviciu(c):
    @v.claim(a=REAL, b=lambda a: v.reals(a, inf), X=lambda a, b: v.laws(a, b))
    def claim(a, b, X):
        return v.le(v.E(X, lambda x: x * x) - v.E(X) ** 2, (b - a) ** 2 / c)

    return claim


@pair(0, 0.1)
def reverse_markov(more):
    @v.claim(Z=v.laws(0, 1), a=UNIT)
    def claim(Z, a):
        v.assume(0 < a < 1)
        return v.ge(v.Pr(Z, lambda z: z > 1 - a), (v.E(Z) - (1 - a)) / a + more * a)

    return claim


@pair(2, 4)
def hoeffding_for_a_sum_on_a_range(c):
    @v.claim(a=REAL, b=lambda a: v.reals(a, inf), X=lambda a, b: v.laws(a, b), n=SIZE, t=POSITIVE)
    def claim(a, b, X, n, t):
        v.assume(a < b)
        chance = v.Pr(v.iid(X, n), lambda s: abs(sum(s) - n * v.E(X)) >= t)
        return v.le(chance, 2 * v.exp(-c * t**2 / (n * (b - a) ** 2)))

    return claim


@pair(2, 8)
def polling(c):
    @v.claim(p=UNIT, n=SIZE, eps=UNIT, delta=UNIT)
    def claim(p, n, eps, delta):
        v.assume(eps > 0 and delta > 0)
        v.assume(n >= v.log(2 / delta) / (c * eps**2))
        votes = v.iid(v.law([0, 1], [1 - p, p]), n)
        return v.ge(v.Pr(votes, lambda s: p - eps <= np.mean(s) <= p + eps), 1 - delta)

    return claim


@pair(2, 8)
def finite_class_with_confidence(c):
    @v.claim(H=SIZE, k=SIZE, L=losses, p=simplex, n=SIZE, delta=UNIT)
    def claim(H, k, L, p, n, delta):
        v.assume(delta > 0)
        eps = v.sqrt((v.log(H) + v.log(2 / delta)) / (c * n))

        def is_representative(s):
            return all(abs(L[h, s].mean() - L[h] @ p) <= eps for h in range(H))

        return v.ge(v.Pr(v.iid(v.law(range(k), p), n), is_representative), 1 - delta)

    return claim


@pair(1, 2)
def realisable_class(c):
    @v.claim(H=SIZE, k=SIZE, L=losses, p=simplex, n=SIZE, eps=UNIT)
    def claim(H, k, L, p, n, eps):
        def is_misleading(s):
            return np.any((L[:, s].sum(axis=1) == 0) & (L @ p > eps))

        return v.le(v.Pr(v.iid(v.law(range(k), p), n), is_misleading), H * v.exp(-c * n * eps))

    return claim


@pair(2, 0.5)
def sub_gaussian_mean_with_confidence(c):
    @v.claim(X=ANY_LAW, sigma=POSITIVE, n=SIZE, delta=UNIT)
    def claim(X, sigma, n, delta):
        v.assume(delta > 0)
        assume_sub_gaussian(X, sigma)
        width = sigma * v.sqrt(c * v.log(2 / delta) / n)
        return v.le(v.Pr(v.iid(X, n), lambda s: abs(s.mean() - v.E(X)) > width), delta)

    return claim


@pair(2, 0.25)
def sub_gaussian_maximum(c):
    @v.claim(X=ANY_LAW, sigma=POSITIVE, n=SIZE)
    def claim(X, sigma, n):
        assume_sub_gaussian(X, sigma)
        return v.le(v.E(v.iid(X, n), max), v.E(X) + sigma * v.sqrt(c * v.log(n)))

    return claim


@pair(1, 0)
def mean_without_replacement(less):
    @v.claim(N=v.integers(2, inf), n=lambda N: v.integers(1, N), x=lambda N: vector(N))
    def claim(N, n, x):
        error = v.E(v.subsets(N, n), lambda batch: (x[batch].mean() - x.mean()) ** 2)
        return v.eq(error, x.var() / n * (N - n) / (N - less))

    return claim


@pair(1, 2)
def importance_sampling(power):
    @v.claim(k=SIZE, p=simplex, q=simplex, f=lambda k: v.vectors(k, -1, 1), n=SIZE)
    def claim(k, p, q, f, n):
        v.assume((q > 0).all())
        w = p / q
        error = v.E(v.iid(v.law(range(k), q), n), lambda s: (np.mean(w[s] * f[s]) - p @ f) ** 2)
        return v.le(error, np.sum(p**2 / q) / n**power)

    return claim


@pair(2, 1)
def bias_and_variance_of_shrinkage(power):
    @v.claim(X=ANY_LAW, n=SIZE, a=UNIT)
    def claim(X, n, a):
        mu = v.E(X)
        risk = v.E(v.iid(X, n), lambda s: (a * np.mean(s) - mu) ** 2)
        return v.eq(risk, a**power * variance(X) / n + (1 - a) ** 2 * mu**2)

    return claim


@pair(2, 2.1)
def error_of_a_bounded_mean(c):
    @v.claim(X=v.laws(0, 1), n=SIZE)
    def claim(X, n):
        return v.le(v.E(v.iid(X, n), lambda s: abs(s.mean() - v.E(X))), 1 / (c * v.sqrt(n)))

    return claim


@pair(1, 0.9)
def empirical_distribution_in_l1(c):
    @v.claim(k=SIZE, p=simplex, n=SIZE)
    def claim(k, p, n):
        def distance(s):
            return sum(abs(np.mean(s == j) - p[j]) for j in range(k))

        return v.le(v.E(v.iid(v.law(range(k), p), n), distance), c * v.sqrt((k - 1) / n))

    return claim


@pair(1, 0.95)
def training_error_is_optimistic(c):
    @v.claim(H=SIZE, k=SIZE, L=losses, p=simplex, n=SIZE)
    def claim(k, L, p, n):
        least = v.E(v.iid(v.law(range(k), p), n), lambda s: L[:, s].mean(axis=1).min())
        return v.le(least, c * (L @ p).min())

    return claim


@pair(abs, lambda a: a)
def rademacher_of_an_affine_image(scale):
    @v.claim(H=SIZE, n=SIZE, A=lambda H, n: matrix(H, n), b=vector, a=REAL)
    def claim(A, b, a):
        return v.eq(rademacher(a * A + b), scale(a) * rademacher(A))

    return claim


@pair(2, 1)
def rademacher_of_the_l1_ball(c):
    @v.claim(n=SIZE, d=SIZE, X=lambda n, d: v.matrices(n, d, -1, 1))
    def claim(n, d, X):
        complexity = v.E(v.signs(n), lambda e: np.linalg.norm(e @ X, np.inf)) / n
        return v.le(complexity, v.sqrt(2 * v.log(c * d) / n))

    return claim


@pair(3, 2.5)
def khintchine_for_the_fourth_moment(c):
    @v.claim(n=SIZE, a=vector)
    def claim(n, a):
        return v.le(v.E(v.signs(n), lambda e: np.dot(a, e) ** 4), c * np.dot(a, a) ** 2)

    return claim


# Held back: several sizes


@pair(1, 0.98)
def bilinear_form_by_its_largest_entry(c):
    @v.claim(n=SIZE, d=SIZE, A=matrix, x=vector, y=lambda d: vector(d))
    def claim(A, x, y):
        return v.le(abs(x @ A @ y), c * abs(A).max() * abs(x).sum() * abs(y).sum())

    return claim


@pair(1, 0.98)
def norm_of_the_mean_row(c):
    @v.claim(n=SIZE, d=SIZE, G=matrix)
    def claim(G):
        return v.le(np.linalg.norm(G.mean(axis=0)), c * np.linalg.norm(G, axis=1).mean())

    return claim


@pair(1, 0.98)
def mixed_strategies_are_weakly_dual(c):
    @v.claim(H=SIZE, k=SIZE, A=losses, p=lambda H: simplex(H), q=simplex)
    def claim(A, p, q):
        return v.le(min(p @ A), c * max(A @ q))

    return claim


@pair(1, 0.9)
def cvar_at_two_levels(c):
    @v.claim(
        n=SIZE, x=lambda n: v.vectors(n, 0, inf), a=v.reals(0.01, 1), b=lambda a: v.reals(a, 1)
    )
    def claim(x, a, b):
        return v.le(a * dro.robust_loss(x, dro.CVaR(a)), c * b * dro.robust_loss(x, dro.CVaR(b)))

    return claim


@pair(2, 2.2)
def chi_square_of_bounded_losses(c):
    @v.claim(n=SIZE, x=lambda n: v.vectors(n, 0, 1), rho=v.reals(0, 10))
    def claim(x, rho):
        return v.le(dro.robust_loss(x, dro.ChiSquare(rho)) - np.mean(x), v.sqrt(rho / c))

    return claim


# Held back: a first course


@pair(1, 0)
def sample_variance_is_unbiased(ddof):
    @v.claim(X=ANY_LAW, n=v.integers(2, inf))
    def claim(X, n):
        return v.eq(v.E(v.iid(X, n), lambda s: np.var(s, ddof=ddof)), variance(X))

    return claim


@pair(1, 0.9)
def chance_of_zero(c):
    @v.claim(X=v.laws(0, inf))
    def claim(X):
        second = v.E(X, lambda x: x**2)
        v.assume(second > 0)
        return v.le(v.Pr(X, lambda x: x == 0), c * variance(X) / second)

    return claim


@pair(1, 2)
def lower_cantelli_for_a_mean(c):
    @v.claim(X=ANY_LAW, n=SIZE, t=POSITIVE)
    def claim(X, n, t):
        v.assume(t > 0)
        chance = v.Pr(v.iid(X, n), lambda s: v.E(X) - s.mean() >= t)
        return v.le(chance, variance(X) / (variance(X) + c * n * t**2))

    return claim


@pair(1, 0.9)
def covariance_by_the_deviations(c):
    @v.claim(k=SIZE, p=simplex, x=lambda k: vector(k), y=lambda k: vector(k))
    def claim(k, p, x, y):
        def cov(f, g):
            J = v.law(range(k), p)
            return v.E(J, lambda j: f[j] * g[j]) - v.E(J, lambda j: f[j]) * v.E(J, lambda j: g[j])

        return v.le(cov(x, y) ** 2, c * cov(x, x) * cov(y, y))

    return claim


@pair(2, 0.5)
def weighted_signs_on_both_sides(c):
    @v.claim(n=SIZE, a=vector, u=POSITIVE)
    def claim(n, a, u):
        chance = v.Pr(v.signs(n), lambda e: abs(a @ e) > u * np.linalg.norm(a))
        return v.le(chance, 2 * v.exp(-(u**2) / c))

    return claim


@pair(1, 0.2)
def tail_of_a_sub_gaussian_maximum(c):
    @v.claim(X=ANY_LAW, sigma=POSITIVE, n=SIZE, t=POSITIVE)
    def claim(X, sigma, n, t):
        assume_sub_gaussian(X, sigma)
        chance = v.Pr(v.iid(X, n), lambda s: s.max() - v.E(X) >= t)
        return v.le(chance, n * v.exp(-(t**2) / (2 * c * sigma**2)))

    return claim


@pair(2, 0.25)
def excess_risk_of_the_minimiser(c):
    @v.claim(H=SIZE, k=SIZE, L=losses, p=simplex, n=SIZE, eps=POSITIVE)
    def claim(H, k, L, p, n, eps):
        risk = L @ p

        def is_bad(s):
            return risk[np.argmin(np.mean(L[:, s], axis=1))] > min(risk) + eps

        chance = v.Pr(v.iid(v.law(range(k), p), n), is_bad)
        return v.le(chance, 2 * H * v.exp(-n * eps**2 / c))

    return claim


@pair(1, 0.9)
def rademacher_of_a_sum_of_classes(c):
    @v.claim(H=SIZE, n=SIZE, A=lambda H, n: matrix(H, n), B=lambda H, n: matrix(H, n))
    def claim(A, B):
        return v.le(rademacher(A - B), c * (rademacher(A) + rademacher(B)))

    return claim


@pair(1, 2)
def missing_mass(c):
    @v.claim(k=SIZE, p=simplex, n=SIZE)
    def claim(k, p, n):
        def unseen(s):
            return sum(p[j] * np.all(s != j) for j in range(k))

        return v.le(v.E(v.iid(v.law(range(k), p), n), unseen), k / (c**2 * np.e * n))

    return claim


@pair(1, 2)
def second_moment_of_a_batch_gradient(power):
    @v.claim(N=SIZE, d=SIZE, G=lambda N, d: matrix(N, d), b=SIZE)
    def claim(N, G, b):
        batches = v.iid(v.law(range(N)), b)
        moment = v.E(batches, lambda s: np.linalg.norm(G[s].mean(axis=0)) ** 2)
        noise = (G**2).sum(axis=1).mean()
        return v.le(moment, np.linalg.norm(G.mean(axis=0)) ** 2 + noise / b**power)

    return claim
