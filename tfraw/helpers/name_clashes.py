"""`import tensorflow` registers a hundred more ops, for its own tests, and aborts the process if a name is taken."""

from __future__ import annotations

import re
import sys

from tfraw_ffi.installation import find_installed


def note_new_op(name: str) -> None:
    if "tensorflow" not in sys.modules:
        _GUARD.names.append(name)
        if _GUARD not in sys.meta_path:
            sys.meta_path.insert(0, _GUARD)


class _Guard:
    def __init__(self) -> None:
        self.names: list[str] = []

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        installed = find_installed() if name == "tensorflow" else None
        if installed is None or not (wrappers := installed.package / "python/framework/test_ops.py").is_file():
            return
        theirs = re.findall(r'_apply_op_helper\(\s*"(\w+)"', wrappers.read_text("utf-8"))
        if taken := next((each for each in self.names if each in theirs), None):
            raise ImportError(
                f"tensorflow has an op named {taken} too. Give yours another name, and restart", name=name
            )


_GUARD = _Guard()
