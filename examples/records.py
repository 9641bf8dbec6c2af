"""Reads a TFRecord file of Examples, and writes a compressed copy in which each has the sum of its `values` too.

Usage: records.py SOURCE DESTINATION
"""

import argparse

import tfraw

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source")
parser.add_argument("destination")
arguments = parser.parse_args()


def with_total(record: bytes) -> tfraw.Example:
    example = tfraw.Example.FromString(record)
    features = example.mutable_features().mutable_feature()
    features["total"] = tfraw.Feature(float_list={"value": [sum(features["values"].float_list().value())]})
    print(features["name"].bytes_list().value(0), features["total"].float_list().value(0))
    return example


tfraw.write_records(arguments.destination, map(with_total, tfraw.read_records(arguments.source)), "GZIP")
