"""`tfraw wheel`: packs a build for machines with no compiler."""

import argparse
import json
import platform
import tempfile
from pathlib import Path

from wheel.wheelfile import WheelFile

from tfraw_codegen import elf, files
from tfraw_codegen.errors import UserError
from tfraw_codegen.request_record import without_places
from tfraw_codegen.store.builds import require_whole
from tfraw_codegen.store.stubs import STUB_PACKAGE, STUBS_PATH
from tfraw_ffi import layout
from tfraw_ffi.locate import Build, find_build
from tfraw_ffi.version import __version__


def run(args: argparse.Namespace) -> None:
    build = find_build()
    require_whole(build)
    local = "".join(character if character.isalnum() else "." for character in build.tensorflow_version)
    version = f"{__version__}+tf{local}"
    tag = f"py3-none-linux_{elf.Elf(build.library).processor or platform.machine()}"  # It may be a cross build.
    wheel = args.out.absolute() / f"{layout.PACKAGED_BUILD}-{version}-{tag}.whl"
    with files.scratch_dir() as scratch:
        contents = _relocated(build, scratch)
        entries = {f"{layout.PACKAGED_BUILD}/{name}": path for name, path in contents.items()}
        for name, path in contents.items():
            if name.startswith(f"{STUBS_PATH}/"):
                entries[STUB_PACKAGE + name.removeprefix(STUBS_PATH)] = path
        info = f"{layout.PACKAGED_BUILD}-{version}.dist-info"
        for name, text in _metadata(build, version, tag).items():
            (scratch / name).write_text(text)
            entries[f"{info}/{name}"] = scratch / name
        _write(wheel, entries)
    print(wheel)


def _relocated(build: Build, scratch: Path) -> dict[str, Path]:
    """The build's files, changed to find TensorFlow beside them and the user's libraries among them."""
    record = build.record
    contents = {name: build.path / name for name in record["files"]}
    bundled = {f"lib/{library.name}": library for library in build.user_libraries}
    contents.update(bundled)
    for name, library in bundled.items():  # The loader asks for a library by its soname.
        for soname in elf.Elf(library).dynamic_strings(elf.DT_SONAME):
            contents[f"lib/{Path(soname).name}"] = contents.pop(name)

    shim = elf.Elf(build.library)
    if not shim.set_search_path(f"$ORIGIN:$ORIGIN/../../{build.tensorflow_package.name}"):  # The linker left room.
        raise UserError(f"{build.library} cannot be moved to another machine. {build.cure}")
    contents[layout.LIBRARY_PATH] = scratch / "libtfraw.so"
    shim.save(contents[layout.LIBRARY_PATH])

    request = without_places(record["request"])
    contents[layout.REQUEST_NAME] = scratch / layout.REQUEST_NAME
    contents[layout.REQUEST_NAME].write_text(json.dumps(request, indent=1) + "\n")
    packed = {
        **record,
        "tensorflow": {**record["tensorflow"], "package": build.tensorflow_package.name, "installed": True},
        "libraries": [name for library in bundled.values() for name, path in contents.items() if path == library],
        "dependencies": {},
        "request": request,
        "files": {name: files.signature(path) for name, path in contents.items()},
    }
    (scratch / layout.RECORD_NAME).write_text(json.dumps(packed, indent=1) + "\n")
    return {**contents, layout.RECORD_NAME: scratch / layout.RECORD_NAME}


def _metadata(build: Build, version: str, tag: str) -> dict[str, str]:
    metadata = (
        "Metadata-Version: 2.1\n"
        "Name: tfraw-build\n"
        f"Version: {version}\n"
        f"Summary: tfraw's compiled bindings for {build.tensorflow}\n"
        "Requires-Python: >=3.10\n"
        f"Requires-Dist: tfraw=={__version__}\n"
        f"Requires-Dist: {build.tensorflow_distribution}=={build.tensorflow_version}\n"
        "Description-Content-Type: text/plain\n\n"
        f"With this installed, `import tfraw` works on {build.tensorflow} with no compiler.\n"
    )
    wheel = f"Wheel-Version: 1.0\nGenerator: tfraw {__version__}\nRoot-Is-Purelib: false\nTag: {tag}\n"
    return {"METADATA": metadata, "WHEEL": wheel}


def _write(wheel: Path, entries: dict[str, Path]) -> None:
    wheel.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=wheel.parent) as partial:  # Nobody sees half a wheel.
        with WheelFile(Path(partial, wheel.name), "w") as archive:
            for name, path in entries.items():
                archive.write(str(path), name)
        Path(partial, wheel.name).replace(wheel)
