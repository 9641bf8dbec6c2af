// From a handle to its resource, and from a resource to a handle.
#pragma once

#if __has_include("tensorflow/core/framework/resource_base.h")
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/resource_mgr.h"
#include "tensorflow/core/framework/resource_var.h"
#include "tfraw_shim/helpers/tensors.h"

namespace tfraw::resources {

// A ResourceMgr files a resource under a template argument. This one stands for the type that `described` names.
struct OfAnyType : tensorflow::ResourceBase {
  static inline thread_local const tensorflow::ResourceHandle* described = nullptr;
};

}  // namespace tfraw::resources

template <>
inline tensorflow::TypeIndex tensorflow::TypeIndex::Make<tfraw::resources::OfAnyType>() {
  const ResourceHandle& handle = *tfraw::resources::OfAnyType::described;
  return TypeIndex(handle.hash_code(), handle.maybe_type_name().c_str());
}

namespace tfraw::resources {

using namespace tensorflow;
using Reference = core::RefCountPtr<ResourceBase>;

inline Reference find(const ResourceMgr& manager, const ResourceHandle& handle) {
  ResourceBase* found = nullptr;
  return Reference(manager.Lookup(handle, &found).ok() ? found : nullptr);
}

// It points into the handle.
inline TypeIndex type_of(const ResourceHandle& handle) {
  OfAnyType::described = &handle;
  return TypeIndex::Make<OfAnyType>();
}

// The entry goes when the resource does.
inline Status try_to_publish(ResourceMgr& manager, const ResourceHandle& handle, ResourceBase* resource) {
  OfAnyType::described = &handle;
  return manager.CreateUnowned(handle.container(), handle.name(), static_cast<OfAnyType*>(resource));
}

inline void publish(ResourceMgr& manager, const ResourceHandle& handle, ResourceBase* resource) {
  const Status status = try_to_publish(manager, handle, resource);
  if (!status.ok() && find(manager, handle).get() != resource) require_ok(status);
}

// Lets the ops of both managers reach the resources in `tensor`. Some look even an anonymous one up by its name.
inline void share(const Tensor& tensor, ResourceMgr& first, ResourceMgr& second) {
  if (tensor.dtype() != DT_RESOURCE || !tensor.IsInitialized()) return;
  const auto handles = tensor.unaligned_flat<ResourceHandle>();
  for (long long i = 0; i < handles.size(); ++i) {
    const Reference in_first = find(first, handles(i)), in_second = find(second, handles(i));
    if (in_first && !in_second) publish(second, handles(i), in_first.get());
    if (in_second && !in_first) publish(first, handles(i), in_second.get());
    if (in_first && in_second && in_first != in_second) {
      fail(TFRAW_ERROR_VALUE, "TensorFlow and tfraw each have a resource named " + handles(i).name() + ": rename one");
    }
  }
}

inline const ResourceHandle& only_handle(const Tensor& tensor) {
  require(tensor.dtype() == DT_RESOURCE && tensor.IsInitialized() && tensor.NumElements() == 1,
          "expected a tensor with one resource handle");
  return tensor.unaligned_flat<ResourceHandle>()(0);
}

inline Reference look_up(const ResourceMgr& manager, const Tensor& tensor) {
  const ResourceHandle& handle = only_handle(tensor);
  ResourceBase* found = handle.resource().get();
  if (found) {
    found->Ref();
  } else {
    require_ok(manager.Lookup(handle, &found));
  }
  return Reference(found);
}

// A variable shares its buffer with the tensors that it was read into or assigned from, cached constants among them.
// As TensorFlow's own in-place ops do, this ends that, so that a write changes the variable alone.
inline void allow_writes_in_place(Var& variable) {
  if (variable.copy_on_read_mode.load()) return;
  mutex_lock lock(*variable.mu());
  Tensor& value = *variable.tensor();
  if (value.IsInitialized() && value.NumElements() > 0 && !value.RefCountIsOne()) value = tensors::deep_copy(value);
  variable.copy_on_read_mode.store(true);
}

// For when nothing can write in place any more. False if something else still has the buffer. TensorFlow's own sparse ops
// turn the mode on again as they need it.
inline bool stop_copying_on_read(Var& variable) {
  if (!variable.mu()->try_lock()) return false;
  const bool is_alone = variable.tensor()->NumElements() == 0 || variable.tensor()->RefCountIsOne();
  if (is_alone) variable.copy_on_read_mode.store(false);
  variable.mu()->unlock();
  return is_alone;
}

// A new reference, or null for a resource of another kind.
inline Var* variable(const ResourceMgr& manager, const Tensor& tensor) {
  if (!only_handle(tensor).ValidateType<Var>().ok()) return nullptr;
  Reference found = look_up(manager, tensor);
  allow_writes_in_place(*static_cast<Var*>(found.get()));
  return static_cast<Var*>(found.release());
}

inline ResourceMgr& manager_of(const OpKernelContext& context) {
  require(context.resource_manager(), "this context has no resource manager");
  return *context.resource_manager();
}

// The handle of the input that has this resource, or else a new one, which keeps the resource alive.
inline Tensor handle_for(OpKernelContext& context, ResourceBase& resource) {
  ResourceMgr& manager = manager_of(context);
  for (int index = 0; index < context.num_inputs(); ++index) {
    if (!context.has_input(index) || context.input_is_ref(index)) continue;
    const Tensor& input = context.input(index);
    if (input.dtype() != DT_RESOURCE || input.NumElements() != 1) continue;
    const ResourceHandle& handle = only_handle(input);
    if (handle.resource().get() == &resource || find(manager, handle).get() == &resource) return input;
  }
  const TypeIndex type = dynamic_cast<Var*>(&resource) ? TypeIndex::Make<Var>() : TypeIndex::Make<ResourceBase>();
  Tensor tensor = tensors::allocated(DT_RESOURCE, TensorShape());
  resource.Ref();
  ResourceHandle& handle = tensor.scalar<ResourceHandle>()();
  handle = ResourceHandle::MakeRefCountingHandle(&resource, context.device()->name(), type);
  publish(manager, handle, &resource);
  return tensor;
}

}  // namespace tfraw::resources
#endif
