// Protobuf's arena takes for granted that it gets the memory that it asks for, or an exception.
#pragma once

#include <array>
#include <atomic>
#include <new>

#include "tfraw_shim/core.h"

namespace tfraw::arenas {

using Allocate = void* (*)(size_t);

// A plain function has no context, so each needs a checking function of its own.
inline std::array<std::atomic<Allocate>, 64> unchecked;

template <size_t slot>
void* checked(size_t size) {
  if (void* block = unchecked[slot].load()(size)) return block;
  throw std::bad_alloc();
}

template <size_t... slots>
Allocate checked_for(Allocate allocate, std::index_sequence<slots...>) {
  constexpr Allocate functions[] = {checked<slots>...};
  for (size_t slot = 0; allocate && slot < unchecked.size(); ++slot) {
    Allocate found = nullptr;
    if (unchecked[slot].compare_exchange_strong(found, allocate) || found == allocate) return functions[slot];
  }
  return allocate;
}

template <class Options>
Options with_check(Options options) {
  options.block_alloc = checked_for(options.block_alloc, std::make_index_sequence<unchecked.size()>());
  return options;
}

}  // namespace tfraw::arenas
