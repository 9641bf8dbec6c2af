// Waits that the caller's language can end, as Python does for Ctrl-C. See tfraw_check_interruptions_with.
#pragma once

#include <semaphore.h>

#include <chrono>

#include "tfraw_shim/core.h"

namespace tfraw::interruptions {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kBetweenChecks{50};

// Whoever is told of an interruption must end with this.
[[noreturn]] inline void fail() {
  constexpr int kCancelled = 1;
  fail_with_code(kCancelled, "the call was interrupted");
}

// It happens once, and one thread waits for it. A semaphore, since a signal ends the wait for one at once.
class Event {
 public:
  Event() { sem_init(&semaphore_, 0, 0); }
  Event(const Event&) = delete;

  void set() { sem_post(&semaphore_); }

  // Says whether it has happened. It may return early.
  bool wait_for(std::chrono::nanoseconds time) {
    if (has_happened_ || (has_happened_ = !sem_trywait(&semaphore_))) return true;
    const std::chrono::nanoseconds end = std::chrono::system_clock::now().time_since_epoch() + time;
    const timespec deadline = {end.count() / std::nano::den, end.count() % std::nano::den};
    return has_happened_ = !sem_timedwait(&semaphore_, &deadline);
  }

  void wait() {
    while (!wait_for(kBetweenChecks)) continue;
  }

  // False if the caller was interrupted first.
  bool wait_unless_interrupted() {
    while (!wait_for(kBetweenChecks)) {
      if (tfraw_is_interrupted()) return false;
    }
    return true;
  }

 private:
  sem_t semaphore_;
  bool has_happened_ = false;
};

}  // namespace tfraw::interruptions
