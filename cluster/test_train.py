"""Runs train.py on two executor processes, on loopback. Needs pyspark, pandas, pyarrow, Java, and kernfit on PATH."""

import csv
import io
import json
import math
import os
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import pandas as pd
import pyspark

# It stands in for the binary. The first task to finish a shard is killed before it can hand the part in.
SABOTEUR = """#!/bin/sh
kernfit "$@" || exit
echo "$1" >>"$TEST_FOLDER/calls"
if [ "$1" = shard ] && mkdir "$TEST_FOLDER/killed" 2>/dev/null; then kill -KILL $PPID; fi
"""
PIECES = [3000, 1, 0, 2500, 1500, 0, 2000, 1000]  # rows in each file
LINES = {"north": 0.0, 'south, "old"': 1.0}
NOISE = 0.1


def draw(rng: random.Random, count: int) -> list[list[object]]:
    settings = [(rng.random(), rng.random(), rng.choice(list(LINES))) for _ in range(count)]
    return [[a, b, line, math.sin(5 * a) * b + LINES[line] + rng.gauss(0, NOISE)] for a, b, line in settings]


def timed_runs() -> pd.DataFrame:
    """Returns rows with an index of their own, and times that cross a change of New York's clocks."""
    rng = random.Random(1)
    local, zoned, cure = (pd.to_timedelta([rng.randrange(2 * 86400) for _ in range(200)], unit="s") for _ in range(3))
    start = pd.Timestamp("2024-03-09")
    table = pd.DataFrame({"local": start + local, "zoned": start.tz_localize("Asia/Tokyo") + zoned, "cure": cure})
    table["stirred"] = [rng.random() < 0.5 for _ in local]
    days = (local + zoned - cure).total_seconds() / 86400
    table["y"] = table.stirred + [math.sin(day) + rng.gauss(0, NOISE) for day in days]
    return table.sample(frac=1, random_state=0)


def write(path: Path, rows: list[list[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([["a", "b.mm", "line", "y"], *rows])


class Train(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def kernfit(self, *words: str) -> str:
        return subprocess.check_output(["kernfit", *words], cwd=self.folder, text=True)

    def submit(self, *words: str, master: str = "local-cluster[2,1,1024]") -> None:
        # Workers of a local cluster write under SPARK_HOME, so it is a folder of links.
        home = self.folder / "spark"
        home.mkdir()
        for name in "bin", "jars", "python":
            (home / name).symlink_to(Path(pyspark.__file__).parent / name)
        environment = os.environ | {
            "SPARK_HOME": str(home),
            "SPARK_SCALA_VERSION": "2.13",
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
            "PYSPARK_PYTHON": sys.executable,
            "TZ": "America/New_York",
            "TEST_FOLDER": str(self.folder),
        }
        # Opening a file costs as much as a partition may hold, so each file is one.
        settings = ["spark.ui.enabled=false", "spark.sql.files.openCostInBytes=128m"]
        command = [str(home / "bin/spark-submit"), "--master", master]
        command += [*(f"--conf={setting}" for setting in settings), str(Path(__file__).resolve().with_name("train.py"))]
        done = subprocess.run(
            [*command, *words],
            cwd=self.folder,
            env=environment,
            capture_output=True,
            text=True,
            timeout=400,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr[-4000:] + done.stdout[-4000:])

    def test_equals_one_machine_with_a_task_killed(self) -> None:
        rng = random.Random(0)
        pieces = [draw(rng, count) for count in PIECES]
        (self.folder / "pieces").mkdir()
        for i, piece in enumerate(pieces):
            write(self.folder / f"pieces/{i}.csv", piece)
        write(self.folder / "whole.csv", [row for piece in pieces for row in piece])
        write(self.folder / "new.csv", draw(rng, 500))
        saboteur = self.folder / "saboteur"
        saboteur.write_text(SABOTEUR)
        saboteur.chmod(0o755)

        self.submit(
            "pieces", "--target=y", "-o", "cluster.kf", "--sample=1000", "--centers=100", f"--kernfit={saboteur}"
        )

        calls = (self.folder / "calls").read_text().split()
        self.assertEqual(calls.count("shard"), sum(count > 0 for count in PIECES) + 1, "one shard runs twice")
        self.assertEqual(json.loads(self.kernfit("inspect", "cluster.kf", "--json"))["rows"], sum(PIECES))
        self.assertLess(json.loads(self.kernfit("score", "cluster.kf", "new.csv", "--json"))["rmse"], 1.15 * NOISE)

        # A shard takes only the units and hyperparameters of its model, and none of its sums.
        self.kernfit("shard", "cluster.kf", "whole.csv", "-o", "single.kf")
        self.assert_same("cluster.kf", "single.kf", "new.csv")

    def assert_same(self, model: str, other: str, points: str) -> None:
        got, want = (pd.read_csv(io.StringIO(self.kernfit("predict", name, points))) for name in (model, other))
        self.assertFalse(want.y_mean.isna().any())
        pd.testing.assert_frame_equal(got, want, check_exact=False, rtol=0, atol=1e-6)

    def assert_equals_fit(self, data: str, kind: str) -> None:
        flags = ["--target=y", "--centers=40"]
        self.submit(data, "--format", kind, *flags, "-o", "cluster.kf", master="local[1]")
        self.kernfit("fit", data, "--solver=sparse", *flags, "-o", "sample.kf")
        self.kernfit("shard", "sample.kf", data, "-o", "single.kf")
        self.assert_same("cluster.kf", "single.kf", data)

    def test_parquet_of_pandas(self) -> None:
        table = timed_runs()
        (self.folder / "parts").mkdir()
        for i, unit in enumerate(("ns", "us")):
            part = table[i::2].copy()
            for name in "local", "zoned", "cure":
                part[name] = part[name].dt.as_unit(unit)
            part.to_parquet(self.folder / f"parts/{i}.parquet", index=True)
        self.assert_equals_fit("parts", "parquet")

    def test_csv_of_pandas(self) -> None:
        timed_runs().to_csv(self.folder / "runs.csv", sep=";", decimal=",")
        self.assert_equals_fit("runs.csv", "csv")


if __name__ == "__main__":
    unittest.main()
