// Grappler's item aborts where the function behind its fan-ins gives a Status.
#pragma once

#if __has_include("tensorflow/core/grappler/utils/transitive_fanin.h")
#include <set>

#include "tensorflow/core/grappler/utils/transitive_fanin.h"
#include "tfraw_shim/core.h"

namespace tfraw::fanins {

inline void require_unique_names(const tensorflow::GraphDef& graph) {
  std::set<std::string> names;
  for (const auto& node : graph.node()) require(names.insert(node.name()).second, "two nodes have one name");
}

inline void require_known(const tensorflow::GraphDef& graph, const std::vector<std::string>& names) {
  std::vector<const tensorflow::NodeDef*> nodes;
  require_ok(tensorflow::grappler::ComputeTransitiveFanin(graph, names, &nodes));
}

}  // namespace tfraw::fanins
#endif
