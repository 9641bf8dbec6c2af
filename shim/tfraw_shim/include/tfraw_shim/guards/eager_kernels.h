// Guards for KernelAndDevice. They take the base class, as which a context's cache gives its kernels back.
#pragma once

#if __has_include("tensorflow/c/eager/tfe_op_internal.h")
#include "tensorflow/core/common_runtime/eager/kernel_and_device.h"
#include "tfraw_shim/core.h"
#include "tfraw_shim/guards/contexts.h"
#include "tfraw_shim/guards/fields.h"

namespace tfraw::fields {
TFRAW_EXPOSE(kernel_host, tensorflow::KernelAndDevice, host_cpu_device_, tensorflow::Device*)
TFRAW_EXPOSE(function_runtimes, tensorflow::KernelAndDeviceFunc, pflr_, tensorflow::ProcessFunctionLibraryRuntime*)
TFRAW_EXPOSE(function_handle, tensorflow::KernelAndDeviceFunc, handle_, unsigned long)
TFRAW_EXPOSE(function_inputs, tensorflow::KernelAndDeviceFunc, input_devices_, std::vector<tensorflow::Device*>)
TFRAW_EXPOSE(function_outputs, tensorflow::KernelAndDeviceFunc, output_devices_, std::vector<tensorflow::Device*>)
TFRAW_EXPOSE(function_factory, tensorflow::KernelAndDeviceFunc, rendezvous_factory_, tensorflow::Rendezvous::Factory)
}  // namespace tfraw::fields

namespace tfraw::eager_kernels {

using tensorflow::KernelAndDevice;
using tensorflow::KernelAndDeviceFunc;

inline const KernelAndDeviceFunc* as_function(const KernelAndDevice& kernel) {
  return const_cast<KernelAndDevice&>(kernel).IsFunction() ? static_cast<const KernelAndDeviceFunc*>(&kernel) : nullptr;
}

inline void require_kernel(const KernelAndDevice& kernel) {
  require(as_function(kernel) || kernel.kernel(), "this KernelAndDeviceOp has no kernel yet: call Init first");
}

inline void require_devices(const KernelAndDevice& kernel) {
  const KernelAndDeviceFunc* function = as_function(kernel);
  if (!function) return;
  for (const auto* device : fields::function_inputs(*function)) require(device, "an input device is null");
  require(kernel.device() || fields::function_runtimes(*function)->GetFLR(fields::kernel_host(kernel)->name()),
          "without an flr, host_cpu_device must be a device of pflr");
}

inline void require_input(const KernelAndDevice& kernel, int index) {
  require_index(index, kernel.num_inputs());
  const KernelAndDeviceFunc* function = as_function(kernel);
  if (!function || kernel.input_dtypes()[index] == tensorflow::DT_RESOURCE) return;
  require_index(index, fields::function_inputs(*function).size());
}

inline void require_output(const KernelAndDevice& kernel, int index) {
  require_index(index, kernel.num_outputs());
  if (const auto* function = as_function(kernel)) require_index(index, fields::function_outputs(*function).size());
}

inline void require_tensors(const tensorflow::FunctionArgsInterface& arguments) {
  const auto* eager = dynamic_cast<const tensorflow::EagerKernelArgs*>(&arguments);
  if (!eager) return;
  for (const auto& value : *eager->GetTensorValues()) require(value.tensor, "an element of the EagerKernelArgs has no tensor");
}

inline void require_runnable(const KernelAndDevice& kernel, const tensorflow::EagerKernelArgs& inputs) {
  const auto& values = *inputs.GetTensorValues();
  const KernelAndDeviceFunc* function = as_function(kernel);
  if (!function) return contexts::require_inputs(*kernel.kernel(), values);
  require(fields::function_handle(*function) != tensorflow::kInvalidHandle,
          "this KernelAndDeviceFunc has no function yet: call Init first");
  require(bool(fields::function_factory(*function)), "this KernelAndDeviceFunc was made with an empty rendezvous factory");
  require(values.size() >= kernel.input_dtypes().size(), "the function takes more inputs");
  require_tensors(inputs);
}

// A run aborts if its factory fails. So it gets a rendezvous that has failed in that way.
inline void soften_factory(KernelAndDeviceFunc& function) {
  auto& factory = fields::function_factory(function);
  if (!factory) return;
  factory = tensorflow::Rendezvous::Factory([given = factory](int64_t step, const tensorflow::DeviceMgr* devices, auto* made) {
    if (const tensorflow::Status status = given(step, devices, made); !status.ok()) {
      made->reset(tensorflow::NewLocalRendezvous());
      (*made)->StartAbort(status);
    }
    return tensorflow::Status();
  });
}

}  // namespace tfraw::eager_kernels
#endif
