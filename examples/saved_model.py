"""Calls a SavedModel's signature on ones, without the `tensorflow` package.

Usage: saved_model.py FOLDER [SIGNATURE]. In Keras, `model.export(FOLDER)` writes such a folder.
"""

import argparse

import numpy as np

import tfraw

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder")
parser.add_argument("signature", nargs="?", default="serving_default")
arguments = parser.parse_args()

with tfraw.load_saved_model(arguments.folder) as model:
    print("signatures:", list(model.signatures))
    signature = model[arguments.signature]
    inputs = {name: np.ones([size or 2 for size in spec.shape or ()], int) for name, spec in signature.inputs.items()}
    for name, array in signature(**inputs).items():
        print(f"{name}: {array.tolist()}")
