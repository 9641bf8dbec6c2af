"""The five reference listings at work, on the default build and on a build of those listings alone."""

import json
import shlex
import subprocess

import numpy as np
import pytest

import tfraw
from support import EXAMPLES, REFERENCE_PAGES, run, run_example, run_script, run_tfraw
from tfraw_codegen.listings import REFERENCE_LISTING


@pytest.fixture(scope="module")
def listing_build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("listing") / "a build"
    command = ("build", "--listing", *(REFERENCE_PAGES or [REFERENCE_LISTING]), "--out", folder)
    assert "Built" in run_tfraw(*command, check=True, timeout=900).stdout
    assert "Up to date" in run_tfraw(*command, check=True).stdout
    return folder


@pytest.fixture(
    params=[pytest.param("default", marks=pytest.mark.example), pytest.param("listing", marks=pytest.mark.builds)]
)
def example(request):
    env = {"TFRAW_BUILD": str(request.getfixturevalue("listing_build"))} if request.param == "listing" else {}
    return lambda name: dict(line.split(": ", 1) for line in run_example(name, env=env).splitlines())


def test_allocators(example):
    small, large = np.zeros((2, 3), np.float32).nbytes, np.zeros(100, np.float32).nbytes
    name = tfraw.cpu_allocator().Name()
    printed = example("allocators.py")
    assert printed.pop("names").split()[:2] == [name, name]
    assert len(set(printed.pop("device").split() + printed.pop("context").split())) == 1
    assert printed == {
        "wrapped": "True",
        "pair": "True True",
        "sizes": f"{small + large} {small + large} {small}",
        "records": str([small, large, -large]),
        "from proto": f"True {np.arange(1.0, 7).reshape(2, 3).tolist()}",
        "aligned": "True",
        "kernels": str(["Neg"] * 3),
        "construction": "negate DT_FLOAT",
        "reinitialized": "True",
    }


def test_matmul_on_hand_filled_params(example):
    product = np.array([[1.0, 2, 3], [4, 5, 6]]) @ np.array([[1, 0], [0, 1], [2, 2]])
    assert example("kernel_context.py") == {"step 7": str(product.tolist())}


def test_kernel_and_device(example):
    x = np.array([1.0, 2, 3])
    assert example("kernel_and_device.py") == {
        "kernel": "sum AddV2 2 1",
        "types": "DT_FLOAT ['DT_FLOAT']",
        "devices": str(["CPU"] * 3),
        "resource device": "None",
        "listed form": str((x + x).tolist()),
        "with a step container": str((x + x).tolist()),
        "input": str(x.tolist()),
        "today's form": str((x + x).tolist()),
    }


def test_function_library(example):
    assert example("function_library.py") == {
        "found": "Sqrt None True",
        "gradient": "cosine",
        "looked up": "sine True",
        "reachable": "['cosine', 'sine']",
        "unique name": "sine0",
        "traced": "['Tanh', 'Identity']",
        "sizes": "3 4",
        "constants": "_Arg SymbolicGradient",
    }


def test_staging(example):
    assert example("staging.py") == {
        "attrs": "2 my-container QUEUE",
        "third is blocked": "True",
        "taken": "[10, 20, 30]",
    }


def test_a_listing_build_has_only_what_is_named_or_needed(listing_build):
    script = "import tfraw; print(tfraw.Stage is tfraw.ops.Stage, hasattr(tfraw.ops, 'Conv2D'))"
    assert run_script(script, env={"TFRAW_BUILD": str(listing_build)}).split() == ["True", "False"]
    statuses = {member["status"] for member in json.loads((listing_build / "report.json").read_text())["listed"]}
    assert statuses == {"exact", "adapted", "removed"}


def test_c_and_ctypes_call_the_same_shim(listing_build, tmp_path):
    x = np.array([[1, 2], [3, 4]])
    square = "square: " + " ".join(map(str, (x @ x).flat))
    flags = run_tfraw("info", "--cflags", "--libs", env={"TFRAW_BUILD": str(listing_build)}, check=True).stdout
    client = EXAMPLES / "embedding" / "client"
    subprocess.run(["cc", "-pthread", f"{client}.c", *shlex.split(flags), "-o", tmp_path / "client"], check=True)
    assert subprocess.check_output([tmp_path / "client"], text=True).splitlines()[0] == square
    assert run("-S", "-B", f"{client}.py", listing_build).stdout.splitlines()[0] == square
