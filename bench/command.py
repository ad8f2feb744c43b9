"""Builds the kernfit command, and runs it as a user would."""

import argparse
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent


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
        done = subprocess.run([self.binary, *words], cwd=self.folder, capture_output=True, timeout=limit, check=False)
        if done.returncode:
            raise Failed(done.stderr.decode().strip() or f"exit status {done.returncode}")
        return done.stdout
