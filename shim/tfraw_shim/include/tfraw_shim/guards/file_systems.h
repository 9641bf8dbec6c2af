// Stops a file name with a NUL in it where every op's file name passes: when the Env picks its file system.
//
// A name may be computed, or come from a queue or a dataset, so no check of a call's arguments would see them all.
#pragma once

#include "tensorflow/core/lib/core/errors.h"
#include "tensorflow/core/platform/env.h"
#include "tfraw_shim/call_slots.h"
#include "tfraw_shim/core.h"

namespace tfraw::file_systems {

inline tensorflow::Status check_name(std::string_view name) {
  const size_t end = name.find('\0');
  if (end == name.npos) return tensorflow::Status();
  return tensorflow::errors::InvalidArgument("a file name must not have a NUL in it, and there is one after '" +
                                             std::string(name.substr(0, end)) + "'");
}

namespace detail {

// In the Itanium ABI, a pointer to a virtual member holds its offset in the table. On x86 that is one too high.
template <class Object, class Member>
void** table_entry(Object* object, Member member) {
  size_t offset;
  std::memcpy(&offset, &member, sizeof(offset));
  return *reinterpret_cast<void***>(object) + offset / sizeof(void*);
}

inline bool overwrite(void** entry, void* function) {
  struct Change {
    uintptr_t address;
    void* function;
  } change = {reinterpret_cast<uintptr_t>(entry), function};
  const auto visit = [](dl_phdr_info* library, size_t, void* data) -> int {
    const Change& change = *static_cast<Change*>(data);
    const CallSlots slots = call_slots_of(library);
    if (change.address < slots.base || change.address >= slots.end) return 0;
    const ElfW(Rela) slot = {change.address - slots.base};
    return redirect(&slots, &slot, change.function);
  };
  return dl_iterate_phdr(visit, &change);
}

// The type of the name differs from release to release.
template <class Status, class Env, class Name, class FileSystem>
bool check_before(Status (Env::*member)(Name, FileSystem**)) {
  using Function = Status (*)(Env*, Name, FileSystem**);
  void** const entry = table_entry(Env::Default(), member);
  static const Function original = reinterpret_cast<Function>(*entry);
  const Function checking = [](Env* env, Name name, FileSystem** found) {
    const Status status = check_name({name.data(), name.size()});
    return status.ok() ? original(env, name, found) : status;
  };
  return overwrite(entry, reinterpret_cast<void*>(checking));
}

}  // namespace detail

// Call this before anything that runs ops. It holds for the whole process from then on.
inline void refuse_nul_in_names() {
  [[maybe_unused]] static const bool is_installed = detail::check_before(&tensorflow::Env::GetFileSystemForFile);
}

}  // namespace tfraw::file_systems
