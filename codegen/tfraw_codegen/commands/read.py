"""`tfraw read`: prints the members of listings."""

import argparse
import json
import sys

from tfraw_codegen.listings import read_listings


def run(args: argparse.Namespace) -> None:
    listing = read_listings(args.listings)
    for problem in listing.problems:
        print(f"warning: {problem}", file=sys.stderr)
    wholes = [listed.name for listed in listing.classes if listed.whole]
    if args.json:
        members, problems = [member.as_json() for member in listing.members], list(map(str, listing.problems))
        print(json.dumps({"members": members, "whole_classes": wholes, "problems": problems}, indent=1))
    else:
        print(*wholes, *(member.signature() for member in listing.members), sep="\n")
