"""Times every feature at three sizes and with 1, 8 and 200 inputs, and lists the worst gaps first.

    bench/python bench/sweep.py [PATTERN...]

The sizes are 100 rows, the feature's usual size, and ten times that. The gap is
kernfit's time over that of the yardstick: a peer from CatBoost, scikit-learn or SciPy,
or else an operation count at this machine's rate for matrix products.
A command is timed as a whole process, so its start-up is added to the yardstick. Answers are not compared.
"""

import contextlib
import http.client
import itertools
import multiprocessing
import re
import subprocess
import sys
import tempfile
import timeit
import warnings
from dataclasses import dataclass
from pathlib import Path
from string import Template

import numpy as np

import command
import peers
from features import FEATURES, FIT, LEVELS, MORE_ROWS, NOISE, POINTS, Case, Job
from peers import Array

LOOPBACK = "127.0.0.1"
HEADING = f"{'feature':<19}{'rows':>7}{'inputs':>7}{'kernfit s':>11}{'yardstick s':>13}{'gap':>9}  against"


def best(job: Job) -> float:
    """Returns the least time of up to five runs, or as many as start in a third of a second."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.3:
        times.append(timeit.timeit(job, number=1))
    return min(times)


def lay(case: Case, seed: int) -> None:
    feature, rng = FEATURES[case.name], np.random.default_rng([seed, case.rows, case.inputs])
    weights = 4 / np.arange(1, case.inputs + 1)

    def draw(rows: int) -> Array:
        return rng.uniform(-0.5, 0.5, (rows, case.inputs)).round(6)

    for file, rows in ("train.csv", case.rows), ("more.csv", MORE_ROWS):
        x = draw(rows)
        y = np.sin(x @ weights) + x[:, 0] ** 2 + rng.normal(0, NOISE, rows)
        more: dict[str, Array] = {}
        if feature.column == "line":
            level = rng.integers(LEVELS, size=rows)
            y, more["line"] = y + level / LEVELS, np.char.add("line ", level.astype(str))
        if feature.column == "slope":
            more["slope"] = (weights[0] * np.cos(x @ weights) + 2 * x[:, 0] + rng.normal(0, NOISE, rows)).round(6)
        if feature.column == "z":
            more["z"] = (np.cos(x @ weights) + rng.normal(0, NOISE, rows)).round(6)
        x[rng.random(x.shape) < feature.blanks] = np.nan
        peers.write(case.folder / file, x, **more, y=feature.target(y).round(6))
    peers.write(case.folder / "points.csv", draw(POINTS))
    (case.folder / "spec.yaml").write_text(Template(feature.spec).substitute(length=case.length))


def time_request(kernfit: command.Kernfit, points: int, limit: float) -> float:
    body = b"".join((kernfit.folder / "points.csv").read_bytes().splitlines(keepends=True)[: points + 1])
    words = [str(kernfit.binary), "serve", "model.kf", "--listen", f"{LOOPBACK}:0"]
    with subprocess.Popen(words, cwd=kernfit.folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            address = next(filter(None, (re.search(r"http://\S+:(\d+)", line) for line in server.stderr)), None)
            if not address:
                raise command.Failed("the server did not start")
            connection = http.client.HTTPConnection(LOOPBACK, int(address[1]), timeout=limit)

            def post() -> None:
                connection.request("POST", "/predict", body, {"Content-Type": "text/csv"})
                response = connection.getresponse()
                answer = response.read()
                if response.status != http.HTTPStatus.OK:
                    raise command.Failed(answer.decode())

            post()  # the first may wait for the factor
            return best(post)
        finally:
            server.kill()


def time_kernfit(kernfit: command.Kernfit, case: Case, limit: float) -> float:
    feature = FEATURES[case.name]
    commands = [Template(words).substitute(rows=case.rows).split() for words in feature.commands]
    if not any(words[0] == "fit" for words in commands):
        kernfit(*FIT.split(), limit=limit)
    if feature.posted:
        return time_request(kernfit, feature.posted, limit)
    return best(lambda: [kernfit(*words, limit=limit) for words in commands])


def time_peer(case: Case) -> float:
    warnings.simplefilter("ignore")
    peer = FEATURES[case.name].peer
    assert peer
    return best(peer(case))


def ready() -> None:
    """Returns once a worker has imported this module, and so the peers."""


class Yardstick:
    """Times peers in a process of their own, which is replaced if it overruns."""

    def __init__(self, kernfit: command.Kernfit, limit: float) -> None:
        square = np.ones((2000, 2000))
        self.rate = 2 * len(square) ** 3 / best(lambda: square @ square)
        self.start_up, self.limit = best(lambda: kernfit("version")), limit
        self.start_worker()

    def start_worker(self) -> None:
        self.worker = multiprocessing.get_context("spawn").Pool(1)
        self.worker.apply(ready)

    def close(self) -> None:
        self.worker.terminate()

    def __call__(self, case: Case) -> tuple[float, str]:
        feature = FEATURES[case.name]
        start_up = self.start_up * len(feature.commands)
        if not feature.peer:
            return start_up + feature.flops(case.rows, case.inputs) / self.rate, "operation count"
        try:
            return start_up + self.worker.apply_async(time_peer, [case]).get(self.limit), "peer"
        except multiprocessing.TimeoutError:
            self.close()
            self.start_worker()
            return self.limit, "peer, which was stopped"
        except np.linalg.LinAlgError:
            return np.nan, "peer, which failed"


@dataclass
class Result:
    case: Case
    seconds: float
    yardstick: float
    note: str
    stopped: bool = False

    def rank(self) -> tuple[bool, float]:
        return self.stopped, np.nan_to_num(self.seconds / self.yardstick)

    def __str__(self) -> str:
        size = f"{self.case.name:<19}{self.case.rows:>7}{self.case.inputs:>7}"
        return f"{size}{self.seconds:>11.4f}{self.yardstick:>13.4f}{self.seconds / self.yardstick:>9.2f}  {self.note}"


def measure(kernfit: command.Kernfit, yardstick: Yardstick, case: Case) -> Result:
    theirs, note = yardstick(case)
    try:
        return Result(case, time_kernfit(kernfit, case, yardstick.limit), theirs, note)
    except (subprocess.TimeoutExpired, TimeoutError):
        return Result(case, yardstick.limit, theirs, f"{note}; kernfit was STOPPED", stopped=True)
    except command.Failed as error:
        return Result(case, np.inf, theirs, f"FAILED: {' '.join(str(error).split())}", stopped=True)


def main() -> int:
    parser = command.parser(f"{__doc__}\nThe features: {', '.join(FEATURES)}")
    parser.add_argument("patterns", nargs="*", help="run the features with one of these in their name")
    parser.add_argument("--limit", type=float, default=10, help="seconds for each side of a case (default: 10)")
    parser.add_argument("--sizes", nargs="+", choices=["small", "usual", "large"], default=["small", "usual", "large"])
    parser.add_argument("--inputs", nargs="+", type=int, default=[1, 8, 200])
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    names = [name for name in FEATURES if any(pattern in name for pattern in args.patterns or [""])]
    if not names:
        parser.error(f"the features are: {', '.join(FEATURES)}")

    results = []
    with tempfile.TemporaryDirectory() as folder:
        kernfit = command.Kernfit(Path(folder), args.kernfit)
        yardstick = Yardstick(kernfit, args.limit)
        with contextlib.closing(yardstick):
            for name, size, inputs in itertools.product(names, args.sizes, args.inputs):
                feature = FEATURES[name]
                rows = {"small": 100, "usual": feature.rows, "large": 10 * feature.rows}[size]
                if feature.allows(rows, inputs):
                    case = Case(name, rows, inputs, kernfit.folder)
                    lay(case, args.seed)
                    results.append(measure(kernfit, yardstick, case))
                    print(results[-1], file=sys.stderr, flush=True)
        print(kernfit("version").decode().strip())
    print(
        f"Products run at {yardstick.rate / 1e9:.0f} GFLOP/s, and the command starts in {yardstick.start_up:.3f} s.\n"
    )
    print(HEADING, *sorted(results, key=Result.rank, reverse=True), sep="\n")
    return 0 if all(np.isfinite(result.seconds) for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
