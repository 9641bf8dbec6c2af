"""Runs the cases that could crash, or that depend on what is imported, in processes of their own."""

from pathlib import Path

import pytest

from support import run, run_script

HERE = Path(__file__).parent


@pytest.mark.parametrize("cases", ["cases_of_mistakes.py", "cases_with_tensorflow.py"])
def test_cases(cases):
    run("-m", "pytest", "-q", HERE / cases)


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
    assert run_script(script, env={"MALLOC_PERTURB_": "0"}).strip() == "-2"
