import subprocess
from pathlib import Path

import pytest

from tfraw_codegen.pipeline import Options, build
from tfraw_codegen.progress import Progress
from tfraw_codegen.request import Request
from tfraw_codegen.rules.load import CPP_RULES
from tfraw_codegen.target import find_target
from tfraw_codegen.toolchain import find_compiler

FEATURES = Path(__file__).parent / "features"


@pytest.fixture(scope="session")
def features_build(tmp_path_factory):
    """Bindings for the small headers alone, with none of TensorFlow's."""
    folder, compiler = tmp_path_factory.mktemp("features"), find_compiler()
    library = folder / "libfeatures.so"
    subprocess.run(
        [*compiler.command, "-std=c++17", "-shared", "-fPIC", *FEATURES.glob("*.cc"), "-o", library], check=True
    )
    request = Request(
        headers=tuple(sorted(FEATURES.glob("*.h"))),
        libraries=(library,),
        rules=(FEATURES / "rules.toml",),
        base_rules=CPP_RULES,
    )
    build(request, find_target(), compiler, request.key(), Options(out=folder / "build"), Progress(quiet=True))
    return folder / "build"
