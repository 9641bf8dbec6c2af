"""The rules format."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import msgspec

from tfraw_codegen.roles import ROLES

FORMAT = 1

Texts = tuple[str, ...]
if TYPE_CHECKING:
    Role = str
else:
    Role = Literal[tuple(ROLES)]


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    pass


class Rule(_Table, frozen=True, kw_only=True):
    versions: str = ""  # A range such as ">=2.16".
    optional: bool = False  # Matching nothing is expected in some releases.
    origin: str = ""  # Filled in by the loader.


class ClassRule(Rule, frozen=True, kw_only=True):
    """Also the sum of all rules for one class. The last five keys do not pass to derived classes."""

    match: Texts = ()
    skip: str | None = None
    release: str | None = None
    points_to: Texts | None = None
    copies: Literal["value", "independent"] | None = None
    owned_by_root: bool | None = None
    copyable: bool | None = None
    quick: bool | None = None
    exclusive: bool | None = None
    ends_iterators: bool | None = None
    require: Texts = ()
    as_file_name: str | None = None
    as_output: Texts = ()
    on_failure: str | None = None
    message: bool | None = None
    is_status: bool | None = None
    listed_as: Texts = ()
    converts_from: str | None = None
    mixin: str | None = None
    subclassable: bool | None = None
    subclassed_as: str | None = None


class MemberRule(Rule, frozen=True, kw_only=True):
    """Also the sum of all rules for one member."""

    match: Texts = ()
    params: str | None = None
    returns: str | None = None
    skip: str | None = None
    internal: bool | None = None
    rename: str | None = None
    short_symbol: bool | None = None
    result: Literal["owned", "borrowed", "static"] | None = None
    binary: bool | None = None
    false_is_failure: bool | None = None
    must_use: bool | None = None
    file_names: Texts | None = None
    nullable: Texts = ()
    takes: Texts = ()
    releases: Texts = ()
    destroys: Texts = ()
    frees: Texts = ()
    stores_callback: Texts = ()
    keeps: Texts | None = None
    holder: Texts = ()
    lies_in: Texts = ()
    only_reads: Texts = ()
    lengths: dict[str, str | int] = {}
    invalidates: Texts = ()
    spares_views: bool | None = None
    leaves_self: bool | None = None
    tag: str | None = None
    invalidates_tags: Texts = ()
    quick: bool | None = None
    unchecked: bool | None = None
    before: Texts = ()
    after: Texts = ()
    call: str | None = None
    hazard: str | None = None
    listed_as: Texts = ()


class TemplateRule(Rule, frozen=True, kw_only=True):
    match: Texts
    types: Texts = ()
    params: str | None = None
    returns: str | None = None
    through: str | None = None
    fallback: bool = False


class AddRule(Rule, frozen=True, kw_only=True):
    name: str
    params: str
    call: str
    owner: str | None = msgspec.field(default=None, name="class")
    result: str | None = None
    adapter: bool = False
    comment: str = ""
    for_each: dict[str, str] = {}


class Surface(_Table, frozen=True, kw_only=True):
    headers: tuple[str | Texts, ...] = ()  # A list gives the places that one header has had.
    includes: Texts = ()
    searched: Texts = ()
    names: Texts = ()
    essentials: Texts = ()
    followed_bases: Texts = ()
    foreign_namespaces: Texts = ()
    lookup_namespaces: Texts = ()


Guess = Literal[
    "setter", "changes_object", "stores_pointer", "accessor", "done", "deallocator", "count", "data", "object_count",
    "objects", "file", "sets_file", "takes_only_files", "takes_file_first", "source_or_target", "any_name",
    "count_of", "length_of",
]  # fmt: skip


class Rules(_Table, frozen=True, kw_only=True):
    format: int = FORMAT
    surface: Surface = Surface()
    namespaces: dict[str, str] = {}
    types: dict[Role, Texts] = {}
    names: dict[str, str] = {}
    aliases: dict[str, str] = {}
    guesses: dict[Guess, str] = {}
    needs: dict[str, Texts] = {}
    classes: tuple[ClassRule, ...] = msgspec.field(default=(), name="class")
    members: tuple[MemberRule, ...] = msgspec.field(default=(), name="member")
    templates: tuple[TemplateRule, ...] = msgspec.field(default=(), name="template")
    additions: tuple[AddRule, ...] = msgspec.field(default=(), name="add")
