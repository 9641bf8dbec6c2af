#include "scaler.h"

#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace my {

tensorflow::Tensor Scaler::Apply(const tensorflow::Tensor& input) const {
  tensorflow::Tensor output(tensorflow::DT_FLOAT, input.shape());
  output.flat<float>() = input.flat<float>() * factor_;
  return output;
}

Scaler* NewDoubler() { return new Scaler(2); }

class TripleKernel : public tensorflow::OpKernel {
 public:
  using OpKernel::OpKernel;
  void Compute(tensorflow::OpKernelContext* context) override {
    context->set_output(0, Scaler(3).Apply(context->input(0)));
  }
};

REGISTER_OP("Triple").Input("x: float").Output("y: float");
REGISTER_KERNEL_BUILDER(Name("Triple").Device(tensorflow::DEVICE_CPU), TripleKernel);

}  // namespace my
