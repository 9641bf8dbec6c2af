#pragma once
#include <array>
#include <stdexcept>
namespace usings {
namespace inner {
enum Color { kRed = 1, kBlue };
struct Thing {
  int id = 5;
};
inline int pick(int) { return 1; }
inline int only() { return 2; }
constexpr int kLimit = 9;
}  // namespace inner
namespace shorter = inner;
namespace all {
using namespace inner;
}
using inner::Color, inner::kBlue, inner::kLimit, inner::only, inner::pick, inner::Thing;
inline int pick(const char*) { return 3; }
using Count = int;

class Base {
 public:
  struct Part {};
  explicit Base(int n) : n(n) {}
  int get() const { return n; }
  int add(int a) const { return n + a; }
  int n;

 protected:
  int guarded() const { return -n; }
  int secret = 7;
};
class Quiet : public Base {
  using Base::Base;
};
struct Open : Base {
  using Base::add, Base::Base, Base::guarded, Base::secret;
  int add(int a, int b) const { return n + a + b; }
};
class Hidden : Base {
 public:
  using Base::Base, Base::get, Base::n, Base::Part;
};

template <class B>
struct Mixin : B {
  using B::add;
  using B::B;
  int add() const { return this->n + 100; }
};
struct Mixed : Mixin<Base> {
  using Mixin<Base>::Mixin;
};
template <class... Bases>
struct Several : Bases... {};
struct Other {
  int other() const { return 8; }
};
using Both = Several<Thing, Other>;
template <class Derived>
struct Curious {
  int twice() const { return 2 * static_cast<const Derived*>(this)->once(); }
};
struct Recurring : Curious<Recurring> {
  int once() const { return 4; }
};

template <class T, int N>
struct Fixed {
  enum { kSize = N };
  std::array<T, N> copy() const { return {data[0]}; }
  T data[N] = {1};
};
template struct Fixed<short, 2>;
template <class T>
struct Traits {
  static int id() { return 0; }
};
template <>
struct Traits<bool> {
  static int id() { return 1; }
};
template <class T>
struct Traits<T*> {
  static T id(T x) { return x + 2; }
};
inline Traits<int*> of_pointer() { return {}; }
template <class T>
T half(T x) {
  return x / 2;
}
template int half<int>(int);
template double half(double);
template <>
inline bool half<bool>(bool x) {
  return !x;
}
template <class T>
int width();
template <>
inline int width<char>() {
  return 1;
}
template <>
inline int width<long>() {
  return 8;
}
template <class T>
using Pair = Fixed<T, 2>;
template <class T>
constexpr T kZero = T();
struct Problem : std::runtime_error {
  Problem() : std::runtime_error("no") {}
};
struct Hiding : Base {
  using Base::Base;
  int add(double) const { return -1; }
};
struct Adding {
  int add(int) const { return -2; }
};
struct Choosing : Hiding, Adding {
  using Hiding::add, Hiding::Hiding;
};
struct Sooner : virtual Thing, virtual Other {};
struct Later : virtual Other, virtual Thing {
  int later() const { return 6; }
};
struct Tangled : virtual Other, Sooner, Later {};
inline int ask(const Later& later) { return later.later() + later.id; }
template <class T>
struct Declared {
  int size() const { return sizeof(T); }
};
extern template struct Declared<double>;
namespace {
inline int unnamed() { return 1; }
}  // namespace
}  // namespace usings
