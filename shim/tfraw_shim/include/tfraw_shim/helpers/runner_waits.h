// Lets Ctrl-C end a KernelRunner's call that waits or loops. The call stays on its caller's thread.
#pragma once

#include <semaphore.h>
#include <signal.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "tensorflow/core/framework/cancellation.h"
#include "tfraw_shim/helpers/runner_host.h"
#include "tfraw_shim/helpers/runner_inputs.h"

namespace tfraw::runner_waits {

using namespace tensorflow;

// Whether the op, or a function that it calls, may wait or loop, and loses nothing when it is cancelled. A dataset
// would seem to have ended, which a cache may even record, and a queue would drop the batch that it has begun.
inline bool is_interruptible(const std::string& op, const FunctionDefLibrary& library) {
  std::vector<std::string_view> ops = {op};
  for (const FunctionDef& function : library.function()) {
    for (const NodeDef& node : function.node_def()) ops.push_back(node.op());
  }
  const auto has_any = [&](std::initializer_list<const char*> parts) {
    return std::any_of(ops.begin(), ops.end(), [&](std::string_view name) {
      return std::any_of(parts.begin(), parts.end(), [&](const char* part) { return name.find(part) != name.npos; });
    });
  };
  if (has_any({"Dataset", "Iterator", "DequeueMany", "DequeueUpTo", "ReadUpTo"})) return false;
  return op == "For" || op == "Stage" ||
         has_any({"QueueDequeue", "QueueEnqueue", "MutexLock", "ReaderRead", "TakeGradient", "While", "LoopCond", "Unstage",
                  "StagePeek", "MapPeek"});
}

// While it lives, SIGINT goes to its handler as before, and also cancels the call. Only one thread may make these.
class UntilSigint {
 public:
  explicit UntilSigint(CancellationManager& call) : call_(call), outer_(innermost_) {
    [[maybe_unused]] static const bool is_started = start_thread();
    if (!outer_) {
      struct sigaction ours = {};
      ours.sa_handler = on_signal;
      ours.sa_flags = SA_ONSTACK;
      sigaction(SIGINT, &ours, &previous_);
      // Ignoring the signal, dying of it, or a handler that takes more, is left as it was.
      is_heeded_ = previous_.sa_handler != SIG_DFL && previous_.sa_handler != SIG_IGN && !(previous_.sa_flags & SA_SIGINFO);
      if (!is_heeded_) sigaction(SIGINT, &previous_, nullptr);
      signalled_ = false;
    }
    std::lock_guard<std::mutex> lock(mutex_);
    innermost_ = this;
  }

  ~UntilSigint() {
    {
      std::lock_guard<std::mutex> lock(mutex_);
      innermost_ = outer_;
    }
    if (outer_ || !is_heeded_) return;
    struct sigaction replaced;
    sigaction(SIGINT, &previous_, &replaced);
    if (replaced.sa_handler != on_signal) sigaction(SIGINT, &replaced, nullptr);  // A callback has set another.
  }
  UntilSigint(const UntilSigint&) = delete;

 private:
  // A call that ends by itself in this time is not left half done.
  static constexpr std::chrono::milliseconds kGrace{100};

  static void on_signal(int number) {
    const int error = errno;
    if (previous_.sa_handler != SIG_DFL && previous_.sa_handler != SIG_IGN) previous_.sa_handler(number);
    signalled_ = true;
    sem_post(&signals_);
    errno = error;
  }

  static bool start_thread() {
    sem_init(&signals_, 0, 0);
    std::thread([] {
      for (;;) {
        if (sem_wait(&signals_) != 0 || !signalled_) continue;
        std::this_thread::sleep_for(kGrace);
        std::lock_guard<std::mutex> lock(mutex_);
        if (!signalled_.exchange(false)) continue;  // A later call has begun.
        for (UntilSigint* each = innermost_; each; each = each->outer_) each->call_.StartCancel();
      }
    }).detach();
    return true;
  }

  static inline std::mutex mutex_;
  static inline UntilSigint* innermost_ = nullptr;
  static inline struct sigaction previous_ = {};
  static inline std::atomic<bool> signalled_{false};
  static inline sem_t signals_;
  CancellationManager& call_;
  UntilSigint* const outer_;
  bool is_heeded_ = false;
};

// TensorFlow cannot cancel an op on a staging area. So the wait happens before the op, by watching the area's size.
class StagingWatch {
 public:
  // Null for an op whose wait the size does not tell.
  static std::unique_ptr<StagingWatch> of(FunctionLibraryRuntime& functions, NodeDef node) {
    const std::string op = node.op();
    const long long capacity = op == "Stage" ? node.attr().at("capacity").i() : 0;
    const bool is_list = capacity > 0 || op == "Unstage" || op == "StagePeek";
    const std::string map = op.rfind("Ordered", 0) == 0 ? "OrderedMap" : "Map";
    if (!is_list && op != map + "UnstageNoKey" && op != map + "Unstage" && op != map + "Peek") return nullptr;
    node.set_op(is_list ? "StageSize" : map + "Size");
    node.clear_input();
    auto watch = std::make_unique<StagingWatch>();
    watch->size_ = runner_host::make_kernel(functions, node);
    watch->capacity_ = capacity;
    watch->peeks_ = op == "StagePeek";
    watch->takes_scalar_ = watch->peeks_ || op == map + "Unstage" || op == map + "Peek";
    return watch;
  }

  // Returns when the size no longer makes the op wait, though a missing key still may. `params` are those of the op.
  void wait(const OpKernelContext::Params& params, const runner_inputs::Tensors& inputs) const {
    if (takes_scalar_ && inputs[0].NumElements() != 1) return;  // The op refuses it.
    const long long index = peeks_ ? inputs[0].unaligned_flat<int32_t>()(0) : 0;
    constexpr std::chrono::microseconds kLongestPause{1000};
    for (std::chrono::microseconds pause{10};; pause = std::min(2 * pause, kLongestPause)) {
      const int count = size(params);
      if (capacity_ ? count < capacity_ : count > index) return;
      if (params.cancellation_manager->IsCancelled()) fail_with_code(error::CANCELLED, "the wait was interrupted");
      std::this_thread::sleep_for(pause);
    }
  }

 private:
  int size(const OpKernelContext::Params& those_of_op) const {
    const AllocatorAttributes attributes;
    OpKernelContext::Params params;
    params.device = those_of_op.device;
    params.resource_manager = those_of_op.resource_manager;
    params.op_kernel = size_.get();
    params.output_attr_array = &attributes;
    const gtl::InlinedVector<TensorValue, 4> none;
    runner_inputs::point_to(params.inputs, none);
    OpKernelContext context(&params);
    runner_host::Host::get().device->run(*size_, context);
    require_ok(context.status());
    return context.mutable_output(0)->scalar<int32_t>()();
  }

  std::unique_ptr<OpKernel> size_;
  long long capacity_ = 0;  // Zero unless the op adds.
  bool peeks_ = false, takes_scalar_ = false;
};

}  // namespace tfraw::runner_waits
