// Makes a failed CHECK or a LOG(FATAL) throw, in all code that the shim compiles: the inline code of TensorFlow's
// headers, and of a user's. It comes first in the prelude, so that no header sees the original.
//
// In a destructor or a noexcept function the process still ends, with the same message.
#pragma once

#include "tfraw_shim/core.h"

#include "tensorflow/core/platform/logging.h"
#if __has_include("absl/log/internal/log_message.h")
#include "absl/log/internal/log_message.h"
#endif

namespace tfraw::checks {

// Stands in for the fatal log messages of Abseil, TSL and TensorFlow 1.
class Fatal {
 public:
  [[gnu::cold]] Fatal(const char* file, int line, std::string_view condition = {});
  [[noreturn, gnu::cold]] ~Fatal() noexcept(false);

  template <class Value>
  Fatal& operator<<(const Value& value) {
    print(value, 0);
    return *this;
  }
  Fatal& operator<<(std::ostream& (*)(std::ostream&)) { return *this; }

  Fatal& InternalStream() { return *this; }
  void Flush() {}

#define TFRAW_IGNORED(option)          \
  template <class... Settings>         \
  Fatal& option(const Settings&...) {  \
    return *this;                      \
  }
  TFRAW_IGNORED(AtLocation)
  TFRAW_IGNORED(NoPrefix)
  TFRAW_IGNORED(ToSinkAlso)
  TFRAW_IGNORED(ToSinkOnly)
  TFRAW_IGNORED(WithMetadataFrom)
  TFRAW_IGNORED(WithPerror)
  TFRAW_IGNORED(WithThreadID)
  TFRAW_IGNORED(WithTimestamp)
  TFRAW_IGNORED(WithVerbosity)
#undef TFRAW_IGNORED

 private:
  template <class Value>
  auto print(const Value& value, int) -> decltype(void(std::declval<std::ostream&>() << value)) {
    *text_ << value;
  }
  template <class Value>
  void print(const Value&, long) {
    *text_ << "<a value>";
  }

  const char* file_;
  int line_;
  std::ostream* text_;  // On the heap, so that a check which passes costs its function no stack.
};

template <class Pointer>
Pointer&& not_null(const char* file, int line, const char* condition, Pointer&& pointer) {
  if (pointer == nullptr) Fatal(file, line, condition);
  return std::forward<Pointer>(pointer);
}

}  // namespace tfraw::checks

// The macros differ from release to release, but all of them name these classes in one of these namespaces.
namespace tensorflow::internal {
using TfrawFatal = ::tfraw::checks::Fatal;
}
namespace tsl::internal {
using TfrawFatal = ::tfraw::checks::Fatal;
}
#if __has_include("absl/log/internal/log_message.h")
namespace absl {
ABSL_NAMESPACE_BEGIN
namespace log_internal {
using TfrawFatal = ::tfraw::checks::Fatal;
}
ABSL_NAMESPACE_END
}  // namespace absl
#endif
#define LogMessageFatal TfrawFatal
#define LogMessageQuietlyFatal TfrawFatal

#undef CHECK_NOTNULL
#define CHECK_NOTNULL(pointer) ::tfraw::checks::not_null(__FILE__, __LINE__, #pointer " != nullptr", (pointer))
