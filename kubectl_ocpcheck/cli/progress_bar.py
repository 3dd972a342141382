"""A progress bar for long work, on a terminal only."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from kubectl_ocpcheck.cli.console import emit, is_terminal
from kubectl_ocpcheck.model.progress import Progress

_QUIET_SECONDS = 0.4
_REDRAW_SECONDS = 0.1
_WIDTH = 30


class _Bar(Progress):
    def __init__(self, label: str) -> None:
        self._label = label
        self._lock = threading.Lock()
        self._done = self._total = self._drawn = 0
        self._next_draw = time.monotonic() + _QUIET_SECONDS

    def expect(self, units: int) -> None:
        with self._lock:
            self._total += units

    def advance(self, units: int = 1) -> None:
        with self._lock:
            self._done += units
            if time.monotonic() < self._next_draw:
                return
            self._next_draw = time.monotonic() + _REDRAW_SECONDS
            share = min(1.0, self._done / self._total) if self._total else 0.0
            line = f"{self._label} [{'#' * int(share * _WIDTH):<{_WIDTH}}] {share:4.0%}"
            self._drawn = len(line)
            emit(f"\r{line}", sys.stderr)

    def erase(self) -> None:
        with self._lock:
            self._next_draw = float("inf")
            if self._drawn:
                emit(f"\r{' ' * self._drawn}\r", sys.stderr)


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    if not is_terminal(sys.stderr) or os.environ.get("TERM") == "dumb":
        yield Progress()
        return
    bar = _Bar(label)
    try:
        yield bar
    finally:
        bar.erase()
