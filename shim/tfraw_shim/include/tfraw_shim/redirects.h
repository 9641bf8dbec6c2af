// Puts a function of the shim in the place of one that TensorFlow's libraries call by name.
#pragma once

#include <string>
#include <vector>

#include "tfraw_shim/call_slots.h"
#include "tfraw_shim/frames.h"

namespace tfraw::redirects {

struct Redirect {
  template <class Function>
  Redirect(std::string linker_name, Function* replacement, Function*& original)
      : name(std::move(linker_name)), replacement(reinterpret_cast<void*>(replacement)), original(reinterpret_cast<void**>(&original)) {}

  std::string name;
  void* replacement;
  void** original;
};

inline void install_in(const CallSlots& slots, void* library, const std::vector<Redirect>& wanted) {
  std::vector<const Redirect*> own, imported;
  for (const Redirect& each : wanted) {
    void* found = dlsym(library, each.name.c_str());
    if (!found) continue;
    *each.original = found;
    const uintptr_t address = reinterpret_cast<uintptr_t>(found);
    (address >= slots.base && address < slots.end ? own : imported).push_back(&each);
  }
  if (own.empty() && imported.empty()) return;
  for (size_t index = 0; index < slots.lazy_count; ++index) {
    const auto* slot = call_slot(&slots, index);
    if (!slot) continue;
    if (const char* name = imported_name(&slots, slot)) {
      for (const Redirect* each : imported) {
        if (each->name == name) redirect(&slots, slot, each->replacement);
      }
      continue;
    }
    const uintptr_t address = slots.base + slots.symbols[ELF64_R_SYM(slot->r_info)].st_value;
    for (const Redirect* each : own) {
      if (reinterpret_cast<uintptr_t>(*each->original) == address) redirect(&slots, slot, each->replacement);
    }
  }
}

// A name that this release lacks is passed over. Each call reads all slots, which takes about a millisecond.
inline void install(const std::vector<Redirect>& wanted) {
  std::vector<std::pair<const char*, CallSlots>> libraries;
  const auto collect = [](dl_phdr_info* library, size_t, void* data) {
    if (frames::is_library(library->dlpi_name, "libtensorflow_")) {
      static_cast<decltype(libraries)*>(data)->emplace_back(library->dlpi_name, call_slots_of(library));
    }
    return 0;
  };
  dl_iterate_phdr(collect, &libraries);
  for (const auto& library : libraries) {
    if (void* handle = dlopen(library.first, RTLD_LAZY | RTLD_NOLOAD)) install_in(library.second, handle, wanted);
  }
  dlerror();  // A missing name is no error of whoever loads the shim.
}

// Whether the calls that led to a replacement came in through the shim. TensorFlow's own Python keeps its behaviour.
inline bool is_for_the_shim() {
  bool is_in_shim = false;
  frames::walk([&](const frames::Frame& frame) {
    if (frame.is_tensorflow || frame.is_shim) is_in_shim = frame.is_shim;
    return frame.is_tensorflow || frame.is_shim;
  });
  return is_in_shim;
}

}  // namespace tfraw::redirects
