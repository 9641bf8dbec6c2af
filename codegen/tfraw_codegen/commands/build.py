"""`tfraw build`: generates and compiles the bindings. `rebuild` and `addon` end here too."""

import argparse
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tfraw_codegen import store
from tfraw_codegen.emit.report import losses
from tfraw_codegen.errors import UserError
from tfraw_codegen.pipeline import Options, build
from tfraw_codegen.progress import Progress
from tfraw_codegen.request import Request, is_gone
from tfraw_codegen.request_record import PATH_OPTIONS, build_command, from_options, from_record
from tfraw_codegen.target import Target, find_target
from tfraw_ffi.locate import read_record


def run(args: argparse.Namespace) -> None:
    request = replace(from_options(args), strict=args.strict)
    make_build(request, find_target(request.tensorflow), Options(args.out, args.jobs))


def make_build(request: Request, target: Target, options: Options) -> None:
    home = store.build_home(target, options.out)
    _require_same_kind(home, request)
    replaced = _command_if_richer(home, request, options.out)
    report = build(request, target, options, Progress())
    if report is None:
        print(f"Up to date: {home}")
        return
    print(
        f"Built {report['functions']} functions of {report['classes']} classes for TensorFlow {target.version}: {home}"
    )
    if statuses := Counter(member["status"] for member in report["listed"]):
        print(f"Listed members: {', '.join(f'{count} {status}' for status, count in statuses.most_common())}.")
    if lost := report["lost_guards"]:
        print(f"warning: {len(lost)} member(s) lost a guard and may crash, such as {next(iter(lost))}. See the report.")
    for loss in losses(report):
        print(f"warning: {loss}")
    for note in report["notes"]:
        if any(f": {path}, [[" in note for path in request.rules):
            print(f"warning: {note}")
    if replaced:
        print(f"note: this replaces a build with other options: `{replaced}`")
    print(f"What is not bound, and why: {home / 'report.txt'}")


def _command_if_richer(home: Path, request: Request, out: Path | None) -> str | None:
    """The command that made the build in `home`, if it names a file that `request` does not."""
    with suppress(OSError, ValueError, KeyError):
        old = from_record(read_record(home)["request"])
        new = request.anchored()
        dropped = [path for field in PATH_OPTIONS for path in getattr(old, field) if path not in getattr(new, field)]
        if not all(map(is_gone, dropped)):
            return build_command(old, out and home)
    return None


def _require_same_kind(home: Path, request: Request) -> None:
    """A build replaces only a build, and an add-on only itself."""
    with suppress(OSError, ValueError):
        if (name := read_record(home).get("name")) != request.name and (request.name or not request.below):
            raise UserError(f"{home} holds {f'the add-on {name}' if name else 'a build'}. Give --out another folder.")
