// The CPU devices on which a KernelRunner's ops run, those in functions and datasets too. They check each op first.
#pragma once

#include "tensorflow/core/common_runtime/threadpool_device.h"
#include "tensorflow/core/public/session_options.h"
#include "tfraw_shim/catching.h"
#include "tfraw_shim/guards/file_systems.h"
#include "tfraw_shim/helpers/runner_resources.h"

namespace tfraw::runner_devices {

using namespace tensorflow;

class CheckingDevice final : public ThreadPoolDevice {
 public:
  // With `resources` it stands in for the device that has those. Null gives it its own.
  CheckingDevice(const std::string& name, Allocator* allocator, ResourceMgr* resources)
      : ThreadPoolDevice(SessionOptions(), name, Bytes(256 << 20), DeviceLocality(), allocator),
        resources_(resources ? resources : ThreadPoolDevice::resource_manager()) {
    file_systems::refuse_nul_in_names();
  }

  ResourceMgr* resource_manager() override { return resources_; }

  // An exception must not unwind through the executor, which is the caller here.
  void Compute(OpKernel* kernel, OpKernelContext* context) override {
    try {
      checks::Catching catching(true);
      run(*kernel, *context);
    } catch (const std::exception& error) {
      context->SetStatus(errors::InvalidArgument(error.what()));
    }
  }

  void ComputeAsync(AsyncOpKernel* kernel, OpKernelContext* context, AsyncOpKernel::DoneCallback done) override {
    if (!admits(*kernel, *context)) return done();
    checks::Catching catching(false);  // Nobody could tell whether `done` is still due.
    kernel->ComputeAsync(context, std::move(done));
  }

  // A failed CHECK throws.
  void run(OpKernel& kernel, OpKernelContext& context) {
    if (!admits(kernel, context)) return;
    try {
      kernel.Compute(&context);
    } catch (const std::exception& error) {
      runner_resources::note_failure(*resources_, kernel, context, error.what());
      throw;
    }
  }

 private:
  bool admits(const OpKernel& kernel, OpKernelContext& context) {
    Status status = runner_resources::prepare(*resources_, kernel, context);
    if (status.ok() && opens_database(kernel)) status = check_database_name(context);
    if (!status.ok()) context.SetStatus(status);
    return status.ok();
  }

  // SQLite opens its files without the Env.
  static bool opens_database(const OpKernel& kernel) {
    const std::string_view op = kernel.type_string();
    return op == "SqlDataset" || op == "ExperimentalSqlDataset" || op == "CreateSummaryDbWriter";
  }

  static Status check_database_name(OpKernelContext& context) {
    const Tensor& name = context.input(1);
    if (name.NumElements() != 1) return Status();
    const tstring& text = name.unaligned_flat<tstring>()(0);
    return file_systems::check_name({text.data(), text.size()});
  }

  ResourceMgr* const resources_;
};

}  // namespace tfraw::runner_devices
