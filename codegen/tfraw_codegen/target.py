"""The TensorFlow that a build is made for, and how to compile against it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from tfraw_codegen import vendored
from tfraw_codegen.elf import DT_NEEDED, Elf
from tfraw_codegen.errors import UserError
from tfraw_codegen.unpacking import unpacked_tensorflow
from tfraw_ffi.installation import Installation, find_installed, inspect_package, inspect_site

Result = TypeVar("Result")

LIBCXX, CXX20 = "-stdlib=libc++", "-std=c++20"
# Parts of mangled names that show how the library was compiled. The first is the tag on a function of TensorFlow's
# that returns a string: the string class itself also occurs in the bits of libstdc++ that older wheels link in.
_CXX11_STRING = re.compile(rb"_ZNK?10tensorflow\w+B5cxx11")
_LIBCXX_TYPE = re.compile(rb"_ZNK?10tensorflow\w+NSt3__1")
_CXX20_TYPE = re.compile(rb"15source_location")
_ABSEIL_STRING_VIEW = re.compile(rb"N4absl11string_view")
_PROTOBUF_MAP = re.compile(rb"_ZNK?6google8protobuf8internal10KeyMapBase")
# By processor: the instruction for a CRC-32C of 64 bits, and the flag that allows it.
_CRC32 = {
    "x86_64": (re.compile(rb"\xf2[\x48-\x4f]\x0f\x38\xf1"), "-msse4.2"),
    "aarch64": (re.compile(rb"\A(?:....)*?.[\x5c-\x5f][\xc0-\xdf]\x9a", re.DOTALL), "-march=armv8-a+crc"),
}
_OWN_ABSEIL_TYPES = Path(__file__).parent / "toolchain" / "own_abseil_types"


@dataclass(frozen=True)
class Target:
    version: str
    distribution: str
    package: Path
    include_root: Path
    include_dirs: tuple[Path, ...]
    flags: tuple[str, ...]
    libraries: tuple[Path, ...]
    fingerprint: str
    processor: str | None = None  # As a compiler's target names it. None for one that tfraw does not know.

    @property
    def wheel_dirs(self) -> tuple[str, ...]:
        """The include folders inside the wheel, relative to its own."""
        root = self.include_root
        return tuple(str(folder.relative_to(root)) for folder in self.include_dirs if folder.is_relative_to(root))

    def searching(self, folders: Iterable[str | Path]) -> "Target":
        """With these include folders too. A relative one lies in the wheel."""
        more = (self.include_root / folder for folder in folders)
        return replace(self, include_dirs=tuple(dict.fromkeys((*self.include_dirs, *more))))

    def has_header(self, name: str) -> bool:
        return not Path(name).is_absolute() and (self.include_root / name).is_file()


def find_target(path: Path | None = None) -> Target:
    """The installed TensorFlow, or the one at `path`: a package folder, the folder above it, or a .whl."""
    found = _installed() if path is None else _at(path.expanduser().resolve())
    if not re.match(r"\d+\.\d+", found.version):
        raise UserError(f"Cannot tell which release {found.package} is. Give --tf its .whl file, or install that.")
    root = found.package / "include"
    if not (root / "tensorflow").is_dir():
        raise UserError(f"{found} in {found.package} has no C++ headers. Install it again from its stock wheel.")
    try:
        framework = Elf(found.libraries[0])
    except UserError:
        raise UserError(f"{found.libraries[0]} is empty, damaged or unreadable. Install TensorFlow again.") from None
    _require_self_contained(found, framework)
    names = framework.exported_names()
    overlays = [_OWN_ABSEIL_TYPES] if _ABSEIL_STRING_VIEW.search(names) else []
    return Target(
        version=found.version,
        distribution=found.distribution,
        package=found.package,
        include_root=root,
        include_dirs=(*overlays, root, *vendored.folders_for(vendored.KNOWN, root)),
        flags=(
            CXX20 if _CXX20_TYPE.search(names) else "-std=c++17",
            "-DNDEBUG",
            _standard_library_flag(names),
            "-DEIGEN_MAX_ALIGN_BYTES=64",
            *_hashing_flags(framework),
            *_version_macros(found.version, root),
        ),
        libraries=found.libraries,
        fingerprint=found.fingerprint,
        processor=framework.processor,
    )


def with_vendored_headers(target: Target, attempt: Callable[[Target], Result]) -> Result:
    """Tries again with a wider include path while the wheel's own headers miss one that it has elsewhere."""
    while True:
        try:
            return attempt(target)
        except vendored.MissingHeader as missing:
            is_the_wheels = missing.includer.is_relative_to(target.include_root)
            folders = vendored.folders_for([missing.name], target.include_root) if is_the_wheels else []
            if set(folders) <= set(target.include_dirs):
                raise
            target = target.searching(folders)


def _installed() -> Installation:
    found = find_installed()
    if found is None:
        raise UserError("TensorFlow is not installed. Run `pip install tensorflow-cpu`, or name one with --tf.")
    return found


def _at(path: Path) -> Installation:
    if not path.exists():
        raise UserError(f"{path} does not exist. Give TensorFlow's package folder or its .whl file.")
    if path.is_file():
        return unpacked_tensorflow(path)
    # In 1.15, `tensorflow` is a facade for the `tensorflow_core` beside it.
    beside = path.with_name("tensorflow_core") if path.name == "tensorflow" else path
    found = inspect_package(path) or inspect_site(path) or inspect_package(beside)
    if found is None:
        raise UserError(
            f"{path} is not a TensorFlow for Linux: it has no libtensorflow_framework.so. "
            "Give the package folder (site-packages/tensorflow) or a .whl file."
        )
    return found


def _require_self_contained(found: Installation, framework: Elf) -> None:
    """The rules and the linker count on protobuf and Abseil being among TensorFlow's own headers and symbols."""
    needed = framework.dynamic_strings(DT_NEEDED)
    if any(name.startswith(("libprotobuf.so", "libabsl_")) for name in needed):
        raise UserError(
            f"{found} in {found.package} uses separate protobuf and Abseil libraries, as conda-forge's build does. "
            "tfraw needs the stock wheel, which has its own. Run `pip install tensorflow-cpu` in an environment "
            "without conda's tensorflow packages; conda's Python and compilers are fine."
        )


def _standard_library_flag(names: bytes) -> str:
    if _LIBCXX_TYPE.search(names):
        return LIBCXX
    return f"-D_GLIBCXX_USE_CXX11_ABI={int(bool(_CXX11_STRING.search(names)))}"


def _hashing_flags(framework: Elf) -> list[str]:
    """Protobuf's inline code hashes with CRC-32C if the compiler may. A shim that hashed otherwise than the library
    would miss the keys of its maps."""
    if framework.processor not in _CRC32:
        return []
    instruction, flag = _CRC32[framework.processor]
    return [flag] if any(map(instruction.search, framework.exported_code(_PROTOBUF_MAP))) else []


def _version_macros(version: str, root: Path) -> list[str]:
    """Newer wheels leave these to the command line, and their release_version.h fails without them."""
    numbers = re.match(r"(\d+)\.(\d+)\.(\d+)([\w.+-]*)", version)
    if not numbers or not (root / "tensorflow/core/public/release_version.h").exists():
        return []
    major, minor, patch, suffix = numbers.groups()
    return [
        f"-DTF_MAJOR_VERSION={major}",
        f"-DTF_MINOR_VERSION={minor}",
        f"-DTF_PATCH_VERSION={patch}",
        f'-DTF_VERSION_SUFFIX="{suffix}"',
    ]
