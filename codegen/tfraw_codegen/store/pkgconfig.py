"""How C programs link a build or an add-on: as flags, with pkg-config and with CMake."""

from collections.abc import Sequence
from pathlib import Path

from tfraw_ffi import layout
from tfraw_ffi.version import __version__

# Without it, GNU ld reads all of TensorFlow's libraries, for ten seconds, to repeat the build's checks.
_TRUST_LIBRARIES = "--allow-shlib-undefined"
# A program may call none of an add-on's functions, and still need the ops that it registers.
_KEEP_UNUSED = "--no-as-needed"


def package_name(addon: str) -> str:
    """What the linker, pkg-config and CMake call a build, or the add-on of this name."""
    return f"tfraw_{addon}" if addon else "tfraw"


def link_flags(lib: Path | str | None, addon: str = "") -> list[str]:
    """Go takes one option in each -Wl word. No two are neighbours, or pkgconf would join them and escape no space."""
    search = [f"-L{lib}", f"-Wl,-rpath,{lib}"] if lib else []
    return [f"-Wl,{_KEEP_UNUSED if addon else _TRUST_LIBRARIES}", *search, f"-l{package_name(addon)}"]


def write_packages(
    folder: Path, tensorflow_version: str, addon: str = "", below: Sequence[str] = (), has_base: bool = False
) -> None:
    """Writes lib/pkgconfig and lib/cmake, whose paths are relative to themselves so that the folder can move.

    `below` are the add-ons that this one stands on. With `has_base`, libtfraw.so is in the same folder.
    """
    name, needs = package_name(addon), ["", *below] if addon else []
    subject = f"The add-on {addon} to a" if addon else "A"
    _write(
        folder / f"lib/pkgconfig/{name}.pc",
        "libdir=${pcfiledir}/..",
        "includedir=${pcfiledir}/../../include",
        "",
        f"Name: {name}",
        f"Description: {subject} C interface to the C++ API of TensorFlow {tensorflow_version}",
        f"Version: {__version__}",
        *([f"Requires: {' '.join(map(package_name, needs))}"] if needs else []),
        "Cflags: -I${includedir}",
        f"Libs: {' '.join(link_flags(None if has_base else '${libdir}', addon))}",
    )
    library = layout.library_path(addon)
    _write(
        folder / f"lib/cmake/{name}/{name}Config.cmake",  # CMake finds NAME-config.cmake only in lower case.
        f'get_filename_component(_{name}_root "${{CMAKE_CURRENT_LIST_DIR}}/../../.." ABSOLUTE)',
        "include(CMakeFindDependencyMacro)",
        *(f'find_dependency({package_name(each)} HINTS "${{_{name}_root}}")' for each in needs),
        f"if(NOT TARGET {_target(addon)})",
        f"  add_library({_target(addon)} SHARED IMPORTED)",
        f"  set_target_properties({_target(addon)} PROPERTIES",
        f'    IMPORTED_LOCATION "${{_{name}_root}}/{library}"',
        f"    IMPORTED_SONAME {Path(library).name}",
        f'    INTERFACE_INCLUDE_DIRECTORIES "${{_{name}_root}}/include"',
        f'    INTERFACE_LINK_LIBRARIES "{";".join(map(_target, needs))}"',
        f"    INTERFACE_LINK_OPTIONS LINKER:{_KEEP_UNUSED if addon else _TRUST_LIBRARIES})",
        "endif()",
    )
    _write(
        folder / f"lib/cmake/{name}/{name}ConfigVersion.cmake",
        f"set(PACKAGE_VERSION {__version__})",
        "if(NOT PACKAGE_VERSION VERSION_LESS PACKAGE_FIND_VERSION)",
        "  set(PACKAGE_VERSION_COMPATIBLE TRUE)",
        "endif()",
        "if(PACKAGE_VERSION VERSION_EQUAL PACKAGE_FIND_VERSION)",
        "  set(PACKAGE_VERSION_EXACT TRUE)",
        "endif()",
    )


def _target(addon: str) -> str:
    return f"tfraw::{addon or 'tfraw'}"


def _write(path: Path, *lines: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))
