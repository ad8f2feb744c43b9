"""Runs the loop of fit, suggest and measure on standard problems, beside BoTorch.

    bench/python bench/optimize.py [PROBLEM...] [--seeds N] [--cache FOLDER]

For each seed, both sides start from the same Latin hypercube and ask for one run at a time, on one thread. The gap is
what the best run falls short of the optimum by: in hypervolume for two aims, and at the recommended settings for a
noisy problem. Seconds are CPU seconds for one fit and one suggestion; kernfit's include starting the command twice.
"""

import json
import os
import resource
import tempfile
from io import StringIO
from pathlib import Path
from typing import Protocol

import numpy as np

import command
from optimize_problems import PROBLEMS, Array, Problem


class Planner(Protocol):
    def explore(self, u: Array, y: Array) -> Array:
        """Returns the next run."""

    def recommend(self, u: Array, y: Array) -> Array:
        """Returns the best settings known."""


class Kernfit:
    def __init__(self, problem: Problem, run: command.Kernfit) -> None:
        self.problem, self.run = problem, run
        self.inputs = [f"x{i}" for i in range(problem.inputs)]

    def explore(self, u: Array, y: Array) -> Array:
        return self.suggest(u, y, "--explore")

    def recommend(self, u: Array, y: Array) -> Array:
        return self.suggest(u, y)

    def suggest(self, u: Array, y: Array, *flags: str) -> Array:
        targets, cells = [f"y{i}" for i in range(y.shape[1])], np.c_[u, y].astype(str)
        if self.problem.levels:
            cells[:, u.shape[1] - 1] = [f"level{level:.0f}" for level in u[:, -1]]
        (self.run.folder / "runs.csv").write_text("\n".join(map(",".join, [self.inputs + targets, *cells])))
        self.run("fit", "runs.csv", "--target", ",".join(targets), "-o", "model.kf")
        output = self.run("suggest", "model.kf", *self.goal(targets), *flags).decode().replace("level", "")
        return np.loadtxt(StringIO(output), delimiter=",", skiprows=1, usecols=range(u.shape[1]), ndmin=2)

    def goal(self, targets: list[str]) -> list[str]:
        aims, constraints = targets[: self.problem.aims], targets[self.problem.aims :]
        flags = [f"--minimize={','.join(aims)}", *(f"--require={name}<=0" for name in constraints)]
        flags += [f"--require={name}<={worst}" for name, worst in zip(aims, self.problem.reference, strict=False)]
        return flags + [f"--over={name}=0:1" for name in (self.inputs[:-1] if self.problem.levels else self.inputs)]


def cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def loop(problem: Problem, planner: Planner, seed: int) -> list[float]:
    """Returns the gap, and the seconds for each step."""
    rng = np.random.default_rng(seed)
    u = problem.start(rng)
    y, start = problem.measure(u, rng), cpu_seconds()
    while len(u) < problem.runs:
        run = planner.explore(u, y)
        u, y = np.r_[u, run], np.r_[y, problem.measure(run, rng)]
    seconds = (cpu_seconds() - start) / (problem.runs - problem.first)
    return [problem.gap(planner.recommend(u, y) if problem.noise else u), seconds]


def peer_loop(name: str, seed: int, cache: Path) -> list[float]:
    saved = cache / f"{name}-{PROBLEMS[name].runs}-{seed}.json"
    if not saved.exists():
        from optimize_botorch import BoTorch  # a full cache needs no PyTorch

        saved.write_text(json.dumps(loop(PROBLEMS[name], BoTorch(PROBLEMS[name], seed), seed)))
    return json.loads(saved.read_text())


def main() -> None:
    parser = command.parser(__doc__)
    parser.add_argument("problems", nargs="*", default=list(PROBLEMS), help=f"of {', '.join(PROBLEMS)} (default: all)")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--cache", type=Path, help="a folder that keeps BoTorch's results, which take ten minutes")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run, cache = command.Kernfit(Path(folder), args.kernfit), args.cache or Path(folder)
        cache.mkdir(parents=True, exist_ok=True)
        os.environ.update(GOMAXPROCS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
        print("| problem | runs | median gap | BoTorch's | seeds won | seconds | BoTorch's |\n" + "|---" * 7 + "|")
        for name in args.problems:
            problem, seeds = PROBLEMS[name], range(args.seeds)
            ours = np.array([loop(problem, Kernfit(problem, run), seed) for seed in seeds])
            theirs = np.array([peer_loop(name, seed, cache) for seed in seeds])
            (gap, seconds), (peer_gap, peer_seconds) = np.median(ours, 0), np.median(theirs, 0)
            won = f"{(ours[:, 0] < theirs[:, 0]).sum()} of {args.seeds}"
            gaps, times = f"{gap:.3g} | {peer_gap:.3g}", f"{seconds:.2g} | {peer_seconds:.2g}"
            print(f"| {name} | {problem.runs} | {gaps} | {won} | {times} |", flush=True)


if __name__ == "__main__":
    main()
