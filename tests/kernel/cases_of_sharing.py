"""What a Kernel or a Function is fed, what it returns and what it stores never have the same memory."""

import numpy as np
import pytest

import tfraw
from tfraw import Function, FunctionDef, Kernel, Tensor

ECHO = FunctionDef.from_text("""
    signature { name: "Echo" input_arg { name: "x" type: DT_FLOAT }
        output_arg { name: "a" type: DT_FLOAT } output_arg { name: "b" type: DT_FLOAT } }
    ret { key: "a" value: "x" } ret { key: "b" value: "x" }""")
WRAP = FunctionDef.from_text("""
    signature { name: "Wrap" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "y" type: DT_VARIANT } }
    node_def { name: "n" op: "OptionalFromValue" input: "x"
        attr { key: "Toutput_types" value { list { type: DT_FLOAT } } } }
    ret { key: "y" value: "n:optional:0" }""")
FLOATS = {"output_types": [tfraw.DT_FLOAT], "output_shapes": [None]}
FORMS = {"tensor": lambda whole: whole, "aligned": Tensor.numpy, "unaligned": lambda whole: whole.numpy()[1:-1]}


@pytest.fixture(params=[(form, size) for form in FORMS for size in (32, 40_000)], ids=str)
def fed(request):
    form, size = request.param
    return FORMS[form](Tensor.from_value(np.ones(size, np.float32)))


PASSERS = {
    "Identity": lambda x: [Kernel("Identity")(x)],
    "Reshape": lambda x: [Kernel("Reshape")(x, [2, -1])],
    "Bitcast": lambda x: [Kernel("Bitcast", type="float32")(x)],
    "Split": lambda x: Kernel("Split", num_split=2)(0, x),
    "IdentityN": lambda x: Kernel("IdentityN")([x, x]),
    "Function": lambda x: Function(ECHO)(x),
}


@pytest.mark.parametrize("name", PASSERS)
def test_an_output_has_memory_of_its_own(name, fed):
    outputs = [each.numpy() for each in PASSERS[name](fed)]
    for number, output in enumerate(outputs):
        output[...] = 2 + number
    assert (np.asarray(fed) == 1).all()
    np.asarray(fed)[...] = 0
    assert [set(output.flat) for output in outputs] == [{2 + number} for number in range(len(outputs))]


def first_element(dataset):
    iterator = Kernel("AnonymousIteratorV3", **FLOATS)()
    Kernel("MakeIterator")(dataset, iterator)
    return Kernel("IteratorGetNext", **FLOATS)(iterator)[0]


def in_variable(x):
    handle = Kernel("VarHandleOp", dtype="float32", shape=None)()
    Kernel("AssignVariableOp")(handle, x)
    return lambda: Kernel("ReadVariableOp", dtype="float32")(handle)


def in_list(x):
    empty = Kernel("EmptyTensorList", element_dtype="float32")(-1, -1)
    items = Kernel("TensorListPushBack")(empty, x)
    return lambda: Kernel("TensorListGetItem", element_dtype="float32")(items, 0, -1)


def in_dataset(x):
    dataset = Kernel("TensorDataset", output_shapes=[None])([x])
    return lambda: first_element(dataset)


def in_optional(optional):
    return lambda: Kernel("OptionalGetValue", **FLOATS)(optional)[0]


def in_queue(x):
    queue = Kernel("FIFOQueueV2", component_types=["float32"])()
    for _ in range(2):
        Kernel("QueueEnqueueV2")(queue, [x])
    return lambda: Kernel("QueueDequeueV2", component_types=["float32"])(queue)[0]


def in_array(x):
    handle, flow = Kernel("TensorArrayV3", dtype="float32", clear_after_read=False)(1)
    Kernel("TensorArrayWriteV3")(handle, 0, x, flow)
    return lambda: Kernel("TensorArrayReadV3", dtype="float32")(handle, 0, flow)


STORES = {
    "variable": in_variable,
    "list": in_list,
    "dataset": in_dataset,
    "optional": lambda x: in_optional(Kernel("OptionalFromValue")([x])),
    "function": lambda x: in_optional(Function(WRAP)(x)),
    "queue": in_queue,
    "array": in_array,
    "attribute": lambda x: Kernel("Const", value=x, dtype="float32"),
}


@pytest.mark.parametrize("name", STORES)
def test_stored_state_is_changed_by_no_write(name, fed):
    read = STORES[name](fed)
    np.asarray(fed)[...] = 0
    read().numpy()[...] = 2
    assert (read().numpy() == 1).all()


def test_strings_too():
    words = Tensor.from_value(["a", "b"])
    Kernel("Identity")(words).flat_string()[0] = "changed"
    assert words.numpy().tolist() == [b"a", b"b"]
