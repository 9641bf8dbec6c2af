import gc

import pytest


@pytest.fixture(autouse=True)
def no_garbage_of_earlier_tests():
    """These tests compare counts of live objects, which a collection in mid-test would lower."""
    gc.collect()
