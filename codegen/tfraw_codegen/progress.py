"""Shows what a build is doing and how much is left: as a bar on a terminal, and as plain lines elsewhere."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from tqdm import tqdm

_REDRAW_SECONDS = 0.5
_SECONDS_BETWEEN_LINES = 10
_LOCK = threading.RLock()  # In place of tqdm's own, which makes a semaphore between processes.
_COUNTED = "{desc}: {percentage:.0f}% ({elapsed} so far, about {remaining} left)"


class Step:
    """Work in progress. With a `total`, in any unit, it says how much is left."""

    def __init__(self, title: str, total: int, stream: TextIO | None, is_live: bool) -> None:
        self._title, self._total, self._done = title, total, 0
        self._log = None if is_live else stream
        self._started = self._logged = time.monotonic()
        shape = _COUNTED.replace("% ", "% |{bar}| ") if total else "{desc} ({elapsed})"
        self.bar = tqdm(
            desc=title, total=total, file=stream, bar_format=shape, leave=False, smoothing=0, disable=not is_live
        )

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def advance(self, amount: int = 1) -> None:
        self._done += amount
        self.bar.update(amount)
        if self._log and self._done < self._total and time.monotonic() - self._logged >= _SECONDS_BETWEEN_LINES:
            self._logged = time.monotonic()
            line = tqdm.format_meter(self._done, self._total, self.seconds, prefix=self._title, bar_format=_COUNTED)
            print(line, file=self._log, flush=True)


class Progress:
    """Steps may nest, and may run in several threads at once."""

    def __init__(self, stream: TextIO | None = None, *, quiet: bool = False, indent: str = "") -> None:
        self._indent = indent
        self._stream = None if quiet else stream or sys.stderr
        self._is_live = bool(self._stream and self._stream.isatty() and os.environ.get("TERM") != "dumb")
        tqdm.set_lock(_LOCK)

    @contextmanager
    def step(self, title: str, total: int = 0) -> Iterator[Step]:
        step, finished = Step(self._indent + title, total, self._stream, self._is_live), threading.Event()
        if self._is_live:
            threading.Thread(target=_animate, args=(step, finished), daemon=True).start()
        else:
            self.note(f"{title}...")
        try:
            yield step
        finally:
            with _LOCK:
                finished.set()
                step.bar.close()
        self.note(f"{title} ({step.seconds:.1f} s): done")

    def note(self, text: str) -> None:
        """Prints a line that stays."""
        if self._stream:
            tqdm.write(self._indent + text, file=self._stream)
            self._stream.flush()


def _animate(step: Step, finished: threading.Event) -> None:
    while not finished.wait(_REDRAW_SECONDS):
        with _LOCK:
            if not finished.is_set():
                step.bar.refresh()
