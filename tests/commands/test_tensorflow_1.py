"""TensorFlow 1.15.5, which the reference listings describe, through `--tf`."""

import json

import pytest

from support import older_wheel, run_script, run_tfraw

pytestmark = pytest.mark.builds


@pytest.fixture(scope="module")
def old_build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("1.15") / "build"
    run_tfraw("build", "--tf", older_wheel("1.15.5"), "--out", folder, check=True, timeout=900)
    return folder


def test_each_reference_member_is_as_listed_or_has_no_header(old_build):
    members = json.loads((old_build / "report.json").read_text())["listed"]
    assert {member["status"] for member in members} == {"exact", "unavailable"}
    lacking = {m["owner"].replace("tensorflow", m["name"]) for m in members if m["status"] == "unavailable"}
    assert lacking == {"KernelAndDeviceOp", "Stage", "Stage.Attrs", "allocate_tensor"}


def test_params_and_function_libraries_work(old_build):
    script = """
        import numpy as np, tfraw
        params = tfraw.OpKernelContext.Params().is_eager(True).inputs([tfraw.TensorValue(tfraw.Tensor(3))])
        library = tfraw.FunctionLibraryDefinition(tfraw.OpRegistry.Global(), tfraw.FunctionDefLibrary())
        library.AddFunctionDef(tfraw.FunctionDef.from_text('signature { name: "nothing" }')).check()
        print(params.is_eager(), np.asarray(params.inputs()[0].tensor()), library.Find("nothing").signature().name())
        print(library.RemoveFunction("absent").ok(), library.Find("absent"))
    """
    assert run_script(script, env={"TFRAW_BUILD": str(old_build)}).split() == ["True", "3", "nothing", "False", "None"]


def test_it_refuses_a_process_that_has_another_tensorflow(old_build):
    script = """
        import tensorflow, tfraw
        try:
            tfraw.Tensor
        except tfraw.BuildError as error:
            print(tensorflow.__version__.replace("-", ".") in str(error), error)
    """
    message = run_script(script, env={"TFRAW_BUILD": str(old_build)})
    assert message.startswith("True") and "1.15.5" in message and "tfraw rebuild" in message
