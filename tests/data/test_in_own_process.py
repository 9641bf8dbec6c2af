"""Runs the cases that could crash, or that depend on what is imported, in processes of their own."""

from pathlib import Path

from support import POISONED_HEAP, run, run_script

HERE = Path(__file__).parent

PLAIN_HEAP = dict.fromkeys(POISONED_HEAP, "")  # Importing tensorflow on the poisoned one is slow.


def test_with_tensorflow():
    run("-m", "pytest", "-q", HERE / "cases_with_tensorflow.py", env=PLAIN_HEAP)


def test_tfraw_before_tensorflow():
    """The other order is that of cases_with_tensorflow.py."""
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
