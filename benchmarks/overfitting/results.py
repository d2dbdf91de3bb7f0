"""The tables and the figure of docs/wsgd-results.md, from a sweep whose runs have been audited."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from drotheory.files import audits, sweeps
from drotheory.plots import style
from drotheory.train.run import Run

METHODS = {"SGD": "SGD", "WSGD(0.5, 0.3)": "WSGD", "WSGD(0.5, 0.3) with G2": "G₂"}
CONTRASTS = [("WSGD", "SGD"), ("G₂", "SGD"), ("WSGD", "G₂")]


def read(sweep):
    """For each method, its audits in the order of the seeds that every method has finished."""
    found = {name: {} for name in METHODS.values()}
    for run in sweeps.read(sweep / sweeps.NAME).runs:
        if run.status == "finished" and (path := sweep / run.folder / "audit/audit.json").exists():
            last = Run(sweep / run.folder).metrics[-1]
            found[METHODS[run.method]][run.seed] = audits.read(path) | {"last": last}
    seeds = sorted(set.intersection(*map(set, found.values())))
    print(f"Seeds: {seeds}")
    return {name: [runs[seed] for seed in seeds] for name, runs in found.items()}


def entropy(audit, name, split):
    return np.array(audit["sets"][name]["cross_entropy"][split])


def gap(audit):
    return entropy(audit, "mean", "test") - entropy(audit, "mean", "train")


def gradients(audit, key="ratio"):
    return np.array([checkpoint[key] for checkpoint in audit["gradients"]])


def mean_and_half(values):
    """Over seeds, which are the first axis: the mean, and half of its 95% t interval."""
    return np.mean(values, 0), stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)


def interval(values, form):
    mean, half = mean_and_half(values)
    return f"{mean:{form}} ({mean - half:{form}} to {mean + half:{form}})".replace("-", "−")


def table(header, rows):
    print()
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(cells), "|")


#: After the last epoch, each with its digits.
MEASURES = {
    "test accuracy, %": (lambda a: 100 * a["last"]["test_accuracy"], ".2f"),
    "test loss over P(v)": (lambda a: entropy(a, "wsgd", "test")[-1], ".3f"),
    "test loss": (lambda a: a["last"]["test_loss"], ".3f"),
    "test L∞-ball loss": (lambda a: a["last"]["test_linf_ball"], ".3f"),
    "test 1 − p(label) over P(v)": (lambda a: a["sets"]["wsgd"]["loss"]["test"][-1], ".4f"),
    "training accuracy, %": (lambda a: 100 * a["last"]["train_accuracy"], ".2f"),
    "training loss over P(v)": (lambda a: entropy(a, "wsgd", "train")[-1], ".4f"),
    "training L₂-ball loss": (lambda a: a["last"]["train_l2_ball"], ".4f"),
    "training L∞-ball loss": (lambda a: a["last"]["train_linf_ball"], ".4f"),
    "ratio": (lambda a: gradients(a)[-1], ".0f"),
}


def comparison(runs):
    rows = []
    for label, (measure, form) in MEASURES.items():
        x = {name: np.array([measure(audit) for audit in runs[name]]) for name in runs}
        differences = (interval(x[a] - x[b], f"+{form}") for a, b in CONTRASTS)
        rows.append([label, f"{x['SGD'].mean():{form}}", *differences])
    table(["measure", "SGD", *(f"{a} − {b}" for a, b in CONTRASTS)], rows)
    accuracy = MEASURES["test accuracy, %"][0]
    for name, each in runs.items():
        least = min(audit["last"]["train_accuracy"] for audit in each)
        print(f"\n{name}: least training accuracy {least:.2%}, test accuracies", end=" ")
        print(*(f"{accuracy(audit):.2f}" for audit in each))


def overfitting(runs):
    sgd = runs["SGD"]
    series = {
        "test less training loss": (gap, ".2f"),
        "tr(GᵀG)/m": (lambda a: gradients(a, "mean_squared_norm"), ".1f"),
        "‖∇R‖²": (lambda a: gradients(a, "squared_norm_of_mean"), ".3f"),
        "ratio": (gradients, ".0f"),
    }
    rows = [
        [f"{epoch}", *(interval([f(a)[i] for a in sgd], form) for f, form in series.values())]
        for i, epoch in enumerate(sgd[0]["epochs"])
    ]
    table(["epoch, by SGD", *series], rows)
    for name, each in runs.items():
        along = [stats.spearmanr(gradients(a), gap(a)).statistic for a in each]
        print(
            f"\nRatio with gap, along each {name} run: {interval(along, '+.2f')}",
            np.round(along, 2),
        )
    ends = np.array([(gradients(a)[-1], gap(a)[-1]) for each in runs.values() for a in each])
    rho, p = stats.spearmanr(ends)
    print(f"\nOver all {len(ends)} runs, at the last epoch: {rho:+.2f} (p = {p:.2g})")


def updates(audit):
    """Checkpoints × batch sizes × (predicted, sampled)."""
    return np.array(
        [
            [(u["predicted"], u["sampled"]["value"]) for u in g["updates"]]
            for g in audit["gradients"]
        ]
    )


def theorem_1(runs):
    """No interval over seeds: every audit has the same shuffles, so their errors go together."""
    both = np.concatenate([updates(audit) for each in runs.values() for audit in each])
    sizes = [update["k"] for update in runs["SGD"][0]["gradients"][0]["updates"]]
    shares = (both[..., 1] / both[..., 0]).T
    cells = [f"{x.mean():.3f} ({x.min():.2f} to {x.max():.2f})" for x in shares]
    table(["batch size", *map(str, sizes)], [["sampled ÷ predicted", *cells]])
    print(f"\nThe mean and the range, over {len(both)} checkpoints.")


def bounds(runs):
    sets = {name: [audit["sets"]["wsgd"] for audit in each] for name, each in runs.items()}
    rows = {
        "on the training set": lambda s: s["loss"]["train"][-1],
        "on the test set": lambda s: s["loss"]["test"][-1],
        "that, plus the measured gap": lambda s: s["loss"]["test"][-1] + s["resampling_gap"],
    }
    for key in sets["SGD"][0]["bounds"]:
        rows[audits.BOUNDS[key]] = lambda s, key=key: s["bounds"][key][-1]["value"]
    table(
        ["1 − p(label) over P(v)", *runs],
        [
            [label, *(interval([f(s) for s in each], ".3f") for each in sets.values())]
            for label, f in rows.items()
        ],
    )


def figure(runs):
    drawn = Figure(figsize=(11, 3.9), layout="constrained")
    losses, ratios, theorem = drawn.subplots(1, 3)
    for i, (name, each) in enumerate(runs.items()):
        look, epochs = style.points(i) | style.line(i), each[0]["epochs"]
        for split in ("train", "test"):
            mean, half = mean_and_half([entropy(audit, "wsgd", split) for audit in each])
            losses.plot(epochs, mean, **look, label=name if split == "test" else None)
            style.band(losses, epochs, mean - half, mean + half, look["color"])
            if i == 0:
                style.note(losses, split, (epochs[-1], mean[-1]), (0, 12), ha="right")
        for audit in each:
            ratios.plot(gap(audit), gradients(audit), **style.points(i), alpha=0.6)
            theorem.plot(*updates(audit).reshape(-1, 2).T, **style.points(i), alpha=0.4)
    losses.set_xticks(epochs)
    ratios.set_yscale("log")
    theorem.set(xscale="log", yscale="log")
    theorem.axline((1, 1), (10, 10), **style.truth() | {"linewidth": 0.8})
    style.label(losses, x="epoch", y="cross-entropy over P(v)", title="The loss that WSGD targets")
    style.label(
        ratios, x="test less training loss", y="tr(GᵀG)/m ÷ ‖∇R‖²", title="Each run's checkpoints"
    )
    style.label(theorem, x="predicted", y="sampled", title="Theorem 1's squared update")
    drawn.legend(loc="outside lower center", ncols=3, frameon=False)
    return drawn


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweep", type=Path)
    parser.add_argument("--figure", type=Path, help="where to draw it")
    arguments = parser.parse_args()
    audited = read(arguments.sweep)
    for part in (comparison, overfitting, theorem_1, bounds):
        part(audited)
    if arguments.figure:
        figure(audited).savefig(arguments.figure, dpi=130)
