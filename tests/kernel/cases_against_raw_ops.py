"""Each op gives through a Kernel what it gives through tf.raw_ops."""

import inspect

import numpy as np
import pytest
import tensorflow as tf

import tfraw

random = np.random.default_rng(0)
X, Y = random.uniform(0.1, 0.9, (2, 4, 4)).astype(np.float32)
M, N = random.integers(1, 9, (2, 4, 4), dtype=np.int32)
DEFINITE = X @ X.T + np.eye(4, dtype=np.float32)
COMPLEX = (X + 1j * Y).astype(np.complex64)
IMAGE = random.normal(size=(1, 8, 8, 4)).astype(np.float32)
WORDS = np.array([b" one two", b"Three\0"], object)
WINDOW = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "VALID"}


def each(names, *inputs, **attrs):
    return [pytest.param(name, inputs, attrs, id=name) for name in names.split()]


CASES = [
    *each("Abs Acos Asin Asinh Atan Atanh Ceil Cos Cosh Digamma Elu Erf Erfc Exp Expm1 Floor IsFinite IsNan", X),
    *each("Lgamma Log Log1p LogSoftmax Neg Reciprocal Relu Relu6 Rint Round Rsqrt Selu Sigmoid Sign Sin Sinh", X),
    *each("Softmax Softplus Softsign Sqrt Square Tan Tanh Identity OnesLike ZerosLike Shape Size Rank L2Loss", X),
    *each("AddV2 Sub Mul RealDiv DivNoNan Pow Maximum Minimum Atan2 SquaredDifference Xlogy Igamma MatMul", X, Y),
    *each("Less LessEqual Greater GreaterEqual Equal NotEqual FloorDiv FloorMod", M, N),
    *each("BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift", M, N),
    *each("LogicalAnd LogicalOr", X > 0.5, Y > 0.5),
    *each("LogicalNot Where", X > 0.5),
    *each("All Any", X > 0.5, 0),
    *each("Sum Prod Mean Max Min", X, [1], keep_dims=True),
    *each("ArgMax ArgMin Cumsum Cumprod ExpandDims", X, 1),
    *each("Cholesky MatrixInverse MatrixDeterminant LogMatrixDeterminant Qr SelfAdjointEigV2", DEFINITE),
    *each("MatrixSolve MatrixTriangularSolve", DEFINITE, Y),
    *each("Real Imag Conj Angle ComplexAbs FFT IFFT2D", COMPLEX),
    *each("AddN Pack ShapeN", [X, Y, X]),
    *each("IdentityN", [X, M, WORDS]),
    *each("ConcatV2", [X, Y], 1),
    *each("Split", 0, X, num_split=2),
    *each("Unpack", X, num=4),
    *each("Unique UniqueWithCounts", M.ravel(), out_idx=tf.int64),
    *each("TopKV2", X, 2),
    *each("Reshape Tile BroadcastTo", X, [4, 4]),
    *each("Transpose", X, [1, 0]),
    *each("ReverseV2", X, [0]),
    *each("Slice", X, [1, 1], [2, 2]),
    *each("StridedSlice", X, [0, 3], [4, 0], [2, -1], end_mask=2),
    *each("Pad", X, [[1, 0], [0, 2]]),
    *each("GatherV2", X, [3, 0], 1),
    *each("SelectV2", X > Y, X, 0),
    *each("ClipByValue", X, 0.25, 0.75),
    *each("OneHot", [0, 2], 3, 1.0, 0.0),
    *each("Fill", [2, 3], 7),
    *each("Range", 1, 9, 2),
    *each("SegmentSum", X, [0, 0, 1, 1]),
    *each("Cast", X, DstT=tf.bfloat16),
    *each("Bitcast", X, type=tf.uint8),
    *each("EnsureShape", X, shape=[None, 4]),
    *each("LeakyRelu", X - Y, alpha=0.5),
    *each("Bucketize", X, boundaries=[0.25, 0.5]),
    *each("Conv2D", IMAGE, X.reshape(2, 2, 4, 1), strides=[1, 1, 1, 1], padding="SAME"),
    *each("MaxPool AvgPool", IMAGE, **WINDOW),
    *each("BiasAdd", IMAGE, X[0]),
    *each("ResizeBilinear", IMAGE, [3, 5]),
    *each("Einsum", [X, Y], equation="ij,kj->ik"),
    *each("StatelessRandomUniform", [5], [1, 2]),
    *each("StringLength StringLower StringUpper StringStrip EncodeBase64", WORDS),
    *each("StringJoin", [WORDS, WORDS], separator="-"),
    *each("StringSplitV2", WORDS, " "),
    *each("AsString", M),
    *each("QuantizeV2", X, 0, 1, T=tf.quint8),
]


def test_there_are_a_hundred_ops():
    assert len({case.id for case in CASES}) >= 100


@pytest.mark.parametrize(("op", "inputs", "attrs"), CASES)
def test_op(op, inputs, attrs):
    raw_op = getattr(tf.raw_ops, op)
    named = dict(zip(inspect.signature(raw_op).parameters, inputs, strict=False))
    expected = tf.nest.flatten(raw_op(**named, **attrs))

    tensors = tf.nest.map_structure(lambda v: tfraw.Tensor.from_numpy(v) if isinstance(v, np.ndarray) else v, inputs)
    kernel = tfraw.Kernel(op, **attrs)
    for given in (inputs, tensors, tensors):  # The repeat would show an input that was overwritten.
        result = kernel(*given)
        for ours, theirs in zip(result if isinstance(result, tuple) else [result], expected, strict=True):
            assert (ours.dtype(), tuple(ours.shape())) == (theirs.dtype.as_datatype_enum, tuple(theirs.shape))
            if theirs.dtype in (tf.float32, tf.complex64):
                np.testing.assert_allclose(ours.numpy(), theirs.numpy(), rtol=1e-5, atol=1e-6)
            else:
                assert ours.numpy().tolist() == np.asarray(theirs.numpy(), ours.numpy().dtype).tolist()
