"""A writer is finished when it is closed, or says that it could not be."""

import gc
import gzip
import os
import zlib
from pathlib import Path

import pytest

import tfraw
from support import run, run_script

ENV = tfraw.Env.Default
FULL_DISK = "/dev/full"


def opened(path):
    ENV().NewWritableFile(path, file := tfraw.WritableFile.null()).check()
    return file


def record_writer(file, compression=""):
    return tfraw.io.RecordWriter(file, tfraw.io.RecordWriterOptions.CreateRecordWriterOptions(compression))


def records_in(path, compression=""):
    ENV().NewRandomAccessFile(path, file := tfraw.RandomAccessFile.null()).check()
    options = tfraw.io.RecordReaderOptions.CreateRecordReaderOptions(compression)
    reader, record, found = tfraw.io.SequentialRecordReader(file, options), bytearray(), []
    while reader.ReadRecord(record).ok():
        found.append(bytes(record))
    return found


def zlib_buffer(file):
    buffer = tfraw.io.ZlibOutputBuffer(file, 64, 64, tfraw.io.ZlibCompressionOptions())
    buffer.Init().check()
    return buffer


def saved(prefix):
    tfraw.BundleReader(ENV(), prefix).Lookup("x", tensor := tfraw.Tensor()).check()
    return tensor.item()


def leave_with(writer):
    with writer:
        pass


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB", "SNAPPY"])
@pytest.mark.parametrize("end", [leave_with, lambda writer: writer.close(), lambda writer: writer.deallocate()])
def test_records_reach_a_file_that_stays_open(tmp_path, compression, end):
    writer = record_writer(file := opened(tmp_path / "records"), compression)
    writer.WriteRecord(b"one").check()
    end(writer)
    assert records_in(tmp_path / "records", compression) == [b"one"]
    file.Flush().check()


@pytest.mark.parametrize("end", [leave_with, lambda writer: writer.close()])
def test_a_full_disk_raises(end):
    writers = [record_writer(opened(FULL_DISK), compression) for compression in ("", "GZIP")]
    writers += [opened(FULL_DISK), zlib_buffer(opened(FULL_DISK))]
    for writer in writers:
        (writer.WriteRecord if hasattr(writer, "WriteRecord") else writer.Append)(b"data").check()
        with pytest.raises(tfraw.StatusError, match="No space left"):
            end(writer)
        assert writer.isNull()
    tfraw.TF_NewWritableFile(FULL_DISK, handle := tfraw.TF_WritableFileHandle.null(), status := tfraw.TF_NewStatus())
    tfraw.TF_AppendWritableFile(handle, b"data", 4, status)
    with pytest.raises(tfraw.StatusError, match="No space left"):
        end(handle)


def test_closing_a_file_finishes_what_writes_to_it(tmp_path):
    with opened(tmp_path / "records") as file:
        writer = record_writer(zlib_buffer(file), "GZIP")
        writer.WriteRecord(b"payload").check()
    assert gzip.decompress(zlib.decompress((tmp_path / "records").read_bytes()))[12:-4] == b"payload"
    assert not writer.WriteRecord(b"late").ok()


def test_close_gives_the_descriptor_back(tmp_path):
    def is_open():
        return any(link.resolve() == tmp_path / "file" for link in Path("/proc/self/fd").iterdir())

    writer = record_writer(file := opened(tmp_path / "file"))
    assert is_open()
    file.Close().check()
    assert not is_open()
    assert "is closed" in file.Append(b"x").message() and "is closed" in writer.WriteRecord(b"x").message()
    file.Close().check()


def test_an_exception_keeps_the_records_so_far(tmp_path):
    with pytest.raises(ZeroDivisionError), record_writer(opened(tmp_path / "records"), "GZIP") as writer:
        writer.WriteRecord(b"first").check()
        writer.WriteRecord(bytes(1 // 0)).check()
    assert records_in(tmp_path / "records", "GZIP") == [b"first"]


def test_a_checkpoint_is_replaced_only_by_a_block_that_ends_well(tmp_path):
    with tfraw.BundleWriter(ENV(), tmp_path / "model") as writer:
        writer.Add("x", tfraw.Tensor(1)).check()
    files = sorted(os.listdir(tmp_path))
    with pytest.raises(ZeroDivisionError), tfraw.BundleWriter(ENV(), tmp_path / "model") as writer:
        writer.Add("x", tfraw.Tensor(2)).check()
        writer.Add("y", tfraw.Tensor(1 // 0)).check()
    assert (saved(tmp_path / "model"), sorted(os.listdir(tmp_path))) == (1, files)
    with tfraw.BundleWriter(ENV(), tmp_path / "model") as writer:
        writer.Add("x", tfraw.Tensor(3)).check()
        writer.Finish().check()
    assert saved(tmp_path / "model") == 3


def test_a_checkpoint_that_has_failed_raises(tmp_path):
    with pytest.raises(tfraw.StatusError, match="duplicate"), tfraw.BundleWriter(ENV(), tmp_path / "model") as writer:
        for _ in range(2):
            writer.Add("x", tfraw.Tensor(1)).IgnoreError()


def test_a_dropped_file_is_left_to_its_writer(tmp_path):
    writer = record_writer(opened(tmp_path / "records"), "GZIP")
    gc.collect()
    writer.WriteRecord(b"one").check()
    del writer
    assert records_in(tmp_path / "records", "GZIP") == [b"one"]


LOSSES = {
    "dropped": ("file.Append('x').check(); del file", "No space left"),
    "open at exit": ("file.Append('x').check()", "No space left"),
    "in a scope": ("with tfraw.PointerScope(): tfraw.io.RecordWriter(file).WriteRecord('x').check()", "No space left"),
    "unfinished": ("tfraw.BundleWriter(env, 'model').Add('x', tfraw.Tensor(1)).check()", "before it was finished"),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_data_that_is_lost_with_no_close_fails_the_script(tmp_path, loss):
    code, cause = LOSSES[loss]
    start = f"env = tfraw.Env.Default(); env.NewWritableFile({FULL_DISK!r}, file := tfraw.WritableFile.null()).check()"
    finished = run("-c", f"import tfraw\n{start}\n{code}", check=False, cwd=tmp_path)
    assert cause in finished.stderr and finished.returncode == 1


def test_a_failure_of_one_dropped_writer_does_not_stop_the_next(tmp_path):
    writers = [record_writer(opened(path), "GZIP") for path in (tmp_path / "records", FULL_DISK)]
    for index in range(2):
        writers[index].WriteRecord(b"one").check()
    with pytest.raises(tfraw.StatusError, match="No space left"):
        del writers[1], writers[0]
        tfraw.TensorShape()
    assert records_in(tmp_path / "records", "GZIP") == [b"one"]


def test_a_late_exit_handler_can_still_write(tmp_path):
    script = """if True:
        import atexit
        atexit.register(lambda: writer.WriteRecord(b"last").check())
        import tfraw
        tfraw.Env.Default().NewWritableFile("records", file := tfraw.WritableFile.null()).check()
        writer = tfraw.io.RecordWriter(file, tfraw.io.RecordWriterOptions.CreateRecordWriterOptions("GZIP"))
    """
    run("-c", script, cwd=tmp_path)
    assert records_in(tmp_path / "records", "GZIP") == [b"last"]


def test_close_brings_records_into_the_file_or_fails(tmp_path):
    writer = record_writer(opened(tmp_path / "a"))
    writer.WriteRecord(b"a").check()
    writer.Close().check()
    assert records_in(tmp_path / "a") == [b"a"]
    full = record_writer(file := opened(FULL_DISK))
    full.WriteRecord(b"a").check()
    assert not full.Close().ok()
    file.Close().IgnoreError()


@pytest.mark.parametrize("target", ["a", "./a", "link"])
def test_a_file_is_not_copied_onto_itself(target, tmp_path):
    (tmp_path / "a").write_text("kept")
    (tmp_path / "link").symlink_to("a")
    with pytest.raises(ValueError, match="same file"):
        ENV().CopyFile(tmp_path / "a", f"{tmp_path}/{target}")
    assert (tmp_path / "a").read_text() == "kept"


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_a_child_process_finishes_its_files_and_fails_for_what_nothing_read(method, tmp_path):
    (tmp_path / "main.py").write_text(f"""
import multiprocessing, tfraw

def work():
    global file, status
    tfraw.Env.Default().NewWritableFile("out", file := tfraw.WritableFile.null()).check()
    file.Append("whole").check()
    status = tfraw.Env.Default().FileExists("missing")

if __name__ == "__main__":
    child = multiprocessing.get_context({method!r}).Process(target=work)
    child.start(), child.join(), print(child.exitcode)
""")
    done = run("main.py", cwd=tmp_path)
    assert (done.stdout, done.stderr.count("NOT_FOUND"), (tmp_path / "out").read_text()) == ("1\n", 1, "whole")


def test_a_forked_child_does_not_write_the_parents_buffer_again(tmp_path):
    script = f"""
        import os, sys, tfraw
        tfraw.Env.Default().NewWritableFile({str(tmp_path / "f")!r}, file := tfraw.WritableFile.null()).check()
        file.Append("once").check()
        pool = tfraw.thread.ThreadPool(tfraw.Env.Default(), "pool", 1)
        if not os.fork():
            try:
                pool.Schedule(print)
            except RuntimeError:
                tfraw.thread.ThreadPool(tfraw.Env.Default(), "own", 1).Schedule(lambda: print("ran"))
            sys.exit()
        os.wait()
        file.close()
    """
    assert run_script(script).split() == ["ran"]
    assert (tmp_path / "f").read_text() == "once"
