"""Runs a graph through ctypes, without importing tfraw.

python client.py "$(tfraw info --path)"
"""

import ctypes
import sys
from pathlib import Path

from ctypes_generator import Bindings, Error, Object

GRAPH = """
    node { name: 'x' op: 'Const' attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'value' value { tensor {
        dtype: DT_FLOAT tensor_shape { dim { size: 2 } dim { size: 2 } } float_val: [1, 2, 3, 4] } } } }
    node { name: 'y' op: 'MatMul' input: 'x' input: 'x' attr { key: 'T' value { type: DT_FLOAT } } }
"""

if len(sys.argv) != 2:
    sys.exit("Give the build's folder, which `tfraw info --path` prints.")
tf = Bindings(Path(sys.argv[1], "tfraw.json"))


def check(status: Object | None) -> None:
    """A Status that is OK arrives as None."""
    if status:
        raise RuntimeError(f"status {tf.Status__code_const(status)}: {tf.Status__message_const(status).decode()}")


def fetch(session: Object, name: str) -> Object:
    fetches, outputs = tf.StringVector__new(), tf.TensorVector__new()
    tf.StringVector__push_back__string_cref(fetches, name)
    run = tf.Session__Run__StringTensorPairVector_cref__StringVector_cref__StringVector_cref__TensorVector_ptr
    check(run(session, tf.StringTensorPairVector__new(), fetches, tf.StringVector__new(), outputs))
    tensor: Object = tf.TensorVector__get_const__int64(outputs, 0)  # Borrowed, so it keeps `outputs` alive.
    return tensor


graph = tf.GraphDef__new()
tf.ParseTextFormat__string_cref__protobuf_Message_ptr(GRAPH, graph)
status, session = tf.NewSession__SessionOptions_cref__Session_ptr_ptr(tf.SessionOptions__new())
check(status)
check(tf.Session__Create__GraphDef_cref(session, graph))

y = fetch(session, "y")
assert tf.Tensor__dtype_const(y) == tf.enums["DataType"].DT_FLOAT
values = list((ctypes.c_float * tf.Tensor__NumElements_const(y)).from_address(tf.Tensor__data_const(y)))
assert values == [7, 10, 15, 22]
print("square:", *(f"{value:g}" for value in values))

try:
    fetch(session, "nowhere")
except RuntimeError as failure:
    print(failure)
try:
    tf.Tensor__dim_size_const__int32(y, 5)
except Error as error:
    print("error:", error)
