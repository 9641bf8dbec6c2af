import signal
import subprocess
import sys
from pathlib import Path

from tfraw_ffi.errors import BuildError
from tfraw_ffi.locate import find_build

NEED_NO_BUILD = [Path(__file__).parent / name for name in ("listings", "lowering")]


def pytest_configure(config):
    """`make test` brings the build up to date first. A bare `pytest` only makes one that is needed and missing."""
    # A background job ignores Ctrl-C, and so would the processes in which tests press it.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    asked = [Path(argument.partition("::")[0]).absolute() for argument in config.args]
    if all(any(map(path.is_relative_to, NEED_NO_BUILD)) for path in asked):
        return
    try:
        find_build()
    except BuildError:
        subprocess.run([sys.executable, "-m", "tfraw", "build"], check=True)
