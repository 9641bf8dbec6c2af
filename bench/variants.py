"""Other forms of tfraw, which do each row's own job in processes of their own: the cffi path, and the last release.

A module of rows gives its jobs by `ours()`, through nothing but tfraw's public names.
"""

from __future__ import annotations

import functools
import importlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any

import tfraw
from bench.peers.compiling import CACHE
from bench.results import CFFI, RELEASE, TFRAW, Peers
from bench.timing import Job, Missing
from bench.workers import ROOT, Worker, serve

RELEASE_COMMIT = "9d12785"
VARIANTS = (CFFI, RELEASE)
api: Any = tfraw  # Untyped, since its names depend on the build.


def start(variant: str, name: str, arguments: Sequence[str], **variables: str) -> Worker:
    """This Python with that form of tfraw."""
    if variant == RELEASE:
        return Worker(f"{name}-release", [sys.executable, *arguments], CACHE / "release", **_release(), **variables)
    variables |= {"TFRAW_ENGINE": "cffi"} if variant == CFFI else {}
    return Worker(f"{name}-{variant.split()[0]}", [sys.executable, *arguments], **variables)


def in_each(module: str, job: str, peers: Peers) -> dict[str, Job]:
    """One of the module's jobs, here and in each variant."""
    return {TFRAW: _ours(module)[job], **each(lambda variant: _worker(variant).job(f"{module}:{job}"), peers)}


def in_each_engine(module: str, job: str, peers: Peers) -> dict[str, Job]:
    """The same for a job that the release cannot do."""
    return {TFRAW: _ours(module)[job], **peers.job(CFFI, lambda: _worker(CFFI).job(f"{module}:{job}"))}


def each(make: Callable[[str], Job], peers: Peers) -> dict[str, Job]:
    return {
        name: job for variant in VARIANTS for name, job in peers.job(variant, functools.partial(make, variant)).items()
    }


@functools.cache
def _ours(module: str) -> dict[str, Job]:
    jobs: dict[str, Job] = importlib.import_module(module).ours()
    return jobs


@functools.cache
def _worker(variant: str) -> Worker:
    """One for all rows, since importing TensorFlow takes longer than most of them."""
    return start(variant, "rows", ["-m", "bench.variants"])


def _job_named(name: str) -> Job:
    module, _, job = name.partition(":")
    return _ours(module)[job]


@functools.cache
def _release() -> dict[str, str]:
    """Takes it from git, gives it this benchmark, and builds it. Returns the variables that select it."""
    folder, build = CACHE / "release", CACHE / "release-build"
    variables = {"PYTHONPATH": ":".join(str(folder / name) for name in (".", "codegen", "ffi", "shim"))}
    folder.mkdir(parents=True, exist_ok=True)
    try:
        archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE_COMMIT], capture_output=True, check=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        shutil.copytree(ROOT / "bench", folder / "bench", dirs_exist_ok=True)
        if not (build / "build.json").exists():
            command = [sys.executable, "-m", "tfraw", "build", "--out", str(build)]
            subprocess.run(command, cwd=folder, env=os.environ | variables, stdout=sys.stderr, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise Missing(f"the release cannot be taken from git and built: {error}") from None
    return variables | {"TFRAW_BUILD": str(build)}


if __name__ == "__main__":
    serve(_job_named)
