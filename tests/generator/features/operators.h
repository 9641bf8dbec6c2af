#pragma once
#include <ostream>
#include <string>
#include <utility>
namespace operators {
struct Counter {
  Counter(int n = 0) : n(n) {}
  void operator+=(int d) { n += d; }
  int operator-=(int d) { return n -= d; }
  Counter& operator%=(int d) { return n %= d, *this; }
  void operator<<=(int d) { n <<= d; }
  friend Counter operator+(const Counter& a, const Counter& b) { return a.n + b.n; }
  friend int doubled(const Counter& c) { return 2 * c.n; }
  friend int peek(const Counter&);
  int n;
};
inline int peek(const Counter& counter) { return counter.n; }
inline void operator*=(Counter& c, int d) { c.n *= d; }
inline Counter operator-(int a, const Counter& b) { return a - b.n; }
inline bool operator<(double a, const Counter& b) { return a < b.n; }
inline int operator<<(int a, const Counter& b) { return a << b.n; }
inline std::ostream& operator<<(std::ostream& out, const Counter& c) { return out << "#" << c.n; }
struct Row {
  int& operator[](int i) { return cells[i]; }
  int size() const { return 2; }
  int cells[2] = {};
};
template <class T>
struct Boxed {
  friend bool operator==(const Boxed& a, const Boxed& b) { return a.value == b.value; }
  T value{};
};
template <class T>
Boxed<T> operator*(T factor, const Boxed<T>& b) {
  return {factor * b.value};
}
inline Boxed<int> boxed(int value) { return {value}; }
struct Text {
  std::string&& take() { return std::move(text); }
  Text&& moved() { return std::move(*this); }
  int&& number() { return std::move(n); }
  int only_once() && { return n; }
  std::string text = "more than fits in a small string";
  int n = 3;
};
}  // namespace operators
