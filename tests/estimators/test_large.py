"""Fits that form no Hessian, against those that do, and against scikit-learn's."""

import tracemalloc
import warnings

import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from drotheory import KL, ChiSquare, CVaR, Spectral
from drotheory.estimators import DROClassifier, DRORegressor, RiskScorer, curvature, newton

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture
def form_none(monkeypatch):
    def forbid():
        monkeypatch.setattr(newton, "_SMALL", (0, 0))
        monkeypatch.setattr(newton, "_MOST", (0, 0))

    return forbid


def small(classes, rng):
    """Beside the sparse columns, there is a full one with a large offset, and an empty one."""
    X = sparse.random_array((60, 20), density=0.2, rng=rng).toarray()
    X[:, 0], X[:, 1] = 1e6 + 100 * rng.normal(size=60), 0
    y = X[:, 2:] @ rng.normal(size=18) + (X[:, 0] - 1e6) / 100
    return X, np.digitize(y, np.quantile(y, [0.4, 0.7][: classes - 1])) if classes else y


@pytest.mark.parametrize(
    ("risk", "classes", "options"),
    [
        (CVaR(0.2), 2, {}),
        (CVaR(0), 3, {"groups": np.arange(60) % 7}),
        (ChiSquare(0.5), 0, {"sample_weight": np.arange(60) % 3}),
        (KL(0.3), 3, {}),
        (KL(penalty=0.5), 0, {"groups": np.arange(60) % 7}),
        (Spectral(np.sqrt), 2, {}),
    ],
)
def test_the_optimum_is_the_same_and_every_gap_is_true(risk, classes, options, rng, form_none):
    X, y = small(classes, rng)
    model = (DROClassifier if classes else DRORegressor)(risk, 0.01)
    least = model.fit(X, y, **options).objective_
    form_none()
    model.fit(sparse.csr_matrix(X), y, **options)
    reached = 0.005 * (model.coef_**2).sum() - RiskScorer(risk)(model, X, y, **options)
    assert reached == pytest.approx(least, rel=3e-8)
    for steps in (1, 3, 6, 12, 500):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.set_params(max_iter=steps).fit(X, y, **options)
        assert model.objective_ - model.dual_gap_ <= least * (1 + 1e-12)


@pytest.mark.parametrize("wild", [1e10, 1e18])
def test_wild_entries_and_bad_solves_give_no_false_gap(wild, rng, form_none, monkeypatch):
    warnings.simplefilter("ignore", ConvergenceWarning)  # a weak gap is allowed
    X, y = small(2, rng)
    X[:2, 2:4] = wild
    y[:2] = 0, 1  # they pull against each other, so that their rounding is large
    least = DROClassifier(CVaR(1), 0.01, max_iter=60).fit(X, y).objective_
    form_none()
    for products in (30, 1):
        monkeypatch.setattr(curvature, "_PRODUCTS", products)
        model = DROClassifier(CVaR(1), 0.01, max_iter=15).fit(X, y)
        assert model.objective_ - model.dual_gap_ <= least * (1 + 1e-12)


def test_where_products_stall_the_hessian_is_formed(rng, monkeypatch):
    X, y = small(2, rng)
    monkeypatch.setattr(newton, "_SMALL", (0, 0))
    monkeypatch.setattr(curvature, "_PRODUCTS", 1)
    assert DROClassifier(CVaR(0.2), max_iter=60).fit(sparse.csr_array(X), y).dual_gap_ < 1e-8


@pytest.mark.parametrize("intercept", [True, False])
def test_text_stays_sparse_and_gives_scikit_learns_model(intercept, rng):
    X = normalize(sparse.random_array((1000, 15_000), density=0.002, format="csr", rng=rng))
    y, before = X @ rng.normal(size=15_000) > 0.3, X.copy()
    tracemalloc.start()
    try:
        ours = DROClassifier(CVaR(1), 1e-3, fit_intercept=intercept, tol=1e-12).fit(X, y)
        assert tracemalloc.get_traced_memory()[1] < 12e6  # a dense copy takes 120e6
    finally:
        tracemalloc.stop()
    theirs = LogisticRegression(fit_intercept=intercept, tol=1e-10).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)
    assert (before != X).nnz == 0


def test_many_classes_give_scikit_learns_model(rng, form_none):
    y = np.arange(200) % 40
    X = rng.normal(size=(40, 12))[y] + rng.normal(size=(200, 12))
    form_none()
    ours = DROClassifier(CVaR(1), 1 / 200, tol=1e-12).fit(X, y)
    theirs = LogisticRegression(tol=1e-10, solver="newton-cg").fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)
