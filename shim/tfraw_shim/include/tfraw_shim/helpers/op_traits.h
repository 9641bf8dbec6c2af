// What an op does with its inputs, which its definition does not say.
#pragma once

#include <algorithm>
#include <string_view>
#include <unordered_set>

#include "tensorflow/core/framework/op_def.pb.h"

namespace tfraw::op_traits {

inline bool is_named(std::string_view op, std::initializer_list<const char*> parts) {
  return std::any_of(parts.begin(), parts.end(), [&](const char* part) { return op.find(part) != op.npos; });
}

// Whether an op may do more with its inputs than compute outputs. A stateful op does unless it is known not to.
inline bool has_side_effects(const tensorflow::OpDef& op) {
  static const std::unordered_set<std::string> readers = {
      "Assert", "Case", "DisableCopyOnRead", "If", "LookupTableFindV2", "LookupTableSizeV2", "Multinomial", "RandomStandardNormal",
      "RandomUniform", "RandomUniformInt", "ReadVariableOp", "ResourceGather", "ResourceGatherNd", "StatefulPartitionedCall",
      "TruncatedNormal", "VarIsInitializedOp", "VariableShape", "While"};
  const auto& inputs = op.input_arg();
  if (is_named(op.name(), {"Inplace"}) || std::any_of(inputs.begin(), inputs.end(), [](const auto& arg) { return arg.is_ref(); })) return true;
  return op.is_stateful() && !inputs.empty() && !readers.count(op.name());
}

// Whether an op may store an input beyond the run, or write to one. An update of a variable only reads its inputs.
inline bool may_keep_inputs(const tensorflow::OpDef& op) {
  if (is_named(op.name(), {"PyFunc", "_ParallelConcatUpdate"})) return true;
  const bool is_update = is_named(op.name(), {"AssignAddVariable", "AssignSubVariable", "ResourceApply", "ResourceSparseApply", "ResourceScatter"});
  return has_side_effects(op) && !is_update;
}

}  // namespace tfraw::op_traits
