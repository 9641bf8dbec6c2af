"""`tfraw clean`: frees the cache."""

import argparse


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "clean",
        help="remove old builds, add-ons and compiler output from the cache",
        description="Removes compiler output, add-ons, and the builds for other TensorFlows than the installed one, "
        "from the cache. What a running process uses always stays.",
    )
    parser.add_argument("--all", action="store_true", help="also remove the current build and unpacked --tf wheels")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tfraw_codegen.store import clean

    cleaned = clean(everything=args.all)
    for home in cleaned.removed:
        print(f"Removed {home}")
    for home in cleaned.kept:
        print(f"Kept {home}")
    print(f"Freed {cleaned.freed_bytes / 1e6:.1f} MB.")
    return 0
