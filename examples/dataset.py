"""Reads TFRecords of numbers, maps, batches and iterates, with tf.data's kernels and no `tensorflow` package.

Usage: dataset.py FILE, where each record is a number as text.
"""

import sys

import tfraw
from tfraw import Kernel

square = tfraw.FunctionDef.from_text("""
    signature { name: "Parse" input_arg { name: "text" type: DT_STRING } output_arg { name: "y" type: DT_FLOAT } }
    node_def { name: "x" op: "StringToNumber" input: "text" }
    node_def { name: "square" op: "Square" input: "x:output:0" attr { key: "T" value { type: DT_FLOAT } } }
    ret { key: "y" value: "square:y:0" }
""")
batches = {"output_types": [tfraw.DT_FLOAT], "output_shapes": [[None]]}

dataset = Kernel("TFRecordDataset")(sys.argv[1], "", 0)
dataset = Kernel("MapDataset", f=square, output_types=[tfraw.DT_FLOAT], output_shapes=[[]])(dataset, [])
dataset = Kernel("BatchDatasetV2", **batches)(dataset, 4, False)

iterator = Kernel("AnonymousIteratorV3", **batches)()
Kernel("MakeIterator")(dataset, iterator)
get_next = Kernel("IteratorGetNext", **batches)
try:
    while True:
        (batch,) = get_next(iterator)
        print(batch.numpy().tolist())
except tfraw.StatusError as error:
    if error.code != tfraw.StatusCode.kOutOfRange:
        raise
print("imported tensorflow:", "tensorflow" in sys.modules)
