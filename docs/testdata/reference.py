"""Make the data of translate.md, and record what its Python calls predict."""

import csv
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import RBFInterpolator
from sklearn import gaussian_process, kernel_ridge

Array = NDArray[np.float64]
HERE = Path(__file__).parent
ROW = re.compile(r"^\| `((?:Kernel|Gaussian|RBFI).*)` \| `(\{.*)` \|", re.MULTILINE)
NAMES = {
    **vars(gaussian_process.kernels),
    "GaussianProcessRegressor": gaussian_process.GaussianProcessRegressor,
    "KernelRidge": kernel_ridge.KernelRidge,
    "RBFInterpolator": RBFInterpolator,
}


def predict(call: str, x: Array, y: Array, points: Array) -> tuple[Array, Array]:
    """Return a call's means and sds. The sds are NaN if it has none."""
    model = eval(call, {**NAMES, "x": x, "y": y})
    no_sd = np.full(len(points), np.nan)
    if isinstance(model, RBFInterpolator):
        return model(points), no_sd
    if isinstance(model, kernel_ridge.KernelRidge):
        return model.fit(x, y).predict(points), no_sd
    mean, sd = model.fit(x, y).predict(points, return_std=True)
    return mean, sd


def save(name: str, header: str, table: Array) -> None:
    """Write a table of numbers as CSV."""
    np.savetxt(HERE / name, table, "%.15g", ",", header=header, comments="")


def main() -> None:
    """Write rows.csv, points.csv and python.csv."""
    rng = np.random.default_rng(1)
    x, points = rng.random((25, 2)).round(3), rng.random((4, 2)).round(3)
    y = np.sin(5 * x[:, 0]) + x[:, 1] ** 2 + 0.05 * rng.standard_normal(len(x))
    y = 3 + 2 * (y - y.mean()) / y.std()
    save("rows.csv", "x1,x2,y", np.column_stack([x, y]))
    save("points.csv", "x1,x2", points)
    page = (HERE.parent / "translate.md").read_text(encoding="utf-8")
    with (HERE / "python.csv").open("w", newline="", encoding="utf-8") as file:
        out = csv.writer(file, lineterminator="\n")
        out.writerow(["call", "mean", "sd"])
        for call, spec in ROW.findall(page):
            width = 1 if spec.startswith("{inputs: [x1]") else 2
            means, sds = predict(call, x[:, :width], y, points[:, :width])
            out.writerows([call, f"{m:.12g}", f"{s:.12g}"] for m, s in zip(means, sds, strict=True))


if __name__ == "__main__":
    main()
