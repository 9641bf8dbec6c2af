"""A case that runs in another process has a result of its own, whatever it does to that process."""

import re
import shutil

from support import ROOT, run

CASES = """
import atexit, os, pytest

def test_passes():
    assert os.environ["MALLOC_PERTURB_"]

@pytest.mark.parametrize("number", [1, 2])
def test_fails_once(number):
    assert number == 1

def test_skips():
    pytest.skip("not today")

def test_crashes():
    print("last words", flush=True)
    os.abort()

def test_goes_on():
    atexit.register(os.abort)
"""


def test_each_case_has_its_own_result(tmp_path):
    shutil.copy(ROOT / "tests/lifetimes/conftest.py", tmp_path)
    (tmp_path / "cases_of_everything.py").write_text(CASES)
    variables = {"PYTHONPATH": str(ROOT / "tests"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    printed = run("-m", "pytest", "-v", cwd=tmp_path, env=variables, check=False, poisoned=False).stdout
    assert re.findall(r"^\S+::test_(\S+) ([A-Z]+)", printed, re.MULTILINE) == [
        ("passes", "PASSED"),
        ("fails_once[1]", "PASSED"),
        ("fails_once[2]", "FAILED"),
        ("skips", "SKIPPED"),
        ("crashes", "FAILED"),
        ("goes_on", "PASSED"),
        ("goes_on", "ERROR"),
    ]
    assert "assert 2 == 1" in printed and "last words" in printed and "After its last case" in printed
