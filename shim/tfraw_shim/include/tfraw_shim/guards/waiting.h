// Guards for mutexes and cancellation, where a mistake aborts or waits for ever.
#pragma once

#include "tfraw_shim/core.h"

namespace tfraw::waiting {

// A mutex does not say who holds it, but a lock that can be had shows that nobody does.
template <class Mutex>
void require_held(const Mutex& mutex) {
  auto& lockable = const_cast<Mutex&>(mutex);
  if (!lockable.try_lock_shared()) return;
  lockable.unlock_shared();
  fail(TFRAW_ERROR_VALUE, "this mutex is not locked for writing");
}

template <class Mutex>
void require_held_shared(const Mutex& mutex) {
  auto& lockable = const_cast<Mutex&>(mutex);
  if (!lockable.try_lock()) return;
  lockable.unlock();
  fail(TFRAW_ERROR_VALUE, "this mutex is not locked");
}

// Marks a manager whose callbacks this thread is running.
class Cancelling {
 public:
  explicit Cancelling(const void* manager) : manager_(manager), outer_(std::exchange(innermost_, this)) {}
  ~Cancelling() { innermost_ = outer_; }
  Cancelling(const Cancelling&) = delete;

  static void require_outside(const void* manager) {
    for (const Cancelling* call = innermost_; call; call = call->outer_) {
      require(call->manager_ != manager, "in a cancellation callback this would wait for itself: use TryDeregisterCallback");
    }
  }

 private:
  // With the default model, gold would list it among the library's dynamic symbols.
  [[gnu::tls_model("local-dynamic")]] static inline thread_local const Cancelling* innermost_ = nullptr;
  const void* manager_;
  const Cancelling* outer_;
};

}  // namespace tfraw::waiting
