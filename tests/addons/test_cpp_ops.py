"""Ops in C++: called from TensorFlow's Python, edited in a running process, and built into a library."""

import subprocess

import pytest

import tfraw
from support import run_script

pytestmark = pytest.mark.builds

# As in TensorFlow's guide, nothing here is in an unnamed namespace.
SOURCE = """
#include "tensorflow/cc/framework/grad_op_registry.h"
#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op_kernel.h"
using namespace tensorflow;

float factor = FACTOR;
float scaled(float x) { return x * factor; }

template <class T>
class ScaleOp : public OpKernel {
 public:
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override {
    static volatile float offset = FACTOR * 100;
    Tensor* y;
    OP_REQUIRES_OK(context, context->allocate_output(0, context->input(0).shape(), &y));
    for (int i = 0; i < y->NumElements(); ++i) y->flat<T>()(i) = scaled(context->input(0).flat<T>()(i)) + offset;
  }
};
struct Settings { int size = FACTOR; };

REGISTER_KERNEL_BUILDER(Name("Scale").Device(DEVICE_CPU).TypeConstraint<float>("T"), ScaleOp<float>);
REGISTER_OP("Scale").Input("x: T").Output("y: T").Attr("T: type").SetShapeFn(shape_inference::SHAPE);
REGISTER_KERNEL_BUILDER(Name("Scale").Device(DEVICE_CPU).TypeConstraint<double>("T"), ScaleOp<double>);
REGISTER_NO_GRADIENT_OP("Scale");
"""


def source(factor, shape="UnchangedShape"):
    return SOURCE.replace("FACTOR", str(factor)).replace("SHAPE", shape)


def test_op_calls_any_registered_op():
    script = """
        import sys, pytest, tfraw
        top = tfraw.op("TopKV2")
        assert "tensorflow" not in sys.modules
        pytest.raises(ValueError, tfraw.op, "Matmul").match("Did you mean MatMul")
        import tensorflow as tf
        assert top([1, 5, 3], 2, sorted=True).indices.numpy().tolist() == [1, 2]
        tfraw.register_op("Twice", inputs=["x: float"], outputs=["y: float"], kernel=lambda x: 2 * x)
        print(tf.function(tfraw.op("Twice"))(tf.constant(4.0)).numpy())
    """
    assert run_script(script, poisoned=False) == "8.0\n"


@pytest.mark.long
def test_an_edited_text_replaces_its_kernels_everywhere():
    script = f"""
        import numpy as np, pytest, tensorflow as tf, tfraw
        first, second = {source(2, "UnknownShape")!r}, {source(3)!r}
        tfraw.cpp(first)
        scale, kernel, one = tfraw.op("Scale"), tfraw.Kernel("Scale"), tf.ones([1])
        traced, folded = tf.function(scale), tf.function(lambda: scale(tf.ones([1])))
        scope = tfraw.Scope.NewRootScope()
        x = tfraw.ops.Placeholder(scope, tfraw.DT_FLOAT)
        tfraw.NodeBuilder("y", "Scale").Input(x.node()).Finalize(scope.graph(), tfraw.Node.null()).check()
        session = tfraw.ScopeSession(scope)

        def show():
            values = [scale(one), scale(np.ones(1)), traced(one), folded(), kernel(np.ones(1, "f"))]
            values += [session.run("y", {{x: [1]}})]
            values += tf.data.Dataset.from_tensors(one).map(scale)
            rank = tf.function(lambda x: scale(x)).get_concrete_function(one).output_shapes.rank
            print({{float(each[0]) for each in values}}, rank, tfraw.scaled(1))

        show()
        with tf.Graph().as_default():
            theirs, y = tf.compat.v1.Session(), scale([1.0])
        theirs.run(y)
        tfraw.cpp(second), show()
        pytest.raises(ValueError, theirs.run, y).match("Make a new one")
        tfraw.cpp(first), show()
        tfraw.cpp(second), tfraw.cpp(second), show()
        other = {source(4)!r}.replace('"T: type"', '"T: type").Attr("more: int = 1"')
        for _ in range(2):
            pytest.raises(tfraw.BuildError, tfraw.cpp, other).match("another definition")
        show()
        pytest.raises(tfraw.BuildError, tfraw.cpp, first + "nope x;").match("nope")
        print(tfraw.Settings().size())
        pytest.raises(tfraw.BuildError, tfraw.cpp, first).match("redefinition")  # Its class is in use now.
        show()
    """
    first, second = "{202.0} None 2.0", "{303.0} 1 3.0"
    printed = run_script(script, timeout=900, poisoned=False).splitlines()
    assert printed == [first, second, first, second, second, "3", second]


@pytest.mark.long
def test_a_library_of_ops_needs_only_tensorflow(tmp_path):
    (tmp_path / "scale.cc").write_text(source(5))
    (tmp_path / "bare.cc").write_text('REGISTER_OP("Bare");')
    library = tfraw.build_op_library([tmp_path / "scale.cc", tmp_path / "bare.cc"], tmp_path / "a b" / "ops.so")
    whole = library.read_bytes()
    with pytest.raises(tfraw.BuildError, match=r"<tfraw.cpp>:2: .*nope.*\n +2 \| int x = nope;"):
        tfraw.build_op_library("\nint x = nope;", library)
    with pytest.raises(tfraw.BuildError, match=r"need lacking\(\)"):
        tfraw.build_op_library("int lacking(); int x = lacking();", library)
    with pytest.raises(tfraw.BuildError, match="does not exist"):
        tfraw.build_op_library("absent.cc", library)
    with pytest.raises(ValueError):
        tfraw.build_op_library(tmp_path / "bare.cc", tmp_path / "bare.cc")
    assert library.read_bytes() == whole
    needs = subprocess.check_output(["readelf", "-d", library], text=True)
    assert "tfraw" not in needs and "PATH" not in needs
    script = f"""
        import sys, tensorflow as tf
        ops = tf.load_op_library({str(library)!r})
        print(ops.scale([1.0]).numpy(), hasattr(ops, "bare"), "tfraw" in sys.modules)
    """
    assert run_script(script, poisoned=False) == "[505.] True False\n"
