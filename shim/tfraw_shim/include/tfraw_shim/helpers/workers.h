// Threads for work that may wait for ever. Unlike TensorFlow's fixed pools, these cannot all get stuck.
#pragma once

#if __has_include("tensorflow/core/platform/threadpool_interface.h")
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "tensorflow/core/platform/denormal.h"
#include "tensorflow/core/platform/threadpool_interface.h"

namespace tfraw::workers {

class GrowingPool : public tensorflow::thread::ThreadPoolInterface {
 public:
  // Never destroyed, so the process can exit while its threads wait.
  static GrowingPool& global() {
    static auto* pool = new GrowingPool;
    return *pool;
  }

  // Runs `task` at once, on a new thread if need be.
  void start(std::function<void()> task) { add(std::move(task), true); }

  void Schedule(std::function<void()> task) override { add(std::move(task), false); }

  // For whoever has waited a while: the queued tasks may be behind some that never end.
  void relieve() {
    std::lock_guard<std::mutex> lock(mutex_);
    if (tasks_.size() > idle_ && taken_ == taken_at_relief_) grow();
    taken_at_relief_ = taken_;
  }

  int NumThreads() const override { return usual_size_; }
  int CurrentThreadId() const override { return -1; }

 private:
  void add(std::function<void()> task, bool at_once) {
    {
      std::lock_guard<std::mutex> lock(mutex_);
      if (tasks_.size() >= idle_ && (at_once || size_ < usual_size_)) grow();
      tasks_.insert(at_once ? tasks_.begin() : tasks_.end(), std::move(task));
    }
    has_task_.notify_one();
  }

  void grow() {
    std::thread([this] { work(); }).detach();
    ++size_;
    ++idle_;
  }

  void work() {
    tensorflow::port::ScopedFlushDenormal as_in_tensorflows_pools;
    std::unique_lock<std::mutex> lock(mutex_);
    for (;;) {
      has_task_.wait(lock, [this] { return !tasks_.empty(); });
      std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      --idle_;
      ++taken_;
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
      ++idle_;
    }
  }

  const size_t usual_size_ = std::thread::hardware_concurrency() + 2;
  std::mutex mutex_;
  std::condition_variable has_task_;
  std::deque<std::function<void()>> tasks_;
  size_t size_ = 0, idle_ = 0, taken_ = 0, taken_at_relief_ = 0;
};

}  // namespace tfraw::workers
#endif
