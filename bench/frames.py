"""`python -m bench.frames SCRIPT...`: which of tfraw's Python functions a program calls most, once it has warmed up."""

from __future__ import annotations

import collections
import contextlib
import io
import runpy
import sys
from pathlib import Path
from types import FrameType

import tfraw
from tfraw_ffi import _native

_SHOWN = 40


def main() -> None:
    root = str(Path(tfraw.__file__).parent)
    frames: collections.Counter[str] = collections.Counter()
    entries: list[str] = []  # Of each frame of tfraw's that is running, the function by which the program came in.

    def count(frame: FrameType, event: str, _: object) -> None:
        if event in ("call", "return") and frame.f_code.co_filename.startswith(root):
            if event == "return":
                del entries[-1:]
                return
            entries.append(entries[-1] if entries else f"{Path(frame.f_code.co_filename).stem}.{frame.f_code.co_name}")
            frames[entries[-1]] += 1

    calls = 0
    for script in sys.argv[1:]:
        for profiler in (None, count):
            sys.argv, before = [script], _native.call_clock()
            with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(Exception, SystemExit):
                sys.setprofile(profiler)
                runpy.run_path(script, run_name="__main__")
            sys.setprofile(None)
        calls += _native.call_clock() - before
    print(f"{frames.total()} frames for {calls} native calls, by the function through which the program came in:")
    print(*(f"{number:8}  {name}" for name, number in frames.most_common(_SHOWN)), sep="\n")


if __name__ == "__main__":
    main()
