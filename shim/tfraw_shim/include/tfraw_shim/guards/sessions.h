// Guards for sessions.
#pragma once

#include "tensorflow/core/framework/tensor.h"
#include "tfraw_shim/core.h"

namespace tfraw::sessions {

inline void require_feedable(const tensorflow::Tensor& tensor) {
  require(tensor.IsInitialized(), "a fed tensor is not initialised");
  require(tensor.NumElements() == 0 || tensor.IsAligned(), "a fed tensor is not aligned: feed a deep copy of it");
}

inline void require_feedable(const std::pair<std::string, tensorflow::Tensor>& feed) { require_feedable(feed.second); }

template <class Feed>
void require_feedable(const std::vector<Feed>& feeds) {
  for (const Feed& feed : feeds) require_feedable(feed);
}

}  // namespace tfraw::sessions
