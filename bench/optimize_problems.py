"""Standard problems for a loop of fit, suggest and measure. Inputs are scaled to [0, 1], and every aim is a minimum."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.stats import qmc

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Problem:
    """`results` gives a column for each aim, then one for each constraint, which must be at most 0."""

    results: Callable[[Array], Array]
    inputs: int
    first: int  # runs in the Latin hypercube that both sides start from
    runs: int  # in all
    best: float  # the least value, or the hypervolume of the whole front
    noise: float = 0
    levels: int = 0  # of the last input, if that is a category, whose cells are then 0, 1, 2 and so on
    reference: list[float] = field(default_factory=list)  # the worst acceptable value of each of several aims

    @property
    def aims(self) -> int:
        return max(len(self.reference), 1)

    def start(self, rng: np.random.Generator) -> Array:
        u = qmc.LatinHypercube(self.inputs, seed=rng).random(self.first)
        if self.levels:
            u[:, -1] = np.floor(self.levels * u[:, -1])
        return u

    def measure(self, u: Array, rng: np.random.Generator) -> Array:
        exact = self.results(u)
        return exact + self.noise * rng.standard_normal(exact.shape)

    def gap(self, u: Array) -> float:
        """Returns how far the true results at some settings fall short of the best possible."""
        y = self.results(u)
        if self.reference:
            return self.best - hypervolume(y, self.reference)
        return float(y[(y[:, 1:] <= 0).all(1), 0].min(initial=np.inf)) - self.best


def hypervolume(y: Array, corner: list[float]) -> float:
    first, second = y[np.argsort(y[:, 0])].T
    steps = -np.diff(np.minimum.accumulate(np.r_[corner[1], second]))
    return float(steps @ np.maximum(corner[0] - first, 0))


def branin(u: Array) -> Array:
    a, b = 15 * u[:, :1] - 5, 15 * u[:, 1:]
    return (b - 5.1 / (4 * np.pi**2) * a**2 + 5 / np.pi * a - 6) ** 2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def branin_by_level(u: Array) -> Array:
    """Branin's second input becomes a category of four levels, whose order tells nothing."""
    return branin(np.c_[u[:, 0], np.array([1 / 3, 1, 0, 2 / 3])[u[:, 1].astype(int)]])


def wells(u: Array, steepness: list[list[float]], centers: list[list[int]]) -> Array:
    distances = (np.array(steepness) * (u[:, None] - 1e-4 * np.array(centers)) ** 2).sum(2)
    return -np.exp(-distances) @ np.array([[1], [1.2], [3], [3.2]])


def hartmann3(u: Array) -> Array:
    steepness: list[list[float]] = [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]]
    return wells(u, steepness, [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]])


def hartmann6(u: Array) -> Array:
    steepness: list[list[float]] = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centers = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    return wells(u, steepness, centers)


def rosenbrock(u: Array) -> Array:
    x = 4.096 * u - 2.048
    return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(1, keepdims=True)


def gramacy(u: Array) -> Array:
    a, b = u.T
    return np.c_[a + b, 1.5 - a - 2 * b - 0.5 * np.sin(2 * np.pi * (a**2 - 2 * b)), a**2 + b**2 - 1.5]


def branin_currin(u: Array) -> Array:
    a, b = u.T
    ratio = np.polyval([2300, 1900, 2092, 60], a) / np.polyval([100, 500, 4, 20], a)
    return np.c_[branin(u), -np.expm1(-0.5 / np.maximum(b, 1e-12)) * ratio]


PROBLEMS = {
    "branin": Problem(branin, 2, first=5, runs=25, best=5 / (4 * np.pi)),
    "rosenbrock4": Problem(rosenbrock, 4, first=10, runs=30, best=0),
    "hartmann6": Problem(hartmann6, 6, first=10, runs=40, best=-3.322368011415515),
    "noisy-hartmann3": Problem(hartmann3, 3, first=8, runs=28, best=-3.86278, noise=0.1),
    "constrained-gramacy": Problem(gramacy, 2, first=8, runs=26, best=0.599788),
    "mixed-branin": Problem(branin_by_level, 2, first=8, runs=22, best=2.791184, levels=4),
    "branin-currin": Problem(branin_currin, 2, first=6, runs=30, best=59.360119, reference=[18, 6]),
}
