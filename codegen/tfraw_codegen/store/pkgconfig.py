"""The flags that a C program needs to use a build."""

from pathlib import Path

from tfraw_ffi.version import __version__

# Without it GNU ld reads all of TensorFlow's libraries, for ten seconds, to check what was checked at build time.
_TRUST_THE_SHIM = "-Wl,--allow-shlib-undefined"


def compile_flags(home: Path) -> list[str]:
    return [f"-I{home / 'include'}"]


def link_flags(home: Path) -> list[str]:
    return [f"-L{home / 'lib'}", f"-Wl,-rpath,{home / 'lib'}", _TRUST_THE_SHIM, "-ltfraw"]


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
        f"Libs: -L${{libdir}} -Wl,-rpath,${{libdir}} {_TRUST_THE_SHIM} -ltfraw\n"
    )
