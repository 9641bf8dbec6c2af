#pragma once
#include <memory>
#include <stdexcept>
#include <vector>
namespace failures {
int defined_in_library(int x);
int defined_nowhere(int x);
int formatted(const char* format, ...);
template <class T>
T never_instantiated(T x);
struct Lies {
  Lies() = default;
  Lies(const Lies&) = default;
  int fine() const { return 1; }
  std::vector<std::unique_ptr<int>> cannot_be_copied;
};
inline void throws(bool range) {
  if (range) throw std::out_of_range("too far");
  throw std::runtime_error("broken");
}
inline int guarded(int x) { return 10 / x; }
}  // namespace failures
