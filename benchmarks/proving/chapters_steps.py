"""Statements of `chapters` that need `v.step` and `v.use`. Each body calls the plain one."""

from dataclasses import replace

import chapters as plain
import numpy as np
from chapters import NONNEGATIVE, SIZE, gaps, rademacher, sample

from drotheory import verify as v
from drotheory.claims.others import classics


def with_steps(body):
    """The pair of that name, with this body for its true statement."""
    pair = getattr(plain, body.__name__)
    domains = {name: getattr(d, "function", d) for name, d in pair.true.variables.items()}
    return replace(pair, true=v.claim(**domains)(body))


@v.claim(**plain.LOSSES, t=NONNEGATIVE)
def all_are_near(H, k, masses, F, n, t):
    S = sample(k, masses, n)
    above = v.Pr(S, lambda s: gaps(F, masses, s).max() >= t)
    below = v.Pr(S, lambda s: (-gaps(F, masses, s)).max() >= t)
    v.step(v.le(above, H * v.exp(-2 * n * t**2)))
    v.step(v.le(below, H * v.exp(-2 * n * t**2)))
    near = v.Pr(S, lambda s: all(abs(gaps(F, masses, s)) <= t))
    v.step(v.ge(near, 1 - above - below))
    return v.ge(near, 1 - 2 * H * v.exp(-2 * n * t**2))


@with_steps
def lipschitz_class(k, masses, F, n, N, C, r, t):
    def by_the_net(s):
        return v.le(abs(gaps(F, masses, s)), abs(gaps(C, masses, s)).max() + 2 * r)

    goal = plain.lipschitz_class.true(k, masses, F, n, N, C, r, t)
    v.use(all_are_near, H=N, k=k, masses=masses, F=C, n=n, t=t)
    v.step(v.forall(sample(k, masses, n), by_the_net))
    return goal


@v.claim(n=SIZE, z=plain.row, sigma=lambda n: v.vectors(n, -1, 1), eps=NONNEGATIVE)
def short_vectors_correlate_little(n, z, sigma, eps):
    v.assume((z**2).mean() <= eps**2)
    return v.le(z @ sigma, n * eps)


@with_steps
def complexity_by_a_cover(H, N, n, A, C, eps):
    def by_the_nearest(sigma, h):
        j = np.argmin(((A[h] - C) ** 2).mean(axis=1))
        v.use(short_vectors_correlate_little, n=n, z=A[h] - C[j], sigma=sigma, eps=eps)
        return v.le(A[h] @ sigma, (C @ sigma).max() + n * eps)

    rows = v.integers(0, H - 1)
    goal = plain.complexity_by_a_cover.true(N, n, A, C, eps)
    v.use(classics.massart, H=N, n=n, A=C, r=v.sqrt(n))
    v.step(v.le(rademacher(C), v.sqrt(2 * v.log(N) / n)))
    v.step(v.forall(v.signs(n), lambda sigma: v.forall(rows, lambda h: by_the_nearest(sigma, h))))
    return goal
