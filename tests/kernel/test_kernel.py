"""tfraw.Kernel. The cases could crash or hang, so they run in processes of their own."""

import numpy as np
import pytest

from support import run_example, run_script


def test_a_forked_child_is_told_to_spawn():
    script = """
        import os, tfraw
        add = tfraw.Kernel("AddV2")
        add(1, 2)
        if os.fork() == 0:
            for kernel in (add, tfraw.Kernel("Mul")):
                try:
                    kernel(1, 2)
                except RuntimeError as error:
                    print("spawn" in str(error), flush=True)
            del add, kernel
            os._exit(0)
        print(os.wait()[1], add(3, 4).numpy())
    """
    assert run_script(script).split() == ["True", "True", "0", "7"]


@pytest.mark.example
def test_the_example():
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    assert run_example("kernel.py").splitlines() == [
        f"gram: {(x @ x.T).tolist()}",
        f"top two: {np.sort(x)[:, :0:-1].tolist()} {np.argsort(x)[:, :0:-1].tolist()}",
        f"joined: {np.hstack([x, x + 10]).tolist()}",
        "counter: 42",
        "refused: kInvalidArgument",
    ]
