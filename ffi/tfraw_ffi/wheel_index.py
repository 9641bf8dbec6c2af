"""The index of what every header of the wheel declares, bound or not.

Its first line says how Python shortens namespaces. The others are sorted by last name, so a lookup reads only a few.
"""

from __future__ import annotations

import json
import mmap
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

from tfraw_ffi.locate import Build

PATH = "table/wheel_index.tsv"
NAMESPACE = "namespace"
SYMBOL = "symbol"  # The kind of a name that a library exports and no header declares.
MEMBER_KINDS = ("method", "method template", "field")
_CLASS_KINDS = ("class", "class template", "enum")
_MOST_PLACES = 3


class Entry(NamedTuple):
    """`kind` is class, function or method, each also with ` template`; enum, enumerator, variable, field, alias or
    macro; or NAMESPACE or SYMBOL. `line` is that of the first overload in `header`."""

    name: str
    kind: str
    header: str
    line: int
    is_unexported: bool  # It needs a symbol that no library has. Of a class: no library has any of its symbols.

    @property
    def include(self) -> str:
        """The Python that binds its header."""
        return f'tfraw.include("{self.header}")'

    @property
    def lack(self) -> str:
        """What the wheel lacks for it, as a clause."""
        if self.kind == SYMBOL:
            return "the wheel exports it, but lacks its header"
        if not self.is_unexported:
            return ""
        if self.kind in _CLASS_KINDS:
            return "the wheel exports none of its symbols, so only its inline members can work"
        return "the wheel does not export its symbol"


def encode_heading(namespaces: Mapping[str, str]) -> bytes:
    return json.dumps(namespaces).encode() + b"\n"


def encode_entries(entries: Iterable[Entry]) -> bytes:
    lines = []
    for name, kind, header, line, is_unexported in entries:
        scope, _, last = name.rpartition("::")
        lines.append(f"{last}\t{scope}\t{kind}\t{header}\t{line}\t{is_unexported:d}\n".encode())
    return b"".join(sorted(lines))


def _decode(line: bytes) -> Entry:
    last, scope, kind, header, number, is_unexported = line.decode().split("\t")
    return Entry(f"{scope}::{last}" if scope else last, kind, header, int(number), is_unexported == "1")


class Index:
    """Raises ValueError where the file is damaged."""

    def __init__(self, data: mmap.mmap) -> None:
        self._data = data
        self._start = data.find(b"\n") + 1
        self._namespaces: dict[str, str] = json.loads(data[: self._start])
        if not isinstance(self._namespaces, dict):
            raise ValueError("it has no heading")
        longest_first = sorted(self._namespaces, key=len, reverse=True)
        self._outer = re.compile(rf"({'|'.join(map(re.escape, longest_first)) or '(?!)'})(?:::|$)")

    def path(self, name: str) -> str:
        """A C++ name as a path below `tfraw`."""
        if outer := self._outer.match(name):
            name = "::".join(filter(None, (self._namespaces[outer[1]], name[outer.end() :])))
        return name.replace("::", ".")

    def rank(self, entry: Entry) -> tuple[bool, bool, bool, int]:
        """Definitions before aliases, and namespaces in the order of the rules."""
        outer = self._outer.match(entry.name)
        order = list(self._namespaces).index(outer[1]) if outer else len(self._namespaces)
        return entry.kind == SYMBOL, entry.kind == "alias", entry.is_unexported, order

    def containing(self, word: str) -> Iterator[Entry]:
        """At least those with `word` in one part of their name, in any case."""
        wanted = _bytes(word).lower()
        return (_decode(line) for line in self._data[self._start :].splitlines() if wanted in line.lower())

    def ending_in(self, last: str) -> list[Entry]:
        data, key = self._data, _bytes(last) + b"\t"
        low, high = self._start, len(data)
        while low < high:
            middle = (low + high) // 2
            start = data.rfind(b"\n", 0, middle) + 1
            if data[start : start + len(key)] < key:
                low = middle + 1
            else:
                high = middle
        entries = []
        while data[low : low + len(key)] == key and (end := data.find(b"\n", low)) > 0:
            entries.append(_decode(data[low:end]))
            low = end + 1
        return sorted(entries, key=self.rank)

    def named(self, name: str) -> list[Entry]:
        """Those with this C++ name or Python path, best first."""
        name = _cpp_spelling(name)
        # Python adds an underscore to a keyword, or to a name that tfraw has itself.
        for spelling in dict.fromkeys((name, re.sub(r"_(?=::|$)", "", name))):
            if found := self._spelled(spelling):
                return found
        return []

    def _spelled(self, name: str) -> list[Entry]:
        whole = name.removeprefix("::")
        path = self.path(whole)
        alike = [entry for entry in self.ending_in(whole.rpartition("::")[2]) if self.path(entry.name) == path]
        exact = [entry for entry in alike if entry.name == whole]
        # An alias mostly brings the same name from a namespace that shares its Python path.
        is_defined = any(entry.kind not in ("alias", SYMBOL) for entry in exact)
        return exact if name.startswith("::") or (is_defined and self._outer.match(whole)) else alike


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _cpp_spelling(name: str) -> str:
    """Without template arguments."""
    count = 1
    while count:
        name, count = re.subn(r"<[^<>]*>", "", name)
    return name.strip().replace(".", "::")


@contextmanager
def opened(build: Build) -> Iterator[Index]:
    """Raises OSError if the build has no index."""
    with open(build.path / PATH, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield Index(data)


def declarations(build: Build, name: str) -> list[Entry]:
    """Where the wheel declares a C++ name or a path below `tfraw`, best first."""
    with suppress(OSError, ValueError), opened(build) as index:
        return [entry for entry in index.named(name) if entry.kind not in (NAMESPACE, SYMBOL)]
    return []


def advice(build: Build, path: str) -> str:
    """How to get `path`, for the end of an error about it. Empty if the build has no index."""
    with suppress(OSError, ValueError), opened(build) as index:
        return _advice(index, _cpp_spelling(path))
    return ""


def _advice(index: Index, name: str) -> str:
    if found := index.named(name):
        return _how_to_get(index, found[0])
    scope, _, last = name.rpartition("::")
    # Inherited members, enumerators and the accessors of messages are not listed under the class.
    if owners := [entry for entry in index.named(scope) if entry.kind in _CLASS_KINDS]:
        return _how_to_get(index, owners[0])
    others = index.ending_in(last)
    others = [entry for entry in others if entry.kind not in (*MEMBER_KINDS, SYMBOL)] or others
    by_path = {index.path(entry.name): entry for entry in reversed(others)}
    paths = sorted(by_path, key=lambda path: (by_path[path].kind not in _CLASS_KINDS, path.count("."), len(path), path))
    if not paths:
        return f"No header of this wheel declares {last}."
    rest = len(paths) - _MOST_PLACES
    more = f"; `tfraw api {last}` finds {rest} more" if rest > 0 else ""
    return f"The wheel has {', '.join(_place(by_path[path]) for path in paths[:_MOST_PLACES])}{more}."


def _how_to_get(index: Index, entry: Entry) -> str:
    if entry.kind == NAMESPACE:
        return (
            f"{entry.name} is a C++ namespace of this wheel. `tfraw api '{index.path(entry.name) or entry.name}.*'` "
            "lists its names, each with its tfraw.include line."
        )
    if entry.kind == SYMBOL:
        return f"This wheel exports {entry.name}, but lacks its header."
    if entry.kind == "macro":
        return f'{entry.name} is a macro: use it in tfraw.cpp, after #include "{entry.header}".'
    if entry.is_unexported:
        return f"{entry.header} declares {entry.name}, but {entry.lack}."
    return f"{entry.include} binds {entry.name}."


def _place(entry: Entry) -> str:
    if entry.kind == NAMESPACE:
        return f"the namespace {entry.name}"
    return f"{entry.name} ({entry.lack or entry.include})"
