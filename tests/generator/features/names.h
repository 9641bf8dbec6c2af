#pragma once
#include <string>
namespace names {
inline int größe(int höhe) { return höhe + 1; }
int länge();
inline int µ() { return 6; }
inline int cost$() { return 7; }
struct Maß {
  int größe = 2;
};
enum Odd { _hidden_ = 1, __both__, mro, None, None_, name, value, _value_, grün };
inline Odd same(Odd odd) { return odd; }
struct Clash {
  int get() const { return 1; }
  int _get() const { return 2; }
  int _length() const { return 3; }
  int __class__() const { return 4; }
  int from = 5;
};
namespace a_b {
struct C {
  std::string s = "first";
};
}  // namespace a_b
namespace a {
struct b_C {
  int n = 2;
};
}  // namespace a
inline int locals(int x, int _x, int c_x, std::string s, int s_size, int self, int lambda) {
  return x + _x + c_x + s.size() + s_size + self + lambda;
}
struct Outer {
  struct {
    int x = 1;
    struct {
      int z = 3;
    } deep;
  } position;
  struct {
    int id = 4;
  } slots[2];
  enum { kIdle, kBusy } state = kBusy;
  union {
    int as_int = 0;
    float as_float;
  };
};
typedef struct {
  int width;
} Size;
typedef enum { kSmall = 1, kLarge } Scale;
enum { kFree = 11 };
inline int area(Size size, Scale scale) { return size.width * scale; }
}  // namespace names
inline int include() { return 12; }
