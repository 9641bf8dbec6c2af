"""Leaves out the passes of Grappler that would not change a model's graph. They take a third of its time."""

from __future__ import annotations

import functools
from typing import Any

from tfraw._engine.registry import api
from tfraw.helpers import graph_defs


def without_idle_passes(options: Any, meta_graph: Any) -> Any:
    """SessionOptions for this graph. A pass that the user has set stays as it is."""
    if options.target():  # That machine may have other devices.
        return options
    options, graph = api.SessionOptions(options), meta_graph.graph_def()
    rewrites = options.config().mutable_graph_options().mutable_rewrite_options()
    ops = {node.op() for nodes in (graph.node(), *(f.node_def() for f in graph.library().function())) for node in nodes}
    if not any(op.removeprefix("Stateless") in graph_defs.CONTROL_FLOW for op in ops):
        rewrites.set_disable_tfg_optimizer(True)  # It moves nodes into branches.
    if _has_only_cpus() and not rewrites.cpu_layout_conversion():
        rewrites.set_layout_optimizer(rewrites.layout_optimizer() or api.RewriterConfig.OFF)
        if ops.isdisjoint(("AddN", "AccumulateNV2", "Assign")):  # On a CPU it rewrites no others.
            rewrites.set_memory_optimization(rewrites.memory_optimization() or api.RewriterConfig.NO_MEM_OPT)
    return options


@functools.cache
def _has_only_cpus() -> bool:
    devices: list[str] = []
    return api.DeviceFactory.ListAllPhysicalDevices(devices).ok() and all("CPU:" in name for name in devices)
