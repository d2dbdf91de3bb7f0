import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from drotheory.heavytails import RobustClassifier, RobustRegressor, robust_gradient_descent
from drotheory.simulate.regression import Regression, excess_risk

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("model", [RobustRegressor(), RobustClassifier()], ids=str)
def test_scikit_learns_conventions(model):
    check_estimator(model)


@pytest.mark.parametrize("intercept", [True, False])
def test_the_square_gives_least_squares(intercept):
    X, y = load_diabetes(return_X_y=True, scaled=False)
    ours = RobustRegressor(rho="square", fit_intercept=intercept).fit(X, y)
    theirs = LinearRegression(fit_intercept=intercept).fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, rtol=1e-6)
    assert ours.intercept_ == pytest.approx(theirs.intercept_)


def test_alpha_is_ridges_on_standardised_features():
    X, y = load_diabetes(return_X_y=True, scaled=False)
    ours = RobustRegressor(rho="square", alpha=50).fit(X, y)
    theirs = make_pipeline(StandardScaler(), Ridge(50)).fit(X, y)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), rtol=1e-6)


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
def test_the_square_gives_logistic_regression(load):
    X, y = load(return_X_y=True)
    ours = RobustClassifier(rho="square", alpha=4, tol=1e-8).fit(X, y)
    theirs = make_pipeline(StandardScaler(), LogisticRegression(C=0.25, tol=1e-10)).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)


def test_on_white_features_the_fit_is_where_fixed_steps_end():
    rng = np.random.default_rng(0)
    X = np.linalg.qr(rng.normal(size=(100, 3)))[0] * 10
    y = X.sum(1) + rng.lognormal(0, 1.75, 100)
    run = robust_gradient_descent(lambda w: (X @ w - y)[:, None] * X, [0] * 3, step=0.5, steps=80)
    model = RobustRegressor(scale="winsorised", fit_intercept=False).fit(X, y)
    np.testing.assert_allclose(model.coef_, run.weights, atol=1e-4)


def test_heavy_tailed_noise_moves_it_less_than_least_squares():
    problem = Regression.draw("log-normal", n=300, trials=25)
    ours, theirs = (
        [model.fit(X, y).coef_ for X, y in zip(problem.inputs, problem.targets, strict=True)]
        for model in (RobustRegressor(), LinearRegression())
    )
    assert excess_risk(np.array(ours)).mean() < excess_risk(np.array(theirs)).mean() / 2


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine, load_iris])
def test_the_default_classifier_converges_on_unscaled_features(load):
    X, y = load(return_X_y=True)
    assert RobustClassifier().fit(X, y).score(X, y) > 0.95


def test_units_and_constant_columns_change_no_prediction():
    X, y = load_diabetes(return_X_y=True, scaled=False)
    other = np.column_stack([(X + 1000) * np.logspace(-200, 200, 10), np.full(len(X), 0.1)])
    predicted = RobustRegressor().fit(other, 1e-9 * (y + 1e4)).predict(other)
    expected = RobustRegressor().fit(X, y).predict(X)
    np.testing.assert_allclose(predicted / 1e-9 - 1e4, expected, atol=0.01)


def test_more_features_than_examples_are_interpolated():
    X = np.random.default_rng(0).normal(size=(8, 20))
    np.testing.assert_allclose(RobustRegressor().fit(X, range(8)).predict(X), range(8), atol=1e-4)


def test_a_grid_search_over_a_pipeline_finds_the_curve():
    rng = np.random.default_rng(0)
    X = rng.uniform(-30, 30, (90, 1))
    y = X[:, 0] ** 2 + rng.standard_t(2.1, 90)
    grid = {"polynomialfeatures__degree": [1, 2], "robustregressor__alpha": [1000, 0]}
    search = GridSearchCV(make_pipeline(PolynomialFeatures(), RobustRegressor()), grid, cv=3)
    assert list(search.fit(X, y).best_params_.values()) == [2, 0]
    search = GridSearchCV(make_pipeline(RobustClassifier()), {"robustclassifier__alpha": [1e4, 1]})
    assert search.fit(X, X[:, 0] > 15).best_params_ == {"robustclassifier__alpha": 1}


def test_too_few_steps_warn():
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        RobustClassifier(max_iter=2).fit(*load_iris(return_X_y=True))


@pytest.mark.parametrize("model", [RobustRegressor, RobustClassifier])
@pytest.mark.parametrize(
    "bad",
    [{"alpha": -1}, {"tol": "0"}, {"max_iter": 0}, {"rho": "l7"}, {"fit_intercept": "no"}],
    ids=str,
)
def test_bad_settings_are_named(model, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        model(**bad).fit([[0], [1], [2]], [0, 1, 1])


def test_importing_the_package_does_not_load_scikit_learn():
    code = "import sys, drotheory.heavytails; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("scale", [None, 3])
def test_wild_targets_do_not_move_the_fit(scale):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    y = np.r_[1e12, 1e9, -1e200, X[3:].sum(1) + rng.normal(size=197)]
    np.testing.assert_allclose(RobustRegressor(scale=scale).fit(X, y).coef_, 1, atol=0.2)


def test_a_rare_level_and_a_rare_class_are_not_taken_for_outliers(rng):
    X = np.c_[rng.normal(size=500), np.arange(500) < 6]
    y = X @ [1, 1000] + rng.normal(size=500)
    np.testing.assert_allclose(RobustRegressor().fit(X, y).coef_, [1, 1000], rtol=0.1)
    assert RobustClassifier().fit(X, y > 500).score(X, y > 500) == 1


def test_dependent_features_take_as_few_steps_as_independent_ones(rng):
    levels = np.eye(4)[rng.integers(4, size=400)]
    X = np.c_[levels, rng.normal(size=400)]
    y = X @ [1, 2, 3, 4, 5] + rng.standard_t(2, 400)
    full, dropped = RobustRegressor().fit(X, y), RobustRegressor().fit(X[:, 1:], y)
    assert full.n_iter_ <= 2 * dropped.n_iter_ < 100
    assert abs(full.predict(X) - X @ [1, 2, 3, 4, 5]).mean() < 0.25
    assert RobustClassifier(alpha=0).fit(X, y > 3 + 4 * rng.normal(size=400)).n_iter_ < 100


@pytest.mark.parametrize("model", [RobustRegressor, RobustClassifier])
def test_a_wild_feature_is_refused_and_a_heavy_tailed_one_is_not(model, rng):
    X = rng.lognormal(0, 2, (200, 2))
    y = 1 * (X[:, 0] > 1)
    model().fit(X, y)
    X[7, 1] = 9999999999
    with pytest.raises(ValueError, match=r"X\[7, 1\] is 1e\+10"):
        model().fit(X, y)
