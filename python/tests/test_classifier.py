"""Pass or fail."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import Command, make_runs, read

import kernfit
from kernfit import KernfitClassifier, KernfitRegressor


def outcomes(runs: pd.DataFrame, bad: Any = "fail", good: Any = "pass") -> tuple[pd.DataFrame, pd.Series]:
    return runs.drop(columns="strength"), pd.Series(np.where(runs.strength > 0.6, good, bad), name="result")


@pytest.mark.parametrize("classes", [("failed", "passed"), ("yes", "no"), ("worn", "intact"), (0, 1), (False, True)])
def test_chances_are_the_commands(command: Command, runs: pd.DataFrame, classes: tuple[Any, Any]) -> None:
    X, y = outcomes(runs, *classes)
    X.join(y).to_csv("outcomes.csv", index=False)
    command("fit", "outcomes.csv", "--target=result", "-o", "outcomes.kf")
    want = read(command("predict", "outcomes.kf", "runs.csv")).result_mean

    for model in KernfitClassifier().fit(X, y), kernfit.load("outcomes.kf"):
        assert isinstance(model, KernfitClassifier)
        assert list(model.classes_) == sorted(classes)
        np.testing.assert_allclose(model.predict_table(X).result_mean, want, rtol=1e-6)
        np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
        assert model.update(X[:5], y[:5]).score(X, y) > 0.9


@pytest.mark.parametrize("classes", [(-1, 1), (7, 3), ("A", "a"), ("1", "2")])
def test_any_two_labels_are_classes(runs: pd.DataFrame, classes: tuple[Any, Any]) -> None:
    model = KernfitClassifier().fit(*outcomes(runs, *classes))
    assert model.score(*outcomes(make_runs(200, 9), *classes)) > 0.85


@pytest.mark.parametrize("classes", [(7, 3), (0, 1), (True, False), (0.0, 1.0), ("pass", "fail"), ("01", "02")])
def test_a_file_keeps_the_classes(runs: pd.DataFrame, tmp_path: Path, classes: tuple[Any, Any]) -> None:
    X, y = outcomes(runs, *classes)
    model = KernfitClassifier().fit(X, y).save(tmp_path / "model.kf")
    loaded = KernfitClassifier.load(tmp_path / "model.kf")
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
    np.testing.assert_allclose(loaded.update(X, y).predict_proba(X), model.update(X, y).predict_proba(X), atol=1e-6)
    chances = KernfitRegressor.load(tmp_path / "model.kf").predict(X)
    np.testing.assert_allclose(chances, model.predict_table(X).result_mean)


def test_blank_outcomes_are_left_out_and_new_rows_count(runs: pd.DataFrame, points: pd.DataFrame) -> None:
    X, y = outcomes(runs)
    model = KernfitClassifier().fit(X, y.where(y.index >= 5))
    assert list(model.classes_) == ["fail", "pass"]
    assert model.inspect()["rows"] == 55

    failing = model.update(points, ["fail"] * 7)
    assert failing.predict_proba(points)[:, 0].mean() > model.predict_proba(points)[:, 0].mean()
    with pytest.raises(ValueError, match="maybe"):
        model.update(points, ["maybe"] * 7)


@pytest.mark.parametrize("order", [["Fail", "Pass"], ["pass", "fail"]])
def test_the_specs_order_of_outcomes_changes_no_chance(runs: pd.DataFrame, order: list[str]) -> None:
    X, y = outcomes(runs)
    usual = KernfitClassifier().fit(X, y).predict_proba(X)
    np.testing.assert_allclose(KernfitClassifier({"outcomes": order}).fit(X, y).predict_proba(X), usual, atol=0.02)


def test_there_must_be_two_classes(runs: pd.DataFrame) -> None:
    X, _ = outcomes(runs)
    with pytest.raises(ValueError, match="3 classes"):
        KernfitClassifier().fit(X, np.arange(60) % 3)


def test_a_model_of_numbers_is_no_classifier(model: KernfitRegressor, tmp_path: Path) -> None:
    model.save(tmp_path / "model.kf")
    with pytest.raises(ValueError, match="pass-or-fail"):
        KernfitClassifier.load(tmp_path / "model.kf")
