"""Options that several commands share."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tfraw_codegen.request import Request


def add_source_options(parser: argparse.ArgumentParser, takes_tensorflow: bool = True) -> None:
    many: dict[str, Any] = {"type": Path, "nargs": "+", "action": "extend", "default": []}
    if takes_tensorflow:
        parser.add_argument(
            "--tf", type=Path, metavar="PATH", help="another TensorFlow: its package folder or its .whl"
        )
    parser.add_argument("--header", metavar="FILE", help="more headers to bind: TensorFlow's or your own", **many)
    parser.add_argument(
        "-I",
        dest="include",
        metavar="DIR",
        type=Path,
        action="append",
        default=[],
        help="a folder to search for includes",
    )
    parser.add_argument("--lib", metavar="FILE", help="shared libraries that define what your headers declare", **many)
    parser.add_argument("--rules", metavar="FILE", help="more rules, in TOML", **many)


def add_addon_option(parser: argparse.ArgumentParser, purpose: str) -> None:
    parser.add_argument("--addon", metavar="DIR", type=Path, action="append", default=[], help=f"{purpose}; repeatable")


def request_from(args: argparse.Namespace, listings: list[Path]) -> Request:
    from tfraw_codegen.request import Request

    return Request(
        tensorflow=args.tf,
        listings=tuple(listings),
        headers=tuple(args.header),
        include_dirs=tuple(args.include),
        libraries=tuple(args.lib),
        rules=tuple(args.rules),
    )
