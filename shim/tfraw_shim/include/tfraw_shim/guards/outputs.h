// Guards for the tensors that a call writes to.
#pragma once

#include "tfraw_shim/helpers/tensors.h"

namespace tfraw::outputs {

using tensorflow::Tensor;

inline void require_writable(const Tensor& tensor) {
  require(tensors::is_writable(tensor), "the call may write to this tensor, whose memory is read-only: pass a copy, or an empty Tensor()");
}

// Rows of another shape would be joined as if they fitted, or leave a part of the result unset.
template <class Tensors>
void require_joinable(const Tensors& parts) {
  for (const Tensor& part : parts) {
    require(part.IsInitialized(), "a tensor has no buffer");
    bool fits = part.dims() == parts[0].dims();
    for (int d = 1; fits && d < part.dims(); ++d) fits = part.dim_size(d) == parts[0].dim_size(d);
    require(fits, "the tensors must have the same shape, but for its first dimension");
  }
}

// For a tensor that is made on the caller's memory. Nothing could tell whether that holds valid objects.
inline void require_bytes(tensorflow::DataType type, const tensorflow::TensorShape& shape, size_t size) {
  const size_t each = tensors::element_size(type), count = shape.num_elements();
  if (count && !tensorflow::DataTypeCanUseMemcpy(type)) {
    fail(TFRAW_ERROR_VALUE, "the elements of a " + tensorflow::DataTypeString(type) +
                                " tensor cannot come from raw memory: allocate the tensor, and then fill it");
  }
  require(count <= size / each, "the memory is too small for this dtype and shape");
}

// A new shape must not reach past the buffer.
inline void require_room_in(const Tensor& tensor, const int64_t* dims, int count) {
  const int64_t wanted = sizes::shape_of(dims, count).num_elements();
  if (wanted <= tensor.NumElements()) return;
  const tensorflow::TensorBuffer* buffer = tensorflow::DMAHelper::buffer(&tensor);
  const size_t each = tensor.dtype() == tensorflow::DT_STRING ? sizeof(tensorflow::tstring) : tensorflow::DataTypeSize(tensor.dtype());
  require(buffer && each && static_cast<size_t>(wanted) <= buffer->size() / each, "the tensor's buffer is too small for this shape");
}

}  // namespace tfraw::outputs
