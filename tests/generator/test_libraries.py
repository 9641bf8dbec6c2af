"""Two libraries that Debian ships, bound from their own headers. `make judge` runs this."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from generator.walking import public_declarations, unaccounted
from support import run
from tfraw_codegen.toolchain import find_compiler

pytestmark = pytest.mark.builds

TASKS = Path(__file__).parent / "libraries"
LEVELDB = "cache comparator db env filter_policy iterator options slice status table table_builder write_batch"
HEADERS = {
    "tinyxml2": [Path("/usr/include/tinyxml2.h")],
    "leveldb": [Path(f"/usr/include/leveldb/{name}.h") for name in LEVELDB.split()],
}


@pytest.mark.skipif(not os.environ.get("TFRAW_TEST_LIBRARIES"), reason="`make judge` binds Debian's libraries")
@pytest.mark.parametrize(
    ("name", "printed"),
    [("tinyxml2", "Ulm 120 False; Aue 80 False; Größe & Co 1099511627776 True;"), ("leveldb", "99 key002")],
)
def test_a_real_task(name, printed, bind, tmp_path):
    assert HEADERS[name][0].is_file(), f"install lib{name}-dev"
    library = subprocess.check_output([*find_compiler().command, f"-print-file-name=lib{name}.so"], text=True).strip()
    build = bind(HEADERS[name], [Path(library).resolve()], TASKS.glob(f"{name}.toml"))
    assert run(TASKS / f"{name}_task.py", tmp_path / name, env={"TFRAW_BUILD": str(build)}).stdout.strip() == printed
    assert unaccounted(public_declarations(HEADERS[name]), build) == []
    coverage = json.loads((build / "report.json").read_bytes())["coverage"]
    print(name, coverage)
    assert coverage["percent"] > 90
