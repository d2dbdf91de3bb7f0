"""Every figure of the gallery, in its order. To add one, list it here and export its function."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from drotheory.plots import (
    certificate,
    deviation,
    escape,
    influence,
    rademacher,
    rank_weights,
    robust_descent,
    set_size,
    settings,
    simplex,
    theorem_1,
    theorem_2,
    theorem_3,
    theorem_4,
    theorem_5,
    wsgd_rate,
)
from drotheory.plots.table import Table


def _no_options() -> dict[str, Any]:
    return {}


@dataclass(frozen=True)
class Entry:
    #: On the command line, and the stem of its files.
    name: str
    #: `draw(ax, seed=seed)`, with every other option at its default.
    draw: Callable[..., Table]
    #: Plain text on what the defaults show. It holds no result that depends on the seed.
    caption: str
    #: Width and height in inches, with the legend.
    size: tuple[float, float] = (6.4, 4.6)
    #: From a user's settings on the command line to keywords of `draw`.
    options: Callable[..., dict[str, Any]] = _no_options

    @property
    def settings(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.options).parameters)


_ENTRIES = (
    Entry(
        "weight-sets",
        simplex.sets_on_simplex,
        "Four weight sets for m = 3, each between its inner and outer L₂ balls. The WSGD set has "
        "batches of 2 and q = ½, and its negative r takes it out of the simplex.",
        (8.6, 2.9),
    ),
    Entry(
        "wsgd-weights",
        rank_weights.weights_by_rank,
        "The mean weight v(q, r) that WSGD gives each rank of loss, for m = 500. It is a smoothed "
        "step. For r above 1 it rises with the rank, so WSGD favours the smallest losses.",
        (9.6, 3.9),
    ),
    Entry(
        "theorem-1",
        theorem_1.update_by_batch_size,
        "Theorem 1 against sampled batches, for a softmax model fitted to 1,797 handwritten "
        "digits. The expected squared update falls as 1/k, then meets that of the full gradient. "
        "The shade is the noise scale's 95% interval: there a batch's noise equals its signal.",
    ),
    Entry(
        "robust-loss",
        set_size.loss_by_set_size,
        "The robust loss of 100 quantiles of Beta(2, 8), as sets of four kinds grow inside the "
        "simplex. WSGD has batches of 16. A small L₂ ball adds a multiple of the standard "
        "deviation to the mean, and no set of that radius adds more.",
        options=settings.robust_loss,
    ),
    Entry(
        "rademacher",
        rademacher.complexity_by_sample_size,
        "Empirical Rademacher complexity of the loss |z − θ|, for five θ and one growing uniform "
        "sample. The plain complexity falls as 1/√m, as does that of a ball whose radius is about "
        "1/m. For P(αm) and WSGD it levels off.",
        options=settings.rademacher,
    ),
    Entry(
        "theorem-3",
        theorem_3.gap_by_sample_size,
        "Theorem 3 by term, for the loss |z − θ|, five θ and uniform z. Its complexity term stays "
        "above the trivial bound, while the others fall as 1/√m, like the true gap. That is the "
        "largest over θ, at its 0.95 quantile over 300 samples. Shades are 95% intervals.",
        (6.4, 5.0),
        options=settings.theorem_3,
    ),
    Entry(
        "certificate",
        certificate.certificate_by_set_size,
        "CVaR of 2,000 quantiles of a log-normal law, clipped to [0, 10], between the bounds of "
        "the default band. They hold at all levels together. Theorem 3 leaves the range far "
        "sooner, even for a class of one hypothesis.",
        (6.4, 4.8),
        options=settings.certificate,
    ),
    Entry(
        "theorem-4",
        theorem_4.covering_bound_by_sample_size,
        "Equation (4) for P(1) and losses that are all 1, as ε → 0. The printed bound falls below "
        "the exact complexity at the marked m, and the repaired one stays above it.",
        (6.4, 4.4),
        options=settings.theorem_4,
    ),
    Entry(
        "theorem-5",
        theorem_5.localised_bound_by_radius,
        "Theorem 5 at its best ε, for the loss |θz| with θ in [−1, 1] and uniform z. It tightens "
        "as the L∞ ball grows, as the paper says. At this c it is vacuous inside the simplex, and "
        "equation (3) on the same hypotheses is tighter at every radius.",
        options=settings.theorem_5,
    ),
    Entry(
        "corollary-1",
        wsgd_rate.gap_by_steps,
        "Projected WSGD with q = ½ and batches of 4, on 8 quadratics in two clusters. For r ≤ 1 "
        "the gap falls about as 1/T, far below Corollary 1. For r > 1 it stalls, and the bound "
        "falls through it.",
    ),
    Entry(
        "theorem-2",
        theorem_2.bound_by_learning_rate,
        "Theorem 2 on 12 quadratics, in the least ball that holds each batch's minimum and that "
        "SGD cannot leave. Its term in 1/η² makes it vacuous at small rates, where the robust loss "
        "is no worse. The bound holds without that term.",
        options=settings.theorem_2,
    ),
    Entry(
        "escape",
        escape.escape_by_batch_size,
        "How soon SGD at rate ¼ gets from 0.05 to 0.5 away from the minimum of ‖θ‖²/2, split among "
        "the examples in three ways. Where gradients cancel, smaller batches leave sooner, as "
        "section 4 says. Where they vanish SGD stays, unless the curvature is very uneven.",
    ),
    Entry(
        "influence",
        influence.rho_and_slope,
        "The six losses ρ of the M-estimates, and their slopes. The square gives the mean, which "
        "one point can pull without limit, and the absolute value gives the median.",
        (8.6, 3.8),
    ),
    Entry(
        "deviation",
        deviation.deviation_by_delta,
        "Estimates of a log-normal mean. The plain mean's error grows fastest as δ falls. Lee and "
        "Valiant's dashed line is the Gaussian bound, which is theirs only in the limit. With an "
        "estimated σ the M-estimate has no bound.",
        options=settings.deviation,
    ),
    Entry(
        "descent-paths",
        robust_descent.descent_paths,
        "Descent from one start to the optimum at the cross, on 30 samples of 500 with log-normal "
        "noise. The oracle knows the true gradient. Robust descent ends nearer to it than plain.",
        (8.6, 3.1),
    ),
    Entry(
        "risk-by-steps",
        robust_descent.risk_by_steps,
        "Holland and Ikeda's regression. The excess risk falls geometrically, to a floor that "
        "robust gradients lower under heavy tails. Under normal noise there is nothing to gain.",
        (10.5, 3.8),
    ),
    Entry(
        "risk-by-n",
        robust_descent.risk_by_sample_size,
        "That floor against the sample size. The mean over trials is itself heavy-tailed for plain "
        "descent, so its t intervals are rough.",
        (10.5, 3.8),
    ),
)

FIGURES: Mapping[str, Entry] = MappingProxyType({entry.name: entry for entry in _ENTRIES})
