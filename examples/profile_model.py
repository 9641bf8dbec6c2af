"""Finds the slow op in a Keras model, and in its SavedModel as tfraw runs it.

Usage: profile_model.py FOLDER. Open FOLDER/trace.json in Perfetto, or run `tensorboard --logdir FOLDER`.
"""

import sys
from pathlib import Path

import keras
import numpy as np

import tfraw

folder = Path(sys.argv[1])
model = keras.Sequential([keras.Input([64, 64, 16]), keras.layers.Conv2D(64, 5), keras.layers.GlobalMaxPooling2D()])
images = np.ones([8, 64, 64, 16], np.float32)
model.predict_on_batch(images)  # The first call traces and optimises.

with tfraw.profile() as in_keras:
    model.predict_on_batch(images)
print(in_keras.table(top=3))
in_keras.write_xspace(folder)
in_keras.write_chrome_trace(folder / "trace.json")

model.export(str(folder / "model"))
signature = tfraw.load_saved_model(folder / "model")["serve"]
signature(images)
with tfraw.profile() as in_tfraw:
    signature(images)
print(in_tfraw.table(top=3, by_node=True))

options = tfraw.RunOptions.from_text("trace_level: FULL_TRACE")
outputs, metadata = signature.run(dict.fromkeys(signature.inputs, images), options)
nodes = [node for device in metadata.step_stats().dev_stats() for node in device.node_stats()]
print("slowest in RunMetadata:", max(nodes, key=lambda node: node.all_end_rel_micros()).node_name())
