"""What mypy and pyright make of programs that use the default build."""

import json
import os
import re
import sys
import textwrap

import pytest

import tfraw
from support import EXAMPLES, ROOT, run
from tfraw.helpers.attrs import has_one_output
from tfraw_ffi.locate import find_build

TUPLE_OPS = ROOT / "tfraw/helpers/tuple_ops.pyi"
RIGHT = """
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from typing_extensions import assert_type

import tfraw
from tfraw import Function, Kernel, Tensor, ops
from tfraw.ops import Stage

assert_type(Kernel("AddV2")(1, 2), Tensor)
assert_type(Kernel("TopKV2")([1, 2], 1), tuple[Tensor, ...])
with Kernel("Neg") as negate:
    assert_type(negate(1), Tensor)
kernels: list[Kernel] = [Kernel("Neg"), Kernel("Unique")]

function = Function(tfraw.FunctionDef())
one: Tensor = function(1)
first, second = function(x=1)
assert_type(function(1)["score"].dims() + first.dims(), int)
assert_type(Function[dict[str, Tensor]](tfraw.FunctionDef())(1), dict[str, Tensor])

scope = tfraw.Scope.NewRootScope()
session, op = tfraw.ScopeSession(scope), ops.Neg(scope, 1)
assert_type(session.run(op), NDArray[Any])
assert_type(session.run(op.y(), {op: 1}), NDArray[Any])
assert_type(session.run("Neg"), NDArray[Any])
assert_type(session.run([op, "Neg"]), list[NDArray[Any]])
assert_type(session.run(tfraw.OutputVector()), list[NDArray[Any]])
assert_type(session.run({"minus": op}), dict[str, NDArray[Any]])

assert_type(tfraw.NodeDef(name="n", input=["a"], attr={"T": {"type": 1}}), tfraw.NodeDef)
assert_type(tfraw.read_checkpoint("c")["v"], Tensor)
assert_type(next(tfraw.read_records(Path("r"))), bytes)

env, path = tfraw.Env.Default(), Path("a")
env.RenameFile(path, path).check()
env.FilesExist([path, "b"], None)
tfraw.TF_LoadLibrary(path, tfraw.TF_NewStatus())
ops.ReadFile(scope, path)
"""
WRONG = [
    'tfraw.Tensor().dim_size("0")',
    "tfraw.OpKernelContext.Params().step_id(1).no_such_field()",
    "tfraw.ops.Stage.Capacity(2).SharedName(3)",
    "name: int = tfraw.NodeDef().name()",
    "Stage.Capacity(2.5)",
    "tfraw.ops.Add(tfraw.Scope.NewRootScope(), tfraw.NodeDef(), 1)",
    "tfraw.NodeDef().set_name(path)",
    'Kernel("Neg")(1).nmupy()',
    'Kernel("Unique")([1]).numpy()',
    "function(1).nmupy()",
    "session.run(op).no_such_method()",
    "session.run(ops.Unique(scope, [1]))",
]


def mypy_errors(files, folder):
    options = ("--config-file=", "--follow-imports=silent", "--ignore-missing-imports", "--cache-dir=cache")
    stubs = {"MYPYPATH": str(find_build().path / "stubs")}
    printed = run("-m", "mypy", *options, *files, cwd=folder, env=stubs, check=False, poisoned=False).stdout
    return dict(re.findall(r"^(?:.*/)?(\S+:\d+): error: (.*)", printed, re.MULTILINE))


def pyright_errors(files, folder):
    # As for mypy, TensorFlow and Keras count as untyped.
    settings = {"useLibraryCodeForTypes": False, "reportMissingModuleSource": False}
    (stub := folder / "typings/tensorflow/__init__.pyi").parent.mkdir(parents=True)
    stub.write_text("from typing import Any\ndef __getattr__(name: str) -> Any: ...")
    (folder / "typings/tfraw_bindings").symlink_to(find_build().path / "stubs/tfraw_bindings")
    (folder / "pyrightconfig.json").write_text(json.dumps(settings))
    options = ("--outputjson", "--pythonpath", sys.executable)
    printed = run("-m", "pyright", *options, *files, cwd=folder, check=False, poisoned=False).stdout
    return {
        f"{os.path.basename(each['file'])}:{each['range']['start']['line'] + 1}": each["message"]
        for each in json.loads(printed)["generalDiagnostics"]
    }


@pytest.mark.parametrize("errors_in", [mypy_errors, pyright_errors])
def test_the_examples_pass_and_each_mistake_is_found(errors_in, tmp_path):
    (tmp_path / "program.py").write_text(RIGHT + "\n".join(WRONG))
    errors = errors_in(["program.py", *EXAMPLES.glob("*.py")], tmp_path)
    mistakes = {f"program.py:{line}": text for line, text in enumerate(WRONG, RIGHT.count("\n") + 1)}
    assert {place: errors[place] for place in errors.keys() - mistakes} == {}
    assert [mistakes[place] for place in mistakes.keys() - errors] == []


def test_a_result_type_can_be_given_at_run_time():
    assert tfraw.Kernel[tfraw.Tensor]("Neg")(1).item() == -1
    assert tfraw.Function[tfraw.Tensor].__origin__ is tfraw.Function


def test_the_ops_that_give_a_tuple_are_listed():
    """TFRAW_REFRESH=1 rewrites the list."""
    if not find_build().tensorflow_version.startswith("2.22."):
        pytest.skip("the list is of TensorFlow 2.22")
    script = "import tfraw; tfraw.OpRegistry.Global().Export(False, ops := tfraw.OpList()); print(ops.to_text())"
    definitions = tfraw.OpList.from_text(run("-c", script, poisoned=False).stdout)  # Other tests register ops here.
    names = sorted(f'"{op.name()}",' for op in definitions.op() if not has_one_output(op))
    lines = textwrap.fill(" ".join(names), 120, initial_indent="    ", subsequent_indent="    ")
    head = TUPLE_OPS.read_text().partition("Literal[")[0]
    text = f"{head}Literal[\n{lines}\n]  # fmt: skip\n"
    if os.environ.get("TFRAW_REFRESH"):
        TUPLE_OPS.write_text(text)
    assert TUPLE_OPS.read_text() == text
