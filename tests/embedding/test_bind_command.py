"""What `tfraw bind` does for every language."""

import itertools
import json
import os
import shutil
from pathlib import Path

import pytest

from support import run_tfraw
from tfraw_codegen.bind.output import staged

AREA = "containers/TensorVector"


def bind(out, *options):
    return run_tfraw("bind", "rust", "--out", out, "--area", AREA, *options)


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_replaces_its_own_files_and_no_others(tmp_path):
    assert bind(tmp_path).returncode == 0
    (tmp_path / "src/main.rs").write_text("mine")
    before = files_in(tmp_path)
    (tmp_path / "src/lib.rs").write_text("stale")
    assert bind(tmp_path).returncode == 0
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("name", ["Cargo.toml", "src", ".tfraw-rust.json"])
def test_it_refuses_to_overwrite_a_users_file(name, tmp_path):
    (tmp_path / name).write_text("mine")
    done = bind(tmp_path)
    assert done.returncode == 1 and f"{name} was not written by `tfraw bind rust`" in done.stderr
    assert files_in(tmp_path) == {name: b"mine"}


def stage(out, *names):
    with staged(out, "rust") as folder:
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(" ".join(names))


@pytest.mark.parametrize("is_new", [True, False])
def test_a_failure_at_any_step_changes_nothing(is_new, tmp_path, monkeypatch):
    out, rename = tmp_path / "below/out", Path.rename
    if not is_new:
        stage(out, "same", "old/file")
    before = sorted(tmp_path.rglob("*")), files_in(tmp_path)
    for step in itertools.count():
        calls = itertools.count()

        def failing(source, target, calls=calls, step=step):
            if next(calls) == step:
                raise KeyboardInterrupt
            return rename(source, target)

        monkeypatch.setattr(Path, "rename", failing)
        try:
            stage(out, "same", "new/file")
            break
        except KeyboardInterrupt:
            assert (sorted(tmp_path.rglob("*")), files_in(tmp_path)) == before
    assert step > 0 and sorted(os.listdir(out)) == [".tfraw-rust.json", "new", "same"]


def test_out_may_start_with_a_tilde_or_be_a_link(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "link").symlink_to("absent")
    stage(Path("~/link"), "file")
    assert (tmp_path / "absent/file").exists()


@pytest.mark.parametrize(
    ("types", "message"),
    [(None, "has no manifest"), ("{", "is damaged"), ("[]", "is damaged"), ('{"format": 2}', "a later tfraw")],
)
def test_a_bad_manifest_is_named(types, message, tmp_path):
    if types:
        (tmp_path / "types.json").write_text(types)
    done = bind(tmp_path / "out", "--manifest", tmp_path)
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()


def test_an_unknown_area_is_named(tmp_path):
    assert "there is no area 'nothing'" in bind(tmp_path, "nothing").stderr


def test_the_manifest_has_defaults_and_says_what_to_copy(build):
    def params(area, name):
        functions = json.loads((build / f"manifest/{area}.json").read_bytes())["functions"]
        return [param for function in functions if function["python"] == name for param in function["params"]]

    assert params("tensorflow_core_framework_tensor", "Tensor.SummarizeValue")[2]["default"] is False
    assert any(p.get("spanned") for p in params("tensorflow_core_framework_op_kernel", "OpKernelContext.Params.inputs"))
    assert any(p.get("apart_from") == "self" for p in params("tensorflow_core_framework_graph_pb", "GraphDef.CopyFrom"))


def test_the_manifest_says_that_nodes_outlast_their_edge(build):
    functions = json.loads((build / "manifest/tensorflow_core_graph_graph.json").read_bytes())["functions"]
    sparing = {f["python"] for f in functions if any(effect.get("spares_views") for effect in f.get("effects", ()))}
    assert sparing == {"Graph.RemoveNode", "Graph.RemoveEdge", "Graph.RemoveControlEdge"}


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("rustc"), reason="rustc is not installed")
def test_the_whole_rust_crate_compiles(tool, tmp_path):
    run_tfraw("bind", "rust", "--out", tmp_path, check=True)
    tool("rustc", "--edition=2021", "-Dwarnings", "--crate-type=lib", "--emit=metadata", "src/lib.rs", cwd=tmp_path)
