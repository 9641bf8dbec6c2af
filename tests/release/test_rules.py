"""The release's rules files still load, and mean what they meant."""

import subprocess

import pytest

from support import run, run_script, run_tfraw
from tfraw_codegen.commands.making import make_build
from tfraw_codegen.request import Request
from tfraw_codegen.rules.load import CPP_RULES, DEFAULT_RULES, load_rules
from tfraw_codegen.target import find_target
from tfraw_codegen.toolchain import find_compiler


def test_its_default_rules_load_as_a_users(release):
    paths = sorted((release / "codegen/tfraw_codegen/data/rules").rglob("*.toml"))
    version = find_target().version
    alone, added = load_rules(DEFAULT_RULES, version), load_rules([*DEFAULT_RULES, *paths], version)
    assert len(added.members) > len(alone.members) + 100 and len(added.classes) > len(alone.classes)


def test_the_generators_rules_pass_the_releases_own_tests(release, tmp_path):
    features, library = release / "tests/generator/features", tmp_path / "libfeatures.so"
    flags = ["-std=c++17", "-shared", "-fPIC"]
    subprocess.run([*find_compiler().command, *flags, *features.glob("*.cc"), "-o", library], check=True)
    headers = tuple(sorted(features.glob("*.h")))
    request = Request(headers=headers, libraries=(library,), rules=(features / "rules.toml",), base_rules=CPP_RULES)
    make_build(request, find_target(), tmp_path / "build", None, strict=False)
    variables = {"TFRAW_BUILD": str(tmp_path / "build"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    options = ["-q", "-Werror", "--noconftest", "-pno:cacheprovider", "--tb=short", "--import-mode=importlib"]
    options += [
        "-k",
        "not never_instantiated",
    ]  # A template has a name now, for its subscripts. Calling it still raises.
    for calls in sorted(features.glob("*_calls.py")):
        assert " passed" in run("-m", "pytest", *options, calls, env=variables, cwd=tmp_path).stdout


@pytest.mark.usefixtures("same_tensorflow")
def test_the_examples_rules(release, tmp_path):
    sources, library, target = release / "examples/custom_op", tmp_path / "libscaler.so", find_target()
    flags = [*target.flags, *(f"-I{path}" for path in target.include_dirs), "-w", "-shared", "-fPIC"]
    compile_ = [*find_compiler(target.flags).command, *flags, sources / "scaler.cc", target.libraries[0]]
    subprocess.run([*compile_, "-o", library], check=True)
    (tmp_path / "few.txt").write_text("Tensor\n")  # Far quicker to build than everything.
    options = ("--header", sources / "scaler.h", "--lib", library, "--rules", sources / "scaler.toml")
    run_tfraw("build", *options, "--listing", "few.txt", "--out", "build", cwd=tmp_path, check=True, timeout=900)
    script = """
        import numpy as np, pytest, tfraw
        doubler = tfraw.my.NewDoubler()
        with pytest.raises(ValueError, match="float tensor"):
            doubler.Apply(tfraw.Tensor(1))
        print(doubler.referenceCount(), np.asarray(doubler.Apply(tfraw.Tensor.from_numpy(np.ones(2, np.float32)))))
    """
    assert run_script(script, env={"TFRAW_BUILD": str(tmp_path / "build")}) == "0 [2. 2.]\n"
