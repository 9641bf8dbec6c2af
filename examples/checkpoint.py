"""Lists a checkpoint, and writes a copy in which every floating-point tensor is halved.

Usage: checkpoint.py SOURCE DESTINATION. Both are prefixes, as `tf.train.Checkpoint.write` returns them.
"""

import argparse

import tfraw

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source")
parser.add_argument("destination")
arguments = parser.parse_args()


def halved(name: str, tensor: tfraw.Tensor) -> tuple[str, tfraw.Tensor]:
    print(name, tfraw.DataTypeString(tensor.dtype()), list(tensor.shape()))
    if tfraw.DataTypeIsFloating(tensor.dtype()):
        tensor[...] = tensor.numpy() / 2
    return name, tensor


checkpoint = tfraw.read_checkpoint(arguments.source)
tfraw.write_checkpoint(arguments.destination, (halved(name, checkpoint[name]) for name in checkpoint))
