"""`tfraw bind java`, and programs on its jar. They are in one file so that they share one run of it."""

import json
import re
import shutil
from pathlib import Path

import pytest

import saved_models
from java import listed
from support import EXAMPLES, REFERENCE_PAGES, ROOT, run_tfraw
from tfraw_codegen.bind.java.names import javadoc, string
from tfraw_codegen.listings import REFERENCE_LISTING, read_listings
from tfraw_ffi.locate import find_build

HERE = Path(__file__).parent
CASES = re.findall(r"^    public void (\w+)\(", (HERE / "Cases.java").read_text(), re.MULTILINE)
LISTED = read_listings(REFERENCE_PAGES or [REFERENCE_LISTING]).members


@pytest.fixture(scope="module")
def members():
    """Those that TensorFlow still has."""
    report = json.loads((find_build().path / "report.json").read_bytes())
    removed = {(entry["owner"], entry["name"]) for entry in report["listed"] if entry["status"] == "removed"}
    return [member for member in LISTED if (member.owner, member.name) not in removed]


@pytest.fixture(scope="module")
def classes(java, members, tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    (folder / "Listed.java").write_text(listed.program(members))
    (guide,) = re.findall(r"```java\n(.*?)```", (ROOT / "docs/java.md").read_text(), re.DOTALL)
    (folder / "Hello.java").write_text(guide)
    sources = [*folder.glob("*.java"), *HERE.glob("*.java"), *(EXAMPLES / "java").glob("*.java")]
    java.compile(folder, *sources, ROOT / "bench/peers/Calls.java")
    return folder


def outcomes(done):
    return dict(line.split("\t", 1) for line in done.stdout.splitlines() if "\t" in line)


@pytest.fixture(scope="module")
def cases(java, classes):
    return java.run(classes, "Cases", check=False)


@pytest.mark.parametrize("name", CASES)
def test_case(cases, name):
    assert outcomes(cases).get(name) == "ok", cases.stderr[-2000:]


def test_the_cases_end_cleanly(cases):
    assert cases.returncode == 0, cases.stdout[-2000:] + cases.stderr[-2000:]


# What members give on the objects of Samples.java. Any other must not throw, and a setter must read back.
EXPECTED = {
    "DeviceBase.GetScopedAllocator": "throws .*needs attributes with a scope_id above 0",  # The CPU device has none.
    "FunctionLibraryDefinition.Contains": "true",
    "FunctionLibraryDefinition.Find": "FunctionDef",
    "FunctionLibraryDefinition.FindGradient": "df",
    "FunctionLibraryDefinition.kArgOp": "_Arg",
    "FunctionLibraryDefinition.kGradientOp": "SymbolicGradient",
    "FunctionLibraryDefinition.ListFunctionNames": r"\[f\]",
    "FunctionLibraryDefinition.UniqueFunctionName": "f0",
    "KernelAndDeviceOp.input_type": "1",
    "KernelAndDeviceOp.name": "node",
    "KernelAndDeviceOp.num_inputs": "1",
    "KernelAndDeviceOp.output_dtypes": r"\[DT_FLOAT\]",
    "OpKernelContext.Params.device": "DeviceBase",
    "OpKernelContext.Params.kNeverForward": "-2",
    "OpKernelContext.Params.kNoReservation": "-1",
    "Tensor.FromProto": "true",
    "tensorflow.CreateOpKernel": "OpKernel|kOk",
}


def test_every_listed_member_runs_under_its_listed_types(java, classes, members):
    given = outcomes(java.run(classes, "Listed"))
    assert len(given) == len(members) > 150
    for member in members:
        outcome, name = given[member.signature()], f"{member.owner}.{member.name}"
        if member.params and member.params[0].name == "setter":
            assert outcome == "reads back", name
        elif name in EXPECTED:
            assert re.fullmatch(EXPECTED[name], outcome), name
        else:
            assert outcome == "kOk" if member.returns == "Status" else not outcome.startswith("throws"), name


@pytest.mark.parametrize(
    ("program", "output"),
    [
        ("KernelContext", "step 7: [7.0, 8.0, 16.0, 17.0]\n"),
        ("StageAndUnstage", "[10, 11]\n[20, 21]\n"),
        ("Hello", "7\nf\n[1.0, 9.0]\n"),
    ],
)
def test_example(java, classes, program, output):
    assert java.run(classes, program).stdout == output


def test_the_saved_model_example(java, classes, tmp_path):
    model = saved_models.save_model(tmp_path)
    printed = java.run(classes, "ServeSavedModel", model, *saved_models.ARGUMENTS).stdout
    assert json.loads(printed) == list(map(float, saved_models.OUTPUT.split()))
    failed = java.run(classes, "ServeSavedModel", model, "serving_default", "z", "y", check=False)
    assert failed.returncode == 1 and "the signature has no input 'z'; it has 'x'" in failed.stderr


def test_every_member_is_in_the_sources_or_in_the_report(java):
    texts = [path.read_text() for path in (java.out / "src/tfraw").iterdir()]
    called = {symbol for text in texts for symbol in re.findall(r";(tfraw_\w+);", text)}
    reported = set(re.findall(r"^tfraw_\w+$", (java.out / "left-out.txt").read_text(), re.MULTILINE))
    functions = json.loads((find_build().path / "tfraw.json").read_bytes())["functions"]
    assert {function["symbol"] for function in functions if function["python"]} <= called | reported
    assert len(reported) < 100


def test_every_class_loads_and_every_plan_links(java, classes, tmp_path):
    texts = [path.read_text() for path in (java.out / "src/tfraw").iterdir()]
    plans = {plan for text in texts for plan in re.findall(r'\$\.at\(\d+, "([^"]+)"\)', text)}
    (tmp_path / "plans").write_text("\n".join(plans))
    assert java.run(classes, "tfraw.Linking", tmp_path / "plans", poisoned=False).stdout == f"{len(plans)}\n"
    assert len(plans) > 30000


def test_where_the_jar_looks_for_the_shim(java, classes, tmp_path):
    missing = java.run(classes, "-Dtfraw.library=/nowhere.so", "KernelContext", check=False)
    assert missing.returncode == 1 and "/nowhere.so does not exist" in missing.stderr
    (tmp_path / "tfraw/lib").mkdir(parents=True)
    (tmp_path / "tfraw/lib/libtfraw.so").write_text("not a library")
    beside = java.run(classes, "KernelContext", jar=shutil.copy(java.jar, tmp_path), check=False)
    assert f"{tmp_path}/tfraw/lib/libtfraw.so cannot be loaded" in beside.stderr


def test_text_stays_text(java, tmp_path):
    text = 'a */ b \\u002a/ {@code \\u000a "\n\u00e9'
    main = f"public static void main(String[] a) {{ System.out.print({string(text)}.length()); }}"
    source = f"{javadoc(text)} class T {{ {main} }}"
    (tmp_path / "T.java").write_text(source, "utf-8")
    java.compile(tmp_path, tmp_path / "T.java")
    assert java.run(tmp_path, "T").stdout == str(len(text))


@pytest.mark.parametrize(("script", "message"), [(None, "there is no javac"), ("echo javac 17.0.2", "is of JDK 17")])
def test_without_a_fitting_jdk_nothing_is_written(script, message, tmp_path):
    if script:
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin/javac").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin/javac").chmod(0o755)
    done = run_tfraw("bind", "java", "--out", tmp_path / "out", env={"JAVA_HOME": str(tmp_path)})
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()
