// The functions of runtime.h. Only libtfraw.so has them, and its add-ons call them there.

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "tfraw_shim/core.h"

namespace {

constexpr int kExhausted = 8;  // A status code.
tfraw_error out_of_memory = {TFRAW_ERROR_MEMORY, kExhausted, "out of memory", 13};

std::atomic<bool> is_closed{false};
std::atomic<int> running_callbacks{0};
thread_local int entered_here = 0;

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

}  // namespace

TFRAW_API tfraw_string* tfraw_string_new(const char* data, size_t size) {
  const char* copy;
  auto* string = allocate_with_text<tfraw_string>(data, size, &copy);
  if (string) *string = {copy, size};
  return string;
}

TFRAW_API void tfraw_string_free(tfraw_string* string) { std::free(string); }

TFRAW_API tfraw_error* tfraw_error_new(int32_t kind, int32_t code, const char* message, size_t size) {
  const char* copy;
  auto* error = allocate_with_text<tfraw_error>(message, size, &copy);
  if (!error) return &out_of_memory;
  *error = {kind, code, copy, size};
  return error;
}

TFRAW_API void tfraw_error_free(tfraw_error* error) {
  if (error != &out_of_memory) std::free(error);
}

TFRAW_API void tfraw_callbacks_close(int32_t milliseconds) {
  is_closed = true;
  for (; milliseconds > 0 && running_callbacks > 0; --milliseconds) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

TFRAW_API bool tfraw_callbacks_enter() {
  ++running_callbacks;
  const bool is_open = !is_closed || entered_here > 0;  // A callback in flight may need others, such as an allocator.
  entered_here += is_open;
  return is_open;
}

TFRAW_API void tfraw_callbacks_leave(bool entered) {
  entered_here -= entered;
  --running_callbacks;
}
