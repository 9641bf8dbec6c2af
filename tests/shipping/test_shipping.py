"""One environment makes a real build, with the compiler output that the cache has from the build under test."""

import os
import resource
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support import run_example
from tfraw_ffi.version import __version__

pytestmark = pytest.mark.builds

EXAMPLE = "kernel_context.py"
PACKAGES = ("tfraw", "codegen/tfraw_codegen", "ffi/tfraw_ffi", "shim/tfraw_shim")


@pytest.fixture(scope="module")
def installed(new_environment, distributions):
    return new_environment().install(distributions["wheel"])


@pytest.fixture(scope="module")
def built(installed):
    out = installed.folder / "the build"
    assert "Built " in installed.run("tfraw", "build", "--out", out)
    return out


@pytest.fixture(scope="module")
def expected():
    output = run_example(EXAMPLE)
    assert output
    return output


def test_the_wheel_holds_every_source_and_nothing_else(installed, sources):
    wanted = {
        str(path.relative_to((sources / package).parent)): path.read_bytes()
        for package in PACKAGES
        for path in (sources / package).rglob("*")
        if path.is_file()
    }
    packaged = installed.packaged_files()
    assert packaged.pop("tfraw_ffi/_declarations.py") and packaged == wanted
    assert len(list(installed.site.glob("tfraw*/**/*.so"))) == 2
    assert all(f"{Path(package).name}/py.typed" in wanted for package in PACKAGES)
    info = installed.site / f"tfraw-{__version__}.dist-info"
    assert "Apache License" in (info / "licenses/LICENSE").read_text()
    assert "License-Expression: Apache-2.0" in (info / "METADATA").read_text()
    assert all(line.startswith(("tfraw", "../../../bin/tfraw")) for line in (info / "RECORD").read_text().splitlines())
    assert installed.run("tfraw", "--version") == f"tfraw {__version__}\n"


def test_the_wheel_builds_and_runs_an_example(installed, built, sources, expected):
    assert installed.run("python", "-c", "import tfraw; print(tfraw.__file__)").startswith(str(installed.site))
    assert installed.run("python", sources / "examples" / EXAMPLE, TFRAW_BUILD=built) == expected


def test_the_build_outlives_a_killed_rebuild_and_a_full_disk(installed, built, sources, expected, tmp_path):
    (tmp_path / "more.toml").write_text("format = 1")
    command = [installed.bin / "tfraw", "build", "--out", built, "--rules", tmp_path / "more.toml"]
    options = {"env": installed.variables, "stderr": subprocess.PIPE, "text": True}

    with subprocess.Popen(command, start_new_session=True, **options) as killed:
        assert any("Planning calls" in line for line in killed.stderr)
        os.killpg(killed.pid, signal.SIGKILL)
    full = subprocess.run(command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)), **options)
    assert full.returncode == 1 and "Free some space" in full.stderr and "Traceback" not in full.stderr
    assert installed.run("python", sources / "examples" / EXAMPLE, TFRAW_BUILD=built) == expected


def git_url(sources, folder):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    shutil.copytree(sources, folder)
    settings = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Everything"]):
        subprocess.run(["git", "-C", folder, *settings, *command], check=True, capture_output=True)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("kind", ["sdist", "git"])
def test_other_sources_install_the_same(
    kind, new_environment, distributions, sources, installed, built, expected, tmp_path
):
    environment = new_environment().install(distributions.get(kind) or git_url(sources, tmp_path / "repository"))
    assert environment.packaged_files() == installed.packaged_files()
    assert environment.run("tfraw", "build", "--out", built).startswith("Up to date")
    assert environment.run("python", sources / "examples" / EXAMPLE, TFRAW_BUILD=built) == expected


def test_a_packed_build_works_elsewhere_with_no_compiler(
    new_environment, distributions, sources, installed, built, expected, tmp_path
):
    packed = installed.run("tfraw", "wheel", "--out", tmp_path, TFRAW_BUILD=built).strip()
    environment = new_environment().install(distributions["wheel"], packed)
    bare = {"PATH": environment.bin, "CXX": "none", "TFRAW_CACHE": tmp_path / "no cache"}
    hidden = installed.folder.rename(installed.folder.with_name("hidden"))
    try:
        assert environment.run("python", sources / "examples" / EXAMPLE, **bare) == expected
        assert "tfraw_Tensor__dims_const" in environment.run("tfraw", "api", "Tensor.dims", **bare)

        flags = shlex.split(environment.run("tfraw", "info", "--cflags", "--libs", **bare))
        client = sources / "examples/embedding/client.c"
        subprocess.run(["cc", "-pthread", client, *flags, "-o", environment.bin / "client"], check=True)
        assert environment.run("client", **bare).startswith("square: 7 10 15 22\n")
    finally:
        hidden.rename(installed.folder)
    assert (environment.site / "tfraw_bindings-stubs/__init__.pyi").read_bytes() == (
        built / "stubs/tfraw_bindings/__init__.pyi"
    ).read_bytes()


def another_python():
    folders = [
        *os.get_exec_path(),
        *Path(sys.base_prefix).parent.glob("*/bin"),
        *Path.home().glob(".pyenv/versions/*/bin"),
    ]
    probe = "import os, sysconfig, venv, ensurepip; os.stat(sysconfig.get_path('include') + '/Python.h')"
    for minor in sorted(set(range(10, 15)) - {sys.version_info.minor}, key=lambda minor: minor != 12):
        for python in filter(None, (shutil.which(f"python3.{minor}", path=folder) for folder in folders)):
            if subprocess.run([python, "-c", probe], capture_output=True).returncode == 0:
                return python
    pytest.skip("no other version of Python is installed with its headers")


def test_a_build_works_under_another_python(distributions, built, tmp_path):
    """It installs cffi and the build tools from the package index, but no TensorFlow: the build knows where that is."""
    subprocess.run([another_python(), "-m", "venv", tmp_path], check=True)
    install = [tmp_path / "bin/pip", "install", "--quiet", "--no-compile"]
    subprocess.run([*install, "cffi"], check=True)
    subprocess.run([*install, "--no-deps", distributions["sdist"]], check=True)
    script = """if True:
        import sys, tfraw
        node, shape = tfraw.NodeDef(), tfraw.TensorShape([2, 3])
        nones = sys.getrefcount(None)
        for count in range(50_000):
            node.set_name(str(count)), node.clear_input(), tfraw.NodeDef().close()
        print(node.name(), shape.num_elements(), abs(sys.getrefcount(None) - nones) < 10_000)
    """
    for engine in ("accelerated", "cffi"):
        variables = {"TFRAW_BUILD": str(built), "TFRAW_ENGINE": engine}
        output = subprocess.check_output([tmp_path / "bin/python", "-c", script], env=variables, cwd=tmp_path)
        assert output == b"49999 6 True\n"
