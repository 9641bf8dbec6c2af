// How C++ calls a foreign function.
#pragma once

#include <cxxabi.h>
#include <pthread.h>

#include "tfraw_shim/containers.h"

#ifndef __GLIBCXX__
extern "C" void _pthread_cleanup_push(_pthread_cleanup_buffer*, void (*)(void*), void*);
extern "C" void _pthread_cleanup_pop(_pthread_cleanup_buffer*, int);
#endif

namespace tfraw {

TFRAW_DETECT(is_status, t.ok(), t.code());
TFRAW_DETECT(is_status_or, t.status().ok(), *t);
TFRAW_DETECT(is_smart_pointer, t.get(), *t);

// Whether only the shim's code and the user's lie between here and a thunk.
[[gnu::cold]] bool unwinds_only_users_code();

// What went wrong in one callback, if anything did. Unless a Status carries it, the running call gives it.
class Failure {
 public:
  explicit Failure(bool is_carried) : is_carried(is_carried) {}
  Failure(const Failure&) = delete;
  ~Failure() {
    if (error) pass_on();
  }

  explicit operator bool() const { return error != nullptr; }

  template <class Status>
  Status status() const {
    using Code = decltype(std::declval<Status>().code());
    constexpr int kUnknown = 2;
    return Status(static_cast<Code>(error->code ? error->code : kUnknown), std::string(error->message, error->size));
  }

  // The caller of a callback that gave OK reads its out-argument unchecked.
  template <class Status, class Slot>
  Status unless_empty(Status reply, Slot* slot) {
    constexpr int kInternal = 13;
    if (!reply.ok() || !slot || *slot) return reply;
    return Status(static_cast<decltype(reply.code())>(kInternal), "a callback gave OK, but put nothing in its last argument");
  }

  // What the failed callback returns. An exception would unwind through code that was not written for one, so it is
  // only for where the caller is likely to follow a null.
  template <class Result>
  Result result() const {
    if constexpr (std::is_void_v<Result>) {
      return;
    } else if constexpr (is_status<Result>) {
      return status<Result>();
    } else if constexpr (is_status_or<Result>) {
      return status<std::decay_t<decltype(std::declval<Result>().status())>>();
    } else if constexpr (std::is_default_constructible_v<Result>) {
      if constexpr (is_smart_pointer<Result> || (std::is_pointer_v<Result> && std::is_class_v<std::remove_pointer_t<Result>>)) {
        if (unwinds_only_users_code()) fail(TFRAW_ERROR_EXCEPTION, std::string_view(error->message, error->size));
      }
      return Result();
    } else {
      fail(TFRAW_ERROR_EXCEPTION, std::string_view(error->message, error->size));
    }
  }

  tfraw_error* error = nullptr;
  bool is_carried;
  pthread_t maker = {};  // The thread that made the callback.

 private:
  [[gnu::cold]] void pass_on() noexcept;
};

// Counts a running callback, unless tfraw_callbacks_close has been called.
class Gate {
 public:
  Gate();
  ~Gate();
  Gate(const Gate&) = delete;

  bool is_open() const { return is_open_; }
  static tfraw_error* closed_error();

  // Python ends a thread that asks for the GIL during shutdown, by unwinding it. C++ frames would abort on that, so
  // the thread stays here.
#ifdef __GLIBCXX__
  template <class Result, class... Params, class... Args>
  static Result pass(Result (*function)(Params...), Args... args) try {
    return function(args...);
  } catch (abi::__forced_unwind&) {
    park();
  }
#else
  // libc++ cannot catch glibc's unwinding. So this frame has no handler or destructor, and glibc calls back.
  template <class Result, class... Params, class... Args>
  [[gnu::noinline]] static Result pass(Result (*function)(Params...), Args... args) {
    _pthread_cleanup_buffer buffer;
    _pthread_cleanup_push(&buffer, [](void*) { park(); }, nullptr);
    if constexpr (std::is_void_v<Result>) {
      function(args...);
      _pthread_cleanup_pop(&buffer, 0);
    } else {
      const Result result = function(args...);
      _pthread_cleanup_pop(&buffer, 0);
      return result;
    }
  }
#endif

 private:
  [[noreturn]] static void park();

  bool is_open_;
};

// Owns a foreign context. Its last copy releases it.
class Keeper {
 public:
  Keeper(void* context, tfraw_release release);

  template <class Result, class... Params, class... Args>
  Result cross(Failure& failure, Result (*function)(void*, Params...), Args... args) const {
    failure.maker = maker_;
    Gate gate;
    if (!gate.is_open()) {
      failure.error = Gate::closed_error();
      return Result();
    }
    return Gate::pass(function, context_.get(), args..., &failure.error);
  }

 private:
  std::shared_ptr<void> context_;
  pthread_t maker_ = pthread_self();
};

// Takes over what a callback returned. Null stands for a default-constructed value, such as an OK Status.
template <class T>
T take(T* reply) {
  std::unique_ptr<T> owned(reply);
  if constexpr (std::is_default_constructible_v<T>) {
    if (!owned) return T();
  }
  return std::move(*TFRAW_NOT_NULL(reply, "a callback's result"));
}

template <class String>
String take_string(tfraw_string* reply) {
  std::unique_ptr<tfraw_string, void (*)(tfraw_string*)> owned(reply, tfraw_string_free);
  return reply ? String(reply->data, reply->size) : String();
}

TFRAW_DETECT(shares_itself, t.weak_from_this().lock());

template <class T>
std::shared_ptr<T> share(T* object, Keeper keeper) {
  if constexpr (shares_itself<T>) {
    if (auto owner = object ? object->weak_from_this().lock() : nullptr) return std::shared_ptr<T>(owner, object);
  }
  // The deleter lasts as long as any weak_ptr, and the object itself may have one.
  return std::shared_ptr<T>(object, [kept = std::optional<Keeper>(std::move(keeper))](T*) mutable { kept.reset(); });
}

// With the control block of `owner`, which is a shared_ptr to anything. Those all have one layout.
template <class T>
std::shared_ptr<T> share_with(T* object, const void* owner) {
  return std::shared_ptr<T>(*std::launder(static_cast<const std::shared_ptr<T>*>(owner)), object);
}

template <class Function>
const Function& callable(const Function& function) {
  require(static_cast<bool>(function), "this std::function is empty");
  return function;
}

template <class Result>
Result pure_virtual(const char* name) {
  fail(TFRAW_ERROR_TYPE, std::string(name) + " is pure virtual, and nothing overrides it");
}

}  // namespace tfraw
