"""The estimators at the sizes of text and of many classes, beside scikit-learn's, in CPU time."""

import time
from functools import partial
from pathlib import Path

import numpy as np
import sklearn
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from drotheory import CVaR
from drotheory.estimators import DROClassifier


def text(is_zipf, n=5000, d=30_000):
    """TF-IDF that is 0.2% filled. Words are equally common, or as Zipf's law has them."""
    rng = np.random.default_rng(0)
    rates, length = (1 / np.arange(1, d + 1), 74) if is_zipf else (np.ones(d), 60)
    words = rng.choice(d, n * length, p=rates / rates.sum())
    counts = sparse.csr_array((np.ones(n * length), (np.arange(n).repeat(length), words)), (n, d))
    X = TfidfTransformer().fit_transform(counts)
    scores = X @ rng.normal(size=d)
    return X, 3 * (scores - scores.mean()) + rng.logistic(size=n) > 0


def source(n=5000, d=15_000):
    """Real text: paragraphs of scikit-learn's source, and whether each is in four subpackages."""
    found = [
        (paragraph, file.parent.name in ("ensemble", "linear_model", "metrics", "svm"))
        for file in sorted(Path(sklearn.__file__).parent.glob("*/*.py"))
        for paragraph in file.read_text("utf-8").split("\n\n")
        if len(paragraph) > 200
    ]
    chosen = np.random.default_rng(0).permutation(len(found))[:n]
    paragraphs, y = zip(*(found[i] for i in chosen), strict=True)
    return TfidfVectorizer(ngram_range=(1, 2), max_features=d).fit_transform(paragraphs), y


def classes(n=5000, d=50, count=100):
    rng = np.random.default_rng(0)
    y = np.arange(n) % count
    return 0.5 * rng.normal(size=(count, d))[y] + rng.normal(size=(n, d)), y


CASES = {
    "5,000 × 30,000, even words": (partial(text, False), [CVaR(0.1), CVaR(0.5), None]),
    "5,000 × 30,000, Zipf's law": (partial(text, True), [CVaR(0.1), CVaR(0.5), None]),
    "5,000 × 15,000, real text": (source, [CVaR(0.1), CVaR(0.5), None]),
    "5,000 × 50, 100 classes": (classes, [None]),
}


def seconds(model, X, y, repeats):
    def once():
        start = time.process_time()
        model.fit(X, y)
        return time.process_time() - start

    return min(once() for _ in range(repeats))


def main():
    print("| data | risk | seconds | `LogisticRegression` | ratio | steps | relative gap |")
    print("|---|---|---|---|---|---|---|")
    for name, (make, risks) in CASES.items():
        X, y = make()
        # Both have their default tolerance, and the same ridge.
        theirs = seconds(LogisticRegression(C=1e4 / len(y), max_iter=1000), X, y, 3)
        for risk in risks:
            ours = seconds(model := DROClassifier(risk), X, y, 2)
            print(
                f"| {name} | `{model.risk_!r}` | {ours:.2f} | {theirs:.3f} | {ours / theirs:.1f} "
                f"| {model.n_iter_} | {model.dual_gap_ / model.objective_:.0e} |"
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
