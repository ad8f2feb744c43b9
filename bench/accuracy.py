"""Measures the test error of default fits, through the command.

    bench/python bench/accuracy.py FOLDER [SET...] [--splits N]

FOLDER holds CSV files, gzipped or not, with a header and the target last. A set is

    NAME.csv with NAME_test_rows.csv, in which each column lists one split's test rows, from 0, or
    NAME_train.csv with NAME_test.csv, which is one split.

Each figure is a mean over the splits. Seconds are those of fit and score together.
"""

import csv
import gzip
import json
import shlex
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import command

Split = tuple[list[str], list[str]]  # the lines of the training and test files


@dataclass
class Result:
    rmse: float
    coverage: float
    seconds: float
    solver: str


def lines(folder: Path, name: str) -> list[str]:
    plain = folder / f"{name}.csv"
    text = plain.read_bytes() if plain.exists() else gzip.decompress((folder / f"{name}.csv.gz").read_bytes())
    return text.decode().splitlines()


def sets_in(folder: Path) -> list[str]:
    return sorted({path.name.rpartition("_test")[0] for path in folder.glob("*_test*.csv*")})


def splits(folder: Path, name: str) -> Iterator[Split]:
    if not any(folder.glob(f"{name}_test_rows.csv*")):
        yield lines(folder, f"{name}_train"), lines(folder, f"{name}_test")
        return
    header, *rows = lines(folder, name)
    for column in zip(*csv.reader(lines(folder, f"{name}_test_rows")[1:]), strict=True):
        held = {int(cell) for cell in column if cell}
        yield (
            [header, *(row for i, row in enumerate(rows) if i not in held)],
            [header, *(rows[i] for i in sorted(held))],
        )


def measure(kernfit: command.Kernfit, split: Split, flags: list[str]) -> Result:
    for file, content in zip(("train.csv", "test.csv"), split, strict=True):
        (kernfit.folder / file).write_text("\n".join(content) + "\n")
    target = next(csv.reader(split[0]))[-1]
    start = time.perf_counter()
    fit = json.loads(kernfit("fit", "train.csv", "--target", target, "-o", "model.kf", "--json", *flags))
    score = json.loads(kernfit("score", "model.kf", "test.csv", "--json"))
    return Result(score["rmse"], score["coverage"], time.perf_counter() - start, fit["solver"])


def line(name: str, results: list[Result]) -> str:
    errors = [result.rmse for result in results]
    spread = f"{statistics.stdev(errors) / len(errors) ** 0.5:.2g}" if len(errors) > 1 else "-"
    return (
        f"{name:<14}{len(results):>6}{statistics.fmean(errors):>10.4g}{spread:>11}"
        f"{statistics.fmean(result.coverage for result in results):>10.1%}"
        f"{statistics.fmean(result.seconds for result in results):>9.2f}"
        f"  {', '.join(sorted({result.solver for result in results}))}"
    )


def main() -> int:
    parser = command.parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", help="default: all in the folder")
    parser.add_argument("--splits", type=int, help="use only the first N of each set")
    parser.add_argument("--each", action="store_true", help="print each split too")
    parser.add_argument("--flags", type=shlex.split, default=[], help='more for fit, as --flags="--solver cg"')
    args = parser.parse_intermixed_args()
    known = sets_in(args.folder)
    if not known or set(args.sets) - set(known):
        parser.error(f"the sets in {args.folder} are: {', '.join(known) or 'none'}")
    if args.splits is not None and args.splits < 1:
        parser.error("--splits must be at least 1")

    status = 0
    with tempfile.TemporaryDirectory() as folder:
        kernfit = command.Kernfit(Path(folder), args.kernfit)
        print("set           splits      rmse  std error  coverage  seconds  solver", flush=True)
        for name in args.sets or known:
            results = []
            try:
                for i, split in enumerate(islice(splits(args.folder, name), args.splits)):
                    results.append(measure(kernfit, split, args.flags))
                    if args.each:
                        print(line(f"  split {i}", results[-1:]), flush=True)
                print(line(name, results), flush=True)
            except command.Failed as error:
                print(f"{name:<14}split {len(results)} failed: {error}", flush=True)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
