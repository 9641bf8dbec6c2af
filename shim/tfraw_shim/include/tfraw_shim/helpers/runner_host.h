// The CPU device that every KernelRunner shares, so that one op can use the resources of another.
#pragma once

#include <unistd.h>

#include "tensorflow/core/common_runtime/device_mgr.h"
#include "tensorflow/core/common_runtime/process_function_library_runtime.h"
#include "tensorflow/core/framework/function.h"
#include "tensorflow/core/platform/denormal.h"
#include "tensorflow/core/public/version.h"
#include "tfraw_shim/helpers/runner_devices.h"

namespace tfraw::runner_host {

using namespace tensorflow;

// Refuses at once what cannot fit in this machine, where TensorFlow's allocator would retry for seconds.
class BoundedAllocator final : public Allocator {
 public:
  using Allocator::AllocateRaw;
  using Allocator::DeallocateRaw;
  std::string Name() override { return base_->Name(); }
  void* AllocateRaw(size_t alignment, size_t size) override {
    return size > installed_ ? nullptr : base_->AllocateRaw(alignment, size);
  }
  void DeallocateRaw(void* memory) override { base_->DeallocateRaw(memory); }

 private:
  Allocator* const base_ = cpu_allocator();
  const size_t installed_ = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
};

// TensorFlow 2 made DeviceMgr abstract, and gave the function runtime a config.
template <class Manager, class Runtime>
Runtime* new_runtime(std::unique_ptr<Device> device) {
  auto* library = new FunctionLibraryDefinition(OpRegistry::Global(), FunctionDefLibrary());
  auto* manager = new Manager(std::move(device));
  if constexpr (std::is_same_v<Manager, DeviceMgr>) {
    return new Runtime(manager, Env::Default(), TF_GRAPH_DEF_VERSION, library, OptimizerOptions());
  } else {
    return new Runtime(manager, Env::Default(), new ConfigProto, TF_GRAPH_DEF_VERSION, library, OptimizerOptions());
  }
}

#if __has_include("tensorflow/core/framework/node_properties.h")
using Manager = DynamicDeviceMgr;

inline std::shared_ptr<const NodeProperties> kernel_description(const NodeDef& node, const OpRegistryInterface* ops) {
  std::shared_ptr<const NodeProperties> properties;
  require_ok(NodeProperties::CreateFromNodeDef(node, ops, &properties));
  return properties;
}
#else
using Manager = DeviceMgr;

inline const NodeDef& kernel_description(const NodeDef& node, const OpRegistryInterface*) { return node; }
#endif

inline std::unique_ptr<OpKernel> make_kernel(FunctionLibraryRuntime& functions, const NodeDef& node) {
  OpKernel* kernel = nullptr;
  require_ok(functions.CreateKernel(kernel_description(node, functions.GetFunctionLibraryDefinition()), &kernel));
  return std::unique_ptr<OpKernel>(kernel);
}

// Work that schedules more work, as a `For` does in each round, moves to a new thread before the stack runs out.
inline void run_here(std::function<void()> work) {
  constexpr int kDeepest = 64;
  static thread_local int depth = 0;
  if (depth == kDeepest) {
    return Env::Default()->SchedClosure([work = std::move(work)] {
      port::ScopedFlushDenormal as_in_a_session;
      work();
    });
  }
  struct Level {
    Level() { ++depth; }
    ~Level() { --depth; }
  } level;
  checks::Catching catching(false);
  work();
}

struct Host {
  Host() {
    const std::string name = "/job:localhost/replica:0/task:0/device:CPU:0";
    device = new runner_devices::CheckingDevice(name, &allocator, nullptr);
    functions = new_runtime<Manager, ProcessFunctionLibraryRuntime>(std::unique_ptr<Device>(device))->GetFLR(name);
  }

  // Never destroyed: tensors may outlive everything else.
  static Host& get() {
    static Host* const host = new Host;
    return *host;
  }

  BoundedAllocator allocator;
  runner_devices::CheckingDevice* device;
  // As in eager execution, a TensorArray or a stack outlasts the call that made it.
  ScopedStepContainer endless_step{0, [](const std::string&) {}, "tfraw"};
  FunctionLibraryRuntime* functions;
  std::function<void(std::function<void()>)> run_inline = run_here;
};

#if __has_include("tensorflow/core/framework/resource_base.h")
// From now on, the shared device and `cpu` find each other's resources.
inline void introduce(Device& cpu) {
  runner_resources::Neighbours::get().add(*Host::get().device->resource_manager());
  runner_resources::Neighbours::get().add(*cpu.resource_manager());
}

// Devices that check each op, with the names and the resources of `devices`. Those themselves, unless all are CPUs.
inline const DeviceMgr* checking_twins(const DeviceMgr& devices) {
  // An iterator that a function has made goes on using them, so they are never destroyed.
  struct Twins : ResourceBase {
    std::string DebugString() const override { return "tfraw's devices"; }
    const DeviceMgr* devices;
  };
  require(devices.HostCPU(), "the DeviceMgr has no CPU");
  if (devices.HostCPU() == Host::get().device) return &devices;
  introduce(*devices.HostCPU());
  if (devices.NumDeviceType(DEVICE_CPU) != static_cast<int>(devices.ListDevices().size())) return &devices;
  Twins* twins = nullptr;
  require_ok(devices.HostCPU()->resource_manager()->LookupOrCreate<Twins>("tfraw", "devices", &twins, [&](Twins** made) {
    std::vector<std::unique_ptr<Device>> all;
    for (Device* each : devices.ListDevices()) {
      all.emplace_back(new runner_devices::CheckingDevice(each->name(), each->GetAllocator({}), each->resource_manager()));
    }
    (*made = new Twins)->devices = new Manager(std::move(all));
    return Status();
  }));
  const core::ScopedUnref unref(twins);
  return twins->devices;
}
#else
inline const DeviceMgr* checking_twins(const DeviceMgr& devices) { return &devices; }
#endif

}  // namespace tfraw::runner_host
