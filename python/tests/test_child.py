"""The life of the child process."""

import gc
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
import psutil
import pytest

from kernfit import ChildDiedError, KernfitRegressor, _progress
from kernfit._child import connection

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these use signals and fork")

# A fit of many seconds, which no test waits out.
LONG_FIT = """
import numpy as np
from kernfit import KernfitRegressor
X = np.random.default_rng(0).random((9000, 12))
KernfitRegressor(progress=True).fit(X, np.sin(9 * X).prod(axis=1))
"""


def child() -> psutil.Process:
    assert connection.child is not None
    return psutil.Process(connection.child.process.pid)


def child_of(parent: subprocess.Popen[bytes]) -> psutil.Process:
    [found] = [each for each in psutil.Process(parent.pid).children() if "pipe" in each.cmdline()]
    return found


@contextmanager
def python(script: str) -> Iterator[subprocess.Popen[bytes]]:
    """Runs a script in a process group of its own, as a shell or a notebook does."""
    pipe = subprocess.PIPE
    arguments = [sys.executable, "-c", script]
    with subprocess.Popen(arguments, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for_the_bar(process: subprocess.Popen[bytes]) -> None:
    assert process.stderr is not None
    while (byte := process.stderr.read(1)) != b"%":
        assert byte, "the script ended with no bar"


def assert_ends(process: psutil.Process) -> None:
    """An orphan stays a zombie where nothing reaps it."""
    for _ in range(200):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        threading.Event().wait(0.05)
    pytest.fail("the child is still running")


def at_first_progress(monkeypatch: pytest.MonkeyPatch, action: Callable[[], None]) -> None:
    def show(self: object, stage: str, done: float) -> None:
        monkeypatch.undo()
        action()

    monkeypatch.setattr(_progress.ProgressBar, "show", show)


def test_one_child_serves_all_models_and_opens_no_port(model: KernfitRegressor, runs: pd.DataFrame) -> None:
    model.verdict()
    first = child()
    KernfitRegressor().fit(runs[["heat"]], runs.strength)
    assert child() == first
    assert first.net_connections("all") == []


def test_death_in_a_call_is_an_error_and_the_next_works(
    model: KernfitRegressor, points: pd.DataFrame, monkeypatch: pytest.MonkeyPatch
) -> None:
    before = model.predict(points)
    at_first_progress(monkeypatch, child().kill)
    with pytest.raises(ChildDiedError, match="killed by signal 9"):
        exec(LONG_FIT)
    np.testing.assert_allclose(model.predict(points), before, rtol=1e-12)


def test_death_between_calls_costs_nothing(model: KernfitRegressor, points: pd.DataFrame) -> None:
    before = model.predict(points)
    assert connection.child is not None
    connection.child.process.kill()
    connection.child.process.wait()
    np.testing.assert_allclose(model.predict(points), before, rtol=1e-12)


def test_ctrl_c_stops_a_fit_and_the_next_call_works(
    model: KernfitRegressor, points: pd.DataFrame, monkeypatch: pytest.MonkeyPatch
) -> None:
    before, busy = model.predict(points), child()
    at_first_progress(monkeypatch, lambda: signal.default_int_handler(signal.SIGINT, None))
    with pytest.raises(KeyboardInterrupt):
        # An interrupt that passes through the exec of a string would set Python's exit status.
        exec(compile(LONG_FIT, "<long fit>", "exec"))
    assert not busy.is_running()
    np.testing.assert_allclose(model.predict(points), before, rtol=1e-12)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_long_fit_shows_progress_and_ends_with_its_parent(ending: signal.Signals) -> None:
    # A job in a shell's background starts with SIGINT ignored.
    script = "import signal, kernfit; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with python(script + "; kernfit._progress.QUIET_SECONDS = 0" + LONG_FIT) as parent:
        wait_for_the_bar(parent)
        busy = child_of(parent)
        os.killpg(parent.pid, ending)
        assert_ends(busy)
        assert (b"KeyboardInterrupt" in parent.communicate()[1]) == (ending == signal.SIGINT)


def test_a_fork_has_its_own_child_and_keeps_no_other_alive() -> None:
    script = """
import os, sys
from kernfit import KernfitRegressor
model = KernfitRegressor().fit([[1], [2], [3], [4], [5]], [2.1, 4.1, 6.1, 8.1, 10.1])
if os.fork() == 0:
    print(round(model.predict([[3.5]])[0], 1), flush=True)
sys.stdin.read()
"""
    with python(script) as parent:
        assert parent.stdout is not None
        assert parent.stdout.readline() == b"7.1\n"
        first = child_of(parent)
        parent.kill()
        assert_ends(first)


def test_the_child_lets_go_of_a_model_that_python_has_dropped(model: KernfitRegressor, runs: pd.DataFrame) -> None:
    other = KernfitRegressor().fit(runs[["heat"]], runs.strength)
    number = other._model.number
    assert connection.child is not None
    assert number in connection.child.held
    del other
    gc.collect()
    model.verdict()
    assert number not in connection.child.held


def test_the_limit_on_memory_holds() -> None:
    X = np.random.default_rng(0).random((3000, 2))
    with pytest.raises(ValueError, match="memory"):
        KernfitRegressor({"solver": "cholesky"}, memory_limit="5MB").fit(X, X[:, 0])
