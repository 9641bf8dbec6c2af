"""Waits for a child, and ends one that hangs or grows too large. A busy machine does not make it look hung."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ASLEEP, SPINNING, OVERDUE = "every thread is asleep", "a step never ends", "the program is overdue"
TOO_LARGE, TOO_MANY_THREADS = "it takes too much memory", "it starts too many threads"

_POLL_SECONDS = 0.05
_KEPT_OUTPUT = 1 << 16
_STACK_TRACE = b"*** Check failure stack trace"


class Limits(NamedTuple):
    busy: float = 5  # Seconds of CPU for one step.
    asleep: float = 1  # Seconds in which no thread can run.
    total: float = 120  # Seconds by the clock for the program.
    memory: int = 2 << 30
    threads: int = 128


class Ending(NamedTuple):
    code: int  # Negative for a signal.
    output: bytes
    reason: str  # Why it was ended, if it was.


class _Usage(NamedTuple):
    seconds: float
    memory: int
    threads: int
    is_asleep: bool


def watch(pid: int, pipe: int, progress: Callable[[], int], limits: Limits) -> Ending:
    """`pipe` carries what the child prints, and `progress` changes with each of its steps."""
    judge, output, reason = _Judge(pid, progress, limits), b"", ""
    while not reason:
        if select.select([pipe], [], [], _POLL_SECONDS)[0]:
            if not (more := os.read(pipe, _KEPT_OUTPUT)):
                break
            output = output[-_KEPT_OUTPUT:] + more
        if _STACK_TRACE in output:  # It is about to abort, and naming the frames would take long.
            os.kill(pid, signal.SIGKILL)
            break
        if reason := judge.verdict():
            os.kill(pid, signal.SIGKILL)
    return Ending(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), output, reason)


class _Judge:
    def __init__(self, pid: int, progress: Callable[[], int], limits: Limits) -> None:
        self._pid, self._progress, self._limits = pid, progress, limits
        self._began = self._last_awake = time.monotonic()
        self._step, self._seconds_before_step = progress(), 0.0

    def verdict(self) -> str:
        now, usage, step, limits = time.monotonic(), _usage(self._pid), self._progress(), self._limits
        if step != self._step:
            self._step, self._seconds_before_step, self._last_awake = step, usage.seconds, now
        if not usage.is_asleep:
            self._last_awake = now
        faults = {
            TOO_LARGE: usage.memory > limits.memory,
            TOO_MANY_THREADS: usage.threads > limits.threads,
            ASLEEP: now - self._last_awake > limits.asleep,
            SPINNING: usage.seconds - self._seconds_before_step > limits.busy,
            OVERDUE: now - self._began > limits.total,
        }
        return next((reason for reason, holds in faults.items() if holds), "")


def _usage(pid: int) -> _Usage:
    def fields(folder: Path) -> list[str]:
        """Those of proc_pid_stat(5), from the third."""
        return (folder / "stat").read_text(errors="replace").rpartition(")")[2].split()

    process, states = Path(f"/proc/{pid}"), []
    for thread in (process / "task").iterdir():
        with contextlib.suppress(OSError):  # It has just ended.
            states += fields(thread)[:1]
    whole = fields(process)
    seconds = (int(whole[11]) + int(whole[12])) / os.sysconf("SC_CLK_TCK")
    return _Usage(seconds, int(whole[21]) * os.sysconf("SC_PAGE_SIZE"), len(states), set(states) == {"S"})
