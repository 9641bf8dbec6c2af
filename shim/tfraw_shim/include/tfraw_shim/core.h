// What every thunk uses: errors, strings and ownership. It needs no TensorFlow header.
#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <memory>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
#include "tfraw/runtime.h"
#pragma GCC visibility pop

#define TFRAW_API extern "C" __attribute__((visibility("default")))
// For a thunk that adds little to what it calls. The callee is still optimised, and GCC is done a quarter sooner.
#ifdef __clang__
#define TFRAW_UNOPTIMIZED
#else
#define TFRAW_UNOPTIMIZED __attribute__((optimize("O0")))
#endif
#define TFRAW_NOT_NULL(pointer, name) (pointer ? pointer : (::tfraw::fail_null(name), pointer))
#define TFRAW_OFFSET(member) \
  if (std::strcmp(field, #member) == 0) return __builtin_offsetof(Self, member)

namespace tfraw {

template <class T>
using type = T;
template <class T, class>
using first = T;

template <class Class, class Member>
using member_of = Member Class::*;

// For decltype: an unnamed type, from a variable that is an array of it or points to it.
template <class T>
std::remove_cv_t<std::remove_pointer_t<std::remove_all_extents_t<T>>> unnamed(const T&);

// Strings whose contents are not text. Only the generator tells them from the originals.
using bytes = std::string;
template <class View>
using bytes_view = View;

[[noreturn, gnu::cold]] void fail(int kind, std::string_view message);
[[noreturn, gnu::cold]] void fail_with_code(int code, std::string_view message);
[[noreturn, gnu::cold]] void fail_null(const char* name);
[[noreturn, gnu::cold]] void fail_index(long long index, long long size);

// Stores the exception that is being handled.
[[gnu::cold]] void report(tfraw_error** out);

// The failures of callbacks in this thread's innermost call. Null outside any call.
tfraw_error*& failures_here() noexcept;

// Lives as long as a thunk runs, and gives its caller the failures of the callbacks on its thread.
class Running {
 public:
  explicit Running(tfraw_error** out) noexcept : out_(out), failures_(failures_here()), outer_(failures_) {
    failures_ = none();
  }
  Running(const Running&) = delete;
  ~Running() {
    tfraw_error* const own = failures_;
    failures_ = outer_;
    if (own != none()) deliver(own, out_);
  }

  static tfraw_error* none() { return reinterpret_cast<tfraw_error*>(alignof(tfraw_error)); }

 private:
  [[gnu::cold]] static void deliver(tfraw_error* failures, tfraw_error** out) noexcept;

  tfraw_error** const out_;
  tfraw_error*& failures_;
  tfraw_error* const outer_;
};

// For a thunk that may wait for other threads, and so gets their callbacks' failures too.
class Waiting : Running {
 public:
  Waiting(tfraw_error** out, bool takes_callable) noexcept;
  ~Waiting();

 private:
  const bool takes_callable_;
  const uint32_t began_;
};

inline void require(bool holds, const char* message, int kind = TFRAW_ERROR_VALUE) {
  if (!holds) fail(kind, message);
}

inline void require_index(long long index, long long size) {
  if (index < 0 || index >= size) fail_index(index, size);
}

template <class Sized, class Index>
auto require_index_in(const Sized& sized, const Index& index, int) -> decltype(void(index < sized.size())) {
  require_index(index, sized.size());
}
template <class Unsized, class Index>
void require_index_in(const Unsized&, const Index&, long) {}

template <class Status>
auto message_of(const Status& status, int) -> decltype(std::string(status.message())) {
  return std::string(status.message());
}
template <class Status>
std::string message_of(const Status& status, long) {
  return status.error_message();
}

template <class Status>
void require_ok(const Status& status) {
  if (!status.ok()) fail_with_code(static_cast<int>(status.code()), message_of(status, 0));
}

template <class Status>
Status* null_if_ok(const Status& status) {
  return status.ok() ? nullptr : new Status(status);
}

template <class StatusOr>
decltype(auto) value_of(StatusOr&& outcome) {
  if (!outcome.ok()) require_ok(outcome.status());
  return *std::forward<StatusOr>(outcome);
}

inline const char* text_at(const char* data, size_t size) {
  if (!data && size) fail_null("a string that is not empty");
  return data ? data : "";
}

tfraw_string* new_string(const char* data, size_t size);

template <class String>
tfraw_string* copy_string(const String& string) {
  return new_string(string.data(), string.size());
}

template <class String>
tfraw_string* copy_string_at(const String* string) {
  return string ? copy_string(*string) : nullptr;
}

inline tfraw_string* copy_c_string(const char* text) { return text ? new_string(text, std::strlen(text)) : nullptr; }

template <class T>
std::string printed(const T& value) {
  std::ostringstream stream;
  stream << value;
  return stream.str();
}

template <class T>
T copy_of(const T& value) {
  return value;
}

template <class T>
void destroy(T* object) {
  static_assert(sizeof(T) > 0, "deleting an incomplete type would skip its destructor");
  delete object;
}

// Assigns a field that its holder's destructor deletes.
template <class T>
void replace_owned(T*& field, T* value) {
  if (field != value) destroy(std::exchange(field, value));
}

// A new object, until the checks on it have passed.
template <class T>
struct Made {
  T* object;
  ~Made() { delete object; }
  T* release() { return std::exchange(object, nullptr); }
};
template <class T>
Made(T*) -> Made<T>;

// A unique_ptr that only shows its object.
template <class Unique>
struct Lent {
  explicit Lent(typename Unique::pointer object) : pointer(object) {}
  ~Lent() { static_cast<void>(pointer.release()); }
  Unique pointer;
};

// A unique_ptr for the callee to fill, whose object then goes to the caller.
template <class Unique>
struct Received {
  explicit Received(typename Unique::pointer* out) { pointer.out = out; }
  ~Received() { *pointer.out = pointer.release(); }
  struct : Unique {
    typename Unique::pointer* out;  // Rules read it for the few callees that want an object there on entry.
  } pointer;
};

}  // namespace tfraw
