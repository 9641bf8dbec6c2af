"""`tfraw check`: matches listings to the headers."""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path

from tfraw_codegen.commands.options import add_source_options, request_from
from tfraw_codegen.errors import UserError


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "check",
        help="match listings to TensorFlow's headers",
        description="Gives each listed member a status: exact, adapted, changed, removed or unavailable. "
        "Compiles nothing.",
    )
    parser.add_argument("listings", metavar="FILE", type=Path, nargs="+", help="a page, a folder or a -javadoc.jar")
    add_source_options(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--strict", action="store_true", help="fail if a member is not callable as listed")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tfraw_codegen.analysis import analyse_request
    from tfraw_codegen.matching.matcher import CALLABLE_AS_LISTED

    analysis = analyse_request(request_from(args, args.listings))
    surface = analysis.surface
    for problem in surface.listing.problems:
        print(f"warning: {problem}", file=sys.stderr)
    matches = analysis.without_unexported().matches()
    if args.json:
        print(
            json.dumps(
                {"tensorflow": surface.target.version, "members": [match.as_json() for match in matches]}, indent=1
            )
        )
    else:
        for match in matches:
            print(f"{match.status:<12}{match.member.signature()}")
            if match.reason:
                print(f"{'':<14}{match.reason}")
        counts = Counter(match.status for match in matches).most_common()
        print(f"TensorFlow {surface.target.version}: {', '.join(f'{count} {status}' for status, count in counts)}.")
    failed = sum(match.status not in CALLABLE_AS_LISTED for match in matches)
    if args.strict and failed:
        raise UserError(f"--strict: {failed} of {len(matches)} members are not callable as listed.")
    return 0
