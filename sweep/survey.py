"""Includes a seeded sample of the wheel's headers, each in a process of its own, and counts what is callable."""

from __future__ import annotations

import argparse
import json
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tfraw_codegen.target import Target, find_target
from tfraw_codegen.toolchain import find_compiler
from tfraw_codegen.vendored import folders_for

FOLDERS = ("tensorflow/c", "tensorflow/cc", "tensorflow/core", "xla", "tsl")
LEAST_LOADED, LEAST_CALLABLE = 0.95, 0.90
_LOST = ("unsupported", "does not compile")
# Every class and function is made ready, so that a plan which the engine cannot run counts against the header.
_TRIAL = """
import json, sys, tfraw
from tfraw._engine.registry import resolve
folder = tfraw.include(sys.argv[1])
for entry in json.loads((folder / "tfraw.json").read_bytes())["functions"]:
    if entry["python"] and entry["kind"] != "constant":
        for overload in getattr(getattr(resolve(entry["python"]), "overloads", None), "entries", ()):
            overload.function
print(folder)
"""


def accepted_headers(target: Target, seed: int) -> Iterator[str]:
    """In the seed's order, those that the compiler takes on their own."""
    root, compiler = target.include_root, find_compiler(target.flags)
    headers = sorted(str(path.relative_to(root)) for folder in FOLDERS for path in (root / folder).rglob("*.h"))
    random.Random(seed).shuffle(headers)
    command = [*compiler.command, *target.flags, "-w", "-Wfatal-errors", "-xc++", "-"]
    for header in headers:
        folders = list(target.include_dirs)

        def run(*options: str, header: str = header, folders: list[Path] = folders) -> subprocess.CompletedProcess[str]:
            words = [*command, *options, *(f"-I{folder}" for folder in folders)]
            return subprocess.run(words, input=f'#include "{header}"\n', capture_output=True, text=True)

        # Preprocessing finds a missing header in a tenth of the time.
        while (tried := run("-M")).returncode:
            missing = tried.stderr.partition("fatal error: ")[2].partition(": No such file")[0]
            if not missing or not (more := set(folders_for([missing], root)).difference(folders)):
                break
            folders += more
        if not tried.returncode and not run("-fsyntax-only").returncode:
            yield header


def try_header(header: str) -> dict[str, Any]:
    started = time.monotonic()
    trial = subprocess.run([sys.executable, "-c", _TRIAL, header], capture_output=True, text=True)
    row: dict[str, Any] = {"header": header, "seconds": round(time.monotonic() - started), "members": 0, "callable": 0}
    if trial.returncode:
        return row | {"error": "\n".join(trial.stderr.strip().splitlines()[-2:])}
    report = json.loads(Path(trial.stdout.splitlines()[-1], "report.json").read_bytes())
    if header not in report["asked"]:  # The build has it already, and counts it itself.
        return row
    lost = [each["reason"] for each in report["omissions"] if each["counted"] and each["kind"] in _LOST]
    coverage = report["asked"][header]
    return row | {"members": coverage["members"], "callable": coverage["callable"], "lost": lost}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m sweep.survey", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--json", type=Path, help="also write every row here")
    args = parser.parse_args()
    rows = []
    for _, header in zip(range(args.count), accepted_headers(find_target(), args.seed), strict=False):
        rows.append(row := try_header(header))
        outcome = row.get("error") or f"{row['callable']} of {row['members']}"
        print(f"{header} ({row['seconds']} s): {outcome}", flush=True)
        if args.json:
            args.json.write_text(json.dumps(rows, indent=1))
    loaded = sum("error" not in row for row in rows)
    members, callable_ = (sum(row[field] for row in rows) for field in ("members", "callable"))
    print(f"{loaded} of {len(rows)} headers load, and {callable_} of their {members} public members are callable.")
    for reason, count in Counter(reason for row in rows for reason in row.get("lost", ())).most_common(10):
        print(f"{count:5} {reason}")
    return int(loaded < LEAST_LOADED * len(rows) or callable_ < LEAST_CALLABLE * members)


if __name__ == "__main__":
    sys.exit(main())
