"""Finds members by any of their names."""

from __future__ import annotations

import re
from collections.abc import Iterable

from tfraw_codegen.inventory.members import Member


def search(members: Iterable[Member], pattern: str) -> list[Member]:
    """Those with a name that contains `pattern`, in any case. With `*` or `?` it must match a whole name.

    Members whose name is exactly the pattern come first.
    """
    wanted = _plain(pattern)
    is_glob = any(sign in wanted for sign in "*?") and not re.search(r"operator\W", wanted)
    glob = re.compile(re.escape(wanted).replace(r"\*", ".*").replace(r"\?", "."))
    # A symbol spells out its parameter types, which would match every user of a class.
    by_symbol = wanted.startswith("tfraw_") or re.search(r"[a-z0-9]__[a-z]", wanted)
    found = []
    for member in members:
        names = [symbol.lower() for symbol in member.symbols] if by_symbol else _names(member)
        if any(glob.fullmatch(name) if is_glob else wanted in name for name in names):
            found.append((wanted not in names, member))
    return [member for _, member in sorted(found, key=lambda entry: (entry[0], entry[1].owner, entry[1].name))]


def _plain(name: str) -> str:
    return re.sub(
        r"^\.?(tfraw|tensorflow|tsl|absl|google(?=\.protobuf))\.", "", name.strip().replace("::", ".").lower()
    )


def _names(member: Member) -> list[str]:
    if member.python is None:  # What every class has, such as its destructor.
        return []
    name = _plain(member.name)
    return [name, f"{member.owner.lower()}.{name}".lstrip("."), member.python.lower()]
