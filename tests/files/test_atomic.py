"""After a kill at any step, or a full disk, the old files or the new ones are whole."""

import os
import textwrap

import numpy as np
import pytest

import tfraw
from support import run, run_script
from tfraw.helpers import atomic


def read_as_tensorflow_does(prefix):
    tfraw.BundleReader(tfraw.Env.Default(), prefix).Lookup("a", tensor := tfraw.Tensor()).check()
    return tensor.numpy().tolist()


def test_a_checkpoint_is_whole_before_and_after_each_step(tmp_path, monkeypatch):
    def move_and_look(new, target):
        move(new, target)
        seen.append(read_as_tensorflow_does(prefix))

    prefix, seen, move = tmp_path / "c", [], atomic.move_over
    tfraw.write_checkpoint(prefix, {"a": [1]})
    monkeypatch.setattr(atomic, "move_over", move_and_look)
    tfraw.write_checkpoint(prefix, {"a": [2, 3]})
    assert seen == [[1], [2, 3], [2, 3], [2, 3]]


def test_only_what_replaces_something_waits_for_the_disk(tmp_path, monkeypatch):
    def write():
        tfraw.write_records(tmp_path / "r", [b"a"])
        tfraw.write_checkpoint(tmp_path / "c", {"a": 1})
        with atomic.replacing(tmp_path / "folder") as unfinished:
            os.makedirs(f"{unfinished}/inner")
            tfraw.write_records(f"{unfinished}/inner/r", [])

    def note(descriptor):
        assert "/.tfraw-" in os.readlink(f"/proc/self/fd/{descriptor}")  # It has replaced nothing yet.
        synced.add(os.fstat(descriptor).st_ino)

    synced = set()
    monkeypatch.setattr(os, "fsync", lambda descriptor: os.fstat(descriptor).st_ino in synced or note(descriptor))
    write()
    assert not synced
    write()
    assert synced >= {path.stat().st_ino for path in tmp_path.rglob("*")}


def test_what_a_kill_leaves_goes_with_the_next_write(tmp_path):
    script = """
        import os, sys, tfraw
        def items(item):
            yield item
            os._exit(9)
        if sys.argv[1] == "c":
            tfraw.write_checkpoint("c", items(("a", [0] * 999_999)))
        tfraw.write_records("r", items(bytes(999_999)))
    """
    tfraw.write_checkpoint(tmp_path / "c", {"a": [1]})
    tfraw.write_records(tmp_path / "r", [b"old"])
    for name in "cr":
        assert run("-c", textwrap.dedent(script), name, cwd=tmp_path, check=False).returncode == 9
        assert len(os.listdir(tmp_path)) == 4
    assert read_as_tensorflow_does(tmp_path / "c") == [1] and list(tfraw.read_records(tmp_path / "r")) == [b"old"]
    tfraw.write_records(tmp_path / "r", [])
    assert sorted(os.listdir(tmp_path)) == ["c.data-00000-of-00001", "c.index", "r"]


def test_a_full_disk_leaves_the_old_files(tmp_path):
    tfraw.write_checkpoint(tmp_path / "c", {"a": [1]})
    tfraw.write_records(tmp_path / "r", [b"old"])
    script = """
        import os, resource, numpy as np, pytest, tfraw
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        for size in (1100, 3_000_000):  # The first fails only when the file is closed.
            pytest.raises(tfraw.StatusError, tfraw.write_checkpoint, "c", {"a": np.ones(size, np.int8)})
            for compression in (None, "GZIP", "SNAPPY"):
                pytest.raises(tfraw.StatusError, tfraw.write_records, "r", [os.urandom(size)], compression)
        pytest.raises(tfraw.StatusError, tfraw.write_checkpoint, "c", {"a" * 2000: 1})
    """
    run_script(script, cwd=tmp_path, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert read_as_tensorflow_does(tmp_path / "c") == [1] and list(tfraw.read_records(tmp_path / "r")) == [b"old"]
    assert len(os.listdir(tmp_path)) == 3


def test_copying_a_checkpoint_holds_one_tensor(tmp_path):
    tfraw.write_checkpoint(tmp_path / "c", ((f"{n}", np.zeros(40 << 20, np.int8)) for n in range(4)))
    script = """
        import re, tfraw
        def peak():
            return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) >> 10
        tfraw.write_checkpoint("first", {"a": 1})
        tfraw.read_checkpoint("c")["0"]  # The peak now has one tensor in it.
        before = peak()
        tfraw.write_checkpoint("copy", tfraw.read_checkpoint("c"))
        print(peak() - before)
    """
    assert int(run_script(script, cwd=tmp_path)) < 20


def test_a_folder_replaces_a_folder_and_nothing_else(tmp_path):
    def fill(path, name, fails=False):
        with atomic.replacing(path) as unfinished:
            os.makedirs(os.path.join(unfinished, name))
            assert not fails

    fill(tmp_path / "folder", "old")
    with pytest.raises(AssertionError):
        fill(tmp_path / "folder", "half", fails=True)
    assert os.listdir(tmp_path / "folder") == ["old"]
    fill(tmp_path / "folder", "new")
    assert os.listdir(tmp_path / "folder") == ["new"] and os.listdir(tmp_path) == ["folder"]
    (tmp_path / "file").write_text("mine")
    with pytest.raises(NotADirectoryError):
        fill(tmp_path / "file", "new")
    assert (tmp_path / "file").read_text() == "mine"
