// TensorFlow queues summaries for minutes, and forgets them at exit. Those that a runner's ops have queued are written then.
#pragma once

#include "tfraw_shim/helpers/runner_resources.h"

#if __has_include("tensorflow/core/framework/resource_base.h")
#include <list>

#include "tensorflow/core/kernels/summary_interface.h"

namespace tfraw::runner_summaries {

using namespace tensorflow;

class Writers {
 public:
  static void add(ResourceBase* writer) {
    Writers& all = get();
    const std::lock_guard<std::mutex> lock(all.mutex_);
    all.writers_.remove_if([](const auto& each) { return !each.GetNewRef(); });
    all.writers_.emplace_back(writer);
  }

 private:
  Writers() { std::atexit([] { get().flush(); }); }

  static Writers& get() {
    static Writers* const all = new Writers;
    return *all;
  }

  void flush() {
    if (getpid() != process_) return;
    const std::lock_guard<std::mutex> lock(mutex_);
    for (const auto& each : writers_) {
      const resources::Reference writer = each.GetNewRef();
      const Status status = writer ? static_cast<SummaryWriterInterface&>(*writer).Flush() : Status();
      if (status.ok()) continue;
      std::fprintf(stderr, "tfraw: summaries were lost: %s\n", status.ToString().c_str());
      std::fflush(nullptr), std::_Exit(EXIT_FAILURE);
    }
  }

  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::list<core::WeakPtr<ResourceBase>> writers_;
};

inline void note_if_writer(ResourceMgr& manager, const OpKernel& kernel, OpKernelContext& context) {
  if (std::string_view(kernel.type_string()) != "CreateSummaryFileWriter" || !context.status().ok()) return;
  if (const auto writer = resources::find(manager, resources::only_handle(context.input(0)))) Writers::add(writer.get());
}

}  // namespace tfraw::runner_summaries
#else
namespace tfraw::runner_summaries {
inline void note_if_writer(tensorflow::ResourceMgr&, const tensorflow::OpKernel&, tensorflow::OpKernelContext&) {}
}  // namespace tfraw::runner_summaries
#endif
