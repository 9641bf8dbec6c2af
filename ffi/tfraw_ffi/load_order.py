"""Makes the dynamic loader search libraries in a given order, without making their symbols global.

Some releases define thousands of symbols, registries among them, in both of TensorFlow's libraries. Its own Python
modules and a C program both use the framework's copies. A library that is opened by itself would use its own.
"""

import ctypes
import os
import struct
from collections.abc import Sequence
from pathlib import Path

_IDENTITY_SIZE = 20  # The start of an ELF header, up to its machine.
_HEADER, _SEGMENT, _ENTRY = struct.Struct("=I3QI6H"), struct.Struct("=2I6Q"), struct.Struct("=2Q")
_PT_LOAD, _PT_DYNAMIC, _PT_GNU_STACK = 1, 2, 0x6474E551
_DT_NULL, _DT_NEEDED, _DT_STRTAB, _DT_SYMTAB, _DT_STRSZ = 0, 1, 5, 6, 10
_READ_WRITE = 6
_NULL_SYMBOL = bytes(24)


def library_that_needs(libraries: Sequence[Path]) -> Path:
    """An empty library in memory. Opening it loads `libraries`, and each then searches them all in this order."""
    with libraries[0].open("rb") as model:
        image = _image(model.read(_IDENTITY_SIZE), [os.fsencode(library) for library in libraries])
    # It stays open, as the loader knows a library by its path. Not every Python has os.memfd_create.
    descriptor = ctypes.CDLL(None).memfd_create(b"tfraw-load-order", 1)  # MFD_CLOEXEC
    os.write(descriptor, image)
    return Path("/proc/self").resolve() / "fd" / str(descriptor)  # To a debugger, "self" would be the debugger.


def _image(identity: bytes, paths: list[bytes]) -> bytes:
    """A 64-bit ELF file: the header, three segments, the dynamic section, one symbol and the strings."""
    segments_at = _IDENTITY_SIZE + _HEADER.size
    dynamic_at = segments_at + 3 * _SEGMENT.size
    symbols_at = dynamic_at + (len(paths) + 4) * _ENTRY.size
    strings_at = symbols_at + len(_NULL_SYMBOL)
    strings, entries = b"\0", []
    for path in paths:
        entries.append((_DT_NEEDED, len(strings)))
        strings += path + b"\0"
    entries += [(_DT_SYMTAB, symbols_at), (_DT_STRTAB, strings_at), (_DT_STRSZ, len(strings)), (_DT_NULL, 0)]

    def segment(kind: int, start: int, end: int, alignment: int) -> bytes:
        return _SEGMENT.pack(kind, _READ_WRITE, start, start, start, end - start, end - start, alignment)

    return b"".join(
        [
            identity,
            _HEADER.pack(1, 0, segments_at, 0, 0, segments_at, _SEGMENT.size, 3, 0, 0, 0),
            segment(_PT_LOAD, 0, strings_at + len(strings), os.sysconf("SC_PAGESIZE")),
            segment(_PT_DYNAMIC, dynamic_at, symbols_at, 8),
            segment(_PT_GNU_STACK, 0, 0, 16),  # Without it, the loader would make the stack executable.
            *(_ENTRY.pack(*entry) for entry in entries),
            _NULL_SYMBOL,
            strings,
        ]
    )
