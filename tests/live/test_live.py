"""tfraw beside a running TensorFlow program. The cases could crash or hang, so they run in processes of their own."""

from pathlib import Path

import pytest

from support import POISONED_HEAP, run

HERE = Path(__file__).parent
WITH_TENSORFLOW = ("crossing", "functions", "kernels", "models", "values")


@pytest.mark.example
def test_with_tensorflow():
    """One process, as importing tensorflow takes longer than most cases. It is marked so that every release runs it."""
    files = [HERE / f"cases_of_{name}.py" for name in WITH_TENSORFLOW]
    run("-X", "faulthandler", "-m", "pytest", "-q", *files, env=dict.fromkeys(POISONED_HEAP, ""), timeout=600)


@pytest.mark.example
def test_without_tensorflow():
    run(
        "-X",
        "faulthandler",
        "-m",
        "pytest",
        "-q",
        HERE / "cases_without_tensorflow.py",
        HERE / "cases_of_native_code.py",
    )
