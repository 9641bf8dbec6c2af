// What is worth knowing about a session's graph before a run: whether it can wait, and what may be fed.
#pragma once

#if __has_include("tensorflow/cc/framework/scope.h")
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "absl/strings/match.h"
#include "tensorflow/core/framework/function.pb.h"
#include "tensorflow/core/framework/graph.pb.h"
#include "tensorflow/core/framework/node_def_util.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/graph/tensor_id.h"

namespace tfraw::outlines {

// Whether an op may wait for another run, a file or a peer, or may loop. A stateful op does unless it is known not to.
inline bool op_may_wait(const tensorflow::OpDef& op) {
  auto is_named = [&](std::initializer_list<const char*> parts) {
    return std::any_of(parts.begin(), parts.end(), [&](const char* part) { return absl::StrContains(op.name(), part); });
  };
  if (is_named({"While", "NextIteration"}) || op.name() == "For") return true;
  if (!op.is_stateful() || op.name() == "If" || op.name() == "Case") return false;
  return is_named({"Queue", "Dataset", "Accumulator"}) ||
         !is_named({"Variable", "VarHandle", "VarIsInitialized", "ResourceApply", "ResourceSparseApply", "ResourceGather",
                    "ResourceScatter", "Random", "TruncatedNormal", "Multinomial", "Assert", "HashTable", "LookupTable",
                    "PartitionedCall", "DisableCopyOnRead"});
}

class Outline {
 public:
  void add(const tensorflow::GraphDef& graph) {
    for (const auto& function : graph.library().function()) {
      Entry& entry = entries_[function_key(function.signature().name())] = {};
      for (const auto& node : function.node_def()) note_op(node, entry);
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

  bool may_wait(const std::vector<std::string>& wanted) const {
    std::vector<std::string> pending;
    std::unordered_set<std::string> seen;
    for (const std::string& name : wanted) pending.push_back(node_name(name));
    while (!pending.empty()) {
      const auto found = entries_.find(pending.back());
      pending.pop_back();
      if (found == entries_.end() || !seen.insert(found->first).second) continue;
      if (found->second.may_wait) return true;
      pending.insert(pending.end(), found->second.needs.begin(), found->second.needs.end());
    }
    return false;
  }

  tensorflow::PartialTensorShape shape_to_feed(const std::string& tensor) const {
    const auto found = placeholders_.find(node_name(tensor));
    return found == placeholders_.end() ? tensorflow::PartialTensorShape() : found->second;
  }

 private:
  struct Entry {
    bool may_wait = false;
    std::vector<std::string> needs;  // Nodes and functions.
  };

  static std::string node_name(const std::string& tensor) { return std::string(tensorflow::ParseTensorName(tensor).node()); }
  static std::string function_key(const std::string& name) { return name + "()"; }

  static void note_op(const tensorflow::NodeDef& node, Entry& entry) {
    if (const auto* registered = tensorflow::OpRegistry::Global()->LookUp(node.op())) {
      entry.may_wait |= op_may_wait(registered->op_def);
    } else {
      entry.needs.push_back(function_key(node.op()));
    }
    for (const auto& attr : node.attr()) {
      if (attr.second.has_func()) entry.needs.push_back(function_key(attr.second.func().name()));
      for (const auto& function : attr.second.list().func()) entry.needs.push_back(function_key(function.name()));
    }
  }

  std::unordered_map<std::string, Entry> entries_;
  std::unordered_map<std::string, tensorflow::PartialTensorShape> placeholders_;
};

}  // namespace tfraw::outlines
#endif
