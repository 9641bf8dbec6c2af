#pragma once
namespace classes {
struct Left {
  virtual ~Left() = default;
  int left = 1;
};
struct Right {
  virtual ~Right() = default;
  virtual int who() const { return 2; }
  int right = 2;
};
struct Both : Left, Right {
  int who() const override { return 3; }
};
struct Shared {
  int shared = 4;
};
struct Diamond : virtual Shared {};
struct Point {
  struct Inner {
    short depth = 9;
  };
  enum { kUnnamed = 6 };
  static constexpr int kDimensions = 2;
  static int twice(int x) { return 2 * x; }
  Point& Move(int dx) { return x += dx, *this; }
  int close() const { return -1; }
  int x = 0;
  double y = 0;
  Inner inner;
};
template <class T>
struct Holder {
  T held() const { return value; }
  T value = 7;
};
struct Derived : Holder<long> {};
inline int right_of(const Right* r) { return r->right; }
inline Right* as_right(Both* both) { return both; }
inline int shared_of(const Shared& s) { return s.shared; }
inline const Point& origin() {
  static const Point point;
  return point;
}
}  // namespace classes
