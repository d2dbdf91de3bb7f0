"""Print the heavy-tail tables of docs/measurements.md. Run it with OMP_NUM_THREADS=1."""

import argparse
import sys
from functools import partial

import numpy as np
from sklearn import datasets
from sklearn.linear_model import HuberRegressor
from sklearn.metrics import log_loss
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import drotheory as dro
from drotheory.heavytails import RobustClassifier, RobustRegressor, median_of_means, minimise_bjl
from drotheory.heavytails.whitening import Whitened
from drotheory.simulate.descent import random_batches
from drotheory.simulate.regression import NOISES, Regression, authors_mean, excess_risk, plain_mean
from drotheory.weights.generators import g1_weights

#: The most excess risk, as a share of plain descent's, for the variance scale and the χ scale.
TARGETS = {
    "normal": (1.05, 1.05),
    "log-normal": (0.75, 0.30),
    "student": (0.90, 0.65),
    "lomax": (0.80, 0.45),
}
#: In standard deviations of the targets. Either law then has a standard deviation of about 5.
ADDED_NOISE = {"none": 0, "student": 1, "log-normal": 0.25}


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def share(values, plain):
    """The ratio of the means, with a 95% percentile bootstrap interval over the pairs."""
    draws = np.random.default_rng(0).integers(len(plain), size=(4000, len(plain)))
    low, high = np.quantile(values[draws].mean(1) / plain[draws].mean(1), [0.025, 0.975])
    return f"{values.mean() / plain.mean():.2f} ({low:.2f}–{high:.2f})"


def huber_weights(problem, intercept):
    model = HuberRegressor(fit_intercept=intercept, max_iter=1000)
    for X, y in zip(problem.inputs, problem.targets, strict=True):
        model.fit(X[:, : X.shape[1] - intercept], y)
        yield [*model.coef_, model.intercept_][: X.shape[1]]


def synthetic():
    header(
        "noise",
        "plain descent",
        "variance scale",
        "χ scale",
        "winsorised scale",
        "median of 20 means",
        "Huber",
    )
    estimators = [plain_mean, *map(authors_mean, ("variance", "chi", "winsorised"))]
    estimators.append(partial(median_of_means, blocks=20, shuffle=False))
    missed = []
    for noise, intercept in [*((noise, False) for noise in TARGETS), ("log-normal", True)]:
        problem = Regression.draw(noise, intercept=intercept, seed=0)
        plain, *risks = (excess_risk(problem.path(estimator)[-1]) for estimator in estimators)
        risks.append(excess_risk(np.array(list(huber_weights(problem, intercept)))))
        name = noise + ", with an intercept" * intercept
        row(name, f"{plain.mean():.3g}", *(share(risk, plain) for risk in risks))
        if not intercept and any(np.mean(risks[:2], axis=1) / plain.mean() > TARGETS[noise]):
            missed.append(noise)
    if missed:
        sys.exit(f"Over the target: {'; '.join(missed)}")


def wsgd_fit(inputs, targets, r, steps=2000):
    """WSGD(q = ½, r) on batches of 32, for all splits at once. Averages the last half."""
    runs, n, d = inputs.shape
    w, total, each = np.zeros((runs, d)), 0, np.arange(runs)[:, None]
    for t, batch in enumerate(random_batches(n, 32, steps=steps, runs=runs, seed=0)):
        X = inputs[each, batch]
        residuals = (X @ w[..., None])[..., 0] - targets[each, batch]
        weighted = g1_weights(residuals**2, 0.5, r) * residuals
        w = w - 0.1 / (1 + t / 100) * (weighted[..., None] * X).sum(1)
        total = total + w * (t >= steps // 2)
    return total / (steps - steps // 2)


def bjl_weights(X, y):
    return minimise_bjl(
        lambda w: (X @ w - y) ** 2 / 2, lambda w: (X @ w - y)[:, None] * X, np.zeros(X.shape[1])
    )


def predictions(X, splits, targets):
    """Each method's name and test predictions. `targets` has a row for each training set."""
    cases = list(zip(splits, targets, strict=True))
    for name, model in {
        "plain descent": RobustRegressor(rho="square", scale="variance"),
        "robust descent, variance scale": RobustRegressor(scale="variance"),
        "robust descent, χ scale": RobustRegressor(scale="chi"),
        "robust descent, the default": RobustRegressor(),
        "Huber": make_pipeline(StandardScaler(), HuberRegressor(max_iter=1000)),
    }.items():
        yield name, [model.fit(X[train], y).predict(X[test]) for (train, test), y in cases]
    whitened = [Whitened.of(X[train], 0, intercept=True) for train, _ in splits]
    inputs = np.stack([data.inputs for data in whitened])
    for name, weights in {
        "BJL, the default": map(bjl_weights, inputs, targets),
        "WSGD": wsgd_fit(inputs, targets, r=0.3),
        "SGD, as a control": wsgd_fit(inputs, targets, r=1),
    }.items():
        lines = [data.coefficients(w[None]) for data, w in zip(whitened, weights, strict=True)]
        yield name, [X[test] @ a[0] + b for (_, test), (a, b) in zip(splits, lines, strict=True)]


def real(count=100):
    wine = datasets.load_wine().data
    for title, (X, y) in {
        "diabetes": datasets.load_diabetes(return_X_y=True, scaled=False),
        "wine: alcohol": (wine[:, 1:], wine[:, 0]),
    }.items():
        y = (y - y.mean()) / y.std()
        splits = list(ShuffleSplit(count, test_size=0.3, random_state=0).split(X))
        clean, truth = (np.stack([y[split[side]] for split in splits]) for side in (0, 1))
        worst_tenth, table = dro.TopK(truth.shape[1], truth.shape[1] / 10), {}
        for noise, size in ADDED_NOISE.items():
            added = size and size * NOISES[noise](np.random.default_rng(0), clean.shape)
            for name, predicted in predictions(X, splits, clean + added):
                errors = (np.array(predicted) - truth) ** 2
                table.setdefault(name, []).append(errors.mean(1))
                if not size:
                    table[name].append(dro.robust_loss(errors, worst_tenth))
        header(title, "clean", "clean, worst tenth", "Student noise", "log-normal noise")
        plain = table.pop("plain descent")
        row("plain descent, squared error", *(f"{errors.mean():.3f}" for errors in plain))
        for name, columns in table.items():
            row(name, *map(share, columns, plain))


def classification(count=30):
    header("data", "plain: log loss", "robust: share", "plain: accuracy", "robust: accuracy")
    models = RobustClassifier(rho="square"), RobustClassifier()
    for name, load in ("breast cancer", datasets.load_breast_cancer), ("wine", datasets.load_wine):
        X, y = load(return_X_y=True)
        losses, accuracies = np.empty((2, 2, count))
        splits = StratifiedShuffleSplit(count, test_size=0.3, random_state=0).split(X, y)
        for j, (train, test) in enumerate(splits):
            for i, model in enumerate(models):
                model.fit(X[train], y[train])
                losses[i, j] = log_loss(y[test], model.predict_proba(X[test]))
                accuracies[i, j] = model.score(X[test], y[test])
        shown = (f"{accuracy:.3f}" for accuracy in accuracies.mean(1))
        row(name, f"{losses[0].mean():.3f}", share(losses[1], losses[0]), *shown)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (synthetic, real, classification)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    tables[parser.parse_args().table]()
