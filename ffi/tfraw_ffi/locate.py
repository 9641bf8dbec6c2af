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
from tfraw_ffi.installation import Installation, find_installed
from tfraw_ffi.version import RUNTIME_CONTRACT

Origin = Literal["TFRAW_BUILD", "wheel", "cache"]
_PIN_ATTEMPTS = 5
# Open, share-locked records. They tell a later `tfraw build` or `tfraw clean` to leave these builds alone.
_pins: dict[Path, int] = {}


class Build(NamedTuple):
    """A finished build or add-on. `home` is the folder that users know; `path` keeps its contents through a rebuild."""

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
    record: dict[str, Any]  # All of build.json.

    @property
    def name(self) -> str:
        """Empty unless it is an add-on."""
        return str(self.record.get("name", ""))

    @property
    def library(self) -> Path:
        return self.path / layout.library_path(self.name)

    @property
    def tensorflow(self) -> str:
        return f"{self.tensorflow_distribution} {self.tensorflow_version}"

    @property
    def cure(self) -> str:
        return _cure(self.home, self.origin)


def find_build() -> Build:
    """The build named by TFRAW_BUILD, else one installed from `tfraw wheel`, else the cache's for this TensorFlow."""
    home, origin = chosen_home()
    if origin != "cache" or os.path.lexists(home / layout.RECORD_NAME) or os.path.exists(home / layout.REQUEST_NAME):
        return open_build(home, origin)
    installed = _installed()
    others = sorted(
        {record.parent.name.rpartition("-")[0] for record in layout.cached_builds().glob(f"*/{layout.RECORD_NAME}")}
    )
    hint = f" (the cache has builds for other wheels: TensorFlow {', '.join(others)})" if others else ""
    raise BuildError(f"tfraw has no build for the installed {installed}{hint}. {_cure_of_upgrade(installed)}")


def chosen_home() -> tuple[Path, Origin]:
    """Where the build in use is, or would be."""
    if chosen := os.environ.get("TFRAW_BUILD"):
        return Path(os.path.abspath(os.path.expanduser(chosen))), "TFRAW_BUILD"
    for entry in sys.path:
        packaged = Path(os.path.abspath(entry), layout.PACKAGED_BUILD)
        if os.path.exists(packaged / layout.RECORD_NAME):
            return packaged, "wheel"
    installed = _installed()
    if problem := layout.foreign_cache_problem():
        raise BuildError(problem)
    return layout.cached_builds() / installed.fingerprint, "cache"


def predecessor(installed: Installation) -> Path | None:
    """The cache's last build for a TensorFlow that was installed where this one is."""
    found = []
    for path in layout.cached_builds().glob(f"*/{layout.RECORD_NAME}"):
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            if Path(read_record(path.parent)["tensorflow"]["package"]) == installed.package:
                found.append((path.stat().st_mtime_ns, path.parent))
    return max(found)[1] if found else None


def _installed() -> Installation:
    installed = find_installed()
    if installed is None:
        raise BuildError("TensorFlow is not installed. Run `pip install tensorflow-cpu`.")
    return installed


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
        if not isinstance(record["request"], dict):
            raise ValueError("it has no request")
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
            record,
        )
    except (FileNotFoundError, NotADirectoryError):
        raise BuildError(f"There is no tfraw build in {home}. {_cure_of_nothing(home, origin)}") from None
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


def rebuild_command(home: Path, *options: str | Path) -> str:
    import shlex

    return shlex.join(["tfraw", "rebuild", *map(str, (home, *options))])


def _cure(home: Path, origin: Origin) -> str:
    if origin == "wheel":
        return (
            f"Install a wheel that `tfraw wheel` made anew, or run `{rebuild_command(home)}`, which builds into the "
            "cache, and then `pip uninstall tfraw-build`."
        )
    if origin == "TFRAW_BUILD" and home.parent == layout.cached_builds():  # Another TensorFlow's goes elsewhere.
        return f"Run `{rebuild_command(home)}`, and unset TFRAW_BUILD if it names that folder."
    return f"Run `{rebuild_command(home)}`."


def _cure_of_nothing(home: Path, origin: Origin) -> str:
    if os.path.exists(home / layout.REQUEST_NAME):
        return _cure(home, origin)
    if origin != "TFRAW_BUILD":
        return "Run `tfraw build`."
    import shlex

    return f"Run `tfraw build --out {shlex.quote(str(home))}`, or unset TFRAW_BUILD."


def _cure_of_upgrade(installed: Installation) -> str:
    """A plain build would lack the options of the one that this environment had."""
    if home := predecessor(installed):
        with contextlib.suppress(OSError, ValueError):
            if read_record(home).get("request") != {}:
                return f"Run `{rebuild_command(home)}`, which keeps the options of your last build."
    return "Run `tfraw build`."
