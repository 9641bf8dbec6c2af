"""Puts generated files into a folder that may also hold the user's own."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tfraw_codegen.bind.manifest import Function
from tfraw_codegen.emit.rendering import write
from tfraw_codegen.errors import UserError

LEFT_OUT = "left-out.txt"


@contextmanager
def staged(out: Path, language: str) -> Iterator[Path]:
    """A folder to write in. Once that has succeeded, its files replace those of the last run, and no others."""
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is not a folder")
    record = out / f".tfraw-{language}.json"
    earlier = _recorded(record)
    is_new = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".tfraw-", dir=out) as temporary:
            stage = Path(temporary)
            yield stage
            names = {str(path.relative_to(stage)) for path in stage.rglob("*") if path.is_file()}
            if taken := sorted(name for name in names - earlier if (out / name).exists()):
                raise UserError(f"{out / taken[0]} was not written by `tfraw bind {language}`; choose another --out")
            record.write_text(json.dumps(sorted(names | earlier)))  # So that a run after an interrupted one works.
            for name in names:
                (out / name).parent.mkdir(parents=True, exist_ok=True)
                (stage / name).replace(out / name)
            for name in earlier - names:
                (out / name).unlink(missing_ok=True)
            record.write_text(json.dumps(sorted(names)))
    finally:
        if is_new and not any(out.iterdir()):
            out.rmdir()


def _recorded(record: Path) -> set[str]:
    try:
        names = json.loads(record.read_bytes())
        return {name for name in names if not Path(name).is_absolute() and ".." not in Path(name).parts}
    except FileNotFoundError:
        return set()
    except (ValueError, TypeError):
        raise UserError(f"{record} is damaged; choose another --out") from None


def write_left_out(folder: Path, heading: str, reasons: Iterable[tuple[Function, str]]) -> None:
    lines = (f"{function.symbol}\n  {function.cpp}\n  {reason}\n" for function, reason in reasons)
    write(
        folder / LEFT_OUT,
        f"{heading}\nThe build's report.txt has the declarations that C lacks too.\n\n{''.join(lines)}",
    )
