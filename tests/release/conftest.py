import pytest

import released
from tfraw_ffi.installation import find_installed


@pytest.fixture(scope="session")
def same_tensorflow():
    if str(find_installed()) != released.TENSORFLOW:
        pytest.skip(f"the release's promises are those for {released.TENSORFLOW}")


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """The folder with the release's files."""
    if not released.is_in_git():
        pytest.skip(f"git has no commit {released.COMMIT} here: clone the whole history")
    return released.export(tmp_path_factory.mktemp("release"))
