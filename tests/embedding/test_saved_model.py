"""A SavedModel from C and Go, and from the Rust crate of `tfraw bind rust`."""

import shutil
import subprocess

import pytest

import saved_models
from support import EXAMPLES, run_tfraw

CLIENTS = EXAMPLES / "embedding"
AREAS = (
    "containers/TensorVector",
    "tensorflow_cc_saved_model_loader",
    "tensorflow_core_framework_tensor",
    "tensorflow_core_framework_tensor_shape",
    "tensorflow_core_public_session",
)
RUSTC = ("rustc", "--edition=2021", "-Dwarnings")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return saved_models.save_model(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def crate(build, tmp_path_factory):
    """rustc's options for using the crate. The generator sees a copy of the manifest's parts, and no more."""
    if not shutil.which("rustc"):
        pytest.skip("rustc is not installed")
    folder = tmp_path_factory.mktemp("rust")
    (folder / "manifest/containers").mkdir(parents=True)
    for name in ("types", "tfraw_shim_additions", *AREAS):
        shutil.copy(build / f"manifest/{name}.json", folder / f"manifest/{name}.json")
    run_tfraw("bind", "rust", "--manifest", folder, "--out", folder, "--area", *AREAS, check=True)
    subprocess.run([*RUSTC, "--crate-type=lib", "--crate-name=tfraw", "src/lib.rs"], cwd=folder, check=True)
    subprocess.run([*RUSTC, "--emit=metadata", "build.rs"], cwd=folder, check=True)
    return "--extern", f"tfraw={folder}/libtfraw.rlib"


@pytest.fixture
def compile_rust(tool, crate, flags, tmp_path):
    def compile_(source, *options, check=True):
        links = [f"-Clink-arg={flag}" for flag in flags if not flag.startswith("-I")]
        return tool(*RUSTC, "-", *crate, *links, *options, "-o", tmp_path / "program", input=source, check=check)

    return compile_


@pytest.mark.parametrize("language", ["c", "go", "rs"])
def test_it_runs_and_reports_the_first_failure(language, request, tool, build, flags, model, tmp_path):
    source, program = CLIENTS / f"saved_model.{language}", tmp_path / "program"
    if language == "c":
        assert len(source.read_text().splitlines()) <= 25
        tool("cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", source, *flags, "-o", program)
    elif language == "go":
        copy = shutil.copy(source, tmp_path)  # Or Go's cache would supply the flags of an earlier build.
        tool("go", "build", "-o", program, copy, env={"PKG_CONFIG_PATH": f"{build}/lib/pkgconfig"})
    else:
        request.getfixturevalue("compile_rust")(source.read_text())
    assert tool(program, model, *saved_models.ARGUMENTS).stdout == saved_models.OUTPUT
    for arguments, message in {
        (model, "serve", "x", "y"): "the model has no signature 'serve'; it has '__saved_model_init_op', 'serving_de",
        (model, "serving_default", "z", "y"): "the signature has no input 'z'; it has 'x'",
        (model, "serving_default", "x", "z"): "the signature has no output 'z'; it has 'y'",
        (tmp_path, "serving_default", "x", "y"): "Could not find SavedModel",
    }.items():
        failed = tool(program, *arguments, check=False)
        assert failed.returncode == 1 and message in failed.stderr, failed.stderr


def rust_main(body):
    return f"use tfraw::*; fn main() -> Result<()> {{ {body} Ok(()) }}"


TENSOR = "TensorFromArray(DataType::DT_UINT8, &[2], &[1, 2])?"
USE = "shape.DebugString_const()?;"


@pytest.mark.parametrize(
    ("valid", "invalid", "code"),
    [
        pytest.param(
            f"let t = {TENSOR}; let shape = t.shape_const()?.as_TensorShapeBase().as_TensorShapeRep(); {USE} drop(t);",
            lambda valid: valid.replace(f"{USE} drop(t);", f"drop(t); {USE}"),
            "E0505",
            id="a view outlives its owner",
        ),
        pytest.param(
            "let mut v = TensorVector::new()?; let t = v.get_const(0)?; t.dims_const()?; v.resize(0)?;",
            lambda valid: valid.replace("t.dims_const()?; v.resize(0)?;", "v.resize(0)?; t.dims_const()?;"),
            "E0502",
            id="a view outlasts a change",
        ),
    ],
)
def test_rust_refuses(compile_rust, valid, invalid, code):
    compile_rust(rust_main(valid), "--emit=metadata")
    assert f"error[{code}]" in compile_rust(rust_main(invalid(valid)), "--emit=metadata", check=False).stderr


def test_rust_owners_drop_and_a_status_is_a_result(compile_rust, tool, tmp_path):
    body = f"""
        let (t, mut v) = ({TENSOR}, TensorVector::new()?);
        v.push_back(&t)?;
        print!("{{}} ", t.RefCountIsOne_const()?);
        drop(v);
        print!("{{}} ", t.RefCountIsOne_const()?);
        let mut other = {TENSOR};
        print!("{{}}", other.BitcastFrom(&t, DataType::DT_FLOAT, t.shape_const()?).unwrap_err().code);
    """
    compile_rust(rust_main(body))
    assert tool(tmp_path / "program").stdout == "false true 3"
