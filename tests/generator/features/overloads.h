#pragma once
#include <string>
#include <vector>
namespace overloads {
enum Mode { FAST = 3 };
struct Meters {
  Meters(double value) : value(value) {}
  bool operator==(const Meters& other) const { return value == other.value; }
  Meters operator+(const Meters& other) const { return value + other.value; }
  const char* access() { return "mutable"; }
  const char* access() const { return "const"; }
  const Meters& frozen() const { return *this; }
  double value;
};
struct Span {
  Span(const std::string& unit, double length) {}
};
inline bool operator<(const Meters& a, const Meters& b) { return a.value < b.value; }
inline const char* pick(bool) { return "bool"; }
inline const char* pick(int) { return "int32"; }
inline const char* pick(long) { return "int64"; }
inline const char* pick(float) { return "float32"; }
inline const char* pick(double) { return "float64"; }
inline const char* pick(Mode) { return "enum"; }
inline const char* pick(const std::string&) { return "string"; }
inline const char* pick(const std::vector<int>&) { return "ints"; }
inline const char* pick(const std::vector<std::string>&) { return "strings"; }
inline const char* width(int) { return "int32"; }
inline const char* width(float) { return "float32"; }
inline const char* width(const std::vector<float>&) { return "floats"; }
inline const char* place(const Meters&, const std::vector<double>&) { return "doubles"; }
inline const char* place(const Meters&, const Span&) { return "span"; }
inline double walk(const Meters& first, const Meters& second = Meters(10)) { return first.value + second.value; }
template <class T>
T doubled(const T& x) { return x + x; }
}  // namespace overloads
