// A copy of a node shares its NodeProperties with the original, until one of the two changes and gets new ones. What
// pointed into the old ones then dangles, and some changes reach both nodes. So here every node has its own.
#pragma once

#include "tensorflow/core/graph/graph.h"
#include "tfraw_shim/guards/fields.h"

#if __has_include("tensorflow/core/framework/node_properties.h")
#include "tensorflow/core/framework/node_properties.h"

namespace tfraw::fields {
TFRAW_EXPOSE(node_properties, tensorflow::Node, props_, std::shared_ptr<tensorflow::NodeProperties>)
}

namespace tfraw::properties {

using tensorflow::NodeProperties;

// The two slices are meant to show the two vectors. A copy's show those of the original.
inline void aim_slices(const NodeProperties& given) {
  auto& properties = const_cast<NodeProperties&>(given);
  properties.input_types_slice = properties.input_types;
  properties.output_types_slice = properties.output_types;
}

inline void set_types(NodeProperties& properties, tensorflow::DataTypeVector& types, tensorflow::DataTypeSlice slice) {
  types = tensorflow::DataTypeVector(slice.begin(), slice.end());
  aim_slices(properties);
}

inline void unshare(const tensorflow::Node* node) {
  if (!node || fields::node_properties(*node).use_count() <= 1) return;
  auto& properties = fields::node_properties(*node);
  aim_slices(*(properties = std::make_shared<NodeProperties>(*properties)));
}

inline void unshare(const tensorflow::Graph& graph) {
  for (const tensorflow::Node* node : graph.op_nodes()) unshare(node);
}

}  // namespace tfraw::properties
#endif
