"""`tfraw rebuild`: makes a build again, with the options that made it."""

import argparse
from pathlib import Path

from tfraw_codegen.commands.options import add_source_options, request_from


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "rebuild",
        help="make a build again, with the options that made it",
        description="Makes a build again, after an upgrade of TensorFlow or tfraw or after damage. Files given here "
        "are added to the build's own; one with the name of a file that is gone takes its place.",
    )
    parser.add_argument("folder", metavar="DIR", type=Path, nargs="?", help="the build (default: the one in use)")
    parser.add_argument(
        "--listing", metavar="FILE", type=Path, nargs="+", action="extend", default=[], help="more listings"
    )
    add_source_options(parser)
    parser.add_argument("--out", metavar="DIR", type=Path, help="build here, and leave the old build as it is")
    parser.add_argument("-j", "--jobs", metavar="N", type=int, help="parallel jobs (default: one for each core)")
    parser.add_argument("--show", action="store_true", help="only print the `tfraw build` command that does the same")
    parser.add_argument(
        "--complete", action="store_true", help="for a build of tfraw 0.1.0: affirm that no rules file is missing"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tfraw_codegen.commands.making import make_build
    from tfraw_codegen.pipeline import Options
    from tfraw_codegen.rebuilding import plan_rebuild
    from tfraw_codegen.request_record import build_command

    given = request_from(args, args.listing)
    plan = plan_rebuild(args.folder, given, args.out, is_complete=args.complete)
    if args.show:
        print(build_command(plan.request, plan.out))
    else:
        make_build(plan.request, plan.target, Options(plan.out, args.jobs, plan.approve))
    return 0
