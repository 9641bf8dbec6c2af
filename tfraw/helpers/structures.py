"""Between the nested arguments and results of a concrete function, and the flat tensors of its FunctionDef."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

Build = Callable[[Iterator[Any]], Any]


class Parameters:
    """Takes arguments as the concrete function does: by position or name, nested, and without the traced constants."""

    def __init__(self, concrete: Any, flat_names: Sequence[str], source: Any = None) -> None:
        """`source` is the tf.function, if one was given. Only that knows the defaults."""
        positional, named = concrete.structured_input_signature or ((), {})
        names = itertools.chain(concrete.function_type.parameters, map("argument {}".format, itertools.count()))
        self._specs = dict(zip(names, positional, strict=False)) | dict(sorted(named.items()))
        # Keyword arguments, such as those of a signature, are in alphabetical order, which nobody chose.
        self._most_positional = len(self._specs) if len(self._specs) == 1 else len(positional)
        if not any(map(_is_spec, tf.nest.flatten(self._specs))) and flat_names:  # One that was cut from a graph.
            self._specs = dict.fromkeys(flat_names, tf.TensorSpec(None))
            self._most_positional = len(flat_names)
        self.are_flat = self._most_positional == len(self._specs) and all(map(_is_tensor_spec, self._specs.values()))
        self._keywords = list(map(_as_keyword, getattr(concrete, "_arg_keywords", None) or ()))
        defaults = getattr(getattr(source, "function_spec", None), "default_values", {})
        self._defaults = {name: _cast(defaults[name], spec) for name, spec in self._specs.items() if name in defaults}

    def flatten(self, values: Sequence[Any], named: Mapping[str, Any]) -> list[Any]:
        if self._most_positional < len(values) <= len(self._specs):
            by_name = list(self._specs)[self._most_positional :]
            raise TypeError(f"the function takes the arguments {by_name} only by name")
        if not named.keys() <= self._specs.keys():  # Then they may be the names of the TensorSpecs.
            rest, keywords = self._keywords[len(values) :], list(map(_as_keyword, named))
            if sorted(keywords) == sorted(rest):
                return [*values, *map(dict(zip(keywords, named.values(), strict=True)).get, rest)]
        given = dict(zip(self._specs, values, strict=False))
        if len(values) > len(given) or not named.keys() <= self._specs.keys() - given.keys():
            got = f"{len(values)} by position and {list(named)} by name"
            raise TypeError(f"the function takes the arguments {list(self._specs)}, but got {got}")
        given |= named
        leaves: list[Any] = []
        aliases: dict[int, Any] = {}
        for name, spec in self._specs.items():
            if name in given:
                _flatten(spec, given[name], name, leaves, aliases)
            elif any(map(_is_spec, tf.nest.flatten(spec))):
                if name not in self._defaults:
                    raise TypeError(f"the function's argument {name!r} is missing")
                _flatten(spec, self._defaults[name], name, leaves, aliases)
        return leaves


def _as_keyword(name: str) -> str:
    return re.sub(r"\W", "_", name)


def _cast(default: Any, spec: Any) -> Any:
    """An array that is passed keeps its dtype, but the caller has no say in that of a default."""
    is_array = isinstance(default, np.ndarray | np.generic)
    return tf.convert_to_tensor(default, spec.dtype) if is_array and _is_tensor_spec(spec) else default


def _is_spec(value: object) -> bool:
    return isinstance(value, tf.TypeSpec)


def _is_tensor_spec(spec: Any) -> bool:
    return isinstance(spec, tf.TensorSpec) and spec.dtype != tf.resource


def _flatten(spec: Any, value: Any, path: str, leaves: list[Any], aliases: dict[int, Any]) -> None:
    if isinstance(spec, tf.TensorSpec):
        leaves.append(value)
    elif _is_spec(spec):
        _flatten_composite(spec, value, path, leaves, aliases)
    elif isinstance(spec, Mapping):
        if not isinstance(value, Mapping) or value.keys() != spec.keys():
            raise TypeError(f"the argument {path} must be a dict with the keys {list(spec)}")
        for key in sorted(spec):
            _flatten(spec[key], value[key], f"{path}[{key!r}]", leaves, aliases)
    elif (fields := _fields(spec)) and (not isinstance(value, list | tuple) or _fields(value)):
        if set(_fields(value)) != set(fields):
            raise TypeError(f"the argument {path} must be a {type(spec).__name__}, with the fields {list(fields)}")
        for field in fields:
            _flatten(getattr(spec, field), getattr(value, field), f"{path}.{field}", leaves, aliases)
    elif isinstance(spec, list | tuple):
        if not isinstance(value, list | tuple) or len(value) != len(spec):
            raise TypeError(f"the argument {path} must be a list or tuple of {len(spec)}")
        for index, pair in enumerate(zip(spec, value, strict=True)):
            _flatten(pair[0], pair[1], f"{path}[{index}]", leaves, aliases)
    elif hasattr(spec, "__tf_flatten__"):
        if not isinstance(value, type(spec)):
            raise TypeError(f"the argument {path} must be a {type(spec).__name__}")
        (traced, specs), (metadata, parts) = spec.__tf_flatten__(), value.__tf_flatten__()
        if metadata != traced:
            raise TypeError(f"the function was traced with the metadata {traced!r} in {path}, not {metadata!r}")
        _flatten(specs, parts, path, leaves, aliases)
    elif value is not spec and not np.array_equal(value, spec):
        raise TypeError(f"the function was traced with {path}={spec!r}, so it cannot take {value!r}")


def _fields(value: Any) -> Sequence[str]:
    """Those of a named tuple or an attrs class."""
    if isinstance(value, tuple):
        return getattr(value, "_fields", ())
    return [field.name for field in getattr(type(value), "__attrs_attrs__", ())]


def _flatten_composite(spec: Any, value: Any, path: str, leaves: list[Any], aliases: dict[int, Any]) -> None:
    """A variable that was traced in two places is passed once."""
    alias = getattr(spec, "alias_id", None)
    if alias in aliases:
        if aliases[alias] is not value:
            raise TypeError(f"the function was traced with one variable for {path} and an earlier argument")
        return
    if alias is not None:
        aliases[alias] = value
    elif not isinstance(value, tf.__internal__.CompositeTensor) or not spec.is_compatible_with(value):
        raise TypeError(f"the argument {path} must fit {spec}")
    leaves += tf.nest.flatten(value, expand_composites=True)


def builder(template: Any) -> Build:
    """What takes tensors from an iterator, and nests them as `template` is nested."""
    kind = type(template)
    if template is None:
        return lambda tensors: None
    if isinstance(template, tf.Tensor | tf.TensorSpec):
        return next
    if kind is list or kind is tuple or (isinstance(template, tuple) and hasattr(kind, "_make")):
        parts, make = list(map(builder, template)), getattr(kind, "_make", kind)
        return lambda tensors: make([part(tensors) for part in parts])
    if kind is dict:
        entries, blank = [(key, builder(template[key])) for key in sorted(template)], dict.fromkeys(template)
        return lambda tensors: blank | {key: part(tensors) for key, part in entries}
    if tf.nest.is_nested(template):
        leaves = builder(tf.nest.flatten(template))
        return lambda tensors: tf.nest.pack_sequence_as(template, leaves(tensors))
    count = len(tf.nest.flatten(template, expand_composites=True))  # A ragged tensor, say: only TensorFlow has a class.
    return lambda tensors: tf.nest.pack_sequence_as(
        template, [tensor.to_tf() for tensor in itertools.islice(tensors, count)], expand_composites=True
    )
