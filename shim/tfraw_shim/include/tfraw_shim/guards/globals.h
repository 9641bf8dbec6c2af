// State that all threads share.
#pragma once

#include <mutex>

namespace tfraw::globals {

// Points to the one T, and holds its lock. The T is never destroyed, since other threads may go on while the process exits.
template <class T>
class Locked {
 public:
  T& operator*() const { return shared().value; }
  T* operator->() const { return &shared().value; }

 private:
  struct Shared {
    std::mutex mutex;
    T value;
  };

  static Shared& shared() {
    static auto* const only = new Shared;
    return *only;
  }

  const std::lock_guard<std::mutex> lock_{shared().mutex};
};

}  // namespace tfraw::globals
