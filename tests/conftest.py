import subprocess
import sys

import pytest

from tfraw_ffi.errors import BuildError
from tfraw_ffi.locate import find_build


def pytest_configure():
    """`make test` brings the build up to date first. A bare `pytest` only makes one if there is none."""
    try:
        find_build()
    except BuildError:
        subprocess.run([sys.executable, "-m", "tfraw", "build"], check=True)


def pytest_collection_modifyitems(items):
    """Marks the tests that run an example on the default build, which `make matrix` runs on each release."""
    for item in items:
        code = getattr(item, "function", None) and item.function.__code__
        runs_example = code and ("run_example" in code.co_names or "example" in item.fixturenames)
        if runs_example and not item.name.endswith("[listing]") and item.path.parent.name != "shipping":
            item.add_marker(pytest.mark.example)
