"""Reads what an add-on is to bind: headers, a text, the instances of a template, or a class to derive from."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import tfraw_shim
from tfraw_codegen.addons.ground import Ground
from tfraw_codegen.addons.records import AddonRequest
from tfraw_codegen.cpp.declarations import Api, Function, Record
from tfraw_codegen.cpp.types import Named
from tfraw_codegen.errors import SourceError, UserError
from tfraw_codegen.headers.parse import Parsed, parse
from tfraw_codegen.headers.reader import read_parsed
from tfraw_codegen.headers.request import HeaderRequest
from tfraw_codegen.headers.sharing import shared_forms
from tfraw_codegen.lower.additions import function_probes, type_probes
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.code import helpers_named_in
from tfraw_codegen.lower.instances import Instance, dependent_members, instance_of
from tfraw_codegen.lower.members import declared_functions
from tfraw_codegen.lower.naming import Namer, identifier
from tfraw_codegen.rules.book import RuleBook
from tfraw_codegen.rules.model import Rules
from tfraw_codegen.surface import SHIM_HEADERS
from tfraw_codegen.target import Target
from tfraw_codegen.toolchain import Compiler
from tfraw_codegen.toolchain.diagnostics import LACKS_DECLARATION
from tfraw_codegen.vendored import MissingHeader

TEXT_PATH, SHARED_TEXT_PATH = "src/text.h", "src/shared_text.h"
_QUALIFIED_NAME = re.compile(r"\w+(?:::\w+)*")


@dataclass(frozen=True)
class Reading:
    api: Api  # Only what is new.
    compiled: tuple[str, ...]  # What its units include.
    includes: tuple[str, ...]  # What later add-ons include for it.
    selected: tuple[str, ...] = ()
    members: tuple[tuple[Named | None, Function], ...] = ()
    type: Named | None = None  # The class that was asked for.


class Reader:
    def __init__(self, ground: Ground, request: AddonRequest, rules: Rules, target: Target, compiler: Compiler) -> None:
        self._ground, self._request = ground, request
        self._catalog = Catalog(ground.api, RuleBook(rules), ground.foundation)
        self._namer = Namer(self._catalog)
        self._cpp_names = {key: name for name, key in ground.foundation.keys.items()}
        of_parents = (name for parent in ground.parents for name in parent.description.includes)
        self._inherited = list(dict.fromkeys([*ground.surface.extra_headers, *of_parents]))
        if (
            (request.template or request.subclass)
            and not request.sees_all
            and all(map(self._is_the_wheels, self._inherited))
        ):
            self._inherited = []  # Each of the wheel's headers stands alone, so only the declaring ones are needed.
        surface = replace(ground.surface, rules=rules)
        self._whole = whole = surface.header_request(compiler)
        is_new, known = bool(request.rules), set(function_probes(ground.surface.rules))
        self._blank = replace(
            whole,
            selected=(),
            names=rules.surface.names,
            type_probes=tuple(text for text in type_probes(rules) if is_new and text not in ground.api.probed_types),
            function_probes=tuple(probe for probe in function_probes(rules) if probe not in known),
            include_dirs=tuple(dict.fromkeys((*whole.include_dirs, *target.include_dirs))),
            more_dirs=ground.inherited(request, "include_dirs"),
        )
        self._needs_prelude = bool(self._blank.function_probes)

    def read(self, stage: Path) -> Reading:
        request = self._request
        if request.subclass:
            return self._read_base(self._record(request.subclass))
        if request.template:
            return self._read_template(request.template)
        if request.text is None:
            api = self._parse(request.headers, selected=request.headers)[0]
            return Reading(api, (*self._inherited, *request.headers), request.headers, request.headers)
        return self._read_text(request.text.encode(errors="surrogateescape") + b"\n", stage)

    def _is_the_wheels(self, header: str) -> bool:
        return is_the_wheels(header, self._ground.surface.target)

    def _read_text(self, text: bytes, stage: Path) -> Reading:
        path, shared = stage / TEXT_PATH, stage / SHARED_TEXT_PATH
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text)
        api, parsed = self._parse((str(path),), selected=(str(path),))
        api.variables[:] = [each for each in api.variables if each.name.encode() in text]  # Not those of macros.
        for file, form in zip((path, shared), shared_forms(parsed, str(path), text, f"t{stage.name}"), strict=True):
            file.write_bytes(form)
        return Reading(api, (*self._inherited, str(path)), (str(shared),), (str(path),))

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
        arguments = self._request.arguments
        for name, place in self._ground.api.class_templates.items():
            if self._namer.path(name) == path:
                return self._read_class(f"::{name}<{', '.join(arguments)}>", self._headers_for(place.header))
        scope, _, name = path.rpartition(".")
        owner = self._record(scope) if scope in self._cpp_names else None
        declared = self._ground.api.functions if owner is None else declared_functions(self._catalog, owner)
        templates = [
            function
            for function in declared
            if function.is_template
            and identifier(function.name) == name
            and (owner or self._namer.path(function.scope) == scope)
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
        record = self._ground.api.records.get(self._cpp_names[key])
        if record is None:
            raise UserError(f"The header that declares {key} is not on this machine.")
        return record

    def _headers_for(self, *declaring: str) -> tuple[str, ...]:
        """With those of the bound types among the arguments. A parent's files come with the parent."""
        return self._wheel_headers(self._request.arguments, declaring)

    def _wheel_headers(self, type_names: Iterable[str], others: tuple[str, ...] = ()) -> tuple[str, ...]:
        api = self._ground.api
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
        while True:
            before = self._whole.includes if self._needs_prelude else (*SHIM_HEADERS, *self._likely_headers())
            includes = tuple(dict.fromkeys((*before, *self._inherited, *headers)))
            request: HeaderRequest = replace(self._blank, includes=includes, **asked)  # type: ignore[arg-type]
            try:
                parsed = parse(request)
                errors = [parsed.errors.get(text, "") for text in wanted]
                lacks_a_name = errors and all(errors) and any(map(LACKS_DECLARATION.search, errors))
                if self._needs_prelude or not lacks_a_name:
                    return read_parsed(request, parsed, self._ground.api), parsed
            except SourceError as problem:
                if self._needs_prelude or isinstance(problem, MissingHeader):
                    raise
            self._needs_prelude = True


def _helper_headers(code: str) -> list[str]:
    return [header for name, header in tfraw_shim.helper_headers().items() if name in helpers_named_in(code)]


def is_the_wheels(header: str, target: Target) -> bool:
    return not Path(header).is_absolute() and (target.include_root / header).is_file()
