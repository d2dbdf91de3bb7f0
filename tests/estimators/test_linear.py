"""The estimators against cvxpy, against scikit-learn's own, and against its rules."""

import math
import warnings
from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.utils.estimator_checks import check_estimator

from drotheory import KL, ChiSquare, CVaR, Spectral, TopK, robust_loss
from drotheory.estimators import DROClassifier, DRORegressor, RiskScorer, newton
from drotheory.estimators.smoothing import overweight

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

RISKS = [
    *(CVaR(alpha) for alpha in (0, 0.1)),
    *(kind(rho) for kind in (ChiSquare, KL) for rho in (0.1, 3)),
    *(kind(penalty=0.05) for kind in (ChiSquare, KL)),
    Spectral(np.sqrt),
]


def by_cvxpy(X, y, classes, risk, alpha, **options):
    w = cp.Variable((X.shape[1], classes) if classes > 2 else X.shape[1])
    z = X @ w + cp.Variable((1, classes) if classes > 2 else ())
    if classes > 2:
        losses = cp.log_sum_exp(z, 1) - cp.sum(cp.multiply(np.eye(classes)[y], z), 1)
    else:
        losses = cp.logistic(cp.multiply(1 - 2 * y, z)) if classes else cp.square(z - y) / 2
    objective = robust_loss(losses, risk, **options) + alpha / 2 * cp.sum_squares(w)
    return cp.Problem(cp.Minimize(objective)).solve(cp.CLARABEL, canon_backend="SCIPY")


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize(
    ("risk", "classes"), list(zip(RISKS, [0, 2, 3, 0, 2, 0, 2, 0, 3], strict=True))
)
def test_the_optimum_is_cvxpys_and_the_gap_is_true(risk, classes, rng):
    X = rng.normal(size=(30, 3)) + 1
    y = X[:, 0] - 1 + 0.3 * rng.normal(size=30)
    y = np.digitize(y, [0, 0.7][: classes - 1]) if classes else y
    kind = DROClassifier if classes else DRORegressor
    for options in ({}, {"sample_weight": rng.integers(0, 3, 30), "groups": np.arange(30) % 7}):
        model, least = (
            kind(risk, 0.01).fit(X, y, **options),
            by_cvxpy(X, y, classes, risk, 0.01, **options),
        )
        reached = -RiskScorer(risk)(model, X, y, **options) + 0.005 * (model.coef_**2).sum()
        assert model.objective_ == pytest.approx(reached, rel=1e-12)
        assert least - 1e-6 <= reached <= least + 1e-7
        assert model.dual_gap_ <= 1e-8 * reached
        with pytest.warns(ConvergenceWarning, match="above its least"):
            early = kind(risk, 0.01, max_iter=3, tol=0).fit(X, y, **options)
        assert early.objective_ - early.dual_gap_ <= reached + 1e-14


@pytest.mark.parametrize("intercept", [True, False])
def test_the_mean_gives_scikit_learns_models(intercept):
    (X, y), options = load_diabetes(return_X_y=True), {"fit_intercept": intercept}
    ours, theirs = DRORegressor(CVaR(1), 0.01, **options), Ridge(0.01 * len(y), **options)
    assert_allclose(ours.fit(sparse.csr_array(X), y).predict(X), theirs.fit(X, y).predict(X), 1e-9)
    X, y = load_iris(return_X_y=True)
    for labels in (y, y == 1):
        ours = DROClassifier(CVaR(1), 0.01, tol=1e-14, **options).fit(X, labels)
        theirs = LogisticRegression(C=100 / len(y), tol=1e-12, solver="newton-cg", **options)
        assert_allclose(ours.coef_, theirs.fit(X, labels).coef_, atol=1e-5)
        assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)


def test_raw_and_dependent_features_change_nothing(rng):
    X, y = load_diabetes(return_X_y=True)
    levels = np.eye(3)[rng.integers(0, 3, len(y))]
    clean = DRORegressor(CVaR(0.02), 0).fit(np.hstack([X, levels[:, 1:]]), y)
    raw = np.hstack([(X + 5) * np.logspace(-9, 9, 10), levels, X[:, :1], np.full((len(y), 1), 0.1)])
    assert DRORegressor(CVaR(0.02), 0).fit(raw, y).objective_ == pytest.approx(
        clean.objective_, 1e-7
    )
    assert DROClassifier(CVaR(0.02)).fit(*load_breast_cancer(return_X_y=True)).n_iter_ < 100


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("model", [DRORegressor(), DROClassifier()], ids=repr)
def test_scikit_learns_checks(model):
    check_estimator(model)


def test_choosing_a_radius_with_groups_from_a_data_frame():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    groups, folds = (X.age > 0.05).map({True: "old", False: "young"}), KFold(2)
    risks, scorer = [ChiSquare(0), ChiSquare(1)], RiskScorer(CVaR(0))
    search = GridSearchCV(DRORegressor(), {"risk": risks}, scoring=scorer, cv=folds)
    with sklearn.config_context(enable_metadata_routing=True):
        search.fit(X, y, groups=groups)
    train, test = next(folds.split(X))
    model = DRORegressor(risks[1]).fit(X.iloc[train], y[train], groups=groups[train])
    worst = ((model.predict(X.iloc[test]) - y[test]) ** 2 / 2).groupby(groups).mean().max()
    assert search.cv_results_["split0_test_score"][1] == pytest.approx(-worst)
    assert list(search.best_estimator_.feature_names_in_) == list(X)


@pytest.mark.parametrize(
    ("model", "width", "cause"),
    [
        (DRORegressor(TopK(2, 1)), 1, "pass CVaR"),
        (DRORegressor(alpha=-1), 1, "alpha is -1"),
        (DROClassifier(max_iter=0), 1, "max_iter is 0"),
        (DROClassifier(alpha=0), 10**6, "past the limits"),
    ],
)
def test_bad_input(model, width, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(sparse.eye_array(2, width), [0, 1])


@pytest.mark.parametrize("model", [DRORegressor, DROClassifier])
@pytest.mark.parametrize("name", ["groups", "sample_weight"])
def test_a_series_in_another_order_than_the_rows_is_refused(model, name):
    X = pytest.importorskip("pandas").DataFrame({"a": [1, 2, 3, 4]})
    with pytest.raises(ValueError, match="index of X in another order"):
        model().fit(X, [0, 1, 0, 1], **{name: X.a[::-1]})


@pytest.mark.parametrize("routing", [False, True])
def test_errors_are_scored_in_a_dict_with_sample_weight(routing):
    X, y = noisy_labels(100)
    weights, model = 1.0 + np.arange(100) % 3, RidgeClassifier()
    scoring, folds = {"errors": RiskScorer(CVaR(0.9), loss="error")}, KFold(2)
    with sklearn.config_context(enable_metadata_routing=routing):
        if routing:
            model.set_fit_request(sample_weight=True)
        search = GridSearchCV(model, {}, scoring=scoring, cv=folds, refit=False)
        search.fit(X, y, sample_weight=weights)
    accuracy = model.fit(X[50:], y[50:], weights[50:]).score(X[:50], y[:50], weights[:50])
    assert search.cv_results_["split0_test_errors"] == pytest.approx((accuracy - 1) / 0.9)
    with pytest.raises(ValueError, match="no classifier"):
        scoring["errors"](Ridge().fit(X, y), X, y)


def test_a_classifier_with_no_probabilities_is_refused_by_name():
    X, y = [[0], [1]], [0, 1]
    with pytest.raises(ValueError, match="RidgeClassifier gives no probabilities"):
        RiskScorer(CVaR(0.5))(RidgeClassifier().fit(X, y), X, y)


MILD = [CVaR(1), CVaR(0.6), ChiSquare(penalty=1), KL(0.05)]


def sample(classes, n=60):
    """The first example has the greatest target."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 2))
    y = 2 * X[:, 0] + X[:, 1] + 0.5 * rng.logistic(size=n)
    X, y = X[np.argsort(-y)], -np.sort(-y)
    return X, np.digitize(y, [0, 1.5][: classes - 1]) if classes else y


def assert_reaches(least, model, X, y, **options):
    model.fit(X, y, **options)
    assert model.objective_ == pytest.approx(least, abs=1e-6)
    assert model.dual_gap_ <= 2e-8 * least
    for steps in (1, 2, 5, 10, 15, 20):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.set_params(max_iter=steps).fit(X, y, **options)
        assert model.objective_ - model.dual_gap_ <= least + 1e-6


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("risk", MILD, ids=repr)
@pytest.mark.parametrize(
    ("classes", "alpha", "wild", "options"),
    [
        (2, 1e-4, (9999999999, 0), {}),
        (2, 0, (1e18, 1e18), {"sample_weight": 1 + np.arange(60) % 3}),
        (3, 0, (1e12, 0), {"groups": np.arange(60) % 20}),
    ],
)
def test_a_wild_feature_on_its_own_side_costs_nothing(risk, classes, alpha, wild, options):
    X, y = sample(classes)
    X[0] = 20 * np.sign(wild)  # far enough for a loss of 0, and near enough for the solver
    pytest.importorskip("clarabel", minversion="0.11")  # 0.10 fails on the reference problem
    least = by_cvxpy(X, y, classes, risk, alpha, **options)
    X[0] = wild
    assert_reaches(least, DROClassifier(risk, alpha), X, y, **options)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("wild", [1e10, 1e18])
def test_a_wild_feature_in_a_regression_pins_its_coefficient(intercept, wild):
    X, y = sample(0)
    rest = np.column_stack([X[1:, 1], np.full(59, intercept)])
    least = ((rest @ np.linalg.lstsq(rest, y[1:])[0] - y[1:]) ** 2).sum() / 120
    X[0, 0] = wild
    assert_reaches(least, DRORegressor(CVaR(1), 0, fit_intercept=intercept), X, y)


def test_a_huge_target_that_a_feature_explains_does_not_end_the_fit_early():
    X, y = sample(0)
    X[0], y[0] = (1e9, 0), 2e9
    weights = np.arange(60) > 0
    # The slope is pinned at 2, and the first loss is 0, so the worst 30 are among the other 59.
    least = by_cvxpy(X[:, 1:], y - 2 * X[:, 0], 0, CVaR(30 / 59), 0, sample_weight=weights)
    assert_reaches(least, DRORegressor(CVaR(0.5), 0), X, y)


@pytest.mark.parametrize("alpha", [0, 0.01])
def test_a_bad_proposal_gives_no_false_bound(alpha, monkeypatch):
    X, y = sample(2)
    least, frame_at = by_cvxpy(X, y, 2, CVaR(1), alpha), newton.frame_at

    def blind_to_one_direction(problem, point):
        frame = frame_at(replace(problem, ridge=problem.ridge + 1e30 * np.eye(3, 1)), point)
        return frame._replace(basis=frame.basis * [[0], [1], [1]])

    monkeypatch.setattr(newton, "frame_at", blind_to_one_direction)
    with pytest.warns(ConvergenceWarning):
        model = DROClassifier(CVaR(1), alpha, max_iter=20).fit(X, y)
    assert model.objective_ - model.dual_gap_ <= least < model.objective_ - 0.1


def test_features_that_the_ridge_drowns_are_named():
    X, y = noisy_labels(500)
    with pytest.warns(UserWarning, match="vary by about 1.4e-09.*scale them"):
        DROClassifier().fit(1e-9 * X, y)
    assert DROClassifier(alpha=0).fit(1e-9 * X, y).score(1e-9 * X, y) > 0.6


def test_weights_outside_the_set_are_charged():
    q, p = np.full(4, 0.25), np.array([0, 0.25, 0, 0.75])
    assert overweight(CVaR(0.5), p, q) == pytest.approx(0.5)
    assert overweight(Spectral(np.sqrt), p, q) == pytest.approx(0.5)
    assert overweight(ChiSquare(0.25), p, q) == pytest.approx(2)
    assert overweight(CVaR(0.25), p, q) == overweight(KL(1), p, q) == 0


def noisy_labels(n):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 2))
    return X, (0.8 * X[:, 0] + rng.logistic(size=n) > 0).astype(int)


def test_the_defaults_are_not_constant_on_noisy_labels():
    X, y = noisy_labels(5000)
    assert DROClassifier().fit(X, y).score(X, y) == pytest.approx(0.65, abs=0.015)
    assert ((DRORegressor().fit(X, y).predict(X) > 0.5) == y).mean() > 0.63


def test_the_default_regressor_ignores_the_units_of_y():
    X, y = sample(0)
    fits = [DRORegressor().fit(X, unit * (y + 3)).coef_ / unit for unit in (1e-9, 1, 1e9)]
    np.testing.assert_allclose(fits, [fits[1]] * 3, rtol=1e-6)


@pytest.mark.parametrize("kind", [DROClassifier, DRORegressor])
@pytest.mark.parametrize("risk", [ChiSquare(0.3), CVaR(0.5), KL(0.5)], ids=repr)
def test_a_constant_optimum_is_named_with_a_risk_that_has_none(kind, risk):
    with pytest.warns(UserWarning, match=r"is a constant.*ChiSquare\(penalty="):
        model = kind(risk).fit(*noisy_labels(500))
    assert model.objective_ == pytest.approx(math.log(2) if kind is DROClassifier else 1 / 8)


@pytest.mark.filterwarnings("error")
def test_features_that_say_nothing_are_not_blamed_on_the_risk():
    assert DROClassifier(CVaR(0.5)).fit([[0], [0], [1], [1]], [0, 1, 0, 1]).coef_ == pytest.approx(
        0
    )


def test_with_no_ridge_a_separated_class_leaves_the_loss_of_the_others():
    X, y = sample(3)
    least = by_cvxpy(X[y < 2], y[y < 2], 2, CVaR(1), 0) * np.mean(y < 2)
    assert_reaches(least, DROClassifier(CVaR(1), 0), np.c_[X, y == 2], y)
