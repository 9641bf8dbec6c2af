"""What a layer is asked to cover, settled down to headers, rules and names before anything is parsed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import tfraw_shim
from tfraw_codegen.errors import UserError
from tfraw_codegen.headers.request import HeaderRequest
from tfraw_codegen.layers import Layers
from tfraw_codegen.listings import REFERENCE_LISTING, read_listings
from tfraw_codegen.listings.model import Listing
from tfraw_codegen.lower.additions import function_probes, type_probes
from tfraw_codegen.matching.names import listed_names
from tfraw_codegen.request import Request
from tfraw_codegen.rules.load import load_rules
from tfraw_codegen.rules.model import Rules
from tfraw_codegen.target import Target
from tfraw_codegen.toolchain import Compiler

CHECKS_HEADER = "tfraw_shim/checks.h"
_SHORT_PRELUDE = "tfraw_shim/short_prelude.h"
SHIM_HEADERS = ("tfraw_shim/callbacks.h",)


@dataclass(frozen=True)
class Surface:
    request: Request
    below: Layers | None
    target: Target
    rules: Rules
    listing: Listing
    is_default: bool  # Otherwise only what the listing names is bound.
    default_headers: tuple[str, ...]
    user_headers: tuple[str, ...]
    found_headers: tuple[str, ...]  # Those that declare listed names, beyond the others.
    include_dirs: tuple[Path, ...]
    more_dirs: tuple[Path, ...]  # Those of add-ons, whose headers go by their whole paths.
    libraries: tuple[Path, ...]
    notes: tuple[str, ...]

    @property
    def prelude(self) -> tuple[str, ...]:
        checks = (CHECKS_HEADER,) if self.default_headers else ()
        return (*checks, *self.default_headers, *self._includes(), *SHIM_HEADERS)

    @property
    def short_prelude(self) -> tuple[str, ...]:
        """Enough for most add-ons. The whole one costs each unit four times as much before its first function."""
        return (_SHORT_PRELUDE,) if self.default_headers else self.prelude

    def _includes(self) -> list[str]:
        """Without those of TensorFlow's that this release lacks."""
        root, includes = self.target.include_root, self.rules.surface.includes
        return [name for name in includes if (root / name).exists() or not (root / Path(name).parts[0]).is_dir()]

    @property
    def extra_headers(self) -> tuple[str, ...]:
        return (*self.user_headers, *self.found_headers)

    def without_user_headers(self, target: Target) -> Surface:
        """Rules may name headers too, so with them the user's folders stay."""
        ours = (*target.include_dirs, tfraw_shim.INCLUDE)
        return replace(
            self, target=target, user_headers=(), include_dirs=self.include_dirs if self.request.rules else ours
        )

    def header_request(self, compiler: Compiler) -> HeaderRequest:
        settings = self.rules.surface
        reference = listed_names(read_listings([REFERENCE_LISTING])) if self.default_headers and not self.below else []
        names = {part for name in (*reference, *listed_names(self.listing)) for part in name.split(".")}
        helpers = tuple(tfraw_shim.helper_headers().values()) if self.default_headers else ()
        return HeaderRequest(
            includes=(*self.prelude, *helpers, *self.extra_headers),
            selected=(*self.default_headers, *self.user_headers),
            names=tuple(sorted(names.union(settings.names))),
            followed_bases=settings.followed_bases,
            foreign_namespaces=settings.foreign_namespaces,
            lookup_namespaces=settings.lookup_namespaces,
            type_probes=type_probes(self.rules),
            function_probes=function_probes(self.rules),
            flags=(*self.target.flags, *compiler.reader_flags),
            include_dirs=self.include_dirs,
            system_dirs=tuple(compiler.system_include_dirs),
            stable_dirs=self.target.include_dirs,
            identity=f"{self.target.fingerprint} {compiler.identity}",
            prelude_length=len(self.prelude) + len(helpers),
            more_dirs=self.more_dirs,
        )


def settle_surface(request: Request, target: Target, below: Layers | None = None) -> Surface:
    """A layer has the rules, the include folders and the libraries of those below it too."""
    builds = below.builds if below else ()
    bottom, *upper = requests = (*(below.requests() if below else ()), request)
    user_rules = dict.fromkeys(path for each in requests for path in each.rules)
    rules = load_rules([*bottom.base_rules, *user_rules], target.version)
    default_headers, absent = _present_headers(rules.surface.headers, target.include_root)
    listings = request.listings or ((REFERENCE_LISTING,) if default_headers and not below else ())
    for folder in request.include_dirs:
        if not folder.is_dir():
            raise UserError(f"-I {folder}: there is no such folder.")
    for library in request.libraries:
        if not library.is_file():
            raise UserError(f"The library {library} does not exist. Give --lib the path of a .so file.")
    include_dirs = (*target.include_dirs, tfraw_shim.INCLUDE, *(folder.resolve() for folder in bottom.include_dirs))
    names = dict.fromkeys(_include_name(header, include_dirs) for header in request.headers)
    user_libraries = (*(library for build in builds for library in build.user_libraries), *request.libraries)
    return Surface(
        request=request,
        below=below,
        target=target,
        rules=rules,
        listing=read_listings(listings) if listings else Listing((), (), ()),
        is_default=not request.listings,
        default_headers=default_headers,
        user_headers=tuple(name for name in names if below or name not in default_headers),
        found_headers=(),
        include_dirs=include_dirs,
        more_dirs=tuple(dict.fromkeys(folder for each in upper for folder in each.include_dirs)),
        libraries=(*target.libraries, *user_libraries, *(build.library for build in builds)),
        notes=() if below else tuple(f"This wheel has no {header}." for header in absent),
    )


def _present_headers(wanted: Sequence[str | Sequence[str]], root: Path) -> tuple[tuple[str, ...], list[str]]:
    """A pattern gives all that match it, and a list the first of its places that exists."""
    present: dict[str, None] = {}
    absent: list[str] = []
    for entry in wanted:
        places = [entry] if isinstance(entry, str) else entry
        found = next(filter(None, (sorted(root.glob(place)) for place in places)), [])
        present |= dict.fromkeys(str(path.relative_to(root)) for path in found)
        absent += [] if found else places[:1]
    return tuple(present), absent


def _include_name(header: Path, include_dirs: Sequence[Path]) -> str:
    """As the header reader will name it: relative to the first include folder that holds it."""
    path = next(
        (place.resolve() for place in (header, *(folder / header for folder in include_dirs)) if place.is_file()), None
    )
    if path is None:
        raise UserError(
            f"The header {header} does not exist, here or in TensorFlow's include folder. Add its folder with -I."
        )
    if re.search(r'["\n\r]', str(path)):
        raise UserError(f"C++ cannot include {str(path)!r}. Rename it without quotes or line breaks.")
    return next((str(path.relative_to(folder)) for folder in include_dirs if path.is_relative_to(folder)), str(path))


def headers_declaring(surface: Surface, names: Sequence[str]) -> list[str]:
    """Searches the wheel's text for classes and functions that the parsed headers lack."""
    wanted = {name.partition(".")[0] for name in names}
    declaration = re.compile(
        rb"^(?:(?:class|struct)(?: [A-Z_]+)? (\w+)(?: final)?\s*[:{]|\w[\w:<>,*& ]*[ *&](\w+)\()", re.MULTILINE
    )
    root = surface.target.include_root
    found: dict[str, str] = {}
    for folder in surface.rules.surface.searched if wanted else ():
        for path in sorted((root / folder).rglob("*.h")):
            text = path.read_bytes()
            if any(name.encode() in text for name in wanted):
                for class_name, function in declaration.findall(text):
                    name = (class_name or function).decode()
                    if name in wanted:
                        found.setdefault(name, str(path.relative_to(root)))
    return [
        header for header in dict.fromkeys(found.values()) if header not in (*surface.prelude, *surface.extra_headers)
    ]
