"""One small header for each C++ feature, with its expected C declarations and a file of real calls."""

import os
from pathlib import Path

import pytest

from generator.walking import public_declarations, unaccounted
from support import run, skip_where_libcxx_differs

pytestmark = pytest.mark.builds

FEATURES = Path(__file__).parent / "features"
each_feature = pytest.mark.parametrize("feature", sorted(path.stem for path in FEATURES.glob("*.h")))


@each_feature
def test_declarations(feature, features_build):
    """TFRAW_REFRESH=1 rewrites the expected files."""
    skip_where_libcxx_differs(feature)
    area = "values_" if feature == "values" else feature  # tfraw has a values.h of its own.
    expected, actual = FEATURES / f"{feature}.expected", (features_build / "cdef" / f"{area}.cdef").read_text()
    if os.environ.get("TFRAW_REFRESH"):
        expected.write_text(actual)
    assert actual == expected.read_text()


@each_feature
def test_calls(feature, features_build):
    """A process has one build, so these run in one of their own."""
    calls = FEATURES / f"{feature}_calls.py"
    environment = {"TFRAW_BUILD": str(features_build), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    finished = run(
        "-m", "pytest", "-q", "-Werror", "--noconftest", "-pno:cacheprovider", "--tb=short", calls, env=environment
    )
    assert " passed" in finished.stdout


def test_every_public_declaration_is_bound_or_reported(features_build):
    declarations = public_declarations(sorted(FEATURES.glob("*.h")))
    assert len(declarations) > 400
    assert unaccounted(declarations, features_build) == ["macros.h: MACRO_GONE"]  # Its header undefines it.
