"""A small progress display: one live line on a terminal, plain lines elsewhere."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

_REDRAW_SECONDS = 0.2
_CLEAR_LINE = "\r\x1b[K"


class Step:
    """Work in progress. It shows a count once `total` is set."""

    def __init__(self, title: str, total: int) -> None:
        self.title = title
        self.total = total
        self.done = 0
        self._started = time.monotonic()

    def advance(self) -> None:
        self.done += 1

    def __str__(self) -> str:
        count = f" {self.done}/{self.total}" if self.total else ""
        return f"{self.title}{count} ({time.monotonic() - self._started:.1f} s)"


class Progress:
    """Steps may nest, and may run in several threads at once."""

    def __init__(self, stream: TextIO | None = None, *, quiet: bool = False, indent: str = "") -> None:
        self._indent = indent
        self._stream = stream or sys.stderr
        self._quiet = quiet
        self._live = not quiet and self._stream.isatty() and os.environ.get("TERM") != "dumb"
        self._steps: list[Step] = []
        self._lock = threading.RLock()

    @contextmanager
    def step(self, title: str, total: int = 0) -> Iterator[Step]:
        step = Step(title, total)
        finished = threading.Event()
        with self._lock:
            self._steps.append(step)
        if self._live:
            threading.Thread(target=self._animate, args=(finished,), daemon=True).start()
        else:
            self.note(f"{title}...")
        try:
            yield step
        finally:
            finished.set()
            with self._lock:
                self._steps.remove(step)
                self._redraw()
        self.note(f"{step}: done")

    def note(self, text: str) -> None:
        """Prints a line that stays."""
        if not self._quiet:
            with self._lock:
                print(f"{_CLEAR_LINE if self._live else ''}{self._indent}{text}", file=self._stream, flush=True)
                self._redraw()

    def _animate(self, finished: threading.Event) -> None:
        self._redraw()
        while not finished.wait(_REDRAW_SECONDS):
            self._redraw()

    def _redraw(self) -> None:
        if self._live:
            with self._lock:
                width = os.get_terminal_size(self._stream.fileno()).columns or 80
                self._stream.write(_CLEAR_LINE + "; ".join(map(str, self._steps))[: width - 1])
                self._stream.flush()
