"""Each call gives what the command gives."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import Command, assert_same, make_runs, read

import kernfit
from kernfit import KernfitRegressor, KernfitWarning


def results(text: str) -> pd.DataFrame:
    return read(text).filter(like="strength")


def test_predict(command: Command, model: KernfitRegressor, points: pd.DataFrame) -> None:
    want = results(command("predict", "model.kf", "points.csv"))
    assert_same(model.predict_table(points), want)
    np.testing.assert_allclose(model.predict(points), want.strength_mean, rtol=1e-9)
    np.testing.assert_allclose(model.predict(points, return_std=True)[1], want.strength_sd, rtol=1e-9)

    want = results(command("predict", "model.kf", "points.csv", "--level=0.8", "--interval=function"))
    assert_same(model.predict_table(points, level=0.8, interval="function"), want)
    np.testing.assert_allclose(model.predict(points, True, interval="function")[1], want.strength_sd, rtol=1e-9)


def test_predict_at_made_points(command: Command, model: KernfitRegressor) -> None:
    days = pd.Timestamp("2025-02-01"), np.datetime64("2025-02-03")
    got = model.predict_table(grid=3, at={"water": np.float64(150)}, over={"heat": [0.25, 0.5], "day": days})
    flags = "--grid=3", "--at=water=150", "--over=heat=0.25:0.5", "--over=day=2025-02-01..2025-02-03"
    assert len(got) == 18
    assert_same(got, read(command("predict", "model.kf", *flags)))


def test_questions(command: Command, model: KernfitRegressor) -> None:
    at = {"water": 150, "metal": "tin"}
    held = "--at=water=150", "--at=metal=tin"
    got = model.predict_table(ahead=3, at=at | {"heat": 0.5}, above=2)
    assert_same(got, read(command("predict", "model.kf", "--ahead=3", *held, "--at=heat=0.5", "--above=2")))

    got = model.predict_table(average=True, at=at, vary={"heat": "normal(0.5,0.1)"})
    assert_same(got, read(command("predict", "model.kf", "--average", *held, "--vary=heat=normal(0.5,0.1)")))
    assert model.inspect(sobol=True)["sobol"][0]["input"] == "metal"


def test_suggest(command: Command, model: KernfitRegressor) -> None:
    with pytest.warns(KernfitWarning) as notes:
        best = model.suggest(maximize=True, at={"water": 150})
    assert_same(best, read(command("suggest", "model.kf", "--maximize", "--at=water=150")))
    assert best.metal[0] == "tin"
    assert best.heat[0] == pytest.approx(np.pi / 6, abs=0.1)
    assert any("day" in str(note.message) for note in notes)

    batch = model.suggest(minimize=True, maximize=False, explore=True, n=3, over={"heat": (0, 0.5)})
    assert_same(batch, read(command("suggest", "model.kf", "--minimize", "--explore", "-n3", "--over=heat=0:0.5")))


def test_a_value_of_zero_is_a_value(model: KernfitRegressor) -> None:
    assert model.suggest(hit=0).strength_mean[0] == pytest.approx(0, abs=1e-3)


def test_sample(command: Command, model: KernfitRegressor, points: pd.DataFrame) -> None:
    want = results(command("sample", "model.kf", "points.csv", "-n4", "--seed=7"))
    assert_same(model.sample(points, 4, random_state=7), want)


def test_update(command: Command, model: KernfitRegressor, points: pd.DataFrame) -> None:
    more = make_runs(9, 3)
    more.to_csv("more.csv", index=False)
    command("update", "model.kf", "more.csv", "-o", "more.kf")
    y = more.pop("strength")
    assert_same(model.update(more, list(y)).predict_table(points), results(command("predict", "more.kf", "points.csv")))
    assert_same(model.predict_table(points), results(command("predict", "model.kf", "points.csv")))


def test_files_are_the_commands_own(command: Command, model: KernfitRegressor, points: pd.DataFrame) -> None:
    want = results(command("predict", "model.kf", "points.csv"))
    model.save("python.kf")
    assert_same(results(command("predict", "python.kf", "points.csv")), want)

    loaded = kernfit.load(Path("model.kf"))
    assert list(loaded.feature_names_in_) == list(points)
    assert_same(loaded.predict_table(points.iloc[:, ::-1].assign(operator="Ann")), want)


def test_files_that_cannot_be_used(command: Command, model: KernfitRegressor) -> None:
    with pytest.raises(FileNotFoundError):
        model.save("absent/model.kf")
    with pytest.raises(FileNotFoundError):
        kernfit.load("absent.kf")
    with pytest.raises(ValueError, match=r"runs\.csv: ") as refusal:
        kernfit.load("runs.csv")
    with pytest.raises(ValueError) as commands:
        command("inspect", "runs.csv")
    assert str(refusal.value) in str(commands.value)


def test_a_spec_as_a_file_or_a_dict(command: Command, runs: pd.DataFrame, points: pd.DataFrame) -> None:
    Path("known").mkdir()
    np.savetxt("known/noise.csv", 0.01 * np.eye(60) + 0.002, delimiter=",")
    Path("known/spec.yaml").write_text("kernel: {matern: {nu: 2.5}}\nignore: [day]\nnoise: {covariance: noise.csv}")
    command("fit", "runs.csv", "--target=strength", "--spec=known/spec.yaml", "-o", "known.kf")
    want = results(command("predict", "known.kf", "points.csv"))
    y = runs.pop("strength")
    keys = {
        "kernel": {"matern": {"nu": np.float32(2.5)}},
        "ignore": runs.columns[3:],
        "noise": {"covariance": Path("known/noise.csv")},
    }
    assert_same(KernfitRegressor("known/spec.yaml").fit(runs, y).predict_table(points), want)
    assert_same(KernfitRegressor(keys).fit(runs, y).predict_table(points), want)


def test_the_learned_spec_fits_the_same_model(model: KernfitRegressor, runs: pd.DataFrame) -> None:
    y = runs.pop("strength")
    np.testing.assert_allclose(KernfitRegressor(model.spec_).fit(runs, y).predict(runs), model.predict(runs), atol=1e-6)


def test_verdict_figures_and_report(command: Command, model: KernfitRegressor) -> None:
    figures = json.loads(command("inspect", "model.kf", "--json", "--spectrum"))
    got = model.inspect(spectrum=True)
    assert (got["loo_rmse"], got["rank"]) == (pytest.approx(figures["loo_rmse"]), figures["rank"])
    assert model.verdict().startswith("strength")
    assert command("inspect", "model.kf").startswith(model.verdict())

    page = model.report("report.html")
    assert page.lower().startswith("<!doctype html>")
    assert Path("report.html").read_text(encoding="utf-8") == page


def test_a_notebook_shows_the_verdict_with_names_as_text(runs: pd.DataFrame) -> None:
    model = KernfitRegressor()
    assert model._repr_mimebundle_()["text/plain"] == "KernfitRegressor()"
    y = runs.pop("strength").rename("<b>strength</b>")
    assert model.fit(runs, y)._repr_mimebundle_()["text/plain"] == model.verdict()
    assert model._repr_html_().startswith("<pre>&lt;b&gt;strength")
    assert model.report()._repr_html_().count("<") == 2  # the frame's own two tags


def test_errors_are_the_commands(command: Command, model: KernfitRegressor, runs: pd.DataFrame) -> None:
    with pytest.raises(ValueError) as commands:
        command("suggest", "model.kf", "--maximize", "--at=hear=1")
    with pytest.raises(ValueError, match='"hear"') as refusal:
        model.suggest(maximize=True, at={"hear": 1})
    assert str(refusal.value) in str(commands.value)

    with pytest.raises(ValueError, match="maximise"):
        model.suggest(maximise=True)
    with pytest.raises(ValueError, match=r'no key "kernal".*"kernel"'):
        KernfitRegressor({"kernal": "matern"}).fit(runs[["heat"]], runs.strength)
    with pytest.raises(ValueError, match="level is a number between 0 and 1"):
        model.predict_table(runs.drop(columns="strength"), level=95)
