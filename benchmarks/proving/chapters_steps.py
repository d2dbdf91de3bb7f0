"""Statements of `chapters` again, with `v.step` and `v.use`. Each body calls the plain one."""

from dataclasses import replace

import chapters as plain
import numpy as np
from chapters import NONNEGATIVE, SIZE, average_rademacher, deviation, gaps, rademacher, sample

from drotheory import verify as v
from drotheory.claims.others import classics


def with_steps(body):
    """The pair of that name, with this body for its true statement."""
    pair = getattr(plain, body.__name__)
    domains = {name: getattr(d, "function", d) for name, d in pair.true.variables.items()}
    return replace(pair, true=v.claim(**domains)(body))


@v.claim(k=SIZE, a=NONNEGATIVE, b=NONNEGATIVE)
def powers_are_monotone(k, a, b):
    v.assume(a <= b)
    return v.le(a**k, b**k)


@with_steps
def markov_on_a_power(X, k, t):
    goal = plain.markov_on_a_power.true(X, k, t)
    mean = v.E(X)

    def pointwise(x):
        v.use(powers_are_monotone, k=k, a=t, b=abs(x - mean))
        return v.le(np.where(abs(x - mean) >= t, 1, 0) * t**k, abs(x - mean) ** k)

    v.step(v.forall(X, pointwise))
    v.step(v.le(plain.tail(X, t) * t**k, v.E(X, lambda x: abs(x - mean) ** k)))
    return goal


@with_steps
def tail_of_a_sum_of_sub_gaussians(n, k, masses, T, sigma, t):
    goal = plain.tail_of_a_sum_of_sub_gaussians.true(n, k, masses, T, sigma, t)
    S, proxy = sample(k, masses, n), sigma @ sigma
    for sign in (1, -1):
        given = {"n": n, "k": k, "masses": masses, "T": T, "sigma": sigma}
        v.use(plain.sum_of_sub_gaussians.true, **given, lam=sign * t / proxy)
        far = v.Pr(S, lambda s, sign=sign: sign * deviation(T, masses, s) >= t)
        v.step(v.le(far, v.exp(-(t**2) / (2 * proxy))))
    return goal


@with_steps
def near_its_mean_is_sub_gaussian(X, M, lam):
    goal = plain.near_its_mean_is_sub_gaussian.true(X, M, lam)
    v.step(v.forall(X, lambda x: [v.le(v.E(X) - M, x), v.le(x, v.E(X) + M)]))
    v.use(plain.bounded_is_sub_gaussian.true, a=v.E(X) - M, b=v.E(X) + M, X=X, lam=lam)
    return goal


@with_steps
def mcdiarmid(X, n, f, c, t):
    def moves_little(s, i):
        return v.forall(X, lambda x: v.le(f(plain.replaced(s, i, x)) - f(s), c[i]))

    goal = plain.mcdiarmid.true(X, n, f, c, t)
    places = v.integers(0, n - 1)
    v.step(v.forall(v.iid(X, n), lambda s: v.forall(places, lambda i: moves_little(s, i))))
    return goal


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


def at_confidence(H, k, masses, F, n, delta):
    t = v.sqrt((v.log(H) + v.log(2 / delta)) / (2 * n))
    v.step(v.eq(2 * H * v.exp(-2 * n * t**2), delta))
    v.use(all_are_near, H=H, k=k, masses=masses, F=F, n=n, t=t)
    return t


@with_steps
def finite_class(H, k, masses, F, n, delta):
    goal = plain.finite_class.true(H, k, masses, F, n, delta)
    at_confidence(H, k, masses, F, n, delta)
    return goal


@with_steps
def excess_risk_in_a_finite_class(H, k, masses, F, n, delta):
    def by_the_gaps(s):
        risk = F @ masses
        excess = risk[np.argmin(F[:, s].mean(axis=1))] - risk.min()
        return v.le(excess, 2 * abs(gaps(F, masses, s)).max())

    goal = plain.excess_risk_in_a_finite_class.true(H, k, masses, F, n, delta)
    t = at_confidence(H, k, masses, F, n, delta)
    v.step(v.eq(2 * t, v.sqrt(2 * (v.log(H) + v.log(2 / delta)) / n)))
    v.step(v.forall(sample(k, masses, n), by_the_gaps))
    return goal


@with_steps
def lipschitz_class(k, masses, F, n, N, C, r, t):
    def by_the_net(s):
        return v.le(abs(gaps(F, masses, s)), abs(gaps(C, masses, s)).max() + 2 * r)

    goal = plain.lipschitz_class.true(k, masses, F, n, N, C, r, t)
    v.use(all_are_near, H=N, k=k, masses=masses, F=C, n=n, t=t)
    v.step(v.forall(sample(k, masses, n), by_the_net))
    return goal


@with_steps
def error_of_discretisation(k, masses, here, there, n, kappa, eps):
    goal = plain.error_of_discretisation.true(k, masses, here, there, n, kappa, eps)
    S = sample(k, masses, n)
    v.step(v.le(abs(here @ masses - there @ masses), kappa * eps))
    v.step(v.forall(S, lambda s: v.le(abs(here[s].mean() - there[s].mean()), kappa * eps)))

    def triangle(s):
        a, b = here[s].mean() - here @ masses, there[s].mean() - there @ masses
        v.step(v.le(abs(a - b), 2 * kappa * eps))
        return v.le(abs(a), abs(b) + abs(a - b))

    v.step(v.forall(S, triangle))
    return goal


@with_steps
def symmetrisation(k, masses, F, n):
    S = sample(k, masses, n)
    ghost = v.E(S, lambda s: v.E(S, lambda z: (F[:, s] - F[:, z]).mean(axis=1).max()))
    v.step(v.le(v.E(S, lambda s: gaps(F, masses, s).max()), ghost))
    v.step(v.le(ghost, 2 * average_rademacher(S, F)))
    return plain.symmetrisation.true(k, masses, F, n)


def concentrates(S, f, n, delta):
    """McDiarmid's steps, for an f that each draw moves by at most 1/n."""
    mean, t = v.E(S, f), v.sqrt(v.log(2 / delta) / (2 * n))
    v.step(v.eq(v.exp(-2 * n * t**2), delta / 2))
    v.step(v.le(v.Pr(S, lambda s: f(s) - mean >= t), v.exp(-2 * n * t**2)))


@with_steps
def empirical_rademacher_bound(H, k, masses, F, n, delta):
    goal = plain.empirical_rademacher_bound.true(k, masses, F, n, delta)
    S = sample(k, masses, n)
    v.use(symmetrisation.true, H=H, k=k, masses=masses, F=F, n=n)
    concentrates(S, lambda s: gaps(F, masses, s).max(), n, delta)
    concentrates(S, lambda s: -rademacher(F[:, s]), n, delta)
    return goal


@with_steps
def generalisation_gap(H, k, masses, F, n, delta):
    goal = plain.generalisation_gap.true(k, masses, F, n, delta)
    S = sample(k, masses, n)
    v.use(classics.symmetrisation, H=H, k=k, masses=masses, loss=F, n=n)
    concentrates(S, lambda s: (-gaps(F, masses, s)).max(), n, delta)
    concentrates(S, lambda s: -rademacher(F[:, s]), n, delta)
    return goal


@with_steps
def generalisation_gap_by_the_average(H, k, masses, F, n, delta):
    goal = plain.generalisation_gap_by_the_average.true(k, masses, F, n, delta)
    v.use(classics.symmetrisation, H=H, k=k, masses=masses, loss=F, n=n)
    concentrates(sample(k, masses, n), lambda s: (-gaps(F, masses, s)).max(), n, delta)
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
