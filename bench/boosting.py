"""Compares the default fit with untuned peers, by cross-validation on whole tables.

    bench/python bench/boosting.py FOLDER [TABLE...] [--folds N] [--peers NAME,...]

FOLDER holds CSV files with a header. The first column, fold, says which rows are held out together, and the last
is the target. Inputs may be text or blank. The peers get a date as its day, weekday, day of the year and hour.

Each method's error is its RMSE over the held-out rows. The ratio is that over the error of the table's best peer.
Coverage is that of the 95% intervals: of all rows, then of the fifths with the lowest and highest predictions.
Seconds are those of fitting and predicting, summed over the folds. Time is that over the first peer's.
The last lines have geometric means of the ratios, and medians of the coverage.
"""

import io
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import command

# A method takes training rows, with the target last, and the inputs of others. It returns
# a column "mean" for those, with "lower" and "upper" if it has intervals.
Method = Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame]

MOST_PROCESS_ROWS = 2000  # past which scikit-learn's Gaussian process is fitted to a sample


@dataclass
class Result:
    rmse: float
    seconds: float
    coverage: tuple[float, float, float] | None  # of all rows, the lowest fifth and the highest


def default(kernfit: command.Kernfit, train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    target, parts = train.columns[-1], ["mean", "lower", "upper"]
    train.to_csv(kernfit.folder / "train.csv", index=False)
    test.to_csv(kernfit.folder / "test.csv", index=False)
    kernfit("fit", "train.csv", "--target", target, "-o", "model.kf")
    answer = pd.read_csv(io.BytesIO(kernfit("predict", "model.kf", "test.csv")))
    return answer[[f"{target}_{part}" for part in parts]].set_axis(parts, axis="columns")


def with_calendar(table: pd.DataFrame) -> pd.DataFrame:
    """Returns a table with numbers in place of each column of ISO dates."""
    table = table.copy()
    for name in table.select_dtypes(exclude="number"):
        times = pd.to_datetime(table[name], format="ISO8601", errors="coerce")
        if times.notna().all():
            table[name] = (times - times.min()).dt.total_seconds() / 86400
            for part in "dayofweek", "dayofyear", "hour":
                table.insert(1, f"{name} {part}", getattr(times.dt, part))
    return table


def encoded(train: pd.DataFrame, test: pd.DataFrame, *, fill: bool) -> tuple[np.ndarray, np.ndarray]:
    """Returns both tables' inputs, with a column for each level. Under fill, numbers are filled in and scaled."""
    imputer = SimpleImputer(strategy="median", add_indicator=True)
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), make_column_selector(dtype_exclude="number")),
        remainder=make_pipeline(imputer, StandardScaler()) if fill else "passthrough",
    )
    return encoder.fit_transform(train.iloc[:, :-1]), encoder.transform(test)


def regressor(make: Callable[[], Any], train: pd.DataFrame, test: pd.DataFrame, *, fill: bool) -> pd.DataFrame:
    known, unknown = encoded(train, test, fill=fill)
    return pd.DataFrame({"mean": make().fit(known, train.iloc[:, -1]).predict(unknown)})


def process(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    train = train.sample(min(len(train), MOST_PROCESS_ROWS), random_state=0)
    known, unknown = encoded(train, test, fill=True)
    kernel = ConstantKernel() * Matern(np.ones(known.shape[1]), nu=2.5) + WhiteKernel(0.1)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = GaussianProcessRegressor(kernel, normalize_y=True).fit(known, train.iloc[:, -1])
    mean, sd = model.predict(unknown, return_std=True)
    return pd.DataFrame({"mean": mean, "lower": mean - 1.96 * sd, "upper": mean + 1.96 * sd})


def catboost(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    levels = dict.fromkeys(test.select_dtypes(exclude="number").columns, "")  # it takes no blank category
    model = CatBoostRegressor(cat_features=list(levels), verbose=False, allow_writing_files=False)
    model.fit(train.iloc[:, :-1].fillna(levels), train.iloc[:, -1])
    return pd.DataFrame({"mean": model.predict(test.fillna(levels))})


PEERS: dict[str, Method] = {
    "catboost": catboost,
    "boosting": partial(regressor, partial(HistGradientBoostingRegressor, random_state=0), fill=False),
    "trees": partial(regressor, partial(ExtraTreesRegressor, random_state=0, n_jobs=-1), fill=True),
    "ridge": partial(regressor, RidgeCV, fill=True),
    "process": process,
}


def measure(method: Method, table: pd.DataFrame, most_folds: int | None) -> Result:
    folds, rows = table["fold"], table.drop(columns="fold")
    answers, start = [], time.perf_counter()
    for fold in sorted(folds.unique())[:most_folds]:
        test = rows[folds == fold]
        answers.append(method(rows[folds != fold], test.iloc[:, :-1]).assign(truth=test.iloc[:, -1].to_numpy()))
    seconds, held = time.perf_counter() - start, pd.concat(answers).sort_values("mean")
    rmse = float(np.sqrt(np.mean(np.square((held["mean"] - held["truth"]).to_numpy()))))
    if "lower" not in held:
        return Result(rmse, seconds, None)
    inside, fifth = held["truth"].between(held["lower"], held["upper"]).to_numpy(), max(len(held) // 5, 1)
    return Result(rmse, seconds, (inside.mean(), inside[:fifth].mean(), inside[-fifth:].mean()))


def ratio(results: dict[str, Result], method: str) -> float:
    """Returns a method's error over that of the best peer."""
    return results[method].rmse / min(result.rmse for name, result in results.items() if name != "kernfit")


def pace(results: dict[str, Result], method: str) -> float:
    """Returns a method's time over that of the first peer."""
    return results[method].seconds / list(results.values())[1].seconds


def line(table: str, method: str, rmse: str, relative: float, time: float, result: Result) -> str:
    coverage = "".join(f"{share:>10.1%}" for share in result.coverage or ())
    return f"{table:<20}{method:<10}{rmse:>10}{relative:>7.2f}{result.seconds:>9.2f}{time:>8.2f}{coverage}"


def summary(tables: list[dict[str, Result]], method: str) -> str:
    ratios, coverage = [ratio(results, method) for results in tables], None
    if shares := [share for results in tables if (share := results[method].coverage)]:
        overall, low, high = np.median(shares, axis=0)
        coverage = (overall, low, high)
    total = Result(0, sum(results[method].seconds for results in tables), coverage)
    time = statistics.geometric_mean(pace(results, method) for results in tables)
    return line("all", method, f"worst {max(ratios):.2f}", statistics.geometric_mean(ratios), time, total)


def main() -> int:
    parser = command.parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*", help="default: all in the folder")
    parser.add_argument("--folds", type=int, help="hold out only the first N of each table")
    parser.add_argument("--peers", default=",".join(PEERS), help="default: %(default)s")
    args = parser.parse_intermixed_args()
    known, peers = sorted(path.stem for path in args.folder.glob("*.csv")), args.peers.split(",")
    if not known or set(args.tables) - set(known):
        parser.error(f"the tables in {args.folder} are: {', '.join(known) or 'none'}")
    if set(peers) - set(PEERS):
        parser.error(f"the peers at hand are: {', '.join(PEERS)}")
    if args.folds is not None and args.folds < 1:
        parser.error("--folds must be at least 1")

    tables = {
        name: pd.read_csv(args.folder / f"{name}.csv", keep_default_na=False, na_values="")
        for name in args.tables or known
    }
    for name, table in tables.items():
        if table.columns[0] != "fold" or table["fold"].nunique() < 2 or len(table.columns) < 3:
            parser.error(f"{name} needs a first column, fold, with at least two values, then inputs and a target")

    done = []
    with tempfile.TemporaryDirectory() as folder:
        kernfit = command.Kernfit(Path(folder), args.kernfit)
        methods: dict[str, Method] = {"kernfit": partial(default, kernfit), **{peer: PEERS[peer] for peer in peers}}
        print(
            "table               method          rmse  ratio  seconds    time  coverage    lowest   highest", flush=True
        )
        for name, table in tables.items():
            try:
                results = {
                    label: measure(method, table if label == "kernfit" else with_calendar(table), args.folds)
                    for label, method in methods.items()
                }
            except command.Failed as error:
                print(f"{name:<20}failed: {error}", flush=True)
                continue
            done.append(results)
            for label, result in results.items():
                print(
                    line(name, label, f"{result.rmse:.4g}", ratio(results, label), pace(results, label), result),
                    flush=True,
                )
    for label in methods if done else ():
        print(summary(done, label))
    return int(len(done) < len(tables))


if __name__ == "__main__":
    sys.exit(main())
