"""A Grappler pass from a Python function."""

from __future__ import annotations

import contextlib
import functools
import itertools
import threading
from collections.abc import Callable, Iterable
from typing import Any

from tfraw._engine.registry import api
from tfraw.helpers import unreached
from tfraw.helpers.attrs import message_type
from tfraw.helpers.blocks import Block
from tfraw.helpers.function_bodies import is_rewritten, rewrite_functions
from tfraw.helpers.graph_defs import is_compiled
from tfraw.mixins import tf_internals
from tfraw.mixins.graph_optimizers import require_valid
from tfraw.pointers.accounting import unscoped

_OPTIMIZER = "TfrawPythonPass"
_COMPILED = "a graph pass cannot rewrite a function that XLA compiles"

# Grappler's registry never forgets, so one optimizer serves all passes, and a config names a pass by its number.
_passes: dict[int, _Pass] = {}
_numbers = itertools.count(1)
_lock = threading.RLock()
_everywhere: tuple[int, ...] = ()  # Those that were given no config, outermost first.


def graph_pass(rewrite: Callable[[Any], Any], config: Any = None) -> _Pass:
    """Run `rewrite(graph)` on each GraphDef that Grappler optimizes in this block, before its own passes.

    `rewrite` changes the graph in place, or returns another. If it raises, the graph fails to run, and the end of the
    block raises that exception. The pass applies on every thread, to each `tf.function`, `Function`, `ScopeSession`
    and loaded model. Given a `ConfigProto` (tfraw's or TensorFlow's), it applies instead to the sessions that the
    block makes from that, for as long as they live.
    """
    if not callable(rewrite):
        raise TypeError(f"graph_pass takes a function of a GraphDef, not a {type(rewrite).__name__}")
    if config is not None and not hasattr(config, "graph_options"):
        raise TypeError(f"config must be a ConfigProto, not a {type(config).__name__}")
    return _Pass(rewrite, config)


class _Pass(Block, contextlib.ContextDecorator):
    def __init__(self, rewrite: Callable[[Any], Any], config: Any) -> None:
        self._rewrite, self._config = rewrite, config
        self._number = next(_numbers)
        self._config_before: bytes | None = None
        self._error: BaseException | None = None

    def _recreate_cm(self) -> _Pass:
        """For each call of a function that it decorates."""
        return _Pass(self._rewrite, self._config)

    def _begin(self) -> None:
        _register()
        self._number = next(_numbers)  # TensorFlow keeps the graphs that it has rewritten under an earlier one.
        _passes[self._number] = self
        if (config := self._config) is None:
            _hook_functions()
            return _set_everywhere(self._number)
        before = config.SerializeAsString() if isinstance(config, api.ConfigProto) else config.SerializeToString()
        self._config_before = before
        config.ParseFromString(_with_passes(before, (self._number,)))

    def applied_to(self, original: Any) -> Any:
        """A new graph. The first error is kept for the end of the block."""
        try:
            if any(map(is_compiled, original.node())):
                raise ValueError(_COMPILED)
            result = self._rewrite(graph := api.GraphDef(original))
            if result is not None and message_type(result) != "tensorflow.GraphDef":
                raise TypeError(f"a graph pass returns a GraphDef or None, not a {type(result).__name__}")
        except BaseException as error:
            if self._is_open and self._error is None:
                self._error = error
            raise
        return graph if result is None or result is graph else api.GraphDef(result)

    def _finish(self) -> None:
        error, self._error = self._error, None
        if error is not None:
            raise error

    def _undo(self) -> None:
        if self._config is None:
            _passes.pop(self._number, None)
            _set_everywhere()
        elif self._config_before is not None:
            self._config.ParseFromString(self._config_before)


@functools.lru_cache(maxsize=16)
def _with_passes(serialized_config: bytes, numbers: tuple[int, ...]) -> bytes:
    config = api.ConfigProto.FromString(serialized_config)
    api.grappler.CustomGraphOptimizerRegistry._add_passes(config, numbers)
    return bytes(config.SerializeAsString())


def _set_everywhere(*added: int) -> None:
    global _everywhere
    with _lock:
        _everywhere = tuple(filter(_passes.__contains__, (*_everywhere, *added)))
        api.grappler.CustomGraphOptimizerRegistry._set_passes(_everywhere)


def _hook_functions() -> None:
    """Each thread has its own options for calls, so they are set in the one place that all eager calls go through."""
    from tensorflow.core.protobuf.config_pb2 import ConfigProto
    from tensorflow.python.eager import context

    call = context.Context.call_function

    def call_with_passes(eager: Any, name: Any, *arguments: Any, **named: Any) -> Any:
        if not (numbers := _everywhere):
            return call(eager, name, *arguments, **named)
        if (function := tf_internals.eager_context_of(eager).FindFunctionDef(name)) and is_compiled(function):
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
            unreached.watch_for_passes(lambda: _rewrite_for(_everywhere) if _everywhere else None)


def _register() -> None:
    registry = api.grappler.CustomGraphOptimizerRegistry
    with _lock, unscoped():
        if _OPTIMIZER not in registry.GetRegisteredOptimizers():
            registry.RegisterOptimizerOrDie(_optimizer_class(), _OPTIMIZER)


def _optimizer_class() -> Any:
    class PythonPass(api.grappler.CustomGraphOptimizer):  # type: ignore[misc]
        def name(self) -> str:
            return _OPTIMIZER

        def UsesFunctionLibrary(self) -> bool:
            return True

        def Init(self, config: Any) -> None:
            parameters = config.parameter_map()
            self._numbers = list(parameters["numbers"].list().i())
            self._config = api.ConfigProto.FromString(parameters["config"].s())

        def Optimize(self, cluster: Any, item: Any, optimized: Any) -> None:
            rewritten = api.grappler.GrapplerItem(item)
            if not is_rewritten(item.id()):
                rewrite = _rewrite_for(self._numbers)
                rewrite_functions(graph := rewrite(item.graph()), rewrite, "_".join(map(str, self._numbers)))
                require_valid(graph, item)
                rewritten.graph(graph)
            rewritten.optimization_options().optimize_function_library(False)  # The outer run does that, if it is to.
            if not api.grappler.RunMetaOptimizer(
                api.grappler.GrapplerItem(rewritten), self._config, None, cluster, optimized
            ).ok():
                optimized.CopyFrom(rewritten.graph())  # TensorFlow too goes on without Grappler's own passes.

    return PythonPass


def _rewrite_for(numbers: Iterable[int]) -> Callable[[Any], Any]:
    """What gives a new graph, by those of these passes whose blocks have not ended by now."""
    steps = [each.applied_to for each in map(_passes.get, numbers) if each] or [api.GraphDef]
    return lambda graph: functools.reduce(lambda result, step: step(result), steps, graph)
