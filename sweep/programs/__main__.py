"""The command line. It exits with 1 if more than 1 in 1,000 programs fail."""

from __future__ import annotations

import argparse
import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from sweep.confinement import run_confined

_TARGET = 1  # Failures in 1,000 programs.


def main() -> int:
    parser = argparse.ArgumentParser("python -m sweep.programs", description="Runs seeded random programs.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=2000, metavar="N", help="programs to run (default: %(default)s)")
    parser.add_argument("--calls", type=int, default=30, metavar="N", help="calls in each (default: %(default)s)")
    parser.add_argument("--jobs", type=int, default=1, metavar="J", help="programs at a time")
    parser.add_argument("--show", type=int, metavar="NUMBER", help="only print this program of the seed")
    parser.add_argument("--out", type=Path, default=Path("build/sweep"), metavar="FOLDER", help="for the scripts")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the counts and every failure here")
    parser.add_argument("--confined", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if min(options.count, options.calls, options.jobs) < 1:
        parser.error("--count, --calls and --jobs must be at least 1")
    return _run(options) if options.confined else run_confined("sweep.programs")


def _run(options: argparse.Namespace) -> int:
    from sweep.programs.campaign import Campaign
    from sweep.programs.members import Members
    from sweep.programs.steps import script
    from sweep.programs.watch import Limits
    from tfraw_ffi.errors import BuildError

    try:
        campaign = Campaign(Members(), options.seed, options.calls, Limits())
    except BuildError as error:
        sys.exit(f"error: {error}")
    if options.show is not None:
        print(script(campaign.run_one(options.show).steps), end="")
        return 0
    result = campaign.measure(range(options.count), options.jobs, options.out)
    if options.json:
        options.json.write_text(json.dumps(result, indent=1))
    return _report(result)


def _report(result: dict[str, Any]) -> int:
    failures, calls = result["failures"], result["calls"] or 1
    groups = Counter(failure["member"] for failure in failures)
    for member, count in groups.most_common():
        first = next(failure for failure in failures if failure["member"] == member)
        print(f"{count} in {member}: {first['kind']}, {first['message']}\n    {first['script']}")
    for what, refusal in result["refusals"].items():
        print(f"Refused {refusal['count']} times, first in program {refusal['program']}: {what}: {refusal['error']}")
    kinds = Counter(failure["kind"] for failure in failures)
    rate = 1000 * len(failures) / result["programs"]
    print(f"TensorFlow {result['tensorflow']}: {result['programs']} programs of seed {result['seed']}")
    print(f"  calls: {result['calls']}, reached C++: {result['reached'] / calls:.1%}", end="")
    print(f", returned: {result['returned'] / calls:.1%}")
    print(f"  members called: {result['members_called']} of {result['members']}")
    print(f"  reads: {result['reads']}, comparisons with a copy: {result['comparisons']}")
    print(f"  known to be valid: {result['valid']}, refused: {result['valid_refused']}")
    print(f"  programs that crash: {kinds['crash']}, hang: {kinds['hang']}, read garbage: {kinds['garbage']}")
    print(f"  of those, with a member that is marked 'May crash': {sum(failure['marked'] for failure in failures)}")
    print(f"  programs ended in a call whose job is to wait: {result['waiting']}")
    print(f"  failures in 1,000 programs: {rate:.1f} (at most {_TARGET} is the target)")
    return 1 if rate > _TARGET else 0


if __name__ == "__main__":
    sys.exit(main())
