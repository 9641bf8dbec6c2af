"""The clients in examples/embedding, none of which imports tfraw."""

import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from support import EXAMPLES

CLIENTS = EXAMPLES / "embedding"
STRICT_C = ("cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-pthread")
INDEX_ERROR = "error: index 5 is out of range for size 2"


def square(first):
    x = np.array([[first, 2], [3, 4]])
    return "square: " + " ".join(map(str, (x @ x).flat))


def check_output(output):
    numbers, status, error = output.splitlines()
    assert numbers == square(1)
    assert status.startswith("status 3: Tensor nowhere:0") and "not found in the Graph" in status
    assert error == INDEX_ERROR


@pytest.mark.parametrize("source_of_flags", ["tfraw info", "pkg-config"])
def test_c(tool, build, flags, tmp_path, source_of_flags):
    if source_of_flags == "pkg-config":
        found = tool("pkg-config", "--cflags", "--libs", "tfraw", env={"PKG_CONFIG_PATH": f"{build}/lib/pkgconfig"})
        flags = shlex.split(found.stdout)
    tool(*STRICT_C, CLIENTS / "client.c", *flags, "-o", tmp_path / "client")
    lines = tool(tmp_path / "client").stdout.splitlines()
    assert lines[:4] == [square(first) for first in (1, 2, 3, 4)]
    assert lines[4].startswith("status 3: ") and "[2,3]" in lines[4]
    assert lines[-1] == INDEX_ERROR


def test_a_kernel_in_one_call(tool, flags, tmp_path):
    tool(*STRICT_C, CLIENTS / "kernel.c", *flags, "-o", tmp_path / "kernel")
    assert tool(tmp_path / "kernel").stdout.split() == [str(n) for n in np.concatenate([[1, 2], [3, 4, 5]])]


@pytest.fixture
def run_sanitized(tool, flags, tmp_path):
    def run(source):
        tool(*STRICT_C, "-fsanitize=address", "-xc", "-", *flags, "-o", tmp_path / "sanitized", input=source)
        return tool(tmp_path / "sanitized", check=False, env={"ASAN_OPTIONS": "detect_leaks=1"})

    probe = tool("cc", "-fsanitize=address", "-xc", "-", "-o", tmp_path / "probe", input="int main(){}", check=False)
    if probe.returncode or tool(tmp_path / "probe", check=False).returncode:
        pytest.skip("LeakSanitizer does not work here")
    return run


def test_c_leaks_nothing(run_sanitized):
    source = (CLIENTS / "client.c").read_text()
    clean = run_sanitized(source)
    assert clean.returncode == 0, clean.stderr[-4000:]
    leaky = run_sanitized(source.replace("tfraw_StringVector__delete(targets);", ""))
    assert leaky.returncode != 0 and "tfraw_StringVector__new" in leaky.stderr


def test_errors_strings_containers_and_callbacks_follow_their_conventions(run_sanitized):
    done = run_sanitized(Path(__file__).with_name("conventions.c").read_text())
    assert (done.returncode, done.stdout) == (0, "done\n"), done.stderr[-4000:]


def test_errors_follow_their_conventions_when_the_heap_reuses_addresses(tool, flags, tmp_path):
    tool(*STRICT_C, Path(__file__).with_name("conventions.c"), *flags, "-o", tmp_path / "conventions")
    assert tool(tmp_path / "conventions", env={"GLIBC_TUNABLES": ""}).stdout == "done\n"


def test_a_failed_callback_is_reported(run_sanitized):
    done = run_sanitized(Path(__file__).with_name("failed_callbacks.c").read_text())
    assert (done.returncode, done.stdout) == (0, "done\n"), done.stderr[-4000:]
    assert done.stderr.count("tfraw: a callback failed, and no call can report it: too late\n") == 1


def test_c_arrays(run_sanitized):
    done = run_sanitized(Path(__file__).with_name("c_arrays.c").read_text())
    assert (done.returncode, done.stdout) == (0, "done\n"), done.stderr[-4000:]


def test_rust(tool, flags, tmp_path):
    links = [f"-Clink-arg={flag}" for flag in flags if not flag.startswith("-I")]
    tool("rustc", "--edition=2021", "-Dwarnings", CLIENTS / "client.rs", *links, "-o", tmp_path / "client")
    check_output(tool(tmp_path / "client").stdout)


def test_luajit(tool, build):
    check_output(tool("luajit", CLIENTS / "client.lua", build).stdout)


def test_ctypes_needs_only_the_manifest_and_the_library(tool, build, tmp_path):
    (tmp_path / "lib").mkdir()
    for name in ("tfraw.json", "lib/libtfraw.so"):
        (tmp_path / name).symlink_to(build / name)
    check_output(tool(sys.executable, "-S", "-B", CLIENTS / "client.py", tmp_path).stdout)  # -S: no site-packages.
