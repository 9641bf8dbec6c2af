"""Finds members by any of their names."""

from __future__ import annotations

import re
from collections.abc import Iterable

from tfraw_codegen.inventory.members import Member


class Pattern:
    def __init__(self, text: str) -> None:
        self.wanted = _plain(text)
        is_glob = any(sign in self.wanted for sign in "*?") and not re.search(r"operator\W", self.wanted)
        self._glob = re.compile(re.escape(self.wanted).replace(r"\*", ".*").replace(r"\?", ".")) if is_glob else None

    def matches(self, names: Iterable[str]) -> bool:
        """`names` are in lower case, with dots."""
        return any(self._glob.fullmatch(name) if self._glob else self.wanted in name for name in names)


def search(members: Iterable[Member], text: str) -> list[Member]:
    """Those with a name that contains `text`, in any case. With `*` or `?` it must match a whole name.

    Members whose name is exactly the pattern come first.
    """
    pattern = Pattern(text)
    wanted = pattern.wanted
    # A symbol spells out its parameter types, which would match every user of a class.
    by_symbol = wanted.startswith("tfraw_") or re.search(r"[a-z0-9]__[a-z]", wanted)
    found = []
    for member in members:
        names = [symbol.lower() for symbol in member.symbols] if by_symbol else _names(member)
        if pattern.matches(names):
            found.append((wanted not in names, member))
    return [member for _, member in sorted(found, key=lambda entry: (entry[0], entry[1].owner, entry[1].cpp_name))]


def is_exact(member: Member, text: str) -> bool:
    return _plain(text) in (*_names(member), *map(str.lower, member.symbols))


def _plain(name: str) -> str:
    return re.sub(
        r"^\.?(tfraw|tensorflow|tsl|absl|google(?=\.protobuf))\.", "", name.strip().replace("::", ".").lower()
    )


def _names(member: Member) -> list[str]:
    if member.python is None:  # What every class has, such as its destructor.
        return []
    name = _plain(member.cpp_name)
    return [name, f"{member.owner.lower()}.{name}".lstrip("."), member.python.lower()]
