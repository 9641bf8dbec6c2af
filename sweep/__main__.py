"""The command line. It exits with 1 if a member crashes that no `hazard` rule marks."""

from __future__ import annotations

import argparse
import dataclasses
import fnmatch
import gc
import json
import random
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from sweep.confinement import run_confined


def main() -> int:
    parser = argparse.ArgumentParser("python -m sweep", description="Calls bound members with ordinary mistakes.")
    parser.add_argument("patterns", nargs="*", default=["*"], help="only these members, such as 'Tensor.*'")
    parser.add_argument("--sample", type=int, metavar="N", help="only N members, chosen by the seed")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the counts and every crash here")
    parser.add_argument("--confined", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.sample is not None and options.sample < 1:
        parser.error("--sample must be at least 1")
    if not options.confined:
        return run_confined("sweep")
    result = _sweep(options)
    if options.json:
        options.json.write_text(json.dumps(result, indent=1))
    return _report(result)


def _sweep(options: argparse.Namespace) -> dict[str, Any]:
    from sweep import policy
    from sweep.catalog import Catalog
    from sweep.supervisor import supervise
    from sweep.worker import Job
    from tfraw_ffi.errors import BuildError

    try:
        catalog = Catalog()
    except BuildError as error:
        sys.exit(f"error: {error}")
    chosen = [m for m in catalog.members.values() if any(fnmatch.fnmatchcase(m.path, p) for p in options.patterns)]
    if not chosen:
        sys.exit("error: no bound member fits these patterns; they are Python paths, such as 'Tensor.*'")
    if options.sample:
        chosen = random.Random(options.seed).sample(chosen, min(options.sample, len(chosen)))
    reasons = {member.path: policy.reason_to_leave_out(catalog, member) for member in chosen}
    job = Job(catalog, [member for member in chosen if not reasons[member.path]], options.seed)

    gc.freeze()  # Or each worker's collector would copy the catalog's pages.
    crashes, strays = supervise(job)

    reached = [member for index, member in enumerate(job.members) if job.reached[index]]
    protected = {member.path for member in reached if policy.is_protected(catalog, member)}
    return {
        "format": 1,
        "tensorflow": catalog.tensorflow,
        "members": len(chosen),
        "left_out": Counter(filter(None, reasons.values())),
        "reached": len(reached),
        "reached_protected": len(protected),
        "not_reached": [member.path for index, member in enumerate(job.members) if not job.reached[index]],
        "calls": job.progress.calls,
        "exceptions": job.progress.exceptions,
        "crashes": [
            dataclasses.asdict(c) | {"marked": catalog.members[c.member].is_marked, "protected": c.member in protected}
            for c in crashes
        ],
        "strays": [dataclasses.asdict(crash) for crash in strays],
    }


def _report(result: dict[str, Any]) -> int:
    crashers = {crash["member"]: crash for crash in reversed(result["crashes"])}
    unmarked = [crash for _, crash in sorted(crashers.items()) if not crash["marked"]]
    for title, crashes in (("Stray", result["strays"]), ("Not marked", unmarked)):
        for crash in crashes:
            print(f"{title}: {crash['kind']} in {crash['member']}{crash['case']}  {crash['message']}".rstrip())
    kinds = Counter(crash["kind"] for crash in crashers.values())
    protected = sum(crash["protected"] for crash in crashers.values())
    others = result["reached"] - result["reached_protected"]
    print(f"TensorFlow {result['tensorflow']}: {result['members']} members")
    print(f"  left out: {sum(result['left_out'].values())} {dict(result['left_out'])}")
    print(f"  reached: {result['reached']} ({result['reached'] / result['members']:.1%})")
    print(f"  calls: {result['calls']}, exceptions: {result['exceptions']}")
    print(f"  members that abort: {kinds['abort']}, segfault: {kinds['segfault']}, hang: {kinds['hang']}")
    print(f"  in the protected classes: {protected} of {result['reached_protected']}")
    print(
        f"  in the others: {len(crashers) - protected} of {others} ({(len(crashers) - protected) / (others or 1):.1%})"
    )
    print(f"  not marked: {len(unmarked)}, stray crashes: {len(result['strays'])}")
    return 1 if unmarked else 0


if __name__ == "__main__":
    sys.exit(main())
