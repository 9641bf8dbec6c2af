// The CPU devices on which a KernelRunner's ops run, those in functions and datasets too. They check each op first.
#pragma once

#include "tensorflow/core/common_runtime/threadpool_device.h"
#include "tensorflow/core/public/session_options.h"
#include "tfraw_shim/catching.h"
#include "tfraw_shim/guards/file_systems.h"
#include "tfraw_shim/guards/files.h"
#include "tfraw_shim/helpers/runner_resources.h"
#include "tfraw_shim/helpers/runner_summaries.h"

namespace tfraw::runner_devices {

using namespace tensorflow;

// While it lives, `step` runs before each op of a function that this thread runs.
class BetweenOps {
 public:
  explicit BetweenOps(std::function<void()> step) : step_(std::move(step)), outer_(std::exchange(innermost_, this)) {}
  ~BetweenOps() { innermost_ = outer_; }
  BetweenOps(const BetweenOps&) = delete;

  static void take_step() {
    if (innermost_) innermost_->step_();
  }

 private:
  [[gnu::tls_model("local-dynamic")]] static inline thread_local BetweenOps* innermost_ = nullptr;
  const std::function<void()> step_;
  BetweenOps* const outer_;
};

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
    BetweenOps::take_step();
    try {
      checks::Catching catching(true);
      run(*kernel, *context);
    } catch (const std::exception& error) {
      context->SetStatus(errors::InvalidArgument(error.what()));
    }
  }

  void ComputeAsync(AsyncOpKernel* kernel, OpKernelContext* context, AsyncOpKernel::DoneCallback done) override {
    BetweenOps::take_step();
    checks::Catching catching(false);  // Nobody could tell whether `done` is still due.
    start(*kernel, *context, std::move(done));
  }

  // In these two, a failed CHECK throws.
  void start(AsyncOpKernel& kernel, OpKernelContext& context, AsyncOpKernel::DoneCallback done) {
    if (!admits(kernel, context)) return done();
    noting_failure(kernel, context, [&] { kernel.ComputeAsync(&context, std::move(done)); });
  }

  void run(OpKernel& kernel, OpKernelContext& context) {
    if (!admits(kernel, context) || runner_resources::destroy_if_shared(kernel, context)) return;
    noting_failure(kernel, context, [&] { kernel.Compute(&context); });
    runner_summaries::note_if_writer(*resources_, kernel, context);
  }

 private:
  template <class Work>
  void noting_failure(OpKernel& kernel, OpKernelContext& context, Work work) {
    try {
      work();
    } catch (const std::exception& error) {
      runner_resources::note_failure(*resources_, kernel, context, error.what());
      throw;
    }
  }

  bool admits(const OpKernel& kernel, OpKernelContext& context) {
    Status status = runner_resources::prepare(*resources_, kernel, context);
    if (status.ok() && opens_database(kernel)) status = check_database_name(context);
    if (status.ok() && std::string_view(kernel.type_string()) == "MergeV2Checkpoints") status = check_merge(context);
    if (!status.ok()) context.SetStatus(status);
    return status.ok();
  }

  // The op deletes the index of each source once it has written that of the destination.
  static Status check_merge(OpKernelContext& context) {
    if (context.input(1).NumElements() != 1) return Status();
    const auto sources = context.input(0).unaligned_flat<tstring>();
    const std::string destination = context.input(1).unaligned_flat<tstring>()(0);
    for (long long i = 0; i < sources.size(); ++i) {
      if (!files::are_one_file(std::string(sources(i)) + ".index", destination + ".index")) continue;
      return errors::InvalidArgument("merging " + destination + " into itself would delete it");
    }
    return Status();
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
