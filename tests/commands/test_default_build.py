"""What the default build covers, and how it presents itself."""

import json
import os
import pydoc

import pytest

import tfraw
from support import run_script
from tfraw_codegen.lower.lost_guards import RECORD
from tfraw_codegen.rules import DEFAULT_RULES
from tfraw_codegen.rules.load import load_rules
from tfraw_ffi.locate import find_build


@pytest.fixture(scope="module")
def report():
    return json.loads((find_build().path / "report.json").read_text())


def test_coverage(report):
    coverage = report["coverage"]
    if report["tensorflow"] == "2.22.0":
        assert "does not compile" not in {omission["kind"] for omission in report["omissions"]}  # Each costs a retry.
    assert coverage["members"] and coverage["percent"] >= 99.7
    assert all(omission["reason"] for omission in report["omissions"])


def test_every_rule_matches_something(report):
    assert [note for note in report["notes"] if ".toml, [[" in note] == []


def test_no_guard_is_lost_and_their_record_is_current(report):
    """TFRAW_REFRESH=1 rewrites the record."""
    if not report["tensorflow"].startswith("2.22."):
        pytest.skip("the record is of TensorFlow 2.22")
    if os.environ.get("TFRAW_REFRESH"):
        RECORD.write_text(json.dumps(report["guards"], indent=1, sort_keys=True) + "\n")
    assert report["guards"] == json.loads(RECORD.read_bytes()) and not report["lost_guards"]


def test_every_plan_can_be_made_ready_to_run():
    script = """
        import json, tfraw
        from tfraw._engine.overloads import Overloads
        from tfraw._engine.registry import resolve
        from tfraw_ffi import library
        from tfraw_ffi.table import Table

        table, ready = Table(library.build()), set()
        for path, line in {**table.types, **table.namespaces}.items():
            scope = resolve(path)
            for name, style, at in getattr(table.read(line), "members", ()):
                assert getattr(scope, name) is not None
                overloads = Overloads(f"{path}.{name}", style, table.read(at).plans, resolve)
                ready |= {overload.plan.symbol for overload in overloads.entries if callable(overload.function)}
        functions = json.loads((library.build().path / "tfraw.json").read_bytes())["functions"]
        names = {function["python"] for function in functions if function["symbol"] in ready}
        print(len(ready), names == {function["python"] for function in functions} - {None})
    """
    count, is_all = run_script(script, poisoned=False).split()
    assert int(count) and is_all == "True"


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
