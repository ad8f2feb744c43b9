"""Builds the kernfit command, and runs it as a user would."""

import argparse
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent

# A child's peak memory starts at its parent's, so this small process stands between.
METER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(status != 0)
"""


class Failed(Exception):
    """The command ended with an error, which is the message."""


def parser(description: str | None) -> argparse.ArgumentParser:
    """Returns a parser with the option that every benchmark has."""
    result = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    result.add_argument("--kernfit", type=Path, help="the binary to run (default: build this checkout)")
    return result


class Kernfit:
    """The command, working in one folder."""

    def __init__(self, folder: Path, binary: Path | None) -> None:
        self.folder = folder
        self.binary = (binary or folder / "kernfit").resolve()
        if binary is None:
            subprocess.run(["go", "build", "-o", self.binary, "./cmd/kernfit"], cwd=CHECKOUT, check=True)

    def __call__(self, *words: str, limit: float | None = None) -> bytes:
        """Returns the standard output. Past limit seconds it raises subprocess.TimeoutExpired."""
        return self.run([self.binary, *words], limit)

    def metered(self, *words: str) -> tuple[bytes, float, int]:
        """Returns the standard output, the seconds, and the peak of resident memory in bytes."""
        output, seconds, peak = self.run([sys.executable, "-S", "-c", METER, self.binary, *words], None).rsplit(b" ", 2)
        return output, float(seconds), int(peak)

    def run(self, command: list[str | Path], limit: float | None) -> bytes:
        done = subprocess.run(command, cwd=self.folder, capture_output=True, timeout=limit, check=False)
        if done.returncode:
            raise Failed(done.stderr.decode().strip() or f"exit status {done.returncode}")
        return done.stdout
