// Moves data between tensors and foreign memory, and checks what a Tensor's members take for granted.
#pragma once

#include "tensorflow/core/common_runtime/dma_helper.h"
#include "tensorflow/core/framework/allocation_description.pb.h"
#include "tensorflow/core/framework/tensor.h"
#include "tensorflow/core/framework/tensor.pb.h"
#include "tensorflow/core/framework/tensor_util.h"
#include "tfraw_shim/callbacks.h"
#include "tfraw_shim/guards/sizes.h"

namespace tfraw::tensors {

using tensorflow::DataType;
using tensorflow::StringPiece;
using tensorflow::Tensor;
using tensorflow::TensorShape;

constexpr uintptr_t kAlignment = 64;

// Bytes per element. Refuses the types that no tensor can have.
inline size_t element_size(DataType type) {
  if (type == tensorflow::DT_STRING) return sizeof(tensorflow::tstring);
  if (type == tensorflow::DT_VARIANT || type == tensorflow::DT_RESOURCE) return kAlignment;  // At least.
  const int size = tensorflow::DataTypeSize(type);
  if (size <= 0) fail(TFRAW_ERROR_VALUE, "no tensor can have the type " + tensorflow::DataTypeString(type));
  return size;
}

// TensorFlow would retry for seconds, and then give a tensor with null data.
inline void require_room_for(DataType type, const TensorShape& shape) {
  require_room(shape.num_elements(), element_size(type));
}

inline void require_room_for(const tensorflow::TensorProto& proto) {
  if (TensorShape::IsValid(proto.tensor_shape())) {
    require_room(TensorShape(proto.tensor_shape()).num_elements(), std::max(1, tensorflow::DataTypeSize(proto.dtype())));
  }
}

inline void require_allocated(const Tensor& tensor) {
  require(tensor.IsInitialized(), "the allocator gave this tensor no memory", TFRAW_ERROR_MEMORY);
}

inline Tensor allocated(DataType type, const TensorShape& shape, tensorflow::Allocator* allocator = nullptr) {
  require_room_for(type, shape);
  Tensor tensor = allocator ? Tensor(allocator, type, shape) : Tensor(type, shape);
  require_allocated(tensor);
  return tensor;
}

// New memory has whatever a freed tensor left there.
inline void zero(const Tensor& tensor) {
  if (!tensorflow::DataTypeCanUseMemcpy(tensor.dtype()) || tensor.NumElements() == 0) return;
  const StringPiece bytes = tensor.tensor_data();
  std::memset(const_cast<char*>(bytes.data()), 0, bytes.size());
}

inline void require_plain(DataType type) {
  if (tensorflow::DataTypeCanUseMemcpy(type) && tensorflow::DataTypeSize(type) > 0) return;
  fail(TFRAW_ERROR_TYPE, "the elements of a " + tensorflow::DataTypeString(type) + " tensor are not plain bytes");
}

template <class BufferPointer>
void require_fits(DataType type, const TensorShape& shape, const BufferPointer& buffer) {
  require_plain(type);
  const size_t room = buffer && buffer->data() ? buffer->size() / element_size(type) : 0;
  require(static_cast<size_t>(shape.num_elements()) <= room, "the buffer is too small for this type and shape");
}

// Foreign memory. Since it does not own that, no kernel reuses it for an output.
class SharedBuffer final : public tensorflow::TensorBuffer {
 public:
  SharedBuffer(void* data, size_t size, bool writable, Keeper owner)
      : TensorBuffer(data), writable(writable), size_(size), owner_(std::move(owner)) {}

  size_t size() const override { return size_; }
  TensorBuffer* root_buffer() override { return this; }
  bool OwnsMemory() const override { return false; }
  void FillAllocationDescription(tensorflow::AllocationDescription* description) const override {
    description->set_requested_bytes(size_);
    description->set_allocator_name("tfraw_shared");
  }

  const bool writable;

 private:
  size_t size_;
  Keeper owner_;
};

// The buffer knows, so that this holds for every tensor that TensorFlow derives from a shared one.
inline bool is_writable(const Tensor& tensor) {
  auto* buffer = const_cast<tensorflow::TensorBuffer*>(tensorflow::DMAHelper::buffer(&tensor));
  if (!buffer) return true;
  tensorflow::TensorBuffer* root = buffer->root_buffer();
  const auto* shared = root->OwnsMemory() ? nullptr : dynamic_cast<const SharedBuffer*>(root);
  return !shared || shared->writable;
}

// The DataType and then each size, packed as native int64 values in one string, which is far cheaper than a vector.
struct Layout {
  explicit Layout(StringPiece packed) {
    require(!packed.empty() && packed.size() % sizeof(int64_t) == 0, "the packed numbers end too early");
    tensorflow::gtl::InlinedVector<tensorflow::int64, 7> numbers(packed.size() / sizeof(int64_t));
    std::memcpy(numbers.data(), packed.data(), packed.size());
    type = static_cast<DataType>(numbers[0]);
    shape = sizes::shape_of(numbers.data() + 1, numbers.size() - 1);
  }

  DataType type;
  TensorShape shape;
};

inline Tensor allocate(StringPiece packed) {
  const Layout layout(packed);
  return allocated(layout.type, layout.shape);
}

inline Tensor share_bytes(StringPiece packed, uintptr_t address, size_t size, bool writable, Keeper owner) {
  const Layout layout(packed);
  require(address % kAlignment == 0, "a tensor's memory must be aligned to 64 bytes");
  // TensorFlow takes a buffer's size for that of the elements, and would copy the surplus past the end of a copy.
  require_plain(layout.type);
  const size_t width = element_size(layout.type), count = layout.shape.num_elements();
  if (count <= size / width) size = count * width;
  auto* buffer = new SharedBuffer(reinterpret_cast<void*>(address), size, writable, std::move(owner));
  tensorflow::core::ScopedUnref unref(buffer);
  require_fits(layout.type, layout.shape, buffer);
  return Tensor(layout.type, layout.shape, buffer);
}

// Unlike tensor::DeepCopy, this takes every type and alignment.
inline Tensor deep_copy(const Tensor& tensor) {
  require(tensor.IsInitialized(), "this tensor has no memory");
  Tensor copy(tensor.dtype(), tensor.shape());
  require_allocated(copy);
  if (tensor.dtype() == tensorflow::DT_RESOURCE) {
    using tensorflow::ResourceHandle;
    std::copy_n(tensor.unaligned_flat<ResourceHandle>().data(), tensor.NumElements(), copy.unaligned_flat<ResourceHandle>().data());
  } else if (tensorflow::DataTypeCanUseMemcpy(tensor.dtype()) && tensor.NumElements() > 0) {
    const StringPiece bytes = copy.tensor_data();  // The original's buffer may be larger.
    std::memcpy(const_cast<char*>(bytes.data()), tensor.tensor_data().data(), bytes.size());
  } else if (tensor.NumElements() > 0) {
    tensorflow::tensor::DeepCopy(tensor, &copy);
  }
  return copy;
}

// Resource handles that are not aligned abort even when they are printed, so such a slice is a copy.
inline Tensor printable(Tensor slice) {
  return slice.dtype() == tensorflow::DT_RESOURCE && !slice.IsAligned() ? deep_copy(slice) : slice;
}

}  // namespace tfraw::tensors
