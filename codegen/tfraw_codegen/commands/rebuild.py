"""`tfraw rebuild`: makes a build again with the options that made it, and refuses where something would be lost."""

import argparse
import json
import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tfraw_shim
from tfraw_codegen import store
from tfraw_codegen.commands.build import make_build
from tfraw_codegen.errors import UserError
from tfraw_codegen.migration import interface_of, lost_or_changed, propose, recover
from tfraw_codegen.named_addons import on_build_in_use
from tfraw_codegen.pipeline import Options
from tfraw_codegen.request import Request, is_gone
from tfraw_codegen.request_record import ELSEWHERE, PATH_OPTIONS, build_command, from_options, from_record, to_record
from tfraw_codegen.target import Target, find_target
from tfraw_codegen.toolchain import find_compiler
from tfraw_ffi import layout
from tfraw_ffi.installation import find_installed, inspect_package
from tfraw_ffi.locate import chosen_home, predecessor, read_record, rebuild_command

_DAMAGE = (OSError, ValueError, KeyError, TypeError, AttributeError, IndexError)


@dataclass(frozen=True)
class Rebuild:
    request: Request
    target: Target
    out: Path | None
    approve: Callable[[Path], None] | None = None


@dataclass(frozen=True)
class _Source:
    """The build to make again, and what the user said about it."""

    home: Path
    record: dict[str, Any]  # Empty if it is damaged.
    given: Request
    given_out: Path | None

    @property
    def out(self) -> Path | None:
        """A build of the cache goes back there, under its TensorFlow's name. So does one whose folder is pip's."""
        is_cached = self.home.resolve().parent == layout.cached_builds().resolve()
        is_packed = self.home.name == layout.PACKAGED_BUILD and any(self.home.parent.glob(f"{self.home.name}-*-info"))
        return self.given_out or (None if is_cached or is_packed else self.home)

    def command(self, *more: str) -> str:
        """What the user ran, and `more`."""
        given = shlex.split(build_command(self.given, self.given_out))[2:]
        return rebuild_command(self.home, *given, *more)


def run(args: argparse.Namespace) -> None:
    home = Path(os.path.abspath(args.folder.expanduser())) if args.folder else _home_in_use()
    record: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        record = read_record(home)
    source = _Source(home, record, from_options(args).anchored(), args.out and args.out.expanduser().absolute())
    is_old = record.get("format") == layout.UNRECORDED_FORMAT
    plan = _migration(source, args.complete) if is_old else _repetition(source)
    _require_files(source, plan)
    _require_room(source, plan)
    if args.show:
        print(build_command(plan.request, plan.out))
    else:
        make_build(plan.request, plan.target, Options(plan.out, args.jobs, plan.approve))


def _home_in_use() -> Path:
    home, origin = chosen_home()
    installed = find_installed()
    if origin == "cache" and installed and not _holds_build(home):
        return predecessor(installed) or home
    return home


def _holds_build(home: Path) -> bool:
    return any((home / name).exists() for name in (layout.RECORD_NAME, layout.REQUEST_NAME))


def _repetition(source: _Source) -> Rebuild:
    recorded = _recorded_request(source)
    if source.given.listings and not recorded.listings:
        raise UserError(
            f"The build in {source.home} binds everything, and --listing would narrow it. If you want that, run "
            f"`{build_command(recorded.amended(source.given), source.out)}`."
        )
    if recorded.name:  # Its build may be a new one, too.
        return Rebuild(*on_build_in_use(recorded.amended(source.given)), source.out)
    request = _with_tensorflow(source, recorded.amended(source.given))
    return Rebuild(request, find_target(request.tensorflow), source.out)


def _recorded_request(source: _Source) -> Request:
    with suppress(KeyError, ValueError):
        return from_record(source.record["request"])
    with suppress(OSError, ValueError):
        return from_record(json.loads((source.home / layout.REQUEST_NAME).read_bytes()))
    if not _holds_build(source.home):
        command = build_command(source.given, source.out)
        raise UserError(f"There is no tfraw build in {source.home}. Make one with `{command}`.")
    raise _unreadable(source, f"{layout.RECORD_NAME} is damaged, or is that of a later tfraw")


def _unreadable(source: _Source, cause: str) -> UserError:
    return UserError(
        f"Cannot tell which options made the build in {source.home}: {cause}. Run "
        f"`{build_command(source.given, source.out)}` with each --listing, --header, -I, --lib, --rules and "
        "--tf that it had."
    )


def _with_tensorflow(source: _Source, request: Request) -> Request:
    """Does without a --tf that names the installed TensorFlow, or that is gone while a copy of it is not."""
    installed, named = find_installed(), request.tensorflow
    if named is None or (installed and named == installed.package):
        return replace(request, tensorflow=None)
    if source.given.tensorflow or named.exists():
        return request
    with suppress(*_DAMAGE):
        recorded = source.record["tensorflow"]
        for copy in (installed, inspect_package(Path(recorded["package"]))):
            if copy and copy.fingerprint == recorded["fingerprint"]:
                return replace(request, tensorflow=None if copy is installed else copy.package)
    raise UserError(
        f"The build in {source.home} was made for the TensorFlow in {named}, which is gone. "
        f"Name its package folder or its .whl: `{source.command('--tf', 'PATH')}`."
    )


def _migration(source: _Source, is_complete: bool) -> Rebuild:
    try:
        tensorflow, checksum = source.record["tensorflow"], source.record["inputs"]
        brought = None if tensorflow["installed"] else Path(tensorflow["package"])
        is_for = tensorflow["fingerprint"]
    except _DAMAGE:
        raise _unreadable(source, f"{layout.RECORD_NAME} is damaged") from None
    named = _with_tensorflow(source, Request(tensorflow=source.given.tensorflow or brought)).tensorflow
    target = find_target(named)
    compiler = find_compiler(target.flags)
    try:
        known_dirs = (*target.include_dirs, tfraw_shim.INCLUDE, *compiler.system_include_dirs)
        recovered = recover(source.home, source.record, known_dirs)
        old_interface = interface_of(source.home)
    except _DAMAGE as error:
        raise _unreadable(source, f"it is damaged ({error})") from None
    proposal = propose(recovered, checksum, source.given, compiler.identity)
    plan = Rebuild(replace(proposal.request, tensorflow=named), target, source.out)
    if proposal.is_proven:
        return plan
    _require_files(source, plan)
    command = build_command(plan.request, plan.out)
    if not is_complete:
        listings = ", ".join(map(str, recovered.request.listings))
        hint = f"Pass its listings too, if they have moved ({listings}): `--listing FILE`. " if listings else ""
        raise UserError(
            f"The build in {source.home} was made by tfraw 0.1.0, which did not record rules files, and its checksum "
            f"shows that it had more or other inputs than these:\n  {command}\n"
            f"Pass each rules file that it had, in order: `{source.command('--rules', 'FILE')}`. "
            f"{'' if source.given.listings else hint}"
            "A changed compiler (CXX), an edited file or an unusual path changes the checksum too, so if no rules "
            f"file is missing, run `{source.command('--complete')}`. The build is unchanged."
        )

    def approve(stage: Path) -> None:
        if lost := lost_or_changed(old_interface, interface_of(stage)):
            raise UserError(
                f"The new build would lack or change {len(lost)} of the functions in {source.home}, such as "
                f"{lost[0]}. Pass the --rules or --listing that it had, or accept that with `{command}`. "
                "The build is unchanged."
            )

    # Another TensorFlow has other functions anyway.
    return replace(plan, approve=approve if target.fingerprint == is_for else None)


def _require_files(source: _Source, plan: Rebuild) -> None:
    gone = [
        (option, path)
        for field, option in PATH_OPTIONS.items()
        for path in getattr(plan.request, field)
        if is_gone(path) and path not in getattr(source.given, field)
    ]
    if gone:
        names = ", ".join(path.name if path.parent == ELSEWHERE else str(path) for _, path in gone)
        options = [word for option, path in gone for word in (option, f"PLACE/{path.name}")]
        raise UserError(
            f"The build in {source.home} was made with files that are not here: {names}. Say where they are: "
            f"`{source.command(*options)}`. Or change them in "
            f"`{build_command(plan.request, plan.out)}`. The build is unchanged."
        )


def _require_room(source: _Source, plan: Rebuild) -> None:
    """The cache has one build for each TensorFlow, which may be another than the one being remade."""
    home = store.build_home(plan.target, plan.out)
    if plan.out or not _holds_build(home) or home.resolve() == source.home.resolve():
        return
    with suppress(OSError, ValueError, KeyError):
        if read_record(home)["request"] in ({}, to_record(plan.request)):
            return
    raise UserError(
        f"The cache already has a build for TensorFlow {plan.target.version} with other options, in {home}. "
        f"Keep it with `{source.command('--out', 'DIR')}`, or replace it with "
        f"`{build_command(plan.request, None)}`."
    )
