"""Whole jobs on MobileNetV2, as Keras exports it."""

from __future__ import annotations

import contextlib
import io
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

import tfraw
from bench.results import TFRAW, Row, at_least
from bench.timing import Effort, interleave, statement

PYTHON = "Python API"
# For each: tfraw's way, TensorFlow's, and how many times as fast tfraw is to be.
_JOBS = {
    "Load MobileNetV2 and call it once": (
        "tfraw.load_saved_model(source)(image)",
        "tf.saved_model.load(source).signatures['serving_default'](tf.constant(image))",
        1.5,
    ),
    "Save MobileNetV2": (
        "ours.save(out + '/ours')",
        "tf.saved_model.save(theirs, out + '/theirs', theirs.signatures)",
        2,
    ),
    "Freeze MobileNetV2": ("ours.freeze('serving_default')", "freeze(theirs.signatures['serving_default'])", 1),
}


def rows(effort: Effort) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        names = _loaded(folder)
        for work, (ours, theirs, factor) in _JOBS.items():
            jobs = {TFRAW: (statement(ours, names), 1), PYTHON: (statement(theirs, names), 1)}
            yield Row(work, interleave(jobs, effort.long_rounds), at_least(PYTHON, factor))


def _loaded(folder: str) -> dict[str, Any]:
    source, image = f"{folder}/source", np.ones((1, 96, 96, 3), np.float32)
    with contextlib.redirect_stdout(io.StringIO()):
        tf.keras.applications.MobileNetV2(weights=None, input_shape=image.shape[1:]).export(source)
    ours, theirs = tfraw.load_saved_model(source), tf.saved_model.load(source)
    expected = theirs.signatures["serving_default"](tf.constant(image))["output_0"]
    np.testing.assert_allclose(ours(image)["output_0"], expected, rtol=1e-4)
    modules = {"tf": tf, "tfraw": tfraw, "freeze": convert_variables_to_constants_v2}
    return {**modules, "source": source, "out": folder, "image": image, "ours": ours, "theirs": theirs}
