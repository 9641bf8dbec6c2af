// The signatures that TensorFlow 1.15 had, on top of today's. Each exists only where its header does.
#pragma once

#include "tfraw_shim/core.h"

#if __has_include("tensorflow/core/framework/node_properties.h")
#include "tensorflow/core/common_runtime/device.h"
#include "tensorflow/core/framework/node_properties.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/resource_mgr.h"

namespace tfraw::adapters {

using namespace tensorflow;

using Properties = std::shared_ptr<const NodeProperties>;

// Most forms of CreateOpKernel pass no resource manager, and a variable's constructor then aborts.
inline ResourceMgr* resources_of(DeviceBase* device) {
  static ResourceMgr* const for_bare_devices = new ResourceMgr;
  auto* full = dynamic_cast<Device*>(device);
  return full ? full->resource_manager() : for_bare_devices;
}

inline Status create_kernel(DeviceType type, DeviceBase* device, Allocator* allocator, FunctionLibraryRuntime* flib,
                            ResourceMgr* resources, const Properties& node, int version, OpKernel** kernel) {
  return CreateOpKernel(type, device, allocator, flib, resources ? resources : resources_of(device), node, version, kernel);
}

inline Status create_kernel(DeviceType type, DeviceBase* device, Allocator* allocator, FunctionLibraryRuntime* flib,
                            const Properties& node, int version, OpKernel** kernel) {
  return create_kernel(type, device, allocator, flib, nullptr, node, version, kernel);
}

inline Status create_kernel(DeviceType type, DeviceBase* device, Allocator* allocator, FunctionLibraryRuntime* flib,
                            const NodeDef& def, int version, OpKernel** kernel) {
  Properties node;
  Status status = NodeProperties::CreateFromNodeDef(def, OpRegistry::Global(), &node);
  return status.ok() ? create_kernel(type, device, allocator, flib, node, version, kernel) : status;
}

template <class Node>
std::unique_ptr<OpKernel> create_kernel(DeviceType type, DeviceBase* device, Allocator* allocator, const Node& node,
                                        int version, Status* status) {
  OpKernel* kernel = nullptr;
  *status = create_kernel(type, device, allocator, nullptr, node, version, &kernel);
  return std::unique_ptr<OpKernel>(kernel);
}

inline OpKernelConstruction* new_construction(DeviceType device_type, DeviceBase* device, Allocator* allocator,
                                              const NodeDef* node_def, const OpDef* op_def, FunctionLibraryRuntime* flib,
                                              DataTypeSlice input_types, MemoryTypeSlice input_memory_types,
                                              DataTypeSlice output_types, MemoryTypeSlice output_memory_types,
                                              int graph_def_version, Status* status) {
  auto properties =
      std::make_shared<const NodeProperties>(op_def, *TFRAW_NOT_NULL(node_def, "node_def"), input_types, output_types);
  return new OpKernelConstruction(device_type, device, allocator, flib, resources_of(device), properties,
                                  input_memory_types, output_memory_types, graph_def_version, status);
}

}  // namespace tfraw::adapters
#endif

#if __has_include("tensorflow/core/common_runtime/eager/kernel_and_device.h")
#include "tensorflow/core/common_runtime/eager/kernel_and_device.h"

namespace tfraw::adapters {

inline void require_unused(const void* argument, const char* name) {
  if (argument) fail(TFRAW_ERROR_VALUE, std::string("this TensorFlow has no use for ") + name + ": pass None");
}

// A template, so that a release whose Run differs loses only this adapter.
template <class Kernel>
Status run(Kernel& kernel, ScopedStepContainer* step_container, const absl::InlinedVector<TensorValue, 4>& inputs,
           std::vector<Tensor>* outputs, const void* stats, const void* step_stats, const void* graph_collector,
           CancellationManager* cancellation_manager) {
  require_unused(stats, "stats");
  require_unused(step_stats, "step_stats");
  require_unused(graph_collector, "graph_collector");

  // A kernel overwrites an input that has only one reference, so each gets a second.
  std::vector<Tensor> references;
  for (const TensorValue& input : inputs) references.push_back(*TFRAW_NOT_NULL(input.tensor, "an input's tensor"));

  std::vector<EagerKernelRet> results;
  const EagerKernelArgs arguments(copy_of(inputs));
  Status status = kernel.Run(step_container, arguments, &results, cancellation_manager, {}, {}, nullptr);
  if (status.ok() && outputs) {
    outputs->clear();
    for (EagerKernelRet& result : results) outputs->push_back(std::get<Tensor>(std::move(result)));
  }
  return status;
}

}  // namespace tfraw::adapters
#endif
