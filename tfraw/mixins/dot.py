"""Draws a graph or a function with Graphviz."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import graphviz

from tfraw._engine.registry import api


class Dot(str):
    """Graphviz text. A notebook shows it as a picture, if Graphviz is installed."""

    __slots__ = ()

    def _repr_svg_(self) -> str | None:
        try:
            return str(graphviz.Source(self).pipe(format="svg", encoding="utf-8"))
        except graphviz.ExecutableNotFound:
            return None


class _Box(NamedTuple):
    key: str  # What inputs call it.
    lines: tuple[str, str]
    inputs: list[str]
    shape: str = "box"


def to_dot(source: Any) -> Dot:
    boxes = list(_boxes(source))
    picture = graphviz.Digraph(node_attr={"fontname": "sans-serif"}, edge_attr={"fontname": "sans-serif"})
    # Numbers, since DOT would read a port into a name with a colon.
    ids = {box.key: f"n{number}" for number, box in enumerate(boxes)}
    for box in boxes:
        picture.node(ids[box.key], _label(*box.lines), shape=box.shape)
    for box in boxes:
        for name in box.inputs:
            producer, output = _split(name.removeprefix("^"), ids)
            if producer not in ids:
                ids[producer] = f"missing{len(ids)}"
                picture.node(ids[producer], _label(producer, "(not in the graph)"), style="dotted")
            style = "dashed" if name.startswith("^") else None
            picture.edge(ids[producer], ids[box.key], _label(output) if output else None, style=style)
    return Dot(picture.source)


def _boxes(source: Any) -> Iterator[_Box]:
    if isinstance(source, api.Graph):
        graph, source = source, api.GraphDef()
        graph.ToGraphDef(source)
    is_function = isinstance(source, api.FunctionDef)
    for node in source.node_def() if is_function else source.node():
        yield _Box(node.name(), (node.name(), node.op()), list(node.input()))
    if is_function:
        results = dict(source.ret().items())
        for arg in source.signature().input_arg():
            yield _Box(arg.name(), (arg.name(), "input"), [], "ellipse")
        for name in (arg.name() for arg in source.signature().output_arg()):
            yield _Box(f"^output {name}", (name, "output"), [results[name]] if name in results else [], "ellipse")
        for name, node in sorted(source.control_ret().items()):
            yield _Box(f"^control {name}", (name, "control output"), [f"^{node}"], "ellipse")


def _split(name: str, known: dict[str, str]) -> tuple[str, str]:
    """The node, and which of its outputs if not the first. A graph writes "node:1", and a function "node:arg:1"."""
    node, output = name, ""
    while node not in known and ":" in node:
        node, _, part = node.rpartition(":")
        output = f"{part}:{output}"
    return node, output.removesuffix(":").removesuffix(":0") if output != "0:" else ""


def _label(*lines: str) -> str:
    """Text that Graphviz shows as it is: no escapes, entities or HTML."""
    printable = ("".join(c if c.isprintable() else repr(c)[1:-1] for c in line) for line in lines)
    label: str = graphviz.nohtml("\\n".join(graphviz.escape(line.replace("&", "&amp;")) for line in printable))
    return label
