"""The files that `make dist` has just made."""

import os
import subprocess
import venv
from pathlib import Path

import pytest


def test_one_install_gives_a_kernels_result_with_no_compiler(tmp_path):
    folder = Path(os.environ.get("TFRAW_TEST_DIST") or pytest.skip("TFRAW_TEST_DIST is not set: run `make dist`"))
    wheels = sorted(folder.glob("*.whl"))
    assert len(wheels) == 2 and all("manylinux" in wheel.name for wheel in wheels)
    assert len(list(folder.glob("*.tar.gz"))) == 1

    venv.create(tmp_path / "env", symlinks=True, with_pip=True)
    programs = tmp_path / "env/bin"
    variables = {
        k: v for k, v in os.environ.items() if not k.startswith(("TFRAW_", "PYTHON")) and k not in ("CC", "CXX")
    }
    options = {"env": variables | {"PATH": str(programs), "TFRAW_CACHE": str(tmp_path / "cache")}, "cwd": tmp_path}
    subprocess.run([programs / "pip", "install", "--quiet", "--no-compile", *wheels], check=True, **options)
    script = "import numpy, tfraw; print(numpy.asarray(tfraw.Kernel('Square')(numpy.float32([2, 3]))))"
    assert subprocess.check_output([programs / "python", "-c", script], text=True, **options) == "[4. 9.]\n"
