"""Links a layer's library from the functions that can link."""

import functools
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from tfraw_codegen import elf
from tfraw_codegen.errors import UserError
from tfraw_codegen.target import LIBCXX
from tfraw_codegen.toolchain.compiler import Compiler
from tfraw_codegen.toolchain.jobs import Runner
from tfraw_codegen.toolchain.symbols import ObjectFile, demangle, find_unlinkable, is_shared_data, shared_data

EXPORT_PREFIX = "tfraw_"
# The first rpath entry: the library's own folder, padded so that `tfraw wheel` can write another path over it.
RPATH_SLOT = "$ORIGIN" + "/." * 24
_LINKER_DEFINED = re.compile(r"_GLOBAL_OFFSET_TABLE_|_DYNAMIC|_TLS_MODULE_BASE_|__ehdr_start|__(start|stop)_.*")
_TRACED_DEFINITION = re.compile(r": (?:shared )?definition of (\S+)$", re.MULTILINE)
_REPORTED_LINES = 5
_LARGE_LIBRARY = "libtensorflow_cc.so"
_GOLD = "-fuse-ld=gold"


class Exports:
    """The symbols that some libraries export. Each is looked up, since reading half a million takes seconds."""

    def __init__(self, libraries: Sequence[Path]) -> None:
        self._libraries = list(map(elf.Elf, libraries))
        for library in self._libraries:
            if not library.is_shared:
                raise UserError(f"{library.path} is not a shared library. Build it with `-shared -fPIC`.")
        self.size_of = functools.cache(self._size_of)

    def __contains__(self, name: str) -> bool:
        return self.size_of(name) is not None

    def _size_of(self, name: str) -> int | None:
        sizes = (library.exported_size(name) for library in self._libraries)
        return next((size for size in sizes if size is not None), None)


class Linker:
    def __init__(
        self,
        compiler: Compiler,
        flags: Sequence[str],
        libraries: Sequence[Path],
        runner: Runner,
        below: Sequence[Path] = (),
    ) -> None:
        self._exports, self._of_layers = Exports(libraries), Exports(below)
        gold = [_GOLD] if "-fuse-ld" not in " ".join(compiler.command) and _links_with_gold(compiler, runner) else []
        sanitizers = [flag for flag in flags if flag.startswith("-fsanitize")]
        self._command = [*compiler.command, *gold, *sanitizers, "-shared", "-pthread", "-Wl,--no-as-needed"]
        self._system_libraries = ["-ldl"]
        if LIBCXX in flags:
            # Such a wheel exports its own libc++, whose exceptions work only with LLVM's unwinder.
            self._system_libraries += ["-nostdlib++", "-l:libunwind.a"]
        # The linker takes two seconds over TensorFlow's second library. A layer below loads it anyway, and `link` has
        # found what is missing.
        self._libraries = [each for each in libraries if not (below and each.name.startswith(_LARGE_LIBRARY))]
        self._checks = [] if below else ["--no-undefined"]
        self._runner = runner

    def link(
        self,
        units: Sequence[Path],
        runtime: Sequence[Path],
        work: Path,
        out: Path,
        sharing: Collection[Path] = (),
    ) -> dict[str, str | None]:
        """Maps each `tfraw_*` symbol to None if `out` exports it, else to the missing symbol that it needs.

        The variables of the units in `sharing` are exported too.
        """
        objects, exports = [ObjectFile(path) for path in (*runtime, *units)], self._exports
        defined = {name for file in objects for name in file.defined}
        outside = {name for file in objects for name in file.needed if name not in defined and name not in exports}
        missing = outside - self._provided_by_system(outside, work)
        imported = shared_data(objects, exports.size_of)
        shared = _shareable([file for file in objects if file.file.path in sharing])
        imported |= {name for name, binding in shared.items() if binding == elf.GLOBAL and name in self._of_layers}
        unlinkable = find_unlinkable(objects, missing, imported)
        # Where only our copy of an inline function cannot link, the library's serves.
        if theirs := {name for name in unlinkable.symbols if name in exports and not name.startswith(EXPORT_PREFIX)}:
            imported |= theirs
            unlinkable = find_unlinkable(objects, missing, imported)
        public = {name: unlinkable.symbols.get(name) for name in sorted(defined) if name.startswith(EXPORT_PREFIX)}

        essential = (public.get(name) for file in objects[: len(runtime)] for name in file.defined)
        if cause := unlinkable.at_startup or next(filter(None, essential), None):
            raise UserError(
                f"The shim's runtime or a header's global variable needs {demangle(cause)}, which no library exports. "
                "Name the library that defines it with --lib."
            )
        script = work / "exports.map"
        offered = [name for name in shared if name not in exports and name not in unlinkable.symbols]
        listed = "".join(f"{name};\n" for name in (*(n for n, cause in public.items() if cause is None), *offered))
        script.write_text("{\n" + (f"global:\n{listed}" if listed else "") + "local: *;\n};\n", "latin-1")
        edited = [_with_imports(file, imported, missing, work / f"{n}.o") for n, file in enumerate(objects)]
        self._run([*edited, *self._options(script, out), "-o", out], f"link {out.name}")
        return {name: cause and demangle(cause) for name, cause in public.items()}

    def _options(self, script: Path, out: Path) -> list[str]:
        folders = dict.fromkeys(str(library.parent) for library in self._libraries)
        rpath = ":".join([RPATH_SLOT, *folders])
        options = [f"--version-script={script}", "--gc-sections", f"-soname={out.name}", *self._checks]
        # DT_RPATH, unlike DT_RUNPATH, wins over an LD_LIBRARY_PATH that holds another TensorFlow.
        options += ["--allow-shlib-undefined", "--disable-new-dtags", "-rpath", rpath]
        # TensorFlow's threads never stop, so unloading it, as LuaJIT does at exit, would crash them.
        options += ["-z", "nodelete"]
        return [
            *(word for option in options for word in ("-Xlinker", option)),
            *(f"-L{folder}" for folder in folders),
            # By name, since a library without a soname would be recorded with its whole path.
            *(f"-l:{library.name}" for library in self._libraries),
            *self._system_libraries,
        ]

    def _provided_by_system(self, names: set[str], work: Path) -> set[str]:
        """Asks the linker, which alone knows the start files and runtime libraries that it adds."""
        questions = work / "questions.txt"
        questions.write_text("".join(f"-Wl,-u,{name} -Wl,-y,{name}\n" for name in sorted(names)), "latin-1")
        output = self._run(
            [f"@{questions}", "-Wl,--no-demangle", *self._system_libraries, "-o", work / "probe.so"], "run the linker"
        )
        return {*_TRACED_DEFINITION.findall(output), *filter(_LINKER_DEFINED.fullmatch, names)}

    def _run(self, arguments: Sequence[str | Path], goal: str) -> str:
        succeeded, output = self._runner.run([*self._command, *arguments])
        if not succeeded:
            raise UserError(f"Cannot {goal}:\n" + "\n".join(output.splitlines()[:_REPORTED_LINES]))
        return output


def keep_own_variables(library: Path, names: Collection[str]) -> None:
    """Makes a library use its own copy of the variables in these classes and functions, or with these names.

    The loader gives all libraries the first copy of a GCC "unique" symbol, which would hide an edit to its value.
    """
    if not names:
        return
    file, own = elf.Elf(library), re.compile(rf"(?<![\w:])({'|'.join(map(re.escape, names))})(?!\w)")
    symbols = enumerate(file.symbols())
    unique = {index for index, each in symbols if each.binding == elf.UNIQUE and own.search(demangle(each.name))}
    with library.open("r+b") as opened:
        for place, contents in list(file.binding_edits(unique, elf.WEAK)):
            opened.seek(place)
            opened.write(contents)


def _shareable(units: Sequence[ObjectFile]) -> dict[str, int]:
    """What a later add-on that includes the same source must not have a second copy of, with its binding."""
    return {
        name: symbol.binding
        for file in units
        for name, symbol in file.defined.items()
        if symbol.binding == elf.GLOBAL or is_shared_data(symbol)
        if not (symbol.hidden or name.startswith(EXPORT_PREFIX)) and name.isidentifier()
    }


def _links_with_gold(compiler: Compiler, runner: Runner) -> bool:
    """It may be missing, or refuse the options that this compiler adds, as it does those of conda-forge's."""
    return runner.run([*compiler.command, _GOLD, "-shared", "-xc", "/dev/null", "-o", runner.scratch / "gold.so"])[0]


def _with_imports(file: ObjectFile, imported: Collection[str], missing: Collection[str], copy: Path) -> Path:
    edits = {}
    for index, symbol in enumerate(file.symbols):
        if symbol.binding != elf.LOCAL and symbol.name in imported:
            edits[index] = elf.GLOBAL
        elif symbol.name in missing and symbol.name.startswith("_ZTI"):
            edits[index] = elf.WEAK  # gold keeps the exception tables of the functions that it drops.
    if not edits:
        return file.file.path
    file.file.undefine(edits)
    file.file.save(copy)
    return copy
