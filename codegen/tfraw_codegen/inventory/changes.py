"""What differs between two manifests."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from tfraw_codegen.inventory.members import Manifest, Member, members_of
from tfraw_codegen.inventory.signatures import Signature, plain_name, signature_of
from tfraw_codegen.listings.model import FREE_FUNCTION_OWNER

Overloads = dict[Signature, Member]


@dataclass
class Group:
    """The changes to one class, enum or namespace."""

    owner: str
    status: str  # Of the owner itself: "added", "removed" or "changed".
    added: list[Member] = field(default_factory=list)
    removed: list[Member] = field(default_factory=list)
    changed: list[tuple[Member, Member]] = field(default_factory=list)


class _Side:
    def __init__(self, manifest: Manifest) -> None:
        headers = set(manifest.headers)
        classes = [entry for entry in manifest.classes if entry.kind == "class"]
        self.types = {c.name: c.location for c in classes} | {enum.name: enum.location for enum in manifest.enums}
        self.handles = {entry.name for entry in classes if not entry.has_members}
        # These are here only while a bound header mentions them, so their absence says nothing.
        self.incidental = {
            name for name, place in self.types.items() if headers and (place or "").rpartition(":")[0] not in headers
        }
        self.members: dict[str, dict[str, Overloads]] = {}
        for member in members_of(manifest):
            if member.origin in ("header", "template") and member.kind not in ("internal", "removed"):
                overloads = self.members.setdefault(member.owner, {}).setdefault(plain_name(member.cpp_name), {})
                overloads.setdefault(signature_of(member.declared), member)


def compare(old_manifest: Manifest, new_manifest: Manifest) -> Iterator[Group]:
    old, new = _Side(old_manifest), _Side(new_manifest)
    unknown = old.handles | new.handles | (old.incidental - new.types.keys()) | (new.incidental - old.types.keys())
    for owner in sorted({*old.members, *new.members, *old.types, *new.types} - unknown):
        was, now = owner in old.types, owner in new.types
        group = Group(owner or FREE_FUNCTION_OWNER, "changed" if was == now else "added" if now else "removed")
        before, after = old.members.get(owner, {}), new.members.get(owner, {})
        for name in sorted({*before, *after}):
            _compare_overloads(before.get(name, {}), after.get(name, {}), group)
        if group.status != "changed" or group.added or group.removed or group.changed:
            yield group


def _compare_overloads(old: Overloads, new: Overloads, group: Group) -> None:
    """Pairs the overloads that went with those that came, the most alike first."""
    gone = {signature: member for signature, member in old.items() if signature not in new}
    come = {signature: member for signature, member in new.items() if signature not in old}
    for before, after in sorted(((a, b) for a in gone for b in come), key=lambda pair: _unlikeness(*pair)):
        if before in gone and after in come:
            group.changed.append((gone.pop(before), come.pop(after)))
    group.removed += gone.values()
    group.added += come.values()


def _unlikeness(a: Signature, b: Signature) -> tuple[bool, float, bool]:
    return a.const != b.const, -SequenceMatcher(None, a.params or (), b.params or ()).ratio(), a.type != b.type
