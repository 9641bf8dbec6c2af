// Log sinks. The registry aborts if one is added twice, or removed without having been added.
#pragma once

#include <mutex>
#include <set>

#include "tfraw_shim/core.h"

namespace tfraw::logs {

inline void note(const void* sink, bool is_added) {
  static auto& lock = *new std::mutex;
  static auto& added = *new std::set<const void*>;
  const std::lock_guard<std::mutex> held(lock);
  if (is_added) {
    require(added.insert(TFRAW_NOT_NULL(sink, "sink")).second, "this sink has been added already");
  } else {
    require(added.erase(sink), "this sink has not been added");
  }
}

template <class Sink>
Sink* removed(Sink* sink, void (*remove)(Sink*)) {
  note(sink, false);
  remove(sink);
  return sink;
}

}  // namespace tfraw::logs
