"""Checks a build against TensorFlow, then loads both."""

import os
import sys
from pathlib import Path

from tfraw_ffi import _native
from tfraw_ffi.c import ffi, libc
from tfraw_ffi.errors import BuildError
from tfraw_ffi.installation import FRAMEWORK_LIBRARY, Installation, find_installed, inspect_package
from tfraw_ffi.load_order import library_that_needs
from tfraw_ffi.locate import Build, rebuild_command

_DELETED = " (deleted)"


def load_library(build: Build) -> int:
    """Loads TensorFlow's libraries, the user's and libtfraw.so. Returns the `dlopen` handle of libtfraw.so."""
    if tensorflow := _loaded_tensorflow(build):
        _check_native_files(build)
    else:
        tensorflow = check_build(build)
    # Binding all of TensorFlow's calls at once takes half as long again.
    _open(str(tensorflow), library_that_needs(tensorflow.libraries), os.RTLD_LAZY, build.cure)
    for library in build.user_libraries:
        _open(library.name, library, os.RTLD_LAZY, build.cure)
    handle = _open(build.library.name, build.library, os.RTLD_NOW, build.cure)
    for library in (*tensorflow.libraries, *build.user_libraries, build.library):
        _native.watch_frees(_open(library.name, library, os.RTLD_LAZY, build.cure))
    if build.brings_tensorflow:
        sys.meta_path.insert(0, _OtherTensorFlowGuard(tensorflow, build.home))
    return handle


def load_addon_library(addon: Build) -> int:
    """With the user's libraries that it needs. The build is loaded already."""
    for each in addon.user_libraries:
        _native.watch_frees(_open(each.name, each, os.RTLD_LAZY, ""))
    handle = _open(addon.library.name, addon.library, os.RTLD_NOW, "")
    _native.watch_frees(handle)
    return handle


def check_build(build: Build) -> Installation:
    """The TensorFlow on disk that `build` runs on. Raises BuildError if there is none, or the build is damaged."""
    installed = find_installed()
    if installed and _fits(build, installed):
        tensorflow = installed
    else:
        recorded = inspect_package(build.tensorflow_package) if build.brings_tensorflow or not installed else None
        if not recorded or not _fits(build, recorded):
            found = f"{_contrast(build, installed)} is installed" if installed else "no TensorFlow is installed"
            if build.brings_tensorflow:
                found = f"that is no longer in {build.tensorflow_package}, and {found}"
            raise BuildError(f"The build in {build.home} is for {build.tensorflow}, but {found}. {build.cure}")
        tensorflow = recorded
    _check_native_files(build)
    return tensorflow


def _fits(build: Build, tensorflow: Installation) -> bool:
    # A packed build also serves the release's wheels for other Pythons, whose libraries differ in their bytes.
    same_release = build.origin == "wheel" and str(tensorflow) == build.tensorflow
    return same_release or tensorflow.fingerprint == build.tensorflow_fingerprint


def _contrast(build: Build, other: Installation) -> str:
    return f"a different wheel of {other}" if str(other) == build.tensorflow else str(other)


def _check_native_files(build: Build) -> None:
    """A truncated library kills the process inside `dlopen`, so compare sizes first."""
    for name, size in build.file_sizes.items():
        if name.endswith(".so"):
            path = build.path / name
            if not path.is_file() or path.stat().st_size != size:
                raise BuildError(f"The build in {build.home} is damaged: {name} is missing or changed. {build.cure}")


def _loaded_tensorflow(build: Build) -> Installation | None:
    """The TensorFlow already in this process, if any. Raises BuildError unless it is the build's own."""
    mapped = _mapped_framework()
    if mapped is None:
        return None
    if mapped.endswith(_DELETED):
        version = getattr(sys.modules.get("tensorflow"), "__version__", "")
        raise BuildError(
            f"The build in {build.home} is for {build.tensorflow}, but this process has loaded a TensorFlow {version} "
            "that has since been replaced on disk. Restart Python."
        )
    # The kernel shows the file behind any links, which can lie outside the package.
    loaded = find_installed()
    if not loaded or not os.path.samefile(loaded.libraries[0], mapped):
        loaded = inspect_package(Path(mapped).parent)
    if loaded and _fits(build, loaded):
        return loaded
    other = _contrast(build, loaded) if loaded else "another TensorFlow"
    cure = build.cure
    if build.brings_tensorflow:
        remake = rebuild_command(build.home, "--tf", loaded.package if loaded else Path(mapped).parent)
        cure = f"Use this build in a process that does not import tensorflow, or run `{remake}`."
    raise BuildError(
        f"The build in {build.home} is for {build.tensorflow}, but this process has already loaded {other} "
        f"({mapped}). {cure}"
    )


def _mapped_framework() -> str | None:
    try:
        maps = os.fsdecode(Path("/proc/self/maps").read_bytes())
    except OSError:
        return None
    for line in maps.splitlines():
        if f"/{FRAMEWORK_LIBRARY}" in line:
            return line.split(maxsplit=5)[5]
    return None


def _open(name: str, library: Path, mode: int, cure: str) -> int:
    dlerror = libc.dlerror  # Looking it up would clear the error.
    handle: int = libc.dlopen(os.fsencode(library), mode | os.RTLD_LOCAL)
    if not handle:
        problem = os.fsdecode(ffi.string(dlerror()))
        if "version `GLIBCXX_" in problem or "version `CXXABI_" in problem:
            cure = (
                "Its compiler is newer than the C++ library that Python has loaded. Start Python with "
                f"LD_PRELOAD=$($CXX -print-file-name=libstdc++.so.6), or use this system's compiler. {cure}"
            )
        raise BuildError(f"Cannot load {name}: {problem}. {cure}".rstrip())
    return handle


class _OtherTensorFlowGuard:
    """Stops `import tensorflow` from binding to the libraries of another release, which have the same names."""

    def __init__(self, loaded: Installation, home: Path) -> None:
        self._loaded = loaded
        self._home = home

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        installed = find_installed() if name == "tensorflow" else None
        if installed and installed.fingerprint != self._loaded.fingerprint:
            raise ImportError(
                f"tfraw has loaded {self._loaded} into this process, so {installed} cannot be imported. "
                "To use both together, unset TFRAW_BUILD, or remake the build for that TensorFlow: "
                f"`{rebuild_command(self._home, '--tf', installed.package)}`.",
                name=name,
            )
