"""Finds the C++ compiler."""

import hashlib
import os
import platform
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tfraw_codegen.errors import UserError
from tfraw_codegen.target import CXX20, LIBCXX, Target

_CURE = "Install g++ (`apt install g++`, `dnf install gcc-c++`), or set CXX to a C++17 compiler."
_LIBCXX_CURE = (
    "This TensorFlow was built with libc++, and needs clang 16 or later with that library. For example, run "
    "`apt install clang-19 libc++-19-dev libc++abi-19-dev` and set CXX=clang++-19."
)
_TRIPLE = re.compile(r"^Target: (\S+)$", re.MULTILINE)
_SEARCH_LIST = re.compile(r"#include <\.\.\.> search starts here:\n(.*?)End of search list", re.DOTALL)


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    version: str
    is_clang: bool
    system_include_dirs: tuple[Path, ...]
    identity: str  # Changes whenever the same source might compile differently.
    triple: str = ""  # What it compiles for, such as `aarch64-linux-gnu`.

    @property
    def processor(self) -> str:
        return self.triple.partition("-")[0] or platform.machine()

    @property
    def reader_flags(self) -> tuple[str, ...]:
        """Make libclang see a cross compiler's sizes and macros."""
        return () if self.processor == platform.machine() else (f"--target={self.triple}",)

    def require_fit(self, target: Target) -> None:
        if target.processor not in (None, self.processor):
            raise UserError(
                f"This TensorFlow is for {target.processor}, but {shlex.join(self.command)} compiles for "
                f"{self.processor}. Set CXX to a cross compiler, such as {target.processor}-linux-gnu-g++."
            )

    @property
    def common_flags(self) -> tuple[str, ...]:
        """Position-independent code, and every error in full on lines of its own."""
        errors = ("-ferror-limit=0", "-fno-caret-diagnostics") if self.is_clang else ("-fno-diagnostics-show-caret",)
        return ("-fPIC", "-pipe", "-fdiagnostics-color=never", "-fmessage-length=0", *errors)


def find_compiler(flags: Sequence[str] = ()) -> Compiler:
    """The compiler that CXX names, else one on the PATH that suits the standard library in `flags`."""
    if LIBCXX in flags:
        library, defaults, cure = [LIBCXX], ["clang++"], _LIBCXX_CURE
    else:
        library, defaults, cure = [], ["g++", "c++", "clang++"], _CURE
    standard, header = ("20", "source_location") if CXX20 in flags else ("17", "cstddef")
    command = _command(defaults, cure)
    shown = shlex.join(command)
    try:
        probe = subprocess.run(
            [*command, f"-std=c++{standard}", *library, "-x", "c++", "-E", "-dM", "-v", "-"],
            input=f"#include <{header}>\n",
            capture_output=True,
            text=True,
            errors="surrogateescape",
            env={**os.environ, "LC_ALL": "C"},
        )
    except OSError as error:
        raise UserError(f"Cannot run the C++ compiler {shown}: {error.strerror}. {cure}") from None
    search_list = _SEARCH_LIST.search(probe.stderr)
    version = re.search(r'#define __VERSION__ "(.*)"', probe.stdout)
    if probe.returncode or not search_list or not version:
        reason = next((f" ({line})" for line in probe.stderr.splitlines() if "error" in line), "")
        raise UserError(f"{shown} does not work as a C++{standard} compiler{reason}. {cure}")
    is_clang = "#define __clang__ " in probe.stdout
    macros = "".join(sorted(probe.stdout.splitlines()))
    return Compiler(
        command=command,
        version=version[1] if is_clang else f"GCC {version[1]}",
        is_clang=is_clang,
        system_include_dirs=tuple(Path(line.strip()).resolve() for line in search_list[1].splitlines()),
        identity=hashlib.sha256(os.fsencode(f"{shown}\n{search_list[1]}\n{macros}")).hexdigest()[:16],
        triple=triple[1] if (triple := _TRIPLE.search(probe.stderr)) else "",
    )


def _command(defaults: Sequence[str], cure: str) -> tuple[str, ...]:
    chosen = os.environ.get("CXX", "").strip()
    if not chosen:
        for name in defaults:
            if shutil.which(name):
                return (name,)
        raise UserError(f"No C++ compiler was found as {' or '.join(defaults)}. {cure}")
    try:
        command = [chosen] if shutil.which(chosen) else shlex.split(chosen)
    except ValueError as error:
        raise UserError(f"CXX={chosen} is not a command: {error}. {cure}") from None
    if not shutil.which(command[0]):
        raise UserError(f"The C++ compiler that CXX names, {command[0]}, was not found. {cure}")
    return tuple(command)
