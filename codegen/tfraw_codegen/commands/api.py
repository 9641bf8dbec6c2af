"""`tfraw api`: finds members."""

from __future__ import annotations

import argparse
import json
from typing import TYPE_CHECKING

from tfraw_codegen.errors import UserError

if TYPE_CHECKING:
    from tfraw_codegen.inventory.members import Member


def register(subparsers: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = subparsers.add_parser(
        "api",
        help="find members, and show their C++, C and Python names",
        description="Finds classes, enums and members of the build in use, bound or not. PATTERN is part of a C++ or "
        "Python name (Class::method, Class.method) or of a C symbol (tfraw_Class__), in any case. With * or ? it must "
        "match a whole name ('Class.*').",
    )
    parser.add_argument("pattern", metavar="PATTERN", help="what to look for")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tfraw_codegen.inventory.members import members_of, read_manifest, types_of
    from tfraw_codegen.inventory.search import search
    from tfraw_ffi.locate import find_build

    if not args.pattern.strip():
        raise UserError("The pattern is empty. Give part of a name, or '*' for everything.")
    manifest = read_manifest(find_build())
    found = search([*types_of(manifest), *members_of(manifest)], args.pattern)
    if not found:
        raise UserError(
            f"Nothing in this build for TensorFlow {manifest.tensorflow} matches {args.pattern!r}. "
            "Try a shorter part of the name, or bind its header with `tfraw build --header`."
        )
    if args.json:
        print(json.dumps({"tensorflow": manifest.tensorflow, "members": list(map(_as_json, found))}, indent=1))
    else:
        print("\n\n".join(map(_as_text, found)))
    return 0


def _python_name(member: Member) -> str | None:
    return member.python and f"tfraw.{member.python.removesuffix('.__init__')}"


def _as_json(member: Member) -> dict[str, object]:
    return {
        "cpp": member.cpp,
        "python": _python_name(member),
        "c": member.symbols,
        "area": member.area or None,
        "location": member.location,
        "bound": bool(member.symbols),
        "reason": member.reason,
        "effects": member.effects,
    }


def _as_text(member: Member) -> str:
    rows = [("Python", _python_name(member)), *(("C", symbol) for symbol in member.symbols)]
    rows += [("C header", member.area and f"tfraw/{member.area}.h"), ("Not bound", member.reason)]
    rows += [("Declared", member.location), *(("Effect", sentence) for sentence in member.effects)]
    return "\n".join([member.cpp, *(f"  {label + ':':<11}{text}" for label, text in rows if text)])
