// A closure that a callback is expected to run, such as a runner's work or a `done`. Somebody is waiting for it.
#pragma once

#include <atomic>

#include "tfraw_shim/core.h"

namespace tfraw::closures {

class Owed {
 public:
  explicit Owed(std::function<void()> closure) : shared_(std::make_shared<Shared>()) {
    shared_->closure = std::move(closure);
  }

  // What the callback gets. It does nothing once the closure has been reclaimed.
  std::function<void()> lend() const {
    if (!shared_->closure) return nullptr;
    return [shared = shared_] {
      if (shared->advance(kStarted) != kReclaimed) shared->closure();
    };
  }

  // After the callback has failed: whether running the closure is now up to us.
  bool reclaim() const { return shared_->advance(kReclaimed) == kWaiting; }

  void run() const {
    if (shared_->closure) shared_->closure();
  }

 private:
  enum Stage { kWaiting, kStarted, kReclaimed };

  struct Shared {
    // Leaves kWaiting for `next`, and gives the stage that it found.
    Stage advance(Stage next) {
      Stage found = kWaiting;
      stage.compare_exchange_strong(found, next);
      return found;
    }
    std::function<void()> closure;
    std::atomic<Stage> stage{kWaiting};
  };

  std::shared_ptr<Shared> shared_;
};

}  // namespace tfraw::closures
