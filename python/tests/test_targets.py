"""Several targets."""

import numpy as np
import pandas as pd
import pytest
from conftest import Command, assert_same, make_runs, read

import kernfit
from kernfit import KernfitRegressor


def split(runs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Adds a second target, which every fourth run lacks."""
    cost = (runs.water / 50 + runs.heat**2 + 0.05 * np.sin(runs.index)).where(runs.index % 4 > 0)
    return runs.drop(columns="strength"), pd.DataFrame({"strength": runs.strength, "cost": cost})


@pytest.fixture
def both(command: Command, runs: pd.DataFrame) -> KernfitRegressor:
    X, y = split(runs)
    X.join(y).to_csv("both.csv", index=False)
    command("fit", "both.csv", "--target=strength,cost", "-o", "both.kf")
    return KernfitRegressor().fit(X, y)


def test_each_target_has_a_column(command: Command, both: KernfitRegressor, points: pd.DataFrame) -> None:
    want = read(command("predict", "both.kf", "points.csv")).drop(columns=list(points))
    assert_same(both.predict_table(points), want)
    mean, sd = both.predict(points, return_std=True)
    np.testing.assert_allclose(mean, want[["strength_mean", "cost_mean"]], rtol=1e-9)
    np.testing.assert_allclose(sd, want[["strength_sd", "cost_sd"]], rtol=1e-9)
    np.testing.assert_allclose(kernfit.load("both.kf").predict(points), mean, rtol=1e-9)


def test_chances(command: Command, both: KernfitRegressor, points: pd.DataFrame) -> None:
    flags = "--above=strength=0.5", "--above=cost=3", "--below=cost=2.5"
    got = both.predict_table(points, above={"strength": 0.5, "cost": 3}, below={"cost": 2.5})
    assert_same(got, read(command("predict", "both.kf", "points.csv", *flags)).drop(columns=list(points)))
    assert {"strength_above", "cost_above", "cost_below"} < set(got)


def test_draws_and_verdicts(command: Command, both: KernfitRegressor, points: pd.DataFrame) -> None:
    assert_same(
        both.sample(points, 2), read(command("sample", "both.kf", "points.csv", "-n2")).drop(columns=list(points))
    )
    assert [figures["target"] for figures in both.inspect()["targets"]] == both.target_names_ == ["strength", "cost"]
    assert "\ncost, from 45 rows" in both.verdict()


def test_the_learned_spec_fits_the_same_model(both: KernfitRegressor, runs: pd.DataFrame) -> None:
    X, y = split(runs)
    np.testing.assert_allclose(KernfitRegressor(both.spec_).fit(X, y).predict(X), both.predict(X), atol=1e-5)


def test_new_rows_match_their_targets_by_name(both: KernfitRegressor, points: pd.DataFrame) -> None:
    X, y = split(make_runs(8, 5))
    by_position = both.update(X, y.to_numpy()).predict(points)
    np.testing.assert_allclose(both.update(X, y[["cost", "strength"]]).predict(points), by_position)
    assert not np.allclose(by_position, both.predict(points))
    with pytest.raises(ValueError, match="y has 1 columns"):
        both.update(X, y.cost)


def test_a_limit_on_another_target(command: Command, both: KernfitRegressor) -> None:
    best = both.suggest(maximize="strength", require=["cost<=2.2"])
    assert_same(best, read(command("suggest", "both.kf", "--maximize=strength", "--require=cost<=2.2")))
    assert best.cost_mean[0] <= 2.2

    front = both.suggest(maximize=["strength", "cost"])
    assert_same(front, read(command("suggest", "both.kf", "--maximize=strength,cost")))
