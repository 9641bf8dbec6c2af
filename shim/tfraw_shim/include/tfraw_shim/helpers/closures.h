// A closure that a callback is expected to run, such as a runner's work or a `done`. Somebody is waiting for it.
#pragma once

#include <atomic>

#include "tfraw_shim/callbacks.h"

namespace tfraw::closures {

template <class... Params>
class Owed {
 public:
  explicit Owed(std::function<void(Params...)> closure) : shared_(std::make_shared<Shared>()) {
    shared_->closure = std::move(closure);
  }

  // What the callback gets. It does nothing once the closure has been reclaimed.
  std::function<void(Params...)> lend() const {
    if (!shared_->closure) return nullptr;
    return [shared = shared_](Params... values) {
      if (shared->advance(kStarted) != kReclaimed) shared->closure(values...);
    };
  }

  // After the callback has failed: whether running the closure is now up to us.
  bool reclaim() const { return shared_->advance(kReclaimed) == kWaiting; }

  // A closure that takes a Status gets the failure.
  void run(const Failure& failure) const {
    if (shared_->closure) shared_->closure(failure.status<std::decay_t<Params>>()...);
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
    std::function<void(Params...)> closure;
    std::atomic<Stage> stage{kWaiting};
  };

  std::shared_ptr<Shared> shared_;
};

}  // namespace tfraw::closures
