"""Calls of over a hundred ops. The tests compare each with tf.raw_ops, and the benchmark draws its mix from them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

random = np.random.default_rng(0)
X, Y = random.uniform(0.1, 0.9, (2, 4, 4)).astype(np.float32)
M, N = random.integers(1, 9, (2, 4, 4), dtype=np.int32)
DEFINITE = X @ X.T + np.eye(4, dtype=np.float32)
COMPLEX = (X + 1j * Y).astype(np.complex64)
IMAGE = random.normal(size=(1, 8, 8, 4)).astype(np.float32)
WORDS = np.array([b" one two", b"Three\0"], object)
WINDOW = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "VALID"}


class OpCall(NamedTuple):
    op: str
    inputs: tuple[Any, ...]
    attrs: dict[str, Any]


def each(names: str, *inputs: Any, **attrs: Any) -> list[OpCall]:
    return [OpCall(name, inputs, attrs) for name in names.split()]


CALLS = [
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
