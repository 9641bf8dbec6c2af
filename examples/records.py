"""Reads a TFRecord file of Examples, and writes a compressed copy in which each has the sum of its `values` too.

Usage: records.py SOURCE DESTINATION
"""

import argparse
from collections.abc import Iterator

import tfraw

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source")
parser.add_argument("destination")
arguments = parser.parse_args()
env = tfraw.Env.Default()


def read_examples(path: str) -> Iterator[tfraw.Example]:
    file = tfraw.RandomAccessFile.null()
    env.NewRandomAccessFile(path, file).check()
    reader, record = tfraw.io.SequentialRecordReader(file), bytearray()
    while (status := reader.ReadRecord(record)).code() != tfraw.StatusCode.kOutOfRange:
        status.check()
        yield tfraw.Example.FromString(bytes(record))


output = tfraw.WritableFile.null()
env.NewWritableFile(arguments.destination, output).check()
options = tfraw.io.RecordWriterOptions.CreateRecordWriterOptions("GZIP")
with output, tfraw.io.RecordWriter(output, options) as writer:
    for example in read_examples(arguments.source):
        features = example.mutable_features().mutable_feature()
        total = tfraw.Feature()
        total.mutable_float_list().add_value(sum(features["values"].float_list().value()))
        features["total"] = total
        print(features["name"].bytes_list().value(0), total.float_list().value(0))
        writer.WriteRecord(example.SerializeAsString()).check()
