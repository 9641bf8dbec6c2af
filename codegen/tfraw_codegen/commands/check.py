"""`tfraw check`: matches listings to the headers, or says how much of a header would be callable."""

import argparse
import json
import sys
from collections import Counter
from dataclasses import replace

from tfraw_codegen import files
from tfraw_codegen.analysis import analyse_request
from tfraw_codegen.emit.report import write_report
from tfraw_codegen.errors import UserError
from tfraw_codegen.listings.model import Listing
from tfraw_codegen.matching.matcher import CALLABLE_AS_LISTED
from tfraw_codegen.request_record import from_options
from tfraw_codegen.surface import Surface


def run(args: argparse.Namespace) -> None:
    if args.listings:
        _check_listings(args)
    elif args.headers:
        _check_headers(args)
    else:
        raise UserError("Give a listing to match (`tfraw check FILE`), or a header to try (`--header FILE`).")


def _check_listings(args: argparse.Namespace) -> None:
    analysis = analyse_request(from_options(args))
    listing, version = analysis.surface.listing, analysis.surface.target.version
    for problem in listing.problems:
        print(f"warning: {problem}", file=sys.stderr)
    matches = analysis.without_unexported().matches()
    if args.json:
        print(json.dumps({"tensorflow": version, "members": [match.as_json() for match in matches]}, indent=1))
    else:
        for match in matches:
            print(f"{match.status:<12}{match.member.signature()}")
            if match.reason:
                print(f"{'':<14}{match.reason}")
        counts = Counter(match.status for match in matches).most_common()
        print(f"TensorFlow {version}: {', '.join(f'{count} {status}' for status, count in counts)}.")
    if args.strict:
        listing.require_all_read()
        if failed := sum(match.status not in CALLABLE_AS_LISTED for match in matches):
            raise UserError(f"--strict: {failed} of {len(matches)} members are not callable as listed.")


def _check_headers(args: argparse.Namespace) -> None:
    analysis = analyse_request(from_options(args), _only_given_headers).without_unexported()
    bindings, headers, version = analysis.bindings, analysis.surface.user_headers, analysis.surface.target.version
    # The report has an omission for each form that is lost, also of a member that is callable in another.
    bound = {call.member for call in bindings.all_calls()}
    omissions = {each.member: each for each in bindings.omissions if each.member not in bound}
    bindings = replace(bindings, counted_headers=frozenset(headers), omissions=tuple(omissions.values()))
    with files.scratch_dir() as scratch:
        report = write_report(bindings, version, [], scratch)
    lost = [each for each in report["omissions"] if each.pop("counted") and each["kind"] != "twin"]
    kept = report["coverage"]["callable"]
    total = kept + len(lost)
    if args.json:
        print(json.dumps({"tensorflow": version, "headers": headers, "callable": kept, "not_callable": lost}, indent=1))
    else:
        for member in lost:
            print(f"{member['kind']:<14}{member['cpp']}  [{member['location']}]\n{'':<16}{member['reason']}")
        counts = "".join(f", {count} {kind}" for kind, count in Counter(each["kind"] for each in lost).most_common())
        print(f"TensorFlow {version}: of {total} members, {kept} callable{counts}.")
    if args.strict and lost:
        raise UserError(f"--strict: {len(lost)} of {total} members would not be callable.")


def _only_given_headers(surface: Surface) -> Surface:
    """Selects them alone, also those that the default build has anyway."""
    root = surface.target.include_root
    paths = {(header if header.is_file() else root / header).resolve() for header in surface.request.headers}
    defaults = (header for header in surface.default_headers if (root / header).resolve() in paths)
    return replace(
        surface, is_default=False, listing=Listing((), (), ()), user_headers=(*defaults, *surface.user_headers)
    )
