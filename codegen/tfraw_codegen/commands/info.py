"""`tfraw info`: what is in use, and what is wrong with it."""

import argparse
import re
import shlex
import sys

from tfraw_codegen.errors import UserError
from tfraw_codegen.named_addons import open_addons
from tfraw_codegen.store.pkgconfig import link_flags
from tfraw_codegen.target import find_target
from tfraw_ffi.errors import BuildError
from tfraw_ffi.installation import find_installed
from tfraw_ffi.layout import cache_root
from tfraw_ffi.loader import check_build
from tfraw_ffi.locate import find_build
from tfraw_ffi.version import __version__


def run(args: argparse.Namespace) -> int:
    if args.addon and not (args.cflags or args.libs):
        raise UserError("--addon goes with --cflags or --libs.")
    return _print_values(args) if args.path or args.cflags or args.libs else _print_overview()


def _print_values(args: argparse.Namespace) -> int:
    build = find_build()
    check_build(build)
    if args.path:
        print(build.home)
    layers = [build, *open_addons(build, args.addon)][::-1]
    flags = [f"-I{layer.home / 'include'}" for layer in layers if args.cflags]
    flags += [flag for layer in layers if args.libs for flag in link_flags(layer.home / "lib", layer.name)]
    if flags:
        # Escaped as pkg-config does it, which make, `eval` and shlex.split all read.
        print(" ".join(re.sub(r"""([\s"'\\$`&|;<>()*?#])""", r"\\\1", flag) for flag in flags))
    return 0


def _print_overview() -> int:
    # Imported here, so that the values that makefiles ask for come quickly.
    from tfraw_codegen.toolchain import find_compiler
    from tfraw_ffi.drivers import engine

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
