// All the inputs of a call in one string, so that any number of them cost one crossing.
//
// The string is a run of records, made of native int64 values:
//   kTensor                              the next of the tensors that are passed beside the string
//   kList, length                        a list input, whose elements follow
//   DataType, rank, each size, bytes     a tensor of plain numbers, which is copied
#pragma once

#include "tfraw_shim/helpers/tensors.h"

namespace tfraw::packing {

using tensorflow::StringPiece;
using tensorflow::Tensor;

constexpr long long kTensor = -1, kList = -2;

inline Tensor take_array(StringPiece& packed, long long type) {
  require(type == static_cast<int>(type) && tensorflow::DataType_IsValid(type), "this number is not a DataType");
  tensors::require_plain(static_cast<tensorflow::DataType>(type));
  tensorflow::gtl::InlinedVector<tensorflow::int64, 6> sizes;
  for (long long rank = tensors::take_number(packed); rank > 0; --rank) sizes.push_back(tensors::take_number(packed));
  tensorflow::TensorShape shape;
  require_ok(tensorflow::TensorShapeUtils::MakeShape(sizes.data(), sizes.size(), &shape));
  const size_t item_size = tensorflow::DataTypeSize(static_cast<tensorflow::DataType>(type));
  require(static_cast<size_t>(shape.num_elements()) <= packed.size() / item_size, "the packed data ends too early");

  Tensor tensor(static_cast<tensorflow::DataType>(type), shape);
  tensors::require_allocated(tensor);
  const size_t size = shape.num_elements() * item_size;
  if (size) std::memcpy(tensorflow::DMAHelper::base(&tensor), packed.data(), size);
  packed.remove_prefix(size);
  return tensor;
}

// Appends the tensors, those of lists in line, and the length of each list.
template <class Tensors>
void unpack(StringPiece packed, const std::vector<Tensor>& beside, Tensors& inputs, std::vector<int>& lengths) {
  size_t next = 0;
  while (!packed.empty()) {
    const long long tag = tensors::take_number(packed);
    if (tag == kTensor) {
      require_index(next, beside.size());
      inputs.push_back(beside[next++]);
    } else if (tag == kList) {
      const long long length = tensors::take_number(packed);
      require(0 <= length && length == static_cast<int>(length), "this is not the length of a list");
      lengths.push_back(length);
    } else {
      inputs.push_back(take_array(packed, tag));
    }
  }
}

}  // namespace tfraw::packing
