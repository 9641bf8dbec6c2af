"""Turns declarations into members and classes, and keeps each once."""

from dataclasses import replace

from tfraw_codegen.listings.model import (
    FREE_FUNCTION_OWNER,
    ListedClass,
    ListedMember,
    Listing,
    Location,
    MemberKind,
    Problem,
)
from tfraw_codegen.listings.syntax import PRIMITIVES, Declaration, Unreadable, without_package

_EXCERPT_LENGTH = 200


def class_name(path: tuple[str, ...]) -> str:
    path = without_package(path)
    return ".".join(path[1:] if len(path) > 1 and path[0] == FREE_FUNCTION_OWNER else path)


def to_class(declaration: Declaration, location: Location, *, whole: bool = False) -> ListedClass:
    namespace = next((each.value for each in declaration.prefix.annotations if each.name == "Namespace"), None)
    return ListedClass(class_name(declaration.path), namespace, whole, location)


def to_member(declaration: Declaration, kind: MemberKind, page_owner: str | None, location: Location) -> ListedMember:
    """`page_owner` is the class that an unqualified name belongs to."""
    qualifier, name = declaration.path[:-1], declaration.path[-1]
    if name in PRIMITIVES:
        raise Unreadable("expected a name after the type")
    if kind == "constructor":
        is_page_class = page_owner is not None and page_owner.rpartition(".")[2] == name
        owner = page_owner if is_page_class else class_name(declaration.path)
    else:
        owner = class_name(qualifier) if qualifier else page_owner
    if owner is None:
        raise Unreadable(f"nothing says which class has this member; write Class.{name}, or copy the whole page")
    static = "static" in declaration.prefix.modifiers
    params = declaration.params or ()
    annotations = declaration.prefix.annotations
    return ListedMember(
        owner, name, kind, params, declaration.type, static, annotations, location, declaration.any_params
    )


def to_page_member(declaration: Declaration, page_owner: str | None, location: Location) -> ListedMember:
    """Javadoc prints a type before everything but a constructor."""
    if declaration.any_params:
        raise Unreadable("expected parameters")
    if declaration.params is not None:
        return to_member(declaration, "method" if declaration.type else "constructor", page_owner, location)
    if not declaration.type:
        raise Unreadable("expected a type and a name")
    return to_member(declaration, "field", page_owner, location)


def problem(location: Location, text: str, message: str) -> Problem:
    """The excerpt is one short printable line, as it goes to a terminal."""
    excerpt = " ".join(text[:_EXCERPT_LENGTH].split())
    return Problem(location, "".join(each if each.isprintable() else "?" for each in excerpt), message)


class Collector:
    def __init__(self) -> None:
        self.members: dict[tuple[object, ...], ListedMember] = {}
        self.classes: dict[str, ListedClass] = {}
        self.problems: list[Problem] = []

    def add_member(self, member: ListedMember) -> None:
        first = self.members.get(member.key)
        self.members[member.key] = _merge(first, member) if first else member

    def add_class(self, listed: ListedClass) -> None:
        if listed.name == FREE_FUNCTION_OWNER and not listed.whole:
            return
        first = self.classes.get(listed.name, listed)
        self.classes[listed.name] = replace(
            first, namespace=first.namespace or listed.namespace, whole=first.whole or listed.whole
        )

    def add_listing(self, listing: Listing) -> None:
        for member in listing.members:
            self.add_member(member)
        for listed in listing.classes:
            self.add_class(listed)
        self.problems += listing.problems

    def listing(self) -> Listing:
        return Listing(tuple(self.members.values()), tuple(self.classes.values()), tuple(dict.fromkeys(self.problems)))


def _merge(first: ListedMember, later: ListedMember) -> ListedMember:
    params = tuple(
        replace(old, name=old.name or new.name, annotations=max(old.annotations, new.annotations, key=len))
        for old, new in zip(first.params, later.params, strict=True)
    )
    return replace(
        first,
        params=params,
        returns=first.returns or later.returns,
        static=first.static or later.static,
        annotations=max(first.annotations, later.annotations, key=len),
    )
