from pathlib import Path

import pytest

from tfraw import file_names

BINARY = "a\0b"


@pytest.mark.parametrize(
    "call",
    [
        lambda name: file_names.save(name, BINARY),
        lambda name: file_names.search(["first", name], BINARY),
        lambda name: file_names.touch(name, BINARY),
        lambda name: file_names.MoveFile(name, "to", BINARY),
        lambda name: file_names.MoveFile("from", name, BINARY),
        lambda name: file_names.WriteFile(name, BINARY),
        lambda name: file_names.LoadFile(name, BINARY),
        lambda name: file_names.by_rule(name, BINARY),
        lambda name: file_names.Job().set_log_path(name) or file_names.Job().AppendToFile(BINARY),
        lambda name: len(file_names.Job().cache_dir(name).payload(BINARY).payload()),
    ],
)
def test_only_file_names_refuse_a_nul(call):
    assert call(Path("a/b")) == len(BINARY)
    with pytest.raises(ValueError, match="NUL"):
        call(BINARY)
