"""A call from Java, against a hand-written downcall of the same C function. Without a JDK there are no rows."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator

from bench.peers.compiling import CACHE, SOURCES
from bench.results import TFRAW, Row, at_most
from bench.timing import Effort, short_rounds
from bench.workers import Worker
from tfraw_codegen.bind.java import jar
from tfraw_codegen.bind.manifest import read_manifest
from tfraw_codegen.bind.output import staged
from tfraw_codegen.errors import UserError
from tfraw_ffi.locate import find_build

BY_HAND = "a hand-written downcall"
_CALLS = {
    "number": "Java: `tensor.dim_size(i)`",
    "foreign": "Java: the same, on a tensor that another thread made",
    "string": 'Java: `library.Contains("x")`',
}
_WARM_UP = 5_000_000  # Calls, for the JIT.


def rows(effort: Effort) -> Iterator[Row]:
    try:
        java = jar.find_javac().with_name("java")
    except UserError as error:
        print(f"bench: skipping Java: {error}", file=sys.stderr)
        return
    began, manifest = time.perf_counter(), read_manifest(find_build().home)
    with staged(CACHE / "java", "java") as folder:
        jar.generate(manifest, folder)
    yield Row("`tfraw bind java`", {TFRAW: [time.perf_counter() - began]})

    options = ["--enable-native-access=ALL-UNNAMED", f"-Dtfraw.library={manifest.library}"]
    options += ["-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch"]  # A growing heap's page faults would swamp the calls.
    worker = Worker("java", [str(java), *options, "-cp", str(CACHE / "java" / jar.JAR), str(SOURCES / "Calls.java")])
    jobs = {call: {TFRAW: worker.job(call), BY_HAND: worker.job(f"{call} by hand")} for call in _CALLS}
    for job in (job for pair in jobs.values() for job in pair.values()):
        job(_WARM_UP)
    for call, work in _CALLS.items():
        yield Row(work, short_rounds(jobs[call], effort), at_most(BY_HAND, 2))
    worker.close()
