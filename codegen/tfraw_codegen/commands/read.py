"""`tfraw read`: prints the members of listings."""

import argparse
import json
import sys
from pathlib import Path


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "read",
        help="print the members of listings",
        description="Prints each member of the listings once, in a form that is itself a listing. Needs no TensorFlow.",
    )
    parser.add_argument("listings", metavar="FILE", type=Path, nargs="+", help="a page, a folder or a -javadoc.jar")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tfraw_codegen.listings import read_listings

    listing = read_listings(args.listings)
    for problem in listing.problems:
        print(f"warning: {problem}", file=sys.stderr)
    wholes = [listed.name for listed in listing.classes if listed.whole]
    if args.json:
        members = [member.as_json() for member in listing.members]
        print(
            json.dumps(
                {"members": members, "whole_classes": wholes, "problems": list(map(str, listing.problems))}, indent=1
            )
        )
    else:
        print(*wholes, *(member.signature() for member in listing.members), sep="\n")
    return 0
