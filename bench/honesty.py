"""Draws varied problems with a known truth, and compares each verdict with new rows.

    bench/python bench/honesty.py [--problems 300] [--seed 0] [--most-rows 20000] [KIND...]

A verdict misleads if the real error is over twice its expected_rmse, or if 95% intervals hold for under 80%
of the new rows. The run fails if that is so for over 5% of the problems that got no caution.
"""

import io
import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

import command

Array = NDArray[np.float64]
NEW_ROWS = 500
NEGLIGIBLE = 1e-3  # of the target's sd, which is added to both errors
LEVELS = (0.5, 0.8, 0.95, 0.99)


def function(rng: Generator, x: Array) -> Array:
    """Returns a random function of unit sd at points of the unit cube. Only some of the inputs matter."""
    u = x[:, : rng.integers(1, min(x.shape[1], 5) + 1)]
    inputs, kind = u.shape[1], rng.choice(["smooth", "rough", "linear", "quadratic", "step", "peak"])
    along = (u - 0.5) @ rng.standard_normal(inputs)
    if kind in ("smooth", "rough"):
        frequencies = rng.standard_normal((inputs, 300)) / rng.uniform(0.2, 0.6) / np.sqrt(inputs)
        frequencies /= np.sqrt(rng.gamma(1.5, 1 / 1.5, 300)) if kind == "rough" else 1
        f = np.cos(u @ frequencies + rng.uniform(0, 7, 300)).sum(1)
    elif kind == "quadratic":
        f = along + 3 * (((u - 0.5) @ rng.standard_normal((inputs, inputs))) * (u - 0.5)).sum(1)
    elif kind == "step":
        f = along + (u[:, 0] > rng.uniform(0.3, 0.7))
    elif kind == "peak":
        f = np.exp(-((u - rng.uniform(0.3, 0.7, inputs)) ** 2).mean(1) / 0.03)
    else:
        f = along
    return (f - f.mean()) / f.std()


def noise_sd(rng: Generator) -> float:
    return float(rng.choice([0.02, 0.1, 0.3, 0.6]))


def table(x: Array, y: Array, **more: object) -> pd.DataFrame:
    return pd.DataFrame({f"x{i + 1}": column for i, column in enumerate(x.T)} | more | {"y": y})


def scattered(rng: Generator, rows: int) -> Array:
    return rng.random((rows + NEW_ROWS, rng.choice([1, 2, 3, 5, 8])))


def measured(rng: Generator, x: Array) -> Array:
    return function(rng, x) + noise_sd(rng) * rng.standard_normal(len(x))


# Each kind returns the rows to fit, followed by new rows of the kind that its users would ask about.


def plain(rng: Generator, rows: int) -> pd.DataFrame:
    x = scattered(rng, rows)
    return table(x, measured(rng, x))


def exact(rng: Generator, rows: int) -> pd.DataFrame:
    x = scattered(rng, rows)
    return table(x, function(rng, x))


def skewed(rng: Generator, rows: int) -> pd.DataFrame:
    x = scattered(rng, rows)
    return table(np.exp(4 * x), np.exp(0.7 * measured(rng, x)))


def uneven(rng: Generator, rows: int) -> pd.DataFrame:
    x = scattered(rng, rows)
    return table(x, function(rng, x) + noise_sd(rng) * (0.2 + 2 * x[:, -1]) * rng.standard_normal(len(x)))


def heavy(rng: Generator, rows: int) -> pd.DataFrame:
    x = scattered(rng, rows)
    return table(x, function(rng, x) + noise_sd(rng) * rng.standard_t(4, len(x)))


def counts(rng: Generator, rows: int) -> pd.DataFrame:
    x = scattered(rng, rows)
    return table(x, rng.poisson(np.exp(rng.uniform(0.5, 3) + 0.6 * function(rng, x))).astype(float))


def categories(rng: Generator, rows: int) -> pd.DataFrame:
    x, levels = scattered(rng, rows), min(max(rows // 8, 2), rng.choice([3, 12, 100]))
    level = rng.integers(levels, size=len(x))
    return table(x, measured(rng, x) + rng.standard_normal(levels)[level], level=[f"L{i}" for i in level])


def replicates(rng: Generator, rows: int) -> pd.DataFrame:
    x, times = scattered(rng, rows), rng.choice([2, 3, 5])
    x[:rows] = x[np.arange(rows) // times]
    return table(x, measured(rng, x))


def clusters(rng: Generator, rows: int) -> pd.DataFrame:
    x, size = rng.random((rows + NEW_ROWS, rng.choice([2, 3, 5]))), rng.choice([4, 10])
    x[:rows] = x[np.arange(rows) // size] + 0.03 / np.sqrt(rows) * rng.standard_normal(x[:rows].shape)
    return table(x, measured(rng, x))


def subjects(rng: Generator, rows: int) -> pd.DataFrame:
    visits = rng.choice([4, 8])
    who = np.r_[np.arange(rows) // visits, rows + np.arange(NEW_ROWS)]
    x = np.c_[np.arange(len(who)) % visits / visits, rng.random((who.max() + 1, rng.choice([1, 2, 4])))[who]]
    return table(x, measured(rng, x) + 0.7 * rng.standard_normal(who.max() + 1)[who])


def lines(rng: Generator, rows: int) -> pd.DataFrame:
    x, count = rng.random((rows + NEW_ROWS, 2)), max(3, int(np.sqrt(rows / 6)))
    x[:rows, 0] = np.arange(rows) % count / (count - 1) + 0.001 * rng.standard_normal(rows)
    return table(x, measured(rng, x))


def typos(rng: Generator, rows: int) -> pd.DataFrame:
    result = plain(rng, rows)
    result.loc[rng.choice(rows, 1 + rows // 150, replace=False), "y"] = rng.choice([-999, 250, 1e4])
    return result


def noise(rng: Generator, rows: int) -> pd.DataFrame:
    x = scattered(rng, rows)
    return table(x, rng.standard_normal(len(x)))


KINDS: dict[str, Callable[[Generator, int], pd.DataFrame]] = {
    kind.__name__: kind
    for kind in (
        *(plain, exact, skewed, uneven, heavy, counts, categories),
        *(replicates, clusters, subjects, lines, typos, noise),
    )
}


@dataclass
class Outcome:
    kind: str
    rows: int
    ratio: float
    coverage: dict[float, float]
    cautions: list[str]
    expected_for: str

    @property
    def misleads(self) -> bool:
        return self.ratio > 2 or self.coverage[0.95] < 0.8


def judge(kernfit: command.Kernfit, kind: str, rows: int, rng: Generator) -> Outcome:
    data = KINDS[kind](rng, rows)
    data[:rows].to_csv(kernfit.folder / "rows.csv", index=False)
    data[rows:].to_csv(kernfit.folder / "new.csv", index=False)
    verdict = json.loads(kernfit("fit", "rows.csv", "--target", "y", "-o", "model.kf", "--json"))
    coverage = {}
    for level in LEVELS if rows <= 3000 else (0.95,):
        p = pd.read_csv(io.BytesIO(kernfit("predict", "model.kf", "new.csv", "--level", str(level))))
        coverage[level] = float(p.y.between(p.y_lower, p.y_upper).mean())
    floor = NEGLIGIBLE * data.y[rows:].std()
    ratio = (np.sqrt(np.mean((p.y_mean - p.y) ** 2)) + floor) / (verdict["expected_rmse"] + floor)
    return Outcome(kind, rows, ratio, coverage, verdict["cautions"], verdict["expected_for"])


def report(title: str, outcomes: list[Outcome]) -> None:
    if not outcomes:
        return
    trusted = [o for o in outcomes if not o.cautions]
    low, middle, high = np.quantile([o.ratio for o in outcomes], [0.1, 0.5, 0.9])
    covered = [np.mean([o.coverage[level] for o in outcomes if level in o.coverage] or [np.nan]) for level in LEVELS]
    print(
        f"{title:<18}{len(outcomes):>9}{len(trusted):>12}{sum(o.misleads for o in trusted):>9}"
        f"{low:>7.2f}{middle:>7.2f}{high:>7.2f}" + "".join(f"{share:>7.1%}" for share in covered)
    )


def main() -> int:
    parser = command.parser(__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS), metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--problems", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--most-rows", type=int, default=20_000)
    args = parser.parse_args()
    outcomes = []
    with tempfile.TemporaryDirectory() as folder:
        kernfit = command.Kernfit(Path(folder), args.kernfit)
        for k in range(args.problems):
            # Small tables are the hard ones, so most are small.
            rows = round(8 * (args.most_rows / 8) ** (0.6 * (u := k / max(args.problems - 1, 1)) + 0.4 * u**12))
            o = judge(kernfit, args.kinds[k % len(args.kinds)], rows, np.random.default_rng([args.seed, k]))
            outcomes.append(o)
            figures = f"{o.ratio:.2f} {o.coverage[0.95]:.2f}"
            print(k, o.kind, rows, figures, o.expected_for, "!" * bool(o.cautions), *o.cautions, file=sys.stderr)

    print(f"{'':<48}{'real over claimed':>21}{'coverage at':>28}")
    print(f"{'':<18}{'problems':>9}{'no caution':>12}{'mislead':>9}{'10%':>7}{'median':>7}{'90%':>7}", end="")
    print("".join(f"{level:>7.0%}" for level in LEVELS))
    for kind in args.kinds:
        report(kind, [o for o in outcomes if o.kind == kind])
    for least, most in ((8, 29), (30, 99), (100, 999), (1000, args.most_rows)):
        report(f"{least} to {most} rows", [o for o in outcomes if least <= o.rows <= most])
    report("all", outcomes)
    trusted = [o for o in outcomes if not o.cautions]
    report("with no caution", trusted)
    return int(sum(o.misleads for o in trusted) > 0.05 * len(trusted))


if __name__ == "__main__":
    sys.exit(main())
