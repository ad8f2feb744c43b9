"""The child process that does the work. The Go package internal/pipe describes its messages."""

import atexit
import collections
import inspect
import itertools
import os
import struct
import subprocess
import sys
import threading
import warnings
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cbor2
import numpy as np
from sklearn.utils import check_random_state

from ._progress import ProgressBar

Message = dict[str, Any]

LENGTH = struct.Struct("<q")
PACKAGE = Path(__file__).parent


class KernfitWarning(UserWarning):
    """A note of what kernfit left out or decided by itself, or of rows that call for care."""


class ChildDiedError(RuntimeError):
    """The process that does the work ended during a call. No model is lost, and the next call starts another."""


@dataclass(frozen=True)
class Settings:
    """What the command's global flags set."""

    random_state: Any = 0
    memory_limit: str | None = None
    progress: bool | None = None

    def seed(self) -> int:
        if isinstance(self.random_state, int | np.integer) and 0 <= int(self.random_state) < 2**64:
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))


class Model:
    """The file of a fitted model. The child holds a copy that is ready to use, under the model's number."""

    numbers = itertools.count(1)

    def __init__(self, file: bytes = b"") -> None:
        self.file = file
        self.number = next(self.numbers)
        weakref.finalize(self, _dropped.append, self.number)

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes]]:
        return Model, (self.file,)


def binary() -> str:
    """Returns the path of the command."""
    return os.environ.get("KERNFIT_BINARY") or str(PACKAGE / "bin" / ("kernfit.exe" if os.name == "nt" else "kernfit"))


class Child:
    """One run of `kernfit pipe`. It ends when its standard input closes, as that does when this process ends."""

    def __init__(self) -> None:
        command = [binary(), "pipe"]
        # joblib tells its workers their share of the cores in this variable.
        if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
            command.append(f"--threads={threads}")
        # Ctrl-C must reach this process alone, which knows whether a call is running.
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True, creationflags=flags
        )
        self.calls: Any = self.process.stdin
        self.replies: Any = self.process.stdout
        self.held: set[int] = set()

    def exchange(self, request: Message, model: Model | None, bar: ProgressBar) -> Message:
        forget = [_dropped.popleft() for _ in range(len(_dropped))]
        self.held.difference_update(forget)
        request["forget"] = forget
        if model is not None:
            request["model"] = model.number
            if model.number not in self.held:
                request["file"] = model.file
        self.send(request)
        while "progress" in (reply := self.receive()):
            bar.show(**reply["progress"])
        if "error" not in reply:
            self.held.update(request[key] for key in ("model", "keep") if key in request)
        return reply

    def send(self, message: Message) -> None:
        content = cbor2.dumps(message)
        try:
            self.calls.write(LENGTH.pack(len(content)))
            self.calls.write(content)
            self.calls.flush()
        except OSError:
            raise self.death() from None

    def receive(self) -> Message:
        [length] = LENGTH.unpack(self.read(LENGTH.size))
        return cbor2.loads(self.read(length), str_errors="replace")

    def read(self, length: int) -> bytes:
        content = self.replies.read(length)
        if len(content) < length:
            raise self.death()
        return content

    def death(self) -> ChildDiedError:
        status = self.stop()
        cause = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        advice = " The system may have run out of memory: set memory_limit." if status == -9 else ""
        return ChildDiedError(f"kernfit's process {cause}.{advice} No model is lost, and the next call starts another.")

    def disconnect(self) -> None:
        """Closes the pipes under their buffers, so that nothing is flushed."""
        self.calls.raw.close()
        self.replies.raw.close()

    def stop(self) -> int:
        self.disconnect()
        try:
            return self.process.wait(timeout=2)
        except subprocess.TimeoutExpired:
            self.process.kill()
            return self.process.wait()


class Connection:
    """Gives the child one call at a time, and starts one when there is none."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.child: Child | None = None

    def exchange(self, request: Message, model: Model | None, bar: ProgressBar) -> Message:
        with self.lock:
            if self.child is None or self.child.process.poll() is not None:
                self.close()
                self.child = Child()
            try:
                return self.child.exchange(request, model, bar)
            except BaseException:  # such as Ctrl-C, which leaves the call running and the pipes in mid-message
                self.close()
                raise

    def close(self) -> None:
        child, self.child = self.child, None
        if child is not None:
            child.stop()

    def disown(self) -> None:
        """Lets go of the pipes in a fork, which would otherwise share them and keep the child alive."""
        child, self.child, self.lock = self.child, None, threading.Lock()
        if child is not None:
            child.disconnect()
            child.process.returncode = 0


# The numbers of models that are gone. A finalizer may run in mid-call, so the next call tells the child.
_dropped: collections.deque[int] = collections.deque()
connection = Connection()
atexit.register(connection.close)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=connection.disown)


def call(action: str, settings: Settings, model: Model | None = None, **fields: Any) -> Message:
    """Returns the child's reply. Its notes become warnings, and its error an exception."""
    request = {"action": action, "seed": settings.seed(), "memory": str(settings.memory_limit or ""), **fields}
    with ProgressBar(settings.progress) as bar:
        reply = connection.exchange(request, model, bar)
    if "errno" in reply:
        raise OSError(reply["errno"], reply["error"], None, reply["errno"])  # the last counts only on Windows
    if "error" in reply:
        raise ValueError(reply["error"])
    for note in reply.get("notes", ()):
        warnings.warn(note, KernfitWarning, stacklevel=caller_level())
    return reply


def caller_level() -> int:
    """Counts the frames from this function's caller to the first outside the package."""
    frame, level = inspect.currentframe(), 0
    while frame is not None and Path(frame.f_code.co_filename).parent == PACKAGE:
        frame, level = frame.f_back, level + 1
    return level
