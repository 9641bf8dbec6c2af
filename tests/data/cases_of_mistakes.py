"""Mistakes that TensorFlow would answer with an abort, a segfault, a stall or garbage."""

import copy

import numpy as np
import pytest

import tfraw

NAMES = {
    **{name: getattr(tfraw, name) for name in ("Tensor", "TensorShape", "PartialTensorShape", "TensorSlice")},
    "np": np,
    "tfraw": tfraw,
    "FLOAT": tfraw.DT_FLOAT,
    "cpu": tfraw.cpu_allocator(),
    "matrix": tfraw.Tensor.from_value(np.ones((2, 3), np.float32)),
}
MISTAKES = {
    ValueError: [
        "TensorShape([-1])",
        "PartialTensorShape([-2])",
        "TensorShape([2**40, 2**40])",
        "TensorShape([1] * 255)",
        "TensorShape([1] * 254).AddDim(1)",
        "TensorShape([1]).AddDim(-1)",
        "TensorShape([2**40]).AppendShape(TensorShape([2**40]))",
        "TensorShape([2**40, 1]).set_dim(1, 2**40)",
        "TensorShape([0, 2**40, 2**40]).RemoveDim(0)",
        "PartialTensorShape([1]).AppendShapeWithStatus(PartialTensorShape())",
        "PartialTensorShape([1]).Concatenate(-5)",
        "PartialTensorShape().InsertDim(0, 1)",
        "PartialTensorShape().RemoveLastDims(1)",
        "PartialTensorShape().dim_sizes()",
        "TensorSlice(-1)",
        "TensorSlice(2).Extend(1)",
        "TensorSlice(2).UpdateToCover(TensorSlice(1))",
        "Tensor(FLOAT, [-1])",
        "Tensor(tfraw.DT_INVALID, [1])",
        "Tensor(tfraw.DT_FLOAT_REF, [1])",
        "Tensor(77, [1])",
        "Tensor(cpu, tfraw.DT_INVALID, [1], tfraw.AllocationAttributes())",
        "Tensor().RefCount()",
        "tfraw.DataTypeSize(-1)",
        "cpu.AllocateRaw(3, 8)",
        "tfraw.NodeDef().ParseFromArray(b'', -1)",
        "tfraw.FullTypeDef.from_text('args { ' * 100_000)",
    ],
    IndexError: [
        "TensorShape([1]).dim_size(1)",
        "TensorShape([1]).dim_size(-1)",
        "TensorShape([1]).set_dim(1, 1)",
        "TensorShape([1]).InsertDim(2, 1)",
        "TensorShape([1]).RemoveDim(1)",
        "TensorShape([1]).RemoveLastDims(2)",
        "TensorShape([1]).RemoveDimRange(0, 2)",
        "TensorSlice(1).start(1)",
        "TensorSlice(1).set_length(-1, 0)",
        "matrix.dim_size(2)",
        "matrix.Slice(0, 3)",
        "matrix.Slice(2, 1)",
        "matrix.SubSlice(2)",
        "Tensor(1).Slice(0, 0)",
        "Tensor(1).SubSlice(0)",
        "tfraw.GraphDef().node(0)",
        "tfraw.Cord.Advance(tfraw.Cord('ab').char_begin(), 3)",
        "tfraw.Cord('ab').char_end().increment()",
        "tfraw.Graph(tfraw.OpRegistry.Global()).edges().end().increment()",
        "tfraw.NodeDef().set_input(0, 'a')",
        "tfraw.NodeDef().input()[0]",
    ],
    MemoryError: [
        "Tensor(FLOAT, [2**50])",
        "Tensor(cpu, tfraw.DT_STRING, [2**62])",
        "Tensor.BuildTensor(FLOAT, [2**50], Tensor())",
        "Tensor.from_numpy(np.broadcast_to(1.0, [2**50]))",
        "Tensor().FromProto(tfraw.TensorProto.from_text('dtype: DT_FLOAT tensor_shape { dim { size: %d } }' % 2**50))",
        "cpu.AllocateRaw(64, 2**63)",
    ],
    TypeError: [
        "Tensor(tfraw.DT_RESOURCE, [1]).tensor_data()",
        "tfraw.NodeDef().SerializeToArray(b'read only', 9)",
        "TensorShape(5)",
        "TensorShape([1.5])",
        "bool(tfraw.OkStatus())",
        "matrix.shape().AddDim(1)",
    ],
    tfraw.StatusError: [
        "TensorShape(tfraw.TensorShapeProto.from_text('dim { size: -1 }'))",
        "TensorSlice.ParseOrDie('x')",
        "Tensor().UnsafeCopyFromInternal(matrix, FLOAT, [7])",
    ],
}


@pytest.mark.parametrize(("error", "code"), [(error, code) for error, codes in MISTAKES.items() for code in codes])
def test_mistake(error, code):
    with pytest.raises(error):
        eval(code, NAMES)


def test_the_guards_let_what_is_right_through():
    shape = tfraw.PartialTensorShape([2, -1])
    shape.AppendShape(shape)
    shape.InsertDim(4, 0)
    shape.set_dim(0, 7)
    shape.RemoveDimRange(1, -3)
    assert list(shape) == [7, -1, 0]
    assert list(NAMES["matrix"].Slice(2, 2).shape()) == [0, 3]


@pytest.mark.parametrize("data_type", [t for t in tfraw.DataType if 0 < t < 100], ids=repr)
def test_a_tensor_of_every_type(data_type):
    tensor = tfraw.Tensor(data_type, [3])
    assert copy.deepcopy(tensor.Slice(1, 3)).NumElements() == 2
    assert tfraw.DataTypeString(data_type) in repr(tensor.Slice(1, 3))


def test_a_message_takes_its_own_part_and_its_own_holder():
    outer = tfraw.FullTypeDef.from_text('args { args { s: "a string too long to be stored in line" } }')
    outer.mutable_args(0).MergeFrom(outer)
    assert outer.args(0).args_size() == 2
    outer.CopyFrom(outer.args(0).args(0))
    assert outer.to_text() == 's: "a string too long to be stored in line"\n'
