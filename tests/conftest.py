import subprocess
import sys

from tfraw_ffi.errors import BuildError
from tfraw_ffi.locate import find_build


def pytest_configure():
    """`make test` brings the build up to date first. A bare `pytest` only makes one if there is none."""
    try:
        find_build()
    except BuildError:
        subprocess.run([sys.executable, "-m", "tfraw", "build"], check=True)
