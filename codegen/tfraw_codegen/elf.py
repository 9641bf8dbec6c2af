"""Reads and edits 64-bit little-endian ELF files.

No library does this job. pyelftools takes over ten times as long on TensorFlow's symbol tables, and edits nothing.
patchelf would change an rpath, but as a program under the GPL that every user would install in place of one method.
"""

import functools
import mmap
import os
import re
import struct
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

from tfraw_codegen.errors import UserError

_MAGIC = b"\x7fELF\x02\x01"
_SECTION = struct.Struct("<IIQQQQIIQQ")
_DYNAMIC = struct.Struct("<qQ")
_SYMBOL = struct.Struct("<IBBHQQ")
_SHT_SYMTAB, _SHT_RELA, _SHT_DYNAMIC, _SHT_DYNSYM, _SHT_GROUP, _SHT_SYMTAB_SHNDX = 2, 4, 6, 11, 17, 18
_SHT_NOBITS, _SHT_GNU_HASH, _SHT_GNU_VERNEED = 8, 0x6FFFFFF6, 0x6FFFFFFE
_WORD = struct.Struct("<I")
_SHF_ALLOC = 2
_SHN_LORESERVE, _SHN_XINDEX = 0xFF00, 0xFFFF
_ET_DYN = 3
_PROCESSORS = {62: "x86_64", 183: "aarch64"}
DT_NEEDED, DT_SONAME, DT_RPATH, DT_RUNPATH = 1, 14, 15, 29
_DT_DEBUG = 21
LOCAL, GLOBAL, WEAK, UNIQUE = 0, 1, 2, 10
OBJECT, TLS = 1, 6
UNDEFINED, NO_SECTION = 0, -1


class Section(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


class Symbol(NamedTuple):
    name: str
    binding: int
    type: int
    hidden: bool
    section: int
    size: int


@functools.lru_cache(maxsize=1)  # Each library is asked for the same name in turn.
def _gnu_hash(name: str) -> int:
    value = 5381
    for byte in name.encode("latin-1"):
        value = (value * 33 + byte) & 0xFFFFFFFF
    return value


class Elf:
    """A file mapped copy-on-write: edits reach the disk only through `save`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with open(path, "rb") as file:
                self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
            if self._data[: len(_MAGIC)] != _MAGIC:
                raise ValueError
            kind, machine, table, count, names = struct.unpack_from("<16xHH20xQ12xHH", self._data)
            first = Section._make(_SECTION.unpack_from(self._data, table))
            headers = struct.unpack_from(f"{(count or first.size) * _SECTION.size}s", self._data, table)[0]
            self.sections = list(map(Section._make, _SECTION.iter_unpack(headers)))
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror}.") from None
        except (ValueError, OverflowError, struct.error):
            raise UserError(f"{path} is not a whole 64-bit Linux library. Give a shared library (.so).") from None
        self.is_shared = kind == _ET_DYN
        self.processor = _PROCESSORS.get(machine)
        self._section_names = first.link if names == _SHN_XINDEX else names

    def _contents(self, section: Section) -> bytes:
        return self._data[section.offset : section.offset + section.size]

    def _of_type(self, kind: int) -> list[Section]:
        return [section for section in self.sections if section.type == kind]

    def section_names(self) -> list[str]:
        text = self._contents(self.sections[self._section_names]).decode("latin-1")
        return [text[section.name : text.index("\0", section.name)] for section in self.sections]

    def symbols(self) -> list[Symbol]:
        """An object's symbols, or those that a shared library imports and exports."""
        symbols = []
        extended = [memoryview(self._contents(table)).cast("I") for table in self._of_type(_SHT_SYMTAB_SHNDX)]
        for table in self._of_type(_SHT_DYNSYM if self.is_shared else _SHT_SYMTAB):
            text = self._contents(self.sections[table.link]).decode("latin-1")
            for index, (start, info, other, section, _, size) in enumerate(_SYMBOL.iter_unpack(self._contents(table))):
                if section >= _SHN_LORESERVE:
                    section = extended[0][index] if section == _SHN_XINDEX else NO_SECTION
                name = text[start : text.index("\0", start)]
                symbols.append(Symbol(name, info >> 4, info & 15, other & 3 != 0, section, size))
        return symbols

    @functools.cached_property
    def exports(self) -> dict[str, int]:
        """The size of each symbol that a shared library exports."""
        return {each.name: each.size for each in self.symbols() if each.section != UNDEFINED and each.binding != LOCAL}

    def exported_size(self, name: str) -> int | None:
        """One of `exports`, found through the library's hash table as the dynamic loader finds it."""
        if not self._hash_tables:
            return self.exports.get(name)
        data, table, wanted = self._data, self._hash_tables[0], name.encode("latin-1") + b"\0"
        symbols = self.sections[table.link]
        strings = self.sections[symbols.link].offset
        bucket_count, first_hashed, filter_words = struct.unpack_from("<3I", data, table.offset)
        buckets = table.offset + 16 + 8 * filter_words
        chains = buckets + _WORD.size * (bucket_count - first_hashed)
        (index,) = _WORD.unpack_from(data, buckets + _WORD.size * (_gnu_hash(name) % bucket_count))
        while index:
            start, _, _, section, _, size = _SYMBOL.unpack_from(data, symbols.offset + _SYMBOL.size * index)
            if section != UNDEFINED and data[strings + start : strings + start + len(wanted)] == wanted:
                return int(size)
            is_last = _WORD.unpack_from(data, chains + _WORD.size * index)[0] & 1
            index = 0 if is_last else index + 1
        return None

    @functools.cached_property
    def _hash_tables(self) -> list[Section]:
        return self._of_type(_SHT_GNU_HASH)

    def exported_names(self) -> bytes:
        """The text of a shared library's symbol table, which is far quicker to search than `symbols`."""
        return b"".join(self._contents(self.sections[table.link]) for table in self._of_type(_SHT_DYNSYM))

    def exported_code(self, name: re.Pattern[bytes]) -> Iterator[bytes]:
        """The machine code of each function in a shared library whose name starts with a match."""
        for table in self._of_type(_SHT_DYNSYM):
            names = self._contents(self.sections[table.link])
            starts = {match.start() for match in name.finditer(names)}
            for start, _, _, index, address, size in _SYMBOL.iter_unpack(self._contents(table)):
                if start in starts and UNDEFINED < index < _SHN_LORESERVE:
                    offset = address - self.sections[index].address + self.sections[index].offset
                    yield self._data[offset : offset + size]

    def references(self) -> Iterator[tuple[int, set[int]]]:
        """Each loaded section's index, with the indices of the symbols that it refers to."""
        for table in self._of_type(_SHT_RELA):
            if self.sections[table.info].flags & _SHF_ALLOC:
                yield table.info, set(memoryview(self._contents(table)).cast("I")[3::6])

    def relocations(self, sections: Container[int]) -> Iterator[tuple[int, int, int, int]]:
        """The section, offset, symbol and addend of each reference from `sections`."""
        for table in self._of_type(_SHT_RELA):
            if table.info in sections:
                for offset, symbol, addend in struct.iter_unpack("<Q4xIq", self._contents(table)):
                    yield table.info, offset, symbol, addend

    def groups(self) -> Iterator[list[int]]:
        """The sets of loaded sections that a linker keeps or drops together."""
        for group in self._of_type(_SHT_GROUP):
            members = memoryview(self._contents(group)).cast("I")[1:]
            yield [member for member in members if self.sections[member].flags & _SHF_ALLOC]

    def undefine(self, symbols: dict[int, int]) -> None:
        """Turns symbols, by index, into imports with the given bindings."""
        for table in self._of_type(_SHT_SYMTAB):
            for index, binding in symbols.items():
                offset = table.offset + index * _SYMBOL.size
                name, info, *_ = _SYMBOL.unpack_from(self._data, offset)
                _SYMBOL.pack_into(self._data, offset, name, binding << 4 | info & 15, 0, UNDEFINED, 0, 0)

    def binding_edits(self, symbols: Container[int], binding: int) -> Iterator[tuple[int, bytes]]:
        """The places and the bytes that give these symbols of a shared library, by index, another binding."""
        for table in self._of_type(_SHT_DYNSYM):
            for index, (_, info, *_) in enumerate(_SYMBOL.iter_unpack(self._contents(table))):
                if index in symbols:
                    yield table.offset + index * _SYMBOL.size + _WORD.size, bytes([binding << 4 | info & 15])

    def dynamic_strings(self, tag: int) -> list[str]:
        """The values of a dynamic entry such as DT_NEEDED."""
        return [os.fsdecode(self._string_at(place)) for _, place in self._dynamic_entries(tag)]

    def set_search_path(self, folders: str) -> bool:
        """Writes over the rpath, and says whether it could. One that is too short for that is dropped."""
        new, is_set = os.fsencode(folders), False
        for entry, place in self._dynamic_entries(DT_RPATH, DT_RUNPATH):
            if len(self._string_at(place)) >= len(new):
                self._data[place : place + len(new) + 1] = new + b"\0"
                is_set = True
            else:  # This tag means nothing in a library.
                _DYNAMIC.pack_into(self._data, entry, _DT_DEBUG, 0)
        return is_set

    def _dynamic_entries(self, *tags: int) -> Iterator[tuple[int, int]]:
        """Where each entry with one of these tags lies in the file, and where its string does."""
        for table in self._of_type(_SHT_DYNAMIC):
            for index, (tag, value) in enumerate(_DYNAMIC.iter_unpack(self._contents(table))):
                if tag in tags:
                    yield table.offset + index * _DYNAMIC.size, self.sections[table.link].offset + value

    def _string_at(self, place: int) -> bytes:
        return self._data[place : self._data.find(b"\0", place)]

    def needed_versions(self) -> Iterator[str]:
        """The versions of other libraries' symbols that it asks for, such as `GLIBC_2.34`."""
        for table in self._of_type(_SHT_GNU_VERNEED):
            entry, strings = table.offset, self.sections[table.link].offset
            for _ in range(table.info):
                count, to_first, to_next = struct.unpack_from("<2xH4xII", self._data, entry)
                version, entry = entry + to_first, entry + to_next
                for _ in range(count):
                    name, to_next = struct.unpack_from("<8xII", self._data, version)
                    yield self._string_at(strings + name).decode("latin-1")
                    version += to_next

    def save(self, path: Path) -> None:
        with open(path, "xb") as file:
            file.write(self._data)

    def save_stripped(self, path: Path) -> None:
        """Without the sections that follow all that is loaded: local symbols and debugging information."""
        loaded = [index for index, section in enumerate(self.sections) if section.flags & _SHF_ALLOC]
        kept = self.sections[: loaded[-1] + 1]
        end = max(section.offset + section.size for section in kept if section.type != _SHT_NOBITS)
        segments_at, segment_size, segment_count = struct.unpack_from("<32xQ14xHH", self._data)
        end = max(end, segments_at + segment_size * segment_count)
        names = self.sections[self._section_names]
        table_at = (end + names.size + 7) & -8
        kept = [*kept, names._replace(offset=end)]
        header = bytearray(self._data[:64])
        struct.pack_into("<Q", header, 40, table_at)
        struct.pack_into("<HH", header, 60, len(kept), len(kept) - 1)
        with open(path, "xb") as file, memoryview(self._data) as data:
            file.write(header)
            file.write(data[len(header) : end])
            file.write(self._contents(names).ljust(table_at - end, b"\0"))
            file.write(b"".join(_SECTION.pack(*section) for section in kept))
