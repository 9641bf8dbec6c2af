from pathlib import Path

import pytest

from support import run_script
from tfraw_codegen.pipeline import Options, build
from tfraw_codegen.progress import Progress
from tfraw_codegen.request import Request
from tfraw_codegen.rules import CPP_RULES
from tfraw_codegen.target import find_target


@pytest.fixture(scope="session")
def small_base(tmp_path_factory):
    """A build of one small header, with none of TensorFlow's. An add-on to it takes two or three seconds."""
    out = tmp_path_factory.mktemp("base") / "build"
    request = Request(headers=(Path(__file__).parent / "base.h",), base_rules=CPP_RULES)
    build(request, find_target(), Options(out=out), Progress(quiet=True))
    return out


@pytest.fixture(scope="session")
def small_env(small_base):
    return {"TFRAW_BUILD": str(small_base), "TFRAW_CACHE": str(small_base.parent / "cache")}


@pytest.fixture
def on_small_base(small_env, tmp_path):
    def run(source, **env):
        return run_script(source, env=small_env | env, cwd=tmp_path).splitlines()

    return run
