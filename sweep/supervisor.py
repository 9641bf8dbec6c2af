"""Forks workers, one at a time, and works out what each death was due to."""

from __future__ import annotations

import os
import re
import signal
import tempfile
import traceback
from dataclasses import dataclass

from sweep import recipes, sandbox
from sweep.worker import MEMORY_CAP, Job

_MOST_CRASHES_PER_MEMBER = 3
_OWN_FAULT = 70
_KINDS: dict[int, str] = {signal.SIGALRM: "hang", signal.SIGSEGV: "segfault", signal.SIGBUS: "segfault"}
_STACK_TRACE = b"*** Check failure stack trace"
_LAST_WORDS = re.compile(rb"^(?:F\d{4} [^\]]* (\S+\] .*)|.*(what\(\).*|Assertion.*|(?:free|malloc)\(\).*))$", re.M)


@dataclass(frozen=True)
class Crash:
    member: str
    kind: str  # abort, segfault or hang.
    case: str
    message: str


def supervise(job: Job) -> tuple[list[Crash], list[Crash]]:
    """The crashes that a fresh worker repeats, and the stray ones: in set-up, or from damage by an earlier call."""
    recipes.warm_up()
    progress, start = job.progress, (0, 0)
    crashes: list[Crash] = []
    strays: list[Crash] = []
    suspect = None
    while death := _run_in_new_folder(job, start):
        index, number = progress.member, progress.case
        crash = Crash(job.members[index].path, death[0], progress.description.decode(), death[1])
        # A member's own earlier cases may share the blame, but no other member may.
        is_confirmed = index == start[0]
        if suspect and (not is_confirmed or not progress.is_calling):
            strays.append(suspect)
        suspect = None
        if (producer := progress.producer.decode()) and producer not in job.avoided:
            job.avoided.add(producer)
            start = index, number
        elif not is_confirmed:
            suspect, start = crash, (index, 0)
        else:
            (crashes if progress.is_calling else strays).append(crash)
            job.reached[index] |= progress.is_calling
            count = sum(earlier.member == crash.member for earlier in crashes + strays)
            is_enough = count >= _MOST_CRASHES_PER_MEMBER or crash.kind == "hang"
            start = (index + 1, 0) if is_enough else (index, number + 1)
    return crashes, strays + ([suspect] if suspect else [])


def _run_in_new_folder(job: Job, start: tuple[int, int]) -> tuple[str, str] | None:
    with tempfile.TemporaryDirectory(prefix="tfraw-sweep-") as folder:
        return _run_worker(job, start, folder)


def _run_worker(job: Job, start: tuple[int, int], folder: str) -> tuple[str, str] | None:
    """The kind of its death and its last words, or None if it finished."""
    reading, writing = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            os.dup2(writing, 1)
            os.dup2(writing, 2)
            sandbox.enter(folder, MEMORY_CAP)
            job.work(*start)
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(_OWN_FAULT)
    os.close(writing)
    output = b""
    while _STACK_TRACE not in output and (more := os.read(reading, 1 << 16)):
        output = output[-4000:] + more
    if _STACK_TRACE in output:  # It is about to abort, and naming the frames would take long.
        os.kill(pid, signal.SIGABRT)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    os.close(reading)
    if code == _OWN_FAULT:
        raise RuntimeError(f"the sweep itself failed:\n{output.decode(errors='replace')}")
    words = [b"".join(groups) for groups in _LAST_WORDS.findall(output)] or [b""]
    return (_KINDS.get(-code, "abort"), words[-1].decode(errors="replace")[:200]) if code else None
