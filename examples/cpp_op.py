"""Defines an op and its kernel in C++, in the running process, and calls it from a `tf.function`."""

import tensorflow as tf

import tfraw

tfraw.cpp("""
#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op_kernel.h"

using namespace tensorflow;

REGISTER_OP("RunningSum").Input("x: float").Output("y: float").SetShapeFn(shape_inference::UnchangedShape);

namespace {
struct RunningSum : OpKernel {
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override {
    const auto x = context->input(0).flat<float>();
    Tensor* y;
    OP_REQUIRES_OK(context, context->allocate_output(0, context->input(0).shape(), &y));
    float sum = 0;
    for (int i = 0; i < x.size(); ++i) y->flat<float>()(i) = sum += x(i);
  }
};
}

REGISTER_KERNEL_BUILDER(Name("RunningSum").Device(DEVICE_CPU), RunningSum);
""")

running_sum = tf.function(tfraw.op("RunningSum"))
print(running_sum(tf.constant([1.0, 2.0, 3.5])).numpy().tolist())
