/* The conventions that every function of libtfraw shares. docs/embedding.md explains them. */
#ifndef TFRAW_RUNTIME_H
#define TFRAW_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Any bytes, followed by a NUL that `size` does not count. Whoever receives one frees it. */
typedef struct tfraw_string {
  const char* data;
  size_t size;
} tfraw_string;

/* Returns NULL if memory runs out. */
tfraw_string* tfraw_string_new(const char* data, size_t size);
void tfraw_string_free(tfraw_string* string);

enum {
  TFRAW_ERROR_STATUS = 1, /* A failed Status; `code` is its code. */
  TFRAW_ERROR_VALUE = 2,  /* A precondition does not hold. */
  TFRAW_ERROR_INDEX = 3,
  TFRAW_ERROR_KEY = 4,
  TFRAW_ERROR_TYPE = 5,
  TFRAW_ERROR_MEMORY = 6,
  TFRAW_ERROR_EXCEPTION = 7, /* Any other C++ exception. */
  TFRAW_ERROR_OVERFLOW = 8,  /* A number does not fit its bit-field. */
  TFRAW_ERROR_CALLBACK = 9   /* A callback failed, but the call ran to its end: it has its effects and its result. */
};

/* A call that fails stores one in its last parameter, unless that is NULL. It then returns zero, unless the kind is
 * TFRAW_ERROR_CALLBACK. A call that succeeds leaves the parameter alone, so set it to NULL first. */
typedef struct tfraw_error {
  int32_t kind;
  int32_t code; /* The nearest Status code, whatever the kind. */
  const char* message;
  size_t size;
  struct tfraw_error* next; /* Further failures of callbacks, oldest first, or NULL. They are freed with this one. */
} tfraw_error;

/* For a callback to fail with. It never returns NULL. */
tfraw_error* tfraw_error_new(int32_t kind, int32_t code, const char* message, size_t size);
void tfraw_error_free(tfraw_error* error);

/* Takes `error`, and puts it in the slot unless that holds an earlier call's failure, which stays. */
void tfraw_error_store(tfraw_error** slot, tfraw_error* error);

/* How a plain function pointer fails, since it has no error slot. It takes `error`, and the running call gives it. */
void tfraw_callback_failed(tfraw_error* error);

/* Gets, on any thread, the failures of callbacks that no call can give, and frees them. NULL restores the default,
 * which prints them to stderr. */
typedef void (*tfraw_failure_handler)(tfraw_error* error);
void tfraw_handle_unclaimed_failures_with(tfraw_failure_handler handler);

/* Called once with a callback's context, on any thread, when C++ drops its last copy of the callback. May be NULL. */
typedef void (*tfraw_release)(void* context);

/* For a language runtime that is shutting down: from now on every callback fails without being called, and no context
 * is released. Waits up to `milliseconds` for those that are running. */
void tfraw_callbacks_close(int32_t milliseconds);

/* For a language that handles signals. While a kernel, a function or a server's Join waits or loops, it calls `check` on
 * its caller's thread: after a signal, and 20 times a second. Once that gives true, the call fails with CANCELLED. */
typedef bool (*tfraw_interruption_check)(void);
void tfraw_check_interruptions_with(tfraw_interruption_check check);

/* What that check gives now, for waits of your own. */
bool tfraw_is_interrupted(void);

/* For a language whose collector frees cycles: how many copies C++ has of the callback with this context. */
int64_t tfraw_context_copies(void* context);

/* How add-ons share that count: with a `std::shared_ptr<void>*` when they get a context, and with NULL at its end. */
void tfraw_context_share(void* context, const void* owner);

/* How add-ons share whether callbacks are closed: they enter before each, make it only if that gave true, and leave. */
bool tfraw_callbacks_enter(void);
void tfraw_callbacks_leave(bool entered);

/* How add-ons share which calls are running. */
void* tfraw_running_calls(void);

#ifdef __cplusplus
}
#endif

#endif
