// A callback's failure goes to the innermost call on its own thread. Failing that it is a stray, and goes to a call that
// is waiting on another thread. Failing that too, it goes to the handler.

#include "tfraw_shim/running_calls.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <list>
#include <mutex>

#include "tfraw_shim/callbacks.h"

namespace tfraw {
namespace {

constexpr char kNoMemory[] = "a callback ran out of memory";
tfraw_error callback_out_of_memory = {TFRAW_ERROR_CALLBACK, 8, kNoMemory, sizeof(kNoMemory) - 1, nullptr};

// What other threads see of a thread that makes calls which may wait. Each has a cache line, so calls do not contend.
struct alignas(64) Waiter {
  static constexpr int64_t kIdle = -1;
  std::atomic<int64_t> since{kIdle};  // How many strays there had been when its outermost call began.
  int depth = 0;
  bool is_taken = false;
};

thread_local struct {
  tfraw_error* failures;  // Of its innermost call.
  Waiter* waiter;
} this_thread;

std::atomic<tfraw_failure_handler> failure_handler{nullptr};

// A callback that fails in the same way for each of a million elements is noted once.
bool is_repeat(const tfraw_error* a, const tfraw_error* b) {
  return a->code == b->code && std::string_view(a->message, a->size) == std::string_view(b->message, b->size);
}

void push(tfraw_error*& newest_first, tfraw_error* error) {
  if (newest_first == Running::none() || !is_allocated(newest_first)) {
    newest_first = error;
  } else if (!is_allocated(error) || is_repeat(error, newest_first)) {
    tfraw_error_free(error);
  } else {
    error->next = std::exchange(newest_first, error);
  }
}

void hand_to_handler(tfraw_error* errors) {
  const Gate gate;
  const tfraw_failure_handler handler = failure_handler;
  if (gate.is_open() && handler) return Gate::pass(handler, errors);
  for (const tfraw_error* error = errors; error && gate.is_open(); error = error->next) {
    std::fprintf(stderr, "tfraw: a callback failed, and no call can report it: %s\n", error->message);
  }
  tfraw_error_free(errors);
}

class Calls final : public RunningCalls {
 public:
  Calls() {
    pthread_key_create(&at_thread_exit_, [](void* waiter) {
      const std::lock_guard<std::mutex> lock(instance->mutex_);
      vacate(*static_cast<Waiter*>(waiter));
      this_thread.waiter = nullptr;
    });
    pthread_atfork([] { instance->mutex_.lock(); }, [] { instance->mutex_.unlock(); }, [] {
      for (Waiter& waiter : instance->waiters_) {
        if (&waiter != this_thread.waiter) vacate(waiter);
      }
      instance->mutex_.unlock();
    });
  }

  tfraw_error*& on_this_thread() noexcept override { return this_thread.failures; }

  uint32_t begin_wait(bool takes_callable) noexcept override {
    Waiter* waiter = this_thread.waiter;
    if (!waiter || takes_callable) waiter = enlist(takes_callable);
    const uint32_t began = stray_count_;
    if (waiter && waiter->depth++ == 0) waiter->since.store(began, std::memory_order_release);
    return began;
  }

  // It says that it is idle before it looks for strays, and a stray is counted before a waiter is looked for.
  void end_wait(bool takes_callable, uint32_t began) noexcept override {
    Waiter* const waiter = this_thread.waiter;
    if (waiter && waiter->depth && --waiter->depth == 0) waiter->since = Waiter::kIdle;
    if (takes_callable || stray_count_ != began) claim(takes_callable, began);
  }

  void note(tfraw_error* errors, pthread_t maker) noexcept override {
    while (errors) {
      tfraw_error* error = &callback_out_of_memory;
      if (is_allocated(errors)) {
        error = errors;
        error->kind = TFRAW_ERROR_CALLBACK;
        errors = std::exchange(error->next, nullptr);
      } else {
        errors = nullptr;
      }
      if (this_thread.failures) {
        push(this_thread.failures, error);
      } else if (!Gate().is_open() || !leave_for_waiting_call(error, maker)) {
        hand_to_handler(error);
      }
    }
  }

  void deliver(tfraw_error* newest_first, tfraw_error** out) noexcept override {
    tfraw_error* oldest_first = is_allocated(newest_first) ? nullptr : std::exchange(newest_first, nullptr);
    while (newest_first) {
      tfraw_error* const older = std::exchange(newest_first->next, oldest_first);
      oldest_first = std::exchange(newest_first, older);
    }
    out ? store_or_attach(out, oldest_first) : hand_to_handler(oldest_first);
  }

  static Calls* const instance;  // Never destroyed, since threads may call while the process exits.

 private:
  struct Stray {
    tfraw_error* error;
    uint32_t number;
    pthread_t only_for;
  };

  static bool is_since(uint32_t number, uint32_t began) { return static_cast<int32_t>(number - began) >= 0; }

  static void vacate(Waiter& waiter) { waiter.since = Waiter::kIdle, waiter.depth = 0, waiter.is_taken = false; }

  // Without memory for this, the call gets only the failures on its own thread.
  [[gnu::noinline]] Waiter* enlist(bool takes_callable) try {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (!this_thread.waiter) {
      const auto vacant = std::find_if(waiters_.begin(), waiters_.end(), [](Waiter& each) { return !each.is_taken; });
      this_thread.waiter = vacant == waiters_.end() ? &waiters_.emplace_back() : &*vacant;
      this_thread.waiter->is_taken = true;
      pthread_setspecific(at_thread_exit_, this_thread.waiter);
    }
    if (takes_callable) threads_with_callables_.push_back(pthread_self());
    return this_thread.waiter;
  } catch (const std::bad_alloc&) {
    return this_thread.waiter;
  }

  [[gnu::noinline]] void claim(bool takes_callable, uint32_t began) {
    const std::lock_guard<std::mutex> lock(mutex_);
    auto& threads = threads_with_callables_;
    const auto own = takes_callable ? std::find(threads.begin(), threads.end(), pthread_self()) : threads.end();
    if (own != threads.end()) threads.erase(own);
    strays_.remove_if([&](const Stray& stray) {
      const bool is_for_us = !stray.only_for || (takes_callable && stray.only_for == pthread_self());
      if (!is_for_us || !is_since(stray.number, began)) return false;
      push(this_thread.failures, stray.error);
      return true;
    });
  }

  // If the callback's maker is in a call that was given a callable, it is that call's. Otherwise the first to end takes it.
  bool leave_for_waiting_call(tfraw_error* error, pthread_t maker) try {
    std::list<Stray> added(1);
    const std::lock_guard<std::mutex> lock(mutex_);
    const uint32_t number = stray_count_++;
    const auto will_see_it = [number](const Waiter& waiter) {
      const int64_t since = waiter.since;
      return since != Waiter::kIdle && is_since(number, since);
    };
    if (std::none_of(waiters_.begin(), waiters_.end(), will_see_it)) return false;
    const auto& threads = threads_with_callables_;
    const pthread_t only_for = std::count(threads.begin(), threads.end(), maker) ? maker : pthread_t{};
    if (!strays_.empty() && strays_.back().only_for == only_for && is_repeat(strays_.back().error, error)) {
      tfraw_error_free(strays_.back().error);
      strays_.pop_back();
    }
    added.front() = {error, number, only_for};
    strays_.splice(strays_.end(), added);
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }

  std::atomic<uint32_t> stray_count_{0};
  pthread_key_t at_thread_exit_;
  alignas(64) std::mutex mutex_;
  std::list<Waiter> waiters_;
  std::list<Stray> strays_;
  std::vector<pthread_t> threads_with_callables_;
};

Calls* const Calls::instance = new Calls;

}  // namespace

tfraw_error*& failures_here() noexcept { return this_thread.failures; }

[[gnu::flatten]] Waiting::Waiting(tfraw_error** out, bool takes_callable) noexcept
    : Running(out), takes_callable_(takes_callable), began_(Calls::instance->begin_wait(takes_callable)) {}

[[gnu::flatten]] Waiting::~Waiting() { Calls::instance->end_wait(takes_callable_, began_); }

}  // namespace tfraw

TFRAW_API void* tfraw_running_calls() { return static_cast<tfraw::RunningCalls*>(tfraw::Calls::instance); }

TFRAW_API void tfraw_callback_failed(tfraw_error* error) { tfraw::Calls::instance->note(error, {}); }

TFRAW_API void tfraw_handle_unclaimed_failures_with(tfraw_failure_handler handler) { tfraw::failure_handler = handler; }
