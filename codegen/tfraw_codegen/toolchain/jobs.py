"""Runs the compiler and the linker, and stops them when a build is abandoned."""

import os
import re
import signal
import subprocess
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path

from tfraw_codegen.errors import UserError

_MEMORY_PER_JOB = 2500 << 20
_DISK_FULL = re.compile(r"No space left on device|Disk quota exceeded|File too large|File size limit exceeded")
_OUT_OF_MEMORY = re.compile(
    r"(Killed|Terminated) signal|unable to execute command: (Killed|Terminated)|: out of memory|memory exhausted"
)


def default_jobs() -> int:
    """The usable cores, or fewer if memory would not hold that many compilers."""
    limits = [len(os.sched_getaffinity(0))]
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        limits.append(-(-quota // period))
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()) // _MEMORY_PER_JOB)
    with suppress(OSError):
        for kibibytes in re.findall(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text()):
            limits.append(int(kibibytes) * 1024 // _MEMORY_PER_JOB)
    return max(1, min(limits))


class Runner:
    """Runs tools, from any thread. Their temporary files go to `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self._running: set[subprocess.Popen[bytes]] = set()
        self._stopped = False
        self._lock = threading.Lock()

    def run(self, command: Sequence[str | Path]) -> tuple[bool, str]:
        """Whether the tool succeeded, and what it printed. A failure of the machine is raised instead."""
        with self._lock:
            if self._stopped:
                raise CancelledError
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**os.environ, "LC_ALL": "C", "TMPDIR": str(self.scratch)},
                start_new_session=True,  # So that the driver and the programs it starts can be stopped together.
            )
            self._running.add(process)
        try:
            output = os.fsdecode(process.communicate()[0])
        finally:
            _kill(process)
            with self._lock:
                self._running.discard(process)
        if self._stopped:
            raise CancelledError
        if process.returncode:
            if full := _DISK_FULL.search(output):
                raise UserError(f"{command[0]} cannot write: {full[0]}. Free some space (see `tfraw clean`) and retry.")
            if process.returncode < 0 or _OUT_OF_MEMORY.search(output):
                raise UserError(f"{command[0]} was killed, or ran out of memory. Retry with fewer jobs: -j 1.")
        return process.returncode == 0, output

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for process in self._running:
                _kill(process)


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
