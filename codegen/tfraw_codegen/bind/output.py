"""Puts generated files into a folder that may also hold the user's own."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from tfraw_codegen.emit.rendering import write
from tfraw_codegen.manifest import Function
from tfraw_codegen.store.replacing import Output, replacing

LEFT_OUT = "left-out.txt"


def staged(out: Path, language: str) -> AbstractContextManager[Path]:
    """A folder to write in. Once that has succeeded, its files replace those of the last run, and no others."""
    refusal = f"was not written by `tfraw bind {language}`. Move it, or choose another --out."
    return replacing(out, Output(f"tfraw-{language}", f".tfraw-{language}.json", refusal, shares_folder=True))


def write_left_out(folder: Path, heading: str, reasons: Iterable[tuple[Function, str]]) -> None:
    lines = (f"{function.symbol}\n  {function.cpp}\n  {reason}\n" for function, reason in reasons)
    write(
        folder / LEFT_OUT,
        f"{heading}\nThe build's report.txt has the declarations that C lacks too.\n\n{''.join(lines)}",
    )
