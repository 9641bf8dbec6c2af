"""`tfraw check`: matches listings to the headers, or says how much of a header would be callable."""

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
        help="match listings to TensorFlow's headers, or try a header",
        description="Gives each listed member a status: exact, adapted, changed, removed or unavailable. "
        "With --header and no listing, says which members of those headers would not be callable. Compiles nothing.",
    )
    parser.add_argument("listings", metavar="FILE", type=Path, nargs="*", help="a page, a folder or a -javadoc.jar")
    add_source_options(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument(
        "--strict", action="store_true", help="fail on an unread line or a member not callable as listed"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    if not (args.listings or args.header):
        raise UserError("Give a listing to match (`tfraw check FILE`), or a header to try (`--header FILE`).")
    return _check_listings(args) if args.listings else _check_headers(args)


def _check_headers(args: argparse.Namespace) -> int:
    from tfraw_codegen.inventory.headers import forecast

    found = forecast(request_from(args, []))
    lost = found.not_callable
    total = found.callable + len(lost)
    if args.json:
        print(json.dumps(found._asdict(), indent=1))
    else:
        for member in lost:
            print(f"{member['kind']:<14}{member['cpp']}  [{member['location']}]\n{'':<16}{member['reason']}")
        counts = "".join(f", {count} {kind}" for kind, count in Counter(each["kind"] for each in lost).most_common())
        print(f"TensorFlow {found.tensorflow}: of {total} members, {found.callable} callable{counts}.")
    if args.strict and lost:
        raise UserError(f"--strict: {len(lost)} of {total} members would not be callable.")
    return 0


def _check_listings(args: argparse.Namespace) -> int:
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
    if args.strict:
        surface.listing.require_all_read()
    if args.strict and failed:
        raise UserError(f"--strict: {failed} of {len(matches)} members are not callable as listed.")
    return 0
