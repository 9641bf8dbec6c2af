// Lets code of the shim that TensorFlow has called say that it catches a failed CHECK, as a thunk does.
#pragma once

#include <utility>

namespace tfraw::checks {

// While it lives, it says whether the innermost code of the shim on this thread catches.
class Catching {
 public:
  explicit Catching(bool is_on) : outer_(std::exchange(is_on_, is_on)) {}
  ~Catching() { is_on_ = outer_; }
  Catching(const Catching&) = delete;

  static bool is_on() { return is_on_; }

 private:
  // With the default model, gold would list it among the library's dynamic symbols.
  [[gnu::tls_model("local-dynamic")]] static inline thread_local bool is_on_ = false;
  const bool outer_;
};

}  // namespace tfraw::checks
