// A shape from sizes that nobody has checked.
#pragma once

#include "tensorflow/core/framework/tensor_shape.h"
#include "tfraw_shim/core.h"

namespace tfraw::sizes {

template <class Size>
tensorflow::TensorShape shape_of(const Size* sizes, long long count) {
  static_assert(sizeof(Size) == sizeof(int64_t));
  require(count >= 0, "the number of dimensions must not be negative");
  tensorflow::TensorShape shape;
  if (!count) return shape;
  const auto* same = reinterpret_cast<const decltype(shape.num_elements())*>(TFRAW_NOT_NULL(sizes, "sizes"));
  require_ok(tensorflow::TensorShapeUtils::MakeShape(same, count, &shape));
  return shape;
}

}  // namespace tfraw::sizes
