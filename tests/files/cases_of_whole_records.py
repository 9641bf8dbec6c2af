"""read_records and write_records, judged by TensorFlow's own reader and writer."""

import bz2
import contextlib
import gzip
import lzma
import os
import random
import re
import stat
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

import tfraw

COMPRESSIONS = ("", "GZIP", "ZLIB", "SNAPPY")


def mixed_records():
    """Around the sizes at which the shim's buffers turn over."""
    generator = random.Random(0)
    sizes = [0, 1, 0, 8191, 8192, 65535, 65536, 3, 131060, 131072, 700_000, 5, *generator.choices(range(300), k=3000)]
    return [generator.randbytes(size // 2) + bytes(size - size // 2) for size in sizes]


def write_with_tensorflow(path, records, compression=""):
    if compression == "SNAPPY":
        dataset = tf.data.Dataset.from_tensor_slices(tf.constant(records, tf.string))
        return tf.data.experimental.TFRecordWriter(str(path), compression).write(dataset)
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for record in records:
            writer.write(record)


def read_with_tensorflow(path, compression=""):
    return [each for batch in tf.data.TFRecordDataset(str(path), compression).batch(999) for each in batch.numpy()]


def until_the_error(path):
    records = []
    with pytest.raises(tfraw.StatusError) as raised:
        records.extend(tfraw.read_records(path))
    assert raised.value.code == tfraw.StatusCode.kDataLoss and str(path) in str(raised.value)
    return records, int(re.search(r"at offset (\d+)", str(raised.value))[1]), str(raised.value)


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_records_pass_both_ways(tmp_path, compression):
    for records in (mixed_records(), [], [b""]):
        write_with_tensorflow(tmp_path / "theirs", records, compression)
        assert list(tfraw.read_records(tmp_path / "theirs")) == records
        assert list(tfraw.read_records(tmp_path / "theirs", compression.lower())) == records
        assert tfraw.write_records(tmp_path / "ours", iter(records), compression) == len(records)
        assert read_with_tensorflow(tmp_path / "ours", compression) == records
        assert list(tfraw.read_records(tmp_path / "ours")) == records


def test_compressed_files_are_what_other_tools_expect(tmp_path):
    write_with_tensorflow(tmp_path / "plain", records := mixed_records())
    plain = (tmp_path / "plain").read_bytes()
    for compression, decompress in {"GZIP": gzip.decompress, "ZLIB": zlib.decompress, None: bytes}.items():
        tfraw.write_records(tmp_path / "ours", records, compression)
        assert decompress(packed := (tmp_path / "ours").read_bytes()) == plain
        assert not compression or len(packed) < 1.02 * len(zlib.compress(plain))
    (tmp_path / "joined").write_bytes(gzip.compress(plain[:1000], 1) + gzip.compress(plain[1000:], 9))
    assert list(tfraw.read_records(tmp_path / "joined")) == records
    for level in (0, 1, 9):
        for contents, expected in ((plain, records), (b"", [])):
            (tmp_path / "level").write_bytes(zlib.compress(contents, level))
            assert list(tfraw.read_records(tmp_path / "level")) == expected


def test_a_plain_file_may_start_like_a_compressed_one(tmp_path):
    for size in (0x8B1F, 0x9C78):
        write_with_tensorflow(tmp_path / "plain", [bytes(size)])
        assert list(tfraw.read_records(tmp_path / "plain")) == [bytes(size)]


def test_the_wrong_compression_names_the_right_one(tmp_path):
    write_with_tensorflow(tmp_path / "zlib", [b"a"], "ZLIB")
    write_with_tensorflow(tmp_path / "plain", [b"a"])
    with pytest.raises(ValueError, match="is compressed with ZLIB"):
        tfraw.read_records(tmp_path / "zlib", "GZIP")
    with pytest.raises(ValueError, match="is not compressed"):
        tfraw.read_records(tmp_path / "plain", "GZIP")
    for name, compress in {"bzip2": bz2.compress, "xz": lzma.compress}.items():
        (tmp_path / "other").write_bytes(compress((tmp_path / "plain").read_bytes()))
        with pytest.raises(ValueError, match=f"is compressed with {name}"):
            tfraw.read_records(tmp_path / "other")
    with pytest.raises(ValueError, match="GZIP, ZLIB"):
        tfraw.write_records(tmp_path / "plain", [], "bzip2")
    assert read_with_tensorflow(tmp_path / "plain") == [b"a"]


def test_every_cut_and_every_flipped_byte_raises_with_the_offset(tmp_path):
    records, starts = [b"first", b"", b"the third"], [0, 21, 37]
    write_with_tensorflow(path := tmp_path / "file", records)
    whole = path.read_bytes()
    for place in range(len(whole)):
        count = sum(start <= place for start in starts) - 1
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 64]) + whole[place + 1 :])
        read, offset, message = until_the_error(path)
        assert (read, offset) == (records[:count], starts[count]) and "corrupt" in message
        if place not in starts:
            path.write_bytes(whole[:place])
            read, offset, message = until_the_error(path)
            assert (read, offset) == (records[:count], starts[count]) and "truncated" in message


@pytest.mark.parametrize("compression", COMPRESSIONS[1:])
def test_a_compressed_file_that_is_cut_anywhere_raises(tmp_path, compression):
    write_with_tensorflow(path := tmp_path / "file", records := [b"first", b"", b"third" * 9], compression)
    whole = path.read_bytes()
    for size in range(1, len(whole)):
        path.write_bytes(whole[:size])
        read, offset, _ = until_the_error(path)
        assert read == records[: len(read)] and offset == sum(len(each) + 16 for each in read)


def test_a_huge_size_in_a_short_file_takes_no_memory(tmp_path):
    tfraw.write_records(path := tmp_path / "file", [size := (1 << 50).to_bytes(8, "little")])
    path.write_bytes(size + path.read_bytes()[-4:] + b"little")  # The footer has the checksum of those eight bytes.
    assert "truncated" in until_the_error(path)[2]


def test_messages_tensors_and_buffers_are_records(tmp_path):
    def refilled():
        buffer, node = bytearray(), tfraw.NodeDef()
        for letter in "ab":
            buffer[:] = letter.encode()
            node.set_name(letter)
            yield from (buffer, node)

    theirs = tf.compat.v1.NodeDef(name="c")
    others = [theirs, tf.constant(b"d\0"), tfraw.Tensor.from_value(b"e\0"), "é", memoryview(b"f"), np.bytes_(b"g")]
    tfraw.write_records(tmp_path / "file", (each for group in (refilled(), others) for each in group))
    expected = [b"a", b"\n\1a", b"b", b"\n\1b", b"\n\1c", b"d\0", b"e\0", "é".encode(), b"f", b"g"]
    assert read_with_tensorflow(tmp_path / "file") == expected


def test_mistakes_leave_the_old_file(tmp_path):
    def failing():
        yield from mixed_records()
        raise KeyboardInterrupt

    tfraw.write_records(path := tmp_path / "file", [b"old"])
    with pytest.raises(KeyboardInterrupt):
        tfraw.write_records(path, failing(), "GZIP")
    for wrong in (7, None, np.zeros(2), tf.constant([b"a"])):
        with pytest.raises(TypeError, match="index 1"):
            tfraw.write_records(path, [b"a", wrong])
    for wrong in (b"abc", "abc", {"a": b"b"}, tfraw.Example(), None):
        with pytest.raises(TypeError, match="iterable of records"):
            tfraw.write_records(path, wrong)
    with pytest.raises(IsADirectoryError):
        tfraw.write_records(tmp_path, [])
    with pytest.raises(IsADirectoryError):
        tfraw.read_records(tmp_path)
    with pytest.raises(ValueError):
        tfraw.write_records(f"{path}\x00", [])
    with pytest.raises(tfraw.StatusError, match=r"NOT_FOUND.*absent"):
        tfraw.read_records(tmp_path / "absent")
    assert read_with_tensorflow(path) == [b"old"] and os.listdir(tmp_path) == ["file"]


def test_a_file_is_rewritten_from_itself_through_a_link_and_keeps_its_mode(tmp_path):
    tfraw.write_records(path := tmp_path / "new folder" / "file", records := mixed_records())
    path.chmod(0o640)
    (link := tmp_path / "link").symlink_to(path)
    tfraw.write_records(link, (each + b"!" for each in tfraw.read_records(link)))
    assert read_with_tensorflow(path) == [each + b"!" for each in records]
    assert link.is_symlink() and stat.S_IMODE(path.stat().st_mode) == 0o640


def test_a_large_file_keeps_no_more_of_the_disk_than_it_fills(tmp_path):
    records = [os.urandom(size) for size in (100_000, 1 << 17, 3 << 20, 7, 500_000)]
    tfraw.write_records(path := tmp_path / "file", records)
    assert read_with_tensorflow(path) == records and path.stat().st_blocks * 512 < path.stat().st_size + (1 << 20)


def test_threads_that_take_from_one_reader_lose_no_record(tmp_path):
    def take():
        while True:
            with contextlib.suppress(ValueError):  # As any generator, it serves one thread at a time.
                return taken.extend(reader)

    tfraw.write_records(tmp_path / "file", records := [b"%06d" % n for n in range(100_000)])
    reader, taken = tfraw.read_records(tmp_path / "file"), []
    with ThreadPoolExecutor(3) as pool:
        for each in [pool.submit(take) for _ in range(3)]:
            each.result()
    assert sorted(taken) == records


def test_a_pipe_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=tfraw.write_records, args=(pipe, [b"a", b"b"]))
    writer.start()
    (tmp_path / "copy").write_bytes(pipe.read_bytes())
    writer.join()
    assert pipe.is_fifo() and read_with_tensorflow(tmp_path / "copy") == [b"a", b"b"]


def test_other_file_systems(tmp_path):
    for path in ("ram://records", f"file://{tmp_path}/file"):
        tfraw.write_records(path, records := [b"a", bytes(300_000)], "GZIP")
        assert read_with_tensorflow(path, "GZIP") == list(tfraw.read_records(path)) == records
