// Guards for what a session is fed, and for what it gives.
#pragma once

#include "tfraw_shim/guards/stale_sessions.h"
#include "tfraw_shim/helpers/fetches.h"

namespace tfraw::sessions {

using tensorflow::Tensor;
using Tensors = std::vector<Tensor>;
using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

inline void require_feedable(const Tensor& tensor) {
  require(tensor.IsInitialized(), "a fed tensor is not initialised");
  require(tensor.NumElements() == 0 || tensor.IsAligned(), "a fed tensor is not aligned: feed a deep copy of it");
}

inline void require_feedable(const std::pair<std::string, Tensor>& feed) { require_feedable(feed.second); }

template <class Feed>
void require_feedable(const std::vector<Feed>& feeds) {
  for (const Feed& feed : feeds) require_feedable(feed);
}

template <class Other>
const Other& detached(const Other& other) {
  return other;
}

inline Tensors detached(Tensors feeds) { return run_state::detach(feeds), feeds; }

inline NamedTensors detached(NamedTensors feeds) {
  for (auto& feed : feeds) feed.second = detached(Tensors{feed.second})[0];
  return feeds;
}

template <class Other>
void detach_results(const Other&) {}

inline void detach_results(Tensors* results) {
  if (results) run_state::detach(*results);
}

// A raw session passes tensors by reference, so a feed or a result could be the memory of a variable or a constant.
template <class Run, class... Arguments>
tensorflow::Status run(tensorflow::Session& session, Run run, const Arguments&... arguments) {
  const tensorflow::Status status = stale_sessions::may_keep_feeds(session) ? run(detached(arguments)...) : run(arguments...);
  if (status.ok()) (detach_results(arguments), ...);
  return status;
}

}  // namespace tfraw::sessions
