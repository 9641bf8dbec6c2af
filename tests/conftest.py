import signal
import subprocess
import sys

from tfraw_ffi.errors import BuildError
from tfraw_ffi.locate import find_build


def pytest_configure():
    """`make test` brings the build up to date first. A bare `pytest` only makes one if there is none."""
    # A background job ignores Ctrl-C, and so would the processes in which tests press it.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        find_build()
    except BuildError:
        subprocess.run([sys.executable, "-m", "tfraw", "build"], check=True)
