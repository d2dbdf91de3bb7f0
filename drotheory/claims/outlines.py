"""The proofs of Theorems 2 to 5, step by step: which claim each step is, or what it cites."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    #: Prose, with $…$ in standard LaTeX.
    text: str
    #: The claim that checks it. With none, the step is a textbook's and no machine checked it.
    claim: str = ""


MEAN = Step("A bound for each sign vector holds for the mean over them.", "theorem-4.mean-step")
UNION = Step(r"At the printed deviation, the chances sum to $\delta$.", "theorem-5.union-step")

#: By the id of the theorem.
OUTLINES = {
    "theorem-2": [
        Step(
            "By strong convexity, a batch's gradient bounds its excess loss.",
            "theorem-2.convexity-step",
        ),
        Step("SGD stays in the ball, so its gradients are short.", "theorem-2.gradient-step"),
        Step("An endless run draws every batch, almost surely: the second Borel–Cantelli lemma."),
        Step(
            "Across the ball, a batch's loss moves by at most $2LB$. From the batch's minimum, "
            "this alone gives the theorem, with none of the steps above.",
            "theorem-2.every-m",
        ),
    ],
    "theorem-3": [
        Step(r"The largest gap $\Phi(S)$ has bounded differences.", "theorem-3.differences-step"),
        Step(r"So $\Phi(S)$ is probably near its mean: McDiarmid's inequality."),
        Step("A second sample bounds that mean: Jensen's inequality."),
        Step("The two samples come under one supremum.", "theorem-3.ghost-step"),
        Step("Random signs leave its law as it is: symmetrisation."),
        Step("The supremum splits into one for each sample.", "theorem-3.splitting-step.each-sign"),
        Step("The complexity has bounded differences too.", "theorem-3.complexity-step.each-sign"),
        MEAN,
        Step("So it is probably near its mean: McDiarmid's inequality, and a union bound."),
        UNION,
    ],
    "theorem-4.plain": [
        Step(
            r"The points of an internal net have norms of at most $\sqrt{m}$.",
            "theorem-4.plain-radius-step",
        ),
        Step("Massart's lemma bounds the complexity of the net.", "lemma-7"),
        Step(r"Every point is within $\varepsilon$ of the net.", "theorem-4.net-step.each-sign"),
        MEAN,
    ],
    "theorem-4.robust": [
        Step("The proof is that of equation (3), with a larger radius.", "theorem-4.radius-step"),
    ],
    "theorem-4.robust.repaired": [
        Step(
            "The points of an internal net have a larger radius.",
            "theorem-4.radius-step.repaired.every-m",
        ),
        Step("Massart's lemma bounds the complexity of the net.", "lemma-7"),
        Step(r"Every point is within $\varepsilon$ of the net.", "theorem-4.net-step.each-sign"),
        MEAN,
    ],
    "theorem-4.direct": [
        Step("The weights differ little from the uniform ones.", "theorem-4.direct.every-m"),
    ],
    "theorem-5": [
        Step("The robust loss has bounded differences.", "theorem-5.differences-step"),
        Step(
            "So it is probably near its mean on a net: McDiarmid's inequality, and a union bound."
        ),
        UNION,
        Step(r"Lemma 3 carries that from the net to all of $\Theta_c$.", "lemma-3"),
        Step("The signs decompose into two points of the hull of the set.", "theorem-5.signs-step"),
        Step("The paper bounds each point's loss by Lemma 2.", "theorem-5.lemma-2-step"),
        Step(r"With $b \ge 0$, Lemma 2 is not needed.", "theorem-5.lemma-2-step.repaired.every-m"),
        MEAN,
        Step(r"The mean of $\bar{\sigma}^2$ is $1/m$.", "theorem-5.variance-step"),
        Step(r"So that of $|\bar{\sigma}|$ is at most $1/\sqrt{m}$.", "theorem-5.jensen-step"),
    ],
}
