#pragma once
#include <cstdint>
namespace numbers {
enum Color { RED, GREEN = 5 };
enum class Size : uint8_t { kSmall = 1, None = 2 };
constexpr int kAnswer = 42;
inline int8_t narrow(int8_t x) { return x; }
inline uint64_t wide(uint64_t x) { return x; }
inline double half(double x) { return x / 2; }
inline bool flip(bool x) { return !x; }
inline Color next(Color c) { return static_cast<Color>(c + 5); }
inline Size size_of(Size s = Size::None) { return s; }
inline int lambda(int from, int step = 2) { return from + step; }
inline void divide(int x, int y, int* quotient, int& rest) { *quotient = x / y, rest = x % y; }
inline int sum(const int* values, int count) {
  int total = 0;
  while (count--) total += values[count];
  return total;
}
}  // namespace numbers
