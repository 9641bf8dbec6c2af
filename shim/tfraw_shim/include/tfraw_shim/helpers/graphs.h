// Building graphs with the `ops` classes.
#pragma once

#if __has_include("tensorflow/cc/ops/const_op.h")
#include "tensorflow/cc/ops/const_op.h"
#include "tfraw_shim/core.h"

namespace tfraw::graphs {

inline tensorflow::Output constant(const tensorflow::Scope& scope, const tensorflow::Input& value) {
  require_ok(value.status());
  require(!value.node() && value.node_name().empty(), "a constant needs a value, not another op's output");
  return tensorflow::ops::Const(scope, tensorflow::Input::Initializer(value.tensor()));
}

}  // namespace tfraw::graphs
#endif
