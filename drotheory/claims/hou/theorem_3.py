"""Theorem 3, the generalisation bound, and our bounds that vanish as the sample grows.

`table` holds each hypothesis's loss on each atom of a finite law. The ids that end in `.sampled`
draw fresh samples, from laws that are too rich to sum over.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import comb

import drotheory as dro
from drotheory import bounds
from drotheory import verify as v
from drotheory.claims.domains.any_size import SIZE
from drotheory.claims.domains.sets import polytopes, weight_sets
from drotheory.claims.hou.complexities import robust_rademacher
from drotheory.claims.latex import stated


def inside_simplex(most: int) -> dict[str, Any]:
    return {"m": v.integers(2, most), "P": lambda m: polytopes(m)}


def problem(atoms: Any, hypotheses: Any) -> dict[str, Any]:
    return {
        "atoms": atoms,
        "hypotheses": hypotheses,
        "law": lambda atoms: v.vectors(atoms, 0, 1, total=1),
        "table": lambda hypotheses, atoms: v.matrices(hypotheses, atoms, 0, 1),
        "delta": v.reals(0, 1),
    }


def few_atoms(m: int) -> Any:
    """integers(2, 3) up to m = 6, and then 2"""
    return v.integers(2, 3 if m <= 6 else 2)


# These call `bounds` on every sample. In rationals, each case would take seconds.
SUMMED = problem(few_atoms, v.integers(1, 4)) | {"tolerance": 1e-9}
RICH = problem(v.integers(2, 16), v.integers(1, 16))


def samples(law: Any, m: int) -> Any:
    return v.iid(v.law(range(len(law)), law), m)


def slack(bound: bounds.Bound) -> Any:
    return sum(term for name, term in bound.terms.items() if name != "robust_loss")


def rarely_beyond(
    truth: Any, allowed: Callable[[Any], Any], P: Any, law: Any, table: Any, delta: Any
) -> Any:
    """With probability 1 − δ, no gap is above what is `allowed` for the sample's losses."""

    def is_beyond(s: Any) -> Any:
        return (truth - dro.robust_loss(table[:, s], P)).max() > allowed(table[:, s])

    return v.le(v.Pr(samples(law, P.m), is_beyond), delta)


@dataclass(frozen=True)
class WithinSlack:
    """One trial: on a fresh sample, the worst gap of all the hypotheses is within its slack."""

    truth: Any
    table: Any
    law: Any
    m: int
    #: From the sample's losses and its atoms, each hypothesis's robust loss and its slack.
    measure: Callable[[Any, Any], tuple[Any, Any]]

    def sides(self, rng: np.random.Generator) -> tuple[Any, Any]:
        draws = np.arange(len(self.law)).repeat(rng.multinomial(self.m, self.law / self.law.sum()))
        seen, slacks = self.measure(self.table[:, draws], draws)
        return self.truth - seen, slacks

    def __call__(self, rng: np.random.Generator) -> bool:
        gaps, slacks = self.sides(rng)
        # The band can meet the truth at the top of the range, where only rounding parts them.
        return bool(np.all(gaps <= slacks + 1e-12))


def generalises(numerator: int, m: int, P: Any, law: Any, table: Any, delta: Any) -> Any:
    """Theorem 3 with ln(numerator/δ). McDiarmid's inequality is used once, and not twice."""
    v.assume(delta > 0)
    S, t = samples(law, m), m * P.norm(math.inf) * v.sqrt(v.log(numerator / delta) / (2 * m))

    def robust(s: Any) -> Any:
        return dro.robust_loss(table[:, s], P)

    def complexity(s: Any) -> Any:
        return robust_rademacher(table[:, s], P)

    def gap(s: Any) -> Any:
        return (truth - robust(s)).max()

    def with_a_ghost(s: Any) -> Any:
        return v.E(S, lambda z: dro.robust_loss(table[:, z] - table[:, s], P).max())

    truth = v.E(S, robust)
    mean_gap, ghost, mean_complexity = v.E(S, gap), v.E(S, with_a_ghost), v.E(S, complexity)
    v.step(v.le(mean_gap, ghost))
    v.step(v.le(ghost, 2 * mean_complexity))
    mean = mean_gap - 2 * mean_complexity
    v.step(v.le(v.Pr(S, lambda s: gap(s) - 2 * complexity(s) > mean + 3 * t), delta / numerator))
    return v.ge(v.Pr(S, lambda s: all(truth <= robust(s) + 2 * complexity(s) + 3 * t)), 1 - delta)


EVERY_PROBLEM = {"m": SIZE, "P": lambda m: weight_sets(m, signed=True), **problem(SIZE, SIZE)}
PRINTED = r"""With probability at least $1 - \delta$, for all $\theta \in \Theta$,
    $$\E_{S'} \hat{R}_{S',\P}(\theta) \le \robust(\theta) + 2\rad(\Theta, \P) + 3m \|\P\|_\infty
    \sqrt{\frac{1}{2m} \log\frac{2}{\delta}}.$$"""


@stated("Theorem 3", "printed", PRINTED)
@v.claim("theorem-3", **EVERY_PROBLEM, expect="proved", budget=600)
def theorem_3(m: int, P: Any, law: Any, table: Any, delta: Any) -> Any:
    """With probability 1 − δ, every θ has a mean robust loss within the printed bound."""
    return generalises(2, m, P, law, table, delta)


@stated("Theorem 3, sharper", "ours", PRINTED.replace(r"\frac{2}{\delta}", r"\frac{1}{\delta}"))
@v.claim("theorem-3.sharper", **EVERY_PROBLEM, expect="proved", budget=600)
def sharper(m: int, P: Any, law: Any, table: Any, delta: Any) -> Any:
    """Ours: Theorem 3 with ln(1/δ) in place of its ln(2/δ)."""
    return generalises(1, m, P, law, table, delta)


@stated("Theorem 3, on fresh samples", "printed", PRINTED)
@v.claim(
    "theorem-3.sampled",
    m=v.integers(2, 8),
    P=lambda m: polytopes(m, signed=True),
    **RICH,
    budget=300,
)
def theorem_3_sampled(m: int, P: Any, law: Any, table: Any, delta: Any) -> Any:
    """Theorem 3 on fresh samples, with its left side and the robust complexity computed exactly."""
    v.assume(0 < delta < 1)

    def measure(losses: Any, _: Any) -> tuple[Any, Any]:
        robust = dro.rademacher(losses, P).value
        bound = bounds.theorem_3(0, P, complexity=robust, delta=delta, form="printed")
        return dro.robust_loss(losses, P), slack(bound)

    truth = bounds.expected_robust_loss(table, P, probabilities=law)
    return v.with_probability(WithinSlack(truth, table, law, m, measure), at_least=1 - delta)


FINITE_CLASS = r"""Let $\P = \P(v)$ with $v \ge 0$, and $\delta \le 1/2$. With probability at least
    $1 - \delta$, for all $N$ hypotheses of a finite class,
    $$R_g(\theta) \le \robust(\theta) + \kappa \sqrt{\frac{\log(N/\delta)}{2m}}.$$"""


@stated("A bound for a finite class", "ours", FINITE_CLASS)
@v.claim("theorem-3.finite-class", **inside_simplex(64) | SUMMED, budget=1500)
def finite_class(P: Any, law: Any, table: Any, delta: Any) -> Any:
    """Ours: with probability 1 − δ, R_g ≤ robust loss + κ√(ln(N/δ)/(2m)) for all N hypotheses.

    It is for v ≥ 0 and δ ≤ ½.
    """
    v.assume(0 < 2 * delta <= 1)
    bound = bounds.finite_class(0, P, hypotheses=len(table), delta=delta, loss_range=(0, 1))
    truth = bounds.population_robust_loss(table, P, probabilities=law)
    return rarely_beyond(truth, lambda _: slack(bound), P, law, table, delta)


@stated("A finite class, on fresh samples", "ours", FINITE_CLASS)
@v.claim("theorem-3.finite-class.sampled", **inside_simplex(200), **RICH, budget=1200)
def finite_class_sampled(m: int, P: Any, law: Any, table: Any, delta: Any) -> Any:
    """Ours: the finite-class bound on fresh samples."""
    v.assume(0 < 2 * delta <= 1)
    allowed = slack(
        bounds.finite_class(0, P, hypotheses=len(table), delta=delta, loss_range=(0, 1))
    )

    def measure(losses: Any, _: Any) -> tuple[Any, Any]:
        return dro.robust_loss(losses, P), allowed

    truth = bounds.population_robust_loss(table, P, probabilities=law)
    return v.with_probability(WithinSlack(truth, table, law, m, measure), at_least=1 - delta)


@stated(
    "The DKW band",
    "ours",
    r"""Let $v \ge 0$, and let $\hat{F}(t)$ be the share of the sample's losses above $t$. With
    probability at least $1 - \delta$, for all $N$ hypotheses,
    $$R_g(\theta) \le \int_0^1 g(\min(1, \hat{F}(t) + \varepsilon)) \, dt, \quad \varepsilon =
    \sqrt{\frac{\log \max(N/\delta, 2)}{2m}}.$$""",
)
@v.claim(
    "theorem-3.finite-class.band",
    m=v.integers(2, 200),
    P=lambda m: weight_sets(m),
    **RICH,
    budget=300,
)
def band_sampled(m: int, P: Any, law: Any, table: Any, delta: Any) -> Any:
    """Ours: with probability 1 − δ, g of the DKW band is at least R_g for all N hypotheses.

    This is `held_out` with `method="dkw"`. For a ball, g is that of the smallest P(v) around it.
    """
    v.assume(0 < delta < 1)
    outer = bounds.enclosing_permutahedron(P)

    def measure(losses: Any, _: Any) -> tuple[Any, Any]:
        each = bounds.held_out(losses, outer, loss_range=(0, 1), delta=delta, method="dkw")
        return np.array([b.terms["robust_loss"] for b in each]), np.array(list(map(slack, each)))

    truth = bounds.population_robust_loss(table, outer, probabilities=law)
    return v.with_probability(WithinSlack(truth, table, law, m, measure), at_least=1 - delta)


ANY_CLASS = r"""Let $\P = \P(v)$ with $v \ge 0$. With probability at least $1 - \delta$, for every
    $\theta$ of any class,
    $$R_g(\theta) \le \robust(\theta) + 2\kappa \rad(\Theta) + \frac{\kappa}{\sqrt{m}} + 3\kappa
    \sqrt{\frac{\log(2/\delta)}{2m}}.$$"""


@stated("A bound for any class", "ours", ANY_CLASS)
@v.claim("theorem-3.vanishing", **inside_simplex(48) | SUMMED, budget=900)
def vanishing(P: Any, law: Any, table: Any, delta: Any) -> Any:
    """Ours: with probability 1 − δ, R_g ≤ robust loss + κ[2·Rad + 1/√m + 3√(ln(2/δ)/(2m))].

    It is for v ≥ 0 and every θ of any class, whose plain complexity on the sample is Rad.
    """
    v.assume(0 < delta < 1)

    def allowed(losses: Any) -> Any:
        plain = dro.rademacher(losses).value
        return slack(bounds.any_class(0, P, complexity=plain, delta=delta, loss_range=(0, 1)))

    truth = bounds.population_robust_loss(table, P, probabilities=law)
    return rarely_beyond(truth, allowed, P, law, table, delta)


@stated("Any class, on fresh samples", "ours", ANY_CLASS)
@v.claim(
    "theorem-3.vanishing.sampled",
    **inside_simplex(200),
    atoms=v.integers(2, 6),
    law=RICH["law"],
    pairs=lambda atoms: v.matrices(2, atoms, 0, 1),
    delta=RICH["delta"],
    budget=300,
)
def vanishing_sampled(m: int, P: Any, atoms: int, law: Any, pairs: Any, delta: Any) -> Any:
    """Ours: the any-class bound on fresh samples, for classes that pick a loss atom by atom.

    Each atom has two losses to pick from. So the complexity is a sum over the atoms, and is exact
    at any m.
    """
    v.assume(0 < delta < 1)
    table = pairs[np.indices([2] * atoms).reshape(atoms, -1).T, np.arange(atoms)]

    def measure(losses: Any, draws: Any) -> tuple[Any, Any]:
        n = np.bincount(draws, minlength=atoms)
        positive_part = n * comb(n - 1, (n - 1) // 2) / 2.0**n  # the mean of (σ₁ + … + σₙ)⁺
        plain = abs(pairs[1] - pairs[0]) @ positive_part / m
        bound = bounds.any_class(0, P, complexity=plain, delta=delta, loss_range=(0, 1))
        return dro.robust_loss(losses, P), slack(bound)

    truth = bounds.population_robust_loss(table, P, probabilities=law)
    return v.with_probability(WithinSlack(truth, table, law, m, measure), at_least=1 - delta)


@stated(
    "Our bounds cover Theorem 3's left side",
    "ours",
    r"""With $g$ taken from the smallest $\P(v)$ that contains $\P$,
    $$\E_S \robust(\theta) \le R_g(\theta).$$""",
)
@v.claim(
    "theorem-3.vanishing.jensen",
    m=v.integers(2, 8),
    P=lambda m: weight_sets(m, signed=True),
    tolerance=1e-9,
    atoms=v.integers(2, 4),
    law=RICH["law"],
    losses=lambda atoms: v.vectors(atoms, 0, 1),
    budget=300,
)
def jensen(m: int, P: Any, law: Any, losses: Any) -> Any:
    """Ours: Theorem 3's left side is at most R_g, of the smallest P(v) that contains P."""
    outer = bounds.enclosing_permutahedron(P)
    expected = v.E(samples(law, m), lambda s: dro.robust_loss(losses[s], P))
    return v.le(expected, bounds.population_robust_loss(losses, outer, probabilities=law))
