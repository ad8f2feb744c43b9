"""Columns of every kind that NumPy and pandas have."""

import decimal
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import Command, assert_same, read

from kernfit import KernfitRegressor, KernfitWarning

SPELLINGS: dict[str, tuple[str, Callable[[pd.Series], Any]]] = {
    "nullable": ("heat", lambda heat: heat.astype("Float64")),
    "objects": ("heat", lambda heat: heat.astype(object)),
    "decimals": ("heat", lambda heat: heat.map(decimal.Decimal)),
    "big-endian": ("heat", lambda heat: heat.to_numpy().astype(">f8")),
    "durations": ("water", lambda water: pd.to_timedelta(water, "s")),
    "category": ("metal", lambda metal: metal.astype(pd.CategoricalDtype(["zinc", "tin", "steel"]))),
    "strings": ("metal", lambda metal: metal.astype("string")),
    "seconds": ("day", lambda day: day.astype("datetime64[s]")),
    "zone": ("day", lambda day: day.dt.tz_localize("UTC").dt.tz_convert("Etc/GMT-9")),
    "text": ("day", lambda day: day.dt.strftime("%d %b %Y")),
    "dates": ("day", lambda day: day.dt.date),
    "periods": ("day", lambda day: day.dt.to_period("D")),
}


@pytest.mark.parametrize(("name", "respell"), SPELLINGS.values(), ids=SPELLINGS)
def test_a_columns_type_changes_nothing(
    model: KernfitRegressor, points: pd.DataFrame, name: str, respell: Callable[[pd.Series], Any]
) -> None:
    points.loc[2, name] = None
    respelled = points.assign(**{name: respell(points[name])})
    np.testing.assert_allclose(model.predict(respelled), model.predict(points), rtol=1e-9)


def test_arrays_and_lists_match_by_position(runs: pd.DataFrame, model: KernfitRegressor) -> None:
    y = runs.pop("strength")
    for X in runs.to_numpy(), runs.to_numpy().tolist():
        unnamed = KernfitRegressor().fit(X, y.to_numpy())
        np.testing.assert_allclose(unnamed.predict(X), model.predict(runs), atol=1e-4)
        assert list(unnamed.predict_table(X, mean_only=True)) == ["y_mean"]
        assert not hasattr(unnamed, "feature_names_in_")


def test_a_masked_cell_is_blank(runs: pd.DataFrame) -> None:
    X = runs[["heat", "water"]].to_numpy()
    model = KernfitRegressor().fit(X, runs.strength)
    masked = np.ma.masked_greater(X, 190)
    np.testing.assert_allclose(model.predict(masked), model.predict(masked.filled(np.nan)))


def test_a_category_of_numbers_has_no_order() -> None:
    X = pd.DataFrame({"lot": pd.Categorical([1, 2, 3] * 6), "x": np.linspace(0, 1, 18)})
    best = KernfitRegressor().fit(X, X.x + np.tile([0, 5, 1], 6)).suggest(maximize=True)
    assert best.lot.tolist() == [2]


def test_settings_come_back_in_their_columns_types(runs: pd.DataFrame) -> None:
    X = pd.DataFrame(
        {
            "passes": (5 * runs.heat).astype(int),
            "wait": pd.to_timedelta(runs.water.round(), "min"),
            "tin": runs.metal == "tin",
            "kiln": pd.Categorical(runs.index % 3),
            "day": runs.day.dt.tz_localize("Etc/GMT-9"),
        }
    )
    at = {"wait": pd.Timedelta(hours=2), "day": X.day[0], "kiln": 2}
    best = KernfitRegressor().fit(X, runs.strength).suggest(maximize=True, at=at)[list(X)]
    assert best.iloc[0].to_dict() == {"passes": 2, "tin": True, **at}
    assert [dtype.kind for dtype in pd.concat([X, best]).dtypes] == [dtype.kind for dtype in X.dtypes]
    assert best.kiln.dtype == X.kiln.dtype


def test_text_is_read_as_the_command_reads_it(command: Command, runs: pd.DataFrame) -> None:
    runs["water"] = runs.water.map("{:.1f} kg".format)
    runs["strength"] = runs.strength.map(str).where(runs.index != 3, "failed").where(runs.strength > -0.8, "<-0.8")
    runs.insert(0, "Run", range(1, 61))
    runs.to_csv("text.csv", index=False)
    command("fit", "text.csv", "--target=strength", "-o", "text.kf")
    X = pd.read_csv("text.csv", float_precision="round_trip")
    y = X.pop("strength")
    want = read(command("predict", "text.kf", "text.csv")).filter(like="strength_")
    assert_same(KernfitRegressor().fit(X, y).predict_table(X), want)


def test_a_point_needs_only_the_inputs() -> None:
    starts = np.linspace(0, 0.8, 25)
    X = pd.DataFrame({"start": starts, "end": starts + 0.2})
    means = (np.cos(3 * X.start) - np.cos(3 * X.end)) / 0.6  # those of sin(3 x)
    model = KernfitRegressor({"measures": {"over": {"x": ["start", "end"]}}}).fit(X, means)
    points = pd.DataFrame({"x": [0.3, 0.5, 0.7]})
    np.testing.assert_allclose(model.predict(points), np.sin(3 * points.x), atol=0.01)


def test_an_input_named_y_is_not_the_target() -> None:
    X = pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["x", "Y"])
    model = KernfitRegressor().fit(X, np.sin(3 * X.x.to_numpy()))
    assert model.target_names_ == ["target"]
    np.testing.assert_allclose(model.predict(X), np.sin(3 * X.x), atol=0.02)


def test_results_keep_the_index_and_rows_pair_by_position(model: KernfitRegressor, runs: pd.DataFrame) -> None:
    y = runs.pop("strength")
    runs.index = runs.index[::-1]
    again = KernfitRegressor().fit(runs, y)
    np.testing.assert_allclose(again.predict(runs), model.predict(runs))
    assert again.predict_table(runs).index.equals(runs.index)
    assert again.sample(runs).index.equals(runs.index)


def test_a_blank_input_gets_a_prediction_with_a_wider_interval(model: KernfitRegressor, points: pd.DataFrame) -> None:
    with pytest.warns(KernfitWarning, match="7 rows have blank cells"):
        mean, sd = model.predict(points.assign(water=None), return_std=True)
    assert np.isfinite(mean).all()
    assert (sd > 2 * model.predict(points, return_std=True)[1]).all()


def test_no_rows_get_no_results(model: KernfitRegressor, points: pd.DataFrame) -> None:
    assert model.predict(points[:0]).shape == (0,)


def test_notes_become_warnings_at_the_callers_line(runs: pd.DataFrame) -> None:
    y = runs.pop("strength")
    with pytest.warns(KernfitWarning, match="site") as notes:
        model = KernfitRegressor().fit(runs.assign(site=1), y)
    assert notes[0].filename == __file__
    with pytest.warns(KernfitWarning, match="1 row has a level that the model has not seen"):
        model.predict(runs[:1].assign(metal="gold", site=1))


def test_cells_that_are_refused(model: KernfitRegressor, points: pd.DataFrame) -> None:
    with pytest.raises(ValueError, match=r'row 2, column "heat"'):
        model.predict(points.assign(heat=[0, np.inf, 0, 0, 0, 0, 0]))
    with pytest.raises(TypeError, match="'metal' holds a list"):
        model.predict(points.assign(metal=[[1]] * 7))
    with pytest.raises(TypeError, match="'heat' holds a complex"):
        model.predict(points.assign(heat=1j))
