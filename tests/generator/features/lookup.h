// What C++ finds by rules of its own: hidden names, later declarations, inherited operators and the nearest base.
#pragma once
#include <chrono>
#include <string>
#include <variant>
namespace lookup {
struct stat {
  int size = 3;
};
inline int stat(const struct stat& of) { return of.size; }

int scaled(int value, int by);
inline int scaled(int value, int by = 10) { return value * by; }

enum class Flags { kNone = 0, kRead = 1, kWrite = 2, kBoth = 3 };
constexpr Flags kUsual = Flags::kWrite;
inline Flags operator|(Flags a, Flags b) { return Flags(int(a) | int(b)); }
inline Flags operator~(Flags a) { return Flags(3 - int(a)); }
inline int number_of(Flags flags = kUsual) { return int(flags); }

inline namespace v2 {
inline int version() { return 2; }
}  // namespace v2

inline std::variant<std::monostate, int, std::string> echoed(std::variant<std::monostate, int, std::string> value) {
  return value;
}
inline int applied(int (&function)(int), int value) { return function(value); }

struct Range {
  int from() const { return 1; }
  int from_() const { return 2; }
};

struct Base {
  int value = 5;
  int operator+(int more) const { return value + more; }
};
struct Middle : Base {};
struct Leaf : Middle {};
inline std::string operator+(const Middle&, const std::string& text) { return text + "!"; }
inline std::string taken_as(const Base&, int) { return "Base"; }
inline std::string taken_as(const Middle&, long) { return "Middle"; }

inline std::chrono::system_clock::time_point an_hour_after(std::chrono::system_clock::time_point time) {
  return time + std::chrono::hours(1);
}
inline std::chrono::steady_clock::time_point two_seconds_in() {
  return std::chrono::steady_clock::time_point(std::chrono::seconds(2));
}
}  // namespace lookup
