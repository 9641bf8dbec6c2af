"""The released tfraw, taken from git."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).parent.parent
COMMIT = "9d12785"
TENSORFLOW = "tensorflow-cpu 2.22.0"


def is_in_git():
    try:
        return subprocess.run(["git", "-C", ROOT, "cat-file", "-e", COMMIT], capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


def export(folder):
    archive = subprocess.run(["git", "-C", ROOT, "archive", COMMIT], capture_output=True, check=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


def variables(folder):
    """With these, this Python runs the exported packages, unless it is started in the checkout."""
    return {"PYTHONPATH": ":".join(str(folder / name) for name in (".", "codegen", "ffi", "shim"))}
