"""Finds the C++ compiler."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tfraw_codegen.errors import UserError

_CURE = "Install g++ (`apt install g++`, `dnf install gcc-c++`), or set CXX to a C++17 compiler."
_SEARCH_LIST = re.compile(r"#include <\.\.\.> search starts here:\n(.*?)End of search list", re.DOTALL)


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    version: str
    is_clang: bool
    system_include_dirs: tuple[Path, ...]
    identity: str  # Changes whenever the same source might compile differently.

    @property
    def common_flags(self) -> tuple[str, ...]:
        """Position-independent code, and every error in full on lines of its own."""
        errors = ("-ferror-limit=0", "-fno-caret-diagnostics") if self.is_clang else ("-fno-diagnostics-show-caret",)
        return ("-fPIC", "-pipe", "-fdiagnostics-color=never", "-fmessage-length=0", *errors)


def find_compiler() -> Compiler:
    """The compiler that CXX names, else g++, else another on the PATH."""
    command = _command()
    shown = shlex.join(command)
    try:
        probe = subprocess.run(
            [*command, "-std=c++17", "-x", "c++", "-E", "-dM", "-v", "-"],
            input="#include <cstddef>\n",
            capture_output=True,
            text=True,
            errors="surrogateescape",
            env={**os.environ, "LC_ALL": "C"},
        )
    except OSError as error:
        raise UserError(f"Cannot run the C++ compiler {shown}: {error.strerror}. {_CURE}") from None
    search_list = _SEARCH_LIST.search(probe.stderr)
    version = re.search(r'#define __VERSION__ "(.*)"', probe.stdout)
    if probe.returncode or not search_list or not version:
        reason = next((f" ({line})" for line in probe.stderr.splitlines() if "error" in line), "")
        raise UserError(f"{shown} does not work as a C++17 compiler{reason}. {_CURE}")
    is_clang = "#define __clang__ " in probe.stdout
    macros = "".join(sorted(probe.stdout.splitlines()))
    return Compiler(
        command=command,
        version=version[1] if is_clang else f"GCC {version[1]}",
        is_clang=is_clang,
        system_include_dirs=tuple(Path(line.strip()).resolve() for line in search_list[1].splitlines()),
        identity=hashlib.sha256(os.fsencode(f"{shown}\n{search_list[1]}\n{macros}")).hexdigest()[:16],
    )


def _command() -> tuple[str, ...]:
    chosen = os.environ.get("CXX", "").strip()
    if not chosen:
        for name in ("g++", "c++", "clang++"):
            if shutil.which(name):
                return (name,)
        raise UserError(f"No C++ compiler was found. {_CURE}")
    try:
        command = [chosen] if shutil.which(chosen) else shlex.split(chosen)
    except ValueError as error:
        raise UserError(f"CXX={chosen} is not a command: {error}. {_CURE}") from None
    if not shutil.which(command[0]):
        raise UserError(f"The C++ compiler that CXX names, {command[0]}, was not found. {_CURE}")
    return tuple(command)
