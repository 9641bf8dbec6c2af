import runpy
import sys

import pytest

from support import EXAMPLES


@pytest.fixture
def example(capsys, monkeypatch):
    """Runs a script of examples/ in this process, and gives its lines."""

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        capsys.readouterr()
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    return run
