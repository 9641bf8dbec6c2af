"""The cffi path, which does each row's own job in a process of its own.

A module of rows gives its jobs by `ours()`, through nothing but tfraw's public names.
"""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Sequence
from typing import Any

import tfraw
from bench.results import CFFI, TFRAW, Peers
from bench.timing import Job
from bench.workers import Worker, serve

api: Any = tfraw  # Untyped, since its names depend on the build.


def start(variant: str, name: str, arguments: Sequence[str], **variables: str) -> Worker:
    """This Python, on the default engine or on the cffi path."""
    variables |= {"TFRAW_ENGINE": "cffi"} if variant == CFFI else {}
    return Worker(f"{name}-{variant.split()[0]}", [sys.executable, *arguments], **variables)


def in_each(module: str, job: str, peers: Peers) -> dict[str, Job]:
    """One of the module's jobs, here and on the cffi path."""
    return {TFRAW: _ours(module)[job], **peers.job(CFFI, lambda: _worker().job(f"{module}:{job}"))}


@functools.cache
def _ours(module: str) -> dict[str, Job]:
    jobs: dict[str, Job] = importlib.import_module(module).ours()
    return jobs


@functools.cache
def _worker() -> Worker:
    """One for all rows, since importing TensorFlow takes longer than most of them."""
    return start(CFFI, "rows", ["-m", "bench.variants"])


def _job_named(name: str) -> Job:
    module, _, job = name.partition(":")
    return _ours(module)[job]


if __name__ == "__main__":
    serve(_job_named)
