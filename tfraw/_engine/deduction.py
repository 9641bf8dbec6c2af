"""Template arguments as C++: those of a subscript, and those that the values of a call show."""

from __future__ import annotations

import enum
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tfraw._engine.accepts import dtype_of, is_scalar
from tfraw._engine.generated import Generated
from tfraw_ffi.spellings import argument_texts
from tfraw_ffi.table import Deduction, Pattern

_BUILTINS = {bool: "bool", str: "std::string", int: "int64_t", float: "double", bytes: "tensorflow::tstring"}
_NUMPY_TYPES = {
    "bool": "bool",
    "float16": "Eigen::half",
    "bfloat16": "tensorflow::bfloat16",
    "float32": "float",
    "float64": "double",
    "complex64": "std::complex<float>",
    "complex128": "std::complex<double>",
    "bytes": "tensorflow::tstring",
    "str": "tensorflow::tstring",
    **{f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
}
# As the name of a bound class spells them.
_SYNONYMS = {
    "std::basic_string<char>": "std::string",
    **{name: f"int{bits}_t" for name, bits in (("signed char", 8), ("short", 16), ("int", 32), ("long", 64))},
    **{f"unsigned {name}": f"uint{bits}_t" for name, bits in (("char", 8), ("short", 16), ("int", 32), ("long", 64))},
}


class Spelled(NamedTuple):
    text: str
    key: str | None = None  # Of the bound type that it names or comes from.
    is_weak: bool = False  # It is that of a Python number or string, which has no width and so yields to any other.


def spelled(argument: Any) -> Spelled:
    """One argument of a subscript."""
    if isinstance(argument, enum.Enum) and hasattr(argument, "_cpp_type"):
        name, key = argument._cpp_type
        return Spelled(f"static_cast<{name}>({argument.value})", key)
    if isinstance(argument, bool):
        return Spelled(str(argument).lower())
    if isinstance(argument, str):
        if not argument.strip() or not set("\n$@;").isdisjoint(argument):
            raise ValueError(f"{argument!r} is not a template argument in C++")
        return Spelled(argument.strip())
    if hasattr(type(argument), "__index__"):
        return Spelled(str(int(argument)))
    if isinstance(argument, type) and (found := _of_class(argument)):
        return found
    import numpy as np

    is_scalar_type = isinstance(argument, type) and issubclass(argument, np.generic)
    if (is_scalar_type or isinstance(argument, np.dtype)) and (text := _NUMPY_TYPES.get(np.dtype(argument).name)):
        return Spelled(text)
    raise TypeError(
        f"{argument!r} is no template argument. Give a bound class or enum, a NumPy scalar type, bool, str, an int, "
        "or C++ as text."
    )


def _of_class(cls: Any) -> Spelled | None:
    if issubclass(cls, Generated) and hasattr(cls, "_generated_class"):
        bound = next(each for each in cls.__mro__ if "_generated" in vars(each) and "_is_forwarder" not in vars(each))
        return Spelled(bound._native.cpp_name, bound._native.key)
    if hasattr(cls, "_cpp_type"):
        return Spelled(*cls._cpp_type)
    return Spelled(_BUILTINS[cls], is_weak=True) if cls in _BUILTINS else None


def takes_anything(overload: Deduction) -> bool:
    return any(pattern.form in ("argument", "pack") for pattern in overload.patterns)


def shows(patterns: Sequence[Pattern], index: int) -> bool:
    """Whether values could give the template argument at this position."""
    return any(each.index == index or shows(each.parts, index) for each in patterns)


def deduced(
    overload: Deduction, values: Sequence[Any], named: Mapping[str, Any], first: Sequence[Spelled] = ()
) -> list[Spelled]:
    """`first`, and the template arguments that a call shows next. None if it does not fit, or shows two for one."""
    patterns = list(overload.patterns)
    pack = patterns.pop() if patterns[-1].form == "pack" else None
    rest = values[len(patterns) :]
    given = dict(zip(overload.names, values[: len(patterns)], strict=False)) | dict(named)
    if (rest and not pack) or not {*overload.names[: overload.required - bool(pack)]} <= given.keys() <= {
        *overload.names
    }:
        return []
    shown: dict[int, list[Spelled]] = {}
    for name, pattern in zip(overload.names, patterns, strict=False):
        for index, argument in _in_value(pattern, given.get(name)):
            shown.setdefault(index, []).append(argument)
    for offset, value in enumerate(rest):
        assert pack
        shown[pack.index + offset] = [argument for _, argument in _in_value(Pattern("argument"), value)]
    arguments = list(first)
    while candidates := shown.get(len(arguments)):
        candidates = [each for each in candidates if not each.is_weak] or candidates
        if len({each.text for each in candidates}) > 1:
            return []
        arguments.append(candidates[0])
    return arguments


def _in_value(pattern: Pattern, value: Any) -> Iterator[tuple[int, Spelled]]:
    if isinstance(value, list | tuple | set) and pattern.form in ("pointer", "collection"):
        found = [each for item in value for each in _in_value(pattern.parts[0], item)]
        is_mixed = {argument.text for _, argument in found if argument.is_weak} == {"int64_t", "double"}
        yield from (each for each in found if not (is_mixed and each[1].text == "int64_t"))
    elif isinstance(value, tuple) and pattern.template in ("std::pair", "std::tuple"):
        yield from (each for part, item in zip(pattern.parts, value, strict=False) for each in _in_value(part, item))
    elif isinstance(value, dict) and pattern.form == "collection":
        for part, items in zip(pattern.parts, (list(value), list(value.values())), strict=False):
            yield from _in_value(Pattern("collection", parts=(part,)), items)
    elif type_ := _type_of(value):
        yield from _in_type(pattern, type_)


def _type_of(value: Any) -> Spelled | None:
    if isinstance(value, list):
        elements = {argument for _, argument in _in_value(Pattern("collection", parts=(Pattern("argument"),)), value)}
        return next(e._replace(text=f"std::vector<{e.text}>") for e in elements) if len(elements) == 1 else None
    if isinstance(value, Generated):
        return _of_class(type(value))
    if text := _NUMPY_TYPES.get(getattr(value, "_dtype", "")):  # A typed pointer.
        return Spelled(f"{text}*")
    if text := _NUMPY_TYPES.get(dtype_of(value)):
        return Spelled(text if is_scalar(value) else f"{text}*")
    return Spelled("std::complex<double>", is_weak=True) if isinstance(value, complex) else _of_class(type(value))


def _in_type(pattern: Pattern, type_: Spelled) -> Iterator[tuple[int, Spelled]]:
    """A wrapper stands for its object or for a pointer to it, and an array for any collection."""
    text = type_.text
    if pattern.form == "argument":
        yield pattern.index, type_._replace(text=_SYNONYMS.get(text, text))
    elif (pattern.form == "pointer" and type_.key) or (
        pattern.form in ("pointer", "collection") and text.endswith("*")
    ):
        yield from _in_type(pattern.parts[0], type_._replace(text=text.removesuffix("*")))
    elif text.endswith(">") and (pattern.form == "collection" or text.startswith(f"{pattern.template}<")):
        for part, inner in zip(pattern.parts, argument_texts(text), strict=False):
            yield from _in_type(part, type_._replace(text=inner))
