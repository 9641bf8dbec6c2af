// The shim calls a callback with a context first. A trampoline takes that for a C function, and calls it with the rest.
//
// On x86-64 and AArch64 a caller may pass more arguments than its callee reads, and integers and floats travel apart.
// So one trampoline serves every function of up to five integers or pointers and eight floats.
#pragma once

#include <cstdint>

#include "tfraw_shim/core.h"

namespace tfraw::trampolines {

using Word = uintptr_t;

template <class Result>
Result forward(Result (*function)(Word, Word, Word, Word, Word, double, double, double, double, double, double, double, double),
               Word a, Word b, Word c, Word d, Word e, double r, double s, double t, double u, double v, double w, double x,
               double y) {
  return function(a, b, c, d, e, r, s, t, u, v, w, x, y);
}

inline uint64_t address(bool gives_float) {
#if !defined(__x86_64__) && !defined(__aarch64__)
  fail(TFRAW_ERROR_TYPE, "on this processor, a native function can stand only for a plain C function pointer");
#endif
  return gives_float ? reinterpret_cast<Word>(&forward<double>) : reinterpret_cast<Word>(&forward<Word>);
}

}  // namespace tfraw::trampolines
