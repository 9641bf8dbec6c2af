"""Reads a list typed by hand: one class or member a line."""

import re
from dataclasses import replace

from tfraw_codegen.listings.collector import Collector, class_name, problem, to_class, to_member
from tfraw_codegen.listings.model import FREE_FUNCTION_OWNER, ListedMember, Listing, Location
from tfraw_codegen.listings.syntax import Declaration, Parser, TooDeep, Unreadable
from tfraw_codegen.listings.text import Lines, too_deep

_COMMENT_OR_RULE = re.compile(r"#|//|[-=_*~]+$")
_ENTRY_END = re.compile(r"(?:throws [\w$., ]+)?[;,]?\s*(?:(?:#|//).*)?")
_TITLE = re.compile(r".*:|\S+(?:\s+\S+){2,}")
_CODE = re.compile(r"\w\(|[^\W\d](?:\.|::)[^\W\d]|\w, *[A-Z]\w*(?:,|$)")


def read_typed_list(text: str, file: str) -> Listing | None:
    """None if most of the text is something else."""
    found = Collector()
    entries = 0
    lines = Lines(text, file)
    while lines.advance():
        is_title = not entries and _TITLE.fullmatch(lines.line) and not _CODE.search(lines.line)
        if _COMMENT_OR_RULE.match(lines.line) or (is_title and not lines.line.startswith("@")):
            continue
        parser = Parser(text, lines.start)
        try:
            declaration = parser.declaration()
            if not _ENTRY_END.fullmatch(lines.rest(parser.position)):
                raise Unreadable("expected one entry a line, such as Tensor or Tensor.dim_size(int d)")
            _add(declaration, lines.location, found)
        except Unreadable as error:
            found.problems.append(problem(lines.location, lines.line, str(error)))
            lines.retry_at(parser.position)
        except TooDeep:
            raise too_deep(lines.location) from None
        else:
            entries += 1
            lines.skip_to(parser.position)
    broken_signatures = sum(bool(_CODE.search(each.text)) for each in found.problems)
    if len(found.problems) - broken_signatures > entries:
        return None
    listing = found.listing()
    owners = {member.owner for member in listing.members}
    classes = tuple(replace(each, whole=each.whole or each.name not in owners) for each in listing.classes)
    return replace(listing, classes=classes)


def _add(declaration: Declaration, location: Location, found: Collector) -> None:
    qualifier, name = declaration.path[:-1], declaration.path[-1]
    if declaration.keyword == "class":
        found.add_class(to_class(declaration, location))
    elif declaration.params is not None:
        found.add_member(_callable(declaration, location))
    elif declaration.keyword == "new":
        raise Unreadable("expected the constructor's parameters in parentheses")
    elif declaration.type:
        found.add_member(to_member(declaration, "field", None, location))
    elif name[0].isupper() and qualifier != (FREE_FUNCTION_OWNER,):
        found.add_class(to_class(declaration, location, whole=True))
    else:
        # A lone word is a function only if it cannot be prose.
        owner = FREE_FUNCTION_OWNER if "_" in name else None
        found.add_member(replace(to_member(declaration, "method", owner, location), any_overload=True))


def _callable(declaration: Declaration, location: Location) -> ListedMember:
    qualifier, name = declaration.path[:-1], declaration.path[-1]
    if not declaration.type:
        if declaration.keyword == "new" or (not qualifier and name[0].isupper()):
            return to_member(declaration, "constructor", None, location)
        if qualifier[-1:] == (name,):
            return to_member(declaration, "constructor", class_name(qualifier), location)
    return to_member(declaration, "method", FREE_FUNCTION_OWNER, location)
