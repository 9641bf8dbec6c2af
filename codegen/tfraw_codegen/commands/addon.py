"""`tfraw addon`: binds more C++ as a library of its own, for programs in other languages."""

import argparse
from dataclasses import replace
from pathlib import Path

from tfraw_codegen.commands.build import make_build
from tfraw_codegen.errors import UserError
from tfraw_codegen.named_addons import on_build_in_use
from tfraw_codegen.pipeline import Options
from tfraw_codegen.request_record import from_options


def run(args: argparse.Namespace) -> None:
    if not args.headers:
        raise UserError("Say what the add-on binds, with --header FILE.")
    request, target = on_build_in_use(replace(from_options(args), name=args.name))
    make_build(request, target, Options(args.out or Path(args.name), args.jobs))
