import subprocess
from pathlib import Path

import pytest

from tfraw_codegen.pipeline import Options, build
from tfraw_codegen.progress import Progress
from tfraw_codegen.request import Request
from tfraw_codegen.rules import CPP_RULES
from tfraw_codegen.target import find_target
from tfraw_codegen.toolchain import find_compiler

FEATURES = Path(__file__).parent / "features"


@pytest.fixture(scope="session")
def bind(tmp_path_factory):
    """Makes bindings for some headers alone, with none of TensorFlow's, and gives their folder."""

    def bind(headers, libraries=(), rules=()):
        out = tmp_path_factory.mktemp("bindings") / "build"
        request = Request(headers=tuple(headers), libraries=tuple(libraries), rules=tuple(rules), base_rules=CPP_RULES)
        build(request, find_target(), Options(out=out), Progress(quiet=True))
        return out

    return bind


@pytest.fixture(scope="session")
def features_build(bind, tmp_path_factory):
    library = tmp_path_factory.mktemp("features") / "libfeatures.so"
    subprocess.run(
        [*find_compiler().command, "-std=c++17", "-shared", "-fPIC", *FEATURES.glob("*.cc"), "-o", library], check=True
    )
    return bind(sorted(FEATURES.glob("*.h")), [library], [FEATURES / "rules.toml"])
