"""`tfraw diff`, and what must stay the same from one release to the next."""

import json

import msgspec
import pytest

from support import older_wheel, run_tfraw
from tfraw_codegen.inventory.members import analyse_tensorflow, read_manifest
from tfraw_codegen.inventory.signatures import plain_name, signature_of
from tfraw_codegen.manifest import Declared
from tfraw_ffi.locate import find_build


@pytest.fixture(scope="module")
def old_wheel():
    if not find_build().tensorflow_version.startswith("2.22."):
        pytest.skip("this compares TensorFlow 2.16 with 2.22, which is not installed")
    return older_wheel("2.16.2")


def signature(result, *params, **flags):
    """A parameter is its type, or its type and its default."""
    pairs = [(param, "") if isinstance(param, str) else param for param in params]
    fields = {"type": result, "params": [{"type": type_, "default": default} for type_, default in pairs], **flags}
    return signature_of(msgspec.convert(fields, Declared))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (signature("tsl::Allocator*", "tsl::Env*"), signature("tensorflow::Allocator*", "tensorflow::Env*")),
        (signature("absl::lts_20230802::Status"), signature("absl::lts_20250814::Status")),
        (
            signature("void", ("absl::optional<int>", "absl::nullopt")),
            signature("void", ("std::optional<int>", "std::nullopt")),
        ),
        (signature("void", "absl::string_view"), signature("void", "std::basic_string_view<char>")),
        (signature("void", ("int", "1 << 2")), signature("void", ("int", "1<<2"))),
    ],
)
def test_what_is_no_change(old, new):
    assert old == new


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (signature("void", "unsigned int"), signature("void", "unsigned long")),
        (signature("void", "int"), signature("int", "int")),
        (signature("void"), signature("void", const=True)),
        (signature("void"), signature("void", static=True)),
        (signature("void", ("int", "1")), signature("void", ("int", "2"))),
        (signature("void", ("const char*", '"a b"')), signature("void", ("const char*", '"ab"'))),
        (signature("void", "int"), signature("void", "int", ("int", "0"))),
        (signature("void", "const A&"), signature("void", "A&")),
        (signature("void", "tensorflow::ops::A"), signature("void", "tensorflow::A")),
        (signature("int"), signature("int", params=None)),
    ],
)
def test_what_is_a_change(old, new):
    assert old != new


def test_a_build_does_not_differ_from_its_tensorflow():
    build = find_build()
    version = build.tensorflow_version
    output = run_tfraw("diff", build.path, build.tensorflow_package, check=True).stdout
    assert output == f"TensorFlow {version} to {version}: no changes.\n"


def test_changes_are_grouped_by_class(tmp_path):
    build = find_build().path
    manifest = (build / "tfraw.json").read_text()
    edits = {"Tensor::dim_size(int d)": "Tensor::dim_size(long d)", "RefCountIsOne": "HasOneReference"}
    edits['"type": "long", "params": [{"type": "int"}]'] = '"type": "long", "params": [{"type": "long"}]'
    lines = manifest.splitlines()
    for old, new in edits.items():
        lines = [line.replace(old, new) if '"owner": "Tensor",' in line else line for line in lines]
    (tmp_path / "tfraw.json").write_text("\n".join(lines))
    (tmp_path / "build.json").write_bytes((build / "build.json").read_bytes())
    *lines, summary = run_tfraw("diff", build, tmp_path, check=True).stdout.splitlines()
    assert lines == [
        "Tensor",
        "  + bool tensorflow::Tensor::HasOneReference() const",
        "  - bool tensorflow::Tensor::RefCountIsOne() const",
        "  ~ long tensorflow::Tensor::dim_size(int d) const",
        "    long tensorflow::Tensor::dim_size(long d) const",
        "",
    ]
    assert summary.endswith(": 1 added, 1 removed, 1 changed.")


@pytest.mark.long
def test_two_releases(old_wheel):
    diff = json.loads(run_tfraw("diff", old_wheel, find_build().path, "--json", check=True).stdout)
    groups = {group["owner"]: group for group in diff["classes"]}

    def names(owner, kind):
        return {member["name"] for member in groups[owner][kind]}

    assert diff["old"].startswith("2.16.") and diff["new"].startswith("2.22.")
    assert "DT_INT2" in names("DataType", "added")
    assert names("OpKernelContext.Params", "added") == {"session_config"}
    assert "AsProtoField" in names("Tensor", "changed") and "StartTransaction" in names("Env", "removed")
    assert groups["TransactionToken"]["status"] == "removed"
    assert not {"ops.Stage", "ops.Stage.Attrs", "AllocatorAttributes", "LogSeverity"} & groups.keys()


@pytest.mark.long
def test_a_member_with_the_same_signature_has_the_same_symbol(old_wheel):
    def symbols(manifest):
        found = {}
        for function in manifest.functions:
            declared = signature_of(function.declared) if function.declared.type else plain_name(function.cpp)
            key = (function.owner, plain_name(function.cpp_name), function.kind, declared)
            found.setdefault(key, set()).add(function.symbol)
        return found

    old, new = symbols(analyse_tensorflow(old_wheel)), symbols(read_manifest(find_build()))
    common = old.keys() & new.keys()
    assert len(common) > len(old) // 2
    assert {key: (old[key], new[key]) for key in common if old[key] != new[key]} == {}


@pytest.mark.parametrize(
    ("name", "message"), [("absent", "does not exist"), (".", "not a TensorFlow"), ("text.whl", "not a whole .whl")]
)
def test_a_bad_side_is_named(tmp_path, name, message):
    (tmp_path / "text.whl").write_text("hello")
    done = run_tfraw("diff", tmp_path / name, find_build().path)
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr
