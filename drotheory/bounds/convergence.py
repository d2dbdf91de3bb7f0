"""Theorem 2 and Corollary 1: where SGD settles, and how fast WSGD gets there."""

from drotheory.bounds.arguments import Form, finite, nonnegative, positive, require_form
from drotheory.bounds.arithmetic import alike, log
from drotheory.bounds.result import UNIT_LOSSES, Bound
from drotheory.weights.scalars import Number, whole_number

_ABOVE_ONE = "for r > 1 WSGD does not descend the robust loss over P(v(q, r))"


def theorem_2(
    minimum: Number,
    *,
    radius: Number,
    lipschitz: Number,
    excess: Number,
    mu: Number | None = None,
    eta: Number | None = None,
    form: Form = "repaired",
) -> Bound:
    """The robust loss over P(k), anywhere in a ball that SGD with step `eta` never leaves.

    `minimum` is the least mean loss in the ball. Each batch's loss is `mu`-strongly convex, and its
    own minimum is at most `excess` higher: the paper's δ. The sharper form drops the term
    2B²/(μη²), and needs neither `mu`, `eta` nor SGD. The trivial bound is the paper's 1.

    >>> theorem_2(0.1, radius=0.2, lipschitz=1, excess=0.25, form="sharper")
    Bound(0.75 = minimum 0.1 + lipschitz 0.4 + excess 0.25; for losses in [0, 1])
    """
    require_form(form)
    minimum, B, L, excess = alike(
        finite(minimum, "minimum"),
        nonnegative(radius, "radius"),
        nonnegative(lipschitz, "lipschitz"),
        finite(excess, "excess"),
    )
    terms = {"minimum": minimum}
    if form != "sharper":
        if mu is None or eta is None:
            raise ValueError("Theorem 2 needs mu and eta; pass both, or use form='sharper'.")
        B, mu, eta = alike(B, positive(mu, "mu"), positive(eta, "eta"))
        terms["step"] = 2 * (B / eta) * (B / eta) / mu
    terms |= {"lipschitz": 2 * L * B, "excess": excess}
    return Bound(terms, trivial=1.0, scope=UNIT_LOSSES)


def corollary_1(
    T: int, *, lipschitz: Number, mu: Number, r: Number, form: Form = "repaired"
) -> Bound:
    """The expected excess robust loss after T > 1 steps of WSGD(q, r), of size 1/(μt).

    It is true for 0 <= r <= 1, with each step projected onto a bounded convex set. The paper prints
    it for every r >= 0. Strong convexity alone gives the trivial bound L²/(2μ).

    >>> corollary_1(10_000, lipschitz=1, mu=0.5, r=0.3)
    Bound(0.0347152 = rate 0.0347152)
    """
    require_form(form)
    if whole_number(T, "T") == 1:
        raise ValueError("T is 1, but Corollary 1 starts at the second step; pass T > 1.")
    r = finite(r, "r")
    if r < 0:
        raise ValueError(f"r is {r}, which makes the robust loss non-convex; pass 0 <= r <= 1.")
    if r > 1 and form != "printed":
        raise ValueError(
            f"r is {r}, and {_ABOVE_ONE}; "
            "pass 0 <= r <= 1, or form='printed' to see the false bound."
        )
    steps, L, mu = alike(T, nonnegative(lipschitz, "lipschitz"), positive(mu, "mu"))
    return Bound(
        {"rate": 17 * L * L * (1 + log(steps)) / (mu * steps)},
        trivial=L * L / (2 * mu),
        erratum=_ABOVE_ONE if r > 1 else None,
    )
