// A user's own C++, whose types mix with TensorFlow's.
#pragma once

#include "tensorflow/core/framework/tensor.h"

namespace my {

class Scaler {
 public:
  explicit Scaler(float factor) : factor_(factor) {}

  // A new float tensor with each element multiplied by the factor.
  tensorflow::Tensor Apply(const tensorflow::Tensor& input) const;

 private:
  float factor_;
};

Scaler* NewDoubler();

}  // namespace my
