"""Starts the process that makes an add-on, and waits for it."""

from __future__ import annotations

import json
import subprocess
import sys

from tfraw_codegen.addons.records import Addon, AddonRequest, open_addon
from tfraw_ffi.errors import BuildError
from tfraw_ffi.locate import Build

_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from tfraw_codegen.addons.worker import main; main()"


class CompileError(BuildError):
    """More headers before the source might cure it."""


def make_in_worker(request: AddonRequest, base: Build) -> Addon:
    job = json.dumps({"request": request, "base": str(base.path), "origin": base.origin})
    command = [sys.executable, "-c", _PROGRAM, *filter(None, map(str, sys.path))]
    # A terminal gets the live display. Anything else, such as a notebook, gets lines through `sys.stderr`.
    progress = None if sys.stderr is None or sys.stderr.isatty() else subprocess.PIPE
    print(f"tfraw: compiling {request.title}", file=sys.stderr, flush=True)
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=progress, text=True, errors="replace") as worker:
        assert worker.stdin and worker.stdout
        try:
            with worker.stdin:
                worker.stdin.write(job)
            for line in worker.stderr or ():
                print(line, end="", file=sys.stderr, flush=True)
            reply = worker.stdout.read()
        except BaseException:
            worker.terminate()
            raise
    if reply:
        failure = json.loads(reply)
        raise (CompileError if failure["more_headers_may_help"] else BuildError)(failure["message"])
    if worker.returncode:
        raise BuildError(f"The process that makes {request.title} ended with the status {worker.returncode}.")
    return open_addon(request.home(base))
