"""Graphs, their ops, and the outputs of those."""

from __future__ import annotations

import enum
import functools
from collections.abc import Iterator
from typing import Any

from tfraw._engine.generated import Generated
from tfraw.mixins import graph_edits
from tfraw.mixins.printing import Printed, graph_summary, node_summary, slot_summary
from tfraw.pointers import Pointer


class Drawable(Generated):
    __slots__ = ()

    def to_dot(self) -> str:
        """Graphviz text, which a notebook shows as a picture if Graphviz is installed."""
        from tfraw.mixins.dot import to_dot

        return to_dot(self)


class Graph(Drawable, Printed):
    __slots__ = ()

    @classmethod
    def _complete(cls) -> None:
        graph_edits.report_edits_of(cls)

    def _summary(self) -> str:
        return f"of {graph_summary(self)}"


class Node(Printed):
    __slots__ = ()

    def _summary(self) -> str:
        return node_summary(self)

    @classmethod
    def _complete(cls: Any) -> None:
        graph_edits.report_edits_of(cls)
        attrs = cls.attrs

        @functools.wraps(attrs, updated=())
        def holding_the_def(self: Any) -> Any:
            """The result points into the NodeDef, which can be freed while the node lives on."""
            found = attrs(self)
            found._tf_ref.hold(self._current_def()._tf_ref)
            return found

        cls.attrs = holding_the_def


class Symbolic(Printed):
    """It stands for values that only a run gives."""

    __slots__ = ()

    def __bool__(self) -> bool:
        if Pointer.isNull(self):
            return False
        raise TypeError(f"a {type(self).__name__} is neither true nor false: run it in a session, or use isNull()")


class Op(Symbolic):
    """An op unpacks into its outputs: `values, indices = ops.TopK(scope, x, 3)`."""

    __slots__ = ()

    def _summary(self: Any) -> str | None:
        if hasattr(self, "operation"):
            node = self.operation().node()
            # Its class has the name of its op already.
            return node_summary(node, with_op=node is not None and node.type_string() != type(self).__name__)
        if type(self).__name__ != "Attrs":
            return None
        fields = [name for name in vars(self._generated_class) if name.endswith("_") and not name.startswith("_")]
        return ", ".join(f"{name[:-1]}={_shown(getattr(self, name)())}" for name in fields)

    def __eq__(self, other: object) -> bool:
        return NotImplemented if isinstance(other, Output) else Pointer.__eq__(self, other)

    __hash__ = Pointer.__hash__

    def __iter__(self: Any) -> Iterator[Any]:
        if not hasattr(self, "operation"):  # The namespace also holds each op's Attrs.
            return Pointer.__iter__(self)
        operation = self.operation()
        return map(operation.output, range(operation.num_outputs()))


def _shown(value: object) -> str:
    return value.name if isinstance(value, enum.Enum) else repr(value)


class Output(Symbolic):
    __slots__ = ()

    def _summary(self: Any) -> str:
        return slot_summary(self.node(), self.index())

    def __hash__(self: Any) -> int:
        return int(self.hash())
