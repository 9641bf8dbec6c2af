"""Finds what a listing's names stand for. Listings leave out C++ namespaces."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from tfraw_codegen.listings.model import FREE_FUNCTION_OWNER, Listing
from tfraw_codegen.listings.syntax import PRIMITIVES

_JAVA_TYPES = PRIMITIVES | {"String", "Object", "Class"}


def simple_type(java: str) -> str:
    return java.removeprefix(f"{FREE_FUNCTION_OWNER}.").partition("<")[0].removesuffix("...").replace("[]", "")


def listed_names(listing: Listing) -> list[str]:
    """Every class and free function that a listing mentions."""
    names = [listed.name for listed in listing.classes]
    for member in listing.members:
        names.append(member.name if member.owner == FREE_FUNCTION_OWNER else member.owner)
        names += [simple_type(type_) for type_ in (member.returns or "void", *(param.type for param in member.params))]
    return [name for name in dict.fromkeys(names) if name not in _JAVA_TYPES]


class NameIndex:
    """Looks a dotted name up among Python paths: as it stands, or else as the end of one."""

    def __init__(self, paths: Iterable[str], aliases: Mapping[str, str], namespaces: Mapping[str, str]) -> None:
        self._aliases = aliases
        self._namespaces = namespaces  # By listed name: the path of the namespace that the listing gives it.
        self._by_last: dict[str, list[str]] = {}
        for path in (*paths, *aliases):
            self._by_last.setdefault(path.rpartition(".")[2], []).append(path)

    def find(self, name: str) -> list[str]:
        """The likeliest first: in the stated namespace, then the least nested."""
        found = [path for path in self._by_last.get(name.rpartition(".")[2], ()) if f".{path}".endswith(f".{name}")]
        stated = f"{self._namespaces[name]}.{name}".lstrip(".") if name in self._namespaces else name
        found.sort(key=lambda path: (path != stated, path.count("."), path in self._aliases, path))
        return list(dict.fromkeys(self._aliases.get(path, path) for path in found))
