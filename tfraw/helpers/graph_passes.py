"""A Grappler pass from a Python function."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from tfraw._engine.registry import api
from tfraw.pointers.accounting import unscoped
from tfraw_ffi import failures

_OPTIMIZER = "TfrawPythonPass"
_NUMBER = "number"


@dataclass
class _Pass:
    rewrite: Callable[[Any], Any]
    errors: list[BaseException] = field(default_factory=list)


# Grappler's registry never forgets, so one optimizer serves all passes, and a config names a pass by its number.
_enabled: dict[int, _Pass] = {}
_numbers = itertools.count(1)


@contextlib.contextmanager
def graph_pass(rewrite: Callable[[Any], Any], config: Any = None) -> Iterator[None]:
    """Run `rewrite(graph)` on each GraphDef that Grappler optimizes in this block, after its own passes.

    `rewrite` changes the graph in place, or returns another. If it raises, the graph stays as it was, and the end of
    the block raises that exception. The pass applies to this thread's `tf.function` calls; or, given a `ConfigProto`
    (tfraw's or TensorFlow's), to the sessions that are made from it.
    """
    if not callable(rewrite):
        raise TypeError(f"graph_pass takes a function of a GraphDef, not a {type(rewrite).__name__}")
    _register()
    number = next(_numbers)
    enabled = _enabled[number] = _Pass(rewrite)
    try:
        with _in_functions(number) if config is None else _in_config(config, number):
            yield
    finally:
        del _enabled[number]
        for other in enabled.errors[1:]:
            failures.report_unraisable(other)
        if enabled.errors:
            raise enabled.errors[0]


def _with_pass(serialized_config: bytes, number: int) -> bytes:
    config = api.ConfigProto()
    config.ParseFromString(serialized_config)
    options = config.mutable_graph_options().mutable_rewrite_options()
    if options.disable_meta_optimizer():
        raise ValueError("a graph pass cannot run while disable_meta_optimizer is set")
    options.set_min_graph_nodes(-1)  # Small graphs are skipped otherwise.
    options.set_meta_optimizer_iterations(api.RewriterConfig.ONE)  # Or it would see its own result.
    optimizer = options.add_custom_optimizers()
    optimizer.set_name(_OPTIMIZER)
    optimizer.mutable_parameter_map().setdefault(_NUMBER).set_i(number)
    return bytes(config.SerializeAsString())


@contextlib.contextmanager
def _in_config(config: Any, number: int) -> Iterator[None]:
    if not hasattr(config, "graph_options"):
        raise TypeError(f"config must be a ConfigProto, not a {type(config).__name__}")
    before = config.SerializeAsString() if isinstance(config, api.ConfigProto) else config.SerializeToString()
    config.ParseFromString(_with_pass(before, number))
    try:
        yield
    finally:
        config.ParseFromString(before)


@contextlib.contextmanager
def _in_functions(number: int) -> Iterator[None]:
    from tensorflow.core.protobuf.config_pb2 import ConfigProto
    from tensorflow.python.eager import context

    eager = context.context()
    before = eager.function_call_options
    config = ConfigProto.FromString(_with_pass(before.config_proto_serialized, number))
    eager.function_call_options = context.FunctionCallOptions(before.executor_type, config)
    try:
        yield
    finally:
        eager.function_call_options = before


@functools.cache
@unscoped()
def _register() -> None:
    class PythonPass(api.grappler.CustomGraphOptimizer):  # type: ignore[misc]
        _number = 0

        def name(self) -> str:
            return _OPTIMIZER

        def UsesFunctionLibrary(self) -> bool:
            return True

        def Init(self, config: Any) -> None:
            if config is not None:
                self._number = config.parameter_map()[_NUMBER].i()

        def Optimize(self, cluster: Any, item: Any, optimized: Any) -> None:
            enabled = _enabled.get(self._number)
            try:
                optimized.CopyFrom(_rewritten(enabled, item.graph()) if enabled else item.graph())
            except BaseException as error:
                if enabled is None:
                    raise
                enabled.errors.append(error)
                optimized.CopyFrom(item.graph())

    api.grappler.CustomGraphOptimizerRegistry.RegisterOptimizerOrDie(PythonPass, _OPTIMIZER)


def _rewritten(enabled: _Pass, original: Any) -> Any:
    graph = api.GraphDef(original)
    result = enabled.rewrite(graph)
    if result is None or isinstance(result, api.GraphDef):
        return graph if result is None else result
    if type(result).__name__ != "GraphDef":
        raise TypeError(f"a graph pass returns a GraphDef or None, not a {type(result).__name__}")
    graph.ParseFromString(result.SerializeToString())
    return graph
