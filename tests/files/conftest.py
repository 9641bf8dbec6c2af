"""The cases here could read freed memory, abort or hang. So they run in other processes."""

from isolation import pytest_collect_file, pytest_pycollect_makemodule  # noqa: F401
