// A tensor's buffer has only a raw pointer to its allocator, and may be passed on to anything in TensorFlow.
#pragma once

#include <atomic>

#include "tensorflow/core/framework/allocator.h"
#include "tfraw_shim/core.h"

namespace tfraw::allocators {

// It lives until its owner has released it and all its memory has come back, as a TrackingAllocator does.
class CountedWrapper final : public tensorflow::AllocatorWrapper {
 public:
  using AllocatorWrapper::AllocatorWrapper;

  void* AllocateRaw(size_t alignment, size_t size) override { return counted(wrapped()->AllocateRaw(alignment, size)); }

  void* AllocateRaw(size_t alignment, size_t size, const tensorflow::AllocationAttributes& attributes) override {
    return counted(wrapped()->AllocateRaw(alignment, size, attributes));
  }

  void DeallocateRaw(void* memory) override {
    wrapped()->DeallocateRaw(memory);
    if (memory) Unref();
  }

  void Unref() {
    if (--users_ == 0) delete this;
  }

 private:
  void* counted(void* memory) {
    users_ += memory != nullptr;
    return memory;
  }

  std::atomic<long> users_{1};
};

inline void release(tensorflow::AllocatorWrapper& wrapper) {
  auto* counted = dynamic_cast<CountedWrapper*>(&wrapper);
  counted ? counted->Unref() : delete &wrapper;
}

}  // namespace tfraw::allocators
