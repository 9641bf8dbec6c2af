"""The manifest as types, for every language. `data/manifest.schema.json` says what each field means."""

from __future__ import annotations

import functools
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from tfraw_codegen.errors import UserError
from tfraw_ffi.layout import MANIFEST_FORMAT

Json = dict[str, Any]
RESULT = "return"  # How an effect names the result.

# How a value crosses. A language's table of types has a row for each.
Shape = Literal[
    "void", "number", "enum",
    "text",  # A pointer, and then its size.
    "c text",  # It ends at a NUL.
    "string",  # A tfraw_string.
    "status", "object",
    "slots",  # A pointer to pointers.
    "memory",  # Any other pointer to data.
    "callback",  # A function, and then its context and release.
    "keeper",  # A context, and then its release.
    "function pointer",
    "implied",  # It belongs to the value before it, or is the error slot.
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Default:
    value: object


@dataclass(frozen=True, slots=True)
class Value:
    """A parameter or a result."""

    name: str
    role: str
    shape: Shape
    c_type: str
    abi: str
    ownership: str
    nullable: bool
    cls: str | None
    enum: str | None
    release: str | None
    count: str | None
    extent: int | None
    default: Default | None
    apart_from: str | None
    may_be_same: bool
    spanned: bool
    binary: bool
    const_with_self: bool
    callback: Signature | None

    @property
    def is_const(self) -> bool:
        return self.c_type.startswith("const ")

    @property
    def is_array(self) -> bool:
        return self.count is not None or self.extent is not None

    @property
    def target(self) -> str:
        """The C type that it points to."""
        return self.c_type.removeprefix("const ").removesuffix("*")


@dataclass(frozen=True, slots=True)
class Signature:
    params: tuple[Value, ...]
    result: Value


@dataclass(frozen=True, slots=True)
class Effect:
    kind: str
    subject: str
    says: str
    other: str | None  # What it is a view `of`, its `holder`, or what it is lent `until`.
    key: str | None  # Or the `part` that is viewed.
    parts: tuple[str, ...]
    element: str | None
    on_failure: bool
    spares_views: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Function:
    symbol: str
    kind: str
    owner: str
    name: str  # Python's name for it, which spells out operators. Empty for plumbing, such as a destructor.
    cpp: str
    comment: str
    origin: str
    params: tuple[Value, ...]
    result: Value
    effects: tuple[Effect, ...]
    may_crash: str

    @property
    def inputs(self) -> list[Value]:
        """What a caller gives, counting `self`."""
        return [param for param in self.params if param.shape != "implied"]

    @property
    def receiver(self) -> Value | None:
        return self.params[0] if self.params and self.params[0].role == "self" else None


@dataclass(frozen=True, slots=True)
class Base:
    name: str
    upcast: str | None
    virtual: bool | None  # None in a manifest from before there were defaults and `spanned`.


@dataclass(frozen=True, slots=True)
class Class:
    name: str
    c_name: str
    cpp_name: str
    kind: str
    bases: tuple[Base, ...]


@dataclass(frozen=True, slots=True)
class Enum:
    name: str
    c_name: str
    cpp_name: str
    abi: str
    values: tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Manifest:
    tensorflow: str
    library: Path
    constants: dict[str, int]
    structs: dict[str, tuple[Value, ...]]
    runtime: dict[str, Signature]
    classes: dict[str, Class]
    enums: dict[str, Enum]
    functions: tuple[Function, ...]

    @functools.cached_property
    def members(self) -> dict[str, list[Function]]:
        """The functions of each class and namespace."""
        found: dict[str, list[Function]] = {name: [] for name in self.classes}
        for function in self.functions:
            found.setdefault(function.owner, []).append(function)
        return found


def read_manifest(place: Path, areas: Sequence[str] | None = None) -> Manifest:
    """`place` is a build, a bundle, or the folder `manifest` of one. Without `areas`, it reads all."""
    place = place.expanduser()
    folder = next((each for each in (place / "manifest", place) if (each / "types.json").is_file()), None)
    if folder is None:
        raise UserError(f"{place} has no manifest: give the folder of a build or a bundle")
    try:
        return _manifest(folder, areas)
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"the manifest in {folder} is damaged ({type(error).__name__}: {error})") from None


def _manifest(folder: Path, areas: Sequence[str] | None) -> Manifest:
    types = _read(folder, "types")
    if unknown := [area for area in areas or () if area not in types["areas"]]:
        raise UserError(f"there is no area {unknown[0]!r}; {folder / 'types.json'} lists them")
    runtime, parts = types["runtime"], (_read(folder, area) for area in dict.fromkeys(areas or types["areas"]))
    return Manifest(
        tensorflow=types["tensorflow"],
        library=Path(os.path.abspath(folder / types["library"])),  # A build's links outlast what they lead to.
        constants=runtime["constants"],
        structs={struct["c_name"]: tuple(map(_value, struct["fields"])) for struct in runtime["structs"]},
        runtime={function["symbol"]: _signature(function) for function in runtime["functions"]},
        classes={entry["name"]: _class(entry) for entry in types["classes"]},
        enums={entry["name"]: _enum(entry) for entry in types["enums"]},
        functions=tuple(_function(entry) for part in parts for entry in part["functions"]),
    )


def _read(folder: Path, name: str) -> Json:
    part: Json = json.loads((folder / f"{name}.json").read_bytes())
    if part["format"] != MANIFEST_FORMAT:
        raise UserError(f"{folder} has manifest format {part['format']}, and this tfraw reads {MANIFEST_FORMAT}")
    return part


def _class(entry: Json) -> Class:
    bases = tuple(Base(base["name"], base["upcast"], base.get("virtual")) for base in entry["bases"])
    return Class(entry["name"], entry["c_name"], entry["cpp_name"], entry["kind"], bases)


def _enum(entry: Json) -> Enum:
    values = tuple((each["name"], each["value"]) for each in entry["values"])
    return Enum(entry["name"], entry["c_name"], entry["cpp_name"], entry["abi_type"], values)


def _function(entry: Json) -> Function:
    return Function(
        symbol=entry["symbol"],
        kind=entry["kind"],
        owner=entry["owner"],
        name=(entry["python"] or "").rpartition(".")[2],
        cpp=entry["cpp"],
        comment=entry.get("comment", ""),
        origin=entry["origin"],
        params=tuple(_params(entry["params"])),
        result=_value(entry["result"]),
        effects=tuple(map(_effect, entry.get("effects", ()))),
        may_crash=entry.get("hazard", "a guard was lost" if "lost_guards" in entry else ""),
    )


def _params(entries: list[Json]) -> Iterator[Value]:
    for index, value in enumerate(map(_value, entries)):
        following = entries[index + 1]["role"] if index + 1 < len(entries) else None
        if following == "size":
            value = replace(value, shape="text")
        elif value.callback and following == "context":
            value = replace(value, shape="callback")
        elif value.role == "context" and not (index and "callback" in entries[index - 1]):
            value = replace(value, shape="keeper")
        yield value


def _signature(entry: Json) -> Signature:
    return Signature(tuple(map(_value, entry["params"])), _value(entry["result"]))


def _callback(entry: Json) -> Signature:
    """Its arguments are like results, so a Status that it owns is NULL if it is OK."""
    is_status = (param.get("class") == "Status" and param["ownership"] == "owned" for param in entry["params"])
    params = [param | {"kind": "status"} if it else param for param, it in zip(entry["params"], is_status, strict=True)]
    return _signature(entry | {"params": params})


def _value(entry: Json) -> Value:
    get = entry.get
    return Value(
        name=get("name", RESULT),
        role=get("role", "argument"),
        shape=_shape(entry),
        c_type=entry["c_type"],
        abi=entry["abi_type"],
        ownership=get("ownership", "value"),
        nullable=get("nullable", False),
        cls=get("class"),
        enum=get("enum"),
        release=get("release"),
        count=get("count"),
        extent=get("extent"),
        default=Default(entry["default"]) if "default" in entry else None,
        apart_from=get("apart_from"),
        may_be_same=get("may_be_same", False),
        spanned=get("spanned", False),
        binary=get("binary", False),
        const_with_self=get("const_with_self", False),
        callback=_callback(entry["callback"]) if "callback" in entry else None,
    )


def _shape(entry: Json) -> Shape:
    c_type = entry["c_type"]
    if entry.get("role") in ("size", "context", "release", "error"):
        return "implied"
    if entry["abi_type"] != "void*":
        return "enum" if "enum" in entry else "void" if c_type == "void" else "number"
    if "callback" in entry:
        return "function pointer"
    if entry.get("kind") == "pointer":
        return "memory"
    if c_type.count("*") > 1:
        return "slots"
    if "class" in entry:
        return "status" if entry.get("kind") == "status" else "object"
    if c_type == "const char*" and "count" not in entry and "extent" not in entry:
        return "c text"
    return "string" if c_type == "tfraw_string*" else "memory"


def _effect(entry: Json) -> Effect:
    get = entry.get
    other, key = get("of") or get("holder") or get("until"), get("key") or get("part")
    parts, on_failure = tuple(get("parts", ())), get("on_failure", False)
    element, spares_views = get("element"), get("spares_views", False)
    return Effect(entry["kind"], entry["subject"], entry["says"], other, key, parts, element, on_failure, spares_views)
