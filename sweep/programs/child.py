"""Runs a program in a forked child, which logs each step before it runs it, and says how the child ended."""

from __future__ import annotations

import contextlib
import functools
import gc
import json
import os
import re
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable, Sequence
from os import _exit  # In a worker, tfraw would make it fail for a Status that the program has not read.
from typing import IO, Any, NamedTuple, NoReturn

import tfraw
from sweep import sandbox
from sweep.programs.steps import DEFINITIONS, Result, Step, connected
from sweep.programs.watch import ASLEEP, OVERDUE, SPINNING, Limits, watch
from tfraw_ffi import unread

api: Any = tfraw

_OWN_FAULT, _GARBAGE = 70, 71
# These wait for another thread by design, and a program has none to wake them.
_WAITS = re.compile(r"^mutex\.(lock|Await)|_lock\.__init__|\.wait$|^WaitForMilli|\.Recv$")
# After these, any member may: one that needs a lock which the program holds, or a handle whose tensor has yet to come.
_PENDING = re.compile(r"\.(\w+_lock|lock|\w*lock_shared|CreateEmptyLocalHandle)\(|\.LocalTensorHandleData\(\)")
_GRACE_SECONDS = 0.02
_LAST_WORDS = re.compile(
    rb"^(?:F\d{4} [^\]]* (\S+\] .*)|.*?(what\(\).*|Assertion.*|(?:free|malloc)\(\).*|AddressSanitizer: .*))$", re.M
)


class Outcome(NamedTuple):
    steps: list[Step]  # After a failure, the last one is where it happened.
    kind: str  # crash, hang or garbage. Empty if all went well.
    message: str
    is_waiting: bool = False  # It was ended in a call whose job is to wait.


class Runner:
    """The child's side."""

    def __init__(self, log: IO[bytes]) -> None:
        self.values: dict[str, Any] = {}
        self._log = log
        exec("\n".join(DEFINITIONS.values()), self.values)

    def run(self, step: Step) -> bool:
        code = compile(step.source, "<step>", "exec")
        self._write(step[:4])
        result: Result = "returned"
        message = ""
        try:
            exec(code, self.values)
        except AssertionError as error:
            os.write(2, f"\nAssertionError: {str(error) or 'it differs from its copy'}\n".encode(errors="replace"))
            _exit(_GARBAGE)
        except Exception as error:
            result, message = "refused" if _is_refusal(error) else "raised", f"{type(error).__name__}: {error}"[:200]
        unread.dropped.clear()  # Or it would keep the next step from running.
        self._write((result, message))
        return result == "returned"

    def _write(self, record: Sequence[object]) -> None:
        os.write(self._log.fileno(), json.dumps(record).encode() + b"\n")


def _is_refusal(error: Exception) -> bool:
    """Whether Python stopped the call: for a type, or as in "this Tensor is closed"."""
    is_ended = isinstance(error, ValueError) and str(error).startswith("this ")
    return is_ended or isinstance(error, (TypeError, AttributeError, NameError, OverflowError))


def warm_up() -> None:
    """Does the slow first uses that start no thread, so that no child need do them."""
    exec("\n".join(DEFINITIONS.values()), {})
    sandbox.software()
    api.OpRegistry.Global().Export(False, api.OpList())
    api.GetRegisteredKernelsForOp("AddV2")
    api.GraphDef.from_text("node {}").to_text()
    api.Tensor.from_value([1.0]).numpy()
    gc.freeze()


def preload(steps: Sequence[Step]) -> None:
    """Looks up the names that a child used, so that later children find them loaded."""
    for step in steps:
        for path in (*re.findall(r"tfraw\.([\w.]+)", step.source), step.member.removeprefix("reading ")):
            _look_up(path)
    gc.freeze()  # Or each child's collector would walk and copy all this.


@functools.cache  # A name that is missing is slow, since its error has a suggestion.
def _look_up(path: str) -> None:
    with contextlib.suppress(AttributeError):
        functools.reduce(getattr, path.split("."), api)


def replay(steps: Sequence[Step], limits: Limits) -> Outcome:
    return run_forked(lambda runner: [runner.run(step) for step in steps], limits)


def run_forked(program: Callable[[Runner], object], limits: Limits) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="tfraw-program-") as folder, tempfile.TemporaryFile() as log:
        reading, writing = os.pipe()
        sys.stdout.flush()
        if (pid := os.fork()) == 0:
            _be_child(program, log, folder, writing, limits)
        os.close(writing)
        code, output, reason = watch(pid, reading, lambda: os.fstat(log.fileno()).st_size, limits)
        os.close(reading)
        log.seek(0)
        records = [json.loads(line) for line in log]
    if code == _OWN_FAULT:
        raise RuntimeError(f"the sweep itself failed:\n{output.decode(errors='replace')}")
    steps = [Step(*begun, *ended) for begun, ended in zip(records[::2], [*records[1::2], ()], strict=False)]
    words = [b"".join(groups).decode(errors="replace")[:200] for groups in _LAST_WORDS.findall(output)]
    is_polling = reason in (SPINNING, OVERDUE) and any("with beside(" in step.source for step in steps[-1:])
    if (reason == ASLEEP or is_polling) and _is_meant_to_wait(steps):
        return Outcome(steps, "", "", is_waiting=True)
    if reason:
        return Outcome(steps, "hang" if reason in (ASLEEP, SPINNING, OVERDUE) else "crash", reason)
    kind = {0: "", _GARBAGE: "garbage"}.get(code, "crash")
    return Outcome(steps, kind, words[-1] if words else signal.Signals(-code).name if code < 0 else f"exit {code}")


def _is_meant_to_wait(steps: Sequence[Step]) -> bool:
    concerned = steps if steps[-1].member == "PointerScope" else connected(steps)  # It releases what it does not name.
    return bool(_WAITS.search(steps[-1].member)) or any(_PENDING.search(step.source) for step in concerned)


def _be_child(
    program: Callable[[Runner], object], log: IO[bytes], folder: str, output: int, limits: Limits
) -> NoReturn:
    try:
        os.dup2(output, 1)
        os.dup2(output, 2)
        # AddressSanitizer reserves terabytes, so only the watcher's cap on resident memory can hold there.
        sandbox.enter(folder, 0 if "libasan" in os.environ.get("LD_PRELOAD", "") else limits.memory)
        warnings.simplefilter("ignore")
        gc.disable()  # It runs only where the program says so, or a replay could differ.
        program(Runner(log))
        if len(os.listdir("/proc/self/task")) > 1:  # What the last step began on a thread may fail yet.
            time.sleep(_GRACE_SECONDS)
        _exit(0)
    finally:
        traceback.print_exc()
        _exit(_OWN_FAULT)
