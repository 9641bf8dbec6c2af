// From the C API's eager objects, which TensorFlow's Python package holds, to the C++ objects behind them, and back.
#pragma once

#if __has_include("tensorflow/c/eager/tfe_tensorhandle_internal.h")
#include "tensorflow/c/eager/tfe_context_internal.h"
#include "tensorflow/c/eager/tfe_tensorhandle_internal.h"
#include "tensorflow/c/tf_tensor_internal.h"
#include "tensorflow/core/common_runtime/eager/context.h"
#include "tensorflow/core/common_runtime/eager/tensor_handle.h"
#include "tfraw_shim/helpers/resources.h"
#include "tfraw_shim/helpers/runner_host.h"
#include "tfraw_shim/helpers/values.h"

namespace tfraw::live {

using namespace tensorflow;

inline EagerContext* context_of(TFE_Context& context) {
  require(EagerContext::classof(unwrap(&context)), "this context does not run on TensorFlow's own runtime");
  return ContextFromInterface(unwrap(&context));
}

// It waits for the op that computes the tensor.
inline const Tensor& tensor_in(TFE_TensorHandle& opaque) {
  require(TensorHandle::classof(unwrap(&opaque)), "this tensor is on a custom device");
  TensorHandle& handle = *TensorHandleFromInterface(unwrap(&opaque));
  const Tensor* tensor = nullptr;
  require_ok(handle.Tensor(&tensor));
  const bool is_on_host = !handle.device() || handle.device()->device_type() == DEVICE_CPU || handle.dtype == DT_RESOURCE;
  require(is_on_host, "this tensor is not in the CPU's memory: copy it there first");
  return *tensor;
}

// The address of the handle's Tensor, or 0 unless that is plain data in the CPU's memory.
inline uintptr_t plain_tensor_in(uintptr_t address) {
  auto& opaque = values::at<TFE_TensorHandle>(address);
  if (!TensorHandle::classof(unwrap(&opaque))) return 0;
  const TensorHandle& handle = *TensorHandleFromInterface(unwrap(&opaque));
  const bool is_on_host = handle.Type() == TensorHandle::LOCAL && (!handle.device() || handle.device()->device_type() == DEVICE_CPU);
  return is_on_host && handle.dtype != DT_RESOURCE && handle.dtype != DT_VARIANT ? reinterpret_cast<uintptr_t>(&tensor_in(opaque)) : 0;
}

inline Tensor tensor_of(TFE_TensorHandle& handle) { return tensor_in(handle); }

inline Tensor tensor_of(const TF_Tensor& tensor) {
  const auto* inner = dynamic_cast<const TensorInterface*>(tensor.tensor);
  require(inner, "this TF_Tensor holds no tensor");
  return const_cast<TensorInterface*>(inner)->Tensor();
}

inline bool has_other_users(TFE_TensorHandle& handle) { return !unwrap(&handle)->RefCountIsOne(); }

// Whether another tensor, a variable or a constant has the same memory.
inline bool shares_buffer(TFE_TensorHandle& handle) {
  auto* buffer = const_cast<TensorBuffer*>(DMAHelper::buffer(&tensor_in(handle)));
  if (!buffer) return false;
  constexpr int kHandlesOwn = 2;  // The second one stops ops from reusing the buffer.
  return buffer->RefCount() > kHandlesOwn || (buffer->root_buffer() != buffer && !buffer->root_buffer()->RefCountIsOne());
}

// Kernel has a device of its own, under the name of the eager context's.
inline void share_resources(const EagerContext& context, const Tensor& tensor) {
  if (tensor.dtype() != DT_RESOURCE && tensor.dtype() != DT_VARIANT) return;
  ResourceMgr& theirs = *context.HostCPU()->resource_manager();
  runner_host::introduce(*context.HostCPU());
  if (tensor.dtype() == DT_VARIANT) return runner_resources::Neighbours::get().share_those_in_datasets(theirs);
  resources::share(tensor, theirs, *runner_host::Host::get().device->resource_manager());
}

inline TFE_TensorHandle* new_handle(EagerContext& context, const Tensor& tensor) {
  require(tensor.IsInitialized(), "this tensor has no memory");
  share_resources(context, tensor);
  Tensor aligned = tensor.IsAligned() ? tensor : tensors::deep_copy(tensor);
  return wrap(TensorHandle::CreateLocalHandle(std::move(aligned), nullptr, nullptr, &context));
}

inline uintptr_t new_handle_address(EagerContext& context, const Tensor& tensor) {
  return reinterpret_cast<uintptr_t>(new_handle(context, tensor));
}

inline Var* variable(const EagerContext& context, const Tensor& handle) {
  Device* device = nullptr;
  require_ok(context.FindDeviceFromName(resources::only_handle(handle).device().c_str(), &device));
  require(device->device_type() == DEVICE_CPU, "this variable is not in the CPU's memory");
  const resources::Reference found = resources::find(*device->resource_manager(), resources::only_handle(handle));
  require_ok(runner_resources::Casualties::check(runner_resources::Casualties::key_of(found.get()), "variable"));
  return resources::variable(*device->resource_manager(), handle);
}

}  // namespace tfraw::live
#endif
