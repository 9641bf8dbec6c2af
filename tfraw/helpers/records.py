"""Reads and writes TFRecord files. The loops are in the shim, which takes and gives a batch at a time."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, cast

import numpy as np

from tfraw._engine.registry import api
from tfraw.helpers.atomic import StrPath, file_name, replacing
from tfraw.mixins.messages import Message

_BATCH_BYTES = 128 << 10
_LARGE_BYTES = 8 << 10  # From here on a call takes less time than a copy.
_FRAME_BYTES = 16


def read_records(path: StrPath, compression: str | None = None) -> Iterator[bytes]:
    """The records of a TFRecord file, in order.

    The file shows its compression, so `compression` ("GZIP", "ZLIB" or "SNAPPY") is only checked. A truncated or
    corrupt file gives the records before the damage, and then raises StatusError with the offset.
    """
    return _records_of(api.RecordBatchReader(_name(path), _spelled(compression)))


def write_records(path: StrPath, records: Iterable[Any], compression: str | None = None) -> int:
    """Writes `bytes` or protobuf messages as a TFRecord file, and gives their number.

    `compression` is "GZIP", "ZLIB" or "SNAPPY". A file that is there stays as it is until the new one is whole.
    """
    if isinstance(records, str | bytes | bytearray | memoryview | Mapping | Message) or not isinstance(
        records, Iterable
    ):
        raise TypeError(f"write_records() takes an iterable of records, not a {type(records).__name__}")
    compression = _spelled(compression)
    with replacing(_name(path)) as unfinished, api.RecordBatchWriter(unfinished, compression) as writer:
        count = _write_all(writer, records)
        writer.finish()
    return count


def _records_of(reader: Any) -> Iterator[bytes]:
    """Not itertools.chain, which silently ends for all threads once two of them have asked for a record at once."""
    with reader:
        while True:
            with reader.read() as batch:
                records = batch.numpy().tolist()
            if not records:
                return
            yield from records


def _write_all(writer: Any, records: Iterable[Any]) -> int:
    batch: list[bytes] = []
    count = size = 0
    for record in records:
        if type(record) is not bytes:
            record = _as_bytes(record, count + len(batch))  # At once, as the iterator may refill it for the next.
        length = len(record)
        if length >= _LARGE_BYTES or size >= _BATCH_BYTES:
            count += _flush(writer, batch) + 1
            size = 0
            writer.write_one(record)
        else:
            batch.append(record)
            size += length + _FRAME_BYTES
    return count + _flush(writer, batch)


def _flush(writer: Any, batch: list[bytes]) -> int:
    if count := len(batch):
        with api.Tensor.from_value(batch) as strings:
            writer.write(strings)
        batch.clear()
    return count


def _as_bytes(record: Any, index: int) -> bytes:
    if isinstance(record, Message):
        return bytes(cast(Any, record).SerializeAsString())
    if hasattr(record, "SerializeToString"):
        return bytes(record.SerializeToString())
    value = record.numpy() if hasattr(record, "numpy") else record  # A string tensor, as from tf.io.serialize_tensor.
    if isinstance(value, np.ndarray) and value.dtype == object and not value.ndim:
        value = value.item()
    if isinstance(value, str):
        return value.encode("utf-8", "surrogateescape")
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    found = f"{value.dtype} of shape {value.shape}" if isinstance(value, np.ndarray) else type(value).__name__
    raise TypeError(f"a record must be one string or a message, but the one at index {index} has the type {found}")


def _name(path: StrPath) -> str:
    if os.path.isdir(name := file_name(path)) or name.endswith("/"):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), name)
    return name


def _spelled(compression: str | None) -> str:
    if not isinstance(compression, str | None):
        raise TypeError(f'compression must be "GZIP", "ZLIB", "SNAPPY" or None, not a {type(compression).__name__}')
    return (compression or "").upper()
