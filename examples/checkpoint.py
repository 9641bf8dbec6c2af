"""Lists a checkpoint, and writes a copy in which every floating-point tensor is halved.

Usage: checkpoint.py SOURCE DESTINATION. Both are prefixes, as `tf.train.Checkpoint.write` returns them.
"""

import argparse

import numpy as np

import tfraw

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source")
parser.add_argument("destination")
arguments = parser.parse_args()

reader = tfraw.BundleReader(tfraw.Env.Default(), arguments.source)

with tfraw.BundleWriter(tfraw.Env.Default(), arguments.destination) as writer:
    reader.Seek("\1")  # The header and the slices of large tensors come first, under keys that are no names.
    while reader.Valid():
        tensor = tfraw.Tensor()
        reader.ReadCurrent(tensor).check()
        array = np.asarray(tensor)
        print(reader.key(), tfraw.DataTypeString(tensor.dtype()), list(array.shape))
        if array.dtype.kind == "f":
            array /= 2
        writer.Add(reader.key(), tensor).check()
        reader.Next()
