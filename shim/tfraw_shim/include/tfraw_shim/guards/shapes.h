// What the members of shapes and slices would otherwise CHECK, or not check at all.
#pragma once

#include "tensorflow/core/framework/tensor_shape.h"
#include "tensorflow/core/framework/tensor_slice.h"
#include "tfraw_shim/core.h"

namespace tfraw::shapes {

using Sizes = std::vector<long long>;

template <class Shape>
constexpr bool is_partial = std::is_base_of_v<tensorflow::TensorShapeBase<tensorflow::PartialTensorShape>, Shape>;

template <class Shape, class Range>
void require_sizes(const Range& sizes) {
  require(sizes.size() <= static_cast<size_t>(Shape::MaxDimensions()), "a shape can have at most 254 dimensions");
  long long product = 1;
  for (const long long size : sizes) {
    if (size < (is_partial<Shape> ? -1 : 0)) {
      fail(TFRAW_ERROR_VALUE, "a dimension cannot have the size " + std::to_string(size) +
                                  (size == -1 ? "; a PartialTensorShape can" : ""));
    }
    require(size < 0 || !__builtin_mul_overflow(product, size, &product), "this shape has more than 2**63 elements");
  }
}

template <class Shape>
void require_valid(const tensorflow::TensorShapeProto& proto) {
  require_ok(Shape::IsValidShape(proto));
  Sizes sizes;
  for (const auto& dimension : proto.dim()) sizes.push_back(dimension.size());
  require_sizes<Shape>(sizes);
}

template <class Shape>
Sizes sizes_of(const Shape& shape) {
  Sizes sizes;
  for (int d = 0; d < shape.dims(); ++d) sizes.push_back(shape.dim_size(d));
  return sizes;
}

// Checks the shape that results when `added` replaces the dimensions from `first` up to `limit`.
template <class Shape>
void require_splice(const Shape& shape, long long first, long long limit, const Sizes& added) {
  require(!shape.unknown_rank(), "this shape's rank is unknown");
  require_index(first, shape.dims() + 1);
  require_index(limit, shape.dims() + 1);
  Sizes sizes = sizes_of(shape);
  sizes.insert(sizes.erase(sizes.begin() + first, sizes.begin() + std::max(first, limit)), added.begin(), added.end());
  require_sizes<Shape>(sizes);
}

template <class Shape>
void require_append(const Shape& shape, const Sizes& added) {
  if (!shape.unknown_rank()) require_splice(shape, shape.dims(), shape.dims(), added);
}

template <class Shape>
void require_removal(const Shape& shape, long long begin, long long end) {
  const auto from_end = [&](long long d) { return d < 0 ? shape.dims() + d + 1 : d; };
  if (!shape.unknown_rank()) require_splice(shape, from_end(begin), from_end(end), {});
}

inline void require_rank(long long rank) {
  require(rank >= 0 && rank <= tensorflow::TensorShape::MaxDimensions(), "a rank must be between 0 and 254");
}

inline tensorflow::TensorSlice parse_slice(const std::string& text) {
  tensorflow::TensorSlice slice;
  require_ok(tensorflow::TensorSlice::Parse(text, &slice));
  return slice;
}

}  // namespace tfraw::shapes
