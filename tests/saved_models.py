"""The SavedModel that the programs in examples/embedding run."""

from support import run_script

ARGUMENTS = ("serving_default", "x", "y")
OUTPUT = "3 -7 7 -15\n"  # [[1, 2], [3, 4]] * [2, -4] + 1


def save_model(folder):
    script = f"""
        import tensorflow as tf

        model = tf.Module()
        model.weights = tf.Variable([2.0, -4.0])
        model.call = tf.function(lambda x: {{"y": x * model.weights + 1}}, [tf.TensorSpec([None, 2])], autograph=False)
        tf.saved_model.save(model, {str(folder)!r}, model.call)
    """
    run_script(script, poisoned=False)
    return folder
