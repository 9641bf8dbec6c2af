"""`tfraw bundle`: a folder to deploy programs in other languages with."""

import argparse
import os
from pathlib import Path

from tfraw_codegen.commands.options import add_addon_option

_RUNTIMES = {"GLIBC": "glibc {}", "GLIBCXX": "a libstdc++ with GLIBCXX_{}"}


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "bundle",
        help="write one folder that C and other languages need, with no Python",
        description="Copies the build in use (see `tfraw info`) and TensorFlow's libraries into one folder, which can "
        "be moved anywhere. Programs that link it run with no Python, virtual environment or cache.",
    )
    parser.add_argument("folder", metavar="DIR", type=Path, help="a new or empty folder, or an earlier bundle")
    add_addon_option(parser, "an add-on to include")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tfraw_codegen.named_addons import open_addons
    from tfraw_codegen.store.bundling import write_bundle
    from tfraw_ffi.locate import find_build

    build, folder = find_build(), Path(os.path.realpath(args.folder.expanduser()))
    bundle = write_bundle(build, open_addons(build, args.addon), folder)
    print(f"Bundled {build.tensorflow}: {folder} ({bundle.size / 1e6:,.0f} MB)")
    runtimes = (_RUNTIMES[name].format(version) for name, version in bundle.versions.items())
    print(f"It needs {' and '.join(runtimes)}, or later.")
    if bundle.system_libraries:
        print(f"It also needs these libraries from the system: {', '.join(bundle.system_libraries)}.")
    return 0
