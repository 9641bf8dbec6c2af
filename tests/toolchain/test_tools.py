import io
import os
import pty

import pytest

from tfraw_codegen.errors import UserError
from tfraw_codegen.progress import Progress
from tfraw_codegen.toolchain import find_compiler


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"CXX": "", "PATH": ""}, "No C\\+\\+ compiler was found"),
        ({"CXX": "no-such-c++"}, "was not found"),
        ({"CXX": "true"}, "does not work as a C\\+\\+17 compiler"),
    ],
)
def test_a_missing_compiler_names_the_cure(monkeypatch, variables, message):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match=f"{message}.*Install g\\+\\+"):
        find_compiler()


def test_a_compiler_without_libcxx_names_the_cure(monkeypatch):
    monkeypatch.setenv("CXX", "g++ -nostdinc++")
    with pytest.raises(UserError, match=r"built with libc\+\+.*apt install clang"):
        find_compiler(["-std=c++20", "-stdlib=libc++"])


def test_the_compiler_knows_its_headers_and_its_options(any_compiler, monkeypatch):
    compiler = find_compiler()
    assert all(any((d / name).exists() for d in compiler.system_include_dirs) for name in ("vector", "stddef.h"))
    assert find_compiler().identity == compiler.identity
    monkeypatch.setenv("CXX", os.environ["CXX"] + " -DOTHER")
    assert find_compiler().identity != compiler.identity


def test_progress_is_plain_lines_in_a_log():
    log = io.StringIO()
    with Progress(log).step("Compiling", 2) as step:
        step.advance()
        step.advance()
    with pytest.raises(KeyError), Progress(log).step("Linking"):
        raise KeyError
    started, finished, failed = log.getvalue().splitlines()
    assert (started, failed) == ("Compiling...", "Linking...")
    assert finished.startswith("Compiling 2/2 (")


def test_progress_redraws_one_line_on_a_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, device = pty.openpty()
    with open(device, "w") as terminal, open(screen, "rb", buffering=0) as reader, Progress(terminal).step("Reading"):
        assert reader.read(12) == b"\r\x1b[KReading "
