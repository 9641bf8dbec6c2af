"""Keeps a checkpoint's object graph in step with its names.

`tf.train.Checkpoint` does not restore by name. It walks a graph of objects, stored beside the tensors, whose attributes
name them. After a renaming the old graph would leave variables silently as they were. But each name spells the path to
its object, so the graph can be mended:

    model/dense/kernel/.ATTRIBUTES/VARIABLE_VALUE
    model/dense/kernel/.OPTIMIZER_SLOT/optimizer/momentum/.ATTRIBUTES/VARIABLE_VALUE
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from tfraw._engine.registry import api
from tfraw.mixins.dtypes import STRING

KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"
_ATTRIBUTE, _SLOT = "/.ATTRIBUTES/", "/.OPTIMIZER_SLOT/"
# The attributes that TensorFlow's own objects store as several tensors, or under a longer name.
_KNOWN_GROUPS = {"table-keys": "table", "table-values": "table", "ITERATOR_STATE": "ITERATOR"}


def parsed(tensor: Any) -> bytes:
    """The tensor's bytes, once they have proved to be a graph."""
    if tensor.dtype() != STRING or tensor.dims():
        raise TypeError("it must be one string, the serialised TrackableObjectGraph")
    api.TrackableObjectGraph.FromString(data := tensor.item())
    return bytes(data)


def fitted(stored: bytes | None, names: Collection[str]) -> bytes | None:
    """The graph for a checkpoint of these names: the stored one if that fits, and None if it needs none."""
    graph = api.TrackableObjectGraph.FromString(stored or b"")
    unclaimed = {name for name in names if _ATTRIBUTE in name}
    by_object: dict[str, list[str]] = {}
    for name in unclaimed:
        by_object.setdefault(name.rpartition(_ATTRIBUTE)[0], []).append(name)
    lost: list[tuple[int, str, str]] = []  # The attributes whose tensors are gone: node, name and key.
    for number, node in enumerate(graph.nodes()):
        for key, attribute in [(each.checkpoint_key(), each.name()) for each in node.attributes()]:
            group = [name for name in by_object.get(key.rpartition(_ATTRIBUTE)[0], ()) if name.startswith(key)]
            unclaimed.difference_update([key] if key in names else group)
            if key not in names and not group:
                lost.append((number, attribute, key))
    if not lost and not unclaimed:
        return stored
    editor = _Editor(graph)
    editor.remove(lost)
    for old, new in _moves([key for _, _, key in lost], unclaimed, names):
        editor.move(old, new)
    groups = {key.rpartition(_ATTRIBUTE)[2]: attribute for _, attribute, key in lost}
    for name in sorted(unclaimed):
        editor.add(name, groups)
    editor.prune({number for number, _, _ in lost})
    if not any(node.attributes_size() or node.has_registered_saver() for node in graph.nodes()):
        return None  # Without a graph, TensorFlow restores by name.
    return bytes(graph.SerializeAsString())


def _moves(lost: Iterable[str], added: Collection[str], names: Iterable[str]) -> list[tuple[str, str]]:
    """The objects that were renamed as a whole: all that lay below one path, and no other, now lies below a new one.

    Such an object may have more than that. A Keras model's weights, say, can be named after its optimizer's list.
    """
    kept = _contents(name for name in names if name not in added).keys()
    found: dict[frozenset[str], tuple[list[str], list[str]]] = {}
    for side, keys in enumerate((lost, added)):
        for path, below in _contents(keys).items():
            if path not in kept:
                found.setdefault(frozenset(below), ([], []))[side].append(path)
    moves: dict[str, str] = {}
    for old, new in sorted((old[0], new[0]) for old, new in found.values() if len(old) == len(new) == 1):
        if not any(path in moves for path, _ in _splits(old)):
            moves[old] = new
    return list(moves.items())


def _contents(keys: Iterable[str]) -> dict[str, set[str]]:
    """For each path on the way to these keys, the rest of the ways."""
    contents: dict[str, set[str]] = {}
    for key in keys:
        if _SLOT not in key:
            for path, rest in _splits(key.rpartition(_ATTRIBUTE)[0]):
                contents.setdefault(path, set()).add(rest)
    return contents


def _splits(path: str) -> Iterator[tuple[str, str]]:
    return ((path[: slash.start()], path[slash.end() :]) for slash in re.finditer("/|$", path) if slash.start())


class _Editor:
    """Nodes keep their numbers, which a SavedModel shares, and objects keep their other paths."""

    def __init__(self, graph: Any) -> None:
        self._graph = graph
        if not graph.nodes_size():
            graph.add_nodes()
        self._children: dict[int, dict[str, int]] = {}  # By node: the index of each edge.
        self._slots: dict[int, dict[tuple[int, str], int]] = {}
        self._emptied: set[int] = set()

    def remove(self, attributes: list[tuple[int, str, str]]) -> None:
        keys = {key for _, _, key in attributes}
        for number in {number for number, _, _ in attributes}:
            _keep(
                self._graph.mutable_nodes(number).mutable_attributes(), lambda each: each.checkpoint_key() not in keys
            )

    def move(self, old: str, new: str) -> None:
        """The old path then leads to an empty object."""
        moved = self._node_at(old)
        self._emptied.add(self._node_at(old, is_fresh=True))
        parent, _, name = new.rpartition("/")
        self._node_at(new)
        number = self._node_at(parent)
        self._graph.mutable_nodes(number).mutable_children(self._children[number][_unescaped(name)]).set_node_id(moved)

    def prune(self, numbers: set[int]) -> None:
        """The last step. Without a way to an empty object, `assert_existing_objects_matched` notices the lack."""
        nodes = self._graph.nodes
        empty = {each for each in numbers | self._emptied if not (nodes(each).attributes() or nodes(each).children())}
        for node in self._graph.mutable_nodes() if empty else ():
            _keep(node.mutable_children(), lambda edge: edge.node_id() not in empty)
            _keep(node.mutable_slot_variables(), lambda slot: slot.slot_variable_node_id() not in empty)

    def add(self, name: str, groups: dict[str, str]) -> None:
        """`groups` has the attributes' names in the old graph, by the ends of their keys."""
        path, _, leaf = name.rpartition(_ATTRIBUTE)
        end = max(filter(leaf.startswith, groups), key=len, default=None) if leaf not in groups else leaf
        attribute = _KNOWN_GROUPS.get(leaf, leaf) if end is None else groups[end]
        key = f"{path}{_ATTRIBUTE}{attribute if end is None else end}"
        for is_fresh in (False, True):  # If the path leads to an object that has another value, it gets its own.
            node = self._graph.mutable_nodes(self._node_at(path, is_fresh))
            present = next((each.checkpoint_key() for each in node.attributes() if each.name() == attribute), None)
            if present is None:
                added = node.add_attributes()
                added.set_name(attribute)
                added.set_checkpoint_key(key)
            if present in (None, key):
                return

    def _node_at(self, path: str, is_fresh: bool = False) -> int:
        variable, is_slot, rest = path.rpartition(_SLOT)
        if is_slot:
            optimizer, _, slot = rest.rpartition("/")
            return self._slot(self._node_at(optimizer), self._node_at(variable), _unescaped(slot), is_fresh)
        number, parts = 0, path.split("/") if path else []
        for depth, part in enumerate(parts, 1):
            number = self._child(number, _unescaped(part), is_fresh and depth == len(parts))
        return number

    def _child(self, parent: int, name: str, is_fresh: bool) -> int:
        node = self._graph.mutable_nodes(parent)
        if parent not in self._children:
            self._children[parent] = {edge.local_name(): index for index, edge in enumerate(node.children())}
        if name not in (edges := self._children[parent]):
            edges[name], is_fresh = node.children_size(), True
            node.add_children().set_local_name(name)
        if is_fresh:
            node.mutable_children(edges[name]).set_node_id(self._new_node())
        number = int(node.children(edges[name]).node_id())
        self._graph.mutable_nodes(number).clear_has_checkpoint_values()  # TensorFlow then looks for itself.
        return number

    def _slot(self, optimizer: int, variable: int, name: str, is_fresh: bool) -> int:
        node = self._graph.mutable_nodes(optimizer)
        if optimizer not in self._slots:
            known = ((slot.original_variable_node_id(), slot.slot_name()) for slot in node.slot_variables())
            self._slots[optimizer] = {key: index for index, key in enumerate(known)}
        if (variable, name) not in (slots := self._slots[optimizer]):
            slots[variable, name], is_fresh = node.slot_variables_size(), True
            slot = node.add_slot_variables()
            slot.set_original_variable_node_id(variable)
            slot.set_slot_name(name)
        if is_fresh:
            node.mutable_slot_variables(slots[variable, name]).set_slot_variable_node_id(self._new_node())
        return int(node.slot_variables(slots[variable, name]).slot_variable_node_id())

    def _new_node(self) -> int:
        self._graph.add_nodes()
        return int(self._graph.nodes_size()) - 1


def _keep(field: Any, is_wanted: Callable[[Any], bool]) -> None:
    if not all(map(is_wanted, field)):
        kept = [type(each)(each) for each in field if is_wanted(each)]
        field.clear()
        field.extend(kept)


def _unescaped(part: str) -> str:
    return re.sub(r"\.([.S])", lambda found: "/" if found[1] == "S" else ".", part)
