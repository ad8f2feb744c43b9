"""Times the kernfit command beside its peers, on the same files, in one run.

    bench/python bench/race.py [WORKLOAD...] [--scale S]

kernfit is timed as a whole process. A peer is timed from reading the CSV (with
pyarrow) to its result, without Python's start-up. "library" is the stock call, and
"tuned" is the same job written directly on OpenBLAS and LAPACK. A workload passes
when kernfit reaches its ratios, keeps within its memory, and has an error within 3%
of the tuned peer's, and any sds within a millionth of theirs. Three workloads differ:

    spectrum  inspect --spectrum beside eigvalsh; the error is relative to the largest eigenvalue
    read      score with a 10-row model, beside pandas (library) and pyarrow (tuned), which only read
    point     the Go benchmark BenchmarkMean beside SciPy's RBFInterpolator; it must not allocate
"""

import io
import json
import re
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
from scipy import interpolate, linalg

import command
import peers
import peers_gpytorch
from peers import RHO, RIDGE, Array, Peer

GAUSSIAN = f"kernel:\n  gaussian: {{rho: {RHO}, variance: 1}}\ntrend: none\n"
FIXED = GAUSSIAN + f"noise: {{sd: {RIDGE**0.5}}}\n"
EXACT = GAUSSIAN + "gamma: 0\n"
MATERN = "kernel:\n  matern: {nu: 2.5}\ntrend: none\n"
ROUGH = "kernel:\n  matern: {nu: 1.5, length: 1, variance: 1}\ntrend: none\nnoise: {sd: 0.1}\n"
SPARSE = GAUSSIAN.replace(str(RHO), "0.5") + "noise: {sd: 0.1}\nsolver: sparse\ncenters: 2000\n"
FIT = ("fit", "train.csv", "--target", "y", "--spec", "spec.yaml", "-o", "model.kf")


@dataclass
class Lap:
    seconds: float
    error: float | None = None
    peak: int | None = None  # bytes
    sds: Array | None = None  # at the probes


Runners = Mapping[str, Callable[[], Lap]]


def truth(x: Array) -> Array:
    wave = np.sin(3 * x @ (1 / np.arange(1, x.shape[1] + 1)))
    return wave + 2 * x[:, 0] * x[:, 1] + np.cos(4 * x[:, 2])


def timed(job: Callable[[], object]) -> Lap:
    return Lap(timeit.timeit(job, number=1))


class Track:
    """The seeded data of one workload, in the command's folder."""

    def __init__(self, kernfit: command.Kernfit, inputs: int, scale: float, seed: int) -> None:
        self.kernfit, self.inputs, self.scale, self.rng = kernfit, inputs, scale, np.random.default_rng(seed)
        self.train = kernfit.folder / "train.csv"
        self.probe = self.draw(2000)
        peers.write(kernfit.folder / "probe.csv", self.probe)

    def draw(self, rows: float) -> Array:
        return self.rng.uniform(-0.5, 0.5, (round(rows), self.inputs)).round(6)

    def lay(self, x: Array, spec: str) -> None:
        peers.write(self.train, x, y=(truth(x) + 0.1 * self.rng.standard_normal(len(x))).round(6))
        (self.kernfit.folder / "spec.yaml").write_text(spec)

    def lap(self, seconds: float, answers: Array, peak: int | None = None) -> Lap:
        """Judges the means at the probes, which may have a column of sds beside them."""
        means, *sds = answers.reshape(len(self.probe), -1).T
        return Lap(seconds, float(np.sqrt(np.mean((means - truth(self.probe)) ** 2))), peak, *sds)

    def our_lap(self, *words: str, asking: str = "--mean-only") -> Lap:
        _, seconds, peak = self.kernfit.metered(*words)
        table = pd.read_csv(io.BytesIO(self.kernfit("predict", "model.kf", "probe.csv", asking)))
        return self.lap(seconds, table.filter(["y_mean", "y_sd"]).to_numpy(), peak)


def fitting(spec: str, track: Track, rows: float, repeated: float = 0, **rivals: Peer) -> Runners:
    x = track.draw(rows * (1 - repeated))
    track.lay(np.vstack([x, x[: round(rows * repeated)]]), spec)

    def lap(peer: Peer) -> Lap:
        start = time.perf_counter()
        predict = peer(track.train)
        return track.lap(time.perf_counter() - start, predict(track.probe))

    return {who: partial(lap, peer) for who, peer in rivals.items()} | {"kernfit": partial(track.our_lap, *FIT)}


def predicting(queries: int, asking: str, track: Track, rows: float, **rivals: Peer) -> Runners:
    points = track.kernfit.folder / "points.csv"
    track.lay(track.draw(rows), FIXED)
    peers.write(points, track.draw(queries * track.scale))
    track.kernfit(*FIT)

    def lap(predict: peers.Predictor) -> Lap:
        start = time.perf_counter()
        z = peers.read(points)
        answers = zip(["y_mean", "y_sd"], predict(z).reshape(len(z), -1).T.copy(), strict=False)
        peers.write(points.with_name("out.csv"), z, **dict(answers))
        return track.lap(time.perf_counter() - start, predict(track.probe))

    ours = partial(track.our_lap, "predict", "model.kf", "points.csv", "-o", "out.csv", asking, asking=asking)
    return {who: partial(lap, peer(track.train)) for who, peer in rivals.items()} | {"kernfit": ours}


def spectrum(track: Track, rows: float) -> Runners:
    track.lay(track.draw(rows), FIXED)
    track.kernfit(*FIT)

    def eigenvalues() -> Array:
        x = peers.read_xy(track.train)[0]
        return linalg.eigvalsh(peers.gram(x, x).T, overwrite_a=True, check_finite=False)

    want = eigenvalues()

    def ours() -> Lap:
        output, seconds, peak = track.kernfit.metered("inspect", "model.kf", "--spectrum", "--json")
        return Lap(seconds, np.abs(np.sort(json.loads(output)["eigenvalues"]) - want).max() / want[-1], peak)

    return {"tuned": partial(timed, eigenvalues), "kernfit": ours}


def reading(track: Track, rows: float) -> Runners:
    track.lay(track.draw(10), FIXED)
    track.kernfit(*FIT)
    track.lay(track.draw(rows), FIXED)

    def ours() -> Lap:
        output, seconds, peak = track.kernfit.metered("score", "model.kf", "train.csv", "--json")
        if json.loads(output)["rows"] != round(rows):
            raise command.Failed("score did not read every row")
        return Lap(seconds, peak=peak)

    return {
        "library": partial(timed, lambda: pd.read_csv(track.train)),
        "tuned": partial(timed, lambda: pyarrow.csv.read_csv(track.train)),
        "kernfit": ours,
    }


def one_point(track: Track, _: float) -> Runners:
    """The Go benchmark has its own 1,000 rows, so this does not scale."""
    x, point = track.draw(1000), track.draw(1)
    model = interpolate.RBFInterpolator(x, truth(x), kernel="gaussian", epsilon=RHO**0.5, smoothing=RIDGE, degree=-1)

    def ours() -> Lap:
        words = ["go", "test", "-run", "^$", "-bench", "^BenchmarkMean$", "-benchmem", "."]
        output = subprocess.run(words, cwd=command.CHECKOUT, capture_output=True, text=True, check=False).stdout
        found = re.search(r"([\d.]+) ns/op.*\s0 allocs/op", output)
        if not found:
            raise command.Failed(f"BenchmarkMean did not run, or it allocates:\n{output}")
        return Lap(float(found[1]) * 1e-9)

    return {"library": lambda: Lap(timeit.timeit(lambda: model(point), number=10000) / 10000), "kernfit": ours}


@dataclass
class Workload:
    rows: int
    inputs: int
    needs: dict[str, float]  # speed-up over each peer
    prepare: Callable[[Track, float], Runners]
    megabytes: float = np.inf  # limit on kernfit's peak, up to a scale of 1


PSEUDOINVERSE = partial(fitting, EXACT, library=peers.pinv_library, tuned=peers.pinv_tuned)
# fmt: off
WORKLOADS = {
    "fit": Workload(10_000, 20, {"library": 8, "gpytorch": 2, "tuned": 4},
        partial(fitting, FIXED, library=peers.fit_library, gpytorch=peers_gpytorch.fit, tuned=peers.fit_tuned),
        megabytes=550),
    "rough": Workload(10_000, 8, {"library": 4, "gpytorch": 2, "tuned": 2},
        partial(fitting, ROUGH, library=peers.rough_library, gpytorch=peers_gpytorch.rough, tuned=peers.rough_tuned)),
    "learn": Workload(2000, 8, {"library": 15, "gpytorch": 2, "tuned": 3},
        partial(fitting, MATERN, library=peers.learn_library, gpytorch=peers_gpytorch.learn, tuned=peers.learn_tuned)),
    "mean": Workload(10_000, 20, {"library": 5, "gpytorch": 2, "tuned": 2},
        partial(predicting, 100_000, "--mean-only",
            library=peers.mean_library, gpytorch=peers_gpytorch.fit, tuned=peers.mean_tuned)),
    "sd": Workload(4000, 20, {"library": 2, "gpytorch": 2, "tuned": 1.2},
        partial(predicting, 40_000, "--interval=function",
            library=peers.sd_library, gpytorch=peers_gpytorch.sd, tuned=peers.sd_tuned)),
    "search": Workload(4000, 20, {"tuned": 2.5},
        partial(fitting, GAUSSIAN + "gamma: loo\n", tuned=peers.search_tuned)),
    "pinv": Workload(3000, 20, {"library": 4, "tuned": 3}, partial(PSEUDOINVERSE, repeated=0.1)),
    "pinv-half": Workload(3000, 20, {"library": 1, "tuned": 1}, partial(PSEUDOINVERSE, repeated=0.5)),
    "spectrum": Workload(4000, 20, {"tuned": 1}, spectrum),
    "sparse": Workload(1_000_000, 10, {"library": 4, "tuned": 2},
        partial(fitting, SPARSE, library=peers.sparse_library, tuned=peers.sparse_tuned), megabytes=600),
    "read": Workload(1_000_000, 10, {"library": 2}, reading),
    "point": Workload(1000, 8, {"library": 10}, one_point),
}
# fmt: on


def describe(who: str, lap: Lap) -> str:
    seconds = f"{lap.seconds:.3g} s" if lap.seconds > 1e-3 else f"{lap.seconds * 1e6:.3g} us"
    error = "" if lap.error is None else f", error {lap.error:.3g}"
    peak = "" if lap.peak is None else f", peak {lap.peak / 1e6:.0f} MB"
    return f"    {who:<9}{seconds}{error}{peak}"


def race(name: str, track: Track, runs: int, alone: bool) -> bool:
    work = WORKLOADS[name]
    runners = work.prepare(track, work.rows * track.scale)
    rounds = [{who: run() for who, run in runners.items() if who == "kernfit" or not alone} for _ in range(runs)]
    best = {who: min((laps[who] for laps in rounds), key=lambda lap: lap.seconds) for who in rounds[0]}
    ours = best["kernfit"]
    ours.peak = max(laps["kernfit"].peak or 0 for laps in rounds) or None

    checks = []
    for who in work.needs if not alone else ():
        ratio = best[who].seconds / ours.seconds
        checks.append((ratio >= work.needs[who], f"{ratio:.2f}x {who} (needs {work.needs[who]})"))
    if ours.error is not None and not alone:
        checks.append((ours.error <= 1.03 * (best["tuned"].error or 0) + 1e-10, "error"))
    if ours.sds is not None and not alone:
        for who, lap in best.items():
            if who != "tuned":
                off = np.abs(np.asarray(lap.sds) / np.asarray(best["tuned"].sds) - 1).max()
                checks.append((off < 1e-6, f"sds of {who} within {off:.0e}"))
    if ours.peak and track.scale <= 1 and np.isfinite(work.megabytes):
        checks.append((ours.peak < work.megabytes * 1e6, f"memory (limit {work.megabytes} MB)"))
    print(f"{name}:", ", ".join(f"{text} {'ok' if met else 'SHORT'}" for met, text in checks))
    print(*(describe(who, lap) for who, lap in best.items()), sep="\n", flush=True)
    return all(met for met, _ in checks)


def main() -> int:
    parser = command.parser(__doc__)
    parser.add_argument("workloads", nargs="*", help=" ".join(WORKLOADS))
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the row counts")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=3, help="the best time of each counts, and the highest peak")
    parser.add_argument("--alone", action="store_true", help="time only kernfit")
    args = parser.parse_intermixed_args()
    if set(args.workloads) - set(WORKLOADS):
        parser.error(f"the workloads are: {' '.join(WORKLOADS)}")
    if args.runs < 1 or args.scale <= 0:
        parser.error("--runs and --scale must be positive")

    passed = True
    with tempfile.TemporaryDirectory() as folder:
        kernfit = command.Kernfit(Path(folder), args.kernfit)
        print(kernfit("version").decode().strip(), f"on {peers.CORES} cores", flush=True)
        for name in args.workloads or WORKLOADS:
            try:
                passed &= race(
                    name, Track(kernfit, WORKLOADS[name].inputs, args.scale, args.seed), args.runs, args.alone
                )
            except command.Failed as error:
                print(f"{name}: FAILED: {error}", flush=True)
                passed = False
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
