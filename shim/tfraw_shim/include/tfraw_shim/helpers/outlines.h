// What is worth knowing about a session's graph before a run: what it can wait for and change, and what may be fed.
#pragma once

#if __has_include("tensorflow/cc/saved_model/loader.h") && __has_include("tensorflow/cc/framework/scope.h")
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "absl/strings/match.h"
#include "tensorflow/core/framework/function.pb.h"
#include "tensorflow/core/framework/graph.pb.h"
#include "tensorflow/core/framework/node_def_util.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/graph/tensor_id.h"
#include "tfraw_shim/helpers/handoffs.h"
#include "tfraw_shim/helpers/op_traits.h"

namespace tfraw::outlines {

using op_traits::is_named;

inline bool moves_items(const tensorflow::OpDef& op) { return handoffs::role_of(op.name()) != handoffs::Role::kNone; }

// Whether an op may wait for another run, a file or a peer, or may loop. A stateful op does unless it is known not to.
inline bool may_wait(const tensorflow::OpDef& op) {
  if (is_named(op.name(), {"While", "NextIteration"}) || op.name() == "For" || moves_items(op)) return true;
  if (!op.is_stateful() || op.name() == "If" || op.name() == "Case") return false;
  return is_named(op.name(), {"Queue", "Dataset", "Accumulator"}) ||
         !is_named(op.name(), {"Variable", "VarHandle", "VarIsInitialized", "ResourceApply", "ResourceSparseApply", "ResourceGather",
                               "ResourceScatter", "Random", "TruncatedNormal", "Multinomial", "Assert", "HashTable", "LookupTable",
                               "PartitionedCall", "DisableCopyOnRead"});
}

// Taking an item does not count, since that can be undone. Nor does making a dataset.
inline bool may_change_state(const tensorflow::OpDef& op) {
  const handoffs::Role role = handoffs::role_of(op.name());
  const bool only_looks = role == handoffs::Role::kTake || role == handoffs::Role::kSize || role == handoffs::Role::kPeek;
  return op_traits::has_side_effects(op) && !only_looks && !absl::EndsWith(op.name(), "Dataset");
}

// The node's op, which may be a function, and the functions that its attributes name.
inline std::vector<std::string> callees_of(const tensorflow::NodeDef& node) {
  std::vector<std::string> names = {node.op()};
  for (const auto& attr : node.attr()) {
    if (attr.second.has_func()) names.push_back(attr.second.func().name());
    for (const auto& function : attr.second.list().func()) names.push_back(function.name());
  }
  return names;
}

using Ops = std::unordered_set<const tensorflow::OpDef*>;

class Outline {
 public:
  void add(const tensorflow::GraphDef& graph) {
    for (const auto& function : graph.library().function()) {
      Entry& entry = entries_[function_key(function.signature().name())] = {};
      for (const auto& node : function.node_def()) note_op(node, entry);
      const auto compile = function.attr().find("_XlaMustCompile");
      has_compiled_function_ |= compile != function.attr().end() && compile->second.b();
    }
    for (const auto& node : graph.node()) {
      Entry& entry = entries_[node.name()];
      note_op(node, entry);
      for (const auto& input : node.input()) entry.needs.push_back(node_name(input));
      // In the oldest graphs, a scalar shape stands for an unknown one.
      if (node.op() == "Placeholder" && graph.versions().producer() > 21) {
        tensorflow::GetNodeAttr(node, "shape", &placeholders_[node.name()]).IgnoreError();
      }
    }
  }

  // The ops that it takes to compute these tensors and nodes, those in functions too.
  Ops ops_for(const std::vector<std::string>& wanted) const {
    Ops ops;
    std::vector<std::string> pending;
    std::unordered_set<std::string> seen;
    for (const std::string& name : wanted) pending.push_back(node_name(name));
    while (!pending.empty()) {
      const auto found = entries_.find(pending.back());
      pending.pop_back();
      if (found == entries_.end() || !seen.insert(found->first).second) continue;
      ops.insert(found->second.ops.begin(), found->second.ops.end());
      pending.insert(pending.end(), found->second.needs.begin(), found->second.needs.end());
    }
    return ops;
  }

  // Whether XLA compiles any function of the graph.
  bool has_compiled_function() const { return has_compiled_function_; }

  tensorflow::PartialTensorShape shape_to_feed(const std::string& tensor) const {
    const auto found = placeholders_.find(node_name(tensor));
    return found == placeholders_.end() ? tensorflow::PartialTensorShape() : found->second;
  }

 private:
  struct Entry {
    std::vector<const tensorflow::OpDef*> ops;
    std::vector<std::string> needs;  // Nodes and functions.
  };

  static std::string node_name(const std::string& tensor) { return std::string(tensorflow::ParseTensorName(tensor).node()); }
  static std::string function_key(const std::string& name) { return name + "()"; }

  static void note_op(const tensorflow::NodeDef& node, Entry& entry) {
    for (const std::string& name : callees_of(node)) {
      const auto* registered = tensorflow::OpRegistry::Global()->LookUp(name);
      registered ? entry.ops.push_back(&registered->op_def) : entry.needs.push_back(function_key(name));
    }
  }

  std::unordered_map<std::string, Entry> entries_;
  std::unordered_map<std::string, tensorflow::PartialTensorShape> placeholders_;
  bool has_compiled_function_ = false;
};

}  // namespace tfraw::outlines
#endif
