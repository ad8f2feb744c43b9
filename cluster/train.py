"""Trains a sparse kernfit model on a Spark cluster.

    spark-submit cluster/train.py DATA --target COL -o MODEL [FIT FLAGS...]

It fits a sample, shards each partition, and merges the parts as a tree. Flags that
are not listed here, such as --centers and --spec, go to `kernfit fit`.
"""

import argparse
import base64
import contextlib
import csv
import io
import math
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from pyspark import RDD, SparkFiles, TaskContext
from pyspark.sql import SparkSession, functions, types

FAN_IN = 8  # parts that one task merges
SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.legacy.parquet.nanosAsLong": "true",
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
}
NANOSECONDS = {"SECOND": 10**9, "MILLISECOND": 10**6, "MICROSECOND": 10**3, "NANOSECOND": 1}
TIMESTAMP = "timestamp"
READING = ("decimal", "dates", "encoding")

# For each column that Spark takes for plain integers: TIMESTAMP, or the unit of its durations.
Clocks = tuple[tuple[str, str], ...]


def read_csv(spark: SparkSession, path: str) -> tuple[bytes, RDD[bytes]]:
    """Returns the header and the other lines, untouched, so that kernfit alone reads the cells."""
    lines = spark.read.text(path).select(
        functions.col("value").cast("binary"), "_metadata.file_path", "_metadata.file_block_start"
    )
    starts = lines.where("file_block_start = 0").take(1)
    if not starts:
        raise SystemExit(f"{path} has no rows")
    header = bytes(starts[0][0])

    def below_headers(rows: Iterable[Any]) -> Iterator[bytes]:
        block = None
        for line, file, start in rows:
            is_header, block = start == 0 and block != (file, start), (file, start)
            if is_header and line != header:
                raise ValueError(f"{file} does not start with the same header as the other files")
            if line and not is_header:
                yield bytes(line) + b"\n"

    return header + b"\n", lines.rdd.mapPartitions(below_headers)


def find_clocks(spark: Any, file: str) -> Clocks:
    """Reads a Parquet footer with Spark's own Java libraries."""
    java, apache = spark._jvm.java, spark._jvm.org.apache
    source = apache.parquet.hadoop.util.HadoopInputFile.fromPath(
        apache.hadoop.fs.Path(java.net.URI(file)), spark._jsc.hadoopConfiguration()
    )
    with contextlib.closing(apache.parquet.hadoop.ParquetFileReader.open(source)) as reader:
        footer = reader.getFileMetaData()
    clocks = [
        (field.getName(), TIMESTAMP)
        for field in footer.getSchema().getFields()
        if str(field.getLogicalTypeAnnotation()).startswith("TIMESTAMP(NANOS")
    ]
    if schema := footer.getKeyValueMetaData().get("ARROW:schema"):
        stream = java.nio.channels.Channels.newChannel(java.io.ByteArrayInputStream(base64.b64decode(schema)))
        ipc = apache.arrow.vector.ipc
        for field in ipc.message.MessageSerializer.deserializeSchema(ipc.ReadChannel(stream)).getFields():
            if field.getType().getTypeID().name() == "Duration":
                clocks.append((field.getName(), field.getType().getUnit().name()))
    return tuple(clocks)


def spell_clock(clock: str, ticks: int) -> str:
    seconds, fraction = divmod(ticks * NANOSECONDS.get(clock, 1), 10**9)
    span = timedelta(seconds=seconds)
    moment = datetime(1970, 1, 1) + span
    return f"{moment.date() if clock == TIMESTAMP else f'{span.days} days'} {moment.time()}.{fraction:09}"


def csv_line(cells: Iterable[object]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue().encode()


def spell_row(spellers: list[Callable[[Any], str]], row: Sequence[object]) -> bytes:
    return csv_line(None if cell is None else spell(cell) for spell, cell in zip(spellers, row, strict=True))


def read_parquet(spark: SparkSession, path: str) -> tuple[bytes, RDD[bytes]]:
    """Returns a header and lines of CSV that kernfit reads as it would the files."""
    groups: dict[Clocks, list[str]] = {}
    for file in sorted(spark.read.format("binaryFile").load(path).inputFiles()):
        groups.setdefault(find_clocks(spark, file), []).append(file)
    if not groups:
        raise SystemExit(f"{path} has no files")
    headings: list[str] = []
    pieces = []
    for clocks, files in groups.items():
        table = spark.read.parquet(path) if len(groups) == 1 else spark.read.option("basePath", path).parquet(*files)
        headings = headings or [name for name in table.columns if not name.startswith("__index_level_")]
        columns, spellers = [], list[Callable[[Any], str]]()
        for name in headings:
            column = functions.col("`" + name.replace("`", "``") + "`")
            # Python would give times in the machine's own zone.
            as_text = (types.TimestampType, types.TimestampNTZType, types.BooleanType)
            columns.append(column.cast("string") if isinstance(table.schema[name].dataType, as_text) else column)
            clock = dict(clocks).get(name)
            spellers.append(partial(spell_clock, clock) if clock else str)
        pieces.append(table.select(*columns).rdd.map(partial(spell_row, spellers)))
    return csv_line(headings), spark.sparkContext.union(pieces)


@dataclass
class Kernfit:
    """Runs the binary that Spark has shipped. Models go in and out as bytes, so a
    task leaves nothing behind, and Spark may run it any number of times."""

    name: str
    header: bytes
    reading: list[str]  # the flags that say how to read a table

    def fit(self, lines: Iterable[bytes], flags: list[str]) -> bytes:
        return self.run("fit", [], ["-", "--solver", "sparse", *self.reading, *flags], chain([self.header], lines))

    def shard(self, model: bytes, lines: Iterator[bytes]) -> list[bytes]:
        first = next(lines, None)
        if first is None:
            return []
        return [self.run("shard", [model], ["-", *self.reading], chain([self.header, first], lines))]

    def merge(self, *parts: bytes) -> bytes:
        return self.run("merge", parts, [], [])

    def run(self, verb: str, models: Sequence[bytes], words: list[str], lines: Iterable[bytes]) -> bytes:
        if task := TaskContext.get():
            words = [*words, "--threads", str(task.cpus())]
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as errors:
            output, *inputs = (Path(folder, f"{i}.kf") for i in range(len(models) + 1))
            for path, model in zip(inputs, models, strict=True):
                path.write_bytes(model)
            command = [SparkFiles.get(self.name), verb, *map(str, inputs), *words, "-o", str(output)]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=errors)
            assert process.stdin
            try:
                with contextlib.suppress(BrokenPipeError), process.stdin:  # its own message says why it left
                    process.stdin.writelines(lines)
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
    for name in READING:
        parser.add_argument(f"--{name}", help="as in kernfit fit")
    args, flags = parser.parse_known_args()
    reading = [f"--{name}={value}" for name in READING if (value := getattr(args, name))]
    binary = shutil.which(args.kernfit) or parser.error(f"cannot run {args.kernfit}; name the binary with --kernfit")
    if not args.output.parent.is_dir() or args.output.is_dir() or args.output.resolve() == Path(args.data).resolve():
        parser.error(f"cannot save the model as {args.output}; name a file of its own, in a folder that exists")

    with SparkSession.builder.appName("kernfit").config(map=dict(SETTINGS)).getOrCreate() as spark:
        spark.sparkContext.addFile(binary)
        header, lines = (read_csv if args.format == "csv" else read_parquet)(spark, args.data)
        kernfit = Kernfit(Path(binary).name, header, reading)

        sample = lines.sample(False, min(1.0, args.sample / max(lines.count(), 1)), args.seed)
        fitted = kernfit.fit(sample.collect(), ["--target", args.target, f"--seed={args.seed}", *flags])
        model = spark.sparkContext.broadcast(fitted)

        parts = lines.mapPartitions(lambda piece: kernfit.shard(model.value, iter(piece)))
        merged = parts.treeReduce(kernfit.merge, max(2, math.ceil(math.log(parts.getNumPartitions(), FAN_IN))))

    # The last merge, of one part, saves it safely and says how many rows it holds.
    subprocess.run([binary, "merge", "-", "-o", args.output], input=merged, check=True)


if __name__ == "__main__":
    main()
