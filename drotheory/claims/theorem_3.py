"""Theorem 3, the generalisation bound, and our bounds that vanish as the sample grows.

`table` holds each hypothesis's loss on each atom of a finite law. "With probability 1 − δ, every
gap is within its slack" is checked in the form that shows by how much: rank all samples by their
worst gap less its slack, and compare the two at the (1 − δ)-quantile. The ids that end in
`.sampled` draw fresh samples instead, from laws that are too rich to sum over.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.special import comb

import drotheory as dro
from drotheory import bounds
from drotheory import verify as v
from drotheory.claims.latex import stated
from drotheory.claims.laws import quantile, samples
from drotheory.claims.sets import polytopes, weight_sets

#: For a claim that runs in floats alone.
ROUNDING = 1e-9


def inside_simplex(most: int) -> dict[str, Any]:
    return {"m": v.integers(2, most), "P": lambda m: polytopes(m)}


def problem(atoms: Any, hypotheses: int) -> dict[str, Any]:
    return {
        "atoms": atoms,
        "hypotheses": v.integers(1, hypotheses),
        "law": lambda atoms: v.vectors(atoms, 0, 1, total=1),
        "table": lambda hypotheses, atoms: v.matrices(hypotheses, atoms, 0, 1),
        "delta": v.reals(0, 1),
    }


def few_atoms(m: int) -> Any:
    """integers(2, 3) up to m = 6, and then 2"""
    return v.integers(2, 3 if m <= 6 else 2)


def affordable(m: int) -> Any:
    """weight_sets(m, signed=True), with no balls beyond m = 8"""
    return weight_sets(m, signed=True) if m <= 8 else polytopes(m, signed=True)


def rounding(m: int, atoms: int) -> float | None:
    """Sums of thousands of terms stay in floats: in rationals, each would take seconds."""
    return ROUNDING if m > 6 or atoms > 2 else None


# A ball costs too much to sum over all signs at a large m.
ANY_SET = {"m": v.integers(2, 20), "P": affordable}
SUMMED = problem(few_atoms, hypotheses=4) | {"tolerance": rounding}
RICH = problem(v.integers(2, 16), hypotheses=16)


@cache
def signed_samples(atoms: int, m: int) -> tuple[Any, Any, Any]:
    """Each of `samples` with each choice of signs, up to order.

    A row counts the draws of each atom with σ = 1, and then with σ = −1. With the rows come the
    number of sign vectors that give each, and the first row of each sample.
    """
    rows, ways = [], []
    for draws in samples(np.ones(atoms), m)[0]:
        counts = np.bincount(draws, minlength=atoms)
        plus = np.indices(tuple(counts + 1)).reshape(atoms, -1).T
        rows.append(np.hstack([plus, counts - plus]))
        choose = [np.array([math.comb(n, i) for i in range(n + 1)]) for n in counts]
        ways.append(math.prod(row[i] for row, i in zip(choose, plus.T, strict=True)))
    return np.vstack(rows), np.concatenate(ways), np.cumsum([0, *map(len, rows[:-1])])


def complexities(table: Any, m: int, P: Any = None) -> Any:
    """The Rademacher complexity on each of `samples`: plain, or robust over P."""
    counts, ways, starts = signed_samples(table.shape[1], m)
    signed = np.hstack([table, -table])
    if P is None:
        correlations = signed @ counts.T.astype(table.dtype) / m
    else:
        draws = np.tile(np.arange(counts.shape[1]), len(counts)).repeat(counts.ravel())
        correlations = dro.robust_loss(signed[:, draws.reshape(-1, m)], P)
    return np.add.reduceat(correlations.max(axis=0) * ways.astype(table.dtype), starts) / 2**m


def slack(bound: bounds.Bound) -> Any:
    return sum(term for name, term in bound.terms.items() if name != "robust_loss")


def deciding(gaps: Any, varying: Any, probabilities: Any, delta: Any) -> tuple[int, int]:
    """The sample at the (1 − δ)-quantile of the worst gap less `varying`, and its worst θ."""
    ranked = [(excess, i) for i, excess in enumerate(gaps.max(axis=0) - varying)]
    _, sample = quantile(ranked, probabilities, delta)
    return sample, gaps[:, sample].argmax()


def at_the_quantile(
    truth: Any,
    seen: Any,
    probabilities: Any,
    delta: Any,
    bound: Callable[[Any, int], bounds.Bound],
    varying: Any = 0,
) -> Any:
    """The worst gap against its slack, on the sample at the (1 − δ)-quantile of their difference.

    `seen` holds the robust losses by hypothesis and sample, `varying` is the part of the slack that
    depends on the sample, and `bound` takes a robust loss and the index of its sample.
    """
    gaps = truth[:, None] - seen
    i, worst = deciding(gaps, varying, probabilities, delta)
    right = bound(seen[worst, i], i)
    return v.le(gaps[worst, i], slack(right), trivial=right.trivial - seen[worst, i])


def on_all_samples(P: Any, law: Any, table: Any, delta: Any) -> tuple[Any, Any]:
    """The robust losses by hypothesis and sample, and the probability of each sample."""
    v.assume(0 < delta < 1)
    draws, probabilities = samples(law, P.m)
    return dro.robust_loss(table[:, draws], P), probabilities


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


@stated(
    "Theorem 3",
    "printed",
    r"""With probability at least $1 - \delta$, for all $\theta \in \Theta$,
    $$\E_{S'} \hat{R}_{S',\P}(\theta) \le \robust(\theta) + 2\rad(\Theta, \P) + 3m \|\P\|_\infty
    \sqrt{\frac{1}{2m} \log\frac{2}{\delta}}.$$""",
)
@v.claim("theorem-3", **ANY_SET | SUMMED, budget=400)
def theorem_3(m: int, P: Any, law: Any, table: Any, delta: Any) -> Any:
    """With probability 1 − δ, every θ has a mean robust loss within the printed bound."""
    R, probabilities = on_all_samples(P, law, table, delta)  # R[θ, S]
    gap = (R @ probabilities)[:, None] - R
    rad = complexities(table, m, P)
    confidence = 3 * m * P.norm(math.inf) * v.sqrt((v.log(2) - v.log(delta)) / (2 * m))
    S, theta = deciding(gap, 2 * rad, probabilities, delta)
    return v.le(gap[theta, S], 2 * rad[S] + confidence, trivial=(1 + P.norm(1)) / 2 - R[theta, S])


@stated(
    "Theorem 3, sharper",
    "ours",
    r"""With probability at least $1 - \delta$, for all $\theta \in \Theta$,
    $$\E_{S'} \hat{R}_{S',\P}(\theta) \le \robust(\theta) + 2\rad(\Theta, \P) + 3m \|\P\|_\infty
    \sqrt{\frac{1}{2m} \log\frac{1}{\delta}}.$$""",
)
@v.claim("theorem-3.sharper", **ANY_SET | SUMMED, budget=300)
def sharper(P: Any, law: Any, table: Any, delta: Any) -> Any:
    """Ours: Theorem 3 with ln(1/δ) in place of its ln(2/δ)."""
    seen, probabilities = on_all_samples(P, law, table, delta)
    robust = complexities(table, P.m, P)

    def bound(loss: Any, i: int) -> bounds.Bound:
        return bounds.theorem_3(loss, P, complexity=robust[i], delta=delta, form="sharper")

    return at_the_quantile(seen @ probabilities, seen, probabilities, delta, bound, 2 * robust)


@stated(
    "Theorem 3, on fresh samples",
    "printed",
    r"""With probability at least $1 - \delta$, for all $\theta \in \Theta$,
    $$\E_{S'} \hat{R}_{S',\P}(\theta) \le \robust(\theta) + 2\rad(\Theta, \P) + 3m \|\P\|_\infty
    \sqrt{\frac{1}{2m} \log\frac{2}{\delta}}.$$""",
)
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


@stated(
    "A bound for a finite class",
    "ours",
    r"""Let $\P = \P(v)$ with $v \ge 0$, and $\delta \le 1/2$. With probability at least $1 -
    \delta$, for all $N$ hypotheses of a finite class,
    $$R_g(\theta) \le \robust(\theta) + \kappa \sqrt{\frac{\log(N/\delta)}{2m}}.$$""",
)
@v.claim("theorem-3.finite-class", **inside_simplex(64) | SUMMED, budget=1500)
def finite_class(P: Any, law: Any, table: Any, delta: Any) -> Any:
    """Ours: with probability 1 − δ, R_g ≤ robust loss + κ√(ln(N/δ)/(2m)) for all N hypotheses.

    It is for v ≥ 0 and δ ≤ ½.
    """
    v.assume(2 * delta <= 1)
    seen, probabilities = on_all_samples(P, law, table, delta)

    def bound(loss: Any, _: int) -> bounds.Bound:
        return bounds.finite_class(loss, P, hypotheses=len(table), delta=delta, loss_range=(0, 1))

    truth = bounds.population_robust_loss(table, P, probabilities=law)
    return at_the_quantile(truth, seen, probabilities, delta, bound)


@stated(
    "A finite class, on fresh samples",
    "ours",
    r"""Let $\P = \P(v)$ with $v \ge 0$, and $\delta \le 1/2$. With probability at least $1 -
    \delta$, for all $N$ hypotheses of a finite class,
    $$R_g(\theta) \le \robust(\theta) + \kappa \sqrt{\frac{\log(N/\delta)}{2m}}.$$""",
)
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


@stated(
    "A bound for any class",
    "ours",
    r"""Let $\P = \P(v)$ with $v \ge 0$. With probability at least $1 - \delta$, for every $\theta$
    of any class,
    $$R_g(\theta) \le \robust(\theta) + 2\kappa \rad(\Theta) + \frac{\kappa}{\sqrt{m}} + 3\kappa
    \sqrt{\frac{\log(2/\delta)}{2m}}.$$""",
)
@v.claim("theorem-3.vanishing", **inside_simplex(48) | SUMMED, budget=900)
def vanishing(m: int, P: Any, law: Any, table: Any, delta: Any) -> Any:
    """Ours: with probability 1 − δ, R_g ≤ robust loss + κ[2·Rad + 1/√m + 3√(ln(2/δ)/(2m))].

    It is for v ≥ 0 and every θ of any class, whose plain complexity on the sample is Rad.
    """
    seen, probabilities = on_all_samples(P, law, table, delta)
    plain, kappa = complexities(table, m), m * P.norm(math.inf)

    def bound(loss: Any, i: int) -> bounds.Bound:
        return bounds.any_class(loss, P, complexity=plain[i], delta=delta, loss_range=(0, 1))

    truth = bounds.population_robust_loss(table, P, probabilities=law)
    return at_the_quantile(truth, seen, probabilities, delta, bound, 2 * kappa * plain)


@stated(
    "Any class, on fresh samples",
    "ours",
    r"""Let $\P = \P(v)$ with $v \ge 0$. With probability at least $1 - \delta$, for every $\theta$
    of any class,
    $$R_g(\theta) \le \robust(\theta) + 2\kappa \rad(\Theta) + \frac{\kappa}{\sqrt{m}} + 3\kappa
    \sqrt{\frac{\log(2/\delta)}{2m}}.$$""",
)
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
    tolerance=ROUNDING,
    atoms=v.integers(2, 4),
    law=RICH["law"],
    losses=lambda atoms: v.vectors(atoms, 0, 1),
    budget=300,
)
def jensen(m: int, P: Any, law: Any, losses: Any) -> Any:
    """Ours: Theorem 3's left side is at most R_g, of the smallest P(v) that contains P."""
    draws, probabilities = samples(law, m)
    outer = bounds.enclosing_permutahedron(P)
    expected = dro.robust_loss(losses[draws], P) @ probabilities
    return v.le(expected, bounds.population_robust_loss(losses, outer, probabilities=law))
