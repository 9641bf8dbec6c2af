// The parts of the shim that every build compiles once: errors, strings and the gate for callbacks.

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <new>
#include <stdexcept>
#include <thread>

#include "tfraw_shim/callbacks.h"

namespace tfraw {
namespace {

// Status codes.
constexpr int kCancelled = 1, kUnknown = 2, kInvalidArgument = 3, kNotFound = 5, kExhausted = 8, kOutOfRange = 11;

struct Error : std::exception {
  Error(int kind, int code, std::string_view message) : kind(kind), code(code), message(message) {}
  const char* what() const noexcept override { return message.c_str(); }
  int kind, code;
  std::string message;
};

tfraw_error out_of_memory = {TFRAW_ERROR_MEMORY, kExhausted, "out of memory", 13};

std::atomic<bool> is_closed{false};
std::atomic<int> running_callbacks{0};
thread_local int entered_here = 0;

int code_for(int kind) {
  switch (kind) {
    case TFRAW_ERROR_VALUE:
    case TFRAW_ERROR_TYPE:
      return kInvalidArgument;
    case TFRAW_ERROR_INDEX:
      return kOutOfRange;
    case TFRAW_ERROR_KEY:
      return kNotFound;
    case TFRAW_ERROR_MEMORY:
      return kExhausted;
    default:
      return kUnknown;
  }
}

// One block: the struct, then a copy of the text.
template <class Header>
Header* allocate_with_text(const char* data, size_t size, const char** copy) {
  if (size > SIZE_MAX - sizeof(Header) - 1) return nullptr;
  auto* header = static_cast<Header*>(std::malloc(sizeof(Header) + size + 1));
  if (!header) return nullptr;
  char* text = reinterpret_cast<char*>(header + 1);
  if (size) std::memcpy(text, data, size);
  text[size] = '\0';
  *copy = text;
  return header;
}

tfraw_error* error_from(int kind, const char* message) {
  return tfraw_error_new(kind, code_for(kind), message, std::strlen(message));
}

tfraw_error* current_error() {
  try {
    throw;
#ifdef __GLIBCXX__
  } catch (abi::__forced_unwind&) {
    throw;
#endif
  } catch (const Error& error) {
    return tfraw_error_new(error.kind, error.code, error.message.data(), error.message.size());
  } catch (const std::bad_alloc&) {
    return &out_of_memory;
  } catch (const std::length_error& error) {
    return error_from(TFRAW_ERROR_MEMORY, error.what());
  } catch (const std::out_of_range& error) {
    return error_from(TFRAW_ERROR_INDEX, error.what());
  } catch (const std::invalid_argument& error) {
    return error_from(TFRAW_ERROR_VALUE, error.what());
  } catch (const std::exception& error) {
    return error_from(TFRAW_ERROR_EXCEPTION, error.what());
  } catch (...) {
    return error_from(TFRAW_ERROR_EXCEPTION, "a C++ exception of an unknown type");
  }
}

}  // namespace

void fail(int kind, std::string_view message) { throw Error(kind, code_for(kind), message); }

void fail_with_code(int code, std::string_view message) { throw Error(TFRAW_ERROR_STATUS, code, message); }

void fail_null(const char* name) { fail(TFRAW_ERROR_VALUE, std::string(name) + " must not be null"); }

void fail_index(long long index, long long size) {
  fail(TFRAW_ERROR_INDEX, "index " + std::to_string(index) + " is out of range for size " + std::to_string(size));
}

void require_room(long long count, size_t element_size) {
  static const double installed = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  require(count >= 0, "a size must not be negative");
  if (static_cast<double>(count) * element_size > installed) {
    fail(TFRAW_ERROR_MEMORY, std::to_string(count) + " elements of " + std::to_string(element_size) +
                                 " bytes are more than this machine's memory");
  }
}

void report(tfraw_error** out) {
  tfraw_error* error = current_error();
  if (out) {
    *out = error;
  } else {
    tfraw_error_free(error);
  }
}

tfraw_string* new_string(const char* data, size_t size) {
  tfraw_string* string = tfraw_string_new(data, size);
  if (!string) throw std::bad_alloc();
  return string;
}

Gate::Gate() {
  ++running_callbacks;
  is_open_ = !is_closed || entered_here > 0;  // A callback in flight may need others to finish, such as an allocator.
  entered_here += is_open_;
}

Gate::~Gate() {
  entered_here -= is_open_;
  --running_callbacks;
}

tfraw_error* Gate::closed_error() {
  constexpr std::string_view message = "the callback's language runtime has shut down";
  return tfraw_error_new(TFRAW_ERROR_STATUS, kCancelled, message.data(), message.size());
}

void Gate::park() {
  for (;;) pause();
}

Keeper::Keeper(void* context, tfraw_release release)
    : context_(context, [release](void* context) {
        Gate gate;
        if (release && gate.is_open()) Gate::pass(release, context);
      }) {}

}  // namespace tfraw

TFRAW_API tfraw_string* tfraw_string_new(const char* data, size_t size) {
  const char* copy;
  auto* string = tfraw::allocate_with_text<tfraw_string>(data, size, &copy);
  if (string) *string = {copy, size};
  return string;
}

TFRAW_API void tfraw_string_free(tfraw_string* string) { std::free(string); }

TFRAW_API tfraw_error* tfraw_error_new(int32_t kind, int32_t code, const char* message, size_t size) {
  const char* copy;
  auto* error = tfraw::allocate_with_text<tfraw_error>(message, size, &copy);
  if (!error) return &tfraw::out_of_memory;
  *error = {kind, code, copy, size};
  return error;
}

TFRAW_API void tfraw_error_free(tfraw_error* error) {
  if (error != &tfraw::out_of_memory) std::free(error);
}

TFRAW_API void tfraw_callbacks_close(int32_t milliseconds) {
  tfraw::is_closed = true;
  for (; milliseconds > 0 && tfraw::running_callbacks > 0; --milliseconds) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}
