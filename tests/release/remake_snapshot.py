"""Builds the release from git and writes its facts to snapshot.txt.xz. TFRAW_BUILD may name such a build instead."""

import lzma
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import released
from tfraw_ffi.installation import find_installed

HERE = Path(__file__).absolute().parent

if str(find_installed()) != released.TENSORFLOW:
    sys.exit(f"The snapshot is of {released.TENSORFLOW}. Install that first.")
with tempfile.TemporaryDirectory() as name:
    folder = released.export(Path(name))
    variables = {"TFRAW_BUILD": str(folder / "build")} | dict(os.environ) | released.variables(folder)
    options = {"env": variables, "cwd": folder, "check": True}
    if "TFRAW_BUILD" not in os.environ:
        subprocess.run([sys.executable, "-m", "tfraw", "build", "--out", "build"], **options)
    facts = subprocess.run([sys.executable, HERE / "facts.py", "--minimal"], stdout=subprocess.PIPE, **options).stdout
(HERE / "snapshot.txt.xz").write_bytes(lzma.compress(facts, preset=9 | lzma.PRESET_EXTREME))
print(f"Wrote {len(facts.splitlines())} facts.")
