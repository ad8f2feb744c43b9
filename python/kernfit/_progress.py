"""The bar that a long call shows."""

import sys
import time
from typing import Any, Self

from tqdm import tqdm

QUIET_SECONDS = 1.0
LAYOUT = "{desc} {percentage:3.0f}% |{bar:30}| {elapsed}"


class ProgressBar:
    """Shows the stage of a call on standard error. Unless told, it does so on a terminal and in a notebook."""

    def __init__(self, wanted: bool | None) -> None:
        self.wanted = wanted
        self.began = time.monotonic()
        self.bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.bar is not None:
            self.bar.close()

    def show(self, stage: str, done: float) -> None:
        if not stage or time.monotonic() - self.began < QUIET_SECONDS or not self.is_wanted():
            return
        if self.bar is None:
            self.bar = tqdm(desc=stage, total=1, leave=False, bar_format=LAYOUT)
        self.bar.n = min(done, 1)
        self.bar.set_description_str(stage)

    def is_wanted(self) -> bool:
        if self.wanted is not None:
            return self.wanted
        return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
