// The system reads a file name up to its first NUL, so a call would reach another file than the one named.
#pragma once

#include <algorithm>
#include <type_traits>

#include "tfraw_shim/core.h"

namespace tfraw::paths {

// A string, a path or a list of them. A path is the list of its parts.
template <class Names>
auto require_no_nul(const Names& names) -> decltype(void(names.begin())) {
  if constexpr (std::is_integral_v<std::decay_t<decltype(*names.begin())>>) {
    require(std::find(names.begin(), names.end(), 0) == names.end(), "a file name must not have a NUL in it");
  } else if constexpr (std::is_same_v<std::decay_t<decltype(*names.begin())>, Names>) {
    require_no_nul(names.native());
  } else {
    for (const auto& name : names) require_no_nul(name);
  }
}

template <class String, class Tensor>
void require_no_nul_in(const Tensor& strings) {
  const auto elements = strings.template unaligned_flat<String>();
  for (long long i = 0; i < elements.size(); ++i) require_no_nul(elements(i));
}

}  // namespace tfraw::paths
