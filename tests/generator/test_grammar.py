"""Made-up classes give the same values through the bindings as in a C++ program. `make judge` tries more seeds."""

import os
import subprocess

import pytest

from generator.grammar import PREAMBLE, Program
from generator.walking import public_declarations, unaccounted
from support import run
from tfraw_codegen.toolchain import find_compiler

pytestmark = pytest.mark.builds

SEEDS = range(int(os.environ.get("TFRAW_TEST_SEEDS", "3")))
CPP_SHOW = """
#include <cstdio>
template <class T>
void show(const T& value) {
  if constexpr (std::is_enum_v<T>) show(static_cast<std::underlying_type_t<T>>(value));
  else if constexpr (std::is_class_v<T>) printf("%s\\n", value.c_str());
  else if constexpr (std::is_floating_point_v<T>) printf("%.2f\\n", value);
  else printf("%s\\n", std::to_string(+value).c_str());
}
"""
PYTHON_SHOW = """
import numpy as np
import tfraw
def show(value):
    print(value if isinstance(value, str) else f"{value:.2f}" if isinstance(value, float) else int(value))
"""


def statements(program, language):
    return [
        f"show({getattr(code, language)})" if is_shown else getattr(code, language) for code, is_shown in program.steps
    ]


def test_each_call_gives_what_it_does_in_cpp(bind, tmp_path):
    programs, header = [Program(seed) for seed in SEEDS], tmp_path / "grammar.h"
    header.write_text(PREAMBLE + "".join(program.header for program in programs))
    cpp, python = [f'#include "{header}"', CPP_SHOW], [PYTHON_SHOW]
    for program in programs:
        cpp += [f"namespace {program.namespace} {{ void run() {{", *(f"{s};" for s in statements(program, "cpp")), "}}"]
        python += [f"ns = tfraw.{program.namespace}", *statements(program, "python")]
    cpp += ["int main() {", *(f"{program.namespace}::run();" for program in programs), "}"]
    (tmp_path / "main.cc").write_text("\n".join(cpp))
    (tmp_path / "main.py").write_text("\n".join(python))
    subprocess.run([*find_compiler().command, "-std=c++17", "-w", "main.cc", "-o", "main"], check=True, cwd=tmp_path)
    build = bind([header])

    shown = [
        f"{program.namespace}: {code.python}" for program in programs for code, is_shown in program.steps if is_shown
    ]
    expected = subprocess.check_output([tmp_path / "main"], text=True).splitlines()
    actual = run(tmp_path / "main.py", env={"TFRAW_BUILD": str(build)}).stdout.splitlines()
    assert [row for row in zip(shown, expected, actual, strict=True) if row[1] != row[2]] == []
    assert unaccounted(public_declarations([header]), build) == []
    print(f"{len(shown)} values of {len(programs)} seeds agree.")
