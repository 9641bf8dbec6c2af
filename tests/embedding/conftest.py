import json
import os
import shlex
import shutil
import subprocess

import pytest

from support import POISONED_HEAP, run_tfraw
from tfraw_ffi.locate import find_build


@pytest.fixture(scope="session")
def build():
    return find_build().path


@pytest.fixture(scope="module")
def manifest(build):
    return json.loads((build / "tfraw.json").read_bytes())


@pytest.fixture(scope="session")
def flags():
    return shlex.split(run_tfraw("info", "--cflags", "--libs", check=True).stdout)


@pytest.fixture
def tool():
    """Runs a program with no library path, and skips the test if the program is not installed."""

    def run(program, *arguments, check=True, env=None, **options):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
        variables = os.environ | POISONED_HEAP | {"TF_CPP_MIN_LOG_LEVEL": "2"} | (env or {})
        variables.pop("LD_LIBRARY_PATH", None)
        done = subprocess.run(
            [program, *arguments], capture_output=True, text=True, env=variables, timeout=300, **options
        )
        assert not check or done.returncode == 0, f"exit {done.returncode}\n{done.stdout}\n{done.stderr[-4000:]}"
        return done

    return run
