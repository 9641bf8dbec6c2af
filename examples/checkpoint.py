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
writer = tfraw.BundleWriter(tfraw.Env.Default(), arguments.destination)

reader.Seek("")  # The header has the empty key, and comes first.
reader.Next()
while reader.Valid():
    tensor = tfraw.Tensor()
    reader.ReadCurrent(tensor).check()
    array = np.asarray(tensor)
    print(reader.key(), tfraw.DataTypeString(tensor.dtype()), list(array.shape))
    if array.dtype.kind == "f":
        array /= 2
    writer.Add(reader.key(), tensor).check()
    reader.Next()
writer.Finish().check()
