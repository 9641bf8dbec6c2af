"""Reads what a layer is to bind: headers, a text, the instances of a template, or a class to derive from."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import tfraw_shim
from tfraw_codegen.cpp.declarations import Api, Function, Record, Variable
from tfraw_codegen.cpp.types import Named, Type
from tfraw_codegen.errors import SourceError, UserError
from tfraw_codegen.headers.cache import cached_api, parse_after
from tfraw_codegen.headers.parse import Parsed, parse
from tfraw_codegen.headers.reader import read_parsed
from tfraw_codegen.headers.request import HeaderRequest
from tfraw_codegen.headers.sharing import defined_names, shared_forms
from tfraw_codegen.layers import Layers
from tfraw_codegen.lower.additions import function_probes, type_probes
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.code import helpers_named_in
from tfraw_codegen.lower.instances import Instance, dependent_members, instance_of
from tfraw_codegen.lower.members import declared_functions
from tfraw_codegen.lower.naming import Namer, identifier, join
from tfraw_codegen.matching.names import NameIndex, listed_names
from tfraw_codegen.request import TEXT_NAME
from tfraw_codegen.rules.book import RuleBook
from tfraw_codegen.rules.load import load_rules
from tfraw_codegen.surface import Surface, headers_declaring
from tfraw_codegen.toolchain import Compiler
from tfraw_codegen.vendored import MissingHeader

TEXT_PATH, SHARED_TEXT_PATH = "src/text.h", "src/shared_text.h"
_QUALIFIED_NAME = re.compile(r"\w+(?:::\w+)*")
# Errors that another header might cure.
_LACKS_DECLARATION = re.compile(
    r"incomplete|undeclared|undefined template|unknown type|not (been )?declared|not a member|not name a|no \w+ named"
)
_PLACE = re.compile(r"(/[^:\n]+):(\d+):")


@dataclass(frozen=True)
class Reading:
    api: Api  # Only what is new.
    compiled: tuple[str, ...]  # What its units include.
    includes: tuple[str, ...]  # What a layer above includes for it.
    asked: tuple[str, ...] = ()  # The user's own choice of headers.
    members: tuple[tuple[Named | None, Function], ...] = ()
    type: Named | None = None  # The class that was asked for.
    needs_prelude: bool = True  # It could not be read without the default headers.
    defined: tuple[str, ...] = ()  # The qualified names of a text's own classes, functions and variables.


def read_layer(surface: Surface, compiler: Compiler, stage: Path | None) -> tuple[Surface, Reading]:
    """The surface gains the headers that declare what its listing names."""
    if surface.below:
        return surface, _Reader(surface, surface.below, compiler).read(stage)
    api = cached_api(surface.header_request(compiler))
    index = name_index(api, Namer(Catalog(api, RuleBook(surface.rules))), {})
    listing = surface.listing
    owners = {c.name for c in listing.classes} | {m.owner for m in listing.members} | {m.name for m in listing.members}
    lacking = [name for name in listed_names(listing) if name in owners and not index.find(name.partition(".")[0])]
    for header in headers_declaring(surface, lacking):
        wider = replace(surface, found_headers=(*surface.found_headers, header))
        try:
            surface, api = wider, cached_api(wider.header_request(compiler))
        except UserError as problem:
            surface = replace(surface, notes=(*surface.notes, f"{header} declares a listed name, but {problem}"))
    return surface, Reading(api, surface.extra_headers, surface.extra_headers, surface.user_headers)


def name_index(api: Api, namer: Namer, namespaces: dict[str, str]) -> NameIndex:
    types = [record.type for record in api.records.values() if record.complete]
    types += [enum.type for enum in api.enums.values()]
    keys: dict[Type, str] = {type_: namer.key(type_) for type_ in types}
    free: list[Function | Variable] = [*api.functions, *api.variables]
    paths = [*keys.values(), *namer.chosen.values(), *(join(namer.path(entry.scope), entry.name) for entry in free)]
    aliases = {namer.path(name): keys[type_] for name, type_ in api.aliases.items() if type_ in keys}
    return NameIndex(dict.fromkeys(paths), {path: key for path, key in aliases.items() if path != key}, namespaces)


def new_probes(surface: Surface, api: Api) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The types and the functions that the request's own rules spell, and that `api` lacks."""
    rules = load_rules(surface.request.rules, surface.target.version)
    return (
        tuple(text for text in type_probes(rules) if text not in api.probed_types),
        tuple(text for text in function_probes(rules) if text not in api.probed_functions),
    )


class _Reader:
    """Reads what the layers below have not."""

    def __init__(self, surface: Surface, below: Layers, compiler: Compiler) -> None:
        self._surface, self._below, self._api = surface, below, below.api
        self._request = request = surface.request
        self._catalog = Catalog(below.api, RuleBook(surface.rules), below.bound)
        self._cpp_names = {key: name for name, key in below.bound.keys.items()}
        self._is_the_wheels = surface.target.has_header
        # A build from a wheel has none of the user's headers.
        folders = surface.include_dirs
        self._inherited = [name for name in below.includes if any((folder / name).is_file() for folder in folders)]
        is_one_line = request.template or request.subclass
        if is_one_line and not request.sees_all and all(map(self._is_the_wheels, self._inherited)):
            self._inherited = []  # Each of the wheel's headers stands alone, so only the declaring ones are needed.
        types, functions = new_probes(surface, below.api)
        whole = surface.header_request(compiler)
        self._prelude = whole.includes[: whole.prelude_length]
        self._blank = replace(
            whole, selected=(), names=surface.rules.surface.names, type_probes=types, function_probes=functions
        )
        self._needs_prelude = bool(functions)

    def read(self, stage: Path | None) -> Reading:
        request = self._request
        if request.subclass:
            reading = self._read_base(self._record(request.subclass))
        elif request.template:
            reading = self._read_template(request.template)
        elif request.text is None:
            reading = self._read_headers(self._surface.user_headers)
        else:
            assert stage
            reading = self._read_text(request.text.encode(errors="surrogateescape") + b"\n", stage)
        return replace(reading, needs_prelude=self._needs_prelude)

    def _read_headers(self, headers: tuple[str, ...]) -> Reading:
        api = self._parse(headers, selected=headers)[0]
        is_declared_only = any(not r.complete and name not in self._api.records for name, r in api.records.items())
        # Inside a build no later layer can complete a class, so the default headers get their chance.
        if is_declared_only and not (self._below.builds or self._needs_prelude):
            self._needs_prelude = True
            api = self._parse(headers, selected=headers)[0]
        return Reading(api, (*self._inherited, *headers), headers, headers)

    def _read_text(self, text: bytes, stage: Path) -> Reading:
        path, shared = stage / TEXT_PATH, stage / SHARED_TEXT_PATH
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text)
        api, parsed = self._parse((str(path),), selected=(str(path),))
        api.variables[:] = [each for each in api.variables if each.name.encode() in text]  # Not those of macros.
        for file, form in zip((path, shared), shared_forms(parsed, str(path), text, f"t{stage.name}"), strict=True):
            file.write_bytes(form)
        likely = self._likely_headers()
        compiled, defined = (*likely, *self._inherited, str(path)), defined_names(parsed, str(path))
        return Reading(api, compiled, (*likely, str(shared)), (str(path),), defined=defined)

    def _read_base(self, record: Record) -> Reading:
        headers = self._headers_for(record.place.header)
        if adapter := self._catalog.rule(record.type).subclassed_as:
            return self._read_class(adapter, (*headers, *_helper_headers(adapter)))
        if record.has_members:
            return Reading(Api(), (*self._inherited, *headers), headers, type=record.type)
        return self._read_class(str(record.type), headers)

    def _read_class(self, spelling: str, headers: tuple[str, ...]) -> Reading:
        api = self._with_dependent_members(headers, wanted_types=(spelling,))
        found = api.probed_types.get(spelling)
        if not isinstance(found, Named):
            raise SourceError(f"{spelling} is no class: {api.probe_errors.get(spelling, 'it cannot be named')}")
        return Reading(api, (*self._inherited, *headers), headers, type=found)

    def _read_template(self, path: str) -> Reading:
        arguments, namer = self._request.arguments, Namer(self._catalog)
        for name, place in self._api.class_templates.items():
            if namer.path(name) == path:
                return self._read_class(f"::{name}<{', '.join(arguments)}>", self._headers_for(place.header))
        scope, _, name = path.rpartition(".")
        owner = self._record(scope) if scope in self._cpp_names else None
        declared = self._api.functions if owner is None else declared_functions(self._catalog, owner)
        templates = [
            function
            for function in declared
            if function.is_template
            and identifier(function.name) == name
            and (owner or namer.path(function.scope) == scope)
        ]
        if not templates:
            raise UserError(f"The header that declares {path} is not on this machine.")
        instances = [instance_of(each, owner, arguments, self._through(each, owner)) for each in templates]
        helpers = [header for each in instances for header in _helper_headers(each.function.call or "")]
        headers = self._headers_for(*(each.place.header for each in templates))
        probes = tuple(dict.fromkeys(each.probe for each in instances))
        included = (*headers, *dict.fromkeys(helpers))
        api = self._with_dependent_members(included, scoped_probes=probes)
        functions = dict.fromkeys(filter(None, (each.resolved(api) for each in instances)))
        if not functions:
            raise SourceError(f"{self._request.title} cannot be made: {api.probe_errors[probes[0]]}")
        members = tuple((owner.type if owner else None, function) for function in functions)
        return Reading(api, (*self._inherited, *included), included, members=members)

    def _through(self, template: Function, owner: Record | None) -> str | None:
        owners = self._catalog.owners_of(template.scope, owner.type if owner else None)
        return next((rule.through for rule in self._catalog.book.for_template(owners, template) if rule.through), None)

    def _record(self, key: str) -> Record:
        record = self._api.records.get(self._cpp_names[key])
        if record is None:
            raise UserError(f"The header that declares {key} is not on this machine.")
        return record

    def _headers_for(self, *declaring: str) -> tuple[str, ...]:
        """With those of the bound types among the arguments. A parent's files come with the parent."""
        return self._wheel_headers(self._request.arguments, declaring)

    def _wheel_headers(self, type_names: Iterable[str], others: tuple[str, ...] = ()) -> tuple[str, ...]:
        api = self._api
        types = (api.records.get(name) or api.enums.get(name) for name in type_names)
        headers = [*others, *(found.place.header for found in types if found)]
        return tuple(dict.fromkeys(header for header in headers if self._is_the_wheels(header)))

    def _likely_headers(self) -> tuple[str, ...]:
        """A text may leave out its includes. Those of the types that it names are mostly enough."""
        text = self._request.text or ""
        words = () if "#include" in text else dict.fromkeys(_QUALIFIED_NAME.findall(text))
        names = (name for word in words for name in (word, f"tensorflow::{word}", word.rpartition("::")[0]))
        return self._wheel_headers(name for name in names if not name.startswith("std::"))

    def _with_dependent_members(self, headers: tuple[str, ...], **asked: tuple[str, ...]) -> Api:
        api = self._parse(headers, **asked)[0]
        open_members: dict[str, list[tuple[int, Instance]]] = {
            key: list(dependent_members(record))
            for key, record in api.records.items()
            if record.type.args and not self._catalog.role(record.type)
        }
        if probes := tuple(dict.fromkeys(each.probe for found in open_members.values() for _, each in found)):
            asked["scoped_probes"] = (*asked.get("scoped_probes", ()), *probes)
            api = self._parse(headers, **asked)[0]
        for key, found in open_members.items():
            functions = list(api.records[key].functions)
            for index, instance in found:
                functions[index] = instance.resolved(api) or functions[index]
            api.records[key] = replace(api.records[key], functions=tuple(functions))
        return api

    def _parse(self, headers: tuple[str, ...], **asked: tuple[str, ...]) -> tuple[Api, Parsed]:
        """Without the build's own headers if that works, since they take several times as long as most others."""
        wanted = (*asked.get("wanted_types", ()), *asked.get("scoped_probes", ()))
        short_prelude = self._surface.short_prelude
        while True:
            before = self._prelude if self._needs_prelude else (*short_prelude, *self._likely_headers())
            includes = tuple(dict.fromkeys((*before, *self._inherited, *headers)))
            request: HeaderRequest = replace(self._blank, includes=includes, **asked)  # type: ignore[arg-type]
            try:
                parsed = parse(request) if self._needs_prelude else parse_after(short_prelude, request)
                errors = [parsed.errors.get(text, "") for text in wanted]
                lacks_a_name = errors and all(errors) and any(map(_LACKS_DECLARATION.search, errors))
                if self._needs_prelude or not lacks_a_name:
                    return read_parsed(request, parsed, self._api), parsed
            except SourceError as problem:
                if self._needs_prelude or isinstance(problem, MissingHeader):
                    raise
            self._needs_prelude = True


def _helper_headers(code: str) -> list[str]:
    return [header for name, header in tfraw_shim.helper_headers().items() if name in helpers_named_in(code)]


def with_its_line(problem: SourceError, text: str | None) -> SourceError:
    """With the line of source that it names, which may be one of the request's `text`."""
    place = _PLACE.search(message := str(problem))
    if place is None or not Path(place[1]).is_file():
        return problem
    name = TEXT_NAME if place[1].endswith((TEXT_PATH, SHARED_TEXT_PATH)) else place[1]
    if text is None or not place[1].endswith(TEXT_PATH):
        text = Path(place[1]).read_text("utf-8", "replace")
    source = "".join(text.split("\n")[int(place[2]) - 1 :][:1]).rstrip()
    shown = f"{name}:{place[2]}:{message[place.end() :]}\n{place[2]:>5} | {source}"
    if isinstance(problem, MissingHeader):
        return MissingHeader(shown, problem.name, problem.includer)
    return SourceError(shown)
