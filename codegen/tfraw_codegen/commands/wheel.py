"""`tfraw wheel`: packs a build for machines with no compiler."""

import argparse
from pathlib import Path


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "wheel",
        help="pack a build as a wheel that needs no compiler",
        description="Packs the build in use (see `tfraw info`) and its stubs as a wheel, pinned to its TensorFlow and "
        "to this tfraw, and prints the wheel's path.",
    )
    parser.add_argument(
        "-o", "--out", type=Path, default=Path("dist"), metavar="DIR", help="where to write it (default: dist)"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tfraw_codegen.store.packing import pack_wheel
    from tfraw_ffi.locate import find_build

    print(pack_wheel(find_build(), args.out))
    return 0
