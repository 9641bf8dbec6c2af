"""`tfraw bind java`: writes the sources, and compiles them."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

from tfraw_codegen.bind.java.classes import Classes
from tfraw_codegen.bind.java.names import PACKAGE, RUNTIME, string
from tfraw_codegen.bind.java.types import NUMBERS, TYPED_POINTERS
from tfraw_codegen.bind.manifest import Manifest
from tfraw_codegen.bind.output import LEFT_OUT, write_left_out
from tfraw_codegen.emit.rendering import render, write
from tfraw_codegen.errors import UserError

RELEASE = 22  # The first with the final Foreign Function API.
JAR = "tfraw.jar"
_POINTER_SIZE = 8
# A short job, for which the JVM's optimising compiler costs more than it saves.
_JAVAC = ("-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-J-Xms256m", "-proc:none", "-nowarn", "-parameters")
_CURE = f"Install JDK {RELEASE} or later, such as conda-forge's openjdk, and put it in JAVA_HOME or on the PATH."


def generate(manifest: Manifest, folder: Path) -> str:
    if any(base.virtual is None for cls in manifest.classes.values() for base in cls.bases):
        raise UserError("the build is from an older tfraw, and lacks what Java needs. Run `tfraw rebuild`.")
    javac = find_javac()
    left_out = write_sources(manifest, folder)
    _compile(javac, folder)
    members = sum(bool(function.name) for function in manifest.functions)
    return f"{JAR} has {members - left_out:,} of the {members:,} members of the C interface; {LEFT_OUT} has the rest"


def find_javac() -> Path:
    home = os.environ.get("JAVA_HOME")
    found = shutil.which("javac", path=os.path.join(home, "bin") if home else None)
    if found is None:
        raise UserError(f"there is no javac {f'in JAVA_HOME, {home}' if home else 'on the PATH'}. {_CURE}")
    said = subprocess.run([found, "-version"], capture_output=True, errors="replace")
    version = re.search(r"^javac (\d+)", said.stdout + said.stderr, re.MULTILINE)
    if not version or int(version[1]) < RELEASE:
        raise UserError(f"{found} {f'is of JDK {version[1]}' if version else 'does not run'}. {_CURE}")
    return Path(found).absolute()


def write_sources(manifest: Manifest, folder: Path) -> int:
    """Gives the number of members that are left out."""
    classes, sizes = Classes(manifest), {number.java: number.size for number in NUMBERS.values()}
    sources = {path.stem: path.read_text("utf-8") for path in RUNTIME.glob("*.java")} | dict(classes.files())
    for element, name in TYPED_POINTERS.items():
        sources[name] = render("java/TypedPointer.java", name=name, element=element, size=sizes[element])
    sources["Shim"] = render(
        "java/Shim.java",
        tensorflow=string(manifest.tensorflow),
        library=string(str(manifest.library)),
        constants=_constants(manifest),
    )
    for name, source in sources.items():
        write(folder / "src" / PACKAGE / f"{name}.java", source)
    write_left_out(folder, "Functions of the C interface that have no public Java method.", classes.left_out.items())
    return len(classes.left_out)


def _constants(manifest: Manifest) -> dict[str, int]:
    constants = {name.removeprefix("TFRAW_"): value for name, value in manifest.runtime.constants.items()}
    for struct in manifest.runtime.structs:
        name, offset = struct.c_name.removeprefix("tfraw_"), 0
        for field in struct.fields:
            size = NUMBERS[field.abi].size if field.abi in NUMBERS else _POINTER_SIZE
            offset += -offset % size
            constants[f"{name}_field_{field.name}".upper()] = offset
            offset += size * (field.extent or 1)
        constants[f"{name}_bytes".upper()] = offset + -offset % _POINTER_SIZE
    return constants


def _compile(javac: Path, folder: Path) -> None:
    classes, listed = folder / "classes", folder / "sources.txt"
    write(listed, "\n".join(f"src/{PACKAGE}/{path.name}" for path in sorted((folder / "src" / PACKAGE).iterdir())))
    options = ("--release", str(RELEASE), "-encoding", "UTF-8", "-cp", classes.name, "-d", classes.name)
    done = subprocess.run(
        [javac, *_JAVAC, *options, f"@{listed.name}"], cwd=folder, capture_output=True, errors="replace"
    )
    if done.returncode:
        raise UserError(f"javac failed:\n{(done.stdout + done.stderr)[:4000]}")
    with zipfile.ZipFile(folder / JAR, "w", zipfile.ZIP_DEFLATED) as jar:
        jar.writestr(
            zipfile.ZipInfo("META-INF/MANIFEST.MF"), f"Manifest-Version: 1.0\nAutomatic-Module-Name: {PACKAGE}\n"
        )
        for path in sorted(classes.rglob("*.class")):  # Without dates, the same manifest gives the same jar.
            jar.writestr(zipfile.ZipInfo(str(path.relative_to(classes))), path.read_bytes(), zipfile.ZIP_DEFLATED)
    shutil.rmtree(classes)
    listed.unlink()
