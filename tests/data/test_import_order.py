from support import PLAIN_HEAP, run_script


def test_tfraw_before_tensorflow():
    """The other order is that of cases_of_tensorflow.py."""
    script = """
        import sys, tfraw
        node = tfraw.NodeDef.from_text('name: "a"')
        assert node.to_python().name == "a" and tfraw.Kernel("Neg")(2).numpy() == -2
        assert "tensorflow" not in sys.modules
        import tensorflow as tf
        assert type(node.to_python()) is tf.compat.v1.NodeDef
        print(tf.negative(2).numpy())
    """
    assert run_script(script, env=PLAIN_HEAP).strip() == "-2"
