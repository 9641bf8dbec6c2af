"""Guards that depend on state. Without them these cases abort or hang, so they get a process of their own."""

from pathlib import Path

import pytest

from support import run

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    "cases", ["cases_of_states.py", "cases_of_the_c_api.py", "cases_of_eager.py", "cases_of_utilities.py"]
)
def test_cases(cases):
    assert " passed" in run("-m", "pytest", "-q", HERE / cases, timeout=120).stdout
