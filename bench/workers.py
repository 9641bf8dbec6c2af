"""Jobs in a process of their own. It reads lines of `COUNT NAME`, and answers each with the seconds per repetition."""

from __future__ import annotations

import atexit
import contextlib
import functools
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from bench.peers.compiling import CACHE, SOURCES, plain_program
from bench.timing import Job, Missing

ROOT = SOURCES.parents[1]


class Worker:
    def __init__(self, name: str, command: Sequence[str], folder: Path = ROOT, /, **variables: str) -> None:
        self._name = name
        CACHE.mkdir(parents=True, exist_ok=True)
        with (CACHE / f"{name}.log").open("w") as log:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
                cwd=folder,
                env=os.environ | variables,
            )
        atexit.register(self.close)

    def job(self, name: str) -> Job:
        """Raises Missing unless the job runs."""
        self.run(name, 1)
        return functools.partial(self.run, name)

    def run(self, name: str, count: int) -> float:
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(BrokenPipeError, ValueError):
            self._process.stdin.write(f"{count} {name}\n".encode())
            return float(self._process.stdout.readline())
        raise Missing(f"the {self._name} process failed; see build/bench/{self._name}.log")

    def peak_bytes(self) -> int:
        """Not from `getrusage`, whose figure starts at the parent's."""
        with open(f"/proc/{self._process.pid}/status") as status:
            return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
        atexit.unregister(self.close)


@functools.cache
def plain_cpp() -> Worker:
    return Worker("plain", [str(plain_program())])


def serve(job_named: Callable[[str], Job]) -> None:
    """The other end, for a worker that is written in Python."""
    for line in sys.stdin:
        count, name = line.strip().split(" ", 1)
        print(job_named(name)(int(count)), flush=True)
