"""Starts a sweep with poisoned memory and few threads. Each of its workers then enters the sandbox."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys

from sweep import sandbox

# Freed memory is overwritten, so that a dangling pointer shows. glibc's per-thread cache would skip that.
POISONED_HEAP = {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}

_ISOLATE = ["unshare", "--map-root-user", "--net"]
_ENVIRONMENT = POISONED_HEAP | {
    "MALLOC_ARENA_MAX": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONFAULTHANDLER": "",
    "PYTHONHASHSEED": "0",
    "TF_CPP_MIN_LOG_LEVEL": "2",
    "TF_NUM_INTEROP_THREADS": "2",
    "TF_NUM_INTRAOP_THREADS": "2",
}


def run_confined(module: str) -> int:
    """Runs this command again, with `--confined`, and in namespaces of its own where the system allows that."""
    if problem := sandbox.problem():
        sys.exit(f"error: {problem}")
    can_isolate = shutil.which("unshare") and subprocess.run([*_ISOLATE, "true"], capture_output=True).returncode == 0
    command = [*(_ISOLATE if can_isolate else []), sys.executable, "-m", module, "--confined", *sys.argv[1:]]
    return subprocess.run(command, env=os.environ | _ENVIRONMENT, stdin=subprocess.DEVNULL).returncode
