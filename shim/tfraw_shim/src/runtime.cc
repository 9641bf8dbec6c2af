// The C++ that thunks call out of line. It has no state, so a build and each add-on have a copy.

#include <unistd.h>

#include <new>
#include <stdexcept>

#include "tfraw_shim/callbacks.h"
#include "tfraw_shim/frames.h"
#include "tfraw_shim/running_calls.h"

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

int code_for(int kind) {
  switch (kind) {
    case TFRAW_ERROR_VALUE:
    case TFRAW_ERROR_TYPE:
      return kInvalidArgument;
    case TFRAW_ERROR_INDEX:
    case TFRAW_ERROR_OVERFLOW:
      return kOutOfRange;
    case TFRAW_ERROR_KEY:
      return kNotFound;
    case TFRAW_ERROR_MEMORY:
      return kExhausted;
    default:
      return kUnknown;
  }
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
    return error_from(TFRAW_ERROR_MEMORY, "out of memory");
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

void report(tfraw_error** out) { tfraw_error_store(out, current_error()); }

void Running::deliver(tfraw_error* failures, tfraw_error** out) noexcept { RunningCalls::shared().deliver(failures, out); }

void Failure::pass_on() noexcept { is_carried ? tfraw_error_free(error) : RunningCalls::shared().note(error, maker); }

tfraw_string* new_string(const char* data, size_t size) {
  tfraw_string* string = tfraw_string_new(data, size);
  if (!string) throw std::bad_alloc();
  return string;
}

bool unwinds_only_users_code() {
  bool is_thunk = false;
  frames::walk([&](const frames::Frame& frame) {
    is_thunk = frame.is_shim && frame.symbol.substr(0, 6) == "tfraw_";
    return !is_thunk && !frame.is_tensorflow;
  });
  return is_thunk;
}

Gate::Gate() : is_open_(tfraw_callbacks_enter()) {}

Gate::~Gate() { tfraw_callbacks_leave(is_open_); }

tfraw_error* Gate::closed_error() {
  constexpr std::string_view message = "the callback's language runtime has shut down";
  return tfraw_error_new(TFRAW_ERROR_STATUS, kCancelled, message.data(), message.size());
}

void Gate::park() {
  for (;;) pause();
}

Keeper::Keeper(void* context, tfraw_release release)
    : context_(context, [release](void* context) {
        if (!release) return;
        tfraw_context_share(context, nullptr);
        Gate gate;
        if (gate.is_open()) Gate::pass(release, context);
      }) {
  if (release) tfraw_context_share(context, &context_);
}

}  // namespace tfraw
