"""Statements with several unbounded sizes, or a supremum over weights, each with a near miss."""

from math import inf

import numpy as np
from pairs import pair

import drotheory as dro
from drotheory import verify as v

SIZE = v.integers(1, inf)
norm = np.linalg.norm


def weight_sets(m):
    from drotheory.claims import weight_sets

    return weight_sets(m)


def matrix(n, d):
    return v.matrices(n, d, -inf, inf)


def row(d):
    return v.vectors(d, -inf, inf)


def column(n):
    return v.vectors(n, -inf, inf)


def losses(m):
    return v.vectors(m, -inf, inf)


def law(n):
    return v.vectors(n, 0, 1, total=1)


DATA = {"n": SIZE, "d": SIZE, "X": matrix}
#: The loss of each of H hypotheses on each of m examples.
TABLE = {"H": SIZE, "m": SIZE, "L": lambda H, m: v.matrices(H, m, 0, 1)}


@pair(2, 2.02)
def variance_by_pairs(c):
    @v.claim(n=SIZE, x=column)
    def statement(n, x):
        return v.eq(((x[:, None] - x[None, :]) ** 2).sum() / n**2, c * np.var(x))

    return statement


@pair(1, 0.99)
def outer_product_norm(c):
    @v.claim(n=SIZE, d=SIZE, x=column, y=row)
    def statement(x, y):
        return v.le((np.outer(x, y) ** 2).sum(), c * (x @ x) * (y @ y))

    return statement


@pair(1, 0.99)
def frobenius_bounds_the_operator(c):
    @v.claim(**DATA, w=row)
    def statement(X, w):
        return v.le(((X @ w) ** 2).sum(), c * (X**2).sum() * (w @ w))

    return statement


@pair(1, 0.99)
def frobenius_is_submultiplicative(c):
    @v.claim(**DATA, k=SIZE, W=lambda d, k: v.matrices(d, k, -inf, inf))
    def statement(X, W):
        return v.le(((X @ W) ** 2).sum(), c * (X**2).sum() * (W**2).sum())

    return statement


@pair(1, 1.01)
def trace_is_cyclic(c):
    @v.claim(**DATA, Y=lambda d, n: v.matrices(d, n, -inf, inf))
    def statement(X, Y):
        return v.eq(np.trace(X @ Y), c * np.trace(Y @ X))

    return statement


@pair(0, 0.01)
def gram_matrix_is_positive(c):
    @v.claim(**DATA, a=column)
    def statement(X, a):
        return v.ge(a @ (X @ X.T) @ a, c * (a @ a))

    return statement


@pair(1, 0.99)
def bias_and_variance(c):
    @v.claim(**DATA, y=row)
    def statement(X, y):
        centre = X.mean(axis=0)
        spread = ((X - centre) ** 2).sum(axis=1).mean()
        return v.eq(((X - y) ** 2).sum(axis=1).mean(), ((centre - y) ** 2).sum() + c * spread)

    return statement


@pair(1, 0.99)
def mean_gradient_is_shorter(c):
    @v.claim(**DATA)
    def statement(X):
        return v.le((X.mean(axis=0) ** 2).sum(), c * (X**2).sum(axis=1).mean())

    return statement


@pair(1, 0.99)
def l1_predictor_is_bounded(c):
    @v.claim(**DATA, w=row)
    def statement(X, w):
        return v.le(abs(X @ w).max(), c * abs(X).max() * abs(w).sum())

    return statement


@pair(1, 0.99)
def row_sums_bound_the_operator(c):
    @v.claim(**DATA, w=row)
    def statement(X, w):
        return v.le(abs(X @ w).max(), c * abs(X).sum(axis=1).max() * abs(w).max())

    return statement


@pair(1, 0.99)
def weak_duality(c):
    return v.claim(**TABLE)(lambda L: v.le(L.min(axis=0).max(), c * L.max(axis=1).min()))


@pair(1, 0.99)
def best_fixed_against_best_each_time(c):
    return v.claim(**TABLE)(lambda L: v.le(L.min(axis=0).sum(), c * L.sum(axis=1).min()))


@pair(1, 0.99)
def mixing_hypotheses_does_not_help(c):
    @v.claim(**TABLE, p=lambda H: law(H), q=lambda m: law(m))
    def statement(L, p, q):
        return v.le((L @ q).min(), c * (p @ L @ q))

    return statement


@pair(2, 1.95)
def excess_risk_of_the_minimiser(c):
    @v.claim(**TABLE, risk=lambda H: v.vectors(H, 0, 1))
    def statement(L, risk):
        empirical = L.mean(axis=1)
        return v.le(risk[np.argmin(empirical)] - risk.min(), c * abs(empirical - risk).max())

    return statement


@pair(1, 0.99)
def one_example_moves_the_deviation_little(c):
    @v.claim(**TABLE, risk=lambda H: v.vectors(H, 0, 1), z=lambda H: v.matrices(H, 2, 0, 1))
    def statement(m, L, risk, z):
        def deviation(last):
            return (risk - (L.sum(axis=1) + last) / (m + 1)).max()

        return v.le(deviation(z[:, 0]) - deviation(z[:, 1]), c / (m + 1))

    return statement


@pair(1, 0.99)
def rademacher_average_of_a_sum(c):
    def tables(H, m):
        return v.matrices(H, m, -1, 1)

    @v.claim(H=SIZE, m=SIZE, k=SIZE, F=tables, G=tables, S=lambda m, k: v.matrices(m, k, -1, 1))
    def statement(F, G, S):
        def average(A):
            return (A @ S).max(axis=0).mean()

        return v.le(average(F + G), c * average(F) + average(G))

    return statement


@pair(1, 0.99)
def bellman_operator_contracts(c):
    @v.claim(n=SIZE, d=SIZE, Q=matrix, R=matrix, p=law, gamma=v.reals(0, 1))
    def statement(Q, R, p, gamma):
        moved = gamma * (p @ Q.max(axis=1)) - gamma * (p @ R.max(axis=1))
        return v.le(abs(moved), c * gamma * abs(Q - R).max())

    return statement


@pair(1, 0.99)
def worst_group_of_worst_attacks(c):
    @v.claim(g=SIZE, n=SIZE, d=SIZE, W=lambda g, n: v.matrices(g, n, 0, 1), X=matrix)
    def statement(W, X):
        return v.le((W @ X).max(), c * (W @ X.max(axis=1)).max())

    return statement


@pair(1, 0.99)
def nearest_centre_is_no_worse(c):
    @v.claim(n=SIZE, d=SIZE, x=column, centres=row)
    def statement(x, centres):
        cost = (x[:, None] - centres[None, :]) ** 2
        return v.le(cost.min(axis=1).mean(), c * (np.var(x) + (x.mean() - centres[0]) ** 2))

    return statement


@pair(1, 0.99)
def channel_contracts_total_variation(c):
    @v.claim(n=SIZE, d=SIZE, K=lambda n, d: v.matrices(n, d, 0, 1), p=law, q=law)
    def statement(K, p, q):
        return v.le(abs(p @ K - q @ K).sum(), c * K.sum(axis=1).max() * abs(p - q).sum())

    return statement


@pair(1, 0.99)
def robust_loss_is_subadditive(c):
    @v.claim(m=v.integers(2, inf), P=weight_sets, a=losses, b=losses)
    def statement(P, a, b):
        return v.le(dro.robust_loss(a + b, P), c * dro.robust_loss(a, P) + dro.robust_loss(b, P))

    return statement


@pair(1, 0.99)
def robust_loss_is_lipschitz(c):
    @v.claim(m=v.integers(2, inf), P=weight_sets, a=losses, b=losses)
    def statement(P, a, b):
        return v.le(abs(dro.robust_loss(a, P) - dro.robust_loss(b, P)), c * abs(a - b).max())

    return statement


@pair(2, 1.95)
def excess_risk_of_the_robust_minimiser(c):
    @v.claim(
        H=SIZE,
        m=v.integers(2, inf),
        P=weight_sets,
        L=lambda H, m: v.matrices(H, m, 0, 1),
        M=lambda H, m: v.matrices(H, m, 0, 1),
    )
    def statement(P, L, M):
        seen, true = dro.robust_loss(L, P), dro.robust_loss(M, P)
        return v.le(true[np.argmin(seen)] - true.min(), c * abs(L - M).max())

    return statement


@pair(1, 1.01)
def cvar_is_at_least_the_mean(c):
    @v.claim(m=SIZE, x=losses, alpha=v.reals(0.01, 1))
    def statement(x, alpha):
        return v.ge(dro.robust_loss(x, dro.CVaR(alpha)), c * x.mean())

    return statement


@pair(1, 0.99)
def cvar_by_any_threshold(c):
    @v.claim(m=SIZE, x=losses, alpha=v.reals(0.01, 1), eta=v.reals(-inf, inf))
    def statement(x, alpha, eta):
        dual = eta + c * np.maximum(x - eta, 0).mean() / alpha
        return v.le(dro.robust_loss(x, dro.CVaR(alpha)), dual)

    return statement


@pair(2, 1.95)
def chi_square_by_the_variance(c):
    @v.claim(m=SIZE, x=losses, rho=v.reals(0, 10))
    def statement(x, rho):
        return v.le(dro.robust_loss(x, dro.ChiSquare(rho)), x.mean() + v.sqrt(c * rho * np.var(x)))

    return statement


@pair(1, 0.99)
def chi_square_of_an_ensemble(c):
    @v.claim(**TABLE, rho=v.reals(0, 10))
    def statement(L, rho):
        ball = dro.ChiSquare(rho)
        each = dro.robust_loss(L, ball, axis=1)
        return v.le(dro.robust_loss(L.mean(axis=0), ball), c * each.mean())

    return statement


@pair(1, 0.99)
def bilinear_form_by_the_largest_entry(c):
    @v.claim(**DATA, a=column, w=row)
    def statement(X, a, w):
        return v.le(abs(a @ X @ w), c * abs(X).max() * abs(a).sum() * abs(w).sum())

    return statement


@pair(1, 0.99)
def total_variance_by_rows(c):
    @v.claim(**DATA)
    def statement(X):
        return v.eq(np.var(X), np.var(X, axis=1).mean() + c * np.var(X.mean(axis=1)))

    return statement


@pair(2, 1.98)
def distance_to_a_rank_one_matrix(c):
    @v.claim(**DATA, a=column, w=row)
    def statement(X, a, w):
        expanded = (X**2).sum() - c * (a @ X @ w) + (a @ a) * (w @ w)
        return v.eq(((X - np.outer(a, w)) ** 2).sum(), expanded)

    return statement


@pair(1, 0.99)
def trace_of_a_square(c):
    @v.claim(n=SIZE, A=lambda n: v.matrices(n, n, -inf, inf))
    def statement(A):
        return v.le(np.trace(A @ A), c * (A**2).sum())

    return statement


@pair(1, 0.99)
def product_laws_are_close(c):
    @v.claim(n=SIZE, d=SIZE, p=law, q=law, r=lambda d: law(d), s=lambda d: law(d))
    def statement(p, q, r, s):
        joint = abs(np.outer(p, r) - np.outer(q, s)).sum()
        return v.le(joint, abs(p - q).sum() + c * abs(r - s).sum())

    return statement


@pair(2, 1.95)
def greedy_policy_loses_little(c):
    @v.claim(n=SIZE, d=SIZE, Q=matrix, R=matrix, p=law)
    def statement(n, Q, R, p):
        lost = sum(p[i] * (Q[i].max() - Q[i, np.argmax(R[i])]) for i in range(n))
        return v.le(lost, c * (p @ abs(Q - R).max(axis=1)))

    return statement


@pair(1, 0.99)
def max_pooling_does_not_expand(c):
    @v.claim(**DATA, Y=matrix)
    def statement(X, Y):
        return v.le(((X.max(axis=1) - Y.max(axis=1)) ** 2).sum(), c * ((X - Y) ** 2).sum())

    return statement


@pair(2, 1.95)
def medoid_is_nearly_the_mean(c):
    @v.claim(**DATA)
    def statement(X):
        costs = ((X[:, None, :] - X[None, :, :]) ** 2).sum(axis=2).mean(axis=1)
        return v.le(costs[np.argmin(costs)], c * np.var(X, axis=0).sum())

    return statement


@pair(1, 0.99)
def hinge_loss_of_an_attack(c):
    @v.claim(**DATA, D=lambda n, d: v.matrices(n, d, -1, 1), w=row)
    def statement(X, D, w):
        attacked = np.maximum(1 - (X + D) @ w, 0).mean()
        return v.le(attacked, np.maximum(1 - X @ w + c * abs(w).sum(), 0).mean())

    return statement


@pair(1, 0.99)
def cvar_of_a_mixture(c):
    @v.claim(**TABLE, p=lambda H: law(H), alpha=v.reals(0.01, 1))
    def statement(L, p, alpha):
        tail = dro.CVaR(alpha)
        return v.le(dro.robust_loss(p @ L, tail), c * (p @ dro.robust_loss(L, tail, axis=1)))

    return statement


@pair(1, 0.99)
def cvar_minimiser_against_the_mean(c):
    @v.claim(**TABLE, alpha=v.reals(0.01, 1))
    def statement(L, alpha):
        chosen = np.argmin(dro.robust_loss(L, dro.CVaR(alpha), axis=1))
        return v.le(L[chosen].mean(), c * L.mean(axis=1).min() / alpha)

    return statement


@pair(2, 1.9)
def chi_square_moves_with_the_mean_square(c):
    @v.claim(m=SIZE, a=losses, b=losses, rho=v.reals(0, 10))
    def statement(a, b, rho):
        ball = dro.ChiSquare(rho)
        moved = dro.robust_loss(a, ball) - dro.robust_loss(b, ball)
        return v.le(moved, v.sqrt((1 + c * rho) * ((a - b) ** 2).mean()))

    return statement


@pair(1, 0.99)
def robust_loss_of_the_best_each_time(c):
    @v.claim(H=SIZE, m=v.integers(2, inf), P=weight_sets, L=lambda H, m: v.matrices(H, m, 0, 1))
    def statement(P, L):
        return v.le(dro.robust_loss(L.min(axis=0), P), c * dro.robust_loss(L, P).min())

    return statement
