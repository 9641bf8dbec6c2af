// TensorFlow differentiates a loop through a record that only its C++ builders make, and crashes on an imported loop.
#pragma once

#include <unordered_set>
#include <vector>

#include "tensorflow/core/graph/graph.h"
#include "tfraw_shim/core.h"

namespace tfraw::loops {

using Nodes = std::unordered_set<const tensorflow::Node*>;

inline Nodes reached(std::vector<const tensorflow::Node*> pending, bool forwards) {
  Nodes found;
  while (!pending.empty()) {
    const tensorflow::Node* node = pending.back();
    pending.pop_back();
    if (!node || !found.insert(node).second) continue;
    for (const tensorflow::Edge* edge : forwards ? node->out_edges() : node->in_edges()) {
      if (!edge->IsControlEdge()) pending.push_back(forwards ? edge->dst() : edge->src());
    }
  }
  return found;
}

inline void require_differentiable(std::vector<const tensorflow::Node*> ys, std::vector<const tensorflow::Node*> xs) {
  const Nodes after_xs = reached(std::move(xs), true);
  for (const tensorflow::Node* node : reached(std::move(ys), false)) {
    const tensorflow::Node* inner = nullptr;
    if (!node->IsExit() || node->while_ctx() || !node->input_node(0, &inner).ok() || !after_xs.count(inner)) continue;
    fail(TFRAW_ERROR_VALUE, "C++ cannot differentiate a loop that was imported, such as the one that ends in " + node->name());
  }
}

template <class Outputs>
std::vector<const tensorflow::Node*> nodes_of(const Outputs& outputs) {
  std::vector<const tensorflow::Node*> nodes;
  for (const auto& output : outputs) nodes.push_back(output.node());
  return nodes;
}

// For the C API's TF_Outputs.
template <class Output>
std::vector<const tensorflow::Node*> nodes_of(const Output* outputs, int count) {
  std::vector<const tensorflow::Node*> nodes;
  for (int i = 0; outputs && i < count; ++i) nodes.push_back(outputs[i].oper ? &outputs[i].oper->node : nullptr);
  return nodes;
}

}  // namespace tfraw::loops
