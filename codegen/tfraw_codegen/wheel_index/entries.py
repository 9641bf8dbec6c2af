"""Joins what the headers declare with what the libraries export."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from tfraw_codegen.elf import Elf
from tfraw_codegen.target import Target
from tfraw_codegen.wheel_index.exports import exported_names
from tfraw_codegen.wheel_index.preprocessing import macros_of
from tfraw_codegen.wheel_index.scanner import CONSTRUCTOR, DEFINITION, Found, scan
from tfraw_ffi.wheel_index import NAMESPACE, SYMBOL, Entry

# Each is also the namespace of its code.
_FOLDERS = ("tensorflow", "xla", "tsl", "absl", "google/protobuf")
# Folders that repeat headers from these places.
_COPIES = {"tensorflow/tsl/": "tsl/", "tensorflow/compiler/xla/": "xla/", "tensorflow/include/": ""}
# The rest of these is accessors: nearly half of the wheel's text, and the message's name finds the same header.
_GENERATED = ".pb.h"
_FRAGMENT = ".inc"  # It cannot be included alone, but what it declares or defines is not lacking.
_LARGEST_FRAGMENT = 200_000  # Larger ones are generated tables, which would double the time.


def entries_of(target: Target) -> list[Entry]:
    root = target.include_root
    texts = {name: (root / name).read_text("latin-1") for name in _files(root)}
    macros = macros_of(texts.values())
    found = {header: scan(text, macros, types_only=header.endswith(_GENERATED)) for header, text in texts.items()}
    exported = exported_names(name for library in target.libraries for name in Elf(library).exports)
    declared = list(_declared(found, _unexported([each for listed in found.values() for each in listed], exported)))
    return [*(entry for entry in declared if entry.header.endswith(".h")), *_without_header(declared, exported)]


def _files(root: Path) -> Iterator[str]:
    for folder in _FOLDERS:
        for path in sorted((root / folder).rglob("*")):
            name = path.relative_to(root).as_posix()
            is_copy = "/_virtual_" in name or any(
                name.startswith(copy) and (root / (original + name.removeprefix(copy))).exists()
                for copy, original in _COPIES.items()
            )
            if is_copy or not name.endswith((".h", _FRAGMENT)) or not path.is_file():
                continue
            if name.endswith(".h") or path.stat().st_size <= _LARGEST_FRAGMENT:
                yield name


def _unexported(found: list[Found], exported: set[str]) -> set[str]:
    """Functions of which no overload has a body or a symbol, and classes with such members and no symbol at all."""
    has_body = {each.name for each in found if not each.needs_symbol}
    needy = [each for each in found if each.needs_symbol and each.name not in has_body]
    # A function with C linkage has no namespace in its symbol.
    names = {each.name for each in needy if each.name.rpartition("::")[2] not in exported}
    classes = {each.name.rpartition("::")[0] for each in needy if each.kind in ("method", CONSTRUCTOR)}
    return (names | classes) - exported


def _declared(found: dict[str, list[Found]], unexported: set[str]) -> Iterator[Entry]:
    seen: set[tuple[str, str, str]] = set()
    for header, listed in found.items():
        suffix = Path(header).suffix
        for name, kind, line, _ in listed:
            if kind in (CONSTRUCTOR, DEFINITION) or name.partition("::")[0] == "std":
                continue
            while name and (key := (name, kind, suffix if kind == NAMESPACE else header)) not in seen:
                seen.add(key)
                yield Entry(name, kind, header, line, name in unexported and kind != "alias")
                name = name.rpartition("::")[0] if kind == NAMESPACE else ""  # `namespace a::b` opens both.


def _without_header(declared: list[Entry], exported: set[str]) -> Iterator[Entry]:
    """Only for the code whose headers were scanned: other libraries have theirs elsewhere in the wheel."""
    known = {entry.name for entry in declared}
    types = {entry.name for entry in declared if entry.kind not in (NAMESPACE, "alias")}
    namespaces = tuple(f"{folder.replace('/', '::')}::" for folder in _FOLDERS)
    c_names = (entry.name for entry in declared if entry.kind == "function" and "::" not in entry.name)
    c_prefixes = tuple({f"{prefix}_" for name in c_names if (prefix := name.partition("_")[0]).isupper()})
    # The header that includes a fragment decides its namespace.
    fragments = (entry for entry in declared if entry.header.endswith(_FRAGMENT) and entry.kind != NAMESPACE)
    in_fragments = {e.name.rpartition("::")[2] for e in fragments if e.name.rpartition("::")[0] not in types}
    for name in exported - known:
        parts = name.split("::")
        if not name.startswith(namespaces + c_prefixes) or not all(map(str.isidentifier, parts)):
            continue
        # A private member, or what protoc writes beside a message: `Name_descriptor`, `_Name_default_instance_`.
        plain = name.replace("::_", "::")
        is_part_of_type = any(plain[: gap.start()] in types for gap in re.finditer("::|_", plain))
        if not is_part_of_type and in_fragments.isdisjoint(parts):
            yield Entry(name, SYMBOL, "", 0, False)
