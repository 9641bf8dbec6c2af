import pytest

from tfraw_codegen.listings import read_listings


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a file called listing.txt."""

    def read(content):
        path = tmp_path / "listing.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_listings([path])

    return read
