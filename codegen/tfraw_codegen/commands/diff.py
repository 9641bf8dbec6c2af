"""`tfraw diff`: compares two TensorFlows or builds."""

import argparse
import json
from pathlib import Path

from tfraw_codegen.errors import UserError
from tfraw_codegen.inventory.changes import Group, compare
from tfraw_codegen.inventory.members import Manifest, Member, analyse_tensorflow, read_manifest
from tfraw_ffi.layout import RECORD_NAME
from tfraw_ffi.locate import open_build

_KINDS = ("added", "removed", "changed")


def run(args: argparse.Namespace) -> None:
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
        return
    for group in groups:
        print(_as_text(group), end="\n\n")
    summary = ", ".join(f"{count} {kind}" for kind, count in counts.items()) if groups else "no changes"
    print(f"TensorFlow {old.tensorflow} to {new.tensorflow}: {summary}.")


def _read(path: Path) -> Manifest:
    return read_manifest(open_build(path)) if (path / RECORD_NAME).exists() else analyse_tensorflow(path)


def _as_json(group: Group) -> dict[str, object]:
    def entries(members: list[Member]) -> list[dict[str, str]]:
        return [{"name": member.cpp_name, "cpp": member.cpp} for member in members]

    return {
        "owner": group.owner,
        "status": group.status,
        "added": entries(group.added),
        "removed": entries(group.removed),
        "changed": [{"name": new.cpp_name, "old": old.cpp, "new": new.cpp} for old, new in group.changed],
    }


def _as_text(group: Group) -> str:
    lines = [group.owner if group.status == "changed" else f"{group.owner} ({group.status})"]
    lines += [f"  + {member.cpp}" for member in group.added]
    lines += [f"  - {member.cpp}" for member in group.removed]
    lines += [f"  ~ {old.cpp}\n    {new.cpp}" for old, new in group.changed]
    return "\n".join(lines)
