"""Where each statement stands in the papers, and the notation that a section shares."""

from dataclasses import dataclass

from drotheory.claims.macros import expanded


@dataclass(frozen=True)
class Topic:
    title: str
    paper: str
    #: The ids that it holds, up to their first full stop.
    stems: list[str]
    figures: list[str]
    #: The notation that its statements share.
    notation: str


HOU = (
    "Hou, Huang and Zhang, Distributionally Robust Optimization Leads to Better Generalization:"
    " on SGD and Beyond"
)
HOLLAND = "Holland and Ikeda, Better generalization with less data using robust gradient descent"
LEVY = (
    "Levy, Carmon, Duchi and Sidford, Large-Scale Methods for Distributionally Robust Optimization"
)
TEXTBOOK = "Standard results of probability"


@dataclass(frozen=True)
class Numbered:
    """A result as its work numbers or names it."""

    paper: str
    title: str
    #: The id of the statement as printed, and of what is true instead if that is false.
    claim: str
    repair: str | None = None


#: In the order of the two works. `drotheory.claims.relatives` gives the other claims about each.
RESULTS = (
    Numbered(HOU, "Section 1, importance weights", "importance-weights.unbiased"),
    Numbered(HOU, "Theorem 1", "theorem-1"),
    Numbered(HOU, "Theorem 2", "theorem-2"),
    Numbered(HOU, "Theorem 3", "theorem-3"),
    Numbered(HOU, "Theorem 4, equation (3)", "theorem-4.plain"),
    Numbered(HOU, "Theorem 4, equation (4)", "theorem-4.robust", "theorem-4.robust.repaired"),
    Numbered(HOU, "Theorem 4, the deviation", "theorem-4.deviation"),
    Numbered(HOU, "Footnote 3", "weight-decay.norm"),
    Numbered(HOU, "Theorem 5", "theorem-5"),
    Numbered(HOU, "Corollary 1", "corollary-1", "corollary-1.repaired"),
    Numbered(HOU, "Table 1, the wins", "table-1.wins"),
    Numbered(HOU, "Table 1, the prose", "table-1.prose", "table-1.prose.repaired"),
    Numbered(HOU, "Lemma 1", "lemma-1"),
    Numbered(HOU, "Lemma 2", "lemma-2", "lemma-2.repaired"),
    Numbered(HOU, "Lemma 3", "lemma-3"),
    Numbered(HOU, "Lemma 4", "lemma-4"),
    Numbered(HOU, "Lemma 5", "lemma-5"),
    Numbered(HOU, "Lemma 6", "lemma-6"),
    Numbered(HOU, "Lemma 7", "lemma-7"),
    Numbered(
        HOU,
        "Proof of Theorem 4, the radius",
        "theorem-4.radius-step",
        "theorem-4.radius-step.repaired",
    ),
    Numbered(
        HOU,
        "Proof of Theorem 5, by Lemma 2",
        "theorem-5.lemma-2-step",
        "theorem-5.lemma-2-step.repaired",
    ),
    Numbered(HOU, "Appendix C, the weights", "appendix-c.formula"),
    Numbered(HOU, "Appendix C, no bias", "appendix-c.unbiased", "appendix-c.unbiased.repaired"),
    Numbered(HOU, "Appendix C, the gradient's bound", "appendix-c.gradient-bound"),
    Numbered(HOLLAND, "The mean of normal data", "mean.gaussian"),
    Numbered(HOLLAND, "The mean, by Chebyshev", "mean.chebyshev"),
    Numbered(HOLLAND, "The mean, from below", "mean.catoni-lower"),
    Numbered(HOLLAND, "The M-estimate's bound", "m-estimate.bound", "m-estimate.bound.repaired"),
    Numbered(HOLLAND, "The fixed point", "robust-gd.fixed-point"),
    Numbered(HOLLAND, "The rate of robust descent", "robust-gd.rate"),
)

TOPICS = {
    "robust-loss": Topic(
        "Lemmas 1 to 6: the robust loss",
        HOU,
        stems=["lemma-1", "lemma-2", "lemma-3", "lemma-4", "lemma-5", "lemma-6"],
        figures=["weight-sets", "robust-loss"],
        notation=expanded(
            r"""A weight set $\P$ is compact and symmetric, and each $p \in \P$ has $m$ entries that
            sum to 1. They may be negative, unless $\P$ lies in the simplex $\Sigma_+$. On a sample
            $S$, the robust loss is
            $$\robust(\theta) = \sup_{p \in \P} \sum_{i=1}^m p_i \ell(z_i, \theta).$$
            Write $\|\P\|_q$ for the largest $\|p\|_q$ in $\P$. $\P(k)$ holds the vectors with $k$
            entries of $1/k$, and $\P(v)$ is the convex hull of the permutations of $v$."""
        ),
    ),
    "update": Topic(
        "Theorem 1: the size of SGD's update",
        HOU,
        stems=["theorem-1"],
        figures=["theorem-1", "escape"],
        notation=expanded(
            r"""Column $i$ of $G$ is the gradient of the $i$-th of $m$ losses, so $Gp$ is the
            gradient of the loss weighted by $p$. The uniform weights are $p_0$. A batch of size $k$
            is a uniform draw from $\P(k)$, the vectors with $k$ entries of $1/k$."""
        ),
    ),
    "settling": Topic(
        "Theorem 2: where SGD settles",
        HOU,
        stems=["theorem-2"],
        figures=["theorem-2"],
        notation=expanded(
            r"""$\mathcal{B}$ is a ball of radius $B$, and $\eta$ is SGD's constant learning rate.
            $\hat{R}_{S,p}$ is the loss weighted by $p$: a batch's mean for $p \in \P(k)$, and the
            whole sample's for $p_0$."""
        ),
    ),
    "generalisation": Topic(
        "Theorem 3: generalisation",
        HOU,
        stems=["theorem-3", "held-out"],
        figures=["theorem-3", "rademacher", "certificate"],
        notation=expanded(
            r"""Losses lie in $[0, 1]$. With uniform random signs $\sigma_i$, the robust Rademacher
            complexity is
            $$\rad(\Theta, \P) = \E \sup_{\theta \in \Theta} \sup_{p \in \P} \sum_{i=1}^m \sigma_i
            p_i \ell(z_i, \theta),$$
            and the plain one, $\rad(\Theta)$, has $p_i = 1/m$. For $v$ in falling order, let
            $\kappa = m v_1$, and let $g$ be piecewise linear with $g(i/m) = v_1 + \cdots + v_i$.
            Our bounds are on the population's robust loss,
            $$R_g(\theta) = \int_0^1 g(\Pr[\ell(z, \theta) > t]) \, dt.$$"""
        ),
    ),
    "covering": Topic(
        "Theorem 4 and Lemma 7: covering numbers",
        HOU,
        stems=["lemma-7", "theorem-4"],
        figures=["theorem-4"],
        notation=expanded(
            r"""$\Theta(S)$ holds each hypothesis's vector of losses $\ell_i \in [0, 1]$, and
            $\Theta(S, \P)$ holds the vectors with entries $m p_i \ell_i$, for $p \in \P$. $\N(A,
            \varepsilon)$ is the covering number in the $L_p$ norm, and $d_*(m) = m^{1 - 1/p}$.
            $\RAD_p(\P)$ is the radius of the least $L_p$ ball around the uniform weights that holds
            $\P$."""
        ),
    ),
    "localised": Topic(
        "Theorem 5: localised complexity",
        HOU,
        stems=["theorem-5"],
        figures=["theorem-5"],
        notation=expanded(
            r"""Losses lie in $[0, 1]$ and are $L$-Lipschitz in $\theta$. $\Theta_c$ holds the
            $\theta$ of a bounded set that have $\E_S \robust(\theta) \le c$, and $\N(\Theta_c,
            \varepsilon)$ is the size of its least internal $\varepsilon$-net. $\inner$ is the
            radius of the largest $L_\infty$ ball of weights around $p_0$ inside the hull of
            $\P$."""
        ),
    ),
    "wsgd": Topic(
        "Appendix C: what WSGD optimises",
        HOU,
        stems=["appendix-c"],
        figures=["wsgd-weights"],
        notation=expanded(
            r"""In a batch of $B$, WSGD gives the weight $w_i = r$ to the $\lceil qB \rceil$
            smallest losses, and 1 to the others. Their sum $W$ must not be 0. Its gradient is
            $$g_t = \frac{1}{W} \sum_{i=1}^B w_i \nabla \ell(z_{j_i}, \theta).$$"""
        ),
    ),
    "rate": Topic(
        "Corollary 1: the rate of WSGD",
        HOU,
        stems=["corollary-1"],
        figures=["corollary-1"],
        notation=expanded(
            r"""Losses are $\mu$-strongly convex and $L$-Lipschitz. No loss is both on all of
            $\mathbb{R}^d$, so each step is projected onto the unit ball. Here $\P = \P(v(q, r))$,
            and $\hat{R}^*$ is the least robust loss over it."""
        ),
    ),
    "experiments": Topic(
        "Table 1: the experiments",
        HOU,
        stems=["table-1"],
        figures=[],
        notation=expanded(
            r"""These are arithmetic on the printed numbers. No network was trained for them."""
        ),
    ),
    "remarks": Topic(
        "Remarks made in passing",
        HOU,
        stems=["importance-weights", "weight-decay"],
        figures=[],
        notation=expanded(r"""One is from the introduction, and one from a footnote."""),
    ),
    "plain-mean": Topic(
        "The plain mean",
        HOLLAND,
        stems=["mean"],
        figures=["deviation"],
        notation=expanded(
            r"""$\bar{x}$ is the mean of $n$ independent draws of $x$, whose variance is
            $\sigma^2$."""
        ),
    ),
    "m-estimates": Topic(
        "The M-estimate",
        HOLLAND,
        stems=["m-estimate"],
        figures=["influence"],
        notation=expanded(
            r"""From $n$ independent draws of variance $\sigma^2$, the M-estimate $\hat{x}_M$ is the
            $\theta$ that minimises
            $$\sum_{i=1}^n \rho\left(\frac{x_i - \theta}{s}\right), \quad s^2 = \frac{\sigma^2
            n}{\log(2/\delta)}.$$"""
        ),
    ),
    "robust-descent": Topic(
        "Robust gradient descent",
        HOLLAND,
        stems=["robust-gd"],
        figures=["descent-paths", "risk-by-steps", "risk-by-n"],
        notation=expanded(
            r"""Each of the $d$ coordinates of the gradient is an M-estimate from $n$ examples. The
            step size is $\alpha$, and $\psi$ is the derivative of $\rho$."""
        ),
    ),
    "risks": Topic(
        "Risks and their duals",
        LEVY,
        stems=["risk"],
        figures=[],
        notation=expanded(
            r"""$R(\ell)$ is the greatest $p \cdot \ell$, less any penalty, over weights $p$ near
            the base weights $q$. CVaR has $p \le q/\alpha$. The $\chi^2$ divergence is $\sum_i
            {(p_i - q_i)}^2 / (2 q_i)$, and the KL divergence is $\sum_i p_i \log(p_i/q_i)$. Either
            is kept within $\rho$, or charged at $\lambda$. $\E$ is the mean under $q$."""
        ),
    ),
    "batch-bias": Topic(
        "The bias of a mini-batch",
        LEVY,
        stems=["batch-bias"],
        figures=[],
        notation=expanded(
            r"""The losses lie in $[0, 1]$. $R$ is the risk of their law, and $\bar{R}_n$ is the
            mean risk of a batch of $n$ independent draws."""
        ),
    ),
    "classics": Topic(
        "Concentration and symmetrisation",
        TEXTBOOK,
        stems=[
            "markov",
            "chebyshev",
            "chernoff",
            "hoeffding",
            "bernstein",
            "mcdiarmid",
            "massart",
            "symmetrisation",
        ],
        figures=[],
        notation=expanded(
            r"""The law of $x$ has finite support, and its variance is $\sigma^2$. $S$ is a sample
            of $n$ independent draws $x_i$, whose mean is $\bar{x}$. The $\epsilon_i$ are
            independent fair signs."""
        ),
    ),
}
