// A raw session passes tensors by reference, so a feed or a result could be the memory of a variable or a constant.
#pragma once

#include "tfraw_shim/guards/stale_sessions.h"
#include "tfraw_shim/helpers/fetches.h"

namespace tfraw::session_values {

using tensorflow::Tensor;
using Tensors = std::vector<Tensor>;
using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

template <class Other>
const Other& fed(bool, const Other& other) {
  return other;
}

inline Tensors fed(bool may_be_kept, Tensors feeds) {
  if (may_be_kept) run_state::detach(feeds);
  return feeds;
}

inline NamedTensors fed(bool may_be_kept, NamedTensors feeds) {
  for (auto& feed : feeds) feed.second = fed(may_be_kept, Tensors{feed.second})[0];
  return feeds;
}

template <class Other>
void fetched(const Other&) {}

inline void fetched(Tensors* results) {
  if (results) run_state::detach(*results);
}

template <class Run, class... Arguments>
tensorflow::Status run(tensorflow::Session& session, Run run, const Arguments&... arguments) {
  const bool may_be_kept = stale_sessions::may_keep_feeds(session);
  const tensorflow::Status status = run(fed(may_be_kept, arguments)...);
  if (status.ok()) (fetched(arguments), ...);
  return status;
}

}  // namespace tfraw::session_values
