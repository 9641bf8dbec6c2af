"""A Grappler pass from a Python function."""

from __future__ import annotations

import contextlib
import functools
import itertools
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from tfraw._engine.registry import api
from tfraw.helpers import tf_internals
from tfraw.pointers.accounting import unscoped

_OPTIMIZER = "TfrawPythonPass"
_NUMBER = "number"
_COMPILED = "a graph pass cannot rewrite a function that XLA compiles"


@dataclass
class _Pass:
    rewrite: Callable[[Any], Any]
    errors: list[BaseException] | None = field(default_factory=list)  # None once its block has ended.


# Grappler's registry never forgets, so one optimizer serves all passes, and a config names a pass by its number.
_passes: dict[int, _Pass] = {}
_numbers = itertools.count(1)
_lock = threading.RLock()
_everywhere: tuple[int, ...] = ()  # Those that were given no config, outermost first.


@contextlib.contextmanager
def graph_pass(rewrite: Callable[[Any], Any], config: Any = None) -> Iterator[None]:
    """Run `rewrite(graph)` on each GraphDef that Grappler optimizes in this block, after its own passes.

    `rewrite` changes the graph in place, or returns another. If it raises, the graph fails to run, and the end of the
    block raises that exception. The pass applies on every thread, to each `tf.function`, `Function`, `ScopeSession`
    and loaded model. Given a `ConfigProto` (tfraw's or TensorFlow's), it applies instead to the sessions that the
    block makes from that, for as long as they live.
    """
    if not callable(rewrite):
        raise TypeError(f"graph_pass takes a function of a GraphDef, not a {type(rewrite).__name__}")
    _register()
    number = next(_numbers)
    enabled = _passes[number] = _Pass(rewrite)
    try:
        with _in_process(number) if config is None else _in_config(config, number):
            yield
    finally:
        errors, enabled.errors = enabled.errors, None
        if errors:
            raise errors[0]


def _options_for(numbers: tuple[int, ...]) -> Any:
    options = api.RewriterConfig()
    options.set_min_graph_nodes(-1)  # Small graphs are skipped otherwise.
    options.set_meta_optimizer_iterations(api.RewriterConfig.ONE)  # Or it would see its own result.
    for number in numbers:
        optimizer = options.add_custom_optimizers()
        optimizer.set_name(_OPTIMIZER)
        optimizer.mutable_parameter_map()[_NUMBER] = api.AttrValue.from_text(f"i: {number}")
    return options


@functools.lru_cache(maxsize=16)
def _with_passes(serialized_config: bytes, numbers: tuple[int, ...]) -> bytes:
    config = api.ConfigProto.FromString(serialized_config)
    options = config.mutable_graph_options().mutable_rewrite_options()
    if options.disable_meta_optimizer():
        raise ValueError("a graph pass cannot run while disable_meta_optimizer is set")
    options.MergeFrom(_options_for(numbers))
    return bytes(config.SerializeAsString())


@contextlib.contextmanager
def _in_config(config: Any, number: int) -> Iterator[None]:
    if not hasattr(config, "graph_options"):
        raise TypeError(f"config must be a ConfigProto, not a {type(config).__name__}")
    before = config.SerializeAsString() if isinstance(config, api.ConfigProto) else config.SerializeToString()
    try:
        config.ParseFromString(_with_passes(before, (number,)))
        yield
    finally:
        config.ParseFromString(before)


@contextlib.contextmanager
def _in_process(number: int) -> Iterator[None]:
    _hook_functions()
    try:
        _set_everywhere(lambda numbers: (*numbers, number))
        yield
    finally:
        _passes.pop(number)  # First, since without it the number does nothing, whatever interrupts the rest.
        _set_everywhere(lambda numbers: numbers)


def _set_everywhere(change: Callable[[tuple[int, ...]], tuple[int, ...]]) -> None:
    global _everywhere
    with _lock:
        _everywhere = tuple(filter(_passes.__contains__, change(_everywhere)))
        api.grappler.CustomGraphOptimizerRegistry._set_passes(_options_for(_everywhere))


def _hook_functions() -> None:
    """Each thread has its own options for calls, so they are set in the one place that all eager calls go through."""
    from tensorflow.core.protobuf.config_pb2 import ConfigProto
    from tensorflow.python.eager import context

    call = context.Context.call_function

    def call_with_passes(eager: Any, name: Any, *arguments: Any, **named: Any) -> Any:
        if not (numbers := _everywhere) or not any(map(_passes.__contains__, numbers)):
            return call(eager, name, *arguments, **named)
        if _is_compiled_by_name(eager, name):
            raise ValueError(_COMPILED)
        before = eager.function_call_options
        try:
            config = ConfigProto.FromString(_with_passes(before.config_proto_serialized, numbers))
            eager.function_call_options = context.FunctionCallOptions(before.executor_type, config)
            return call(eager, name, *arguments, **named)
        finally:
            eager.function_call_options = before

    with _lock:
        if context.Context.call_function.__module__ != __name__:
            context.Context.call_function = call_with_passes


def _is_compiled_by_name(eager: Any, name: bytes) -> bool:
    return _is_compiled(tf_internals.eager_context_of(eager).FindFunctionDef(name))


def _is_compiled(function_or_node: Any) -> bool:
    attrs = function_or_node.attr() if function_or_node is not None else {}
    return "_XlaMustCompile" in attrs and bool(attrs["_XlaMustCompile"].b())


def _register() -> None:
    registry = api.grappler.CustomGraphOptimizerRegistry
    with _lock, unscoped():
        if _OPTIMIZER not in registry.GetRegisteredOptimizers():
            registry.RegisterOptimizerOrDie(_optimizer_class(), _OPTIMIZER)


def _optimizer_class() -> Any:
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
            enabled = _passes.get(self._number)
            try:
                optimized.CopyFrom(_rewritten(enabled, item.graph()) if enabled else item.graph())
            except BaseException as error:
                if enabled and enabled.errors is not None:
                    enabled.errors.append(error)
                raise

    return PythonPass


def _rewritten(enabled: _Pass, original: Any) -> Any:
    if any(map(_is_compiled, original.node())):
        raise ValueError(_COMPILED)
    graph = api.GraphDef(original)
    result = enabled.rewrite(graph)
    if result is None or isinstance(result, api.GraphDef):
        return graph if result is None else result
    if type(result).__name__ != "GraphDef":
        raise TypeError(f"a graph pass returns a GraphDef or None, not a {type(result).__name__}")
    graph.ParseFromString(result.SerializeToString())
    return graph
