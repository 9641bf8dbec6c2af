"""What ScopeSession and load_saved_model share: prepared runs with arrays in and out, which Ctrl-C can leave."""

from __future__ import annotations

import array
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from numpy.typing import NDArray

from tfraw._engine.registry import api
from tfraw._tensors import GIVES_ARRAYS, Caller

Finish = Callable[[list[NDArray[Any]], Any], Any]


class Run(Caller):
    """One choice of feeds, fetches and targets, all by name. `feeds` gives each name with its DataType."""

    def __init__(
        self,
        session: Any,
        feeds: Sequence[tuple[str, int]],
        fetches: Iterable[str],
        targets: Iterable[str] = (),
        run_options: Any = None,
        optimizes: bool = True,
    ) -> None:
        options = api.CallableOptions()
        if run_options is not None:
            options.mutable_run_options().CopyFrom(run_options)
        options.mutable_feed().extend([name for name, _ in feeds])
        options.mutable_fetch().extend(list(fetches))
        options.mutable_target().extend(list(targets))
        self._plan = api.RunPlan(session, options, optimizes)
        self._feeds = feeds
        self._tensor, self._tensors = api.Tensor, api.TensorVector
        types = array.array("i", [dtype for _, dtype in feeds]).tobytes()
        member, pending = api.RunPlan._exchange, api.PendingRun._tf_kind
        self._connect(member, self._plan, bytes(len(feeds)), GIVES_ARRAYS, types, pending)

    def arrays_for(self, values: Collection[Any], finish: Finish | None = None) -> Any:
        """The list of results, or what `finish` makes of that and of the PendingRun, if there was one.

        Callers return this as it is. Python raises KeyboardInterrupt after calls, and it could then drop a taken item.
        """
        pending = None
        try:
            pending = arrays = self._exchange(values)
            if type(arrays) is list:
                pending = None
            else:
                fetched = self._tensors()
                if pending is NotImplemented:
                    pending = self._plan.run(self.tensors_for(values), fetched)
                while pending is not None and not pending.wait(fetched):  # Python handles signals between the waits.
                    pass
                arrays = [tensor.numpy() for tensor in fetched]
            return arrays if finish is None else finish(arrays, pending)
        except BaseException:
            if isinstance(pending, api.PendingRun):
                pending.abandon()
            raise

    def fetched_tensors(self) -> list[Any]:
        """For a run with no feeds whose results, such as handles, have no arrays."""
        pending = self._plan.run(self._tensors(), fetched := self._tensors())
        while pending is not None and not pending.wait(fetched):
            pass
        return list(fetched)

    def tensors_for(self, values: Iterable[Any]) -> Any:
        feeds = self._tensors()
        for value, (name, dtype) in zip(values, self._feeds, strict=True):
            try:
                feeds.push_back(value if isinstance(value, self._tensor) else self._tensor.from_value(value, dtype))
            except (TypeError, ValueError, OverflowError) as error:
                raise type(error)(f"cannot feed {name!r}: {error}") from None
        return feeds


def session_options(options: Any) -> Any:
    """New SessionOptions from others, from a ConfigProto, or from None."""
    made = api.SessionOptions(options) if isinstance(options, api.SessionOptions) else api.SessionOptions()
    if options is not None and not isinstance(options, api.SessionOptions):
        made.config(options)
    # Newer releases drop a session's graph after its first run. It is needed for new ops and for replaced kernels.
    experimental = made.config().mutable_experimental()
    if hasattr(experimental, "set_disable_optimize_for_static_graph"):
        experimental.set_disable_optimize_for_static_graph(True)
    return made
