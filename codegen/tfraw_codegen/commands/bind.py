"""`tfraw bind`: bindings for another language, from a build's manifest."""

import argparse
import importlib
from pathlib import Path
from typing import Any


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "bind",
        help="generate bindings for Java or Rust",
        description="Generates another language's bindings from the manifest of the build in use (see `tfraw info`).",
    )
    languages = parser.add_subparsers(title="languages", metavar="LANGUAGE", required=True)
    _language(
        languages, "java", "java.jar", "sources and tfraw.jar; needs JDK 22 or later, in JAVA_HOME or on the PATH"
    )
    _language(languages, "rust", "rust.crate", "a crate").add_argument(
        "--area",
        metavar="AREA",
        nargs="+",
        action="extend",
        help="only these areas, which `tfraw api NAME` shows (default: all)",
    )


def _language(languages: Any, name: str, module: str, writes: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = languages.add_parser(name, help=writes, description=f"Writes {writes}.")
    parser.add_argument("-o", "--out", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument(
        "--manifest", type=Path, metavar="DIR", help="another build or a bundle, or the folder `manifest` in one"
    )
    parser.set_defaults(run=run, language=name, module=module, area=None)
    return parser


def run(args: argparse.Namespace) -> int:
    from tfraw_codegen.bind.manifest import read_manifest
    from tfraw_codegen.bind.output import staged
    from tfraw_ffi.locate import find_build

    generator = importlib.import_module(f"tfraw_codegen.bind.{args.module}")
    manifest = read_manifest(args.manifest or find_build().home, args.area and [*args.area, *generator.NEEDED_AREAS])
    with staged(args.out, args.language) as folder:
        summary = generator.generate(manifest, folder)
    print(f"{args.out}: {summary}")
    return 0
