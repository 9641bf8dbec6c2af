"""`tfraw api`: finds members."""

import argparse
import json
import textwrap
from collections.abc import Iterator, Sequence

from tfraw_codegen.errors import UserError
from tfraw_codegen.inventory.members import Member, members_of, read_manifest, types_of
from tfraw_codegen.inventory.search import is_exact, search
from tfraw_codegen.inventory.wheel import WheelName, search_wheel
from tfraw_ffi.locate import find_build

_MOST_DESCRIBED = 8
_MOST_NAMED = 40
_MOST_LISTED = 200  # For a pattern such as 'Tensor.*', which asks for a list.
_MOST_FROM_WHEEL = 5
_FOR_MORE = "Give more of the name, or --all to see them."


def run(args: argparse.Namespace) -> None:
    if not args.pattern.strip():
        raise UserError("The pattern is empty. Give part of a name, or '*' for everything.")
    build = find_build()
    manifest = read_manifest(build)
    found = search([*types_of(manifest), *members_of(manifest)], args.pattern)
    elsewhere = search_wheel(build, manifest, args.pattern)
    if not found and not elsewhere:
        cure = ", or bind its header with `tfraw build --header`" if elsewhere is None else ""
        wheel = "" if elsewhere is None else ", and the wheel has no such name"
        raise UserError(
            f"Nothing in this build for TensorFlow {manifest.tensorflow} matches {args.pattern!r}{wheel}. "
            f"Try a shorter part of the name{cure}."
        )
    elsewhere = elsewhere or []
    if args.json:
        lists = {"members": list(map(_as_json, found)), "wheel": list(map(_wheel_json, elsewhere))}
        print(json.dumps({"tensorflow": manifest.tensorflow, **lists}, indent=1))
    elif args.all:
        print("\n\n".join([*map(_as_text, found), *map(_wheel_text, elsewhere)]))
    else:
        print("\n\n".join(_summary(found, elsewhere, args.pattern)))


def _summary(found: list[Member], elsewhere: list[WheelName], pattern: str) -> Iterator[str]:
    """Describes the best matches, names the next ones and counts the rest."""
    best = found[:_MOST_DESCRIBED]
    best = [member for member in best if is_exact(member, pattern)] or best
    yield from map(_as_text, best)
    if rest := found[len(best) :]:
        listed = _next_names(rest, pattern)
        lines = textwrap.wrap(listed, 100, initial_indent="  ", subsequent_indent="  ", break_long_words=False)
        yield "\n".join([f"The build has {len(rest)} more. {_FOR_MORE}", *lines])
    yield from map(_wheel_text, elsewhere[:_MOST_FROM_WHEEL])
    if len(elsewhere) > _MOST_FROM_WHEEL:
        yield f"The wheel has {len(elsewhere) - _MOST_FROM_WHEEL} more. {_FOR_MORE}"


def _next_names(members: list[Member], pattern: str) -> str:
    names = list(dict.fromkeys((_python_name(each) or each.cpp_name).removeprefix("tfraw.") for each in members))
    most = _MOST_LISTED if "*" in pattern else _MOST_NAMED
    if "*" not in pattern:  # Every member of a class whose name matches is a match too, but a poor one.
        names.sort(key=lambda name: (pattern.lower() not in name.rpartition(".")[2].lower(), len(name)))
    return ", ".join(names[:most]) + (", ..." if len(names) > most else "")


def _python_name(member: Member) -> str | None:
    return member.python and f"tfraw.{member.python.removesuffix('.__init__')}"


def _effects(member: Member) -> list[str]:
    return list(dict.fromkeys(effect.says for effect in member.effects))


def _as_json(member: Member) -> dict[str, object]:
    return {
        "cpp": member.cpp,
        "python": _python_name(member),
        "c": member.symbols,
        "area": member.area or None,
        "location": member.location,
        "bound": bool(member.symbols),
        "reason": member.reason,
        "effects": _effects(member),
    }


def _as_text(member: Member) -> str:
    rows = [("Python", _python_name(member)), *(("C", symbol) for symbol in member.symbols)]
    rows += [("C header", member.area and f"tfraw/{member.area}.h"), ("Not bound", member.reason)]
    rows += [("Declared", member.location), *(("C effect", sentence) for sentence in _effects(member))]
    return _block(member.cpp, rows)


def _wheel_json(name: WheelName) -> dict[str, object]:
    entry = name.entry
    return {
        "cpp": entry.name,
        "kind": entry.kind,
        "python": f"tfraw.{name.path}" if entry.header and entry.kind != "macro" else None,
        "header": entry.header or None,
        "location": f"{entry.header}:{entry.line}" if entry.header else None,
        "handle": name.is_handle,
        "lacks": "symbol" if entry.is_unexported else None if entry.header else "header",
    }


def _wheel_text(name: WheelName) -> str:
    entry = name.entry
    rows = [("Not bound", entry.lack or (name.is_handle and "the build has it only as a handle, without members"))]
    if entry.kind == "macro":
        rows.append(("Use", f'in tfraw.cpp, after #include "{entry.header}"'))
    elif entry.header and (entry.kind == "class" or not entry.is_unexported):
        rows.append(("Bind with", entry.include))
    return _block(f"{entry.kind} {entry.name}", [*rows, ("Declared", entry.header and f"{entry.header}:{entry.line}")])


def _block(title: str, rows: Sequence[tuple[str, object]]) -> str:
    return "\n".join([title, *(f"  {label + ':':<11}{text}" for label, text in rows if text)])
