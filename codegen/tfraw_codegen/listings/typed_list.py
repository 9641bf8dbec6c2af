"""Reads a list typed by hand: one class or member a line."""

import re
from dataclasses import replace

from tfraw_codegen.listings.collector import Collector, class_name, problem, to_class, to_member
from tfraw_codegen.listings.model import FREE_FUNCTION_OWNER, ListedClass, ListedMember, Listing, Location
from tfraw_codegen.listings.syntax import Declaration, Parser, Unreadable
from tfraw_codegen.listings.text import Lines

_COMMENT_OR_RULE = re.compile(r"#|//|[-=_*~]+$")
_ENTRY_END = re.compile(r"(?:throws [\w$., ]*\w)?[;,]?\s*(?:(?:#|//).*)?")
_TITLE = re.compile(r".*:|\S+(?:\s+\S+){2,}")
_CODE = re.compile(r"\w\(|[\w$](?:\.|::|#)[^\W\d]|^@|\w, *[A-Z]\w*(?:,|$)")


def read_typed_list(text: str, file: str) -> Listing | None:
    """None if most of the text is something else."""
    found = Collector()
    entries = 0
    heading: tuple[str, int] | None = None  # The last class and its indent: lines indented below it are its members.
    lines = Lines(text, file)
    while lines.advance():
        if _COMMENT_OR_RULE.match(lines.line):
            continue
        parser = Parser(text, lines.location, lines.start)
        try:
            declaration = parser.declaration()
            if not _ENTRY_END.fullmatch(lines.rest(parser.position)):
                raise Unreadable("expected one entry a line, such as Class or Class.method(int i)")
            if heading and lines.indent <= heading[1]:
                heading = None
            entry = _entry(declaration, heading[0] if heading else None, lines.location)
        except Unreadable as error:
            is_title = not entries and _TITLE.fullmatch(lines.line) and not _CODE.search(lines.line)
            if not is_title:
                found.problems.append(problem(lines.location, lines.line, str(error)))
            lines.retry_at(parser.position)
        else:
            if isinstance(entry, ListedClass):
                found.add_class(entry)
                heading = (entry.name, lines.indent)
            else:
                found.add_member(entry)
            entries += 1
            lines.skip_to(parser.position)
    broken_signatures = sum(bool(_CODE.search(each.text)) for each in found.problems)
    if len(found.problems) - broken_signatures > entries:
        return None
    return found.listing()


def _entry(declaration: Declaration, owner: str | None, location: Location) -> ListedClass | ListedMember:
    qualifier, name = declaration.path[:-1], declaration.path[-1]
    if declaration.keyword == "class":
        return to_class(declaration, location)
    if declaration.params is not None:
        return _callable(declaration, owner, location)
    if declaration.keyword == "new":
        raise Unreadable("expected the constructor's parameters in parentheses")
    if declaration.type:
        return to_member(declaration, "field", owner, location)
    if name[0].isupper() and qualifier != (FREE_FUNCTION_OWNER,) and (qualifier or not owner):
        return to_class(declaration, location, whole=True)
    # A lone word is a free function only if it cannot be prose.
    owner = owner or (FREE_FUNCTION_OWNER if "_" in name else None)
    return replace(to_member(declaration, "method", owner, location), any_overload=True)


def _callable(declaration: Declaration, owner: str | None, location: Location) -> ListedMember:
    qualifier, name = declaration.path[:-1], declaration.path[-1]
    if not declaration.type:
        names_a_class = name == owner.rpartition(".")[2] if owner else name[0].isupper()
        if declaration.keyword == "new" or (not qualifier and names_a_class):
            return to_member(declaration, "constructor", owner, location)
        if qualifier[-1:] == (name,):
            return to_member(declaration, "constructor", class_name(qualifier), location)
    # `long size()` was copied from some class's page, since a free function would be static.
    if not owner and (not declaration.type or "static" in declaration.prefix.modifiers):
        owner = FREE_FUNCTION_OWNER
    return to_member(declaration, "method", owner, location)
