"""scikit-learn's conventions."""

import pickle
from collections.abc import Callable
from typing import Any

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from kernfit import KernfitClassifier, KernfitRegressor

ESTIMATORS = [KernfitRegressor(), KernfitClassifier()]


@estimator_checks.parametrize_with_checks(ESTIMATORS)  # type: ignore[untyped-decorator]
def test_check_estimator(estimator: Any, check: Callable[[Any], None]) -> None:
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_feature_names(estimator: Any) -> None:
    estimator_checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_cross_validation_in_parallel(runs: pd.DataFrame, backend: str) -> None:
    y = runs.pop("strength")
    alone = cross_val_score(KernfitRegressor(), runs, y, cv=3)
    with joblib.parallel_config(backend):
        np.testing.assert_allclose(cross_val_score(KernfitRegressor(), runs, y, cv=3, n_jobs=2), alone, rtol=1e-9)
    assert alone.min() > 0.95


def test_a_search_over_specs_in_a_pipeline(runs: pd.DataFrame) -> None:
    X, y = runs[["heat"]], np.sin(6 * runs.heat)
    specs = [{"kernel": "linear"}, {"kernel": "gaussian"}]
    pipeline = make_pipeline(StandardScaler(), KernfitRegressor())
    search = GridSearchCV(pipeline, {"kernfitregressor__spec": specs}, cv=3).fit(X, y)
    assert search.best_params_ == {"kernfitregressor__spec": {"kernel": "gaussian"}}
    mean, sd = search.best_estimator_.predict(X, return_std=True)
    np.testing.assert_allclose(mean, y, atol=1e-2)
    assert sd.shape == y.shape


def test_pickles_keep_the_model_and_clones_do_not(model: KernfitRegressor, points: pd.DataFrame) -> None:
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).predict(points), model.predict(points), rtol=1e-12)
    with pytest.raises(NotFittedError):
        clone(model).suggest(maximize=True)


def test_a_fit_that_fails_leaves_no_model(runs: pd.DataFrame) -> None:
    model = KernfitRegressor().fit(runs[["heat"]], runs.strength)
    with pytest.raises(ValueError):
        model.fit(runs[["water"]], np.full(60, np.inf))
    with pytest.raises(NotFittedError):
        model.predict(runs[["water"]])


def test_it_equals_a_gaussian_process_regressor(runs: pd.DataFrame) -> None:
    X, y = runs[["heat", "water"]].to_numpy(), runs.strength.to_numpy()
    theirs = GaussianProcessRegressor(4 * RBF([0.3, 60]), alpha=0.01, optimizer=None).fit(X, y)
    kernel = {"gaussian": {"variance": 4, "length": {"x1": 0.3, "x2": 60}}}
    ours = KernfitRegressor({"kernel": kernel, "noise": {"sd": 0.1}, "trend": "none"}).fit(X, y)
    got = ours.predict(0.99 * X, return_std=True, interval="function")
    np.testing.assert_allclose(got, theirs.predict(0.99 * X, return_std=True), atol=1e-8)
