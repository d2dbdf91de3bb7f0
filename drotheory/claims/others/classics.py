"""The textbook's inequalities, on every law of finite support. Cite them with `v.use`."""

from math import inf
from typing import Any

import numpy as np

from drotheory import verify as v
from drotheory.claims.domains.any_size import NONNEGATIVE, REAL, SIZE
from drotheory.claims.latex import stated

ANY_LAW = v.laws(-inf, inf)


def variance(X: Any) -> Any:
    mean = v.E(X)
    return v.E(X, lambda x: (x - mean) ** 2)


def generating(X: Any, rate: Any) -> Any:
    """M(λ), of the deviation from the mean."""
    mean = v.E(X)
    return v.E(X, lambda x: v.exp(rate * (x - mean)))


@stated(
    "Markov's inequality",
    "standard",
    r"""If $x \ge 0$ and $t > 0$, then $$\Pr[x \ge t] \le \frac{\E x}{t}.$$""",
)
@v.claim("markov", X=v.laws(0, inf), t=NONNEGATIVE, expect="proved", budget=2000)
def markov(X: Any, t: Any) -> Any:
    """If x ≥ 0 and t > 0, then Pr[x ≥ t] ≤ E x/t."""
    v.assume(t > 0)
    return v.le(v.Pr(X, lambda x: x >= t), v.E(X) / t)


@stated(
    "Chebyshev's inequality",
    "standard",
    r"""For $t > 0$, $$\Pr[|x - \E x| \ge t] \le \frac{\sigma^2}{t^2}.$$""",
)
@v.claim("chebyshev", X=ANY_LAW, t=NONNEGATIVE, expect="proved", budget=2000)
def chebyshev(X: Any, t: Any) -> Any:
    """For t > 0, Pr[|x − E x| ≥ t] ≤ σ²/t²."""
    v.assume(t > 0)
    mean = v.E(X)
    return v.le(v.Pr(X, lambda x: abs(x - mean) >= t), variance(X) / t**2)


@stated(
    "Hoeffding's inequality",
    "standard",
    r"""If $a \le x \le b$, $a < b$ and $t \ge 0$, then
    $$\Pr[\bar{x} - \E x \ge t] \le \exp\left(-\frac{2 n t^2}{{(b - a)}^2}\right).$$""",
)
@v.claim(
    "hoeffding",
    a=REAL,
    b=lambda a: v.reals(a, inf),
    X=lambda a, b: v.laws(a, b),
    n=SIZE,
    t=NONNEGATIVE,
    expect="proved",
    budget=2000,
)
def hoeffding(a: Any, b: Any, X: Any, n: int, t: Any) -> Any:
    """For n independent draws from [a, b], Pr[x̄ − E x ≥ t] ≤ exp(−2nt²/(b − a)²)."""
    v.assume(a < b)
    mean = v.E(X)
    above = v.Pr(v.iid(X, n), lambda s: s.mean() - mean >= t)
    return v.le(above, v.exp(-2 * n * t**2 / (b - a) ** 2))


@stated(
    "Chernoff's bound",
    "standard",
    r"""For $\lambda \ge 0$ and $M = \E e^{\lambda (x - \E x)}$,
    $$\Pr[\bar{x} - \E x \ge t] \le \exp(n (\log M - \lambda t)).$$""",
)
@v.claim("chernoff", X=ANY_LAW, n=SIZE, t=REAL, rate=NONNEGATIVE, expect="proved")
def chernoff(X: Any, n: int, t: Any, rate: Any) -> Any:
    """For n independent draws, Pr[x̄ − E x ≥ t] ≤ exp(n(ln M(λ) − λt)) at every rate λ ≥ 0."""
    mean = v.E(X)
    above = v.Pr(v.iid(X, n), lambda s: s.mean() - mean >= t)
    return v.le(above, v.exp(n * (v.log(generating(X, rate)) - rate * t)))


@stated(
    "The remainder of exp",
    "standard",
    r"""For every $y$, $$(1 - y/3)(e^y - 1 - y) \le \frac{y^2}{2}.$$""",
)
@v.claim("bernstein.remainder", y=REAL, expect="proved")
def remainder(y: Any) -> Any:
    """(1 − y/3)(eʸ − 1 − y) ≤ y²/2."""
    return v.le((1 - y / 3) * (v.exp(y) - 1 - y), y**2 / 2)


@stated(
    "Bernstein's generating function",
    "standard",
    r"""If $x - \E x \le b$ and $0 \le \lambda b < 3$, then
    $$(1 - \lambda b/3) \log \E e^{\lambda (x - \E x)} \le \frac{\lambda^2 \sigma^2}{2}.$$""",
)
@v.claim("bernstein.generating", X=ANY_LAW, b=NONNEGATIVE, rate=NONNEGATIVE, expect="proved")
def sub_gamma(X: Any, b: Any, rate: Any) -> Any:
    """If x − E x ≤ b and λb < 3, then (1 − λb/3) ln M(λ) ≤ λ²σ²/2."""
    mean, room = v.E(X), 1 - rate * b / 3
    v.assume(room > 0)
    v.assume(v.forall(X, lambda x: v.le(x - mean, b)))

    def at_an_atom(x: Any) -> Any:
        y = rate * (x - mean)
        v.use(remainder, y=y)
        v.step(v.le(room, 1 - y / 3))
        v.step(v.ge(v.exp(y) - 1 - y, 0))
        return v.le(room * (v.exp(y) - 1 - y), y**2 / 2)

    M = generating(X, rate)
    v.step(v.forall(X, at_an_atom))
    v.step(v.le(room * (M - 1), rate**2 * variance(X) / 2))
    v.step(v.le(v.log(M), M - 1))
    return v.le(room * v.log(M), rate**2 * variance(X) / 2)


@stated(
    "Bernstein's inequality",
    "standard",
    r"""If $x - \E x \le b$, $b > 0$ and $t > 0$, then
    $$\Pr[\bar{x} - \E x \ge t] \le \exp\left(-\frac{n t^2}{2 \sigma^2 + 2bt/3}\right).$$""",
)
@v.claim("bernstein", X=ANY_LAW, b=NONNEGATIVE, n=SIZE, t=NONNEGATIVE, expect="proved")
def bernstein(X: Any, b: Any, n: int, t: Any) -> Any:
    """For n independent draws with x − E x ≤ b, Pr[x̄ − E x ≥ t] ≤ exp(−nt²/(2σ² + 2bt/3))."""
    v.assume(b > 0)
    v.assume(t > 0)
    mean, spread = v.E(X), variance(X)
    v.assume(v.forall(X, lambda x: v.le(x - mean, b)))
    above = v.Pr(v.iid(X, n), lambda s: s.mean() - mean >= t)
    v.step(v.ge(spread, 0))
    if spread > 0:
        rate = t / (spread + b * t / 3)
        v.use(sub_gamma, X=X, b=b, rate=rate)
        v.use(chernoff, X=X, n=n, t=t, rate=rate)
        v.step(v.le(v.log(generating(X, rate)), rate * t / 2))
    else:
        v.step(v.le(above, spread / (n * t**2)))
    return v.le(above, v.exp(-n * t**2 / (2 * spread + 2 * b * t / 3)))


@stated(
    "McDiarmid's inequality",
    "standard",
    r"""If a change of the $i$-th draw moves $f(S)$ by at most $c_i$, not every $c_i$ is 0, and
    $t \ge 0$, then
    $$\Pr[f(S) - \E f(S) \ge t] \le \exp\left(-\frac{2 t^2}{\sum_i c_i^2}\right).$$""",
)
@v.claim(
    "mcdiarmid",
    X=ANY_LAW,
    n=SIZE,
    f=lambda X, n: v.functions(v.iid(X, n), -inf, inf),
    c=lambda n: v.vectors(n, 0, inf),
    t=NONNEGATIVE,
    expect="proved",
    budget=2000,
)
def mcdiarmid(X: Any, n: int, f: Any, c: Any, t: Any) -> Any:
    """If draw i moves f by at most cᵢ, then Pr[f(S) − E f(S) ≥ t] ≤ exp(−2t²/Σcᵢ²)."""
    S, places = v.iid(X, n), np.arange(n)

    def moves_little(s: Any, i: int) -> Any:
        return v.forall(X, lambda x: v.le(f(np.where(places == i, x, s)) - f(s), c[i]))

    v.assume(c @ c > 0)
    v.assume(v.forall(S, lambda s: v.forall(v.integers(0, n - 1), lambda i: moves_little(s, i))))
    mean = v.E(S, f)
    return v.le(v.Pr(S, lambda s: f(s) - mean >= t), v.exp(-2 * t**2 / (c @ c)))


@stated(
    "Massart's lemma",
    "standard",
    r"""If $H$ vectors have $\|a_h\|_2 \le r$, then
    $$\E \max_h \sum_{i=1}^n \epsilon_i a_{hi} \le r \sqrt{2 \log H}.$$""",
)
@v.claim(
    "massart",
    H=SIZE,
    n=SIZE,
    A=lambda H, n: v.matrices(H, n, -inf, inf),
    r=NONNEGATIVE,
    expect="proved",
    budget=2000,
)
def massart(H: int, n: int, A: Any, r: Any) -> Any:
    """If the H rows of A have lengths of at most r, then E max(Aσ) ≤ r√(2 ln H) for fair signs."""
    v.assume(all((A * A).sum(axis=1) <= r**2))
    return v.le(v.E(v.signs(n), lambda sigma: (A @ sigma).max()), r * v.sqrt(2 * v.log(H)))


@stated(
    "Symmetrisation",
    "standard",
    r"""For a finite class of functions,
    $$\E \max_h \left(\E \ell_h(x) - \frac{1}{n} \sum_{i=1}^n \ell_h(x_i)\right) \le
    2 \, \E \max_h \frac{1}{n} \sum_{i=1}^n \epsilon_i \ell_h(x_i).$$""",
)
@v.claim(
    "symmetrisation",
    H=SIZE,
    k=SIZE,
    loss=lambda H, k: v.matrices(H, k, -inf, inf),
    masses=lambda k: v.vectors(k, 0, 1, total=1),
    n=SIZE,
    expect="proved",
)
def symmetrisation(k: int, loss: Any, masses: Any, n: int) -> Any:
    """The expected largest gap of a finite class is at most twice its Rademacher complexity.

    Row h of `loss` has a function's values at the k atoms of the law.
    """
    S = v.iid(v.law(range(k), masses), n)

    def rademacher(s: Any) -> Any:
        return v.E(v.signs(n), lambda sigma: (sigma * loss[:, s]).mean(axis=1).max())

    gap = v.E(S, lambda s: (loss @ masses - loss[:, s].mean(axis=1)).max())
    ghost = v.E(S, lambda s: v.E(S, lambda z: (loss[:, z] - loss[:, s]).mean(axis=1).max()))
    v.step(v.le(gap, ghost))
    v.step(v.le(ghost, 2 * v.E(S, rademacher)))
    return v.le(gap, 2 * v.E(S, rademacher))
