#pragma once
#include <cstdint>
namespace macros {
enum Code { kOk, kFailed = 3 };
struct Widget {};
inline int next(int x) { return x + 1; }
inline int counter = 0;
}  // namespace macros
#define MACRO_ANSWER 42
#define MACRO_MASK (1u << 31 | 0x0F)  // A comment.
#define MACRO_BIG 18'446'744'073'709'551'615ULL
#define MACRO_RATIO -2.5e-1
#define MACRO_TEXT "a, \"b\" {" \
                   "c"
#define MACRO_BYTES "a\0b"
#define MACRO_WIDE L"größe"
#define MACRO_SAME MACRO_ANSWER
#define MACRO_FAILED macros::kFailed
#define MACRO_WIDGET macros::Widget
#define MACRO_NEXT macros::next
#define MACRO_BEGIN namespace macros {
#define MACRO_ALSO_BEGIN MACRO_BEGIN
#define MACRO_LIST 1, 2
#define MACRO_CHANGING (macros::counter + 1)
#define MACRO_MAX(a, b) ((a) > (b) ? (a) : (b))
#if 0
#define MACRO_CHOSEN 1
#define MACRO_NEVER 1
#else
#define MACRO_CHOSEN 2
#endif
#define MACRO_GONE 1
#undef MACRO_GONE
