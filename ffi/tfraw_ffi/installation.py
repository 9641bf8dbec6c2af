"""Finds and identifies a TensorFlow without importing it. This runs at every start, so it reads only a few pages."""

import os
import re
import sys
import zlib
from pathlib import Path
from typing import NamedTuple

FRAMEWORK_LIBRARY = "libtensorflow_framework.so"
_LIBRARY = re.compile(r"libtensorflow_(framework|cc)\.so\.\d+")
_PACKAGE_NAMES = ("tensorflow", "tensorflow_core")
_DIST_INFO = re.compile(
    r"((?:intel_)?(?:tensorflow|tf_nightly)(?:_(?:cpu|gpu|rocm|intel|aarch64|aws|avx512))*)-(\d[^-]*)\.dist-info"
)
_SAMPLE_BYTES = 1 << 16


class Installation(NamedTuple):
    """One TensorFlow package folder. `libraries` are in load order."""

    version: str
    distribution: str
    package: Path
    libraries: tuple[Path, ...]
    fingerprint: str

    def __str__(self) -> str:
        return f"{self.distribution} {self.version}"


def find_installed() -> Installation | None:
    """The TensorFlow that `import tensorflow` would use."""
    for entry in sys.path:
        if found := inspect_site(Path(os.path.abspath(entry))):
            return found
    return None


def inspect_site(folder: Path) -> Installation | None:
    """The TensorFlow directly inside a folder such as site-packages."""
    for name in _PACKAGE_NAMES:
        if found := inspect_package(folder / name):
            return found
    return None


def inspect_package(package: Path) -> Installation | None:
    """The TensorFlow whose libraries lie in `package`."""
    names = sorted(filter(_LIBRARY.fullmatch, _list(package)), reverse=True)  # "framework" must precede "cc"
    if not names or not names[0].startswith(FRAMEWORK_LIBRARY):
        return None
    libraries = tuple(package / name for name in names)
    distribution, version = _release(package)
    try:
        checksum = _checksum(libraries)
    except FileNotFoundError:  # A dangling link, or pip is removing the package.
        return None
    return Installation(version, distribution, package, libraries, f"{version}-{checksum}")


def _list(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _release(package: Path) -> tuple[str, str]:
    """The distribution's name and version."""
    matches = map(_DIST_INFO.fullmatch, sorted(_list(package.parent)))
    releases = [(match[1].replace("_", "-"), match[2]) for match in matches if match]
    if len(releases) == 1:
        return releases[0]
    # A bare folder, or several distributions installed over each other: the files say which one won.
    version = _version_in_files(package)
    return next((release for release in releases if release[1] == version), ("tensorflow", version))


def _version_in_files(package: Path) -> str:
    header = _read(package / "include/tensorflow/core/public/version.h")
    if numbers := re.findall(r"#define TF_(?:MAJOR|MINOR|PATCH)_VERSION (\d+)", header):
        return ".".join(numbers)
    match = re.search(r"^_VERSION = '([\w.+-]+)'", _read(package / "tools/pip_package/setup.py"), re.MULTILINE)
    return match[1] if match else "unknown"


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace")
    except OSError:
        return ""


def _checksum(libraries: tuple[Path, ...]) -> str:
    """Covers each library's two ends, where ELF keeps the size and place of every part."""
    heads = tails = 0
    for library in libraries:
        with open(library, "rb") as file:
            heads = zlib.crc32(file.read(_SAMPLE_BYTES), heads)
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - _SAMPLE_BYTES))
            tails = zlib.crc32(file.read() + b"%d" % size, tails)
    return f"{heads:08x}{tails:08x}"
