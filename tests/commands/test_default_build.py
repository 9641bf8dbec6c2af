"""What the default build covers, and how it presents itself."""

import json
import pydoc

import pytest

import tfraw
from support import EXAMPLES, run, run_script
from tfraw_codegen.rules.load import DEFAULT_RULES, load_rules
from tfraw_ffi.locate import find_build


@pytest.fixture(scope="module")
def report():
    return json.loads((find_build().path / "report.json").read_text())


def test_coverage(report):
    assert report["coverage"]["members"] > 20_000
    assert report["coverage"]["percent"] >= 97
    assert all(omission["reason"] for omission in report["omissions"])


def test_every_rule_matches_something(report):
    assert [note for note in report["notes"] if ".toml, [[" in note] == []


def test_every_generated_module_loads():
    script = """
        import re, types, tfraw
        from tfraw.runtime import registry
        index = registry._index()
        for key in index["types"]:
            registry.resolve(key)
        for namespace in index["namespaces"]:
            module = registry.resolve(namespace)
            for name in dir(module):
                getattr(module, name)
        for variables in registry._modules.values():
            scopes = [variables, *(vars(value) for value in variables.values() if isinstance(value, type))]
            functions = [getattr(value, "__func__", value) for scope in scopes for value in scope.values()]
            for code in (function.__code__ for function in functions if isinstance(function, types.FunctionType)):
                unset_locals = [name for name in code.co_names if re.match(r"_(\\d|self$|result$)", name)]
                assert not unset_locals, (code, unset_locals)
        print(len(index["types"]))
    """
    assert int(run_script(script)) > 2000


def test_containers_have_javacpps_names():
    for name in ("StringVector", "TensorValueVector", "StringAttrValueMap", "WrappedAllocator", "NodeIntPairVector"):
        assert name in load_rules(DEFAULT_RULES, find_build().tensorflow_version).names
        assert getattr(tfraw, name).__name__ == name
    assert type(tfraw.NodeDef().attr()) is tfraw.StringAttrValueMap


def test_help_shows_the_signature_and_the_comment():
    text = pydoc.render_doc(tfraw.Tensor, renderer=pydoc.plaintext)
    assert "tensorflow::Tensor::dim_size(int d) const" in text
    assert "Convenience accessor for the tensor shape" in text
    assert {"Tensor", "DT_FLOAT", "ops", "TF_NewGraph", "Kernel"} <= set(dir(tfraw))


def test_running_imports_no_generator_and_no_tensorflow():
    script = """
        import sys, numpy, tfraw
        numpy.asarray(tfraw.Tensor(tfraw.DT_FLOAT, [2]))
        print(*{name.partition(".")[0] for name in sys.modules})
    """
    assert not {"clang", "jinja2", "pycparser", "tensorflow", "tfraw_codegen"} & set(run_script(script).split())


def test_mypy_passes_the_examples_and_rejects_wrong_calls(tmp_path):
    mistakes = [
        'tfraw.Tensor().dim_size("0")',
        "tfraw.OpKernelContext.Params().step_id(1).no_such_field()",
        "tfraw.ops.Stage.Capacity(2).SharedName(3)",
        "name: int = tfraw.NodeDef().name()",
        "Stage.Capacity(2.5)",
        "tfraw.ops.Add(tfraw.Scope.NewRootScope(), tfraw.NodeDef(), 1)",
    ]
    (tmp_path / "wrong.py").write_text("\n".join(["import tfraw; from tfraw.ops import Stage", *mistakes]))
    options = ("--config-file=", "--follow-imports=silent", "--ignore-missing-imports", "--cache-dir=cache")
    finished = run(
        "-m", "mypy", *options, "wrong.py", *EXAMPLES.glob("*.py"), cwd=tmp_path, check=False, poisoned=False
    )
    places = {line.partition(": error")[0] for line in finished.stdout.splitlines() if ": error" in line}
    assert places == {f"wrong.py:{number + 2}" for number in range(len(mistakes))}, finished.stdout
