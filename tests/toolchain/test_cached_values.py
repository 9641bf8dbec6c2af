"""What was read or planned from headers is made again exactly when one of them has changed."""

import time

import pytest

from tfraw_codegen.cache import cached


@pytest.fixture
def header(tmp_path, monkeypatch):
    monkeypatch.setenv("TFRAW_CACHE", str(tmp_path / "cache"))
    (tmp_path / "a.h").write_text("one")
    return tmp_path / "a.h"


def test_a_value_lasts_until_its_header_changes(header):
    def value(made):
        return cached("key", lambda: made, lambda _: [str(header)])

    assert [value(1), value(2)] == [1, 1]
    header.write_text("two")
    assert value(3) == 3


def test_a_header_that_is_edited_while_it_is_read_is_read_again(header):
    def read_and_edit():
        text, began = header.read_text(), time.time_ns()
        while header.stat().st_mtime_ns <= began:  # A file's clock lags behind.
            header.write_text("two")
        return text

    assert cached("key", read_and_edit, lambda _: [str(header)]) == "one"
    assert cached("key", header.read_text, lambda _: [str(header)]) == "two"
