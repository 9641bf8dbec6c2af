"""TensorFlow's profiler: time by op, and the files that Perfetto and TensorBoard read."""

from __future__ import annotations

import json
import os
import socket
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfraw._engine.registry import api
from tfraw.helpers import traces
from tfraw.helpers.blocks import Block
from tfraw.pointers.accounting import unscoped

_EVERY_OP = 3  # Below this level, TensorFlow leaves out the ops that it expects to be cheap.
_PICOSECOND = 1e-12


@dataclass
class Usage:
    calls: int = 0
    seconds: float = 0.0  # Without the ops that ran inside it, as a loop's body does.


class Profile(Block):
    """Records every op of the process while its `with` block runs. Only one can record at a time."""

    @unscoped()
    def __init__(self, options: Any = None) -> None:
        self._options = api.ProfilerSession.DefaultOptions() if options is None else api.ProfileOptions(options)
        if options is None:
            self._options.set_host_tracer_level(_EVERY_OP)
        self._session: Any = None
        self._xspace: Any = None

    @unscoped()
    def _begin(self) -> None:
        self._session, self._xspace = api.ProfilerSession.Create(self._options), None
        self._session.Status().check()

    @unscoped()
    def _finish(self) -> None:
        xspace = api.profiler.XSpace()
        self._session.CollectData(xspace).check()
        self._xspace = xspace

    def _undo(self) -> None:
        if self._session is not None:
            self._session.close()  # A traceback may keep the wrapper.
        self._session = None

    @property
    def xspace(self) -> Any:
        """All that was recorded, as TensorFlow's XSpace message."""
        if self._xspace is None:
            raise ValueError("a profile has its data once its `with` block has ended")
        return self._xspace

    def usage(self, by_node: bool = False) -> dict[str, Usage]:
        """By the type of op, or by the node's name and type, with the slowest first."""
        found: dict[str, Usage] = {}
        for run in traces.op_runs(self.xspace):
            usage = found.setdefault(f"{run.node}:{run.op}" if by_node else run.op, Usage())
            usage.calls += 1
            usage.seconds += run.own_time * _PICOSECOND
        return dict(sorted(found.items(), key=lambda row: (-row[1].seconds, row[0])))

    def table(self, top: int | None = None, by_node: bool = False) -> str:
        """The usage as text, of all ops or of the `top` slowest."""
        rows = list(self.usage(by_node).items())
        total = sum(usage.seconds for _, usage in rows) or 1
        width = max((len(op) for op, _ in rows[:top]), default=2)
        lines = [f"{'op':<{width}}    calls    total ms     mean µs   share"]
        lines += [
            f"{op:<{width}}  {usage.calls:7}  {usage.seconds * 1e3:10.3f}  {usage.seconds / usage.calls * 1e6:10.1f}  "
            f"{usage.seconds / total:6.1%}"
            for op, usage in rows[:top]
        ]
        return "\n".join(lines)

    def write_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes the JSON that Perfetto and chrome://tracing open."""
        trace = {"displayTimeUnit": "ns", "traceEvents": list(traces.chrome_events(self.xspace))}
        Path(path).write_text(json.dumps(trace), "utf-8")

    def write_xspace(self, logdir: str | os.PathLike[str]) -> Path:
        """Writes the XSpace where `tensorboard --logdir` looks for a new run, and gives the file."""
        data, name = self.xspace.SerializeAsString(), time.strftime("%Y_%m_%d_%H_%M_%S")
        runs = Path(logdir, "plugins", "profile")
        earlier = len(list(runs.glob(f"{name}*")))
        run = runs / (f"{name}_{earlier}" if earlier else name)
        run.mkdir(parents=True)
        file = run / f"{socket.gethostname()}.xplane.pb"
        file.write_bytes(data)
        return file


def profile(options: Any = None) -> Profile:
    """TensorFlow's profiler, for a `with` block. `options` is a ProfileOptions; by default it records every op."""
    return Profile(options)
