"""The flags that a C program needs to use a build."""

from pathlib import Path

from tfraw_ffi.version import __version__

# Without the first, GNU ld reads all of TensorFlow's libraries, for ten seconds, to repeat the build's checks.
# It shares a word with the rpath, since pkgconf joins neighbouring -Wl words and then escapes no space in them.
_LINKER_OPTIONS = "-Wl,--allow-shlib-undefined,-rpath"


def compile_flags(home: Path) -> list[str]:
    return [f"-I{home / 'include'}"]


def link_flags(home: Path) -> list[str]:
    return [f"-L{home / 'lib'}", f"{_LINKER_OPTIONS},{home / 'lib'}", "-ltfraw"]


def write_pkg_config(build: Path, tensorflow_version: str) -> None:
    """Writes lib/pkgconfig/tfraw.pc. Its paths are relative to itself, so the build can move."""
    folder = build / "lib" / "pkgconfig"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tfraw.pc").write_text(
        "libdir=${pcfiledir}/..\n"
        "includedir=${pcfiledir}/../../include\n"
        "\n"
        "Name: tfraw\n"
        f"Description: A C interface to the C++ API of TensorFlow {tensorflow_version}\n"
        f"Version: {__version__}\n"
        "Cflags: -I${includedir}\n"
        f"Libs: -L${{libdir}} {_LINKER_OPTIONS},${{libdir}} -ltfraw\n"
    )
