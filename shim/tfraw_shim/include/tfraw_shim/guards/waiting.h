// Guards for mutexes and cancellation, where a mistake aborts or waits for ever.
#pragma once

#include <map>
#include <thread>

#include "tfraw_shim/core.h"
#include "tfraw_shim/guards/globals.h"

namespace tfraw::waiting {

// A mutex does not say who holds it, but a lock that can be had shows that nobody does.
template <class Mutex>
bool admits_readers(const Mutex& mutex) {
  auto& lockable = const_cast<Mutex&>(mutex);
  return lockable.try_lock_shared() && (lockable.unlock_shared(), true);
}

template <class Mutex>
bool is_free(const Mutex& mutex) {
  auto& lockable = const_cast<Mutex&>(mutex);
  return lockable.try_lock() && (lockable.unlock(), true);
}

// A writer that only waits keeps readers out too. So this records which thread has locked a mutex through the shim.
struct Writers : std::map<const void*, std::thread::id> {
  static void add(const void* mutex) { globals::Locked<Writers>()->insert_or_assign(mutex, std::this_thread::get_id()); }
  static void remove(const void* mutex) { globals::Locked<Writers>()->erase(mutex); }

  static bool has_this_thread(const void* mutex) {
    const globals::Locked<Writers> writers;
    return writers->count(mutex) && writers->at(mutex) == std::this_thread::get_id();
  }
};

// How many shared locks each thread has taken through the shim.
struct Readers : std::map<std::pair<const void*, std::thread::id>, int> {
  static int change(const void* mutex, int step) {
    const globals::Locked<Readers> counts;
    const auto entry = counts->emplace(std::make_pair(mutex, std::this_thread::get_id()), 0).first;
    const int count = entry->second += step;
    if (count <= 0) counts->erase(entry);
    return count;
  }

  static void forget(const void* mutex) { change(mutex, -change(mutex, 0)); }

  // A wait lets go of one, and cannot end, even at its deadline, while another is held.
  static void require_at_most_one(const void* mutex) {
    require(change(mutex, 0) < 2, "this thread has locked the mutex twice, so it would wait for itself");
  }
};

template <class Mutex>
bool is_written_here(const Mutex& mutex) {
  return Writers::has_this_thread(&mutex) && !admits_readers(mutex);
}

template <class Mutex>
void require_held(const Mutex& mutex) {
  require(!admits_readers(mutex), "this mutex is not locked for writing");
}

template <class Mutex>
void require_held_shared(const Mutex& mutex) {
  require(!is_free(mutex), "this mutex is not locked");
}

template <class Lock>
void require_holding(Lock& lock) {
  require_held(*TFRAW_NOT_NULL(lock.mutex(), "the lock's mutex"));
}

// A lock's mutex may have been unlocked by hand. Its destructor does nothing but unlock, so then that is left out.
template <class Lock>
void release_writer(Lock& lock) {
  if (lock.mutex() && admits_readers(*lock.mutex())) return ::operator delete(&lock);
  Writers::remove(lock.mutex());
  delete &lock;
}

template <class Lock>
void release_reader(Lock& lock) {
  if (lock.mutex() && (is_free(*lock.mutex()) || is_written_here(*lock.mutex()))) return ::operator delete(&lock);
  Readers::change(lock.mutex(), -1);
  delete &lock;
}

// Marks a manager whose callbacks this thread is running.
class Cancelling {
 public:
  explicit Cancelling(const void* manager) : manager_(manager), outer_(std::exchange(innermost_, this)) {}
  ~Cancelling() { innermost_ = outer_; }
  Cancelling(const Cancelling&) = delete;

  static bool is_inside(const void* manager) {
    const Cancelling* call = innermost_;
    while (call && call->manager_ != manager) call = call->outer_;
    return call;
  }

  static void require_outside(const void* manager) {
    require(!is_inside(manager), "in a cancellation callback this would wait for itself; a manager has TryDeregisterCallback");
  }

 private:
  // With the default model, gold would list it among the library's dynamic symbols.
  [[gnu::tls_model("local-dynamic")]] static inline thread_local const Cancelling* innermost_ = nullptr;
  const void* manager_;
  const Cancelling* outer_;
};

// A manager's destructor, its parent and TensorFlow's own code cancel it too, so the callback sets the mark.
inline std::function<void()> marked(const void* manager, std::function<void()> callback) {
  return [manager, callback = std::move(callback)] {
    Cancelling mark(manager);
    callback();
  };
}

// In a callback there is nothing left to deregister, and C++ may be the caller, which expects no exception.
inline void skip_in_callbacks(const void* manager, std::function<void()>& deregister) {
  if (!deregister) return;
  deregister = [manager, inner = std::move(deregister)] {
    if (!Cancelling::is_inside(manager)) inner();
  };
}

}  // namespace tfraw::waiting
