"""The pages of what a build has bound, from its call table. Their text is that of `help()`."""

from __future__ import annotations

from collections.abc import Iterator

from manual.forms import form_of
from manual.pages import Member, Page, Word
from manual.written import members_of_mixin
from tfraw_ffi.table import ClassEntry, EnumEntry, NamespaceEntry, Table


def bound_pages(table: Table) -> Iterator[Page]:
    types = {key: table.read(line) for key, line in table.types.items()}
    derived: dict[str, list[Word]] = {}
    for key, entry in sorted(types.items()):
        for base in getattr(entry, "bases", ()):
            derived.setdefault(base.key, []).append(Word(key, key))
    for key, entry in types.items():
        if isinstance(entry, EnumEntry):
            yield Page(key, "enum", entry.doc, values=list(entry.values))
            continue
        page = _scope(table, Page(key, "class", entry.doc), entry, types)
        page.links = {"Bases": [Word(base.key, base.key) for base in entry.bases] or [Word("Pointer", "Pointer")]} | (
            page.links | {"Derived classes": derived.get(key, [])}
        )
        bound = {member.name for member in page.members}
        page.members += (each for mixin in entry.mixins for each in members_of_mixin(mixin) if each.name not in bound)
        yield page
    for path, line in table.namespaces.items():
        if path not in types:
            yield _scope(table, Page(path, "namespace"), table.read(line), types)


def _scope(table: Table, page: Page, entry: ClassEntry | NamespaceEntry, types: dict[str, object]) -> Page:
    page.links = {"Namespaces": [], "Classes": [], "Enums": [], "Other names": []}
    for name, path in sorted(entry.links.items()):
        if path != f"{page.key}.{name}".lstrip("."):
            heading, path = "Other names", path if path in types else path.rpartition(".")[0]
        else:
            heading = {ClassEntry: "Classes", EnumEntry: "Enums"}.get(type(types.get(path)), "Namespaces")
        page.links[heading].append(Word(name, path))
    for name, style, line in entry.members:
        if not name.startswith("_") or name.endswith("__"):
            member = table.read(line)
            called = page.key.rpartition(".")[2] if style == "constructor" else name
            forms = {tuple(form_of(called, plan)): None for plan in member.plans}
            declarations = frozenset(plan.declaration for plan in member.plans)
            note = "field" if member.is_field else style
            page.members.append(Member(name, note, [*map(list, forms)], member.doc.split("\n\n"), declarations))
    page.members += (Member(name, "template: takes a subscript") for name in entry.templates)
    page.missing = {name: reason for name, reason in entry.missing.items() if not name.startswith("_")}
    return page
