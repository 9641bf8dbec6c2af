"""One call of each kind, beside hand-written bindings of the same members."""

from __future__ import annotations

import functools
import importlib.util
import statistics
import sys
from collections.abc import Iterator

from bench.peers import members
from bench.peers.compiling import binding
from bench.results import CPP, TFRAW, Peers, Row, at_most
from bench.timing import Effort, Job, Missing, Samples, short_rounds
from bench.variants import api, in_each
from bench.workers import Worker, plain_cpp


def rows(effort: Effort) -> Iterator[Row]:
    peers = Peers()
    measured: list[dict[str, Samples]] = []
    for call in members.CALLS:
        jobs = in_each(__name__, call, peers)
        for peer in ("pybind11", "nanobind", "cppyy", CPP):
            jobs |= peers.job(peer, functools.partial(_peer_job, peer, call))
        measured.append(short_rounds(jobs, effort))
        yield Row(f"One call: {call}", measured[-1], None, dict(peers.missing))
    means = {
        name: [statistics.geometric_mean(times) for times in zip(*(row[name] for row in measured), strict=True)]
        for name in measured[-1]
    }
    yield Row("One call: geometric mean", means, at_most("nanobind", 1.18), peers.missing)
    beside_cppyy = {name: means[name] for name in (TFRAW, "cppyy") if name in means}
    yield Row("One call: the same mean", beside_cppyy, at_most("cppyy", 1))


def ours() -> dict[str, Job]:
    node = api.NodeDef()
    node.add_input("x")
    objects = {
        "params": api.OpKernelContext.Params(),
        "shape": api.TensorShape([2, 3]),
        "other": api.TensorShape([2, 3]),
        "library": api.FunctionLibraryDefinition(api.OpRegistry.Global(), api.FunctionDefLibrary()),
        "tensor": api.Tensor(api.DT_FLOAT, [2, 3]),
        "node": node,
    }
    return members.jobs(members.TFRAW_CALLS, objects)


def _peer_job(peer: str, call: str) -> Job:
    if peer == CPP:
        return plain_cpp().job(call)
    return _cppyy().job(call) if peer == "cppyy" else members.peer_jobs(binding(peer))[call]


@functools.cache
def _cppyy() -> Worker:
    if importlib.util.find_spec("cppyy") is None:
        raise Missing("cppyy is not installed")
    return Worker("cppyy", [sys.executable, "-m", "bench.peers.with_cppyy"])
