// Log sinks. The registry aborts if one is added twice, or removed without having been added.
#pragma once

#include <set>

#include "tfraw_shim/core.h"
#include "tfraw_shim/guards/globals.h"

namespace tfraw::logs {

struct Sinks : std::set<const void*> {};

inline void note_added(const void* sink) {
  require(globals::Locked<Sinks>()->insert(TFRAW_NOT_NULL(sink, "sink")).second, "this sink has been added already");
}

template <class Sink>
Sink* removed(Sink* sink, void (*remove)(Sink*)) {
  require(globals::Locked<Sinks>()->erase(sink), "this sink has not been added");
  remove(sink);
  return sink;
}

}  // namespace tfraw::logs
