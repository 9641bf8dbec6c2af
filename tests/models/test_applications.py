"""Keras's applications, up to ten times the usual size, edited, frozen and looked into."""

import numpy as np
import pytest

import tfraw


@pytest.mark.long
@pytest.mark.parametrize("name", ["MobileNetV3Small", "EfficientNetB0", "ResNet152"])
def test_a_keras_application(name, tmp_path):
    from model_zoo import in_tensorflow, keras

    options = {"weights": None, "input_shape": (64, 64, 3), "include_top": False}
    getattr(keras.applications, name)(**options).export(str(tmp_path / "old"))
    x = np.random.default_rng(0).uniform(0, 255, (1, 64, 64, 3)).astype(np.float32)
    model, expected = tfraw.load_saved_model(tmp_path / "old"), in_tensorflow(tmp_path / "old", x)["output_0"]
    tfraw.replace_op(model.meta_graph_def, "AddV2", "Add")
    results = [list(model["serve"].node_values(x).values())[-1][0]]
    for graph in (None, model.freeze("serving_default")):
        model.save(tmp_path / "new", graph)
        results += in_tensorflow(tmp_path / "new", x).values()
    for result in results:
        np.testing.assert_allclose(result, expected, atol=1e-3 * np.abs(expected).max())
