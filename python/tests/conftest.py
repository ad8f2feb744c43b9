import io
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kernfit import KernfitRegressor
from kernfit._child import binary

Command = Callable[..., str]


def make_runs(rows: int, seed: int) -> pd.DataFrame:
    """Returns a table with a column of each kind. The target, strength, is greatest for tin at heat = 0.52."""
    rng = np.random.default_rng(seed)
    runs = pd.DataFrame(
        {
            "heat": rng.random(rows),
            "water": rng.uniform(100, 200, rows),
            "metal": rng.choice(["steel", "tin"], rows),
            "day": pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(0, 300, rows), "D"),
        }
    )
    truth = np.sin(3 * runs.heat) - runs.water / 100 + 2 * (runs.metal == "tin") + runs.day.dt.dayofyear / 300
    return runs.assign(strength=truth + rng.normal(0, 0.05, rows))


def read(text: str) -> pd.DataFrame:
    """Reads the command's output."""
    table = pd.read_csv(io.StringIO(text), float_precision="round_trip")
    return table.assign(day=pd.to_datetime(table.day)) if "day" in table else table


def assert_same(got: pd.DataFrame, want: pd.DataFrame) -> None:
    pd.testing.assert_frame_equal(got, want, check_dtype=False, rtol=1e-9, atol=1e-12)


@pytest.fixture
def runs() -> pd.DataFrame:
    return make_runs(60, 1)


@pytest.fixture
def points() -> pd.DataFrame:
    return make_runs(7, 2).drop(columns="strength")


@pytest.fixture(scope="session")
def model() -> KernfitRegressor:
    X = make_runs(60, 1)
    y = X.pop("strength")
    return KernfitRegressor().fit(X, y)


@pytest.fixture
def command(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, runs: pd.DataFrame, points: pd.DataFrame) -> Command:
    """Runs the command, in a folder that has runs.csv, points.csv, and the command's own fit as model.kf."""

    def run(*arguments: str) -> str:
        done = subprocess.run([binary(), *arguments], capture_output=True, text=True, check=False)
        if done.returncode:
            raise ValueError(done.stderr)
        return done.stdout

    monkeypatch.chdir(tmp_path)
    runs.to_csv("runs.csv", index=False)
    points.to_csv("points.csv", index=False)
    run("fit", "runs.csv", "--target=strength", "-o", "model.kf")
    return run
