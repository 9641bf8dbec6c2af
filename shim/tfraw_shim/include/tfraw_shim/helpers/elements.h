// Typed access to a tensor's elements.
#pragma once

#include "tfraw_shim/helpers/tensors.h"

namespace tfraw::elements {

constexpr int kAnyRank = -1;

// What flat(), scalar(), vec() and matrix() give. Unlike Eigen's maps, it checks indices and keeps the buffer alive.
template <class T>
class TensorElements {
 public:
  TensorElements(const tensorflow::Tensor& tensor, int rank) : tensor_(tensor) {
    constexpr tensorflow::DataType type = tensorflow::DataTypeToEnum<T>::value;
    if (tensor.dtype() != type) {
      fail(TFRAW_ERROR_TYPE, "this tensor's elements are " + tensorflow::DataTypeString(tensor.dtype()) + ", not " +
                                 tensorflow::DataTypeString(type));
    }
    require(tensor.IsInitialized(), "this tensor has no memory");
    if (rank == kAnyRank) {
      static_cast<void>(tensor_.CopyFrom(tensor, {tensor.NumElements()}));
    } else if (rank == 0 ? !tensor_.CopyFrom(tensor, {}) : rank != tensor.dims()) {
      fail(TFRAW_ERROR_VALUE, "a tensor of shape " + tensor.shape().DebugString() + " cannot be read with " +
                                  std::to_string(rank) + " indices");
    }
  }
  TensorElements(const TensorElements&) = delete;

  long long size() const { return tensor_.NumElements(); }
  int rank() const { return tensor_.dims(); }
  long long dimension(int d) const { return require_index(d, rank()), tensor_.dim_size(d); }
  // A tensor of this shape on the same buffer.
  const tensorflow::Tensor& tensor() const { return tensor_; }

  // The element at this row-major index.
  T get(long long i = 0) const { return *at(i); }
  void put(long long i, T value) {
    require(tensors::is_writable(tensor_), "this tensor shares read-only memory", TFRAW_ERROR_TYPE);
    *at(i) = std::move(value);
  }

 private:
  T* at(long long i) const {
    require_index(i, size());
    return static_cast<T*>(const_cast<void*>(tensorflow::DMAHelper::base(&tensor_))) + i;
  }

  tensorflow::Tensor tensor_;
};

template <class T>
std::unique_ptr<TensorElements<T>> of(tensorflow::Tensor& tensor, int rank) {
  return std::make_unique<TensorElements<T>>(tensor, rank);
}

template <class T>
std::unique_ptr<const TensorElements<T>> of(const tensorflow::Tensor& tensor, int rank) {
  return std::make_unique<const TensorElements<T>>(tensor, rank);
}

// The same for one of Eigen's maps of all of a tensor's memory, with the map's shape and type.
template <class Source, class Map>
auto like(Source& source, const Map& map) {
  using T = std::remove_const_t<typename Map::Scalar>;
  std::vector<decltype(source.NumElements())> sizes;
  for (int d = 0; d < map.rank(); ++d) sizes.push_back(map.dimension(d));
  const tensorflow::TensorShape shape = tfraw::sizes::shape_of(sizes.data(), sizes.size());
  tensorflow::Tensor shaped;
  if (source.dtype() == tensorflow::DataTypeToEnum<T>::value) {
    require(shaped.CopyFrom(source, shape), "the shape has another number of elements than the tensor");
  } else {
    require_ok(shaped.BitcastFrom(source, tensorflow::DataTypeToEnum<T>::value, shape));
  }
  return of<T>(static_cast<Source&>(shaped), shape.dims());
}

}  // namespace tfraw::elements
