"""`tfraw info`: what is in use, and what is wrong with it."""

import argparse
import re
import shlex
import sys

from tfraw_codegen.commands.options import add_addon_option
from tfraw_codegen.errors import UserError
from tfraw_ffi.errors import BuildError
from tfraw_ffi.version import __version__


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "info",
        help="show the TensorFlow, compiler and build in use",
        description="Shows which TensorFlow, compiler and build are in use, and what is wrong if any is. "
        "Exits with 1 unless Python can use the build.",
    )
    parser.add_argument("--path", action="store_true", help="print only the build's folder")
    parser.add_argument("--cflags", action="store_true", help="print only the flags that compile a C program")
    parser.add_argument("--libs", action="store_true", help="print only the flags that link a C program")
    add_addon_option(parser, "with --cflags or --libs: an add-on that the program uses")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    if args.addon and not (args.cflags or args.libs):
        raise UserError("--addon goes with --cflags or --libs.")
    return _print_values(args) if args.path or args.cflags or args.libs else _print_overview()


def _print_values(args: argparse.Namespace) -> int:
    from tfraw_codegen.named_addons import open_addons
    from tfraw_codegen.store.pkgconfig import compile_flags, link_flags
    from tfraw_ffi.loader import check_build
    from tfraw_ffi.locate import find_build

    build = find_build()
    check_build(build)
    if args.path:
        print(build.home)
    layers = [build, *open_addons(build, args.addon)][::-1]
    flags = [flag for layer in layers if args.cflags for flag in compile_flags(layer.home)]
    flags += [flag for layer in layers if args.libs for flag in link_flags(layer.home / "lib", layer.name)]
    if flags:
        # Escaped as pkg-config does it, which make, `eval` and shlex.split all read.
        print(" ".join(re.sub(r"""([\s"'\\$`&|;<>()*?#])""", r"\\\1", flag) for flag in flags))
    return 0


def _print_overview() -> int:
    from tfraw_codegen.target import find_target
    from tfraw_codegen.toolchain import find_compiler
    from tfraw_ffi.drivers import engine
    from tfraw_ffi.installation import find_installed
    from tfraw_ffi.layout import cache_root
    from tfraw_ffi.loader import check_build
    from tfraw_ffi.locate import find_build

    _row("tfraw", f"{__version__}, on Python {sys.version.split()[0]} ({sys.executable})")
    _row("Engine", engine())
    installed = find_installed()
    missing = "not installed. Run `pip install tensorflow-cpu`."
    _row("TensorFlow", f"{installed} ({installed.package})" if installed else missing)
    try:
        compiler = find_compiler(find_target().flags if installed else ())
        _row("Compiler", f"{compiler.version} ({shlex.join(compiler.command)})")
    except UserError as error:
        _row("Compiler", str(error))
    _row("Cache", str(cache_root()))
    try:
        build = find_build()
        check_build(build)
    except BuildError as error:
        _row("Build", str(error))
        return 1
    _row("Build", f"{build.home} (for {build.tensorflow}, from {build.origin})")
    return 0


def _row(label: str, text: str) -> None:
    print(f"{label + ':':<12}{text}")
