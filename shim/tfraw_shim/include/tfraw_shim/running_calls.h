// Brings a callback's failure to the call that it belongs to. libtfraw.so has the state, and its add-ons share it.
#pragma once

#include <pthread.h>

#include "tfraw_shim/core.h"

namespace tfraw {

class RunningCalls {
 public:
  static RunningCalls& shared() { return *static_cast<RunningCalls*>(tfraw_running_calls()); }

  virtual tfraw_error*& on_this_thread() noexcept = 0;

  // Around a call that may wait. The second adds the failures on other threads that are this call's.
  virtual uint32_t begin_wait(bool takes_callable) noexcept = 0;
  virtual void end_wait(bool takes_callable, uint32_t began) noexcept = 0;

  // Both take the errors. `maker` is the thread that made the callback, if that is known.
  virtual void note(tfraw_error* errors, pthread_t maker) noexcept = 0;
  virtual void deliver(tfraw_error* newest_first, tfraw_error** out) noexcept = 0;

 protected:
  ~RunningCalls() = default;
};

// False for the constants that stand in when memory runs out, which must not be changed or freed.
inline bool is_allocated(const tfraw_error* error) { return error->message == reinterpret_cast<const char*>(error + 1); }

// Like tfraw_error_store, but an error that is in the slot already gets these as its `next`, if it has none.
void store_or_attach(tfraw_error** slot, tfraw_error* errors);

}  // namespace tfraw
