"""The features that sweep.py times, each with its peer or its operation count."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.csv
from catboost import CatBoostRegressor
from scipy import linalg, optimize, stats
from scipy.interpolate import RBFInterpolator
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import peers
from peers import Array

NOISE, POINTS, MORE_ROWS, LEVELS, CENTERS, NEIGHBORS = 0.1, 500, 10, 10, 300, 30
DESIGNED = 6  # inputs of a first design
RIDGE = NOISE**2


@dataclass(frozen=True)
class Case:
    """A feature at one size. Its folder has train.csv, more.csv, points.csv and spec.yaml."""

    name: str
    rows: int
    inputs: int
    folder: Path

    @property
    def length(self) -> float:
        return self.inputs**0.5 / 2

    @property
    def rho(self) -> float:
        return 0.5 / self.length**2

    def train(self) -> tuple[Array, Array]:
        return peers.read_xy(self.folder / "train.csv")

    def points(self) -> Array:
        return peers.read(self.folder / "points.csv")


Job = Callable[[], object]
Peer = Callable[[Case], Job]  # only the job is timed


def fits(estimator: Callable[[Case], Any]) -> Peer:
    return lambda case: lambda: estimator(case).fit(*case.train())


def process(kernel: Any) -> Any:
    return GaussianProcessRegressor(kernel, alpha=RIDGE, optimizer=None)


def ridge(case: Case) -> Any:
    return KernelRidge(kernel="rbf", gamma=case.rho, alpha=RIDGE)


def spline(kernel: str) -> Peer:
    return lambda case: lambda: RBFInterpolator(*case.train(), kernel=kernel, smoothing=RIDGE, epsilon=1 / case.length)


def learning(case: Case) -> Job:
    return lambda: peers.learn_tuned(case.folder / "train.csv")


def searching(case: Case) -> Job:
    return lambda: peers.search_tuned(case.folder / "train.csv")


def pseudoinverse(case: Case) -> Job:
    def job() -> object:
        x, y = case.train()
        return linalg.lstsq(peers.gram(x, x, case.rho), y, lapack_driver="gelsy")

    return job


def sparse(case: Case) -> Any:
    return make_pipeline(Nystroem(gamma=case.rho, n_components=min(CENTERS, case.rows), random_state=0), Ridge(RIDGE))


def nearby(case: Case) -> Job:
    settings = {
        "neighbors": NEIGHBORS,
        "smoothing": RIDGE,
        "kernel": "gaussian",
        "epsilon": case.rho**0.5,
        "degree": -1,
    }
    return lambda: RBFInterpolator(*case.train(), **settings)(case.points())


def one_hot(case: Case) -> Job:
    def job() -> object:
        table = pyarrow.csv.read_csv(case.folder / "train.csv").to_pandas()
        y, levels = table.pop("y"), table.pop("line").factorize()[0]
        return ridge(case).fit(np.c_[table, np.eye(LEVELS)[levels]], y)

    return job


def refit(case: Case) -> Job:
    x, y = case.train()

    def job() -> object:
        more = peers.read_xy(case.folder / "more.csv")
        return ridge(case).fit(np.r_[x, more[0]], np.r_[y, more[1]])

    return job


def means(case: Case) -> Job:
    model = ridge(case).fit(*case.train())
    return lambda: model.predict(case.points())


def uses(job: Callable[[Any, Array], object], points: int | None = None) -> Peer:
    """A job for a Gaussian process that is in memory with its factor. So is the point, if there is just one."""

    def prepare(case: Case) -> Job:
        model, first = process(kernels.RBF(case.length)).fit(*case.train()), case.points()[:points]
        return lambda: job(model, first if points else case.points())

    return prepare


def with_sd(model: Any, points: Array) -> object:
    return model.predict(points, return_std=True)


def boosting(case: Case) -> Job:
    def job() -> None:
        table = pyarrow.csv.read_csv(case.folder / "train.csv").to_pandas()
        targets = [table.pop(name) for name in ("y", "z") if name in table]
        for target in targets:
            CatBoostRegressor(verbose=False, allow_writing_files=False).fit(table, target)

    return job


def least_squares(case: Case) -> Job:
    def job() -> object:
        x, y = case.train()
        return optimize.curve_fit(lambda t, a, b: a * np.sin(b * t), x[:, 0], y)

    return job


def hypercube(case: Case) -> Job:
    return lambda: stats.qmc.LatinHypercube(DESIGNED, optimization="random-cd").random(case.rows)


def sobol(case: Case) -> Job:
    model, inputs = ridge(case).fit(*case.train()), [stats.uniform(-0.5, 1)] * case.inputs
    return lambda: stats.sobol_indices(func=lambda z: model.predict(z.T)[None], n=4096, dists=inputs)


def exact_fit(rows: int, inputs: int) -> float:
    """Flops to fill a triangle, at 30 for each value of a kernel's profile, and to factor it."""
    return rows**2 / 2 * (2 * inputs + 30) + rows**3 / 3


def fit_and_sds(points: int) -> Callable[[int, int], float]:
    return lambda rows, inputs: exact_fit(rows, inputs) + points * rows * (rows + 2 * inputs + 30)


def fixed(family: str, settings: str = "", trend: str = "none") -> str:
    return (
        f"kernel:\n  {family}: {{length: $length, variance: 1, {settings}}}\ntrend: {trend}\nnoise: {{sd: {NOISE}}}\n"
    )


FIT = "fit train.csv --target y --spec spec.yaml -o model.kf"
PREDICT = "predict model.kf points.csv -o out.csv"
GAUSSIAN = fixed("gaussian")
NOISELESS = GAUSSIAN[: GAUSSIAN.index("noise")]


@dataclass(frozen=True)
class Feature:
    spec: str = GAUSSIAN
    peer: Peer | None = None
    flops: Callable[[int, int], float] = exact_fit  # from rows and inputs, where there is no peer
    commands: tuple[str, ...] = (FIT,)  # timed together, after an untimed fit if they have none
    posted: int = 0  # if set, a request to the server with this many points is timed instead
    rows: int = 500  # the usual size
    column: str = ""  # one more in the data: "line" has labels, "slope" is that by x1, and "z" is a second target
    target: Callable[[Array], Array] = lambda y: y
    blanks: float = 0  # the share of the inputs' cells
    allows: Callable[[int, int], bool] = lambda rows, inputs: True


def one_input(_: int, inputs: int) -> bool:
    return inputs == 1


def linear_trend(rows: int, inputs: int) -> bool:
    return rows > inputs + 1


FEATURES = {
    "default": Feature("{}", boosting),
    "default-blanks": Feature("{}", boosting, blanks=0.05),
    "default-skewed": Feature("{}", boosting, target=np.exp),
    "default-counts": Feature("{}", boosting, target=lambda y: np.random.default_rng(0).poisson(np.exp(y))),
    "default-pass-fail": Feature("{}", boosting, target=lambda y: (y > 0).astype(int)),
    "default-zeros": Feature("{}", boosting, target=lambda y: np.maximum(y, 0)),
    "default-targets": Feature("{}", boosting, commands=(FIT.replace("target y", "target y,z"),), column="z"),
    "default-predict": Feature("{}", uses(with_sd), commands=(PREDICT,), target=np.exp),
    "default-http": Feature("{}", uses(with_sd, 1), commands=(), posted=1, target=np.exp),
    "learn-matern": Feature("kernel:\n  matern: {nu: 2.5}\ntrend: none\n", learning, rows=250),
    "kernel-gaussian": Feature(GAUSSIAN, fits(ridge)),
    "kernel-matern": Feature(fixed("matern", "nu: 2.5"), fits(lambda c: process(kernels.Matern(c.length, nu=2.5)))),
    "kernel-rational": Feature(
        fixed("rational_quadratic", "alpha: 1.5"), fits(lambda c: process(kernels.RationalQuadratic(c.length, 1.5)))
    ),
    # scikit-learn's periodic kernel is no covariance on several inputs. Ours is Gaussian on sines and cosines.
    "kernel-periodic": Feature(fixed("periodic", "period: 2"), flops=lambda rows, inputs: exact_fit(rows, 2 * inputs)),
    "kernel-spherical": Feature(fixed("spherical"), allows=one_input),
    "kernel-linear": Feature(fixed("linear"), fits(lambda c: Ridge(RIDGE * c.length**2, fit_intercept=False))),
    "kernel-polynomial": Feature(
        fixed("polynomial", "degree: 3, offset: 1"),
        fits(lambda c: KernelRidge(RIDGE, kernel="poly", gamma=c.length**-2)),
    ),
    "kernel-thin-plate": Feature(fixed("thin_plate", trend="linear"), spline("thin_plate_spline"), allows=linear_trend),
    "kernel-cubic": Feature(fixed("cubic", trend="linear"), spline("cubic"), allows=linear_trend),
    "kernel-operator": Feature(
        fixed("operator", "order: 2").replace("length: $length", "weights: 0.02"), allows=one_input
    ),
    "solver-cholesky": Feature(GAUSSIAN + "solver: cholesky\n", fits(ridge)),
    "solver-pinv": Feature(NOISELESS + "gamma: 0\nsolver: pinv\n", pseudoinverse, rows=250),
    "solver-cg": Feature(GAUSSIAN + "solver: cg\n", fits(ridge)),
    "solver-sparse": Feature(GAUSSIAN + f"solver: sparse\ncenters: {CENTERS}\n", fits(sparse), rows=5000),
    "solver-neighbors": Feature(
        GAUSSIAN + f"solver: neighbors\nneighbors: {NEIGHBORS}\n", nearby, commands=(FIT, PREDICT), rows=3000
    ),
    "categories": Feature(GAUSSIAN, one_hot, column="line"),
    "slopes": Feature(
        GAUSSIAN + f"gradients:\n  x1: {{column: slope, sd: {NOISE}}}\n",
        flops=lambda rows, inputs: exact_fit(2 * rows, inputs),
        rows=250,
        column="slope",
    ),
    **{
        f"gamma-{rule}": Feature(NOISELESS + f"gamma: {rule}\n", searching, rows=250)
        for rule in ("loo", "gcv", "evidence")
    },
    # These two counts are nominal: a factor, and error bars at a few thousand points.
    "report": Feature(commands=("report model.kf -o report.html",), flops=fit_and_sds(3000), rows=250),
    "suggest": Feature(commands=("suggest model.kf --maximize",), flops=fit_and_sds(3000), rows=250),
    "explore": Feature(commands=("suggest model.kf --maximize --explore -n 4",), flops=fit_and_sds(12000), rows=250),
    "measures": Feature(
        'measures: {over: {t: [-0.5, 0.5]}, weight: "exp(-30*(t - x1)^2)"}\n', learning, rows=250, allows=one_input
    ),
    "parameters": Feature('mean: "a*sin(b*x1)"\nparameters: {a: {}, b: {}}\nkernel: none\n', least_squares),
    "design": Feature(
        peer=hypercube,
        commands=("design -n $rows " + " ".join(f"--over x{k}=0:1" for k in range(DESIGNED)),),
        rows=30,
        allows=one_input,
    ),
    "sobol": Feature(peer=sobol, commands=("inspect model.kf --sobol",), allows=lambda _, inputs: inputs > 1),
    "chances": Feature(peer=uses(with_sd), commands=(PREDICT + " --above 0",)),
    "average": Feature(commands=("predict model.kf --average",), flops=fit_and_sds(4096)),
    "sample": Feature(peer=uses(lambda model, z: model.sample_y(z, 10)), commands=("sample model.kf points.csv",)),
    "update": Feature(peer=refit, commands=("update model.kf more.csv -o updated.kf",)),
    "predict-mean": Feature(peer=means, commands=(PREDICT + " --mean-only",)),
    "predict-sd": Feature(peer=uses(with_sd), commands=(PREDICT,)),
    "http-one": Feature(peer=uses(with_sd, 1), commands=(), posted=1),
    "http-many": Feature(peer=uses(with_sd), commands=(), posted=POINTS),
}
