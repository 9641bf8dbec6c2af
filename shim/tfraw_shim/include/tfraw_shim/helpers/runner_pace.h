// Chooses whether a function's ops run on its caller's thread or side by side in a pool, by which has been quicker.
#pragma once

#include <atomic>
#include <chrono>

#include "tensorflow/core/lib/core/threadpool.h"
#include "tensorflow/core/platform/cpu_info.h"
#include "tfraw_shim/helpers/runner_functions.h"

namespace tfraw::runner_pace {

using namespace tensorflow;

struct Pace {
  std::atomic<unsigned> calls{0};
  std::atomic<long long> nanoseconds[2] = {};  // Of recent calls without the pool, and with it. 0 before the first.
};

#ifdef TFRAW_RUNS_FUNCTIONS
// One call. It points `params` at the pool if that is to be used.
class Turn {
 public:
  Turn(Pace* pace, OpKernelContext::Params& params) : pace_(pace) {
    if (!pace) return;
    constexpr long long kWorthThreads = 100'000;
    constexpr unsigned kBetweenTrials = 32;
    const long long alone = pace->nanoseconds[0], spread = pace->nanoseconds[1];
    const unsigned call = pace->calls++;
    if (call == 0) pace_ = nullptr;  // It prepares the function.
    // A pool's thread must not wait for the pool.
    if (alone > kWorthThreads && pool().CurrentThreadId() < 0) spreads_ = (spread < alone) != (call % kBetweenTrials == 0);
    if (!spreads_) return;
    static auto* const in_pool = new std::function<void(std::function<void()>)>([](auto work) { pool().Schedule(std::move(work)); });
    params.runner = in_pool, params.run_all_kernels_inline = false;
  }

  ~Turn() {
    if (!pace_) return;
    const long long time = (std::chrono::steady_clock::now() - began_) / std::chrono::nanoseconds(1);
    auto& recent = pace_->nanoseconds[spreads_];
    recent = recent ? std::min<long long>(time, recent + recent / 4) : time;  // One that was disturbed counts little.
  }

 private:
  static thread::ThreadPool& pool() {
    static auto* const all = new thread::ThreadPool(Env::Default(), "tfraw_functions", port::MaxParallelism());
    return *all;
  }

  Pace* pace_;
  bool spreads_ = false;
  const std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};
#else
struct Turn {
  Turn(Pace*, OpKernelContext::Params&) {}
};
#endif

}  // namespace tfraw::runner_pace
