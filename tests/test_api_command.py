import json
import operator
import re

import pytest

import tfraw
from support import run_tfraw
from tfraw.raw import lib
from tfraw_codegen.inventory.members import members_of, read_manifest, types_of
from tfraw_codegen.inventory.search import search
from tfraw_ffi.locate import find_build


@pytest.fixture(scope="module")
def members():
    manifest = read_manifest(find_build())
    return [*types_of(manifest), *members_of(manifest)]


def test_it_shows_the_three_names():
    first = run_tfraw("api", "Tensor::dim_size", check=True).stdout.split("\n\n")[0]
    assert [" ".join(line.split()) for line in first.splitlines()[:4]] == [
        "long tensorflow::Tensor::dim_size(int d) const",
        "Python: tfraw.Tensor.dim_size",
        "C: tfraw_Tensor__dim_size_const__int32",
        "C header: tfraw/tensorflow_core_framework_tensor.h",
    ]


def test_the_names_work_and_the_rest_have_reasons():
    found = json.loads(run_tfraw("api", "--json", "OpKernelContext.Params.*", check=True).stdout)["members"]
    for member in found:
        assert member["bound"] == bool(member["c"]) != bool(member["reason"])
        if member["bound"]:
            assert operator.attrgetter(member["python"].removeprefix("tfraw."))(tfraw) is not None
            assert all(hasattr(lib, symbol) for symbol in member["c"])
    by_name = {member["python"].rpartition(".")[2]: member for member in found}
    assert len(by_name["step_id"]["c"]) == 2
    assert "removed" in by_name["is_eager"]["reason"]


@pytest.mark.parametrize(
    ("pattern", "first"),
    [
        ("tensorflow::Tensor::NumElements", "Tensor.NumElements"),
        ("tfraw.tensor.numelements", "Tensor.NumElements"),
        ("tfraw_Tensor__NumElements_const", "Tensor.NumElements"),
        ("Tensor__NumEl", "Tensor.NumElements"),
        ("Tensor.Num?lem*", "Tensor.NumElements"),
        ("tsl::Allocator", "Allocator"),
        ("ops::Stage", "ops.Stage"),
        ("DT_FLOAT", "DataType.DT_FLOAT"),
        ("TF_NewStatus", "TF_NewStatus"),
        ("Duration::operator*=", "Duration.__imul__"),
        ("DeviceType.__lt__", "DeviceType.__lt__"),
    ],
)
def test_any_spelling_finds_it(members, pattern, first):
    assert search(members, pattern)[0].python == first


@pytest.mark.parametrize(("pattern", "message"), [("no[such(thing", "Nothing in this build"), (" ", "empty")])
def test_no_match_is_an_error(pattern, message):
    done = run_tfraw("api", pattern)
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr


def test_without_a_build_it_names_the_cure(tmp_path):
    done = run_tfraw("api", "Tensor", env={"TFRAW_BUILD": str(tmp_path)})
    assert done.returncode == 1 and "tfraw build" in done.stderr


def test_a_common_word_gives_the_exact_matches_and_names_the_next():
    short, whole = (run_tfraw("api", *options, "Slice", check=True).stdout for options in ([], ["--all"]))
    assert len(short.splitlines()) < 100 < len(whole.splitlines())
    described = [re.findall(r"Python: +(\S+)", text) for text in (short, whole)]
    assert {"tfraw.Tensor.Slice", "tfraw.ops.Slice"} <= {*described[0]}
    assert all(name.lower().endswith(".slice") for name in described[0]) and "tfraw.Tensor.SubSlice" in described[1]
    assert f"The build has {len(described[1]) - len(described[0])} more" in short and "Tensor.SubSlice" in short
