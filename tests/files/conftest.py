"""The cases here could read freed memory, abort or hang. So they run in other processes."""

from isolation import pytest_collect_file, pytest_pycollect_makemodule  # noqa: F401


def pytest_itemcollected(item):
    if item.path.name.startswith("cases_of_whole"):
        item.add_marker("example")  # So that every release runs them.
