"""usage: python bench/estimator.py

Times the installed Python package on a model of 1,000 rows and 8 inputs: one row, and 100,000 rows beside the
command, which reads and writes CSV. Each figure is a median. It fails if a row takes over 3 ms, or if the many
rows take over 1.2 times the command's time.
"""

import functools
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from kernfit import KernfitRegressor
from kernfit._child import binary


def seconds(job: Callable[[], object], repeat: int) -> float:
    return statistics.median(timeit.repeat(job, number=1, repeat=repeat))


def main(folder: Path) -> bool:
    rng = np.random.default_rng(0)
    points = pd.DataFrame(rng.random((100_000, 8)).round(6), columns=list("abcdefgh"))
    X = points[:1000]
    model = KernfitRegressor().fit(X, np.sin(3 * X).sum(axis=1) + rng.normal(0, 0.1, len(X))).save(folder / "model.kf")
    points.to_csv(folder / "points.csv", index=False)

    met = True
    for name, with_sd, flags in ("means", False, ["--mean-only"]), ("means and sds", True, []):
        predict = functools.partial(model.predict, return_std=with_sd)
        command = [binary(), "predict", "model.kf", "points.csv", "-o", "out.csv", *flags]
        one = seconds(functools.partial(predict, points[:1]), 1001)
        many = seconds(functools.partial(predict, points), 5)
        theirs = seconds(functools.partial(subprocess.run, command, cwd=folder, check=True), 5)
        print(f"{name}: one row {1000 * one:.2f} ms; 100,000 rows {many:.3f} s, {many / theirs:.2f}x the command's")
        met = met and one <= 0.003 and many <= 1.2 * theirs
    return met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if main(Path(folder)) else 1)
