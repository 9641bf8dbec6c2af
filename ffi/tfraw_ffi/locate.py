"""Finds the build that Python should use. Loads nothing."""

import contextlib
import fcntl
import json
import os
import sys
from pathlib import Path
from typing import Any, Literal, NamedTuple

from tfraw_ffi import layout
from tfraw_ffi.errors import BuildError
from tfraw_ffi.installation import find_installed
from tfraw_ffi.version import RUNTIME_CONTRACT

Origin = Literal["TFRAW_BUILD", "wheel", "cache"]
_PIN_ATTEMPTS = 5
# Open, share-locked records. They tell a later `tfraw build` or `tfraw clean` to leave these builds alone.
_pins: dict[Path, int] = {}


class Build(NamedTuple):
    """A finished build. `home` is the folder as users know it; `path` keeps its contents when `home` is rebuilt."""

    path: Path
    home: Path
    origin: Origin
    tensorflow_version: str
    tensorflow_distribution: str
    tensorflow_fingerprint: str
    tensorflow_package: Path
    brings_tensorflow: bool  # Made with --tf for another TensorFlow than the installed one.
    user_libraries: tuple[Path, ...]
    file_sizes: dict[str, int]

    @property
    def python_dir(self) -> Path:
        return self.path / "python"

    @property
    def library(self) -> Path:
        return self.path / layout.LIBRARY_PATH

    @property
    def tensorflow(self) -> str:
        return f"{self.tensorflow_distribution} {self.tensorflow_version}"

    @property
    def cure(self) -> str:
        return _cure(self.home, self.origin)


def find_build() -> Build:
    """The build named by TFRAW_BUILD, else one installed from `tfraw wheel`, else the cache's for this TensorFlow."""
    if chosen := os.environ.get("TFRAW_BUILD"):
        return open_build(Path(os.path.abspath(os.path.expanduser(chosen))), "TFRAW_BUILD")
    for entry in sys.path:
        packaged = Path(os.path.abspath(entry), layout.PACKAGED_BUILD)
        if os.path.exists(packaged / layout.RECORD_NAME):
            return open_build(packaged, "wheel")
    installed = find_installed()
    if installed is None:
        raise BuildError("TensorFlow is not installed. Run `pip install tensorflow-cpu`, then `tfraw build`.")
    if problem := layout.foreign_cache_problem():
        raise BuildError(f"{problem} Then run `tfraw build`.")
    home = layout.cached_builds() / installed.fingerprint
    if os.path.lexists(home / layout.RECORD_NAME):
        return open_build(home, "cache")
    others = sorted(
        {record.parent.name.rpartition("-")[0] for record in layout.cached_builds().glob(f"*/{layout.RECORD_NAME}")}
    )
    hint = f" (the cache has builds for other wheels: TensorFlow {', '.join(others)})" if others else ""
    raise BuildError(f"tfraw has no build for the installed {installed}{hint}. Run `tfraw build`.")


def open_build(home: Path, origin: Origin = "TFRAW_BUILD") -> Build:
    """Reads the build in `home`, and keeps its files in place for as long as this process lives."""
    try:
        path = _pin(home)
        record = read_record(path)
        if record["format"] != layout.RECORD_FORMAT or record["contract"] != RUNTIME_CONTRACT:
            raise BuildError(
                f"The build in {home} was made by another version of tfraw ({record.get('tfraw')}), "
                f"and this one cannot run it. {_cure(home, origin)}"
            )
        tensorflow = record["tensorflow"]
        return Build(
            path,
            home,
            origin,
            tensorflow["version"],
            tensorflow["distribution"],
            tensorflow["fingerprint"],
            Path(tensorflow["package"]),
            not tensorflow["installed"],
            tuple(path / library for library in record["libraries"]),
            {name: size for name, (size, _checksum) in record["files"].items()},
        )
    except (FileNotFoundError, NotADirectoryError):
        raise BuildError(f"There is no tfraw build in {home}. {_cure(home, origin)}") from None
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise BuildError(f"The build in {home} is damaged ({error}). {_cure(home, origin)}") from None


def read_record(folder: Path) -> dict[str, Any]:
    """The contents of a folder's build.json. Raises OSError or ValueError unless tfraw wrote it."""
    record = json.loads((folder / layout.RECORD_NAME).read_bytes())
    if not isinstance(record, dict) or record.get("kind") != layout.RECORD_KIND:
        raise ValueError(f"{layout.RECORD_NAME} is not tfraw's")
    return record


def _pin(home: Path) -> Path:
    for _ in range(_PIN_ATTEMPTS):  # A rebuild can remove the old contents between these steps.
        record = Path(os.path.realpath(home / layout.RECORD_NAME))
        try:
            descriptor = os.open(record, os.O_RDONLY)
        except FileNotFoundError:
            continue
        with contextlib.suppress(OSError):  # Some network file systems have no locks; reading still works.
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        if not record.exists():
            os.close(descriptor)
            continue
        if _pins.setdefault(record, descriptor) != descriptor:
            os.close(descriptor)
        return record.parent
    raise FileNotFoundError(home)


def _cure(home: Path, origin: Origin) -> str:
    if origin == "TFRAW_BUILD":
        import shlex

        return f"Run `tfraw build --out {shlex.quote(str(home))}`, or unset TFRAW_BUILD."
    if origin == "wheel":
        return "Run `pip uninstall tfraw-build`, then `tfraw build`."
    return "Run `tfraw build`."
