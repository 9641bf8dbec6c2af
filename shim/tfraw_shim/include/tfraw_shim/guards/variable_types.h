// Most ops on a variable take its type for granted, and find out by a CHECK while they hold its lock.
#pragma once

#include <map>

#include "tensorflow/core/framework/graph.pb.h"
#include "tensorflow/core/framework/types.h"
#include "tensorflow/core/lib/core/status.h"
#include "tfraw_shim/core.h"

namespace tfraw::variable_types {

using namespace tensorflow;

// The type that the node takes its variables to have, or DT_INVALID.
inline DataType assumed_by(const NodeDef& node) {
  const auto is_named = [&](const char* start) { return node.op().rfind(start, 0) == 0; };
  if (!is_named("Resource") && !is_named("Assign") && !is_named("ReadVariable")) return DT_INVALID;
  DataType found = DT_INVALID;
  for (const auto& entry : node.attr()) {  // There are few, so this is quicker than hashing.
    if (entry.first == "dtype") return entry.second.type();
    if (entry.first == "T") found = entry.second.type();
  }
  return found;
}

inline std::string mismatch(const std::string& user, DataType assumed, DataType actual) {
  return user + " was given " + DataTypeString(assumed) + " for a variable of " + DataTypeString(actual);
}

// The variables of a graph that may come in parts. In a session, such a CHECK would abort the process.
class InGraph {
 public:
  void add_and_check(const GraphDef& graph) {
    for (const NodeDef& node : graph.node()) {
      if (node.op() == "VarHandleOp" && node.attr().count("dtype")) types_[node.name()] = node.attr().at("dtype").type();
    }
    for (const NodeDef& node : graph.node()) {
      const DataType assumed = types_.empty() ? DT_INVALID : assumed_by(node);
      for (int i = 0; assumed != DT_INVALID && i < node.input_size(); ++i) {
        const auto found = types_.find(node.input(i).substr(0, node.input(i).find(':')));
        if (found == types_.end() || found->second == assumed) continue;
        fail_with_code(error::INVALID_ARGUMENT, mismatch(node.op() + " '" + node.name() + "'", assumed, found->second));
      }
    }
  }

 private:
  std::map<std::string, DataType> types_;
};

}  // namespace tfraw::variable_types
