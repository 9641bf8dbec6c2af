#pragma once

#include <string>
#include <vector>

namespace base {

struct Later;  // An add-on defines it.
inline Later* later() {
  static long storage[4] = {7, 8};
  return reinterpret_cast<Later*>(storage);
}

inline int total = 0;
inline int tick() {
  static int ticks = 0;
  return ++ticks + 10 * ++total;
}

enum class Colour { kRed, kGreen };

struct Point {
  Point(int x = 0) : x(x) {}
  template <class T>
  T scaled(T factor) const {
    return x * factor;
  }
  int scaled() const { return x; }
  template <Colour colour>
  static int code() {
    return 10 + static_cast<int>(colour);
  }
  int x;
};

inline int size_of(const std::vector<int>& values) { return values.size(); }

class Animal {
 public:
  virtual ~Animal() = default;
  virtual std::string name() const { return "animal"; }
  virtual int legs() const final { return 4; }
  std::string describe() const { return name() + " says " + sound(); }

 private:
  virtual std::string sound() const = 0;
};

struct Sealed final {
  virtual int value() { return 1; }
};

}  // namespace base
