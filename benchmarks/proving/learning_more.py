"""More statements from learning theory, each with a near miss."""

import math

import numpy as np
from learning import ONE, SCALAR, SIZE, TWO, any_, law, nonnegative, norm, signed, unit
from pairs import pair

from drotheory import verify as v


@pair(1, 0.99)
def cantelli(c):
    return v.claim(**ONE, t=v.reals(0.1, 10))(
        lambda x, t: v.le(np.mean(x - x.mean() >= t), c * x.var() / (x.var() + t * t))
    )


@pair(1, 0.99)
def chernoff(c):
    return v.claim(n=SIZE, x=signed, t=v.reals(-1, 1), s=v.reals(0, 5))(
        lambda x, t, s: v.le(np.mean(x >= t), c * np.exp(s * (x - t)).mean())
    )


@pair(1, 0.99)
def errors_by_hinge(c):
    return v.claim(**ONE)(lambda x: v.le(np.mean(x <= 0), c * np.maximum(0, 1 - x).mean()))


@pair(1, 0.99)
def errors_by_ramp(c):
    return v.claim(**ONE, margin=v.reals(0.01, 1))(
        lambda x, margin: v.le(np.sum(x <= 0), c * np.clip(1 - x / margin, 0, 1).sum())
    )


@pair(1, 1.01)
def reverse_markov(c):
    return v.claim(n=SIZE, x=unit, t=v.reals(0, 0.9))(
        lambda x, t: v.ge(np.mean(x > t), c * (x.mean() - t) / (1 - t))
    )


@pair(1, 0.99)
def variance_by_any_centre(c):
    return v.claim(n=SIZE, p=law, x=any_, t=SCALAR)(
        lambda p, x, t: v.le(p @ (x - p @ x) ** 2, c * (p @ (x - t) ** 2))
    )


@pair(1, 0.99)
def chapman_robbins(c):
    @v.claim(n=SIZE, p=law, q=law, x=any_)
    def claim(p, q, x):
        v.assume(np.all(q > 0))
        variance = q @ x**2 - (q @ x) ** 2
        return v.le((p @ x - q @ x) ** 2, c * variance * np.sum((p - q) ** 2 / q))

    return claim


@pair(1, 0.99)
def hellinger_by_kl(c):
    @v.claim(n=SIZE, p=law, q=law)
    def claim(p, q):
        v.assume(min(p) > 0 and min(q) > 0)
        return v.le(np.sum((np.sqrt(p) - np.sqrt(q)) ** 2) + 1 - c, np.sum(p * np.log(p / q)))

    return claim


@pair(1, 0.99)
def le_cam(c):
    return v.claim(n=SIZE, p=law, q=law)(
        lambda p, q: v.le(
            np.sqrt(p * q).sum() ** 2, c * np.minimum(p, q).sum() * np.maximum(p, q).sum()
        )
    )


@pair(0, 0.01)
def entropy_by_collision(c):
    @v.claim(n=SIZE, p=law)
    def claim(p):
        v.assume(np.all(p > 0))
        return v.ge(-(p @ np.log(p)), c - np.log(p @ p))

    return claim


@pair(0.5, 0.49)
def one_step_of_hedge(c):
    return v.claim(n=SIZE, p=law, x=unit, eta=v.reals(0, 1))(
        lambda p, x, eta: v.le(p @ np.exp(-eta * x), 1 - eta * (p @ x) + c * eta**2 * (p @ x**2))
    )


@pair(1, 0.99)
def log_sum_exp_is_lipschitz(c):
    return v.claim(n=SIZE, x=signed, y=signed)(
        lambda x, y: v.le(np.log(np.exp(x).sum()) - np.log(np.exp(y).sum()), c * max(abs(x - y)))
    )


@pair(1, 0.99)
def fenchel_young(c):
    return v.claim(**TWO, eta=v.reals(0.01, 100))(
        lambda x, y, eta: v.le(x @ y, c * (x @ x / (2 * eta) + eta * (y @ y) / 2))
    )


@pair(1, 0.99)
def relaxed_triangle(c):
    return v.claim(**TWO, a=v.reals(0.01, 100))(
        lambda x, y, a: v.le(norm(x + y) ** 2, c * ((1 + a) * (x @ x) + (1 + 1 / a) * (y @ y)))
    )


@pair(2, 2.01)
def three_points(c):
    return v.claim(**TWO, z=any_)(
        lambda x, y, z: v.eq(
            c * (x - y) @ (z - y), norm(x - y) ** 2 + norm(z - y) ** 2 - norm(x - z) ** 2
        )
    )


@pair(1, 0.99)
def projection_on_a_box(c):
    return v.claim(n=SIZE, x=any_, u=signed)(
        lambda x, u: v.le(norm(np.clip(x, -1, 1) - u), c * norm(x - u))
    )


@pair(1, 0.99)
def sign_compression(c):
    return v.claim(**ONE)(
        lambda n, x: v.le(norm(abs(x).mean() * np.sign(x)) ** 2, c * norm(x, 1) ** 2 / n)
    )


@pair(1, 1.01)
def cocoercivity(c):
    return v.claim(n=SIZE, x=any_, h=lambda n: v.vectors(n, 0, 4))(
        lambda x, h: v.ge((h * x) @ x, c * norm(h * x) ** 2 / 4)
    )


@pair(4, 4.1)
def bias_of_ridge(c):
    return v.claim(n=SIZE, s=nonnegative, w=any_, lam=v.reals(0.01, 10))(
        lambda s, w, lam: v.le(np.sum(lam**2 * s * w**2 / (s + lam) ** 2), lam * (w @ w) / c)
    )


@pair(1, 0.99)
def effective_dimension(c):
    return v.claim(n=SIZE, s=nonnegative, lam=v.reals(0.01, 10))(
        lambda n, s, lam: v.le(np.sum(s / (s + lam)), c * min(n, s.sum() / lam))
    )


@pair(1, 0.99)
def log_determinant_by_trace(c):
    return v.claim(n=SIZE, s=nonnegative)(
        lambda n, s: v.le(np.log1p(s).sum(), c * n * np.log1p(s.mean()))
    )


@pair(1, 0.99)
def replacing_one_example(c):
    return v.claim(n=SIZE, x=unit, z=v.reals(0, 1))(
        lambda n, x, z: v.le(abs(x.mean() - (x.sum() - x[0] + z) / n), c / n)
    )


@pair(1, 0.99)
def adaboost(c):
    return v.claim(n=SIZE, edge=lambda n: v.vectors(n, 0, 0.5))(
        lambda edge: v.le(np.prod(1 - 4 * edge**2), c * np.exp(-4 * edge @ edge))
    )


@pair(1, 0.99)
def linear_rate_with_noise(c):
    @v.claim(T=SIZE, rho=v.reals(0.01, 0.99), noise=v.reals(0, 1), first=v.reals(0, 10))
    def claim(T, rho, noise, first):
        error = first
        for t in range(1, T + 1):
            error = rho * error + noise
            v.invariant(v.le(error, c * rho**t * first + noise / (1 - rho)))
        return v.le(error, c * rho**T * first + noise / (1 - rho))

    return claim


@pair(1, 1.01)
def adam_bias_correction(c):
    return v.claim(T=SIZE, beta=v.reals(0.1, 0.999))(
        lambda T, beta: v.eq(
            (1 - beta) * sum(beta ** (T - t) for t in range(1, T + 1)), c * (1 - beta**T)
        )
    )


@pair(2, 1.9)
def nesterov_weights(c):
    @v.claim(T=SIZE)
    def claim(T):
        a = 1
        for t in range(1, T + 1):
            a = (1 + math.sqrt(1 + 4 * a * a)) / 2
            v.invariant(v.ge(a, (t + 2) / c))
        return v.ge(a, (T + 2) / c)

    return claim


@pair(2, 1.3)
def frank_wolfe(c):
    @v.claim(T=SIZE, curvature=v.reals(0.1, 10))
    def claim(T, curvature):
        gap = curvature / 2
        for t in range(1, T + 1):
            step = 2 / (t + 2)
            gap = (1 - step) * gap + step**2 * curvature / 2
            v.invariant(v.le(gap, c * curvature / (t + 3)))
        return v.le(gap, c * curvature / (T + 3))

    return claim


@pair(1.5, 1.4)
def sum_of_cube_roots(c):
    return v.claim(T=SIZE)(
        lambda T: v.le(sum(t ** (-1 / 3) for t in range(1, T + 1)), c * T ** (2 / 3))
    )


@pair(2, 2.1)
def catoni_influence(c):
    return v.claim(x=SCALAR)(lambda x: v.le(-v.log(1 - x + x * x / c), v.log(1 + x + x * x / c)))


@pair(2, 1.9)
def kl_lower_tail(c):
    return v.claim(d=v.reals(0, 0.999))(lambda d: v.ge((1 - d) * v.log(1 - d) + d, d * d / c))


@pair(2, 2.1)
def sub_gamma(c):
    return v.claim(u=v.reals(0, 0.99))(lambda u: v.le(-v.log(1 - u) - u, u * u / (c * (1 - u))))
