"""What `tfraw bind` does for every language."""

import json
import shutil

import pytest

from support import run_tfraw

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


def test_it_refuses_to_overwrite_a_users_file(tmp_path):
    (tmp_path / "Cargo.toml").write_text("mine")
    done = bind(tmp_path)
    assert done.returncode == 1 and "Cargo.toml was not written by `tfraw bind rust`" in done.stderr
    assert files_in(tmp_path) == {"Cargo.toml": b"mine"}


@pytest.mark.parametrize(
    ("types", "message"),
    [(None, "has no manifest"), ("{", "is damaged"), ("[]", "is damaged"), ('{"format": 2}', "has manifest format 2")],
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


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("rustc"), reason="rustc is not installed")
def test_the_whole_rust_crate_compiles(tool, tmp_path):
    run_tfraw("bind", "rust", "--out", tmp_path, check=True)
    tool("rustc", "--edition=2021", "-Dwarnings", "--crate-type=lib", "--emit=metadata", "src/lib.rs", cwd=tmp_path)
