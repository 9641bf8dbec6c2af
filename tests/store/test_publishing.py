import os
import shutil
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.builds

UP_TO_DATE = """
from pathlib import Path
from tfraw_codegen.store import up_to_date
from tfraw_codegen.target import find_target
print(up_to_date(find_target(None), Path("out"), {!r}))
"""
# Fills a build with plain files, and dies before the Nth call that changes the file system.
KILLED_AT = """
import os, signal, sys
from pathlib import Path
from tfraw_codegen.store import staged_build
from tfraw_codegen.target import find_target

def hook(event, arguments, changes=[]):
    if event in ("os.mkdir", "os.symlink", "os.rename", "os.remove", "os.rmdir"):
        changes.append(event)
        if len(changes) == step:
            os.kill(os.getpid(), signal.SIGKILL)

def publish(text):
    with staged_build(target, Path("out"), text) as stage:
        for name in "ab":
            (stage / name).write_text(text)

target = find_target(None)
for step in range(1, 200):
    publish("old")
    assert len(os.listdir("out/.generations")) == 1
    if not os.fork():
        sys.addaudithook(hook)
        publish("new")
        os._exit(0)
    status = os.wait()[1]
    from tfraw_codegen.store import up_to_date
    text = Path("out/a").read_text()
    assert up_to_date(target, Path("out"), text), step
    print(text)
    if status == 0:
        break
"""


def generations(home):
    return len(os.listdir(home / ".generations"))


@pytest.mark.parametrize("out", [None, "out"])
def test_a_running_process_keeps_its_build(env, out):
    variables = {"TFRAW_BUILD": out} if out else {}
    env.build("first", out)
    user = env.start_user(**variables)
    env.build("second", out)
    env.tfraw("clean", "--all")
    assert user.communicate("\n")[0] == "1 first\n"
    env.build("third", out)
    assert env.use(**variables) == "1 third"
    assert generations(env.folder / out if out else next(env.cache.glob("builds/*"))) == 1


def test_builds_at_once_all_succeed(env):
    builds = [env.start(env.build_script(label, "out")) for label in "abc"]
    assert [(build.communicate()[1], build.returncode) for build in builds] == [("", 0)] * 3
    assert env.use(TFRAW_BUILD="out") in ("1 a", "1 b", "1 c")


def test_a_kill_at_any_step_leaves_a_whole_build(env):
    outcomes = env.run(KILLED_AT).split()
    assert outcomes == sorted(outcomes, reverse=True)
    assert outcomes.count("old") > 3
    assert outcomes.count("new") > 3


def test_a_failed_write_keeps_the_last_build(env):
    env.build("first")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))\n"
    assert "Free some space" in env.run(limit + env.build_script("second", answer="5"), status=1)
    assert env.use() == "1 first"
    assert generations(next(env.cache.glob("builds/*"))) == 1


def test_a_failed_first_build_leaves_nothing(env):
    env.build(out="out", answer="no_such_name", status=1)
    assert not (env.folder / "out").exists()


@pytest.mark.parametrize("name", ["out", "out/notes.txt", "out/build.json"])
def test_out_spares_what_is_not_a_build(env, name):
    (env.folder / name).parent.mkdir(exist_ok=True)
    (env.folder / name).write_text("{}")
    assert "is not a tfraw build" in env.build(out="out", status=1)
    assert (env.folder / name).read_text() == "{}"


@pytest.mark.parametrize("keep_links", [True, False])
def test_a_copied_build_works_and_can_be_rebuilt(env, keep_links):
    env.build(out="original")
    shutil.copytree(env.folder / "original", env.folder / "out", symlinks=keep_links)
    shutil.rmtree(env.folder / "original")
    (env.folder / "out/notes.txt").write_text("mine")
    assert env.use(TFRAW_BUILD="out") == "1 first"
    env.build("second", out="out")
    assert env.use(TFRAW_BUILD="out") == "1 second"
    assert (env.folder / "out/notes.txt").read_text() == "mine"


def test_up_to_date_notices_each_kind_of_change(env):
    header = env.folder / "own.h"
    header.write_text("int a;")
    assert env.run(UP_TO_DATE.format("key")) == "None"
    env.build("key", out="out", dependencies=[header])
    assert env.use(TFRAW_BUILD="out") == "1 key"
    assert env.run(UP_TO_DATE.format("other key")) == "None"
    for path in (header, env.folder / "out/table/lazy.py"):
        original = path.read_text()
        path.write_text(original.upper())
        assert env.run(UP_TO_DATE.format("key")) == "None"
        path.write_text(original)
        assert env.run(UP_TO_DATE.format("key")) == str(env.folder / "out")
    env.install(2)
    assert env.run(UP_TO_DATE.format("key")) == "None"


def test_the_cache_is_private(env):
    env.build()
    assert env.cache.stat().st_mode & 0o777 == 0o700


def test_mypy_finds_the_stubs(env):
    env.build()
    command = [sys.executable, "-m", "mypy", "--python-executable", env.python, "--cache-dir", os.devnull, "-c"]
    program = "from tfraw_bindings import answer\ntext: str = answer()"
    checked = subprocess.run([*command, program], cwd=env.folder, capture_output=True, text=True)
    assert 'expression has type "int", variable has type "str"' in checked.stdout


def test_termination_stops_the_compiler_without_a_traceback(env):
    ready = env.folder / "ready"
    os.mkfifo(ready)
    compiler = env.folder / "slow-c++"
    compiler.write_text(f'#!/bin/sh\ncase "$*" in *main.cc*) exec sleep 600 > "{ready}";; esac\nexec g++ "$@"\n')
    compiler.chmod(0o755)
    command = f"""
from tfraw_codegen import cli
from tfraw_codegen.commands import clean
clean.run = lambda args: exec({env.build_script(out="out")!r}, {{}})
raise SystemExit(cli.main(["clean"]))"""
    build = env.start(command, CXX=str(compiler))
    with open(ready) as compiler_output:
        build.terminate()
        assert compiler_output.read() == ""  # Ends only when the compiler has.
    assert (build.communicate()[1], build.returncode) == ("", 128 + signal.SIGTERM)
    assert not (env.folder / "out").exists()
