"""`tfraw read` and `tfraw check`, and what `tfraw build` says about bad input."""

import json

import pytest

from support import REFERENCE_PAGES, is_before, needs_reference_pages, run_script, run_tfraw
from tfraw_codegen.listings import REFERENCE_LISTING

REMOVED_SINCE_1_15 = {"is_eager", "record_tensor_accesses", "create_rendezvous", "input_device_contexts"}


def checked(*arguments):
    return json.loads(run_tfraw("check", "--json", *arguments, check=True).stdout)["members"]


def names_with(status, members):
    return {member["name"] for member in members if member["status"] == status}


def assert_refused(finished, *phrases):
    assert finished.returncode == 1
    assert "Traceback" not in finished.stderr
    for phrase in phrases:
        assert phrase in finished.stderr


@needs_reference_pages
def test_read_prints_each_member_once_as_a_listing(tmp_path):
    members = json.loads(run_tfraw("read", "--json", *REFERENCE_PAGES, check=True).stdout)["members"]
    keys = [(member["owner"], member["name"], member["kind"], *member["params"]) for member in members]
    assert len(keys) == len(set(keys))
    assert ("OpKernelContext.Params", "step_id", "method", "long") in keys
    assert ("tensorflow", "cpu_allocator", "method", "int") in keys
    (tmp_path / "again.txt").write_text(run_tfraw("read", *REFERENCE_PAGES, check=True).stdout)
    assert run_tfraw("read", tmp_path / "again.txt", check=True).stdout == (tmp_path / "again.txt").read_text()


def test_check_gives_every_reference_member_a_status():
    members = checked(*REFERENCE_PAGES or [REFERENCE_LISTING])
    assert {member["status"] for member in members} == {"exact", "adapted", "removed"}
    assert names_with("removed", members) == REMOVED_SINCE_1_15
    assert names_with("adapted", members) == {"Init", "Run", "input_type", "CreateOpKernel", "OpKernelConstruction"}


def test_each_status_from_a_list_typed_by_hand(tmp_path):
    expected = {
        "Tensor": "exact",
        "Tensor.FromProto": "exact",
        "Tensor.dim_size(int d)": "exact",
        "Tensor.dim_size(String name)": "changed",
        "Tensor.no_such_method()": "removed",
        "NoSuchClass.size()": "unavailable",
        "TensorShape.dims()": "exact",
        "Histogram.Add(double value)": "exact",  # Its header is not a default one.
        "Node.RunForwardTypeInference()": "unavailable",  # Its header ships, but its symbol does not.
    }
    if not is_before("2.21"):  # Likewise for a class outside the default headers.
        expected["new ClientSession(Scope scope)"] = "unavailable"
    (tmp_path / "list.txt").write_text("\n".join(expected))
    members = checked(tmp_path / "list.txt")
    assert [member["status"] for member in members] == list(expected.values())
    assert "dim_size(int d)" in members[3]["reason"]
    assert "no library exports" in members[-1]["reason"]


def test_strict_fails_on_removed_members():
    assert_refused(run_tfraw("check", "--strict", REFERENCE_LISTING), "not callable as listed")


@pytest.fixture
def build(tmp_path):
    def build(*arguments, **env):
        finished = run_tfraw("build", "--out", tmp_path / "out", *arguments, env=env)
        assert not (tmp_path / "out").exists()
        return finished

    return build


def test_no_compiler(build):
    assert_refused(build(CXX="no-such-compiler"), "no-such-compiler", "g++")


def test_no_tensorflow(build, tmp_path):
    assert_refused(build("--tf", tmp_path), "is not a TensorFlow", ".whl")


def test_a_file_that_is_no_listing(build, tmp_path):
    (tmp_path / "letter.txt").write_text("Dear reader,\nthere is nothing to bind here.\n")
    assert_refused(build("--listing", tmp_path / "letter.txt"), "letter.txt", "listing")


def test_a_listing_in_another_encoding(build, tmp_path):
    (tmp_path / "list.txt").write_text("Tensor.dim_size(int\xa0d)\n", encoding="cp1252")
    assert_refused(build("--listing", tmp_path / "list.txt"), "list.txt", "Save it as UTF-8")


def test_a_listing_of_which_nothing_matches(build, tmp_path):
    (tmp_path / "list.txt").write_text("NoSuchClass.size()\n")
    assert_refused(build("--listing", tmp_path / "list.txt"), "Nothing in the listing matches", "NoSuchClass")


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ('[[member]]\nmatch = "Tensor::dims"\nnulable = "x"', "nulable"),
        ('[[member]]\nmatch = "Tensor::dims"\nresult = "mine"', "mine"),
        ('[member]\nmatch = "x"', "[[member]]"),
        ("[[class]]\nquick = true", "`match` is missing"),
        ("format = 99", "format 99"),
        ("not toml", "is not TOML"),
    ],
)
def test_a_mistake_in_rules_is_named(build, tmp_path, text, phrase):
    (tmp_path / "my.toml").write_text(text)
    assert_refused(build("--rules", tmp_path / "my.toml"), "my.toml", phrase)


@pytest.mark.parametrize("option", ["--listing", "--rules", "--lib"])
def test_a_mistyped_file_is_named_although_the_default_build_is_up_to_date(option, tmp_path):
    assert_refused(run_tfraw("build", option, tmp_path / "mistyped"), "mistyped")


def test_a_missing_header(build):
    assert_refused(build("--header", "no/such.h"), "no/such.h", "-I")


def test_without_a_build_the_first_generated_name_says_what_to_run(tmp_path):
    script = """
        import tfraw
        try:
            tfraw.Tensor
        except tfraw.BuildError as error:
            print(error)
    """
    assert "tfraw build" in run_script(script, env={"TFRAW_CACHE": str(tmp_path), "TFRAW_BUILD": ""})


@pytest.mark.parametrize("command", [["check"], ["build", "--out", "out", "--listing"]])
def test_strict_fails_on_a_line_that_it_cannot_read(tmp_path, command):
    (tmp_path / "wanted.txt").write_text("Tensor.dims()\nTensor.dim_size(int d\n")
    finished = run_tfraw(*command, "wanted.txt", "--strict", cwd=tmp_path)
    assert finished.returncode == 1 and "--strict: 1 line(s) could not be read" in finished.stderr
    assert not (tmp_path / "out").exists()
