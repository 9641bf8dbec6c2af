"""How the packages' modules depend on each other, and what importing them does."""

import ast
import graphlib
import re

import pytest

from support import ROOT, run_script

PACKAGES = [ROOT / name for name in ("tfraw", "codegen/tfraw_codegen", "ffi/tfraw_ffi", "shim/tfraw_shim")]
MODULES = {
    ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for package in PACKAGES
    for path in package.rglob("*.py")
}


def imported_by(path):
    """Also inside functions, for type checkers, and by a name in a string."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            yield from (each.value for each in node.args if isinstance(each, ast.Constant))
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            whole = [f"{node.module}.{alias.name}" for alias in node.names]
            yield from (name if name in MODULES else node.module for name in whole)


def test_no_imports_form_a_cycle():
    graph = {name: {*imported_by(path)} & {*MODULES} for name, path in MODULES.items()}
    assert "tfraw.pointers.state" in graph["tfraw.pointers.pointer"]
    graphlib.TopologicalSorter(graph).prepare()


@pytest.mark.parametrize(
    ("importer", "forbidden"),
    [
        ("tfraw_ffi", ("tfraw.", "tfraw_codegen.", "tfraw_shim.")),
        ("tfraw_codegen", ("tfraw.",)),
        ("tfraw.pointers", ("tfraw._engine.", "tfraw.mixins.", "tfraw.helpers.", "tfraw_codegen.")),
        ("tfraw._engine", ("tfraw.mixins.", "tfraw.helpers.")),
        ("tfraw.mixins", ("tfraw.helpers.", "tfraw_codegen.")),
    ],
)
def test_imports_go_one_way(importer, forbidden):
    paths = [path for name, path in MODULES.items() if name.startswith(f"{importer}.")]
    assert paths and [name for path in paths for name in imported_by(path) if f"{name}.".startswith(forbidden)] == []


def test_one_module_of_a_running_program_imports_the_generator():
    ours = (name for name in MODULES if name.partition(".")[0] == "tfraw" and name != "tfraw.__main__")
    importers = {name for name in ours if any(each.startswith("tfraw_codegen") for each in imported_by(MODULES[name]))}
    assert importers == {"tfraw._engine.addons"}


@pytest.mark.parametrize("package", ["tfraw_ffi.", "tfraw._engine.", "tfraw.pointers."])
def test_importing_needs_no_build_and_registers_nothing(package, tmp_path):
    script = f"""
        import atexit, importlib, logging, sys, tfraw
        before = atexit._ncallbacks(), list(sys.meta_path)
        for name in {[name for name in MODULES if name.startswith(package)]}:
            importlib.import_module(name)
        print(before == (atexit._ncallbacks(), sys.meta_path), "tensorflow_framework" in open("/proc/self/maps").read())
    """
    assert run_script(script, env={"TFRAW_BUILD": str(tmp_path)}).split() == ["True", "False"]


def test_the_native_core_knows_no_tensors():
    sources = [*(ROOT / "ffi/tfraw_ffi/native").iterdir(), ROOT / "ffi/tfraw_ffi/_native.pyi"]
    assert [path.name for path in sources if re.search("Tensor|tfraw_value|DT_", path.read_text())] == []
