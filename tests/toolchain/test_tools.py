import io
import os
import pty
import termios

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


def test_a_log_gets_plain_lines_that_say_how_much_is_left(monkeypatch):
    log, now = io.StringIO(), [0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    with Progress(log).step("Compiling", 8) as step:
        for now[0], amount in ((1, 1), (20, 1), (80, 6)):
            step.advance(amount)
    with pytest.raises(KeyError), Progress(log).step("Linking"):
        raise KeyError
    assert log.getvalue().splitlines() == [
        "Compiling...",
        "Compiling: 25% (00:20 so far, about 01:00 left)",
        "Compiling (80.0 s): done",
        "Linking...",
    ]


def test_progress_redraws_one_line_on_a_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (24, 80))
    with open(device, "w") as terminal, open(screen, "rb", buffering=0) as reader, Progress(terminal).step("Reading"):
        assert reader.read(10) == b"\rReading ("
