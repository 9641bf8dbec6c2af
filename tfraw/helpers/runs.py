"""What ScopeSession and load_saved_model share: prepared runs with arrays in and out, which Ctrl-C can leave."""

from __future__ import annotations

import array
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from numpy.typing import NDArray

from tfraw._engine.registry import api
from tfraw_ffi import _native, drivers


class Run(_native.Caller):
    """One choice of feeds, fetches and targets, all by name. `feeds` gives each name with its DataType."""

    def __init__(
        self, session: Any, feeds: Sequence[tuple[str, int]], fetches: Iterable[str], targets: Iterable[str] = ()
    ) -> None:
        options = api.CallableOptions()
        for name, _ in feeds:
            options.add_feed(name)
        for name in fetches:
            options.add_fetch(name)
        for name in targets:
            options.add_target(name)
        self._plan = api.RunPlan(session, options)
        self._feeds = feeds
        self._tensor, self._tensors = api.Tensor, api.TensorVector
        if drivers.is_accelerated():
            types = array.array("i", [dtype for _, dtype in feeds]).tobytes()
            member, pending = api.RunPlan._exchange, api.PendingRun._tf_kind
            self._connect(member, self._plan, bytes(len(feeds)), _native.GIVES_ARRAYS, types, pending)

    def arrays_for(self, values: Collection[Any]) -> list[NDArray[Any]]:
        outcome = self._exchange(values)
        if type(outcome) is list:
            return outcome
        fetched = self._tensors()
        pending = self._plan.run(self.tensors_for(values), fetched) if outcome is NotImplemented else outcome
        while pending is not None and not pending.wait(fetched):  # Python handles signals between the waits.
            pass
        return [tensor.numpy() for tensor in fetched]

    def tensors_for(self, values: Iterable[Any]) -> Any:
        feeds = self._tensors()
        for value, (name, dtype) in zip(values, self._feeds, strict=True):
            try:
                # A copy, since a variable or a queue may keep it.
                feeds.push_back(value if isinstance(value, self._tensor) else self._tensor.from_value(value, dtype))
            except (TypeError, ValueError, OverflowError) as error:
                raise type(error)(f"cannot feed {name!r}: {error}") from None
        return feeds


def session_options(options: Any) -> Any:
    """SessionOptions from itself, from a ConfigProto, or from None."""
    if isinstance(options, api.SessionOptions):
        return options
    made = api.SessionOptions()
    return made if options is None else made.config(options)
