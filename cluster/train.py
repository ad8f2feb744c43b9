"""Trains a sparse kernfit model on a Spark cluster.

    spark-submit cluster/train.py DATA --target COL -o MODEL [FIT FLAGS...]

It fits a sample, shards each partition, and merges the parts as a tree. Flags that
are not listed here, such as --centers and --spec, go to `kernfit fit`.
"""

import argparse
import contextlib
import csv
import math
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from pyspark import SparkFiles, TaskContext
from pyspark.sql import SparkSession

Rows = Iterable[Sequence[object]]
FAN_IN = 8  # parts that one task merges


@dataclass
class Kernfit:
    """Runs the binary that Spark has shipped. Models go in and out as bytes, so a
    task leaves nothing behind, and Spark may run it any number of times."""

    name: str
    columns: list[str]

    def fit(self, rows: Rows, flags: list[str]) -> bytes:
        return self.run("fit", [], ["-", "--solver", "sparse", *flags], chain([self.columns], rows))

    def shard(self, model: bytes, rows: Iterator[Sequence[object]]) -> list[bytes]:
        first = next(rows, None)
        return [] if first is None else [self.run("shard", [model], ["-"], chain([self.columns, first], rows))]

    def merge(self, *parts: bytes) -> bytes:
        return self.run("merge", parts, [], [])

    def run(self, verb: str, models: Sequence[bytes], words: list[str], rows: Rows) -> bytes:
        if task := TaskContext.get():
            words = [*words, "--threads", str(task.cpus())]
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as errors:
            output, *inputs = (Path(folder, f"{i}.kf") for i in range(len(models) + 1))
            for path, model in zip(inputs, models, strict=True):
                path.write_bytes(model)
            command = [SparkFiles.get(self.name), verb, *map(str, inputs), *words, "-o", str(output)]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=errors, encoding="utf-8")
            assert process.stdin
            try:
                with contextlib.suppress(BrokenPipeError), process.stdin:  # its own message says why it left
                    csv.writer(process.stdin, lineterminator="\n").writerows(rows)
                if process.wait():
                    errors.seek(0)
                    raise RuntimeError(f"kernfit {verb} ended with status {process.returncode}: {errors.read()}")
            finally:
                process.kill()
                process.wait()
            return output.read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("data", help="a file, folder or URL that Spark can read")
    parser.add_argument("--target", required=True, help="column to predict")
    parser.add_argument("-o", "--output", type=Path, required=True, help="file for the model, on the driver")
    parser.add_argument("--format", choices=["csv", "parquet"], default="csv")
    parser.add_argument("--sample", type=int, default=100_000, help="about how many rows to learn from")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kernfit", default="kernfit", help="the binary to ship (default: the one on PATH)")
    args, flags = parser.parse_known_args()
    binary = shutil.which(args.kernfit) or parser.error(f"cannot run {args.kernfit}; name the binary with --kernfit")
    if not args.output.parent.is_dir() or args.output.is_dir() or args.output.resolve() == Path(args.data).resolve():
        parser.error(f"cannot save the model as {args.output}; name a file of its own, in a folder that exists")

    with SparkSession.builder.appName("kernfit").getOrCreate() as spark:
        spark.sparkContext.addFile(binary)
        # With no schema, the cells of a CSV file stay text, and kernfit reads them.
        table = spark.read.load(args.data, args.format, header=True, escape='"', enforceSchema=False, mode="FAILFAST")
        kernfit = Kernfit(Path(binary).name, table.columns)

        sample = table.sample(min(1.0, args.sample / max(table.count(), 1)), args.seed)
        fitted = kernfit.fit(
            sample.repartition(1).toLocalIterator(), ["--target", args.target, f"--seed={args.seed}", *flags]
        )
        model = spark.sparkContext.broadcast(fitted)

        parts = table.rdd.mapPartitions(lambda rows: kernfit.shard(model.value, iter(rows)))
        merged = parts.treeReduce(kernfit.merge, max(2, math.ceil(math.log(parts.getNumPartitions(), FAN_IN))))

    # The last merge, of one part, saves it safely and says how many rows it holds.
    subprocess.run([binary, "merge", "-", "-o", args.output], input=merged, check=True)


if __name__ == "__main__":
    main()
