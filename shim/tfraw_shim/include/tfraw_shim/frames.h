// The calls that led here, for telling whether an exception would do more good than harm.
#pragma once

#include <dlfcn.h>
#include <unwind.h>

#include <cstring>
#include <string_view>

namespace tfraw::frames {

inline bool is_library(const char* path, std::string_view prefix) {
  const char* slash = std::strrchr(path, '/');
  return std::string_view(slash ? slash + 1 : path).substr(0, prefix.size()) == prefix;
}

struct Frame {
  bool is_tensorflow, is_shim;
  std::string_view symbol;  // Empty unless its library exports it.
};

// From the innermost on, until `visit` gives false.
template <class Visit>
void walk(Visit visit) {
  const auto step = [](_Unwind_Context* context, void* visit) {
    Dl_info place;
    if (!dladdr(reinterpret_cast<void*>(_Unwind_GetIP(context) - 1), &place)) return _URC_END_OF_STACK;
    const Frame frame = {is_library(place.dli_fname, "libtensorflow_"), is_library(place.dli_fname, "libtfraw"),
                         place.dli_sname ? place.dli_sname : ""};
    return (*static_cast<Visit*>(visit))(frame) ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(step, &visit);
}

}  // namespace tfraw::frames
