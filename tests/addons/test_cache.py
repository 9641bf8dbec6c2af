"""The cache of add-ons, beside other threads and processes, and after damage."""

import os
import subprocess
import sys
from pathlib import Path

from support import run_tfraw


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

    (library,) = Path(folder, "lib").iterdir()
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
