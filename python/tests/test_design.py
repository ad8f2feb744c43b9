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
    stock = points.assign(lot=list("1234567"), serial=2**60 + np.arange(7), strength_mean=0).set_axis(list("abcdefg"))
    best = model.suggest(maximize=True, candidates=stock)
    means = model.predict(points)
    chosen = stock.iloc[[means.argmax()]].rename(columns={"strength_mean": "strength_mean_input"})
    pd.testing.assert_frame_equal(best[list(chosen)], chosen, check_exact=True)
    np.testing.assert_allclose(best.strength_mean, means.max())


def test_no_candidate_is_taken_for_a_total() -> None:
    stock = pd.DataFrame({"a": [1.5, 2.25, 4, 7.75], "b": [1, 2, 5, 8], "c": [3, 9, 4, 16], "lot": [*"xyz", None]})
    assert sorted(kernfit.design(["a", "b", "c"], n=4, candidates=stock).index) == [0, 1, 2, 3]
    assert sorted(kernfit.design(n=4, candidates=stock[["a", "b", "c"]]).b) == [1, 2, 5, 8]


def test_a_loop_from_no_data_finds_the_best_run() -> None:
    over = {"a": (0, 1), "b": (0, 1)}

    def measure(runs: pd.DataFrame) -> pd.Series:
        return ((runs.a - 0.3) ** 2 + (runs.b - 0.6) ** 2).rename("loss")

    runs = kernfit.design(over, n=8)
    for _ in range(3):
        batch = KernfitRegressor().fit(runs, measure(runs)).suggest(minimize=True, explore=True, n=2, over=over)
        runs = pd.concat([runs, batch[list(over)]])
    assert measure(runs).min() < 1e-3
