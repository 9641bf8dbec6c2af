"""Whole checkpoints and record files, from the page cache."""

from __future__ import annotations

import os
import random
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import tensorflow as tf

import tfraw
from bench.results import TFRAW, Row, at_least
from bench.timing import Effort, Job, interleave

_CHECKPOINTS = {
    "3,000 tensors of 1 KiB": (3000, 1 << 8),
    "200 tensors of 512 KiB": (200, 1 << 17),
    "6 tensors of 32 MiB": (6, 1 << 23),
}
_RECORDS = {
    "100,000 records of 100 bytes": (100_000, 100, ""),
    "20,000 records of 2 kB": (20_000, 2000, ""),
    "400 records of 100 kB": (400, 100_000, ""),
    "20,000 records of 200 bytes, with GZIP": (20_000, 200, "GZIP"),
}


def rows(effort: Effort) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for work, (count, size) in _CHECKPOINTS.items():
            yield _reading_a_checkpoint(f"{folder}/checkpoint", work, count, size, effort)
        for work, (count, size, compression) in _RECORDS.items():
            yield from _records(f"{folder}/records", work, _made_records(count, size), compression, effort)


def _reading_a_checkpoint(prefix: str, work: str, count: int, size: int, effort: Effort) -> Row:
    names = [f"layer_{index}/kernel" for index in range(count)]
    tf.raw_ops.SaveV2(prefix=prefix, tensor_names=names, shape_and_slices=[""] * count, tensors=[tf.ones(size)] * count)

    def ours() -> int:
        return sum(tensor.numpy().size for tensor in tfraw.read_checkpoint(prefix).values())

    def theirs() -> int:
        reader = tf.train.load_checkpoint(prefix)
        return sum(reader.get_tensor(name).size for name in sorted(reader.get_variable_to_dtype_map()))

    return _row(f"Read a checkpoint: {work}", {TFRAW: ours, "tf.train.load_checkpoint": theirs}, effort)


def _records(path: str, work: str, records: list[bytes], compression: str, effort: Effort) -> Iterator[Row]:
    def write() -> int:
        with tf.io.TFRecordWriter(f"{path}.theirs", compression) as writer:
            for record in records:
                writer.write(record)
        return len(records)

    def remove() -> None:
        for name in filter(os.path.exists, (path, f"{path}.theirs")):
            os.unlink(name)

    def total(read: Callable[[str, str], Iterable[bytes]]) -> int:
        return sum(map(len, read(f"{path}.theirs", compression)))

    writers = {TFRAW: partial(tfraw.write_records, path, records, compression), "TFRecordWriter": write}
    yield _row(f"Write {work}", writers, effort, before=remove)
    if not compression:  # Here tfraw waits for the disk, so that a power cut leaves one of the two files.
        yield _row(f"Replace a file of {work}", writers, effort)
    write()
    # This is quicker than a TFRecordDataset, in batches too.
    readers = {TFRAW: tfraw.read_records, "tf_record_iterator": tf.compat.v1.io.tf_record_iterator}
    yield _row(f"Read {work}", {name: partial(total, read) for name, read in readers.items()}, effort)


def _made_records(count: int, size: int) -> list[bytes]:
    """Hexadecimal digits, which compress to about half."""
    generator = random.Random(0)
    return [generator.randbytes(size // 2).hex().encode() for _ in range(count)]


def _row(work: str, actions: dict[str, Any], effort: Effort, before: Callable[[], None] = lambda: None) -> Row:
    assert len({action() for action in actions.values()}) == 1
    jobs = {name: (_timed(action, before), 1) for name, action in actions.items()}
    return Row(work, interleave(jobs, 2 * effort.long_rounds + 1), at_least(list(actions)[-1], 2))


def _timed(action: Callable[[], object], before: Callable[[], None]) -> Job:
    def job(_: int) -> float:
        before()
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return job
