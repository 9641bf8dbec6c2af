"""`tfraw diff`: compares two TensorFlows or builds."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from tfraw_codegen.errors import UserError

if TYPE_CHECKING:
    from tfraw_codegen.inventory.changes import Group
    from tfraw_codegen.inventory.members import Manifest, Member

_KINDS = ("added", "removed", "changed")


def register(subparsers: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = subparsers.add_parser(
        "diff",
        help="show what changed between two TensorFlows or builds",
        description="Shows the members that were added (+), removed (-) and changed (~), grouped by class. A move "
        "between tensorflow::, tsl:: and absl::, or a renamed parameter, is no change. Compiles nothing.",
    )
    for name in ("old", "new"):
        parser.add_argument(
            name, metavar=name.upper(), type=Path, help="a build, a TensorFlow package folder or a .whl"
        )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tfraw_codegen.inventory.changes import compare

    sides = [path.expanduser().absolute() for path in (args.old, args.new)]
    for path in sides:  # Before the first is read, which takes a while.
        if not path.exists():
            raise UserError(f"{path} does not exist. Give a build folder, TensorFlow's package folder or its .whl.")
    old, new = map(_read, sides)
    groups = list(compare(old, new))
    counts = {kind: sum(len(getattr(group, kind)) for group in groups) for kind in _KINDS}
    if args.json:
        head = {"format": 1, "old": old.tensorflow, "new": new.tensorflow, "counts": counts}
        print(json.dumps(head | {"classes": list(map(_as_json, groups))}, indent=1))
        return 0
    for group in groups:
        print(_as_text(group), end="\n\n")
    summary = ", ".join(f"{count} {kind}" for kind, count in counts.items()) if groups else "no changes"
    print(f"TensorFlow {old.tensorflow} to {new.tensorflow}: {summary}.")
    return 0


def _read(path: Path) -> Manifest:
    from tfraw_codegen.inventory.members import analyse_tensorflow, read_manifest
    from tfraw_ffi.layout import RECORD_NAME
    from tfraw_ffi.locate import open_build

    return read_manifest(open_build(path)) if (path / RECORD_NAME).exists() else analyse_tensorflow(path)


def _as_json(group: Group) -> dict[str, object]:
    def entries(members: list[Member]) -> list[dict[str, str]]:
        return [{"name": member.name, "cpp": member.cpp} for member in members]

    return {
        "owner": group.owner,
        "status": group.status,
        "added": entries(group.added),
        "removed": entries(group.removed),
        "changed": [{"name": new.name, "old": old.cpp, "new": new.cpp} for old, new in group.changed],
    }


def _as_text(group: Group) -> str:
    lines = [group.owner if group.status == "changed" else f"{group.owner} ({group.status})"]
    lines += [f"  + {member.cpp}" for member in group.added]
    lines += [f"  - {member.cpp}" for member in group.removed]
    lines += [f"  ~ {old.cpp}\n    {new.cpp}" for old, new in group.changed]
    return "\n".join(lines)
