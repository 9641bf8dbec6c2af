"""`tfraw bind`: bindings for another language, from a build's manifest."""

import argparse

from tfraw_codegen.bind.java import jar
from tfraw_codegen.bind.manifest import read_manifest
from tfraw_codegen.bind.output import staged
from tfraw_codegen.bind.rust import crate
from tfraw_ffi.locate import find_build

_GENERATORS = {"java": jar.generate, "rust": crate.generate}
_NEEDED_AREA = "tfraw_shim_additions"  # It has ConsumeStatus.


def run(args: argparse.Namespace) -> None:
    manifest = read_manifest(args.manifest or find_build().home, args.area and [*args.area, _NEEDED_AREA])
    with staged(args.out, args.language) as folder:
        summary = _GENERATORS[args.language](manifest, folder)
    print(f"{args.out}: {summary}")
