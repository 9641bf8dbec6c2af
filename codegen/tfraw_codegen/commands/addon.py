"""`tfraw addon`: binds more C++ as a library of its own, for programs in other languages."""

import argparse
from dataclasses import replace
from pathlib import Path

from tfraw_codegen.commands.options import add_source_options, request_from
from tfraw_codegen.errors import UserError


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "addon",
        help="bind more C++ as a named library beside the build",
        description="Binds headers or C++ sources on top of the build in use, as libtfraw_NAME.so with the header "
        "tfraw/NAME.h. `tfraw info` and `tfraw bundle` take its folder after --addon.",
    )
    parser.add_argument("name", metavar="NAME", help="letters, digits and underscores")
    add_source_options(parser, takes_tensorflow=False)
    parser.add_argument("--out", metavar="DIR", type=Path, help="where to make it (default: ./NAME)")
    parser.add_argument("-j", "--jobs", metavar="N", type=int, help="parallel jobs (default: one for each core)")
    parser.set_defaults(run=run, tf=None)


def run(args: argparse.Namespace) -> int:
    from tfraw_codegen.commands.making import make_build
    from tfraw_codegen.named_addons import on_build_in_use
    from tfraw_codegen.pipeline import Options

    if not args.header:
        raise UserError("Say what the add-on binds, with --header FILE.")
    request, target = on_build_in_use(replace(request_from(args, []), name=args.name))
    make_build(request, target, Options(args.out or Path(args.name), args.jobs))
    return 0
