"""Saving, editing and looking inside models. The cases could crash or hang, so they run in other processes."""

from isolation import pytest_collect_file, pytest_pycollect_makemodule  # noqa: F401


def pytest_itemcollected(item):
    if not item.get_closest_marker("long"):
        item.add_marker("example")  # So that every release runs them.
