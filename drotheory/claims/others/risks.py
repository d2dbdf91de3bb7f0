"""The risks: each one's dual form and coherence, and Levy, Carmon, Duchi and Sidford's bounds on
the bias of a mini-batch.

The bodies call `robust_loss` in floats, so they check the code as well as the statements.
"""

import math
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

import drotheory as dro
from drotheory import verify as v
from drotheory.claims.domains.tallies import SAMPLE, probability, tallies
from drotheory.claims.latex import stated

WEIGHTED = {
    "m": v.integers(1, 6),
    "losses": lambda m: v.vectors(m, -5, 5),
    "masses": lambda m: v.vectors(m, 0.01, 1),
    "tolerance": 1e-7,
}
SETS, PENALTIES = ("CVaR", "χ²", "KL", "spectral"), ("χ² penalty", "KL penalty")


def named(kind: str, size: Any) -> dro.Risk:
    """The risk of that kind, with a parameter that grows with `size`, from (0, 1]."""
    if kind == "CVaR":
        return dro.CVaR(size)
    if kind == "spectral":
        return dro.Spectral(lambda u: u**size)
    divergence = dro.KL if kind.startswith("KL") else dro.ChiSquare
    return divergence(4 * size) if kind in SETS else divergence(penalty=4 * size)


def least(convex: Any, low: float, high: float) -> Any:
    """The minimum over an interval. A second search, about the first's end, sharpens a kink."""
    near = minimize_scalar(convex, bounds=(low, high), options={"xatol": 1e-7}).x
    ends = max(low - near, -1e-5), min(high - near, 1e-5)
    return minimize_scalar(lambda t: convex(near + t), bounds=ends, options={"xatol": 1e-10}).fun


@stated(
    "CVaR's dual",
    "printed",
    r"""$$R(\ell) = \min_\eta \left( \eta + \frac{\E \max(\ell - \eta, 0)}{\alpha} \right).$$""",
)
@v.claim("risk.cvar.dual", **WEIGHTED, alpha=v.reals(0.001, 1), budget=300)
def cvar_dual(losses: Any, masses: Any, alpha: Any) -> Any:
    """CVaR is the least of η + E (ℓ − η)₊ / α, and one of the losses is a best η."""
    q = masses / masses.sum()
    dual = min(eta + q @ np.maximum(losses - eta, 0) / alpha for eta in losses)
    return v.eq(dro.robust_loss(losses, dro.CVaR(alpha), sample_weight=masses), dual)


@stated(
    "The χ² ball's dual",
    "printed",
    r"""$$R(\ell) = \inf_\eta \left( \eta + \sqrt{(1 + 2\rho) \, \E {\max(\ell - \eta, 0)}^2}
    \right).$$""",
)
@v.claim("risk.chi-square.dual", **WEIGHTED, rho=v.reals(0.01, 20), budget=100)
def chi_square_dual(losses: Any, masses: Any, rho: Any) -> Any:
    """The χ² ball's risk is the least of η + √((1 + 2ρ) E (ℓ − η)₊²)."""
    q = masses / masses.sum()

    def dual(eta: Any) -> Any:
        return eta + math.sqrt((1 + 2 * rho) * (q @ np.maximum(losses - eta, 0) ** 2))

    risk = dro.robust_loss(losses, dro.ChiSquare(rho), sample_weight=masses)
    return v.eq(risk, least(dual, -50, 6))


@stated(
    "The χ² penalty's dual",
    "printed",
    r"""$$R(\ell) = \min_\eta \left( \eta + \frac{\lambda}{2} + \frac{\E {\max(\ell - \eta,
    0)}^2}{2\lambda} \right).$$""",
)
@v.claim("risk.chi-square-penalty.dual", **WEIGHTED, price=v.reals(0.01, 20), budget=100)
def chi_square_penalty_dual(losses: Any, masses: Any, price: Any) -> Any:
    """The χ² penalty's risk is the least of η + λ/2 + E (ℓ − η)₊² / (2λ)."""
    q = masses / masses.sum()

    def dual(eta: Any) -> Any:
        return eta + price / 2 + q @ np.maximum(losses - eta, 0) ** 2 / (2 * price)

    risk = dro.robust_loss(losses, dro.ChiSquare(penalty=price), sample_weight=masses)
    return v.eq(risk, least(dual, -50, 6))


@stated(
    "The KL ball's dual",
    "standard",
    r"""$$R(\ell) = \inf_{\lambda > 0} \left( \lambda \rho + \lambda \log \E \exp(\ell/\lambda)
    \right).$$""",
)
@v.claim("risk.kl.dual", **WEIGHTED, rho=v.reals(0.01, 5), budget=60)
def kl_dual(losses: Any, masses: Any, rho: Any) -> Any:
    """The KL ball's risk is the infimum over λ > 0 of λρ + λ ln E exp(ℓ/λ)."""
    q, top = masses / masses.sum(), losses.max()

    def dual(price: Any) -> Any:
        return top + price * (rho + math.log(q @ np.exp((losses - top) / price)))

    risk = dro.robust_loss(losses, dro.KL(rho), sample_weight=masses)
    return v.eq(risk, least(dual, 1e-12, 50))


@stated(
    "The KL penalty's dual",
    "standard",
    r"""$$R(\ell) = \lambda \log \E \exp(\ell/\lambda).$$""",
)
@v.claim("risk.kl-penalty.dual", **WEIGHTED, price=v.reals(0.01, 20), budget=150)
def kl_penalty_dual(losses: Any, masses: Any, price: Any) -> Any:
    """The KL penalty's risk is λ ln E exp(ℓ/λ)."""
    risk = dro.robust_loss(losses, dro.KL(penalty=price), sample_weight=masses)
    return v.eq(risk, price * logsumexp(losses / price, b=masses / masses.sum()))


@stated(
    "Spectral risks mix CVaRs",
    "standard",
    r"""The distortion $w \min(u/\alpha, 1) + (1 - w) \min(u/\beta, 1)$ has
    $$R(\ell) = w \, \mathrm{CVaR}_\alpha(\ell) + (1 - w) \, \mathrm{CVaR}_\beta(\ell).$$""",
)
@v.claim(
    "risk.spectral.dual", **WEIGHTED, levels=v.vectors(2, 0.01, 1), share=v.reals(0, 1), budget=100
)
def spectral_dual(losses: Any, masses: Any, levels: Any, share: Any) -> Any:
    """A distortion that mixes those of two CVaRs gives the same mixture of their risks."""
    parts = (share, levels[0]), (1 - share, levels[1])
    risk = dro.Spectral(lambda u: sum(w * np.minimum(u / alpha, 1) for w, alpha in parts))
    mixed = sum(w * dro.robust_loss(losses, dro.CVaR(a), sample_weight=masses) for w, a in parts)
    return v.eq(dro.robust_loss(losses, risk, sample_weight=masses), mixed)


@stated(
    "Every risk is convex",
    "standard",
    r"""For $0 \le t \le 1$, $R(\ell + t) = R(\ell) + t$, $R(\ell) \le R(\max(\ell, \ell'))$ and
    $$R(t \ell + (1 - t) \ell') \le t R(\ell) + (1 - t) R(\ell').$$""",
)
@v.claim(
    "risk.convex",
    **WEIGHTED,
    kind=v.choices(*SETS, *PENALTIES),
    size=v.reals(0.01, 1),
    others=lambda m: v.vectors(m, -5, 5),
    t=v.reals(0, 1),
    budget=120,
)
def convex(losses: Any, masses: Any, kind: str, size: Any, others: Any, t: Any) -> Any:
    """Every risk is convex, rises with the losses, and follows a shift of them all."""
    rows = [losses, others, t * losses + (1 - t) * others, np.maximum(losses, others), losses + t]
    risks = dro.robust_loss(np.array(rows), named(kind, size), axis=1, sample_weight=masses)
    first, second, mixed, greater, shifted = risks
    return [
        v.le(mixed, t * first + (1 - t) * second),
        v.le(first, greater),
        v.eq(shifted, first + t),
    ]


@stated(
    "With no penalty it is coherent",
    "standard",
    r"""For CVaR, the two balls and a spectral risk, and any $c \ge 0$,
    $$R(c \ell) = c R(\ell).$$""",
)
@v.claim(
    "risk.coherent",
    **WEIGHTED,
    kind=v.choices(*SETS),
    size=v.reals(0.01, 1),
    scale=v.reals(0, 100),
    budget=120,
)
def coherent(losses: Any, masses: Any, kind: str, size: Any, scale: Any) -> Any:
    """A risk with no penalty also follows a scaling of the losses, so it is coherent."""
    rows = np.array([losses, scale * losses])
    plain, scaled = dro.robust_loss(rows, named(kind, size), axis=1, sample_weight=masses)
    return v.eq(scaled, scale * plain)


def risk_and_batch_mean(risk: dro.Risk, n: int, points: Any, law: Any) -> tuple[Any, Any]:
    """The law's risk, and the mean risk of n draws, summed over every batch."""
    batches = np.array([points.repeat(counts) for counts in tallies(len(law), n)])
    batch_mean = probability(law, n, dro.robust_loss(batches, risk, axis=1))
    return dro.robust_loss(points, risk, sample_weight=law), batch_mean


BATCH = {**SAMPLE, "tolerance": 1e-9}


@stated(
    "A batch's risk is too low",
    "variant",
    r"""Proposition 1 has this for CVaR and divergences. For spectral risks too,
    $$\bar{R}_n \le R.$$""",
)
@v.claim(
    "batch-bias.sign", **BATCH, kind=v.choices(*SETS, *PENALTIES), size=v.reals(0.01, 1), budget=60
)
def sign(n: int, points: Any, law: Any, kind: str, size: Any) -> Any:
    """A batch's risk is too low on average."""
    whole, batch_mean = risk_and_batch_mean(named(kind, size), n, points, law)
    return v.le(batch_mean, whole)


@stated(
    "The bias of CVaR",
    "printed",
    r"""With the constant from the proof of Proposition 1,
    $$R - \bar{R}_n \le \frac{3}{\sqrt{\alpha n}}.$$""",
)
@v.claim("batch-bias.cvar", **BATCH, alpha=v.reals(0.001, 1), budget=200)
def cvar_bias(n: int, points: Any, law: Any, alpha: Any) -> Any:
    """For losses in [0, 1], CVaR's bias is at most 3/√(αn)."""
    whole, batch_mean = risk_and_batch_mean(dro.CVaR(alpha), n, points, law)
    return v.le(whole - batch_mean, 3 / math.sqrt(alpha * n), trivial=1)


@stated(
    "The bias of the χ² ball",
    "printed",
    r"""With the constants from the proof of Proposition 1,
    $$R - \bar{R}_n \le 3 \sqrt{\frac{(1 + 2\rho)(4 + \log n)}{4n}}.$$""",
)
@v.claim("batch-bias.chi-square", **BATCH, rho=v.reals(0, 100), budget=150)
def chi_square_bias(n: int, points: Any, law: Any, rho: Any) -> Any:
    """For losses in [0, 1], the χ² ball's bias is at most 3√((1 + 2ρ)(4 + ln n)/(4n))."""
    whole, batch_mean = risk_and_batch_mean(dro.ChiSquare(rho), n, points, law)
    bound = 3 * math.sqrt((1 + 2 * rho) * (4 + math.log(n)) / (4 * n))
    return v.le(whole - batch_mean, bound, trivial=1)


@stated(
    "The bias of the χ² penalty",
    "variant",
    r"""Proposition 1 gives the order. With our constant,
    $$R - \bar{R}_n \le \frac{1}{\lambda n}.$$""",
)
@v.claim("batch-bias.chi-square-penalty", **BATCH, price=v.reals(0.001, 10), budget=150)
def chi_square_penalty_bias(n: int, points: Any, law: Any, price: Any) -> Any:
    """For losses in [0, 1], the χ² penalty's bias is at most 1/(λn). The constant 1 is ours."""
    whole, batch_mean = risk_and_batch_mean(dro.ChiSquare(penalty=price), n, points, law)
    return v.le(whole - batch_mean, 1 / (price * n), trivial=1)
