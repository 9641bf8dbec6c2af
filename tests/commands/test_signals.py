"""A signal ends a command, wherever in Python it arrives."""

import signal

import pytest

from support import run

SCRIPT = """
import signal, sys, time
from tfraw_codegen import cli
from tfraw_codegen.commands import clean

class Finalized:
    def __del__(self):
        signal.raise_signal(int(sys.argv[1]))

def work(_args):
    Finalized()
    time.sleep(20)
    return 0

clean.run = work
sys.exit(cli.main(["clean"]))
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_a_finalizer_is_not_lost(number):
    done = run("-c", SCRIPT, int(number), check=False)
    assert done.returncode == 128 + number and "Exception ignored" not in done.stderr
