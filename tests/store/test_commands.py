import os
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tfraw_codegen import commands
from tfraw_codegen.cli import main
from tfraw_ffi.version import __version__


def link_program(folder, flags):
    (folder / "main.c").write_text('#include "tfraw.h"\nint main(void) { return tfraw_answer(); }\n')
    subprocess.run(["gcc", "main.c", *shlex.split(flags), "-o", "program"], cwd=folder, check=True)
    return lambda: subprocess.run([folder / "program"], env={}).returncode


def test_version_and_help(capsys):
    assert subprocess.check_output([sys.executable, "-m", "tfraw", "--version"], text=True) == f"tfraw {__version__}\n"
    assert main([]) == 2
    help_text = capsys.readouterr().err
    modules = {module.name for module in pkgutil.iter_modules(commands.__path__)} - {"parser"}
    assert set(re.findall(r"^    (\w+) ", help_text, re.MULTILINE)) == modules


@pytest.mark.builds
def test_info_says_what_is_wrong(env):
    process = env.start("from tfraw_codegen.cli import main; raise SystemExit(main(['info']))", CXX="no-such-c++")
    output, errors = process.communicate()
    assert (process.returncode, errors) == (1, "")
    assert all(text in output for text in ("tensorflow-cpu 9.1.0", "no-such-c++, was not found", "Run `tfraw build`"))
    assert env.tfraw("info", "--path", status=1).startswith("tfraw: error: tfraw has no build")
    env.build()
    assert f"Build:      {env.tfraw('info', '--path')} (for tensorflow-cpu 9.1.0, from cache)" in env.tfraw("info")


@pytest.mark.parametrize("source", ["info", "pkg-config"])
@pytest.mark.builds
def test_a_c_program_runs_unaided_even_after_a_rebuild(env, source):
    env.build(answer="release() + 10")
    if source == "info":
        flags = env.tfraw("info", "--cflags", "--libs")
    elif shutil.which("pkg-config"):
        variables = {**os.environ, "PKG_CONFIG_PATH": env.tfraw("info", "--path") + "/lib/pkgconfig"}
        flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "tfraw"], env=variables, text=True)
    else:
        pytest.skip("pkg-config is not installed")
    run = link_program(env.folder, flags)
    assert run() == 11
    env.build(answer="release() + 20")
    assert run() == 21


@pytest.mark.builds
def test_clean_keeps_the_current_build_and_files_that_are_not_ours(env):
    env.build("old")
    env.install(2)
    env.build("new")
    (env.cache / "objects/mine.txt").touch()
    env.tfraw("clean")
    assert [home.name[:5] for home in env.cache.glob("builds/*")] == ["9.2.0"]
    assert env.use() == "2 new"
    env.tfraw("clean", "--all")
    assert [path.name for path in env.cache.glob("*/*")] == ["mine.txt"]
    assert not os.path.lexists(env.site / "tfraw_bindings-stubs")


@pytest.mark.builds
def test_a_wheel_works_elsewhere_with_no_compiler(env, other_env, user_library):
    env.build(libraries=[user_library], answer="own() + release()")
    wheel = shutil.move(env.tfraw("wheel"), other_env.folder)
    assert "-py3-none-linux_" in wheel
    shutil.rmtree(env.folder)
    user_library.unlink()
    install = [other_env.python, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps", wheel]
    subprocess.run(install, check=True)
    assert other_env.use(PATH="") == "71 first"
    assert (other_env.site / "tfraw_bindings-stubs/__init__.pyi").read_text() == "def answer() -> int: ..."
    metadata = next(other_env.site.glob("tfraw_build-*/METADATA")).read_text()
    assert "Requires-Dist: tensorflow-cpu==9.1.0\n" in metadata
    assert link_program(other_env.folder, other_env.tfraw("info", "--cflags", "--libs"))() == 71
    other_env.install(2)
    assert "9.1.0, but tensorflow-cpu 9.2.0 is installed" in other_env.use(status=1)
