"""Classes of functions on ℝᵈ: convex ones and smooth ones."""

import math
import numbers
import operator
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import strategies as st

from drotheory.verify.language.domains.base import Domain, EmptyDomain, maybe_empty
from drotheory.verify.language.domains.ends import given, rational
from drotheory.verify.language.domains.interpolant import Interpolant, fractions
from drotheory.verify.language.errors import Undecided
from drotheory.verify.language.notation import parsed

MOST_SAMPLED_ROWS = 5
Rows = tuple[Any, Any, Any]


class Functions(Domain):
    """The functions with curvature from `mu` to `L`, and with no gradient longer than `lipschitz`.

    `mu` is 0 or more, or else it is −L. Only with `mu` = 0 is `lipschitz` finite.
    """

    def __init__(self, d: Any, mu: Any, L: Any, lipschitz: Any) -> None:
        self.d, self.mu, self.L, self.lipschitz = d, mu, L, lipschitz

    def strategy(self) -> st.SearchStrategy[Any]:
        return st.integers(0, 2**32).map(lambda seed: self.sample(np.random.default_rng(seed)))

    def sample(self, rng: np.random.Generator) -> Interpolant:
        """Rows from quadratics and cones about one minimiser, often of extreme curvature."""
        k, size = rng.integers(1, MOST_SAMPLED_ROWS), 10 ** rng.uniform(-2, 3)
        away = size * rng.standard_normal((k, self.d))
        away = np.vstack([np.zeros(self.d), away, -away[:1]])
        mu = float(self.mu)
        top = float(self.L) if math.inf > self.L else mu + 10 ** rng.uniform(-2, 2)
        shares = np.clip(rng.uniform(-0.3, 1.5, (len(away) if rng.random() < 0.5 else 1, 1)), 0, 1)
        gradients = (mu + shares * (top - mu)) * away
        values = (gradients * away).sum(1) * (0.5 if rng.random() < 0.6 else rng.uniform(0.5, 1))
        centre = rng.standard_normal(self.d) * (rng.random() < 0.5)
        return self.fit({"points": centre + away, "values": values, "gradients": gradients})

    def step(self, value: Interpolant, rng: np.random.Generator) -> Any:
        if rng.random() < 0.1:
            return self.sample(rng)
        name, x = list(value.to_dict().items())[rng.integers(3)]
        noise = rng.standard_normal(x.shape) * 10 ** rng.uniform(-3, 0) * (abs(x).max() or 1)
        noise[0] = 0  # the first row is the minimiser
        return value.to_dict() | {name: x + noise * (rng.random(x.shape) < 0.5)}

    def _rows(self, value: Any, dtype: Any) -> Rows:
        """The rows of a function or of its record, cut or padded to this dimension."""
        held = value.to_dict() if isinstance(value, Interpolant) else value
        try:
            x, f, g = (
                np.array(parsed(held[name]), dtype) for name in ("points", "values", "gradients")
            )
            is_sound = isinstance(held, Mapping) and x.ndim == 2 and x.shape == g.shape
            is_sound = is_sound and f.shape == x.shape[:1] and f.size > 0
        except (LookupError, TypeError, ValueError):
            is_sound = False
        if not is_sound:
            x, f, g = (np.zeros(shape, dtype) for shape in ((1, 1), 1, (1, 1)))
        rows = 1 if given(self.mu) == given(self.L) else len(f)
        x, g = (np.hstack([y, np.zeros((len(f), self.d), dtype)])[:rows, : self.d] for y in (x, g))
        return x, f[:rows], g

    def fit(self, value: Any) -> Interpolant:
        x, f, g = self._rows(value, float)
        if self.lipschitz < math.inf:
            most = float(self.lipschitz)
            g = g * (most / np.maximum(np.linalg.norm(g, axis=1, keepdims=True), most or 1))
        return _with_minimiser(Interpolant(float(self.mu), float(self.L), x, f, g))

    def rational(self, value: Any) -> Interpolant:
        """A member whose rows meet the interpolation inequalities. Such rows are left alone."""
        L = rational(self.L, -1)
        mu = -L if self.mu < 0 else rational(self.mu, 1)
        if mu > L:
            raise Undecided
        x, f, g = map(fractions, self._rows(value, object))
        if self.lipschitz < math.inf:
            g = np.array([_shortened(row, rational(self.lipschitz, -1)) for row in g])
        function = _with_minimiser(Interpolant(mu, L, x, f, g))
        f, g = function.values.copy(), g.copy()
        for i in range(len(f)):
            if function.shortfall(i):
                f[i], g[i] = function.at(x[i])
        return Interpolant(mu, L, x, f, g)

    def __repr__(self) -> str:
        if self.mu < 0:
            return f"smooth({self.d}, {self.L})"
        named = (("L", self.L, math.inf), ("mu", self.mu, 0))
        named += (("lipschitz", self.lipschitz, math.inf),)  # type: ignore[assignment]
        return f"convex({self.d}{''.join(f', {k}={x}' for k, x, usual in named if x != usual)})"


def _with_minimiser(f: Interpolant) -> Interpolant:
    """The first row with no gradient is raised until a convex function passes through it."""
    if f.mu < 0 or not (flat := f.flat_rows()):
        return f
    values = f.values.copy()
    values[flat[0]] += f.shortfall(flat[0])
    return Interpolant(f.mu, f.L, f.points, values, f.gradients)


def _shortened(g: Any, most: Fraction) -> Any:
    if (square := g @ g) <= most * most:
        return g
    return g * most / Fraction(math.isqrt(math.ceil(square * 10**18)) + 1, 10**9)


def _check(d: Any, **constants: Any) -> None:
    if operator.index(d) < 1:
        raise ValueError(f"the dimension must be 1 or more, not {d}")
    for name, x in constants.items():
        if not (isinstance(x, numbers.Real) and x >= 0):  # type: ignore[operator]
            raise ValueError(f"{name} must be a number, 0 or more, not {x!r}")


@maybe_empty
def convex(d: int, L: Any = math.inf, mu: Any = 0, lipschitz: Any = math.inf) -> Domain:
    """The convex functions on ℝᵈ that are `L`-smooth, `mu`-strongly convex and Lipschitz.

    In a body, `f(x)` is a value, `f.grad(x)` any subgradient, and `f.argmin` any minimiser.
    Using `f.argmin` assumes that there is one.

    At a kink the subgradient is the same one each time. No function on all of ℝᵈ is both strongly
    convex and Lipschitz, so that pair is an error: assume a bound on the gradients at the points
    visited.

    Of vectors, a proof reads sums and constant multiples, `np.zeros(d)`, `np.sum` or `np.mean` of a
    list along `axis=0`, `@`, `np.dot`, `np.sum(x * y)`, `np.array_equal` and `v.eq`. It ignores the
    bounds on their entries. Of `np.linalg.norm(x)` it reads the square, and comparisons with a
    constant or another norm. Of values and inner products it reads sums, constant multiples, `min`,
    `max`, `abs` and comparisons. It takes `v.integers` and `v.choices` one value at a time, and a
    variable of `v.reals` may be added, or multiplied by constants.
    """
    _check(d, L=L, mu=mu, lipschitz=lipschitz)
    if mu > 0 and lipschitz < math.inf:
        raise ValueError(
            "no function on all of ℝᵈ is both strongly convex and Lipschitz: leave out lipschitz, "
            "and assume ‖f.grad(x)‖ ≤ G at the points visited"
        )
    if given(mu) > given(L) or mu == math.inf:
        raise EmptyDomain(f"no function is {mu}-strongly convex and {L}-smooth")
    return Functions(d, mu, L, lipschitz)


def smooth(d: int, L: Any) -> Domain:
    """The functions on ℝᵈ, convex or not, whose gradient is `L`-Lipschitz.

    In a body, write `f(x)`, `f.grad(x)`, and `f.argmin` for a point where f is least of all.
    """
    _check(d, L=L)
    if math.inf == L:
        raise ValueError("a smooth function needs a finite L")
    return Functions(d, -L, L, math.inf)
