"""The cache of add-ons, beside other threads and processes, and after damage."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support import run_script, run_tfraw

pytestmark = pytest.mark.builds


def program(number):
    return f"""
import sys, threading, tfraw
folders = set()
work = lambda: folders.add(tfraw.cpp("inline int answer() {{ return {number}; }}"))
threads = [threading.Thread(target=work) for _ in range(3)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
print(tfraw.answer(), *folders, {{"clang", "jinja2"}}.isdisjoint(sys.modules))
"""


def start(number, env):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-c", program(number)]
    return subprocess.Popen(command, env=os.environ | env, text=True, start_new_session=True, **pipes)


def test_one_copy_is_made_and_then_needs_no_compiler(small_env):
    outputs = [process.communicate() for process in [start(1, small_env) for _ in range(3)]]
    assert len({out for out, _ in outputs}) == 1
    assert sum(err.count("Linking...") for _, err in outputs) == 1
    answer, folder, is_light = outputs[0][0].split()
    assert (answer, is_light) == ("1", "True") and len(os.listdir(Path(folder, ".generations"))) == 1
    out, progress = start(1, small_env | {"CXX": "no-such-compiler"}).communicate()
    assert out == outputs[0][0] and "tfraw" not in progress

    (library,) = Path(folder, "lib").glob("*.so")
    library.write_bytes(library.read_bytes()[:100])
    assert start(1, small_env).communicate()[0] == outputs[0][0]


def test_a_kill_leaves_the_cache_sound(small_env):
    with start(2, small_env) as process:
        assert any("Compiling" in line for line in process.stderr)
        os.killpg(process.pid, 9)
    answer, folder, _ = start(2, small_env).communicate()[0].split()
    assert answer == "2" and len(os.listdir(Path(folder, ".generations"))) == 1


def test_clean_removes_those_that_no_process_uses(small_env, tmp_path):
    env = small_env | {"TFRAW_CACHE": str(tmp_path)}
    command = [sys.executable, "-c", program(3) + "sys.stdout.flush(); input()"]
    with subprocess.Popen(command, env=os.environ | env, text=True, stdin=-1, stdout=-1) as user:
        folder = Path(user.stdout.readline().split()[1])
        assert f"Kept {folder}" in run_tfraw("clean", env=env, check=True).stdout
        user.communicate("\n")
    assert f"Removed {folder}" in run_tfraw("clean", env=env, check=True).stdout and not folder.exists()


def test_a_base_from_a_wheel_takes_add_ons_with_an_empty_cache(small_env, tmp_path):
    wheel = run_tfraw("wheel", "--out", tmp_path, env=small_env, check=True).stdout.strip()
    zipfile.ZipFile(wheel).extractall(site := tmp_path / "site")
    env = {"PYTHONPATH": str(site), "TFRAW_BUILD": "", "TFRAW_CACHE": str(tmp_path / "cache")}
    header = Path(__file__).with_name("base.h")  # A wheel carries none of the user's headers.
    text = f'#include "{header}"\ninline int twice(const base::Point& point) {{ return 2 * point.x; }}'
    script = f"import tfraw; tfraw.cpp({text!r}); print(tfraw.twice(tfraw.base.Point(4)))"
    assert run_script(script, env=env).strip() == "8"


def test_a_damaged_record_of_the_layer_below_is_named(small_base, small_env, tmp_path):
    shutil.copytree(small_base, tmp_path / "copy", symlinks=True)
    (tmp_path / "copy/table/layer.pickle").write_bytes(b"damaged")
    _, errors = start(4, small_env | {"TFRAW_BUILD": str(tmp_path / "copy")}).communicate()
    assert "is damaged" in errors and "tfraw rebuild" in errors
