"""A TensorFlow function, called without TensorFlow's Python."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from tfraw._engine.registry import api
from tfraw._tensors import GIVES_TENSOR
from tfraw.helpers import libraries, tapes
from tfraw.helpers.runner import Runner, Signature
from tfraw.mixins import live, tf_internals
from tfraw.pointers.accounting import unscoped


class Function(Runner):
    """Calls a concrete function, or a FunctionDef. Inputs and outputs are as for Kernel.

    A concrete function works on its live variables, and its arguments and results are nested as its own are. For a
    FunctionDef, `library` has the functions that it calls. Any number of threads may call one Function.
    """

    __slots__ = (
        "_build",
        "_concrete",
        "_no_tape",
        "_parameters",
        "_seeding",
        "_successor",
        "_takes_flat",
        "definition",
        "library",
    )

    @unscoped()
    def __init__(self, function: Any, /, library: Any = None) -> None:
        concrete = self._concrete = libraries.as_concrete(function)  # It keeps what the function captured.
        self.library = libraries.new_library(library)
        self.definition = libraries.add_function(self.library, function if concrete is None else concrete)
        signature, node = self.definition.signature(), api.NodeDef()
        node.set_op(signature.name())
        node.set_name(signature.name())
        self._build: Any = None
        self._parameters: Any = None
        self._no_tape: Any = None
        self._seeding: Any = None  # With what to start again from when the seed is set.
        self._successor: Any = None
        self._takes_flat = True
        if concrete is None:
            runner = api.KernelRunner(*libraries.kept_apart(signature, node, self.library), [], None)
            self._start(runner, Signature.of(signature, node))
            return

        from tfraw.helpers import structures

        is_late = bool(concrete.graph.deferred_external_captures)  # Then each call has to ask for them.
        captured = [] if is_late else [_captured(value) for value in concrete.captured_inputs]
        node.mutable_attr().setdefault("_config").set_s(tf_internals.function_config())
        runner = api.KernelRunner(node, self.library, captured, live.eager_context().local_device_mgr())
        if any(libraries.has_seed(each) for member in self.library.function() for each in member.node_def()):
            self._seeding = (tf_internals.seeding(), function)
        self._start(runner, Signature.of(signature, node, len(captured)))
        own_inputs = self._signature.inputs[: signature.input_arg_size() - len(concrete.captured_inputs)]
        self._parameters = structures.Parameters(concrete, [arg.name for arg in own_inputs], function)
        build = structures.builder(concrete.structured_outputs)
        self._build = None if build is next and self._signature.gives == GIVES_TENSOR else build
        if self._signature.gives_floats and concrete.captured_inputs:
            self._no_tape = tapes.none_records()
        self._takes_flat = self._parameters.are_flat and not is_late

    _run = Runner.__call__

    def __call__(self, /, *inputs: Any, **named: Any) -> Any:
        if self._seeding and self._seeding[0] is not (seeding := tf_internals.seeding()):
            return self._started_again(seeding)(*inputs, **named)
        if self._no_tape is not None and not self._no_tape():
            tapes.require_all_unwatched(self._concrete.captured_inputs, self._concrete.variables)
        if self._takes_flat and not named and len(inputs) == len(self._signature.inputs):
            outputs = self._run(*inputs)
        else:
            outputs = self._run_structured(inputs, named)
        if self._build is None:
            return outputs
        return self._build(iter(outputs if type(outputs) is tuple else (outputs,)))

    def _started_again(self, seeding: object) -> Any:
        """A runner cannot reset its random ops, so a new Function takes over."""
        if problem := self._runner._unusable():
            raise problem
        if self._successor is None or self._successor._seeding[0] is not seeding:
            self._successor = Function(self._seeding[1], self.library)
        return self._successor

    def _run_structured(self, inputs: Sequence[Any], named: Mapping[str, Any]) -> Any:
        if self._parameters is None:
            rest = [arg.name for arg in self._signature.inputs[len(inputs) :]]
            if named and named.keys() != set(rest):
                raise self._refusal(f"takes the further inputs {rest}, not {list(named)}")
            return self._run(*inputs, *(named[name] for name in rest if named))
        flat = self._parameters.flatten(inputs, named)
        if self._concrete.graph.deferred_external_captures:
            flat += map(_captured, self._concrete.captured_inputs)
        return self._run(*flat)


def _captured(value: Any) -> Any:
    return live.from_tf(value.handle if live.is_variable(value) else value)
