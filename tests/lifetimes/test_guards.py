"""Guards that depend on state. Without them these cases abort or hang, so they get a process of their own."""

import signal
from pathlib import Path

import pytest

from support import run

HERE = Path(__file__).parent


@pytest.mark.parametrize("cases", ["states", "the_c_api", "eager", "utilities", "library_checks"])
def test_cases(cases):
    assert " passed" in run("-m", "pytest", "-q", HERE / f"cases_of_{cases}.py", timeout=120).stdout


def test_a_check_under_tensorflows_own_python_still_aborts():
    script = "import tfraw; tfraw.Tensor(); import tensorflow as tf; tf.raw_ops.LSTMBlockCell(**dict.fromkeys(%r, 1.0))"
    ended = run("-c", script % ["x", "cs_prev", "h_prev", "w", "wci", "wcf", "wco", "b"], check=False)
    assert ended.returncode == -signal.SIGABRT
    assert "Check failed" in ended.stderr
