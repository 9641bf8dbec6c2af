"""The commands' options and help."""

import argparse
from pathlib import Path
from typing import Any

from tfraw_ffi.version import __version__

_EPILOG = """\
Start with `tfraw build`. `tfraw COMMAND --help` describes a command.

environment:
  TFRAW_BUILD  the build that Python uses, instead of the one in the cache
  TFRAW_CACHE  the cache folder (default: $XDG_CACHE_HOME/tfraw or ~/.cache/tfraw)
  CXX          the C++ compiler (default: g++)"""
_FOLDER: dict[str, Any] = {"metavar": "DIR", "type": Path}
_FOLDERS: dict[str, Any] = _FOLDER | {"action": "append", "default": []}
_FILES: dict[str, Any] = {"metavar": "FILE", "type": Path, "nargs": "+", "action": "extend", "default": []}
_LISTING = "a page, a folder or a -javadoc.jar"
_STRICT = "fail on an unread line or a member not callable as listed"


def make_parser() -> argparse.ArgumentParser:
    """Its result's `command` names the module in this package that runs it."""
    parser = argparse.ArgumentParser(
        prog="tfraw",
        description="TensorFlow's C++ API for Python and any other FFI, generated from the stock pip wheel.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"tfraw {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command")
    for add in (_add_making_commands, _add_reading_commands, _add_shipping_commands):
        add(commands)
    return parser


def _add_making_commands(commands: Any) -> None:
    build = commands.add_parser(
        "build",
        help="generate and compile the bindings",
        description="Generates and compiles bindings for the installed TensorFlow, into the cache. The last good build "
        "stays in use until the new one is complete.",
    )
    only_listed = "bind only what these listings name, and what is needed to use it"
    build.add_argument("--listing", dest="listings", help=only_listed, **_FILES)
    _add_sources(build)
    _add_output(build, "build here; Python uses it when TFRAW_BUILD=DIR")
    build.add_argument("--strict", action="store_true", help=_STRICT)

    rebuild = commands.add_parser(
        "rebuild",
        help="make a build again, with the options that made it",
        description="Makes a build again, after an upgrade of TensorFlow or tfraw or after damage. Files given here "
        "are added to the build's own; one with the name of a file that is gone takes its place.",
    )
    rebuild.add_argument("folder", nargs="?", help="the build (default: the one in use)", **_FOLDER)
    rebuild.add_argument("--listing", dest="listings", help="more listings", **_FILES)
    _add_sources(rebuild)
    _add_output(rebuild, "build here, and leave the old build as it is")
    rebuild.add_argument("--show", action="store_true", help="only print the `tfraw build` command that does the same")
    rebuild.add_argument(
        "--complete", action="store_true", help="for a build of tfraw 0.1.0: affirm that no rules file is missing"
    )

    addon = commands.add_parser(
        "addon",
        help="bind more C++ as a named library beside the build",
        description="Binds headers or C++ sources on top of the build in use, as libtfraw_NAME.so with the header "
        "tfraw/NAME.h. `tfraw info` and `tfraw bundle` take its folder after --addon.",
    )
    addon.add_argument("name", metavar="NAME", help="letters, digits and underscores")
    _add_sources(addon, takes_tensorflow=False)
    _add_output(addon, "where to make it (default: ./NAME)")
    addon.set_defaults(tf=None, listings=[])


def _add_reading_commands(commands: Any) -> None:
    read = commands.add_parser(
        "read",
        help="print the members of listings",
        description="Prints each member of the listings once, in a form that is itself a listing. Needs no TensorFlow.",
    )
    read.add_argument("listings", metavar="FILE", type=Path, nargs="+", help=_LISTING)
    read.add_argument("--json", action="store_true", help="print JSON")

    check = commands.add_parser(
        "check",
        help="match listings to TensorFlow's headers, or try a header",
        description="Gives each listed member a status: exact, adapted, changed, removed or unavailable. "
        "With --header and no listing, says which members of those headers would not be callable. Compiles nothing.",
    )
    check.add_argument("listings", metavar="FILE", type=Path, nargs="*", help=_LISTING)
    _add_sources(check)
    check.add_argument("--json", action="store_true", help="print JSON")
    check.add_argument("--strict", action="store_true", help=_STRICT)

    api = commands.add_parser(
        "api",
        help="find members, and show their C++, C and Python names",
        description="Finds classes, enums and members of the build in use, bound or not, and then in the rest of the "
        "wheel, with the tfraw.include line for each. PATTERN is part of a C++ or Python name (Class::method, "
        "Class.method) or of a C symbol (tfraw_Class__), in any case. With * or ? it must "
        "match a whole name ('Class.*').",
    )
    api.add_argument("pattern", metavar="PATTERN", help="what to look for")
    api.add_argument("--all", action="store_true", help="describe every match, not only the best")
    api.add_argument("--json", action="store_true", help="print every match as JSON")

    diff = commands.add_parser(
        "diff",
        help="show what changed between two TensorFlows or builds",
        description="Shows the members that were added (+), removed (-) and changed (~), grouped by class. A move "
        "between tensorflow::, tsl:: and absl::, or a renamed parameter, is no change. Compiles nothing.",
    )
    for name in ("old", "new"):
        diff.add_argument(name, metavar=name.upper(), type=Path, help="a build, a TensorFlow package folder or a .whl")
    diff.add_argument("--json", action="store_true", help="print JSON")

    info = commands.add_parser(
        "info",
        help="show the TensorFlow, compiler and build in use",
        description="Shows which TensorFlow, compiler and build are in use, and what is wrong if any is. "
        "Exits with 1 unless Python can use the build.",
    )
    info.add_argument("--path", action="store_true", help="print only the build's folder")
    info.add_argument("--cflags", action="store_true", help="print only the flags that compile a C program")
    info.add_argument("--libs", action="store_true", help="print only the flags that link a C program")
    info.add_argument(
        "--addon", help="with --cflags or --libs: an add-on that the program uses; repeatable", **_FOLDERS
    )


def _add_shipping_commands(commands: Any) -> None:
    wheel = commands.add_parser(
        "wheel",
        help="pack a build as a wheel that needs no compiler",
        description="Packs the build in use (see `tfraw info`) and its stubs as a wheel, pinned to its TensorFlow and "
        "to this tfraw, and prints the wheel's path.",
    )
    wheel.add_argument("-o", "--out", default=Path("dist"), help="where to write it (default: dist)", **_FOLDER)

    bundle = commands.add_parser(
        "bundle",
        help="write one folder that C and other languages need, with no Python",
        description="Copies the build in use (see `tfraw info`) and TensorFlow's libraries into one folder, which can "
        "be moved anywhere. Programs that link it run with no Python, virtual environment or cache.",
    )
    bundle.add_argument("folder", help="a new or empty folder, or an earlier bundle", **_FOLDER)
    bundle.add_argument("--addon", help="an add-on to include; repeatable", **_FOLDERS)

    languages = commands.add_parser(
        "bind",
        help="generate bindings for Java or Rust",
        description="Generates another language's bindings from the manifest of the build in use (see `tfraw info`).",
    ).add_subparsers(title="languages", metavar="LANGUAGE", dest="language", required=True)
    _add_language(languages, "java", "sources and tfraw.jar; needs JDK 22 or later, in JAVA_HOME or on the PATH")
    only_areas = "only these areas, which `tfraw api NAME` shows (default: all)"
    rust = _add_language(languages, "rust", "a crate")
    rust.add_argument("--area", metavar="AREA", nargs="+", action="extend", help=only_areas)

    clean = commands.add_parser(
        "clean",
        help="remove old builds, add-ons and compiler output from the cache",
        description="Removes compiler output, add-ons, and the builds for other TensorFlows than the installed one, "
        "from the cache. What a running process uses always stays.",
    )
    clean.add_argument("--all", action="store_true", help="also remove the current build and unpacked --tf wheels")


def _add_sources(parser: argparse.ArgumentParser, takes_tensorflow: bool = True) -> None:
    if takes_tensorflow:
        parser.add_argument(
            "--tf", type=Path, metavar="PATH", help="another TensorFlow: its package folder or its .whl"
        )
    parser.add_argument("--header", dest="headers", help="more headers to bind: TensorFlow's or your own", **_FILES)
    parser.add_argument("-I", dest="include_dirs", help="a folder to search for includes", **_FOLDERS)
    parser.add_argument(
        "--lib", dest="libraries", help="shared libraries that define what your headers declare", **_FILES
    )
    parser.add_argument("--rules", help="more rules, in TOML", **_FILES)


def _add_output(parser: argparse.ArgumentParser, where: str) -> None:
    parser.add_argument("--out", help=where, **_FOLDER)
    parser.add_argument("-j", "--jobs", metavar="N", type=int, help="parallel jobs (default: one for each core)")


def _add_language(languages: Any, name: str, writes: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = languages.add_parser(name, help=writes, description=f"Writes {writes}.")
    parser.add_argument("-o", "--out", required=True, help="where to write", **_FOLDER)
    parser.add_argument("--manifest", help="another build or a bundle, or the folder `manifest` in one", **_FOLDER)
    parser.set_defaults(area=None)
    return parser
