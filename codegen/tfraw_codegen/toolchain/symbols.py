"""Decides, before linking, which functions can link and which data must come from the libraries."""

import ctypes
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tfraw_codegen import elf

_STARTUP_SECTIONS = (".init_array", ".fini_array", ".ctors", ".dtors")
_VTABLES = ("_ZTV", "_ZTT", "_ZTC")
_GUARD = "_ZGV"
_EXCEPTION_TABLE = ".gcc_except_table"

# A section, as its object's number and its own; or the name of a global symbol.
Node = tuple[int, int] | str


class ObjectFile:
    def __init__(self, path: Path) -> None:
        self.file = elf.Elf(path)
        self.symbols = self.file.symbols()
        globals_ = [symbol for symbol in self.symbols if symbol.binding != elf.LOCAL]
        self.defined = {symbol.name: symbol for symbol in globals_ if symbol.section != elf.UNDEFINED}
        self.needed = {s.name for s in globals_ if s.section == elf.UNDEFINED and s.binding != elf.WEAK}


def is_shared_data(symbol: elf.Symbol) -> bool:
    is_data = symbol.type in (elf.OBJECT, elf.TLS) and not symbol.name.startswith(_VTABLES)
    return is_data and symbol.binding != elf.GLOBAL and not symbol.hidden


def shared_data(objects: Sequence[ObjectFile], exported_size: Callable[[str], int | None]) -> set[str]:
    """The inline variables, function statics and typeinfo that both our objects and a library define.

    C++ promises one of each per process. Hiding ours would make a second registry or hash seed, so we import the
    library's instead. Functions and vtables have no identity, and stay ours.
    """
    ours = {name: symbol.size for file in objects for name, symbol in file.defined.items() if is_shared_data(symbol)}
    shared = set()
    for name, size in ours.items():
        if exported_size(name) != size or name.startswith(_GUARD):
            continue
        guard = _GUARD + (name[2:] if name.startswith("_Z") else f"{len(name)}{name}")
        # With a guard on one side only, one compiler initialises at run time what the other made constant.
        if (guard in ours) == (exported_size(guard) is not None):
            shared.update({name, guard} & ours.keys())
    return shared


@dataclass(frozen=True)
class Unlinkable:
    symbols: dict[str, str]  # Each global symbol that cannot link, with a missing one that it reaches.
    at_startup: str | None  # A missing symbol that a static initialiser reaches.


def find_unlinkable(objects: Sequence[ObjectFile], missing: Collection[str], imported: Collection[str]) -> Unlinkable:
    """Follows relocations backwards from the missing symbols, as `--gc-sections` follows them forwards."""
    if not missing:
        return Unlinkable({}, None)
    users: defaultdict[Node, list[Node]] = defaultdict(list)
    startup: list[Node] = []
    for name, node in _chosen_definitions(objects).items():
        if name not in imported:
            users[node].append(name)
    for number, file in enumerate(objects):
        names = file.file.section_names()
        startup += ((number, index) for index, name in enumerate(names) if name.startswith(_STARTUP_SECTIONS))
        for user, used in _uses(number, file, names):
            users[used].append(user)

    causes: dict[Node, str] = {name: name for name in sorted(missing)}
    queue = deque(causes)
    while queue:
        reached = queue.popleft()
        for user in users.get(reached, ()):
            if user not in causes:
                causes[user] = causes[reached]
                queue.append(user)
    return Unlinkable(
        {node: cause for node, cause in causes.items() if isinstance(node, str)},
        next((causes[node] for node in startup if node in causes), None),
    )


def _uses(number: int, file: ObjectFile, names: list[str]) -> Iterator[tuple[Node, Node]]:
    """Each section of an object, with each thing that it needs."""
    targets: list[Node] = [(number, s.section) if s.binding == elf.LOCAL else s.name for s in file.symbols]
    indices = {name: index for index, name in enumerate(names)}
    # A function reaches the types that it catches through .eh_frame and its exception table.
    catchers = {
        index: indices.get(name.replace(_EXCEPTION_TABLE, ".text", 1), index)
        for index, name in enumerate(names)
        if name.startswith(_EXCEPTION_TABLE)
    }
    # Clang pools the pointers to all caught types in one section.
    pool = indices.get(".data", elf.NO_SECTION)
    pooled = {offset: targets[symbol] for _, offset, symbol, _ in file.file.relocations({pool})}
    for table, _, symbol, addend in file.file.relocations(catchers):
        target = targets[symbol]
        yield (number, catchers[table]), pooled.get(addend, target) if target == (number, pool) else target
    for section, referenced in file.file.references():
        if section not in catchers:
            for symbol in referenced:
                yield (number, section), targets[symbol]
    for first, *others in filter(None, file.file.groups()):
        for other in others:
            yield (number, first), (number, other)
            yield (number, other), (number, first)


def _chosen_definitions(objects: Sequence[ObjectFile]) -> dict[str, Node]:
    """As a linker chooses: a strong definition, else the first."""
    chosen: dict[str, Node] = {}
    for number, file in enumerate(objects):
        for name, symbol in file.defined.items():
            if symbol.binding == elf.GLOBAL or name not in chosen:
                chosen[name] = (number, symbol.section)
    return chosen


def demangle(name: str) -> str:
    if not name.startswith("_Z"):
        return name
    runtime = ctypes.CDLL("libstdc++.so.6")
    function = runtime["__cxa_demangle"]
    function.restype = ctypes.c_void_p
    address = function(name.encode("latin-1"), None, None, ctypes.byref(ctypes.c_int()))
    if not address:
        return name
    text = ctypes.string_at(address).decode("utf-8", "replace")
    runtime.free(ctypes.c_void_p(address))
    return text.replace("[abi:cxx11]", "")
