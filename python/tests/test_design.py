"""Planning runs."""

import numpy as np
import pandas as pd
from conftest import Command, assert_same, read

import kernfit
from kernfit import KernfitRegressor


def test_design(command: Command) -> None:
    over = {"heat": (150, 220.5), "passes": (1, 5, 1), "solvent": ["water", "ethanol"], "dose": {8, 1, 2}}
    runs = kernfit.design(over, n=12, target=["yield", "cost"], random_state=np.int64(3))
    flags = [f"--over={each}" for each in ("heat=150:220.5", "passes=1:5:1", "solvent=water,ethanol", "dose=1,2,8")]
    assert_same(runs, read(command("design", *flags, "-n12", "--target=yield,cost", "--seed=3")))
    assert list(runs) == [*over, "yield", "cost"]
    assert (runs.solvent == "water").sum() == 6


def test_a_mixture_adds_up() -> None:
    runs = kernfit.design(dict.fromkeys("abc", (0, 100)), n=8, sum={("a", "b", "c"): 100})
    np.testing.assert_allclose(runs.sum(axis=1), 100)


def test_candidates_keep_their_other_columns(model: KernfitRegressor, points: pd.DataFrame) -> None:
    stock = points.assign(lot=[f"00{i}" for i in range(7)])
    best = model.suggest(maximize=True, candidates=stock)
    chosen = stock.iloc[[int(model.predict(points).argmax())]].reset_index(drop=True)
    assert_same(best[list(stock)], chosen)


def test_a_loop_from_no_data_finds_the_best_run() -> None:
    over = {"a": (0, 1), "b": (0, 1)}

    def measure(runs: pd.DataFrame) -> pd.Series:
        return ((runs.a - 0.3) ** 2 + (runs.b - 0.6) ** 2).rename("loss")

    runs = kernfit.design(over, n=8)
    for _ in range(3):
        batch = KernfitRegressor().fit(runs, measure(runs)).suggest(minimize=True, explore=True, n=2, over=over)
        runs = pd.concat([runs, batch[list(over)]])
    assert measure(runs).min() < 1e-3
