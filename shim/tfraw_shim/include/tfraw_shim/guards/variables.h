// Variables with no shared name would all be one.
#pragma once

#include "tensorflow/core/framework/node_def_util.h"
#include "tensorflow/core/graph/graph.h"

namespace tfraw::variables {

inline void name_after_node(tensorflow::Node* handle) {
  const tensorflow::AttrValue* name = handle ? handle->attrs().Find("shared_name") : nullptr;
  if (!handle || (name && !name->s().empty())) return;
  handle->ClearAttr("shared_name");
  handle->AddAttr("shared_name", handle->name());
}

}  // namespace tfraw::variables
