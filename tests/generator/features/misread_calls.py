import json
import os
from pathlib import Path

import pytest

from tfraw import misread


def test_what_the_compiler_does_not_confirm_is_reported():
    report = json.loads(Path(os.environ["TFRAW_BUILD"], "report.json").read_bytes())
    found = {each["python"]: each["kind"] for each in report["omissions"] if each["python"].startswith("misread.")}
    names = ("misread.Mode.kDiffers", "misread.Grown.sizeof", "misread.narrowed")
    assert found == dict.fromkeys(names, "does not compile")


def test_and_python_never_sees_it():
    assert (list(misread.Mode), misread.agreed(misread.kSame), misread.Grown.sizeof()) == ([1], 1, 8)
    with pytest.raises(AttributeError, match="is not bound"):
        misread.narrowed(1)
