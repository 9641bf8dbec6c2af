// The functions of runtime.h. Only libtfraw.so has them, and its add-ons call them there.

#include <pthread.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <unordered_map>

#include "tfraw_shim/running_calls.h"

namespace {

constexpr int kExhausted = 8;  // A status code.
tfraw_error out_of_memory = {TFRAW_ERROR_MEMORY, kExhausted, "out of memory", 13, nullptr};

std::atomic<bool> is_closed{false};
std::atomic<int> running_callbacks{0};
thread_local int entered_here = 0;
std::atomic<tfraw_interruption_check> interruption_check{nullptr};

// The errors that were stored and not yet freed. A program may use its variable again without clearing it, so what a
// slot holds is looked up here, and never followed.
class StoredErrors {
 public:
  static StoredErrors& all() {
    static StoredErrors* const errors = new StoredErrors;  // Threads may fail while the process exits.
    return *errors;
  }

  // False if the slot still has an earlier error.
  bool store(tfraw_error** slot, tfraw_error* error, bool may_attach) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (live_.count(disguised(*slot))) {
      if (!may_attach || !tfraw::is_allocated(*slot) || (*slot)->next) return *slot == error;
      (*slot)->next = error;
      return true;
    }
    *slot = error;
    try {
      live_.insert(disguised(error));
    } catch (const std::bad_alloc&) {  // The next failure then replaces this one.
    }
    return true;
  }

  // Its memory is freed a little later, or the next error would get the address that such a variable still holds.
  void free(tfraw_error* error) {
    const std::lock_guard<std::mutex> lock(mutex_);
    for (; error; error = error->next) {
      live_.erase(disguised(error));
      if (tfraw::is_allocated(error)) std::free(std::exchange(freed_[freed_count_++ % freed_.size()], error));
    }
  }

 private:
  StoredErrors() {
    const auto unlock = [] { all().mutex_.unlock(); };
    pthread_atfork([] { all().mutex_.lock(); }, unlock, unlock);
  }

  // So that a leak checker still finds an error that nobody frees.
  static uintptr_t disguised(const void* address) { return ~reinterpret_cast<uintptr_t>(address); }

  std::mutex mutex_;
  std::set<uintptr_t> live_;
  std::array<tfraw_error*, 64> freed_ = {};
  size_t freed_count_ = 0;
};

// Made now, since there may be no memory for it when the first call fails.
const StoredErrors& made_at_load = StoredErrors::all();

// The contexts that C++ holds. Each copy of a callback has a shared_ptr to its context.
struct Contexts {
  static Contexts& all() {
    static Contexts* const contexts = new Contexts;
    return *contexts;
  }

  Contexts() {
    const auto unlock = [] { all().mutex.unlock(); };
    pthread_atfork([] { all().mutex.lock(); }, unlock, unlock);
  }

  std::mutex mutex;
  std::unordered_map<void*, std::weak_ptr<void>> owners;
};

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
  *error = {kind, code, copy, size, nullptr};
  return error;
}

TFRAW_API void tfraw_error_free(tfraw_error* error) {
  if (error) StoredErrors::all().free(error);
}

TFRAW_API void tfraw_error_store(tfraw_error** slot, tfraw_error* error) {
  if (!slot || !error || !StoredErrors::all().store(slot, error, false)) tfraw_error_free(error);
}

void tfraw::store_or_attach(tfraw_error** slot, tfraw_error* errors) {
  if (!StoredErrors::all().store(slot, errors, true)) tfraw_error_free(errors);
}

TFRAW_API void tfraw_callbacks_close(int32_t milliseconds) {
  is_closed = true;
  for (; milliseconds > 0 && running_callbacks > 0; --milliseconds) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

TFRAW_API void tfraw_check_interruptions_with(tfraw_interruption_check check) { interruption_check = check; }

TFRAW_API bool tfraw_is_interrupted() {
  const tfraw_interruption_check check = interruption_check;
  return check && !is_closed && check();
}

TFRAW_API int64_t tfraw_context_copies(void* context) {
  Contexts& contexts = Contexts::all();
  const std::lock_guard<std::mutex> lock(contexts.mutex);
  const auto found = contexts.owners.find(context);
  return found == contexts.owners.end() ? 0 : found->second.use_count();
}

TFRAW_API void tfraw_context_share(void* context, const void* owner) {
  Contexts& contexts = Contexts::all();
  const std::lock_guard<std::mutex> lock(contexts.mutex);
  if (owner) {
    contexts.owners[context] = *static_cast<const std::shared_ptr<void>*>(owner);
  } else {
    contexts.owners.erase(context);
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
