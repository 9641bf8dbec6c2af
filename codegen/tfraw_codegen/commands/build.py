"""`tfraw build`: generates and compiles the bindings."""

import argparse
from dataclasses import replace
from pathlib import Path

from tfraw_codegen.commands.options import add_source_options, request_from


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "build",
        help="generate and compile the bindings",
        description="Generates and compiles bindings for the installed TensorFlow, into the cache. The last good build "
        "stays in use until the new one is complete.",
    )
    parser.add_argument(
        "--listing",
        metavar="FILE",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        help="bind only what these listings name, and what is needed to use it",
    )
    add_source_options(parser)
    parser.add_argument("--out", metavar="DIR", type=Path, help="build here; Python uses it when TFRAW_BUILD=DIR")
    parser.add_argument("-j", "--jobs", metavar="N", type=int, help="parallel jobs (default: one for each core)")
    parser.add_argument(
        "--strict", action="store_true", help="fail on an unread line or a member not callable as listed"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tfraw_codegen.commands.making import make_build
    from tfraw_codegen.pipeline import Options
    from tfraw_codegen.target import find_target

    request = replace(request_from(args, args.listing), strict=args.strict)
    make_build(request, find_target(request.tensorflow), Options(args.out, args.jobs))
    return 0
