"""`tfraw build`: generates and compiles the bindings."""

import argparse
from collections import Counter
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
    parser.add_argument("--strict", action="store_true", help="fail if a listed member is not callable as listed")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tfraw_codegen import store
    from tfraw_codegen.progress import Progress
    from tfraw_codegen.target import find_target, with_vendored_headers
    from tfraw_codegen.toolchain import find_compiler

    request = request_from(args, args.listing)
    target = find_target(request.tensorflow)
    compiler = find_compiler(target.flags)
    key = request.key(compiler.identity, str(args.strict))
    if home := store.up_to_date(target, args.out, key):
        print(f"Up to date: {home}")
        return 0

    from tfraw_codegen.pipeline import Options, build

    options = Options(args.out, args.jobs, args.strict)
    report = with_vendored_headers(target, lambda wider: build(request, wider, compiler, key, options, Progress()))
    home = store.build_home(target, args.out)
    print(
        f"Built {report['functions']} functions of {report['classes']} classes for TensorFlow {target.version}: {home}"
    )
    if statuses := Counter(member["status"] for member in report["listed"]):
        print(f"Listed members: {', '.join(f'{count} {status}' for status, count in statuses.most_common())}.")
    for note in report["notes"]:
        if any(f": {path}, [[" in note for path in request.rules):
            print(f"warning: {note}")
    print(f"What is not bound, and why: {home / 'report.txt'}")
    return 0
