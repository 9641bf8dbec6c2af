"""The two drivers behave alike. `make test-cffi` runs whole suites on the cffi path."""

import copy
import inspect
import json
import pickle
import pydoc

import pytest

import tfraw
from support import run_script, run_tfraw
from tfraw_ffi import library

# Each value goes to each call, in an order that makes an overload's cached choice matter.
OUTCOMES = """
    import enum, re, numpy as np, tfraw

    closed, shape, node = tfraw.TensorShape([1]), tfraw.TensorShape([2, 3]), tfraw.NodeDef()
    closed.close()
    numbers = [0, 1, 2, -1, 127, 128, 255, 256, -129, 2**31 - 1, 2**31, 2**32, -(2**31) - 1, 2**63, 2**64, True, 1.5]
    scalars = [np.int8(3), np.uint64(4), np.float32(2.5), np.bool_(True), np.array(5), tfraw.DT_INT64]
    others = ["é", "\\udcff", b"a\\0b", bytearray(b"c"), None, [2], (), object, closed, shape]
    others.append(tfraw.Tensor(1.0).shape())

    def setter(name):
        value = tfraw.AttrValue()
        return lambda x: (getattr(value, f"set_{name}")(x), getattr(value, name)())[1]

    calls = [
        *map(setter, ["i", "f", "b", "s"]),
        lambda x: tfraw.Tensor(x).DebugString(1),
        lambda x: shape.dim_size(d=x),
        shape.IsSameSize,
        lambda x: tfraw.TensorShape.Clear(x),
        node.input,
    ]
    for call in calls:
        for value in 2 * [*numbers, *scalars, *others]:
            try:
                print(ascii(call(value)))
            except Exception as error:
                print(type(error).__name__, re.sub("0x[0-9a-f]+", "", ascii(str(error))))
"""


def test_both_give_the_same_results_and_errors():
    accelerated, plain = (run_script(OUTCOMES, env={"TFRAW_ENGINE": name}) for name in ("accelerated", "cffi"))
    assert accelerated.splitlines() == plain.splitlines()
    assert all(f"{name} " in plain for name in ("TypeError", "OverflowError", "ValueError", "IndexError", "int64"))


def test_neither_runs_python_in_a_common_call():
    script = """
        import sys, tfraw
        tensor, node, frames = tfraw.Tensor(1.0), tfraw.NodeDef(), []
        for profiler in (None, lambda frame, event, _: event == "call" and frames.append(frame)):
            sys.setprofile(profiler)
            tensor.shape().dims(), tensor.dtype(), node.set_name("x"), node.name(), tfraw.NodeDef()
            sys.setprofile(None)
        print(len(frames))
    """
    counts = [int(run_script(script, env={"TFRAW_ENGINE": name})) for name in ("accelerated", "cffi")]
    assert counts == [0, 0]


@pytest.mark.parametrize("name", ["accelerated", "cffi"])
def test_info_names_the_engine(name):
    assert f"Engine:     {name}\n" in run_tfraw("info", env={"TFRAW_ENGINE": name}).stdout


def test_an_unknown_engine_is_refused():
    finished = run_tfraw("info", env={"TFRAW_ENGINE": "fast"})
    assert finished.returncode == 1 and "TFRAW_ENGINE is 'fast'" in finished.stderr
    assert "Traceback" not in finished.stderr


def test_members_look_like_functions():
    method = tfraw.Tensor.dim_size
    assert (method.__name__, method.__qualname__, method.__module__) == ("dim_size", "Tensor.dim_size", "tfraw")
    assert str(inspect.signature(method)) == "(self, d)" and str(inspect.signature(tfraw.Tensor().dim_size)) == "(d)"
    for member in (method, tfraw.DataTypeString, tfraw.Scope.NewRootScope):
        assert pickle.loads(pickle.dumps(member)) is member is copy.deepcopy(member)
        assert inspect.isroutine(member)


def test_help_the_manifest_and_the_api_command_give_the_same_effect():
    says = "The result is a view of this object, which it keeps alive."
    in_c = "The result is a view of `self`, which must outlive it."
    functions = json.loads((library.build().path / "tfraw.json").read_bytes())["functions"]
    (shape,) = [function for function in functions if function["python"] == "Tensor.shape"]
    assert shape["effects"] == [{"kind": "view", "subject": "return", "of": "self", "says": in_c}]
    assert says in pydoc.render_doc(tfraw.Tensor.shape) and in_c in run_tfraw("api", "Tensor.shape").stdout


def test_a_build_holds_no_python():
    paths = list(library.build().path.rglob("*"))
    assert not [path for path in paths if path.suffix in (".py", ".pyc")]
    assert [path.name for path in paths if path.suffix == ".so"] == ["libtfraw.so"]


each_engine = pytest.mark.parametrize("engine", ["accelerated", "cffi"])


@each_engine
def test_a_first_call_may_come_from_a_finalizer_at_exit(engine):
    script = """
        import os, threading, tfraw

        class Holder:
            def __init__(self):
                self.node, self.write = tfraw.NodeDef.from_text("name: 'n' attr { key: 'k' value { i: 3 } }"), os.write

            def __del__(self):
                self.write(1, f"{self.node.name()} {self.node.input_size()}".encode())

        holder, tensor = Holder(), tfraw.Tensor(1.0)
        # The thread must not keep this module's names alive.
        threading.Thread(target=exec, args=["while True: tensor.dims()", {"tensor": tensor}], daemon=True).start()
    """
    assert run_script(script, env={"TFRAW_ENGINE": engine}, timeout=60) == "n 0"


@each_engine
def test_threads_may_use_names_for_the_first_time_at_once(engine):
    script = """
        import sys, tfraw
        from concurrent.futures import ThreadPoolExecutor

        sys.setswitchinterval(1e-6)
        config = tfraw.ConfigProto()
        jobs = [config.gpu_options, lambda: tfraw.DEVICE_CPU, config.graph_options, lambda: tfraw.DEVICE_GPU]
        jobs += [config.rpc_options, lambda: tfraw.Graph.kControlSlot, config.cluster_def, lambda: tfraw.Tensor(1)]
        print(len(list(ThreadPoolExecutor(8).map(lambda job: job(), jobs))))
    """
    assert run_script(script, env={"TFRAW_ENGINE": engine}, timeout=60) == "8\n"


def test_a_subclass_may_use_ordinary_private_names():
    class Node(tfraw.NodeDef):
        def __init__(self):
            super().__init__()
            for name in ("ref", "state", "writable", "set", "swap", "kind", "upcasts"):
                setattr(self, f"_{name}", name)

    with Node() as node:
        node.set_name("n")
        assert (copy.copy(node).name(), node.position(), vars(node)["_state"]) == ("n", 0, "state")
    assert node.isNull()


def test_a_class_with_an_equality_operator_can_be_a_key():
    shape = tfraw.TensorShape([2])
    assert {shape: 1}[shape] == 1
