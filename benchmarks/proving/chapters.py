"""Two chapters of lecture notes, restated in order with no hints, each statement with a typo.

The source is Tengyu Ma's notes for Stanford's CS229M, `tengyuma/cs229m_notes` on GitHub, under
`tex/collection`: `03concentration.tex` at 5b0763a, and `04-01-uniform.tex`, `04-02-uniform.tex`
and `04-03-uniform.tex` at a69e832, 2a4c659 and 2e29f44. The wording, code and typos are
model-written.

Every theorem, lemma, proposition, corollary and example is taken, and every remark that asserts
a bound of its own. Each conclusion counts once. A law has finite support and a class is finite:
row h of a table holds a function's values at the k atoms. Independent draws of different laws are
functions of draws from their product. A constant hidden in O(·) is given a value.
"""

from math import inf

import numpy as np
from pairs import pair

from drotheory import verify as v

NOT_STATED = {
    "a normal law meets the sub-Gaussian bound with equality": "v.E takes no continuous law",
    "the Gaussian Poincaré inequality": "no continuous law, with every smooth function of it",
    "Lipschitz functions of normal draws concentrate": "the same, with every Lipschitz function",
    "Dudley's theorem": "no integral, and no least size of a cover",
    "Dudley's theorem with a cutoff": "the same",
}
IN_PART = {
    "sub_gaussian_moments": "one direction of an equivalence",
    "grid_covers_the_ball": "no 'there is a set': the grid is named, and its count is a formula",
    "packing_of_the_ball": "no 'there is a set': it bounds a packing, and a maximal one covers",
    "lipschitz_class": "for a given net of N points, and not the rate that the least net gives",
}

SIZE, REAL, NONNEGATIVE, UNIT = (
    v.integers(1, inf),
    v.reals(-inf, inf),
    v.reals(0, inf),
    v.reals(0, 1),
)
ANY = v.laws(-inf, inf)
norm = np.linalg.norm


def row(n):
    return v.vectors(n, -inf, inf)


def point(p):
    return v.vectors(p, -inf, inf)


ATOMS = {"k": SIZE, "masses": lambda k: v.vectors(k, 0, 1, total=1)}
#: Variable i is `T[i, z]` at the i-th draw z.
INDEPENDENT = {"n": SIZE, **ATOMS, "T": lambda n, k: v.matrices(n, k, -inf, inf)}
FUNCTION = {"X": ANY, "n": SIZE, "f": lambda X, n: v.functions(v.iid(X, n))}
CLASS = {"H": SIZE, **ATOMS, "F": lambda H, k: v.matrices(H, k, -inf, inf), "n": SIZE}
LOSSES = {**CLASS, "F": lambda H, k: v.matrices(H, k, 0, 1)}


def sample(k, masses, n):
    return v.iid(v.law(range(k), masses), n)


def centred(X, f):
    mean = v.E(X)
    return v.E(X, lambda x: f(x - mean))


def mgf(X, lam):
    return centred(X, lambda x: v.exp(lam * x))


def tail(X, t):
    mean = v.E(X)
    return v.Pr(X, lambda x: abs(x - mean) >= t)


def sub_gaussian(X, sigma):
    return v.forall(REAL, lambda lam: v.le(mgf(X, lam), v.exp(sigma**2 * lam**2 / 2)))


def deviation(T, masses, s):
    """The sum of the independent variables, less its mean."""
    return sum(T[i, s[i]] - T[i] @ masses for i in range(len(T)))


def each_sub_gaussian(n, masses, T, sigma):
    def is_below(i, lam):
        return v.le(
            masses @ np.exp(lam * (T[i] - T[i] @ masses)), v.exp(sigma[i] ** 2 * lam**2 / 2)
        )

    return v.forall(v.integers(0, n - 1), lambda i: v.forall(REAL, lambda lam: is_below(i, lam)))


def replaced(s, i, x):
    return np.where(np.arange(len(s)) == i, x, s)


def bounded_differences(X, n, f, c):
    def moves_little(s, i):
        return v.forall(X, lambda x: v.le(abs(f(s) - f(replaced(s, i, x))), c[i]))

    places = v.integers(0, n - 1)
    return v.forall(v.iid(X, n), lambda s: v.forall(places, lambda i: moves_little(s, i)))


def rademacher(A):
    """The empirical complexity of the rows of A."""
    n = A.shape[1]
    return v.E(v.signs(n), lambda sigma: (A @ sigma).max() / n)


def average_rademacher(S, F):
    return v.E(S, lambda s: rademacher(F[:, s]))


def gaps(F, masses, s):
    """Each function's sample mean, less its mean."""
    return F[:, s].mean(axis=1) - F @ masses


# Concentration


@pair(2, 1)
def chebyshev(power):
    @v.claim(X=ANY, t=NONNEGATIVE)
    def statement(X, t):
        v.assume(t > 0)
        return v.le(tail(X, t), centred(X, lambda x: x**2) / t**power)

    return statement


@pair(2, 1)
def hoeffding(power):
    @v.claim(**INDEPENDENT, a=row, b=row, t=NONNEGATIVE)
    def statement(n, k, masses, T, a, b, t):
        v.assume((a[:, None] <= T).all())
        v.assume((b[:, None] >= T).all())
        spread = ((b - a) ** power).sum()
        v.assume(spread > 0)
        v.assume(t > 0)
        near = v.Pr(sample(k, masses, n), lambda s: abs(deviation(T, masses, s) / n) <= t)
        return v.ge(near, 1 - 2 * v.exp(-2 * n**2 * t**2 / spread))

    return statement


@pair(v.log, lambda n: 1)
def hoeffding_with_high_probability(log):
    @v.claim(**INDEPENDENT, a=row, b=row, c=NONNEGATIVE)
    def statement(n, k, masses, T, a, b, c):
        v.assume((a[:, None] <= T).all())
        v.assume((b[:, None] >= T).all())
        width = v.sqrt(((b - a) ** 2).sum()) / n * v.sqrt(c * log(n))
        near = v.Pr(sample(k, masses, n), lambda s: abs(deviation(T, masses, s) / n) <= width)
        return v.ge(near, 1 - 2 * v.exp(-2 * c * v.log(n)))

    return statement


@pair(2, 1)
def hoeffding_for_a_common_range(c):
    @v.claim(**INDEPENDENT, B=NONNEGATIVE)
    def statement(n, k, masses, T, B):
        v.assume((abs(T) <= B).all())
        width = c * B * v.sqrt(v.log(n) / n)
        near = v.Pr(sample(k, masses, n), lambda s: abs(deviation(T, masses, s) / n) <= width)
        return v.ge(near, 1 - 2 / n**2)

    return statement


@pair(v.sqrt, lambda p: 1)
def sub_gaussian_moments(growth):
    @v.claim(X=ANY, sigma=NONNEGATIVE, p=SIZE)
    def statement(X, sigma, p):
        v.assume(sub_gaussian(X, sigma))
        return v.le(centred(X, lambda x: abs(x) ** p), (2 * sigma * growth(p)) ** p)

    return statement


@pair(2, 1)
def sub_gaussian_tail(c):
    """The notes allow every real t. It fails far below 0, so here t ≥ 0, as in their proof."""

    @v.claim(X=ANY, sigma=NONNEGATIVE, t=NONNEGATIVE)
    def statement(X, sigma, t):
        v.assume(sigma > 0)
        v.assume(sub_gaussian(X, sigma))
        return v.le(tail(X, t), 2 * v.exp(-(t**2) / (c * sigma**2)))

    return statement


@pair(3, 1)
def tail_implies_sub_gaussian(c):
    @v.claim(X=ANY, sigma=NONNEGATIVE, lam=REAL)
    def statement(X, sigma, lam):
        def is_light(t):
            return v.le(tail(X, t), 2 * v.exp(-(t**2) / (2 * sigma**2)))

        v.assume(sigma > 0)
        v.assume(v.forall(NONNEGATIVE, is_light))
        return v.le(mgf(X, lam), v.exp((c * sigma) ** 2 * lam**2 / 2))

    return statement


@pair(0, 1)
def markov_on_a_power(extra):
    @v.claim(X=ANY, k=SIZE, t=NONNEGATIVE)
    def statement(X, k, t):
        v.assume(t > 0)
        return v.le(tail(X, t), centred(X, lambda x: abs(x) ** k) / t ** (k + extra))

    return statement


@pair(1, 2)
def moments_beat_chernoff(c):
    """For x ≥ 0, such as a distance to the mean: what is below every moment bound is below this."""

    @v.claim(X=v.laws(0, inf), t=NONNEGATIVE, lam=NONNEGATIVE, least=UNIT)
    def statement(X, t, lam, least):
        v.assume(t > 0)
        v.assume(v.forall(SIZE, lambda k: v.le(least, v.E(X, lambda x: x**k) / t**k)))
        return v.le(least, v.exp(-c * lam * t) * v.E(X, lambda x: v.exp(lam * x)))

    return statement


@pair(np.sum, np.max)
def sum_of_sub_gaussians(total):
    @v.claim(**INDEPENDENT, sigma=lambda n: v.vectors(n, 0, inf), lam=REAL)
    def statement(n, k, masses, T, sigma, lam):
        v.assume(each_sub_gaussian(n, masses, T, sigma))
        moment = v.E(sample(k, masses, n), lambda s: v.exp(lam * deviation(T, masses, s)))
        return v.le(moment, v.exp(lam**2 * total(sigma**2) / 2))

    return statement


@pair(2, 1)
def tail_of_a_sum_of_sub_gaussians(c):
    """Again for t ≥ 0."""

    @v.claim(**INDEPENDENT, sigma=lambda n: v.vectors(n, 0, inf), t=NONNEGATIVE)
    def statement(n, k, masses, T, sigma, t):
        v.assume(sigma @ sigma > 0)
        v.assume(each_sub_gaussian(n, masses, T, sigma))
        far = v.Pr(sample(k, masses, n), lambda s: abs(deviation(T, masses, s)) >= t)
        return v.le(far, 2 * v.exp(-(t**2) / (c * (sigma @ sigma))))

    return statement


@pair(2, 3)
def a_sign_is_sub_gaussian(c):
    @v.claim(lam=REAL)
    def statement(lam):
        return v.le(v.E(v.law([-1, 1]), lambda x: v.exp(lam * x)), v.exp(lam**2 / c))

    return statement


@pair(2, 4)
def near_its_mean_is_sub_gaussian(c):
    @v.claim(X=ANY, M=NONNEGATIVE, lam=REAL)
    def statement(X, M, lam):
        mean = v.E(X)
        v.assume(v.forall(X, lambda x: v.le(abs(x - mean), M)))
        return v.le(mgf(X, lam), v.exp(M**2 * lam**2 / c))

    return statement


@pair(2, 1)
def bounded_is_sub_gaussian(power):
    @v.claim(a=REAL, b=lambda a: v.reals(a, inf), X=lambda a, b: v.laws(a, b), lam=REAL)
    def statement(a, b, X, lam):
        return v.le(mgf(X, lam), v.exp(lam**2 * (b - a) ** power / 8))

    return statement


@pair(2, 4)
def mcdiarmid(factor):
    @v.claim(**FUNCTION, c=row, t=NONNEGATIVE)
    def statement(X, n, f, c, t):
        v.assume(c @ c > 0)
        v.assume(bounded_differences(X, n, f, c))
        S = v.iid(X, n)
        mean = v.E(S, f)
        return v.le(v.Pr(S, lambda s: f(s) - mean >= t), v.exp(-factor * t**2 / (c @ c)))

    return statement


@pair(8, 16)
def bounded_differences_are_sub_gaussian(factor):
    @v.claim(**FUNCTION, c=row, lam=REAL)
    def statement(X, n, f, c, lam):
        v.assume(bounded_differences(X, n, f, c))
        S = v.iid(X, n)
        mean = v.E(S, f)
        return v.le(v.E(S, lambda s: v.exp(lam * (f(s) - mean))), v.exp(lam**2 * (c @ c) / factor))

    return statement


@pair(-1, 1)
def a_sum_has_bounded_differences(sign):
    @v.claim(n=SIZE, a=row, b=row, x=row, i=lambda n: v.integers(0, n - 1), z=REAL)
    def statement(a, b, x, i, z):
        v.assume(all(a <= x) and all(x <= b) and a[i] <= z <= b[i])
        return v.le(abs(x.sum() - replaced(x, i, z).sum()), b[i] + sign * a[i])

    return statement


@pair(0.25, 4)
def upper_tail_by_one_sided_differences(c):
    @v.claim(**FUNCTION, d=NONNEGATIVE, t=NONNEGATIVE)
    def statement(X, n, f, d, t):
        def falls(s):
            return sum((f(s) - min(f(replaced(s, i, x)) for x in X.atoms)) ** 2 for i in range(n))

        S = v.iid(X, n)
        v.assume(d > 0)
        v.assume(v.forall(S, lambda s: v.le(falls(s), d)))
        mean = v.E(S, f)
        return v.le(v.Pr(S, lambda s: f(s) >= mean + t), v.exp(-c * t**2 / d))

    return statement


@pair(2, 1)
def lower_tail_by_one_sided_differences(power):
    @v.claim(**FUNCTION, d=NONNEGATIVE, t=NONNEGATIVE)
    def statement(X, n, f, d, t):
        def rises(s):
            return sum((max(f(replaced(s, i, x)) for x in X.atoms) - f(s)) ** 2 for i in range(n))

        S = v.iid(X, n)
        v.assume(d > 0)
        v.assume(v.forall(S, lambda s: v.le(rises(s), d)))
        mean = v.E(S, f)
        return v.le(v.Pr(S, lambda s: f(s) <= mean - t), v.exp(-(t**power) / (4 * d)))

    return statement


# Generalisation


@pair(1, 0)
def finite_class(c):
    @v.claim(**LOSSES, delta=v.reals(0, 0.5))
    def statement(H, k, masses, F, n, delta):
        v.assume(0 < delta < 0.5)
        width = v.sqrt((c * v.log(H) + v.log(2 / delta)) / (2 * n))
        near = v.Pr(sample(k, masses, n), lambda s: all(abs(gaps(F, masses, s)) <= width))
        return v.ge(near, 1 - delta)

    return statement


@pair(1, 2)
def excess_risk_in_a_finite_class(power):
    @v.claim(**LOSSES, delta=v.reals(0, 0.5))
    def statement(H, k, masses, F, n, delta):
        def excess(s):
            risk = F @ masses
            return risk[np.argmin(F[:, s].mean(axis=1))] - risk.min()

        v.assume(0 < delta < 0.5)
        width = v.sqrt(2 * (v.log(H) + v.log(2 / delta)) / n**power)
        return v.ge(v.Pr(sample(k, masses, n), lambda s: excess(s) <= width), 1 - delta)

    return statement


@pair(3, 2)
def grid_covers_the_ball(c):
    @v.claim(p=SIZE, x=point, B=NONNEGATIVE, eps=NONNEGATIVE)
    def statement(p, x, B, eps):
        v.assume(0 < eps <= B * v.sqrt(p))
        v.assume(norm(x) <= B)
        mesh = eps / v.sqrt(p)
        nearby = np.sign(x) * np.floor(abs(x) / mesh) * mesh
        count = (2 * np.floor(B / mesh) + 1) ** p
        return [
            v.le(norm(nearby), B),
            v.le(norm(x - nearby), eps),
            v.le(count, (c * B / mesh) ** p),
        ]

    return statement


@pair(v.sqrt, lambda p: 1 / v.sqrt(p))
def one_point_covers_the_ball(factor):
    @v.claim(p=SIZE, x=point, B=NONNEGATIVE, eps=NONNEGATIVE)
    def statement(p, x, B, eps):
        v.assume(eps > B * factor(p))
        v.assume(norm(x) <= B)
        return v.le(norm(x), eps)

    return statement


@pair(3, 1)
def packing_of_the_ball(c):
    """For ε ≤ B, which the notes leave out: past 3B the bound is less than one point."""

    @v.claim(
        p=SIZE, N=SIZE, C=lambda N, p: v.matrices(N, p, -inf, inf), B=NONNEGATIVE, eps=NONNEGATIVE
    )
    def statement(p, N, C, B, eps):
        v.assume(0 < eps <= B)
        v.assume(all(norm(C, axis=1) <= B))
        v.assume(all(norm(C[i] - C[j]) > eps for i in range(N) for j in range(i)))
        return v.le(N, (c * B / eps) ** p)

    return statement


@pair(1, 2)
def lipschitz_class(power):
    """Each row of F is within r = κε of some row of the net C, at every atom."""

    @v.claim(**LOSSES, N=SIZE, C=lambda N, k: v.matrices(N, k, 0, 1), r=UNIT, t=NONNEGATIVE)
    def statement(k, masses, F, n, N, C, r, t):
        v.assume(all(min(abs(f - g).max() for g in C) <= r for f in F))
        near = v.Pr(sample(k, masses, n), lambda s: all(abs(gaps(F, masses, s)) <= t + 2 * r))
        return v.ge(near, 1 - 2 * N * v.exp(-2 * n**power * t**2))

    return statement


@pair(1, 2)
def choice_of_the_width(power):
    @v.claim(p=SIZE, n=SIZE, N=SIZE)
    def statement(p, n, N):
        v.assume(v.log(N) <= p)
        t = v.sqrt(p / n**power)
        return v.le(2 * N * v.exp(-2 * n * t**2), 2 * v.exp(-p))

    return statement


@pair(2, 1)
def error_of_discretisation(c):
    """`here` and `there` are the losses at a parameter and at its neighbour in the net."""

    def losses(k):
        return v.vectors(k, 0, 1)

    @v.claim(**ATOMS, here=losses, there=losses, n=SIZE, kappa=NONNEGATIVE, eps=NONNEGATIVE)
    def statement(k, masses, here, there, n, kappa, eps):
        def gap(loss, s):
            return abs(loss[s].mean() - loss @ masses)

        v.assume(all(abs(here - there) <= kappa * eps))
        S = sample(k, masses, n)
        return v.forall(S, lambda s: v.le(gap(here, s), gap(there, s) + c * kappa * eps))

    return statement


@pair(2, 1)
def symmetrisation(c):
    @v.claim(**CLASS)
    def statement(k, masses, F, n):
        S = sample(k, masses, n)
        return v.le(v.E(S, lambda s: gaps(F, masses, s).max()), c * average_rademacher(S, F))

    return statement


@pair(2, 1)
def zero_one_loss_halves_the_complexity(c):
    """Predictions and labels are the signs of F and y."""

    @v.claim(**CLASS, y=lambda k: v.vectors(k, -1, 1))
    def statement(k, masses, F, n, y):
        S = sample(k, masses, n)
        predictions, labels = np.where(F >= 0, 1, -1), np.where(y >= 0, 1, -1)
        mistakes = (1 - labels * predictions) / 2
        return v.eq(average_rademacher(S, mistakes), average_rademacher(S, predictions) / c)

    return statement


@pair(3, -3)
def empirical_rademacher_bound(c):
    @v.claim(**LOSSES, delta=UNIT)
    def statement(k, masses, F, n, delta):
        def holds(s):
            return gaps(F, masses, s).max() <= 2 * rademacher(F[:, s]) + c * width

        v.assume(delta > 0)
        width = v.sqrt(v.log(2 / delta) / (2 * n))
        return v.ge(v.Pr(sample(k, masses, n), holds), 1 - delta)

    return statement


@pair(1, 2)
def generalisation_gap(power):
    @v.claim(**LOSSES, delta=UNIT)
    def statement(k, masses, F, n, delta):
        def holds(s):
            return all(-gaps(F, masses, s) <= 2 * rademacher(F[:, s]) + 3 * width)

        v.assume(delta > 0)
        width = v.sqrt(v.log(2 / delta) / (2 * n**power))
        return v.ge(v.Pr(sample(k, masses, n), holds), 1 - delta)

    return statement


@pair(1, 2)
def generalisation_gap_by_the_average(power):
    @v.claim(**LOSSES, delta=UNIT)
    def statement(k, masses, F, n, delta):
        v.assume(delta > 0)
        S = sample(k, masses, n)
        bound = 2 * average_rademacher(S, F) + v.sqrt(v.log(2 / delta) / (2 * n**power))
        return v.ge(v.Pr(S, lambda s: all(-gaps(F, masses, s) <= bound)), 1 - delta)

    return statement


@pair(0, 1)
def empirical_complexity_ignores_a_shift(kept):
    @v.claim(H=SIZE, n=SIZE, A=lambda H, n: v.matrices(H, n, -inf, inf), c=REAL)
    def statement(A, c):
        return v.eq(rademacher(A + c), rademacher(A) + kept * c)

    return statement


@pair(np.add, np.multiply)
def average_complexity_ignores_a_shift(shift):
    @v.claim(**CLASS, c=REAL)
    def statement(k, masses, F, n, c):
        S = sample(k, masses, n)
        return v.eq(average_rademacher(S, shift(F, c)), average_rademacher(S, F))

    return statement


@pair(2, 1)
def massart(c):
    """With the sample's own largest mean square. The notes print its expectation."""

    @v.claim(H=SIZE, n=SIZE, A=lambda H, n: v.matrices(H, n, -inf, inf))
    def statement(H, n, A):
        square = (A**2).mean(axis=1).max()
        return v.le(rademacher(A), v.sqrt(c * square * v.log(H) / n))

    return statement


@pair(1, 2)
def complexity_by_a_cover(power):
    """For every ε and every cover C, and so for the best."""

    @v.claim(
        H=SIZE,
        N=SIZE,
        n=SIZE,
        A=lambda H, n: v.matrices(H, n, -1, 1),
        C=lambda N, n: v.matrices(N, n, -1, 1),
        eps=NONNEGATIVE,
    )
    def statement(N, n, A, C, eps):
        v.assume(all(min(((a - c) ** 2).mean() for c in C) <= eps**2 for a in A))
        return v.le(rademacher(A), eps**power + v.sqrt(2 * v.log(N) / n))

    return statement
