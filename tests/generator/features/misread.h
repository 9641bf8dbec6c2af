// The reader is clang, and the shim's compiler is another or at least optimizes. Here they see different things.
#pragma once
namespace misread {
#ifdef __OPTIMIZE__
enum Mode { kSame = 1, kDiffers = 3 };
struct Grown {
  char bytes[8];
};
inline long narrowed(long x) { return x; }
#else
enum Mode { kSame = 1, kDiffers = 2 };
struct Grown {};
inline long narrowed(int x) { return x; }
#endif
inline int agreed(Mode mode) { return mode; }
}  // namespace misread
